// Blocks and regions, and walking and numbering what they hold.
#include "ir/internal.h"

static OxContext *context_of(const OxBlock *block) { return ox_op_context(block->region->op); }

OxBlock *ox_block_alloc(OxContext *ctx) {
  OxBlock *block = ox_pool_alloc(ctx, sizeof *block);
  if (block)
    *block = (OxBlock){.id = UINT32_MAX, .ordered = true};
  return block;
}

void ox_block_unlink(OxBlock *block) {
  OxRegion *region = block->region;
  if (!region)
    return;
  *(block->prev ? &block->prev->next : &region->first) = block->next;
  *(block->next ? &block->next->prev : &region->last) = block->prev;
  block->region = NULL;
}

void ox_block_move(OxBlock *block, OxRegion *region, OxBlock *before) {
  if (block == before)
    return;
  if (before)
    region = before->region;
  region->nests |= block->region && block->region->nests;
  ox_block_unlink(block);
  block->region = region;
  block->next = before;
  block->prev = before ? before->prev : region->last;
  *(block->prev ? &block->prev->next : &region->first) = block;
  *(before ? &before->prev : &region->last) = block;
}

OxBlock *ox_block_create(OxRegion *region, OxBlock *before) {
  OxBlock *block = region ? ox_block_alloc(ox_op_context(region->op)) : NULL;
  if (block)
    ox_block_move(block, region, before);
  return block;
}

OxBlock *ox_block_split(OxOp *op) {
  if (!op)
    return NULL;
  OxBlock *old = op->block, *block = old ? ox_block_create(old->region, old->next) : NULL;
  if (!block)
    return NULL;
  block->first = op;
  block->last = old->last;
  block->ordered = old->ordered;
  old->last = op->prev;
  *(op->prev ? &op->prev->next : &old->first) = NULL;
  op->prev = NULL;
  for (; op; op = op->next)
    op->block = block;
  return block;
}

void ox_argument_free(OxContext *ctx, OxValue *argument) {
  if (OX_UNLIKELY(ctx->watcher))
    ctx->watcher(ctx->watcher_data, argument);
  ox_pool_free(ctx, argument, sizeof(OxBlockArg));
}

static void free_argument(OxContext *ctx, OxValue *value) {
  ox_value_replace_uses(value, NULL);
  ox_argument_free(ctx, value);
}

void ox_block_free(OxContext *ctx, OxBlock *block) {
  if (OX_UNLIKELY(ctx->watcher))
    ctx->watcher(ctx->watcher_data, block);
  while (block->first_edge)
    ox_op_set_successor(block->first_edge->op, ox_edge_index(block->first_edge), NULL);
  for (size_t i = 0; i < block->arg_count; i++)
    free_argument(ctx, block->args[i]);
  if (block->args)
    ox_pool_free(ctx, block->args, block->arg_capacity * sizeof *block->args);
  ox_block_unlink(block);
  ox_pool_free(ctx, block, sizeof *block);
}

void ox_block_erase(OxBlock *block) {
  if (!block)
    return;
  while (block->last)
    ox_op_erase(block->last);
  ox_block_free(context_of(block), block);
}

OxValue *ox_block_append_arg(OxContext *ctx, OxBlock *block, OxType *type, OxLoc loc) {
  if (block->arg_count == block->arg_capacity) {
    uint32_t capacity = block->arg_capacity ? block->arg_capacity * 2 : 4;
    OxValue **args = ox_pool_alloc(ctx, capacity * sizeof *args);
    if (!args)
      return NULL;
    if (block->args) {
      memcpy(args, block->args, block->arg_count * sizeof *args);
      ox_pool_free(ctx, block->args, block->arg_capacity * sizeof *args);
    }
    block->args = args;
    block->arg_capacity = capacity;
  }
  OxBlockArg *arg = ox_pool_alloc(ctx, sizeof *arg);
  if (!arg)
    return NULL;
  *arg = (OxBlockArg){{NULL, type, UINT32_MAX, block->arg_count | OX_ARGUMENT_BIT}, block, loc};
  return block->args[block->arg_count++] = &arg->value;
}

OxValue *ox_block_add_arg(OxBlock *block, OxType *type, OxLoc loc) {
  if (block && !type)
    ox_error(context_of(block), loc, "a block's argument needs a type");
  return block && type ? ox_block_append_arg(context_of(block), block, type, loc) : NULL;
}

void ox_block_erase_args(OxBlock *block, const bool *erase) {
  if (!block)
    return;
  uint32_t kept = 0;
  for (size_t i = 0; i < block->arg_count; i++) {
    OxValue *arg = block->args[i];
    if (erase[i]) {
      free_argument(context_of(block), arg);
      continue;
    }
    arg->index = kept | OX_ARGUMENT_BIT;
    block->args[kept++] = arg;
  }
  block->arg_count = kept;
}

void ox_region_take(OxRegion *region, OxBlock *before, OxRegion *from) {
  while (from != region && from->first)
    ox_block_move(from->first, region, before);
}

// ---- Walking ----

// The first op of `op`'s regions, searching from `block` of region `index` on.
static OxOp *first_from(const OxOp *op, size_t index, const OxBlock *block) {
  for (;;) {
    for (; block; block = block->next)
      if (block->first)
        return block->first;
    if (++index >= op->props->region_count)
      return NULL;
    block = OX_REGIONS(op)[index].first;
  }
}

OxOp *ox_walk_skip(const OxOp *root, const OxOp *op) {
  while (op != root && op->block) {
    if (op->next)
      return ox_op_next(op);
    const OxRegion *region = op->block->region;
    OxOp *next = first_from(region->op, (size_t)(region - OX_REGIONS(region->op)), op->block->next);
    if (next)
      return next;
    op = region->op;
  }
  return NULL;
}

OxOp *ox_walk_next(const OxOp *root, const OxOp *op) {
  if (!root || !op)
    return NULL;
  OxOp *inner = op->props->region_count ? first_from(op, 0, OX_REGIONS(op)->first) : NULL;
  return inner ? inner : ox_walk_skip(root, op);
}

size_t ox_number_blocks(OxRegion *region) {
  uint32_t count = 0;
  OX_EACH_BLOCK(block, region)
    block->id = count++;
  return count;
}

size_t ox_number_values(OxOp *root) {
  uint32_t count = 0;
  for (OxOp *op = root; op;) {
    for (size_t i = 0; op != root && i < op->props->result_count; i++)
      OX_RESULT(op, i)->id = count++;
    if (OX_LIKELY(!op->props->region_count) || (op != root && ox_op_has_trait(op, OX_ISOLATED))) {
      op = op->next && op != root ? ox_op_next(op) : ox_walk_skip(root, op);
      continue;
    }
    for (size_t r = 0; r < op->props->region_count; r++)
      OX_EACH_BLOCK(block, &OX_REGIONS(op)[r])
        for (size_t i = 0; i < block->arg_count; i++)
          block->args[i]->id = count++;
    op = ox_walk_next(root, op);
  }
  return count;
}
