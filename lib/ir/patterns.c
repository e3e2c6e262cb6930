// The greedy driver of patterns: one walk over the ops, and a worklist for those that a change
// may have affected.
#include "ir/internal.h"

enum { REWRITES_PER_OP = 64, FREE_REWRITES = 1024, FEW = 16 };

typedef struct Pattern {
  const OxOpKind *root; // NULL for all ops
  OxPattern apply;
  void *data;
} Pattern;

struct OxPatternSet {
  OxArena *arena;
  OX_VEC(Pattern) patterns;
};

typedef struct Driver {
  OxOp *root;
  const OxPatternSet *set;
  unsigned flags;
  OxArena *arena;
  OxBuilder *b;
  OxOp *cursor; // the next op of the walk
  OxMap *queued;
  OX_VEC(OxOp *) worklist;
  size_t rewrites, limit;
} Driver;

OxPatternSet *ox_patterns_create(OxArena *arena) {
  OxPatternSet *set = arena ? OX_NEW(arena, OxPatternSet, 1) : NULL;
  if (set)
    set->arena = arena;
  return set;
}

bool ox_patterns_add(OxPatternSet *set, const char *root, OxPattern pattern, void *data) {
  if (!set || !OX_HAS_ROOM(set->arena, set->patterns))
    return false;
  const OxOpKind *kind =
      root ? ox_require_op(ox_arena_context(set->arena), root, strlen(root)) : NULL;
  if (root && !kind)
    return false;
  set->patterns.items[set->patterns.count++] = (Pattern){kind, pattern, data};
  return true;
}

uint64_t ox_op_total_effects(OxOp *root) {
  if (!root)
    return 0;
  uint64_t any = ox_op_effects(root), all = any;
  if (OX_LIKELY(!(any & OX_RECURSIVE_EFFECTS)))
    return any;
  for (OxOp *op = ox_walk_next(root, root); op;) {
    uint64_t bits = ox_op_effects(op);
    // Control flow within a region may loop for ever, or trap.
    bool hands_over = ox_op_has_trait(op, OX_RETURNS);
    any |= hands_over ? 0 : ox_op_has_trait(op, OX_TERMINATOR) ? OX_SIDE_EFFECT : bits;
    all &= hands_over ? all : bits;
    op = bits & OX_RECURSIVE_EFFECTS ? ox_walk_next(root, op) : ox_walk_skip(root, op);
  }
  any &= ~(uint64_t)(OX_PURE | OX_RECURSIVE_EFFECTS);
  return any & ~(uint64_t)OX_CONVERGENT ? any : any | OX_NO_MEMORY_EFFECT | (all & OX_SPECULATABLE);
}

bool ox_op_is_removable(OxOp *op) {
  if (!op)
    return false;
  return !(ox_op_kind(op)->def.traits & (OX_TERMINATOR | OX_SYMBOL)) &&
         !(ox_op_total_effects(op) & (OX_WRITES_MEMORY | OX_SIDE_EFFECT | OX_CONVERGENT));
}

bool ox_op_is_dead(OxOp *op) {
  if (!op)
    return false;
  return ox_op_is_unused(op) && ox_op_is_removable(op);
}

OxValue *ox_build_constant(OxBuilder *b, const OxOp *like, OxAttr *value, OxType *type) {
  const OxDialect *d = like ? ox_op_kind(like)->dialect : NULL;
  return d && d->def.constant && value && type ? d->def.constant(b, value, type) : NULL;
}

// ---- The worklist ----

static void enqueue(Driver *d, OxOp *op) {
  if (op && op != d->root && !ox_map_get(d->queued, op)) {
    ox_map_set(d->queued, op, op);
    OX_PUSH(d->arena, d->worklist, op);
  }
}

static void enqueue_users(Driver *d, OxOp *op) {
  for (size_t i = 0; i < op->props->result_count; i++)
    OX_EACH_USE(use, OX_RESULT(op, i))
      enqueue(d, ox_use_op(use));
}

static void forget(Driver *d, OxOp *erased) {
  // An operand whose last use goes may be dead now.
  OX_WALK(op, erased)
    for (size_t i = 0; i < op->operand_count; i++) {
      OxValue *value = OX_USES(op)[i].value;
      ox_use_unlink(&OX_USES(op)[i]);
      if (value && !value->first_use)
        enqueue(d, ox_value_op(value));
    }
  OX_WALK(op, erased) {
    if (ox_map_get(d->queued, op))
      ox_map_set(d->queued, op, NULL);
    if (op == d->cursor)
      d->cursor = ox_walk_skip(d->root, erased);
  }
}

static void listen(void *data, OxChange change, OxOp *op) {
  Driver *d = data;
  if (change == OX_ERASING)
    forget(d, op);
  if (change == OX_INSERTED || change == OX_CHANGED)
    enqueue(d, op);
  if (change == OX_REPLACING || change == OX_CHANGED)
    enqueue_users(d, op);
}

// ---- Rewriting ----

bool ox_op_fold(OxOp *op, OxAttr *const *constants, OxFolded *results) {
  const OxOpDef *def = &ox_op_kind(op)->def;
  OxAttr *few[FEW], **own = few;
  memset(results, 0, op->props->result_count * sizeof *results);
  if (!def->fold_results && !(def->fold && op->props->result_count == 1))
    return false;
  if (!constants && op->operand_count > FEW &&
      !(own = ox_alloc(ox_op_context(op), op->operand_count * sizeof *own)))
    return false;
  for (size_t i = 0; !constants && i < op->operand_count; i++)
    own[i] = ox_value_constant(OX_USES(op)[i].value);
  if (def->fold_results)
    def->fold_results(op, constants ? constants : own, results);
  else
    *results = def->fold(op, constants ? constants : own);
  if (own != few)
    ox_free(ox_op_context(op), own);
  bool any = false;
  for (size_t i = 0; i < op->props->result_count; i++) {
    results[i].value = results[i].value == OX_RESULT(op, i) ? NULL : results[i].value;
    any |= results[i].constant || results[i].value;
  }
  return any;
}

// An op goes once all its results have folded. Until then, only the uses of those that have move.
static bool fold(Driver *d, OxOp *op) {
  OxFolded few[FEW], *folded = op->props->result_count <= FEW
                                   ? few
                                   : OX_NEW(d->arena, OxFolded, op->props->result_count);
  if (ox_op_has_trait(op, OX_CONSTANT) || !ox_op_fold(op, NULL, folded))
    return false;
  bool all = true, moved = false;
  for (size_t i = 0; i < op->props->result_count; i++) {
    OxValue *result = OX_RESULT(op, i), *value = folded[i].value;
    if (folded[i].constant && (result->first_use || op->props->result_count == 1))
      all &= (value = ox_build_constant(d->b, op, folded[i].constant, result->type)) != NULL;
    all &= value || folded[i].constant;
    if (!value || !result->first_use)
      continue;
    OX_EACH_USE(use, result)
      enqueue(d, ox_use_op(use));
    ox_value_replace_uses(result, value);
    moved = true;
  }
  if (all)
    ox_erase_op(d->b, op);
  return all || moved;
}

static bool rewrite(Driver *d, OxOp *op) {
  const OxOpDef *def = &ox_op_kind(op)->def;
  ox_builder_before(d->b, op);
  if (d->flags & OX_REWRITE_ERASE_DEAD && ox_op_is_dead(op)) {
    ox_erase_op(d->b, op);
    return true;
  }
  if ((d->flags & OX_REWRITE_FOLD && (def->fold || def->fold_results) && fold(d, op)) ||
      (d->flags & OX_REWRITE_SIMPLIFY && def->simplify && def->simplify(d->b, op)))
    return true;
  for (size_t i = 0; d->set && i < d->set->patterns.count; i++) {
    const Pattern *p = &d->set->patterns.items[i];
    if ((!p->root || p->root == ox_op_kind(op)) && p->apply(d->b, op, p->data))
      return true;
  }
  return false;
}

static bool within_limit(Driver *d) {
  if (++d->rewrites == FREE_REWRITES)
    OX_WALK(op, d->root)
      d->limit += REWRITES_PER_OP;
  return d->rewrites <= d->limit ||
         ox_op_error(d->root, "never settles: its patterns undo or repeat each other");
}

static bool drive(void *data) {
  Driver *d = data;
  OxContext *ctx = ox_op_context(d->root);
  size_t errors = ox_worker(ctx)->errors;
  d->arena = ox_arena_create(ctx);
  d->b = ox_builder_create(ctx);
  d->queued = ox_map_create(d->arena);
  ox_builder_listen(d->b, listen, d);
  // The walk comes first: most ops that a change affects lie ahead, and are seen only then.
  for (d->cursor = ox_walk_next(d->root, d->root); d->cursor || d->worklist.count;) {
    OxOp *op = d->cursor;
    if (op)
      d->cursor = ox_walk_on(d->root, op);
    else if (ox_map_get(d->queued, op = d->worklist.items[--d->worklist.count]))
      ox_map_set(d->queued, op, NULL);
    else
      continue;
    if (rewrite(d, op) && !within_limit(d))
      return false;
  }
  return ox_worker(ctx)->errors == errors;
}

bool ox_apply_patterns(OxOp *root, const OxPatternSet *set, unsigned flags, bool *changed) {
  Driver d = {root, set, flags, .limit = (size_t)FREE_REWRITES * REWRITES_PER_OP};
  bool ok = root && ox_protect_step(ox_op_context(root), drive, &d);
  ox_builder_destroy(d.b);
  ox_arena_destroy(d.arena);
  if (changed)
    *changed = d.rewrites > 0;
  return ok;
}
