// Restoring SSA form after a value's definition has been copied.
#ifndef OX_PASSES_SSA_REPAIR_H
#define OX_PASSES_SSA_REPAIR_H

#include "passes/ssa/frontier.h"

/// Makes each use of `values[0]` use whichever of the `count` values was defined last on the way
/// to it, through new block arguments where ways meet. The values are in different blocks, and
/// every way to a use passes one. Uses in unreachable blocks stay.
void ox_repair_uses(OxArena *arena, const OxDomTree *tree, OxFrontiers *frontiers,
                    OxValue *const *values, size_t count);

#endif
