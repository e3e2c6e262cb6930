// The verifier. Each op is checked against its definition, then by its hook, then inside.
#include "ir/internal.h"

typedef struct Scope {
  const struct Scope *outer;
  const OxRegion *region;
  const OxDomTree *tree; // NULL for a single block
  const OxSymbolTable *symbols;
  unsigned depth;
  bool graph;
} Scope;

// ---- One op against its definition ----

static bool check_segments(const OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  const OxAttr *sizes = op->props->slots[kind->segment_slot];
  bool ok = sizes && sizes->cls == OX_ATTR_DENSE_ARRAY && sizes->word == kind->operand_groups &&
            ox_attr_type(sizes) == ox_int_type(kind->ctx, 32, OX_SIGNLESS);
  int64_t total = 0;
  for (size_t g = 0; ok && g < kind->operand_groups; g++) {
    int32_t size = ((const int32_t *)sizes->data)[g];
    OxArity arity = kind->groups[g].arity;
    if (size < (arity == OX_ONE) || (size > 1 && arity != OX_VARIADIC))
      return ox_op_error(op, "cannot have %d operands for '%s'", size, kind->groups[g].name);
    total += size;
  }
  return (ok && total == op->operand_count) ||
         ox_op_error(op, "needs 'operandSegmentSizes' to share its %u operands among %u groups",
                     op->operand_count, kind->operand_groups);
}

static bool check_count(const OxOp *op, const char *noun, size_t count, size_t least, size_t most) {
  if (OX_LIKELY(count >= least && count <= most))
    return true;
  size_t wanted = count < least ? least : most;
  return ox_op_error(op, "expects %s%zu %s%s, but has %zu",
                     least == most   ? ""
                     : count < least ? "at least "
                                     : "at most ",
                     wanted, noun, wanted == 1 ? "" : "s", count);
}

static size_t most_in(const OxOpKind *kind, unsigned first, unsigned end) {
  for (unsigned g = first; g < end; g++)
    if (kind->groups[g].arity == OX_VARIADIC)
      return SIZE_MAX;
  return end - first;
}

static bool check_counts(const OxOp *op) {
  const OxOpKind *k = ox_op_kind(op);
  size_t own = ox_own_operands(op);
  if (OX_LIKELY(own == k->fixed_operands && op->props->result_count == k->fixed_results &&
                op->props->region_count == k->fixed_regions &&
                op->props->edge_count == k->fixed_edges))
    return k->segment_slot < 0 || check_segments(op);
  return check_count(op, "operand", own, k->fixed_operands, most_in(k, 0, k->operand_groups)) &&
         check_count(op, "result", op->props->result_count, k->fixed_results,
                     most_in(k, k->operand_groups, k->group_count)) &&
         check_count(op, "region", op->props->region_count, k->fixed_regions,
                     k->more_regions ? SIZE_MAX : k->fixed_regions) &&
         check_count(op, "successor", op->props->edge_count, k->fixed_edges,
                     k->more_edges ? SIZE_MAX : k->fixed_edges) &&
         (k->segment_slot < 0 || check_segments(op));
}

static OX_NOINLINE bool wrong_type(const OxOp *op, unsigned g, const char *wanted, OxType *type) {
  return ox_op_error(op, "%s '%s' must be %s, not %s",
                     g < ox_op_kind(op)->operand_groups ? "operand" : "result",
                     ox_op_kind(op)->groups[g].name, wanted, ox_type_str(type));
}

static OX_NOINLINE bool unlike(const OxOp *op, unsigned g, unsigned other, OxType *wanted,
                               OxType *type) {
  return ox_op_error(op, "%s '%s' must be %s to match '%s', not %s",
                     g < ox_op_kind(op)->operand_groups ? "operand" : "result",
                     ox_op_kind(op)->groups[g].name,
                     wanted ? ox_type_str(wanted) : "of another type",
                     ox_op_kind(op)->groups[other].name, ox_type_str(type));
}

static bool check_types(const OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  OxType *types[OX_MAX_GROUPS];
  uint32_t known = 0, derived = 0;
  for (unsigned g = 0; g < kind->group_count; g++) {
    const OxGroup *group = &kind->groups[g];
    bool result = g >= kind->operand_groups;
    size_t first = result ? g - kind->operand_groups : g, count = 1;
    if (result ? kind->loose_results : kind->loose_operands)
      count = ox_group_range(op, g, &first);
    for (size_t i = first; i < first + count; i++) {
      OxType *actual = result ? OX_RESULT(op, i)->type : OX_USES(op)[i].value->type;
      OxType *type = kind->plain ? ox_type_plain(actual) : actual;
      uint32_t peers = known & group->same;
      if (group->constraint.count && !ox_accepts_type(&group->constraint, type))
        return wrong_type(op, g, ox_constraint_str(kind->ctx, &group->constraint), actual);
      if (peers && (group->same != 1U << g || group->derive) && types[__builtin_ctz(peers)] != type)
        return unlike(op, g, (unsigned)__builtin_ctz(peers), types[__builtin_ctz(peers)], actual);
      types[g] = type;
      known |= 1U << g;
      derived |= (uint32_t)(group->derive != NULL) << g;
    }
  }
  for (; derived; derived &= derived - 1) {
    unsigned g = (unsigned)__builtin_ctz(derived);
    const OxGroup *group = &kind->groups[g];
    OxType *wanted =
        known >> group->source & 1 ? group->derive->derive(types[group->source]) : types[g];
    if (wanted != types[g])
      return unlike(op, g, group->source, wanted, types[g]);
  }
  return true;
}

static OX_NOINLINE bool check_props(const OxOp *op) {
  const OxOpKind *kind = ox_op_kind(op);
  OxProps *props = (OxProps *)op->props;
  for (size_t i = 0; i < kind->slot_count; i++) {
    const OxSlot *slot = &kind->slots[i];
    if (!props->slots[i] && !slot->optional)
      return ox_op_error(op, "requires the attribute '%s'", ox_attr_bytes(slot->name));
    if (props->slots[i] && !ox_slot_accepts(slot, props->slots[i]))
      return ox_op_error(op, "attribute '%s' must be %s%s, not %s", ox_attr_bytes(slot->name),
                         slot->list ? "an array, each item " : "",
                         ox_constraint_str(kind->ctx, &slot->constraint),
                         ox_attr_str(props->slots[i]));
  }
  if (kind->def.traits & OX_SYMBOL && !ox_symbol_name(op))
    return ox_op_error(op, "requires the string attribute 'sym_name'");
  OX_RELEASE(props->verified, true);
  return true;
}

static inline bool check_attrs(const OxOp *op) {
  return OX_LIKELY(OX_ACQUIRE(op->props->verified)) || check_props(op);
}

static bool check_extra_attrs(OxOp *op) {
  const OxAttr *extra = op->props->extra;
  for (size_t i = 0; i < extra->count; i += 2) {
    const OxAttr *name = extra->parts[i];
    const OxDialect *d = ox_dialect_of(ox_op_context(op), name->data, name->size);
    if (d && d->def.verify_attr && strchr(name->data, '.') &&
        !d->def.verify_attr(op, name->data, extra->parts[i + 1]))
      return false;
  }
  return true;
}

static bool check_edges(const OxOp *op) {
  for (size_t i = 0; i < op->props->edge_count; i++) {
    const OxEdge *edge = &OX_EDGES(op)[i];
    const OxBlock *block = edge->block;
    if (!block || !op->block || block->region != op->block->region)
      return ox_op_error(op, "successor #%zu was erased, or is in another region", i);
    if (!block->prev)
      return ox_op_error(op, "cannot branch to the entry block");
    if (ox_op_kind(op)->dialect && edge->count != block->arg_count)
      return ox_op_error(op, "passes %u values to successor #%zu, which has %u arguments",
                         edge->count, i, block->arg_count);
    for (size_t k = 0; k < edge->count; k++) {
      OxType *type = ox_op_operand_type(op, edge->first + k);
      if (type != block->args[k]->type)
        return ox_op_error(op, "passes %s to argument #%zu of successor #%zu, which is %s",
                           ox_type_str(type), k, i, ox_type_str(block->args[k]->type));
    }
  }
  return true;
}

// ---- Uses ----

static OX_NOINLINE bool bad_use(const OxOp *op, size_t index, const char *fault) {
  const OxValue *value = OX_USES(op)[index].value;
  ox_op_error(op, "operand #%zu %s", index, fault);
  if (value)
    ox_report(ox_op_context(op), OX_NOTE, ox_value_loc(value), "the value is defined here");
  return false;
}

static OX_NOINLINE bool check_use(const Scope *scope, OxOp *op, size_t index) {
  const OxValue *value = OX_USES(op)[index].value;
  const OxBlock *home = ox_value_block(value);
  if (OX_UNLIKELY(!home))
    return bad_use(op, index, "is a value that was erased, or whose op is in no block");
  OxOp *user = op, *def = ox_value_op(value);
  for (; scope && scope->region != home->region; scope = scope->outer) {
    user = scope->region->op;
    if (ox_op_has_trait(user, OX_ISOLATED))
      return bad_use(op, index, "is not defined in this or an enclosing region of its isolated op");
  }
  if (!scope || scope->graph)
    return true;
  const OxDomTree *tree = scope->tree;
  bool dominated = home == user->block ? !def || def->order < user->order ||
                                             (tree && ox_dom_index(tree, home) == UINT32_MAX)
                                       : ox_dominates(tree, home, user->block);
  return OX_LIKELY(dominated) || bad_use(op, index, "does not dominate this use");
}

// ---- Regions ----

static bool verify_regions(const Scope *outer, const OxSymbolTable *symbols, OxOp *op);

static OX_NOINLINE bool check_declared(const OxOp *op) {
  return check_counts(op) && check_attrs(op) && check_types(op);
}

OX_QUICK bool verify_op(OxWorker *w, const Scope *scope, const OxSymbolTable *symbols, OxOp *op) {
  const OxProps *props = op->props;
  const OxOpDef *def = &props->kind->def;
  const OxUse *uses = OX_USES(op);
  // What the definition declares depends only on the props and the types, which many ops share.
  uint64_t hash = ox_mix((uintptr_t)props, (uint64_t)ox_own_operands(op) << 48);
  for (size_t i = 0; i < op->operand_count; i++) {
    const OxOp *source = ox_value_op(uses[i].value);
    if (!(source && op->block && source->block == op->block && source->order < op->order) &&
        !check_use(scope, op, i))
      return false;
    hash = ox_mix(hash, (uintptr_t)uses[i].value->type);
  }
  for (size_t i = 0; i < props->result_count; i++)
    hash = ox_mix(hash, (uintptr_t)OX_RESULT(op, i)->type);
  if (OX_UNLIKELY(op->next && (def->traits & OX_TERMINATOR || props->edge_count)))
    return ox_op_error(op, "must be the last op of its block");
  uint64_t *known = &w->verified[hash % OX_COUNT(w->verified)];
  if (*known != hash && !check_declared(op))
    return false;
  *known = hash;
  if ((props->edge_count && !check_edges(op)) || (props->extra && !check_extra_attrs(op)))
    return false;
  if (def->verify) {
    size_t errors = w->errors;
    if (!def->verify(op, symbols))
      return w->errors == errors ? ox_op_error(op, "is not valid") : false;
  }
  return !props->region_count || verify_regions(scope, symbols, op);
}

static bool verify_one(const Scope *scope, const OxSymbolTable *symbols, OxOp *op) {
  return verify_op(ox_worker(ox_op_context(op)), scope, symbols, op);
}

typedef struct Members {
  const Scope *scope;
  OX_VEC(OxOp *) ops;
} Members;

static bool verify_member(void *data, size_t index, unsigned worker) {
  (void)worker;
  const Members *m = data;
  return verify_one(m->scope, m->scope->symbols, m->ops.items[index]);
}

// A hook may read the attributes of any symbol, so all of those are checked first.
static bool verify_members(const Scope *scope, OxArena *arena, const OxBlock *block) {
  Members m = {scope, {0}};
  bool ok = true;
  OX_EACH_OP(op, block) {
    ok &= check_attrs(op);
    OX_PUSH(arena, m.ops, op);
  }
  return ok && ox_parallel_ir(ox_op_context(scope->region->op), m.ops.count, verify_member, &m);
}

static bool check_block_end(const OxOp *parent, const OxBlock *block) {
  const OxOp *last = block->last;
  if (ox_op_has_trait(parent, OX_NO_TERMINATOR) ||
      (!ox_op_kind(parent)->dialect && !block->next && !block->prev))
    return true;
  if (!last)
    return ox_op_error(parent, "has an empty block, which needs a terminator");
  return ox_op_has_trait(last, OX_TERMINATOR) || !ox_op_kind(last)->dialect ||
         ox_op_error(last, "ends its block, but is not a terminator");
}

static bool verify_region(Scope *scope, OxRegion *region, OxArena **arena) {
  OxOp *parent = region->op;
  bool several = region->first != region->last, table = ox_op_has_trait(parent, OX_SYMBOL_TABLE);
  if (several &&
      (ox_op_kind(parent)->def.traits & (OX_SINGLE_BLOCK | OX_SYMBOL_TABLE | OX_GRAPH_REGIONS)))
    return ox_op_error(parent, "may have only one block in a region");
  if ((several || table) && !*arena)
    *arena = ox_arena_create(ox_op_context(parent));
  scope->region = region;
  scope->tree = several ? ox_dom_tree_create(*arena, region) : NULL;
  scope->graph =
      ox_op_has_trait(parent, OX_GRAPH_REGIONS) || (!ox_op_kind(parent)->dialect && !several);
  OX_EACH_BLOCK(block, region) {
    if (!check_block_end(parent, block))
      return false;
    if (!block->ordered && block->first)
      ox_op_is_before(block->first, block->first);
  }
  if (table && region->first)
    return (scope->symbols = ox_symbol_table_create(*arena, parent)) &&
           verify_members(scope, *arena, region->first);
  OxWorker *w = ox_worker(ox_op_context(parent));
  OX_EACH_BLOCK(block, region)
    OX_EACH_OP(op, block)
      if (!verify_op(w, scope, scope->symbols, op))
        return false;
  return true;
}

static OX_NOINLINE bool verify_regions(const Scope *outer, const OxSymbolTable *symbols, OxOp *op) {
  Scope scope = {.outer = outer, .symbols = symbols, .depth = outer ? outer->depth + 1 : 1};
  if (scope.depth > OX_MAX_REGION_DEPTH + 1)
    return ox_op_error(op, "nests deeper than the limit of %d regions", OX_MAX_REGION_DEPTH);
  OxArena *arena = NULL;
  bool ok = true;
  for (size_t i = 0; ok && i < op->props->region_count; i++)
    ok = verify_region(&scope, &OX_REGIONS(op)[i], &arena);
  ox_arena_destroy(arena);
  return ok;
}

bool ox_verify_within(OxOp *op, const OxSymbolTable *symbols) {
  return verify_one(NULL, symbols, op);
}

static bool verify_root(void *data) {
  OxOp *op = data, *table = ox_op_ancestor(op, OX_SYMBOL_TABLE);
  if (!table)
    return verify_one(NULL, NULL, op);
  OxArena *arena = ox_arena_create(ox_op_context(op));
  const OxSymbolTable *symbols = ox_symbol_table_create(arena, table);
  bool ok = symbols != NULL;
  OX_EACH_OP(symbol, ox_op_body(table))
    ok = ok && check_attrs(symbol);
  ok = ok && verify_one(NULL, symbols, op);
  ox_arena_destroy(arena);
  return ok;
}

bool ox_verify(OxOp *op) { return op && ox_protect(ox_op_context(op), verify_root, op); }
