// The generic passes' entry points, and what they share.
#ifndef OX_PASSES_GENERIC_H
#define OX_PASSES_GENERIC_H

#include "ir/inline.h"

bool ox_mem2reg(OxPass *pass, OxOp *root);

/// Calls `visit` on each region in `root` that has blocks and control flow, outer ones first, and
/// says whether any call did return true.
bool ox_each_region(OxOp *root, bool (*visit)(void *data, OxRegion *region), void *data);

#endif
