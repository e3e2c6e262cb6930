// Liveness, one value at a time: from each use back up to the definition.
#include "ir/internal.h"

typedef OX_VEC(OxValue *) Values;

struct OxLiveness {
  OxArena *arena;
  OxRegion *region;
  OxMap *live_in; // from a block to its Values, whose ranks rise
  OxMap *ranks;
  OX_VEC(OxBlock *) work;
};

static size_t rank_of(const OxLiveness *l, const OxValue *value) {
  const size_t *rank = ox_map_get(l->ranks, value);
  return rank ? *rank : SIZE_MAX;
}

static void spread(OxLiveness *l, OxValue *value, size_t rank) {
  OX_EACH_USE(use, value) {
    const OxOp *op = ox_use_op(use);
    while (op->block->region != l->region)
      op = ox_op_parent(op);
    OX_PUSH(l->arena, l->work, op->block);
  }
  while (l->work.count) {
    OxBlock *block = l->work.items[--l->work.count];
    Values *values = ox_map_get(l->live_in, block);
    if (block == ox_value_block(value) ||
        (values->count && values->items[values->count - 1] == value))
      continue;
    if (rank_of(l, value) == SIZE_MAX)
      ox_map_set(l->ranks, value, memcpy(OX_NEW(l->arena, size_t, 1), &rank, sizeof rank));
    OX_PUSH(l->arena, *values, value);
    OX_EACH_EDGE(edge, block)
      OX_PUSH(l->arena, l->work, edge->op->block);
  }
}

static bool compute(void *data) {
  OxLiveness *l = data;
  size_t rank = 0;
  l->live_in = ox_map_create(l->arena);
  l->ranks = ox_map_create(l->arena);
  OX_EACH_BLOCK(block, l->region)
    ox_map_set(l->live_in, block, OX_NEW(l->arena, Values, 1));
  OX_EACH_BLOCK(block, l->region) {
    for (size_t i = 0; i < block->arg_count; i++)
      spread(l, block->args[i], rank++);
    OX_EACH_OP(op, block)
      for (size_t i = 0; i < op->props->result_count; i++)
        spread(l, OX_RESULT(op, i), rank++);
  }
  return true;
}

OxLiveness *ox_liveness_create(OxArena *arena, OxRegion *region) {
  OxLiveness *l = OX_NEW(arena, OxLiveness, 1);
  if (!l)
    return NULL;
  *l = (OxLiveness){arena, region};
  return ox_protect_step(ox_arena_context(arena), compute, l) ? l : NULL;
}

OxValue *ox_live_in_at(const OxLiveness *liveness, const OxBlock *block, size_t index) {
  const Values *values = ox_map_get(liveness->live_in, block);
  return values && index < values->count ? values->items[index] : NULL;
}

bool ox_is_live_in(const OxLiveness *liveness, const OxValue *value, const OxBlock *block) {
  const Values *values = ox_map_get(liveness->live_in, block);
  size_t rank = rank_of(liveness, value);
  for (size_t low = 0, high = values ? values->count : 0; low < high;) {
    size_t middle = (low + high) / 2;
    if (values->items[middle] == value)
      return true;
    if (rank_of(liveness, values->items[middle]) < rank)
      low = middle + 1;
    else
      high = middle;
  }
  return false;
}

bool ox_is_live_out(const OxLiveness *liveness, const OxValue *value, const OxBlock *block) {
  for (size_t i = 0; i < ox_op_successor_count(block->last); i++)
    if (ox_is_live_in(liveness, value, ox_op_successor(block->last, i)))
      return true;
  return false;
}
