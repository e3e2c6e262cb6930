// Dominance frontiers, found on demand. Storing them all could take quadratic space; this takes
// linear space, and logarithmic time for each block found.
#ifndef OX_PASSES_SSA_FRONTIER_H
#define OX_PASSES_SSA_FRONTIER_H

#include "ir/inline.h"

typedef struct OxFrontiers OxFrontiers;
/// Blocks, each by its position in the dominator tree.
typedef OX_VEC(uint32_t) OxPositions;

OxFrontiers *ox_frontiers_create(OxArena *arena, const OxDomTree *tree);
/// Replaces `blocks` with its iterated frontier, among the blocks that `top` strictly dominates.
void ox_iterate_frontier(OxFrontiers *f, uint32_t top, OxPositions *blocks);

#endif
