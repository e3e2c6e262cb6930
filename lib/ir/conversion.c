// The driver of dialect conversion. Old ops stay in place until the walk ends; `pairs` says what
// replaces their values, and a value's id is its position there. A value that becomes several is
// replaced by a cast from them, its *pack*, which goes at the end unless an op that stays uses it.
#include "ir/internal.h"

enum { MAX_GENERATIONS = 32 };

typedef struct Rule {
  OxConversionRule apply;
  const void *data;
} Rule;

struct OxConverter {
  OxArena *arena;
  OxTypeRule types;
  OxPartsRule parts;
  OX_VEC(Rule) rules; // by kind id
  OX_VEC(const OxDialect *) forbidden;
};

typedef struct Pair {
  OxValue *old, *replacement;
} Pair;

typedef struct Pending {
  OxOp *op;
  uint32_t generation; // 0 for an op of the input, else how many rules led to it
  bool settled;        // made by the rule for its own kind
} Pending;

struct OxConversion {
  const OxConverter *converter;
  OxContext *ctx;
  OxArena *arena;
  OxOp *root, *current;
  void *state;
  OxBuilder *b, *casts_b;
  OxMap *types;
  OxMap *fixed_blocks; // entry blocks of ops that stay, whose arguments keep their types
  OxMap *stand_ins;    // the arguments that wait to take an old one's place
  OxMap *bridges;      // from a value that stays to its cast
  OX_VEC(Pair) pairs;
  OX_VEC(Pending) stack, fresh;
  OX_VEC(OxOp *) doomed, casts, packs;
  OX_VEC(OxRegion *) regions;
};

OxConverter *ox_converter_create(OxArena *arena, OxTypeRule types) {
  OxConverter *converter = arena ? OX_NEW(arena, OxConverter, 1) : NULL;
  if (converter)
    *converter = (OxConverter){.arena = arena, .types = types};
  return converter;
}

bool ox_converter_add(OxConverter *converter, const char *name, OxConversionRule rule,
                      const void *data) {
  if (!converter)
    return false;
  OxContext *ctx = ox_arena_context(converter->arena);
  const OxOpKind *kind = ox_lookup(ctx, OX_SPACE_OP, name, strlen(name));
  if (!kind)
    return ox_error(ctx, OX_UNKNOWN_LOC, "a conversion rule names the unknown op '%s'", name);
  while (converter->rules.count <= kind->id) {
    if (!OX_HAS_ROOM(converter->arena, converter->rules))
      return false;
    converter->rules.items[converter->rules.count++] = (Rule){0};
  }
  converter->rules.items[kind->id] = (Rule){rule, data};
  return true;
}

bool ox_converter_split(OxConverter *converter, OxPartsRule rule) {
  converter->parts = rule;
  return true;
}

bool ox_converter_forbid(OxConverter *converter, const char *dialect) {
  if (!converter || !OX_HAS_ROOM(converter->arena, converter->forbidden))
    return false;
  OxContext *ctx = ox_arena_context(converter->arena);
  const OxDialect *d = ox_dialect_of(ctx, dialect, strlen(dialect));
  if (d)
    converter->forbidden.items[converter->forbidden.count++] = d;
  return d || ox_error(ctx, OX_UNKNOWN_LOC, "no dialect is named '%s'", dialect);
}

void *ox_conversion_state(const OxConversion *c) { return c->state; }
OxArena *ox_conversion_arena(const OxConversion *c) { return c->arena; }

// ---- Types and values ----

static size_t part_types(OxConversion *c, OxType *type, OxType **parts) {
  return c->converter->parts ? c->converter->parts(c, type, parts) : SIZE_MAX;
}

static bool is_split(OxConversion *c, OxType *type) {
  OxType *parts[OX_MAX_SPLIT];
  return part_types(c, type, parts) != SIZE_MAX;
}

OxType *ox_converted_type(OxConversion *c, OxType *type) {
  if (!c->converter->types || !type)
    return type;
  OxType *converted = ox_map_get(c->types, type);
  if (OX_LIKELY(converted))
    return converted;
  if ((converted = is_split(c, type) ? type : c->converter->types(c, type)))
    ox_map_set(c->types, type, converted);
  else
    ox_op_error(c->current, "has the type %s, which cannot be converted", ox_type_str(type));
  return converted;
}

static inline OxValue *replacement_of(const OxConversion *c, const OxValue *value) {
  bool known = value->id < c->pairs.count && c->pairs.items[value->id].old == value;
  return known ? c->pairs.items[value->id].replacement : NULL;
}

static inline OxValue *resolve(const OxConversion *c, OxValue *value) {
  for (OxValue *next; (next = replacement_of(c, value));)
    value = next;
  return value;
}

bool ox_set_converted(OxConversion *c, OxValue *value, OxValue *replacement) {
  if (!value || !replacement)
    return false;
  if (resolve(c, replacement) != value) {
    value->id = (uint32_t)c->pairs.count;
    OX_PUSH(c->arena, c->pairs, (Pair){value, replacement});
  }
  return true;
}

// Begins a cast that follows the definition of `value`.
static OxBuilder *begin_cast_after(OxConversion *c, OxValue *value) {
  OxOp *def = ox_value_op(value);
  OxBlock *block = ox_value_block(value);
  if (!c->casts_b)
    c->casts_b = ox_builder_create(c->ctx);
  ox_builder_set_point(c->casts_b, block, def ? def->next : block->first);
  ox_builder_set_loc(c->casts_b, ox_value_loc(value));
  ox_begin(c->casts_b, "builtin.unrealized_conversion_cast");
  return c->casts_b;
}

static OxOp *cast_after(OxConversion *c, OxValue *value, OxType *const *types, size_t count) {
  OxBuilder *b = begin_cast_after(c, value);
  ox_add_operand(b, value);
  for (size_t i = 0; i < count; i++)
    ox_add_result(b, types[i]);
  return ox_finish(b);
}

static bool keeps_its_type(const OxConversion *c, const OxValue *value) {
  const OxBlock *block = ox_value_block(value);
  return ox_value_op(value) || ox_map_get(c->fixed_blocks, block) ||
         (block == ox_op_body(c->root) && ox_type_stored(value->type) != value->type);
}

static OX_NOINLINE OxValue *retyped(OxConversion *c, OxValue *value, OxType *type) {
  if (!keeps_its_type(c, value)) {
    OxBlockArg *arg = ox_pool_alloc(c->ctx, sizeof *arg);
    *arg = *(OxBlockArg *)value;
    arg->value = (OxValue){NULL, type, UINT32_MAX, value->index};
    ox_map_set(c->stand_ins, value, arg);
    ox_set_converted(c, value, &arg->value);
    return &arg->value;
  }
  OxOp *cast = ox_map_get(c->bridges, value);
  if (!cast) {
    ox_map_set(c->bridges, value, cast = cast_after(c, value, &type, 1));
    OX_PUSH(c->arena, c->casts, cast);
  }
  return OX_RESULT(cast, 0);
}

OxValue *ox_converted(OxConversion *c, OxValue *value) {
  if (!value)
    return NULL;
  OxValue *replacement = replacement_of(c, value);
  if (OX_LIKELY(replacement))
    return resolve(c, replacement);
  OxType *type = ox_converted_type(c, value->type);
  return !type ? NULL : type == value->type ? value : retyped(c, value, type);
}

OxValue *ox_converted_operand(OxConversion *c, const OxOp *op, size_t index) {
  return ox_converted(c, ox_op_operand(op, index));
}

// ---- Values that become several ----

static OxValue *pack(OxConversion *c, OxValue *old, OxValue *const *parts, size_t count) {
  OxBuilder *b = begin_cast_after(c, old);
  ox_add_operands(b, parts, count);
  ox_add_result(b, old->type);
  OxOp *made = ox_finish(b);
  if (made) {
    OX_PUSH(c->arena, c->packs, made);
    ox_map_set(c->bridges, made, made);
  }
  return ox_op_result(made, 0);
}

bool ox_set_converted_parts(OxConversion *c, OxValue *value, OxValue *const *parts, size_t count) {
  bool is_one = count == 1 && !is_split(c, value->type);
  return ox_set_converted(c, value, is_one ? parts[0] : pack(c, value, parts, count));
}

OxValue *const *ox_converted_parts(OxConversion *c, OxValue *value, size_t *count) {
  OxType *types[OX_MAX_SPLIT];
  size_t split = part_types(c, value->type, types);
  OxValue **parts = OX_NEW(c->arena, OxValue *, (*count = split == SIZE_MAX ? 1 : split) + 1);
  if (!(parts[0] = value = ox_converted(c, value)))
    return *count = 0, NULL;
  if (split == SIZE_MAX || !split)
    return parts;
  const OxOp *packed = ox_value_op(value) ? ox_map_get(c->bridges, ox_value_op(value)) : NULL;
  if (!packed && !ox_map_get(c->bridges, value))
    ox_map_set(c->bridges, value, cast_after(c, value, types, split));
  for (size_t i = 0; i < split; i++)
    parts[i] = packed ? ox_op_operand(packed, i) : ox_op_result(ox_map_get(c->bridges, value), i);
  return parts;
}

// Every argument is made anew, so that they keep their order.
static void split_arguments(OxConversion *c, OxBlock *block) {
  size_t count = block->arg_count, first = 0;
  while (first < count &&
         (!is_split(c, block->args[first]->type) || keeps_its_type(c, block->args[first])))
    first++;
  for (size_t i = first; i < count; i++) {
    OxValue *old = block->args[i], *parts[OX_MAX_SPLIT];
    OxType *types[OX_MAX_SPLIT] = {old->type};
    size_t split = keeps_its_type(c, old) ? SIZE_MAX : part_types(c, old->type, types);
    for (size_t k = 0; k < (split == SIZE_MAX ? 1 : split); k++)
      parts[k] =
          ox_block_add_arg(block, split == SIZE_MAX ? old->type : types[k], ox_value_loc(old));
    ox_value_replace_uses(old, split == SIZE_MAX ? parts[0] : pack(c, old, parts, split));
  }
  if (first < count)
    ox_block_erase_args(block, (bool *)memset(OX_NEW(c->arena, bool, block->arg_count) + first,
                                              true, count - first) -
                                   first);
}

static bool split_edges(OxConversion *c, OxOp *op) {
  OX_VEC(OxValue *) values = {0};
  size_t *counts = OX_NEW(c->arena, size_t, op->props->edge_count), count;
  for (size_t i = 0; i < ox_own_operands(op); i++)
    OX_PUSH(c->arena, values, OX_USES(op)[i].value);
  for (size_t e = 0; e < op->props->edge_count; e++)
    for (size_t i = 0; i < OX_EDGES(op)[e].count; i++) {
      OxValue *const *parts =
          ox_converted_parts(c, ox_op_operand(op, OX_EDGES(op)[e].first + i), &count);
      if (!parts)
        return false;
      for (size_t k = 0; k < count; k++, counts[e]++)
        OX_PUSH(c->arena, values, parts[k]);
    }
  return ox_op_set_operands(op, values.items, values.count, counts);
}

// ---- The walk ----

static void listen(void *data, OxChange change, OxOp *op) {
  OxConversion *c = data;
  if (change == OX_INSERTED)
    OX_PUSH(c->arena, c->fresh, (Pending){.op = op});
  if (change != OX_ERASING)
    return;
  for (size_t i = c->fresh.count; i--;)
    if (c->fresh.items[i].op == op) {
      c->fresh.items[i].op = NULL;
      return;
    }
  for (size_t i = c->stack.count; i--;)
    if (c->stack.items[i].op == op) {
      c->stack.items[i].op = NULL;
      return;
    }
}

static void push_block(OxConversion *c, OxBlock *block) {
  if (c->converter->parts)
    split_arguments(c, block);
  for (OxOp *op = block->last; op; op = op->prev)
    OX_PUSH(c->arena, c->stack, (Pending){.op = op});
}

// Stacks the ops of `op`'s regions so that definitions come off before their uses.
static void push_regions(OxConversion *c, const OxOp *op) {
  for (size_t r = op->props->region_count; r--;) {
    OxRegion *region = &OX_REGIONS(op)[r];
    if (region->first == region->last) {
      if (region->first)
        push_block(c, region->first);
      continue;
    }
    const OxDomTree *tree = ox_dom_tree_create(c->arena, region);
    ox_erase_unreachable(tree, region);
    for (size_t i = ox_dom_count(tree); i--;)
      push_block(c, ox_dom_block_at(tree, i));
  }
}

static void enter(OxConversion *c, OxOp *op, bool fixed) {
  for (size_t r = 0; r < op->props->region_count; r++) {
    OX_PUSH(c->arena, c->regions, &OX_REGIONS(op)[r]);
    if (fixed && OX_REGIONS(op)[r].first)
      ox_map_set(c->fixed_blocks, OX_REGIONS(op)[r].first, op);
  }
  push_regions(c, op);
}

// The rule for the ops of a dialect with plain types.
static bool retype(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  ox_begin_like(b, op);
  for (size_t i = 0; i < op->operand_count; i++)
    ox_add_operand(b, ox_converted_operand(c, op, i));
  for (size_t i = 0; i < op->props->result_count; i++)
    ox_add_result(b, ox_converted_type(c, OX_RESULT(op, i)->type));
  OxOp *copy = ox_finish(b);
  for (size_t i = 0; copy && i < op->props->result_count; i++)
    ox_set_converted(c, OX_RESULT(op, i), OX_RESULT(copy, i));
  return copy != NULL;
}

static bool changes_types(OxConversion *c, const OxOp *op) {
  for (size_t i = 0; i < op->operand_count + op->props->result_count; i++) {
    OxType *type = i < op->operand_count ? OX_USES(op)[i].value->type
                                         : OX_RESULT(op, i - op->operand_count)->type;
    if (ox_converted_type(c, type) != type)
      return true;
  }
  return false;
}

static bool keep(OxConversion *c, Pending pending) {
  OxOp *op = pending.op;
  for (size_t i = 0; !pending.settled && i < c->converter->forbidden.count; i++)
    if (c->converter->forbidden.items[i] == ox_op_kind(op)->dialect)
      return ox_op_error(op, "cannot be converted: it has no rule");
  if (c->converter->parts && op->props->edge_count && !pending.generation && !split_edges(c, op))
    return false;
  for (size_t i = ox_own_operands(op); !pending.generation && i < op->operand_count; i++) {
    OxValue *value = ox_converted_operand(c, op, i);
    if (!value)
      return false;
    ox_op_set_operand(op, i, value);
  }
  if (op->props->region_count)
    enter(c, op, !pending.generation);
  return true;
}

// Whether entering a new op will come upon `op`.
static bool is_in_fresh(const OxConversion *c, const OxOp *op, const OxMap *holders) {
  while (holders && (op = ox_op_parent(op)) && op != c->root)
    if (ox_map_get(holders, op))
      return true;
  return false;
}

static bool apply(OxConversion *c, Pending pending, Rule rule) {
  OxOp *op = pending.op;
  if (pending.generation == MAX_GENERATIONS)
    return ox_op_error(op, "cannot be converted: the rules go round in a circle");
  // The rule may move the op's own ops anywhere, so they are noted first.
  size_t inner = c->stack.count;
  if (op->props->region_count && !ox_op_has_trait(op, OX_ISOLATED))
    push_regions(c, op);
  c->fresh.count = 0;
  ox_builder_before(c->b, op);
  size_t errors = ox_worker(c->ctx)->errors;
  if (!rule.apply(c, c->b, op, rule.data))
    return ox_worker(c->ctx)->errors == errors ? ox_op_error(op, "could not be converted") : false;
  OX_PUSH(c->arena, c->doomed, op);
  OxMap *holders = NULL;
  for (size_t i = 0; i < c->fresh.count; i++)
    if (c->fresh.items[i].op && c->fresh.items[i].op->props->region_count)
      ox_map_set(holders ? holders : (holders = ox_map_create(c->arena)), c->fresh.items[i].op, op);
  for (size_t i = inner; i < c->stack.count; i++) {
    OxOp **moved = &c->stack.items[i].op;
    if (*moved && (ox_op_parent(*moved) == op || is_in_fresh(c, *moved, holders)))
      *moved = NULL;
  }
  for (size_t i = c->fresh.count; i--;) {
    OxOp *made = c->fresh.items[i].op;
    if (made && !is_in_fresh(c, made, holders))
      OX_PUSH(c->arena, c->stack,
              (Pending){made, pending.generation + 1, ox_op_kind(made) == ox_op_kind(op)});
  }
  return true;
}

static bool visit(OxConversion *c, Pending pending) {
  const OxOp *op = c->current = pending.op;
  const OxConverter *converter = c->converter;
  if (pending.settled)
    return keep(c, pending);
  if (ox_op_kind(op)->id < converter->rules.count &&
      converter->rules.items[ox_op_kind(op)->id].apply)
    return apply(c, pending, converter->rules.items[ox_op_kind(op)->id]);
  if (ox_op_kind(op)->plain && !op->props->region_count && !op->props->edge_count &&
      changes_types(c, op))
    return apply(c, pending, (Rule){retype, NULL});
  return keep(c, pending);
}

// ---- The end of the walk ----

static bool convert_arguments(OxConversion *c) {
  for (size_t r = 0; c->converter->types && r < c->regions.count; r++) {
    c->current = c->regions.items[r]->op;
    OX_EACH_BLOCK(block, c->regions.items[r])
      for (size_t i = 0; i < block->arg_count && !ox_map_get(c->fixed_blocks, block); i++)
        if (!ox_converted(c, block->args[i]))
          return false;
  }
  return true;
}

// Moves the uses that an old value still has, those of ops that stay, to its replacement.
static void hand_over(OxConversion *c, OxValue *old) {
  OxValue *value = resolve(c, old);
  if (value->type != old->type)
    value = OX_RESULT(cast_after(c, value, &old->type, 1), 0);
  ox_value_replace_uses(old, value);
}

static void swap_arguments(OxConversion *c, OxBlock *block) {
  bool *erase = NULL;
  for (size_t i = 0; i < block->arg_count; i++) {
    OxValue *old = block->args[i];
    if (!replacement_of(c, old))
      continue;
    OxValue *stand_in = ox_map_get(c->stand_ins, old);
    if (stand_in) {
      stand_in->index = old->index;
      block->args[i] = stand_in;
      ox_argument_free(c->ctx, old);
    } else {
      (erase ? erase : (erase = OX_NEW(c->arena, bool, block->arg_count)))[i] = true;
    }
  }
  if (erase)
    ox_block_erase_args(block, erase);
}

static bool finish(OxConversion *c) {
  if (!convert_arguments(c))
    return false;
  for (size_t i = 0; i < c->casts.count; i++) {
    OxOp *cast = c->casts.items[i];
    OxValue *value = resolve(c, OX_USES(cast)[0].value);
    if (value->type == OX_RESULT(cast, 0)->type) {
      ox_set_converted(c, OX_RESULT(cast, 0), value);
      OX_PUSH(c->arena, c->doomed, cast);
    }
  }
  for (size_t i = 0; i < c->doomed.count; i++)
    OX_WALK(op, c->doomed.items[i])
      for (size_t k = 0; k < op->operand_count; k++)
        ox_use_unlink(&OX_USES(op)[k]);
  for (size_t i = 0; i < c->pairs.count; i++)
    if (c->pairs.items[i].old->first_use)
      hand_over(c, c->pairs.items[i].old);
  for (size_t i = c->packs.count; i--;)
    if (ox_op_is_unused(c->packs.items[i]))
      ox_op_erase(c->packs.items[i]);
  for (size_t r = 0; r < c->regions.count; r++)
    OX_EACH_BLOCK(block, c->regions.items[r])
      swap_arguments(c, block);
  for (size_t i = c->doomed.count; i--;) {
    if (!ox_op_is_unused(c->doomed.items[i]))
      return ox_op_error(c->doomed.items[i], "is still used, but its rule gave no new value");
    ox_op_erase(c->doomed.items[i]);
  }
  return true;
}

static bool convert(void *data) {
  OxConversion *c = data;
  c->arena = ox_arena_create(c->ctx);
  c->b = ox_builder_create(c->ctx);
  c->types = ox_map_create(c->arena);
  c->fixed_blocks = ox_map_create(c->arena);
  c->stand_ins = ox_map_create(c->arena);
  c->bridges = ox_map_create(c->arena);
  ox_builder_listen(c->b, listen, c);
  enter(c, c->root, false);
  while (c->stack.count) {
    Pending pending = c->stack.items[--c->stack.count];
    if (pending.op && !visit(c, pending))
      return false;
  }
  return finish(c);
}

bool ox_convert(const OxConverter *converter, OxOp *root, void *state) {
  if (!converter || !root)
    return false;
  OxConversion c = {converter, ox_op_context(root), .root = root, .current = root, .state = state};
  bool ok = ox_protect_step(c.ctx, convert, &c);
  ox_builder_destroy(c.b);
  ox_builder_destroy(c.casts_b);
  ox_arena_destroy(c.arena);
  return ok;
}
