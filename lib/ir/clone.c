// Copying ops and blocks. Operands are filled in once every definition has its copy, so the
// original's use lists are never touched and threads may copy the same function.
#include "ir/internal.h"

typedef struct Pair {
  const OxOp *original;
  OxOp *copy;
} Pair;

typedef struct Cloner {
  OxContext *ctx;
  OxArena *arena;
  OxMap *map;
  OX_VEC(Pair) ops;
  // What to copy: one op, or blocks into a region.
  const OxOp *op;
  OxBlock *const *blocks;
  size_t block_count;
  OxRegion *region;
  OxBlock *before;
  OxOp *result;
} Cloner;

static OxOp *copy_shell(Cloner *c, const OxOp *op) {
  OxOp *copy = ox_op_alloc(c->ctx, OX_PROPS(op), op->loc, op->operand_count);
  for (size_t i = 0; i < op->props->result_count; i++) {
    OX_RESULT(copy, i)->type = OX_RESULT(op, i)->type;
    ox_map_set(c->map, OX_RESULT(op, i), OX_RESULT(copy, i));
  }
  OX_PUSH(c->arena, c->ops, (Pair){op, copy});
  return copy;
}

static void copy_block(Cloner *c, const OxBlock *block, OxRegion *region, OxBlock *before,
                       bool honour_map) {
  OxBlock *copy = ox_block_create(region, before);
  ox_map_set(c->map, block, copy);
  for (size_t i = 0; i < block->arg_count; i++) {
    const OxValue *arg = block->args[i];
    if (!honour_map || !ox_map_get(c->map, arg))
      ox_map_set(c->map, arg, ox_block_add_arg(copy, arg->type, ox_value_loc(arg)));
  }
  OX_EACH_OP(op, block)
    ox_op_append(copy_shell(c, op), copy);
}

static void *mapped(const Cloner *c, void *original) {
  void *copy = original ? ox_map_get(c->map, original) : NULL;
  return copy ? copy : original;
}

static bool copy_all(void *data) {
  Cloner *c = data;
  c->arena = ox_arena_create(c->ctx);
  if (!c->map)
    c->map = ox_map_create(c->arena);
  OxOp *result = c->op ? copy_shell(c, c->op) : NULL;
  for (size_t i = 0; i < c->block_count; i++)
    copy_block(c, c->blocks[i], c->region, c->before, true);
  for (size_t i = 0; i < c->ops.count; i++) {
    Pair pair = c->ops.items[i];
    for (size_t r = 0; r < pair.original->props->region_count; r++)
      OX_EACH_BLOCK(block, &OX_REGIONS(pair.original)[r])
        copy_block(c, block, &OX_REGIONS(pair.copy)[r], NULL, false);
  }
  for (size_t i = 0; i < c->ops.count; i++) {
    const OxOp *op = c->ops.items[i].original;
    OxOp *copy = c->ops.items[i].copy;
    for (size_t k = 0; k < op->operand_count; k++)
      ox_operand_init(copy, k, mapped(c, OX_USES(op)[k].value));
    for (size_t k = 0; k < op->props->edge_count; k++) {
      const OxEdge *edge = &OX_EDGES(op)[k];
      ox_edge_init(copy, k, mapped(c, edge->block), edge->first, edge->count);
    }
  }
  ox_arena_destroy(c->arena);
  c->result = result;
  return true;
}

OxOp *ox_op_clone(const OxOp *op, OxMap *map) {
  if (!op)
    return NULL;
  Cloner c = {.ctx = ox_op_context(op), .map = map, .op = op};
  ox_protect_step(c.ctx, copy_all, &c);
  return c.result;
}

bool ox_clone_blocks(OxBlock *const *blocks, size_t count, OxRegion *region, OxBlock *before,
                     OxMap *map) {
  if (!region)
    return false;
  Cloner c = {.ctx = ox_op_context(region->op),
              .map = map,
              .blocks = blocks,
              .block_count = count,
              .region = region,
              .before = before};
  return ox_protect_step(c.ctx, copy_all, &c);
}
