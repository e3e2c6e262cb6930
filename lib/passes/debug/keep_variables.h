// The pass that prepares `mir` variables for debug info.
#ifndef OX_PASSES_DEBUG_KEEP_VARIABLES_H
#define OX_PASSES_DEBUG_KEEP_VARIABLES_H

#include "ir/pass.h"

bool ox_keep_variables(OxPass *pass, OxOp *root);

#endif
