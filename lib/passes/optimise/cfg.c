// Simplifying control flow. Each step is one walk of a region.
#include "passes/generic.h"

typedef struct Simplifier {
  OxPass *pass;
  OxArena *arena;
  OxInterface branch;
  bool again;
} Simplifier;

static OxValue **edge_values(OxArena *arena, const OxOp *op, size_t successor, size_t *count) {
  size_t first;
  *count = ox_op_successor_args(op, successor, &first);
  OxValue **values = OX_NEW(arena, OxValue *, *count);
  for (size_t i = 0; i < *count; i++)
    values[i] = ox_op_operand(op, first + i);
  return values;
}

void ox_take_branch(OxPass *pass, OxOp *op, const OxBranchMethods *methods, size_t successor) {
  size_t count;
  OxValue **args = edge_values(ox_pass_arena(pass), op, successor, &count);
  OxBuilder *b = ox_pass_builder(pass);
  ox_builder_before(b, op);
  methods->jump(b, op, ox_op_successor(op, successor), args, count);
  ox_erase_op(b, op);
  ox_pass_invalidate(pass);
}

static bool erase_unreachable(void *pass, OxRegion *region) {
  if (ox_region_first(region) == ox_region_last(region) ||
      !ox_erase_unreachable(ox_pass_dom_tree(pass, region), region))
    return false;
  ox_pass_invalidate(pass);
  return true;
}

bool ox_erase_unreachable_blocks(OxPass *pass, OxOp *root) {
  return ox_each_region(root, erase_unreachable, pass);
}

static bool is_dropped(const OxBlock *block, size_t arg) {
  return ox_value_id(ox_block_arg(block, arg)) == OX_DROPPED;
}

static void drop_operands(OxArena *arena, OxOp *op) {
  size_t edges = ox_op_successor_count(op), own = ox_own_operand_count(op), first;
  bool any = false;
  for (size_t e = 0; e < edges; e++)
    for (size_t i = ox_op_successor_args(op, e, &first); i-- && !any;)
      any = is_dropped(ox_op_successor(op, e), i);
  if (!any)
    return;
  OxValue **values = OX_NEW(arena, OxValue *, ox_op_operand_count(op));
  size_t *counts = OX_NEW(arena, size_t, edges), kept = 0;
  for (; kept < own; kept++)
    values[kept] = ox_op_operand(op, kept);
  for (size_t e = 0; e < edges; e++)
    for (size_t i = 0, count = ox_op_successor_args(op, e, &first); i < count; i++)
      if (!is_dropped(ox_op_successor(op, e), i)) {
        values[kept++] = ox_op_operand(op, first + i);
        counts[e]++;
      }
  ox_op_set_operands(op, values, kept, counts);
}

void ox_drop_arguments(OxArena *arena, OxRegion *region) {
  OX_EACH_BLOCK(block, region)
    if (ox_op_successor_count(ox_block_last(block)))
      drop_operands(arena, ox_block_last(block));
  OX_EACH_BLOCK(block, region) {
    bool *erase = NULL;
    for (size_t i = 0; i < ox_block_arg_count(block); i++)
      if (is_dropped(block, i))
        (erase ? erase : (erase = OX_NEW(arena, bool, ox_block_arg_count(block))))[i] = true;
    if (erase)
      ox_block_erase_args(block, erase);
  }
}

// ---- Branches ----

static bool all_edges_agree(const OxOp *op) {
  size_t first, other, count = ox_op_successor_args(op, 0, &first);
  for (size_t e = 1; e < ox_op_successor_count(op); e++) {
    if (ox_op_successor(op, e) != ox_op_successor(op, 0))
      return false;
    ox_op_successor_args(op, e, &other);
    for (size_t i = 0; i < count; i++)
      if (ox_op_operand(op, first + i) != ox_op_operand(op, other + i))
        return false;
  }
  return true;
}

static bool fold_branch(Simplifier *s, OxOp *op) {
  const OxBranchMethods *methods = op ? ox_op_interface(op, s->branch) : NULL;
  if (!methods || !ox_own_operand_count(op))
    return false;
  OxAttr *constant = ox_value_constant(ox_op_operand(op, 0));
  size_t taken = all_edges_agree(op) ? 0 : constant ? methods->taken(op, constant) : SIZE_MAX;
  if (taken == SIZE_MAX)
    return false;
  ox_take_branch(s->pass, op, methods, taken);
  return s->again = true;
}

static bool is_jump(const Simplifier *s, const OxOp *op) {
  return ox_op_successor_count(op) == 1 && !ox_own_operand_count(op) &&
         ox_op_interface(op, s->branch);
}

// ---- Arguments ----

// The one value, other than itself, that all edges pass to an argument, or NULL.
static OxValue *only_value(const OxBlock *block, size_t arg) {
  OxValue *only = NULL;
  OX_EACH_EDGE(edge, block) {
    OxValue *value = ox_edge_value(edge, arg);
    if (value == ox_block_arg(block, arg))
      continue;
    if (only && value != only)
      return NULL;
    only = value;
  }
  return only;
}

static bool replace_arguments(Simplifier *s, OxRegion *region, const OxDomTree *tree) {
  bool any = false;
  for (size_t position = 1; position < ox_dom_count(tree); position++) {
    const OxBlock *block = ox_dom_block_at(tree, position);
    size_t count = ox_block_arg_count(block);
    for (size_t i = count && ox_has_known_edges(block) ? 0 : count; i < count; i++) {
      OxValue *value = only_value(block, i);
      if (value) {
        ox_value_replace_uses(ox_block_arg(block, i), value);
        ox_value_set_id(ox_block_arg(block, i), OX_DROPPED);
        any = s->again = true;
      }
    }
  }
  if (any)
    ox_drop_arguments(s->arena, region);
  return any;
}

// ---- Blocks ----

// Whether the block does nothing but jump on. One before a loop's header stays: it tells loops
// apart, and with that where threads meet again.
static bool only_forwards(const Simplifier *s, const OxBlock *block, const bool *headers) {
  const OxOp *jump = ox_block_first(block);
  if (!is_jump(s, jump) || ox_op_has_attrs(jump) || ox_op_successor(jump, 0) == block ||
      headers[ox_block_id(ox_op_successor(jump, 0))])
    return false;
  for (size_t i = 0; i < ox_block_arg_count(block); i++)
    OX_EACH_USE(use, ox_block_arg(block, i))
      if (ox_use_op(use) != jump)
        return false;
  // Going round it must not make more operands than a constant times what there were.
  enum { FEW = 8 };
  size_t edges = 0;
  OX_EACH_EDGE(edge, block) {
    const OxOp *op = ox_edge_op(edge);
    bool wide =
        ox_op_successor_count(op) > FEW && ox_op_operand_count(jump) + ox_block_arg_count(block);
    if (!ox_op_interface(op, s->branch) || wide || ++edges > FEW)
      return false;
  }
  return true;
}

static void bypass(Simplifier *s, OxBlock *block) {
  const OxOp *jump = ox_block_first(block);
  for (OxEdge *edge; (edge = ox_block_first_edge(block));) {
    size_t count;
    OxValue **values = edge_values(s->arena, jump, 0, &count);
    for (size_t i = 0; i < count; i++)
      if (ox_value_block(values[i]) == block)
        values[i] = ox_edge_value(edge, ox_value_index(values[i]));
    if (count || ox_block_arg_count(block))
      ox_op_set_successor_args(ox_edge_op(edge), ox_edge_index(edge), values, count);
    ox_op_set_successor(ox_edge_op(edge), ox_edge_index(edge), ox_op_successor(jump, 0));
  }
  ox_block_erase(block);
}

static bool absorb_successor(const Simplifier *s, OxBlock *block) {
  OxOp *jump = ox_block_last(block);
  OxBlock *next = is_jump(s, jump) ? ox_op_successor(jump, 0) : NULL;
  if (!next || next == block || ox_edge_next(ox_block_first_edge(next)))
    return false;
  for (size_t i = 0; i < ox_block_arg_count(next); i++)
    ox_value_replace_uses(ox_block_arg(next, i), ox_op_operand(jump, i));
  ox_op_erase(jump);
  while (ox_block_first(next))
    ox_op_move(ox_block_first(next), block, NULL);
  return true;
}

static bool join_blocks(Simplifier *s, OxRegion *region, const OxDomTree *tree) {
  bool *headers = OX_NEW(s->arena, bool, ox_block_id(ox_region_last(region)) + 1), any = false;
  OX_EACH_BLOCK(block, region)
    OX_EACH_EDGE(edge, block)
      headers[ox_block_id(block)] |= ox_dominates(tree, block, ox_op_block(ox_edge_op(edge)));
  for (size_t i = 0; i < ox_dom_count(tree); i++)
    while (absorb_successor(s, ox_dom_block_at(tree, i)))
      any = true;
  for (size_t i = ox_dom_count(tree); --i;) {
    OxBlock *block = ox_dom_block_at(tree, i);
    if (!ox_block_first(block)) {
      ox_block_erase(block);
    } else if (only_forwards(s, block, headers)) {
      bypass(s, block);
      any = true;
    }
  }
  if (any)
    ox_pass_invalidate(s->pass);
  return any;
}

static bool fold_branches(Simplifier *s, OxRegion *region) {
  bool any = false;
  OX_EACH_BLOCK(block, region)
    any |= fold_branch(s, ox_block_last(block));
  return any;
}

static bool simplify(void *data, OxRegion *region) {
  Simplifier *s = data;
  if (ox_region_first(region) == ox_region_last(region) ||
      ox_op_has_trait(ox_region_op(region), OX_NO_TERMINATOR))
    return false;
  bool changed = fold_branches(s, region);
  changed |= erase_unreachable(s->pass, region);
  const OxDomTree *tree = ox_pass_dom_tree(s->pass, region);
  changed |= replace_arguments(s, region, tree);
  if (!join_blocks(s, region, tree))
    return changed;
  fold_branches(s, region);
  return true;
}

bool ox_simplify_cfg(OxPass *pass, OxOp *root, bool *again) {
  Simplifier s = {pass, ox_pass_arena(pass),
                  ox_interface(ox_op_context(root), OX_BRANCH_INTERFACE)};
  bool changed = ox_each_region(root, simplify, &s);
  *again = s.again;
  return changed;
}
