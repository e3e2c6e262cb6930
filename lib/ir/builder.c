// The builder. The parts of the ops under construction lie on one stack, so that building can nest.
#include "ir/internal.h"

typedef enum PartKind { OPERAND, GROUP_SIZE, RESULT, SLOT, EDGE, EDGE_ARG } PartKind;

typedef struct Part {
  PartKind kind;
  uint32_t number;
  void *pointer;
} Part;

typedef struct Draft {
  const OxOpKind *kind; // NULL once something went wrong
  const OxProps *props;
  OxAttr *extra;
  size_t first_part;
  uint32_t counts[EDGE_ARG + 1];
  size_t regions;
} Draft;

struct OxBuilder {
  OxContext *ctx;
  OxArena *arena;
  OxBlock *block;
  OxOp *before;
  OxLoc loc;
  OX_VEC(Part) parts;
  OX_VEC(Draft) drafts;
  size_t lost_drafts; // begun when memory had run out
  void (*listener)(void *data, OxChange change, OxOp *op);
  void *listener_data;
  const OxOpKind *recent[64]; // by the address of the name
};

OxBuilder *ox_builder_create(OxContext *ctx) {
  OxArena *arena = ox_arena_create(ctx);
  OxBuilder *b = arena ? OX_NEW(arena, OxBuilder, 1) : NULL;
  if (b) {
    b->ctx = ctx;
    b->arena = arena;
  }
  return b;
}

void ox_builder_destroy(OxBuilder *b) { ox_arena_destroy(b ? b->arena : NULL); }
OxContext *ox_builder_context(const OxBuilder *b) { return b->ctx; }
OxBlock *ox_builder_block(const OxBuilder *b) { return b->before ? b->before->block : b->block; }
OxOp *ox_builder_point(const OxBuilder *b) { return b->before; }
void ox_builder_set_loc(OxBuilder *b, OxLoc loc) { b->loc = loc; }
OxLoc ox_builder_loc(const OxBuilder *b) { return b->loc; }

void ox_builder_set_point(OxBuilder *b, OxBlock *block, OxOp *before) {
  b->block = block;
  b->before = block ? before : NULL;
}

void ox_builder_before(OxBuilder *b, OxOp *op) {
  if (!op)
    return;
  ox_builder_set_point(b, op->block, op);
  b->loc = op->loc;
}

void ox_builder_after(OxBuilder *b, OxOp *op) {
  if (!op)
    return;
  ox_builder_set_point(b, op->block, op->next);
  b->loc = op->loc;
}

void ox_builder_listen(OxBuilder *b, void (*listener)(void *, OxChange, OxOp *), void *data) {
  b->listener = listener;
  b->listener_data = data;
}

static void tell(OxBuilder *b, OxChange change, OxOp *op) {
  if (b->listener)
    b->listener(b->listener_data, change, op);
}

// ---- Drafting ----

static void begin(OxBuilder *b, const OxOpKind *kind, const OxProps *props) {
  if (b->lost_drafts || !OX_HAS_ROOM(b->arena, b->drafts))
    b->lost_drafts++;
  else
    b->drafts.items[b->drafts.count++] =
        (Draft){.kind = kind, .props = props, .first_part = b->parts.count};
}

// The op under construction, or NULL if it has already failed.
static Draft *draft(OxBuilder *b) {
  if (OX_UNLIKELY(b->lost_drafts || !b->drafts.count)) {
    if (!b->lost_drafts)
      ox_error(b->ctx, b->loc, "no op is being built: call ox_begin() first");
    return NULL;
  }
  Draft *d = &b->drafts.items[b->drafts.count - 1];
  return d->kind ? d : NULL;
}

static OX_NOINLINE void spoil(OxBuilder *b, Draft *d, const char *why) {
  ox_error(b->ctx, b->loc, "cannot build '%s': %s", d->kind->def.name, why);
  d->kind = NULL;
}

static inline const OxContext *context_of(const OxBuilder *b, PartKind kind, const void *part) {
  if (kind == EDGE || kind == GROUP_SIZE)
    return b->ctx; // the verifier finds a stray block
  return kind == RESULT || kind == SLOT ? OX_NODE(part)->ctx
                                        : OX_NODE(((const OxValue *)part)->type)->ctx;
}

static inline void add(OxBuilder *b, PartKind kind, size_t number, void *pointer) {
  static const char *const complaints[] = {[OPERAND] = "an operand is NULL",
                                           [RESULT] = "a result's type is NULL",
                                           [EDGE] = "a successor is NULL",
                                           [EDGE_ARG] = "a successor's argument is NULL"};
  Draft *d = draft(b);
  if (!d)
    return;
  if (OX_UNLIKELY(!pointer && kind != GROUP_SIZE)) {
    spoil(b, d, complaints[kind]);
  } else if (OX_UNLIKELY(context_of(b, kind, pointer) != b->ctx)) {
    spoil(b, d, "one of its parts is from another context");
  } else if (!OX_HAS_ROOM(b->arena, b->parts)) {
    d->kind = NULL;
  } else {
    b->parts.items[b->parts.count++] = (Part){kind, (uint32_t)number, pointer};
    d->counts[kind]++;
  }
}

void ox_begin_kind(OxBuilder *b, const OxOpKind *kind) {
  if (!kind || kind->ctx != b->ctx) {
    ox_error(b->ctx, b->loc, "cannot build an op whose kind is NULL or from another context");
    kind = NULL;
  }
  begin(b, kind, kind ? kind->default_props : NULL);
}

static inline const OxOpKind *kind_named(OxBuilder *b, const char *name) {
  if (!name)
    return ox_error(b->ctx, b->loc, "cannot build an op whose name is NULL"), NULL;
  const OxOpKind **recent = &b->recent[ox_mix(0, (uintptr_t)name) % OX_COUNT(b->recent)];
  if (!*recent || strcmp((*recent)->def.name, name) != 0) {
    OxWorker *w = ox_worker(b->ctx);
    OxLoc outer = w->loc;
    w->loc = b->loc;
    *recent = ox_require_op(b->ctx, name, strlen(name));
    w->loc = outer;
  }
  return *recent;
}

void ox_begin(OxBuilder *b, const char *name) {
  const OxOpKind *kind = kind_named(b, name);
  begin(b, kind, kind ? kind->default_props : NULL);
}

void ox_begin_like(OxBuilder *b, const OxOp *op) {
  if (op)
    begin(b, ox_op_kind(op), OX_PROPS(op));
  else
    ox_begin_kind(b, NULL);
}
void ox_add_operand(OxBuilder *b, OxValue *value) { add(b, OPERAND, 0, value); }
void ox_add_result(OxBuilder *b, OxType *type) { add(b, RESULT, 0, type); }

void ox_add_operands(OxBuilder *b, OxValue *const *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    add(b, OPERAND, 0, values ? values[i] : NULL);
}

void ox_add_operand_group(OxBuilder *b, OxValue *const *values, size_t count) {
  add(b, GROUP_SIZE, count, NULL);
  ox_add_operands(b, values, count);
}

void ox_add_attr_at(OxBuilder *b, size_t slot, OxAttr *value) {
  Draft *d = value ? draft(b) : NULL;
  if (d && slot >= d->kind->slot_count)
    spoil(b, d, "it declares no attribute at that position");
  else if (d)
    add(b, SLOT, slot, value);
}

void ox_add_attr_keyed(OxBuilder *b, uint64_t key, OxAttr *value) {
  Draft *d = value ? draft(b) : NULL;
  int slot = d ? ox_declared(d->kind, key)->slot : 0;
  assert(slot >= 0);
  if (d)
    ox_add_attr_at(b, (size_t)slot, value);
}

void ox_add_attr(OxBuilder *b, const char *name, OxAttr *value) {
  Draft *d = value ? draft(b) : NULL;
  int slot = d && name ? ox_kind_slot(d->kind, name) : -1;
  if (slot >= 0)
    add(b, SLOT, (size_t)slot, value);
  else if (d &&
           !(d->extra = ox_dict_with(b->ctx, d->extra ? d->extra : d->props->extra, name, value)))
    d->kind = NULL;
}

void ox_add_successor(OxBuilder *b, OxBlock *block, OxValue *const *args, size_t count) {
  add(b, EDGE, count, block);
  for (size_t i = 0; i < count; i++)
    add(b, EDGE_ARG, 0, args ? args[i] : NULL);
}

void ox_add_regions(OxBuilder *b, size_t count) {
  Draft *d = draft(b);
  if (d)
    d->regions += count;
}

// ---- Finishing ----

// Shares the operands among the declared groups, and notes the type of each group's first.
static bool find_groups(OxBuilder *b, Draft *d, int32_t *sizes, OxType **types, uint32_t *known) {
  const OxOpKind *kind = d->kind;
  size_t g = 0, wanted = 0;
  for (size_t i = d->first_part; i < b->parts.count; i++) {
    const Part *part = &b->parts.items[i];
    if (part->kind != OPERAND && part->kind != GROUP_SIZE)
      continue;
    if (!wanted) {
      if (g == kind->operand_groups)
        return false;
      size_t rest = d->counts[OPERAND] - OX_MIN(d->counts[OPERAND], kind->fixed_operands);
      bool takes_rest = kind->loose_operands == 1 && kind->groups[g].arity != OX_ONE;
      wanted = part->kind == GROUP_SIZE ? part->number : takes_rest ? rest : 1;
      sizes[g++] = (int32_t)wanted;
      if (!wanted && part->kind == OPERAND)
        i--;
      if (!wanted || part->kind == GROUP_SIZE)
        continue;
    }
    types[g - 1] = ((OxValue *)part->pointer)->type;
    *known |= 1U << (g - 1);
    wanted--;
  }
  while (g < kind->operand_groups)
    sizes[g++] = 0;
  return true;
}

static const OxProps *finish_props(OxBuilder *b, const Draft *d, OxCounts counts,
                                   const int32_t *sizes) {
  const OxOpKind *kind = d->kind;
  OxSlotValue values[OX_MAX_SLOTS];
  size_t count = ox_props_list(d->props, values);
  for (size_t i = d->first_part; i <= b->parts.count; i++) {
    OxSlotValue value;
    if (i < b->parts.count && b->parts.items[i].kind == SLOT)
      value = (OxSlotValue){b->parts.items[i].number, b->parts.items[i].pointer};
    else if (i == b->parts.count && sizes)
      value = (OxSlotValue){(size_t)kind->segment_slot,
                            ox_dense_array_attr(b->ctx, ox_int_type(b->ctx, 32, OX_SIGNLESS), sizes,
                                                kind->operand_groups)};
    else
      continue;
    size_t at = 0;
    while (at < count && values[at].slot != value.slot)
      at++;
    values[at] = value;
    count += at == count;
  }
  return ox_props_get(kind, counts, values, count, d->extra ? d->extra : d->props->extra);
}

static void fill(OxBuilder *b, const Draft *d, OxOp *op) {
  size_t operand = 0, result = 0, edge = 0, arg = d->counts[OPERAND];
  for (size_t i = d->first_part; i < b->parts.count; i++) {
    const Part *part = &b->parts.items[i];
    if (part->kind == OPERAND)
      ox_operand_init(op, operand++, part->pointer);
    else if (part->kind == RESULT)
      OX_RESULT(op, result++)->type = part->pointer;
    else if (part->kind == EDGE)
      ox_edge_init(op, edge++, part->pointer, arg, part->number);
    else if (part->kind == EDGE_ARG)
      ox_operand_init(op, arg++, part->pointer);
  }
}

static OxOp *make(OxBuilder *b, Draft *d) {
  const OxOpKind *kind = d->kind;
  // An op begun like another keeps that one's group sizes, unless groups were given anew.
  bool segments =
      kind->segment_slot >= 0 && (d->counts[GROUP_SIZE] || !d->props->slots[kind->segment_slot]);
  bool implied = !d->counts[RESULT] && kind->fixed_results, infers = false;
  int32_t sizes[OX_MAX_GROUPS];
  OxType *types[OX_MAX_GROUPS];
  uint32_t known = 0;
  if ((segments || implied) && !find_groups(b, d, sizes, types, &known)) {
    spoil(b, d, "it was given more operands or groups than it declares");
    return NULL;
  }
  for (unsigned g = kind->operand_groups; implied && d->kind && g < kind->group_count; g++) {
    if (kind->groups[g].arity != OX_ONE)
      continue;
    OxType *type = ox_implied_type(kind, g, types, known);
    infers = !type && kind->def.infer && kind->fixed_results == 1;
    if (type)
      add(b, RESULT, 0, type);
    else if (!infers)
      spoil(b, d, "its result's type must be given");
  }
  const OxProps *props = d->props;
  OxCounts counts = {d->counts[RESULT] + infers, d->counts[EDGE], kind->fixed_regions + d->regions};
  if (d->kind && (segments || d->counts[SLOT] || d->extra || !ox_has_counts(props, counts)))
    props = finish_props(b, d, counts, segments ? sizes : NULL);
  if (!d->kind || !props)
    return NULL;
  OxOp *op = ox_op_alloc(b->ctx, props, b->loc, (size_t)d->counts[OPERAND] + d->counts[EDGE_ARG]);
  if (op)
    fill(b, d, op);
  if (!op || !infers || (OX_RESULT(op, 0)->type = kind->def.infer(op)))
    return op;
  spoil(b, d, "no type for its result follows from its operands and attributes");
  ox_op_erase(op);
  return NULL;
}

OxOp *ox_finish(OxBuilder *b) {
  Draft *d = draft(b);
  OxOp *op = d ? make(b, d) : NULL;
  if (b->lost_drafts)
    b->lost_drafts--;
  else if (b->drafts.count)
    b->parts.count = b->drafts.items[--b->drafts.count].first_part;
  return ox_insert(b, op);
}

OxValue *ox_finish_value(OxBuilder *b) { return ox_op_result(ox_finish(b), 0); }

OxOp *ox_build(OxBuilder *b, const char *name, OxValue *const *operands, size_t count,
               OxType *result) {
  const OxOpKind *kind = kind_named(b, name);
  // With nothing to work out or to refuse, there is no need for a draft.
  bool is_plain = kind && kind->segment_slot < 0 && !b->lost_drafts &&
                  ox_has_counts(kind->default_props, (OxCounts){result != NULL}) &&
                  (!result || OX_NODE(result)->ctx == b->ctx);
  for (size_t i = 0; is_plain && i < count; i++)
    is_plain = operands && operands[i] && context_of(b, OPERAND, operands[i]) == b->ctx;
  if (OX_LIKELY(is_plain)) {
    OxOp *op = ox_op_alloc(b->ctx, kind->default_props, b->loc, count);
    for (size_t i = 0; op && i < count; i++)
      ox_operand_init(op, i, operands[i]);
    if (op && result)
      OX_RESULT(op, 0)->type = result;
    return ox_insert(b, op);
  }
  begin(b, kind, kind ? kind->default_props : NULL);
  ox_add_operands(b, operands, count);
  if (result)
    ox_add_result(b, result);
  return ox_finish(b);
}

OxOp *ox_insert(OxBuilder *b, OxOp *op) {
  if (op && b->block) {
    if (OX_LIKELY(!op->block && !b->before))
      ox_op_append(op, b->block);
    else
      ox_op_move(op, b->block, b->before);
    tell(b, OX_INSERTED, op);
  }
  return op;
}

// ---- Rewriting ----

bool ox_replace_op(OxBuilder *b, OxOp *op, OxValue *const *values, size_t count) {
  if (!op)
    return false;
  if (count != op->props->result_count)
    return ox_op_error(op, "has %u results, but %zu values replace it", op->props->result_count,
                       count);
  for (size_t i = 0; i < count; i++)
    if (!values || !values[i] || ox_value_op(values[i]) == op)
      return ox_op_error(op, "cannot be replaced by NULL or by its own result");
  tell(b, OX_REPLACING, op);
  for (size_t i = 0; i < count; i++)
    ox_value_replace_uses(OX_RESULT(op, i), values[i]);
  ox_erase_op(b, op);
  return true;
}

void ox_erase_op(OxBuilder *b, OxOp *op) {
  if (!op)
    return;
  tell(b, OX_ERASING, op);
  if (b->before == op)
    ox_builder_set_point(b, op->block, op->next);
  ox_op_erase(op);
}

void ox_op_changed(OxBuilder *b, OxOp *op) { tell(b, OX_CHANGED, op); }
