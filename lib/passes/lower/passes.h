// The entry points of the passes in this folder.
#ifndef OX_PASSES_LOWER_PASSES_H
#define OX_PASSES_LOWER_PASSES_H

#include "ir/pass.h"

bool ox_prune_branches(OxPass *pass, OxOp *function);
bool ox_lower_to_llvm(OxPass *pass, OxOp *module);
bool ox_convert_libc_to_device(OxPass *pass, OxOp *root);

#endif
