// Collects the parts of the op being read, and makes the op from them.
#include "ir/text/parser.h"

enum { ALL_OPERANDS = OX_MAX_GROUPS, ALL_RESULTS };

void ox_draft_begin(OxParser *p, OxDraft *d, const OxOpKind *kind, const char *at) {
  d->kind = kind;
  d->at = at;
  d->filled = d->typed = 0;
  d->operand_mark = p->operands.count;
  d->type_mark = p->types.count;
  d->attr_mark = p->attrs.count;
  d->extra_mark = p->extras.count;
  d->edge_mark = p->edges.count;
  d->outer = p->draft;
  d->region_mark = p->regions.count;
  d->argument_mark = d->typed_arguments = p->arguments.count;
  p->draft = d;
}

static inline unsigned run_index(unsigned group) {
  return group >= OX_ALL_OPERANDS ? ALL_OPERANDS + (group & 1) : OX_MIN(group, OX_MAX_GROUPS - 1U);
}

static inline size_t run_size(const OxRun *runs, uint32_t present, unsigned index) {
  return present >> index & 1 ? runs[index].count : 0;
}

// Notes that the item at `position` of a stack belongs to a group.
static inline bool extend(OxParser *p, OxRun *runs, uint32_t *present, unsigned group,
                          size_t position) {
  unsigned index = run_index(group);
  OxRun *run = &runs[index];
  if (!(*present >> index & 1)) {
    *present |= 1U << index;
    *run = (OxRun){(uint32_t)position, 1};
    return true;
  }
  return run->first + run->count++ == position ||
         ox_parse_error(p, "the syntax of '%s' reads one group in two places",
                        p->draft->kind->def.name);
}

const OxOpKind *ox_parser_kind(const OxParser *p) { return p->draft ? p->draft->kind : NULL; }

static inline bool push_operand(OxParser *p) {
  const char *at = p->cur;
  OxValue *value = ox_use_value(p);
  if (value)
    OX_PUSH(p->arena, p->operands, (OxOperandRef){value, at});
  return value != NULL;
}

bool ox_parse_operand(OxParser *p, unsigned group) {
  OxDraft *d = p->draft;
  return push_operand(p) && extend(p, d->operands, &d->filled, group, p->operands.count - 1);
}

bool ox_parse_operands(OxParser *p, unsigned group) {
  for (bool more = *p->cur == '%'; more;) {
    if (!ox_parse_operand(p, group))
      return false;
    const char *end = p->last_end;
    if (!ox_accept(p, ','))
      break;
    if (!(more = *p->cur == '%')) // the comma belongs to what follows
      ox_advance(p, end);
  }
  return true;
}

size_t ox_parser_operand_count(const OxParser *p, unsigned group) {
  return run_size(p->draft->operands, p->draft->filled, run_index(group));
}

bool ox_parser_add_type(OxParser *p, unsigned group, OxType *type) {
  if (!type)
    return false;
  OX_PUSH(p->arena, p->types, type);
  return extend(p, p->draft->types, &p->draft->typed, group, p->types.count - 1);
}

OxType *ox_parser_type(const OxParser *p, unsigned group, size_t index) {
  const OxDraft *d = p->draft;
  unsigned run = run_index(group);
  return index < run_size(d->types, d->typed, run) ? p->types.items[d->types[run].first + index]
                                                   : 0;
}

static inline bool check_operand(OxParser *p, OxOperandRef *operand, OxType *type, bool loose) {
  const OxValue *value = operand->value;
  operand->stated = type;
  return OX_LIKELY(value->type == type && value->index != (uint32_t)OX_FORWARD_INDEX) ||
         ox_check_operand_slowly(p, operand, type, loose);
}

bool ox_parse_successor(OxParser *p) {
  OxEdgeRef edge = {ox_use_block(p, false), (uint32_t)p->operands.count, 0};
  if (!edge.block)
    return false;
  if (ox_accept(p, '(') && !ox_accept(p, ')')) {
    do {
      if (!push_operand(p))
        return false;
      edge.count++;
    } while (ox_accept(p, ','));
    // The types repeat what the values say, so they may be left out.
    for (size_t i = 0; i < edge.count && (i || *p->cur == ':'); i++) {
      OxType *type = ox_expect(p, i ? ',' : ':') ? ox_parse_type(p) : NULL;
      if (!type || !check_operand(p, &p->operands.items[edge.first + i], type, false))
        return false;
    }
    if (!ox_expect(p, ')'))
      return false;
  }
  OX_PUSH(p->arena, p->edges, edge);
  return true;
}

// ---- Attributes ----

bool ox_parser_set_attr_at(OxParser *p, size_t slot, OxAttr *value) {
  const OxDraft *d = p->draft;
  if (!value || slot >= d->kind->slot_count)
    return false;
  for (size_t i = d->attr_mark; i < p->attrs.count; i++)
    if (p->attrs.items[i].slot == slot)
      return p->attrs.items[i].value == value ||
             OX_FAIL_AT(p, d->at, "the attribute '%s' is given twice",
                        ox_kind_slot_name(d->kind, slot));
  OX_PUSH(p->arena, p->attrs, (OxSlotValue){slot, value});
  return true;
}

OxAttr *ox_parser_attr_at(const OxParser *p, size_t slot) {
  for (size_t i = p->draft->attr_mark; i < p->attrs.count; i++)
    if (p->attrs.items[i].slot == slot)
      return p->attrs.items[i].value;
  return ox_kind_slot_default(p->draft->kind, slot);
}

bool ox_draft_attr(OxParser *p, OxAttr *name, OxAttr *value) {
  int slot = ox_slot_named(p->draft->kind, name);
  if (slot >= 0)
    return ox_parser_set_attr_at(p, (size_t)slot, value);
  OX_PUSH(p->arena, p->extras, name);
  OX_PUSH(p->arena, p->extras, value);
  return true;
}

bool ox_parser_set_attr(OxParser *p, const char *name, OxAttr *value) {
  return value && ox_draft_attr(p, ox_string_attr(p->ctx, name), value);
}

bool ox_draft_dict(OxParser *p, const OxAttr *dict) {
  bool ok = dict != NULL;
  for (size_t i = 0; ok && i < dict->count; i += 2)
    ok = ox_draft_attr(p, dict->parts[i], dict->parts[i + 1]);
  return ok;
}

bool ox_parse_attr_dict(OxParser *p) {
  return *p->cur != '{' || ox_draft_dict(p, ox_parse_dict(p));
}

bool ox_parse_attr_dict_with_keyword(OxParser *p) {
  return !ox_parse_optional_token(p, "attributes") || ox_draft_dict(p, ox_parse_dict(p));
}

static const OxAttr *take_extra(OxParser *p, const char *name) {
  for (size_t i = p->draft->extra_mark; i < p->extras.count; i += 2) {
    OxAttr **pair = &p->extras.items[i], *value = pair[1];
    if (strcmp(pair[0]->data, name) == 0) {
      p->extras.count -= 2;
      memmove(pair, pair + 2, (p->extras.count - i) * sizeof *pair);
      return value;
    }
  }
  return NULL;
}

// The generic form lists a branch's operands all together, with attributes that say whose they are.
static OX_NOINLINE bool share_operands(OxParser *p, OxDraft *d) {
  const OxOpKind *kind = d->kind;
  const OxAttr *sizes = take_extra(p, "operandSegmentSizes");
  const OxAttr *more = kind->more_edges ? take_extra(p, kind->edge_sizes_name) : NULL;
  size_t total = run_size(d->operands, d->filled, ALL_OPERANDS), own = kind->fixed_operands;
  size_t edges = p->edges.count - d->edge_mark, at;
  if (sizes) {
    own = 0;
    for (size_t g = 0; g < kind->operand_groups; g++)
      own += (uint32_t)ox_attr_int_at(sizes, g);
  }
  at = own;
  for (size_t i = 0; i < edges && at <= total; i++) {
    OxEdgeRef *edge = &p->edges.items[d->edge_mark + i];
    edge->first = (uint32_t)(d->operand_mark + at);
    edge->count = i >= kind->fixed_edges ? (uint32_t)ox_attr_int_at(more, i - kind->fixed_edges)
                  : sizes                ? (uint32_t)ox_attr_int_at(sizes, kind->operand_groups + i)
                  : edges == 1 && !kind->loose_operands ? (uint32_t)(total - at)
                                                        : 0;
    at += edge->count;
  }
  if (at != total)
    return OX_FAIL_AT(p, d->at, "'operandSegmentSizes' does not share out the op's %zu operands",
                      total);
  d->operands[ALL_OPERANDS].count = (uint32_t)own;
  return true;
}

static const OxProps *finish_props(OxParser *p, OxDraft *d, OxCounts counts) {
  const OxOpKind *kind = d->kind;
  if (kind->segment_slot >= 0 && !ox_parser_attr_at(p, (size_t)kind->segment_slot) &&
      !(d->filled >> ALL_OPERANDS & 1)) {
    int32_t sizes[OX_MAX_GROUPS];
    for (unsigned g = 0; g < kind->operand_groups; g++)
      sizes[g] = (int32_t)run_size(d->operands, d->filled, g);
    OxType *i32 = ox_int_type(p->ctx, 32, OX_SIGNLESS);
    ox_parser_set_attr_at(p, (size_t)kind->segment_slot,
                          ox_dense_array_attr(p->ctx, i32, sizes, kind->operand_groups));
  }
  size_t count = p->attrs.count - d->attr_mark, extras = p->extras.count - d->extra_mark;
  OxAttr *extra = NULL;
  if (!count && !extras && ox_has_counts(kind->default_props, counts))
    return kind->default_props;
  if (extras) {
    ox_blame(p, d->at);
    if (!(extra = ox_dict_attr(p->ctx, p->extras.items + d->extra_mark, extras / 2)))
      return NULL;
  }
  return ox_props_get(kind, counts, count ? p->attrs.items + d->attr_mark : NULL, count, extra);
}

// ---- Finishing ----

static bool count_mismatch(OxParser *p, size_t operands, size_t types) {
  return OX_FAIL_AT(p, p->draft->at, "'%s' has %zu operands here, but %zu types for them",
                    p->draft->kind->def.name, operands, types);
}

// Checks the operands against the types that were given or are implied, and counts them.
static bool check_operands(OxParser *p, const OxDraft *d, OxType *const *firsts, size_t *total) {
  bool flat = d->typed >> ALL_OPERANDS & 1, loose = d->kind->plain;
  size_t count = 0;
  for (uint32_t rest = d->filled; rest; rest &= rest - 1) {
    unsigned g = (unsigned)__builtin_ctz(rest), source = flat ? ALL_OPERANDS : g;
    OxRun run = d->operands[g];
    size_t given = run_size(d->types, d->typed, source), skip = flat ? count : 0;
    OxType *implied =
        given || g >= d->kind->group_count ? NULL : ox_implied_type(d->kind, g, firsts, d->typed);
    if (given && (flat ? skip + run.count > given : run.count != given))
      return count_mismatch(p, skip + run.count, given);
    for (size_t i = 0; (given || implied) && i < run.count; i++)
      if (!check_operand(p, &p->operands.items[run.first + i],
                         given ? p->types.items[d->types[source].first + skip + i] : implied,
                         loose))
        return false;
    count += run.count;
  }
  uint32_t idle = d->typed & ~d->filled & ((1U << d->kind->operand_groups) - 1);
  if (idle && !(d->filled >> ALL_OPERANDS & 1))
    return count_mismatch(p, 0, d->types[__builtin_ctz(idle)].count);
  *total = count;
  return !flat || count == d->types[ALL_OPERANDS].count ||
         count_mismatch(p, count, d->types[ALL_OPERANDS].count);
}

// Leaves the results' types on top of the stack of types, from `*first` on.
static bool gather_results(OxParser *p, const OxDraft *d, OxType *const *firsts, bool generic,
                           OxRun *results) {
  const OxOpKind *kind = d->kind;
  if (generic || d->typed >> ALL_RESULTS & 1) {
    *results = d->typed >> ALL_RESULTS & 1 ? d->types[ALL_RESULTS] : (OxRun){0};
    return true;
  }
  size_t first = p->types.count;
  for (unsigned g = kind->operand_groups; g < kind->group_count; g++) {
    size_t given = run_size(d->types, d->typed, g);
    for (size_t i = 0; i < given; i++) {
      OxType *type = p->types.items[d->types[g].first + i];
      OX_PUSH(p->arena, p->types, type);
    }
    if (given || kind->groups[g].arity != OX_ONE)
      continue;
    OxType *type = ox_implied_type(kind, g, firsts, d->typed);
    if (!type)
      return OX_FAIL_AT(p, d->at, "the type of the result of '%s' does not follow from these types",
                        kind->def.name);
    OX_PUSH(p->arena, p->types, type);
  }
  *results = (OxRun){(uint32_t)first, (uint32_t)(p->types.count - first)};
  return true;
}

static inline size_t link_run(OxParser *p, OxOp *op, size_t at, size_t first, size_t count) {
  for (size_t i = 0; i < count; i++) {
    OxValue *value = p->operands.items[first + i].value;
    if (OX_UNLIKELY(value->index == (uint32_t)OX_FORWARD_INDEX) && ((OxForward *)value)->resolved)
      value = (OxValue *)((OxForward *)value)->next;
    p->operands.items[first + i].place = (uint32_t)at;
    ox_operand_init(op, at++, value);
  }
  return at;
}

static void fill(OxParser *p, const OxDraft *d, OxOp *op, size_t first_result) {
  size_t at = 0;
  for (uint32_t rest = d->filled; rest; rest &= rest - 1) {
    OxRun run = d->operands[__builtin_ctz(rest)];
    at = link_run(p, op, at, run.first, run.count);
  }
  for (size_t i = 0; i < op->props->edge_count; i++) {
    const OxEdgeRef *edge = &p->edges.items[d->edge_mark + i];
    ox_edge_init(op, i, edge->block, at, edge->count);
    at = link_run(p, op, at, edge->first, edge->count);
  }
  for (size_t i = 0; i < op->props->result_count; i++)
    OX_RESULT(op, i)->type = p->types.items[first_result + i];
  for (size_t i = d->region_mark; i < p->regions.count; i++)
    if (p->regions.items[i])
      ox_region_take(&OX_REGIONS(op)[i - d->region_mark], NULL, p->regions.items[i]);
}

OxOp *ox_draft_finish(OxParser *p, bool generic) {
  OxDraft *d = p->draft;
  const OxOpKind *kind = d->kind;
  if (kind->def.traits & OX_FUNCTION) // a declaration may name its parameters
    p->arguments.count = d->argument_mark;
  if (OX_UNLIKELY(p->arguments.count != d->argument_mark))
    return OX_FAIL_AT(p, p->arguments.items[d->argument_mark].at, "named arguments need a body"),
           NULL;
  OxType *firsts[OX_MAX_GROUPS + 2];
  for (uint32_t rest = d->typed; rest; rest &= rest - 1)
    firsts[__builtin_ctz(rest)] = p->types.items[d->types[__builtin_ctz(rest)].first];
  size_t own = 0, edges = p->edges.count - d->edge_mark,
         regions = p->regions.count - d->region_mark;
  OxRun results = {0};
  if (!check_operands(p, d, firsts, &own) || !gather_results(p, d, firsts, generic, &results))
    return NULL;
  if (generic && own && !(d->typed >> ALL_OPERANDS & 1))
    return count_mismatch(p, own, 0), NULL;
  if (generic && edges && kind->dialect && !share_operands(p, d))
    return NULL;
  const OxProps *props = finish_props(
      p, d,
      (OxCounts){results.count, edges, generic ? regions : OX_MAX(regions, kind->fixed_regions)});
  if (!props)
    return NULL;
  OxOp *op = ox_op_alloc(p->ctx, props, ox_loc_at(p, d->at), p->operands.count - d->operand_mark);
  fill(p, d, op, results.first);
  p->operands.count = d->operand_mark;
  p->types.count = d->type_mark;
  p->attrs.count = d->attr_mark;
  p->extras.count = d->extra_mark;
  p->edges.count = d->edge_mark;
  p->regions.count = d->region_mark;
  return op;
}
