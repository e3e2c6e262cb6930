// The generic passes' entry points, and what they share.
#ifndef OX_PASSES_GENERIC_H
#define OX_PASSES_GENERIC_H

#include "ir/inline.h"

bool ox_mem2reg(OxPass *pass, OxOp *root);
bool ox_sroa(OxPass *pass, OxOp *root);
bool ox_canonicalize(OxPass *pass, OxOp *root);
bool ox_cse(OxPass *pass, OxOp *root);
bool ox_dce(OxPass *pass, OxOp *root);
bool ox_sccp(OxPass *pass, OxOp *root);
bool ox_licm(OxPass *pass, OxOp *root);
bool ox_inline(OxPass *pass, OxOp *module);
bool ox_symbol_dce(OxPass *pass, OxOp *module);

// Steps that several passes take. Each says whether it changed anything, and invalidates the
// pass's analyses if it changed a block or an edge.

/// Folds branches, erases unreachable blocks and needless arguments, and joins straight blocks.
/// `*again` is set if that may let more ops fold.
bool ox_simplify_cfg(OxPass *pass, OxOp *root, bool *again);
/// Replaces the values that are constant on every path that can run, and prunes the other paths.
bool ox_propagate_constants(OxPass *pass, OxOp *root);
/// Erases the ops and block arguments that no effect depends on.
bool ox_erase_dead(OxPass *pass, OxOp *root);
/// Erases each op that an equal one dominates.
bool ox_merge_equal_ops(OxPass *pass, OxOp *root);
/// Erases the blocks that cannot be reached.
bool ox_erase_unreachable_blocks(OxPass *pass, OxOp *root);

/// Replaces a branch with a jump to one of its successors.
void ox_take_branch(OxPass *pass, OxOp *op, const OxBranchMethods *methods, size_t successor);

/// Calls `visit` on each region in `root` that has blocks and control flow, outer ones first, and
/// says whether any call did return true.
bool ox_each_region(OxOp *root, bool (*visit)(void *data, OxRegion *region), void *data);

/// ox_walk_next() that does not enter isolated ops inside `root`.
static inline OxOp *ox_walk_own(const OxOp *root, const OxOp *op) {
  bool isolated = ox_op_region_count(op) && op != root && ox_op_has_trait(op, OX_ISOLATED);
  return OX_UNLIKELY(isolated) ? ox_walk_skip(root, op) : ox_walk_on(root, op);
}

/// The number of operands that do not go to successors.
static inline size_t ox_own_operand_count(const OxOp *op) {
  size_t first;
  ox_op_successor_args(op, 0, &first);
  return first;
}

/// The value that an edge passes to one argument of its block.
static inline OxValue *ox_edge_value(const OxEdge *edge, size_t arg) {
  size_t first;
  size_t count = ox_op_successor_args(ox_edge_op(edge), ox_edge_index(edge), &first);
  return arg < count ? ox_op_operand(ox_edge_op(edge), first + arg) : NULL;
}

/// Whether all that the block's predecessors pass to it can be seen and changed.
static inline bool ox_has_known_edges(const OxBlock *block) {
  OX_EACH_EDGE(edge, block)
    if (!ox_kind_dialect(ox_op_kind(ox_edge_op(edge))))
      return false;
  return ox_block_prev(block) != NULL;
}

/// Erases the op that gives an address, with the markers that still use it.
static inline void ox_erase_address(OxValue *address) {
  while (ox_value_first_use(address))
    ox_op_erase(ox_use_op(ox_value_first_use(address)));
  ox_op_erase(ox_value_op(address));
}

/// Erases the arguments of a region's blocks whose id is OX_DROPPED, with what edges pass to them.
void ox_drop_arguments(OxArena *arena, OxRegion *region);
#define OX_DROPPED (UINT32_MAX - 1)

/// Ends a pass that says itself when it changes blocks or edges.
static inline bool ox_pass_end(OxPass *pass, bool changed) {
  if (!changed)
    ox_pass_unchanged(pass);
  ox_pass_preserve_cfg(pass);
  return true;
}

#endif
