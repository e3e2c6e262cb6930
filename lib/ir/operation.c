// Making, changing and freeing ops, and their uses and edges.
#include "ir/internal.h"

// ---- Edges ----

static void edge_link(OxEdge *edge, OxBlock *block) {
  edge->block = block;
  if (!block)
    return;
  edge->next = block->first_edge;
  edge->link = &block->first_edge;
  if (edge->next)
    edge->next->link = &edge->next;
  block->first_edge = edge;
}

static void edge_unlink(OxEdge *edge) {
  if (!edge->block)
    return;
  *edge->link = edge->next;
  if (edge->next)
    edge->next->link = edge->link;
}

void ox_edge_init(OxOp *op, size_t index, OxBlock *block, size_t first, size_t count) {
  OxEdge *edge = &OX_EDGES(op)[index];
  *edge = (OxEdge){.op = op, .first = (uint32_t)first, .count = (uint32_t)count};
  edge_link(edge, block);
}

void ox_op_set_successor(OxOp *op, size_t index, OxBlock *block) {
  if (!op)
    return;
  if (index >= op->props->edge_count)
    return;
  edge_unlink(&OX_EDGES(op)[index]);
  edge_link(&OX_EDGES(op)[index], block);
}

// ---- Operands ----

static void set_use(OxUse *use, OxValue *value) {
  ox_use_unlink(use);
  ox_use_link(use, use->place, use->moved, value);
}

void ox_op_set_operand(OxOp *op, size_t index, OxValue *value) {
  if (op && index < op->operand_count)
    set_use(&OX_USES(op)[index], value);
}

static size_t moved_size(size_t count) { return sizeof(OxMovedUses) + count * sizeof(OxUse); }

static size_t home_count(const OxOp *op) {
  return op->moved ? ((const OxMovedUses *)OX_USES(op) - 1)->home_count : op->operand_count;
}

static void release_operands(OxOp *op) {
  OxUse *uses = OX_USES(op);
  for (size_t i = 0; i < op->operand_count; i++)
    ox_use_unlink(&uses[i]);
  if (op->moved)
    ox_pool_free(ox_op_context(op), (OxMovedUses *)uses - 1, moved_size(op->operand_count));
}

bool ox_op_set_operands(OxOp *op, OxValue *const *values, size_t count, const size_t *edge_counts) {
  if (!op)
    return false;
  size_t shared = 0;
  for (size_t i = 0; i < op->props->edge_count; i++)
    shared += edge_counts ? edge_counts[i] : OX_EDGES(op)[i].count;
  if (shared > count || count >= OX_ARGUMENT_BIT)
    return ox_op_error(op, "cannot share %zu operands among its successors", count);
  size_t room = home_count(op);
  OxMovedUses *moved = count == room ? NULL : ox_pool_alloc(ox_op_context(op), moved_size(count));
  if (!moved && count != room)
    return false;
  release_operands(op);
  if (moved) {
    *moved = (OxMovedUses){op, room};
    *(OxUse **)(op + 1) = moved->uses;
  }
  op->moved = moved != NULL;
  op->operand_count = (uint32_t)count;
  for (size_t i = 0; i < count; i++)
    ox_use_link(&OX_USES(op)[i], i, moved, values[i]);
  for (size_t i = 0, first = count - shared; i < op->props->edge_count; i++) {
    OxEdge *edge = &OX_EDGES(op)[i];
    edge->first = (uint32_t)first;
    edge->count = edge_counts ? (uint32_t)edge_counts[i] : edge->count;
    first += edge->count;
  }
  return true;
}

bool ox_op_set_successor_args(OxOp *op, size_t index, OxValue *const *values, size_t count) {
  if (!op)
    return false;
  if (index >= op->props->edge_count)
    return ox_op_error(op, "has no successor #%zu", index);
  OxEdge *edge = &OX_EDGES(op)[index];
  size_t total = op->operand_count - edge->count + count;
  OxValue **all = ox_alloc(ox_op_context(op), total * sizeof *all);
  if (!all)
    return false;
  for (size_t i = 0; i < total; i++)
    all[i] = i < edge->first           ? OX_USES(op)[i].value
             : i < edge->first + count ? values[i - edge->first]
                                       : OX_USES(op)[i - count + edge->count].value;
  edge->count = (uint32_t)count;
  bool ok = ox_op_set_operands(op, all, total, NULL);
  ox_free(ox_op_context(op), all);
  return ok;
}

size_t ox_group_range(const OxOp *op, unsigned g, size_t *first) {
  const OxOpKind *kind = ox_op_kind(op);
  bool result = g >= kind->operand_groups;
  size_t total = result ? op->props->result_count : ox_own_operands(op);
  if (g >= OX_ALL_OPERANDS) {
    *first = 0;
    return g == OX_ALL_RESULTS ? total : ox_own_operands(op);
  }
  unsigned base = result ? kind->operand_groups : 0;
  if (OX_LIKELY(!(result ? kind->loose_results : kind->loose_operands))) {
    *first = g - base;
    return *first < total;
  }
  const OxAttr *sizes =
      !result && kind->segment_slot >= 0 ? op->props->slots[kind->segment_slot] : 0;
  size_t fixed = result ? kind->fixed_results : kind->fixed_operands;
  size_t loose = total > fixed ? total - fixed : 0, at = 0, size = 0;
  for (unsigned i = base; i <= g; i++) {
    at += size;
    size = sizes ? (uint32_t)ox_attr_int_at(sizes, i) : kind->groups[i].arity == OX_ONE ? 1 : loose;
  }
  *first = at;
  return at + size <= total ? size : 0;
}

size_t ox_op_operand_group(const OxOp *op, size_t group, size_t *first) {
  if (!op)
    return 0;
  *first = 0;
  return group < ox_op_kind(op)->operand_groups ? ox_group_range(op, (unsigned)group, first) : 0;
}

OxValue *ox_op_operand_named(const OxOp *op, const char *name) {
  if (!op)
    return NULL;
  size_t first;
  for (unsigned g = 0; g < ox_op_kind(op)->operand_groups; g++)
    if (strcmp(ox_op_kind(op)->groups[g].name, name) == 0)
      return ox_group_range(op, g, &first) ? OX_USES(op)[first].value : NULL;
  return NULL;
}

// ---- Values ----

void ox_value_set_type(OxValue *value, OxType *type) {
  if (type)
    value->type = type;
}

OxLoc ox_value_loc(const OxValue *value) {
  if (!value)
    return OX_UNKNOWN_LOC;
  OxOp *op = ox_value_op(value);
  return op ? op->loc : ((const OxBlockArg *)value)->loc;
}

OxAttr *ox_value_constant(const OxValue *value) {
  OxOp *op = ox_value_op(value);
  if (!ox_op_has_trait(op, OX_CONSTANT) || !ox_op_kind(op)->def.fold)
    return NULL;
  return ox_op_kind(op)->def.fold(op, NULL).constant;
}

void ox_value_replace_uses(OxValue *value, OxValue *replacement) {
  while (value != replacement && value->first_use)
    set_use(value->first_use, replacement);
}

bool ox_op_is_unused(const OxOp *op) {
  if (!op)
    return false;
  for (size_t i = 0; i < op->props->result_count; i++)
    if (OX_RESULT(op, i)->first_use)
      return false;
  return true;
}

// ---- Places ----

void ox_op_detach(OxOp *op) {
  if (!op)
    return;
  OxBlock *block = op->block;
  if (!block)
    return;
  *(op->prev ? &op->prev->next : &block->first) = op->next;
  *(op->next ? &op->next->prev : &block->last) = op->prev;
  op->prev = op->next = NULL;
  op->block = NULL;
}

void ox_op_move(OxOp *op, OxBlock *block, OxOp *before) {
  if (op == before)
    return;
  ox_op_detach(op);
  if (!before) {
    ox_op_append(op, block);
    return;
  }
  block = op->block = before->block;
  if (OX_UNLIKELY(op->props->region_count))
    block->region->nests = true;
  op->next = before;
  op->prev = before->prev;
  *(op->prev ? &op->prev->next : &block->first) = before->prev = op;
  uint32_t low = op->prev ? op->prev->order : 0;
  op->order = (low + (before->order - low) / 2) & INT32_MAX;
  if (op->order <= low)
    block->ordered = false;
}

bool ox_op_is_before(OxOp *op, OxOp *other) {
  if (!op || !other)
    return false;
  OxBlock *block = op->block;
  if (OX_UNLIKELY(!block->ordered)) {
    uint32_t order = 0;
    OX_EACH_OP(each, block)
      each->order = (order += OX_ORDER_STEP) & INT32_MAX;
    block->ordered = true;
  }
  return op->order < other->order;
}

static OX_NOINLINE void tell_watcher(const OxContext *ctx, const OxOp *op) {
  for (size_t i = 0; i < op->props->result_count; i++)
    ctx->watcher(ctx->watcher_data, OX_RESULT(op, i));
  for (size_t i = 0; i < op->props->region_count; i++)
    ctx->watcher(ctx->watcher_data, &OX_REGIONS(op)[i]);
  ctx->watcher(ctx->watcher_data, op);
}

static void free_op(OxOp *op) {
  if (OX_UNLIKELY(ox_op_context(op)->watcher))
    tell_watcher(ox_op_context(op), op);
  size_t front = ox_front_size(op->props), size = front + ox_back_size(home_count(op));
  release_operands(op);
  for (size_t i = 0; i < op->props->edge_count; i++)
    edge_unlink(&OX_EDGES(op)[i]);
  for (size_t i = 0; i < op->props->result_count; i++)
    ox_value_replace_uses(OX_RESULT(op, i), NULL);
  ox_op_detach(op);
  ox_pool_free(ox_op_context(op), (char *)op - front, size);
}

void ox_op_erase(OxOp *root) {
  if (root && root->props->region_count && !root->block && !ox_op_context(root)->parallel)
    ox_source_own(ox_op_context(root), root, NULL);
  // Depth first and from the end, with the ops' own links for a stack.
  for (OxOp *op = root; op;) {
    OxBlock *block = NULL;
    for (size_t i = op->props->region_count; i-- && !block;)
      block = OX_REGIONS(op)[i].last;
    if (block && block->last) {
      op = block->last;
    } else if (block) {
      ox_block_free(ox_op_context(op), block);
    } else {
      OxOp *parent = op == root ? NULL : ox_op_parent(op);
      free_op(op);
      op = parent;
    }
  }
}

// ---- Queries ----

bool ox_op_is(const OxOp *op, const char *name) {
  return op && strcmp(ox_op_kind(op)->def.name, name) == 0;
}

void ox_op_set_loc(OxOp *op, OxLoc loc) {
  if (!op)
    return;
  op->loc = loc;
}

OxOp *ox_op_ancestor(const OxOp *op, uint64_t traits) {
  if (!op)
    return NULL;
  OxOp *parent = ox_op_parent(op);
  while (parent && !ox_op_has_trait(parent, traits))
    parent = ox_op_parent(parent);
  return parent;
}

uint64_t ox_op_effects(OxOp *op) {
  if (!op)
    return 0;
  const uint64_t declaring = OX_NO_MEMORY_EFFECT | OX_READS_MEMORY | OX_WRITES_MEMORY |
                             OX_ALLOCATES | OX_SIDE_EFFECT | OX_RECURSIVE_EFFECTS;
  const OxOpDef *def = &ox_op_kind(op)->def;
  uint64_t bits = def->effects ? def->effects(op) : def->traits;
  bits &= declaring | OX_SPECULATABLE | OX_CONVERGENT | OX_ONLY_TRAPS;
  return bits & declaring ? bits : bits | OX_SIDE_EFFECT;
}
