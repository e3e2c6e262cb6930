// --expand-collectives, which --lower-to-llvm also begins with.
#ifndef OX_LIB_PASSES_COLLECTIVES_PASS_H
#define OX_LIB_PASSES_COLLECTIVES_PASS_H

#include "ir/pass.h"

// Replaces every collective inside `root` with plain mir and nvvm ops.
bool ox_expand_collectives(OxPass *pass, OxOp *root);

#endif
