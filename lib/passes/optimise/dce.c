// --dce: marks what effects depend on and erases the rest, so dead cycles go too.
#include "passes/generic.h"

typedef struct Marker {
  OxArena *arena;
  bool *live; // by value id; all results of an op are marked together
  OX_VEC(OxValue *) work;
  bool changed;
} Marker;

static inline void mark(Marker *m, OxValue *value) {
  const OxOp *op = ox_value_op(value);
  if (op)
    value = ox_op_result(op, 0);
  // A value from outside the root has no number of ours, but a pass's root is isolated.
  if (!m->live[ox_value_id(value)]) {
    m->live[ox_value_id(value)] = true;
    OX_PUSH(m->arena, m->work, value);
  }
}

static inline void mark_operands(Marker *m, const OxOp *op) {
  for (size_t i = 0, count = ox_own_operand_count(op); i < count; i++)
    mark(m, ox_op_operand(op, i));
}

static void mark_fixed_arguments(Marker *m, const OxOp *op) {
  for (size_t r = 0; r < ox_op_region_count(op); r++)
    OX_EACH_BLOCK(block, ox_op_region(op, r))
      if (ox_block_arg_count(block) && !ox_has_known_edges(block))
        for (size_t i = 0; i < ox_block_arg_count(block); i++)
          mark(m, ox_block_arg(block, i));
}

static void spread(Marker *m) {
  while (m->work.count) {
    const OxValue *value = m->work.items[--m->work.count];
    if (ox_value_op(value)) {
      mark_operands(m, ox_value_op(value));
      continue;
    }
    OX_EACH_EDGE(edge, ox_value_block(value)) {
      OxValue *passed = ox_edge_value(edge, ox_value_index(value));
      if (passed)
        mark(m, passed);
    }
  }
}

static void sweep(Marker *m, OxOp *parent) {
  for (size_t r = 0; r < ox_op_region_count(parent); r++) {
    bool dropping = false;
    OX_EACH_BLOCK(block, ox_op_region(parent, r)) {
      for (size_t i = 0; i < ox_block_arg_count(block); i++)
        if (!m->live[ox_value_id(ox_block_arg(block, i))]) {
          ox_value_set_id(ox_block_arg(block, i), OX_DROPPED);
          m->changed = dropping = true;
        }
      for (OxOp *op = ox_block_first(block), *next; op; op = next) {
        next = ox_op_next(op);
        if (ox_op_result_count(op) ? !m->live[ox_value_id(ox_op_result(op, 0))]
                                   : ox_op_is_removable(op)) {
          ox_op_erase(op);
          m->changed = true;
        } else if (ox_op_region_count(op) && !ox_op_has_trait(op, OX_ISOLATED)) {
          sweep(m, op);
        }
      }
    }
    if (dropping)
      ox_drop_arguments(m->arena, ox_op_region(parent, r));
  }
}

bool ox_erase_dead(OxPass *pass, OxOp *root) {
  Marker m = {ox_pass_arena(pass)};
  m.live = OX_NEW(m.arena, bool, ox_number_values(root));
  for (OxOp *op = root; op; op = ox_walk_own(root, op)) {
    if (op == root || (ox_op_region_count(op) && !ox_op_has_trait(op, OX_ISOLATED)))
      mark_fixed_arguments(&m, op);
    if (op == root || ox_op_is_removable(op))
      continue;
    if (ox_op_result_count(op))
      mark(&m, ox_op_result(op, 0));
    else
      mark_operands(&m, op);
    spread(&m);
  }
  spread(&m);
  sweep(&m, root);
  return m.changed;
}

bool ox_dce(OxPass *pass, OxOp *root) {
  bool changed = ox_erase_unreachable_blocks(pass, root);
  changed |= ox_erase_dead(pass, root);
  return ox_pass_end(pass, changed);
}
