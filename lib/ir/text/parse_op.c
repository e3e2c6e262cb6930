// Reading ops, blocks and regions.
#include "ir/implied.h"
#include "ir/text/parser.h"

static void defer_loc(OxParser *p, OxLoc *place, bool pending) {
  if (pending)
    OX_PUSH(p->arena, p->pending_locs, place);
}

// ---- Arguments and regions ----

bool ox_parse_argument(OxParser *p) {
  const char *at = p->cur;
  if (*at != '%')
    return ox_expected(p, "an argument such as %name");
  ox_advance(p, ox_skip_class(at + 1, OX_CH_SUFFIX));
  OX_PUSH(p->arena, p->arguments, (OxArgumentRef){.at = at, .loc = ox_loc_at(p, at)});
  return true;
}

static bool end_argument(OxParser *p, OxArgumentRef *argument, OxType *type) {
  argument->type = type;
  return type && ox_parse_trailing_loc(p, &argument->loc, &argument->loc_pending);
}

bool ox_parse_argument_end(OxParser *p, OxType *type) {
  size_t index = p->draft->typed_arguments++;
  return index < p->arguments.count ? end_argument(p, &p->arguments.items[index], type)
                                    : ox_parse_error(p, "there are more types than arguments");
}

// Moves the arguments on the stack, from `mark` on, into a block.
static bool add_arguments(OxParser *p, OxBlock *block, size_t mark) {
  for (size_t i = mark; i < p->arguments.count; i++) {
    const OxArgumentRef *argument = &p->arguments.items[i];
    if (!argument->type)
      return OX_FAIL_AT(p, argument->at, "this argument has no type");
    OxValue *value = ox_block_append_arg(p->ctx, block, argument->type, argument->loc);
    defer_loc(p, &((OxBlockArg *)value)->loc, argument->loc_pending);
    if (!ox_define_value(p, argument->at, value, 1))
      return false;
  }
  p->arguments.count = mark;
  return true;
}

static OxBlock *block_header(OxParser *p) {
  OxBlock *block = ox_use_block(p, true);
  size_t mark = p->arguments.count;
  if (!block)
    return NULL;
  for (bool open = ox_accept(p, '('); open && !ox_accept(p, ')');)
    if ((p->arguments.count > mark && !ox_expect(p, ',')) || !ox_parse_argument(p) ||
        !ox_expect(p, ':') ||
        !end_argument(p, &p->arguments.items[p->arguments.count - 1], ox_parse_type(p)))
      return NULL;
  return add_arguments(p, block, mark) && ox_expect(p, ':') ? block : NULL;
}

bool ox_parse_region(OxParser *p) {
  OxDraft *d = p->draft;
  OxScopeMark mark;
  if (!ox_scope_open(p, d->kind->def.traits & OX_ISOLATED, &mark) || !ox_expect(p, '{'))
    return false;
  OxRegion *region = OX_NEW(p->arena, OxRegion, 1);
  OxBlock *block = NULL;
  bool named = p->arguments.count > d->argument_mark;
  const uint64_t always_a_block = OX_SINGLE_BLOCK | OX_NO_TERMINATOR;
  if (named && *p->cur == '^')
    return ox_parse_error(p, "the entry block has no label where the op names its arguments");
  if (named || (*p->cur == '}' ? (d->kind->def.traits & always_a_block) == always_a_block
                               : *p->cur != '^')) {
    ox_block_move(block = ox_block_alloc(p->ctx), region, NULL);
    if (!add_arguments(p, block, d->argument_mark))
      return false;
    d->typed_arguments = d->argument_mark;
  }
  if (block && d->kind->def.traits & OX_SYMBOL_TABLE && d->kind->def.traits & OX_ISOLATED)
    ox_parse_symbols(p, block);
  while (*p->cur != '}') {
    if (*p->cur == '^') {
      if (!(block = block_header(p)))
        return false;
      ox_block_move(block, region, NULL);
    } else if (p->cur == p->end) {
      return ox_expected(p, "'}' to close the region");
    } else if (!ox_parse_op(p, block)) {
      return false;
    }
  }
  ox_advance(p, p->cur + 1);
  ox_release_behind(p);
  OX_PUSH(p->arena, p->regions, region);
  return ox_scope_close(p, &mark);
}

bool ox_parse_region_ending(OxParser *p, const char *terminator) {
  if (!ox_parse_region(p))
    return false;
  OxRegion *region = p->regions.items[p->regions.count - 1];
  if (!region->last)
    ox_block_move(ox_block_alloc(p->ctx), region, NULL);
  if (region->last->last && ox_op_has_trait(region->last->last, OX_TERMINATOR))
    return true;
  OxBuilder *b = ox_builder_create(p->ctx);
  ox_builder_set_point(b, region->last, NULL);
  ox_builder_set_loc(b, ox_loc_at(p, p->draft->at));
  OxOp *end = ox_build(b, terminator, NULL, 0, NULL);
  ox_builder_destroy(b);
  if (end && end->props->region_count)
    ox_block_create(ox_op_region(end, 0), NULL);
  return end;
}

void ox_parser_last_region_first(OxParser *p, size_t count) {
  OxRegion **regions = p->regions.items + p->regions.count - count, *last = regions[count - 1];
  memmove(regions + 1, regions, (count - 1) * sizeof *regions);
  regions[0] = last;
}

void ox_parser_place_arguments(OxParser *p, const uint8_t *places, size_t count) {
  OxArgumentRef *first = p->arguments.items + p->arguments.count - count;
  OxArgumentRef *old = memcpy(OX_NEW(p->arena, OxArgumentRef, count), first, count * sizeof *old);
  for (size_t i = 0; i < count; i++)
    first[places[i]] = old[i];
}

// ---- Signatures ----

// Reads a type and its optional dictionary onto the stack of items.
static bool typed_item(OxParser *p, bool *any_attrs) {
  OxAttr *type = OX_NODE(ox_parse_type(p));
  OxAttr *dict = !type ? NULL : *p->cur == '{' ? ox_parse_dict(p) : ox_dict_attr(p->ctx, NULL, 0);
  if (!dict)
    return false;
  OX_PUSH(p->arena, p->items, type);
  OX_PUSH(p->arena, p->items, dict);
  *any_attrs |= dict->count > 0;
  return true;
}

static bool inputs(OxParser *p, bool *variadic, bool *any_attrs) {
  if (!ox_expect(p, '('))
    return false;
  bool named = *p->cur == '%';
  for (bool first = true; !ox_accept(p, ')'); first = false) {
    if (!first && !ox_expect(p, ','))
      return false;
    if ((*variadic = ox_parse_optional_token(p, "...")))
      return ox_expect(p, ')');
    if ((named && !(ox_parse_argument(p) && ox_expect(p, ':'))) || !typed_item(p, any_attrs) ||
        (named && !ox_parse_argument_end(p, (OxType *)p->items.items[p->items.count - 2])))
      return false;
  }
  return true;
}

static bool outputs(OxParser *p, bool *any_attrs) {
  if (!ox_accept(p, '(')) { // a `{` here would open the body
    OxAttr *type = OX_NODE(ox_parse_type(p)), *none = ox_dict_attr(p->ctx, NULL, 0);
    OX_PUSH(p->arena, p->items, type);
    OX_PUSH(p->arena, p->items, none);
    return type != NULL;
  }
  for (bool first = true; !ox_accept(p, ')'); first = false)
    if ((!first && !ox_expect(p, ',')) || !typed_item(p, any_attrs))
      return false;
  return true;
}

bool ox_parse_signature(OxParser *p, OxSignature *signature) {
  *signature = (OxSignature){0};
  size_t mark = p->items.count;
  bool input_attrs = false, result_attrs = false;
  if (!inputs(p, &signature->variadic, &input_attrs))
    return false;
  size_t input_count = (p->items.count - mark) / 2;
  if (ox_parse_optional_token(p, "->") && !outputs(p, &result_attrs))
    return false;
  size_t count = (p->items.count - mark) / 2;
  OxAttr **types = ox_alloc(p->ctx, 2 * count * sizeof *types), **dicts = types + count;
  for (size_t i = 0; i < count; i++) {
    types[i] = p->items.items[mark + 2 * i];
    dicts[i] = p->items.items[mark + 2 * i + 1];
  }
  p->items.count = mark;
  OxNodeKey key = {OX_TYPE_FUNCTION, .word = (int64_t)input_count, .parts = types, .count = count};
  signature->type = (OxType *)ox_intern(p->ctx, &key);
  if (input_attrs)
    signature->arg_attrs = ox_array_attr(p->ctx, dicts, input_count);
  if (result_attrs)
    signature->result_attrs = ox_array_attr(p->ctx, dicts + input_count, count - input_count);
  ox_free(p->ctx, types);
  return !ox_failed(p);
}

// ---- Ops ----

static bool generic_body(OxParser *p) {
  static const OxElement signature[] = {
      {OX_EL_FUNCTIONAL_TYPE, .index = OX_ALL_OPERANDS, .second = OX_ALL_RESULTS}, {OX_EL_END}};
  if (!ox_expect(p, '(') || !ox_parse_operands(p, OX_ALL_OPERANDS) || !ox_expect(p, ')'))
    return false;
  if (ox_accept(p, '[')) {
    do {
      OxBlock *block = ox_use_block(p, false);
      if (!block)
        return false;
      OX_PUSH(p->arena, p->edges, (OxEdgeRef){.block = block});
    } while (ox_accept(p, ','));
    if (!ox_expect(p, ']'))
      return false;
  }
  if (ox_accept(p, '<')) {
    // An unregistered op's properties are kept whole, under a name that no attribute can have.
    OxAttr *dict = ox_parse_dict(p);
    if (!dict || !ox_expect(p, '>') ||
        !(p->draft->kind->dialect ? ox_draft_dict(p, dict) : ox_parser_set_attr(p, "<>", dict)))
      return false;
  }
  if (ox_accept(p, '(')) {
    do {
      if (!ox_parse_region(p))
        return false;
    } while (ox_accept(p, ','));
    if (!ox_expect(p, ')'))
      return false;
  }
  return ox_parse_attr_dict(p) && ox_expect(p, ':') && ox_parse_syntax(p, signature, NULL, NULL);
}

// The op that a name without a dialect stands for here.
static const OxOpKind *short_name(OxParser *p, const char *name, size_t size) {
  for (const OxDraft *d = p->draft; d; d = d->outer)
    for (const OxImpl *impl = d->kind->def.interfaces; impl && impl->name; impl++)
      if (strcmp(impl->name, OX_PREFIX_INTERFACE) == 0) {
        const char *dialect = d->kind->dialect->def.name;
        const OxOpKind *kind =
            ox_lookup_in(p->ctx, OX_SPACE_OP, dialect, strlen(dialect), name, size);
        if (kind)
          return kind;
      }
  return ox_lookup_in(p->ctx, OX_SPACE_OP, "builtin", 7, name, size);
}

static const OxOpKind *op_name(OxParser *p) {
  const char *start = p->cur, *end = ox_skip_class(start, OX_CH_NAME);
  size_t size = (size_t)(end - start);
  ox_blame(p, start);
  if (*start == '"') {
    const OxAttr *name = ox_parse_string(p);
    return name ? ox_require_op(p->ctx, name->data, name->size) : NULL;
  }
  if (!ox_is(*start, OX_CH_START)) {
    p->last_end = p->cur;
    return ox_expected(p, "an op"), NULL;
  }
  ox_advance(p, end);
  const OxOpKind *kind = ox_lookup(p->ctx, OX_SPACE_OP, start, size);
  if (OX_UNLIKELY(!kind) && !(kind = short_name(p, start, size)))
    kind = ox_require_op(p->ctx, start, size);
  if (!kind || !ox_op_ready(kind))
    return NULL;
  if (OX_UNLIKELY(!kind->syntax && !kind->def.parse))
    return OX_FAIL_AT(p, start,
                      "'%s' has no custom form here: write it in quotes, in the generic form",
                      kind->def.name),
           NULL;
  return kind;
}

// Steps over one `%name` or `%name:3` of a result list, and gives its count; 0 after an error.
static inline size_t result_name(OxParser *p) {
  if (*p->cur != '%')
    return ox_expected(p, "a result such as %name");
  ox_advance(p, ox_skip_class(p->cur + 1, OX_CH_SUFFIX));
  int64_t count = 1;
  if (OX_UNLIKELY(ox_accept(p, ':')) && (!ox_parse_int(p, &count) || count < 1 || count >= 1 << 24))
    return ox_parse_error(p, "expected a number of results before this");
  return (size_t)count;
}

static bool define_results(OxParser *p, OxOp *op, const char *names, size_t count) {
  if (OX_UNLIKELY(count != op->props->result_count))
    return OX_FAIL_AT(p, names, "'%s' has %u results, but %zu are named", ox_op_kind(op)->def.name,
                      op->props->result_count, count);
  if (OX_LIKELY(count == 1))
    return ox_define_value(p, names, OX_RESULT(op, 0), 1);
  const char *end = p->last_end;
  p->cur = names;
  for (size_t done = 0; done < count; ox_accept(p, ',')) {
    const char *at = p->cur;
    size_t size = result_name(p);
    if (!ox_define_value(p, at, OX_RESULT(op, done), size))
      return false;
    done += size;
  }
  ox_advance(p, end);
  return true;
}

static OX_NOINLINE OxOp *read_op(OxParser *p) {
  const char *at = p->cur;
  const OxOpKind *kind = op_name(p);
  if (!kind)
    return NULL;
  OxDraft draft, *outer = p->draft;
  ox_draft_begin(p, &draft, kind, at);
  bool ok = *at == '"'        ? generic_body(p)
            : kind->def.parse ? kind->def.parse(p)
                              : ox_parse_syntax(p, kind->syntax, kind->slots, NULL);
  OxOp *op = ok ? ox_draft_finish(p, *at == '"') : NULL;
  p->draft = outer;
  if (!op)
    OX_FAIL_AT(p, at, "cannot read this '%s'", kind->def.name);
  return op;
}

bool ox_parse_op(OxParser *p, OxBlock *block) {
  const char *names = p->cur;
  size_t named = 0;
  if (*names == '%') {
    do {
      size_t count = result_name(p);
      if (!count)
        return false;
      named += count;
    } while (ox_accept(p, ','));
    if (!ox_expect(p, '='))
      return false;
  }
  bool scanned = p->lines && ox_scan_line(p, &p->line);
  OxOp *op = scanned ? ox_recall_op(p, &p->line) : NULL;
  if (!op) {
    if (!(op = read_op(p)))
      return false;
    if (scanned && !op->props->region_count)
      ox_remember_op(p, &p->line, op);
  }
  ox_op_append(op, block);
  if (p->cur[0] == 'l' && p->cur[1] == 'o') {
    bool pending;
    if (!ox_parse_trailing_loc(p, &op->loc, &pending))
      return false;
    defer_loc(p, &op->loc, pending);
  }
  return !named || define_results(p, op, names, named);
}
