// Reading by a compiled syntax string.
#include "ir/text/parser.h"

// ---- Enumerations ----

static const OxEnumCase *accept_case(OxParser *p, const OxAttrKind *kind) {
  bool quoted = *p->cur == '"';
  const char *start = p->cur + quoted;
  const char *end = quoted ? start + strcspn(start, "\"\n") : ox_skip_class(start, OX_CH_NAME);
  size_t size = (size_t)(end - start);
  for (size_t i = 0; i < kind->case_count && (!quoted || *end == '"'); i++) {
    const char *keyword = kind->cases[i].keyword;
    if (*keyword == *start && strncmp(keyword, start, size) == 0 && !keyword[size]) {
      ox_advance(p, end + quoted);
      return &kind->cases[i];
    }
  }
  return NULL;
}

OxAttr *ox_parse_enum_case(OxParser *p, const OxAttrKind *kind, bool optional) {
  const OxEnumCase *found = kind && ox_attr_ready(kind) ? accept_case(p, kind) : NULL;
  if (!found && kind && !optional) {
    const char *what = ox_arena_format(p->arena, "a case of %s (", kind->def.name);
    for (size_t i = 0; i < OX_MIN(kind->case_count, 24U); i++)
      what = ox_arena_format(p->arena, "%s%s%s", what, i ? ", " : "", kind->cases[i].keyword);
    ox_expected(p, ox_arena_format(p->arena, "%s%s)", what, kind->case_count > 24 ? ", ..." : ""));
  }
  if (!found)
    return NULL;
  int64_t value = found->value;
  for (const char *separator = kind->enum_def.separator; separator && found;) {
    const char *end = p->last_end;
    found = ox_accept(p, separator[*separator == ' ']) ? accept_case(p, kind) : NULL;
    if (found)
      value |= found->value;
    else
      ox_advance(p, end);
  }
  return ox_enum_value(kind, value);
}

OxAttr *ox_parse_enum(OxParser *p, const char *name) {
  return ox_parse_enum_case(p, ox_require_attr_kind(p->ctx, OX_SPACE_ATTR, name), false);
}

OxAttr *ox_parse_optional_enum(OxParser *p, const char *name) {
  return ox_parse_enum_case(p, ox_require_attr_kind(p->ctx, OX_SPACE_ATTR, name), true);
}

// ---- Attributes in their custom spelling ----

static const OxAlternative *only_alternative(const OxSlot *slot) {
  return slot->constraint.count == 1 ? slot->constraint.alternatives : NULL;
}

static inline OxAttr *slot_item(OxParser *p, const OxSlot *slot) {
  const OxAlternative *a = only_alternative(slot);
  if (a && a->exact)
    return ox_parse_number(p, a->exact);
  if (a && a->def && a->def->parse)
    return a->def->parse(p);
  if (a && (a->def ? !a->def->accepts_attr : a->kind->is_type))
    return OX_NODE(ox_parse_type(p));
  return a && a->kind && *p->cur != '#' ? ox_parse_body(p, a->kind) : ox_parse_attr(p);
}

static bool starts_slot(OxParser *p, const OxSlot *slot) {
  const OxAlternative *a = only_alternative(slot);
  const char *start = p->cur, *end = p->last_end;
  if (!*start)
    return false;
  if (a && a->exact)
    return strchr(ox_type_is_int(a->exact, 1) ? "tf01" : "-0123456789", *start);
  if (a && a->def && a->def->starts)
    return strchr(a->def->starts, *start);
  if (a && a->def && a->def->parse)
    return !strchr(">)]},:", *start);
  if (a && (a->def ? !a->def->accepts_attr : a->kind->is_type))
    return ox_starts_type(p);
  if (a && a->kind && a->kind->is_enum && !a->kind->enum_def.angled && *start != '#') {
    bool found = ox_parse_enum_case(p, a->kind, true) != NULL;
    p->cur = start;
    p->last_end = end;
    return found;
  }
  if (a && a->kind)
    return *start == '#' || *start == '<';
  static const char *const words[] = {"true", "false", "unit", "dense", "array", "distinct"};
  for (size_t i = 0; i < OX_COUNT(words); i++)
    if (strncmp(start, words[i], strlen(words[i])) == 0)
      return !ox_is(start[strlen(words[i])], OX_CH_NAME);
  return strchr("\"[{@#-0123456789", *start) || ox_starts_type(p);
}

OxAttr *ox_parse_slot(OxParser *p, const OxSlot *slot) {
  if (!slot->list)
    return slot_item(p, slot);
  size_t mark = p->items.count;
  for (bool more = starts_slot(p, slot); more;) {
    OxAttr *item = slot_item(p, slot);
    if (!item)
      return NULL;
    OX_PUSH(p->arena, p->items, item);
    const char *end = p->last_end;
    if (!(more = ox_accept(p, ',') && starts_slot(p, slot)))
      ox_advance(p, end);
  }
  size_t count = p->items.count - mark;
  p->items.count = mark;
  return ox_array_attr(p->ctx, count ? p->items.items + mark : NULL, count);
}

// ---- Elements ----

typedef struct Reader {
  OxParser *p;
  const OxSlot *slots;
  OxAttr **params;
} Reader;

static bool set(const Reader *r, size_t slot, OxAttr *value) {
  if (!r->params)
    return ox_parser_set_attr_at(r->p, slot, value);
  return (r->params[slot] = value) != NULL;
}

static bool attribute(const Reader *r, size_t slot) {
  return set(r, slot, ox_parse_slot(r->p, &r->slots[slot]));
}

static inline const OxElement *accept_name(const Reader *r, const OxElement *e) {
  while (e->op != OX_EL_END &&
         !ox_accept_text(r->p, r->slots[e->index].name->data, r->slots[e->index].name->size, true))
    e++;
  return e;
}

// One attribute of a kind often has the same file, scope or type as the one before it.
static bool named_value(const Reader *r, size_t index) {
  OxParser *p = r->p;
  const OxSlot *slot = &r->slots[index];
  const char *start = p->cur;
  OxField *field = &p->fields[(uintptr_t)slot / sizeof *slot % OX_COUNT(p->fields)];
  OxSpelling *last = &field->spelling;
  if (field->slot == slot && last->size < (size_t)(p->end - start) &&
      (start[last->size] == ',' || start[last->size] == '>') &&
      memcmp(last->text, start, last->size) == 0) {
    ox_advance(p, (last->text = start) + last->size);
    return set(r, index, last->attr);
  }
  OxAttr *value = ox_expect(p, '=') ? ox_parse_slot(p, slot) : NULL;
  // A list or a set of flags might go on after a comma.
  if (value && !slot->list && value->flags & OX_NODE_ALIASED)
    *field = (OxField){slot, {start, (size_t)(p->last_end - start), value}};
  return set(r, index, value);
}

static bool named_attributes(const Reader *r, const OxElement *list) {
  OxParser *p = r->p;
  uint32_t seen = 0;
  const OxElement *e = list;
  for (bool more = ox_is(*p->cur, OX_CH_START); more; more = ox_accept(p, ',')) {
    const char *start = p->cur;
    // They mostly come in order.
    if ((e = accept_name(r, seen ? e + 1 : list))->op == OX_EL_END)
      e = accept_name(r, list);
    if (e->op == OX_EL_END || seen >> (e - list) & 1)
      return OX_FAIL_AT(p, start, "unknown or repeated parameter '%.*s'",
                        ox_shown(start, ox_skip_class(start, OX_CH_NAME)), start);
    seen |= 1U << (e - list);
    if (!named_value(r, e->index))
      return false;
  }
  return true;
}

// Where the definition names the one type allowed, MLIR leaves out its mnemonic: `<3>`.
static OxType *group_type(OxParser *p, unsigned group) {
  const OxOpKind *kind = p->draft->kind;
  OxType *exact = *p->cur == '<' && group < kind->group_count ? kind->groups[group].exact : NULL;
  return ox_type_class(exact) == OX_TYPE_DIALECT ? (OxType *)ox_parse_body(p, OX_NODE(exact)->kind)
                                                 : ox_parse_type(p);
}

static bool types(OxParser *p, const OxElement *e) {
  if (!e->many && !e->variant)
    return ox_parser_add_type(p, e->index, group_type(p, e->index));
  // An operand group that has been read says how many types to expect, so a comma may follow.
  size_t wanted = e->index < p->draft->kind->operand_groups || e->index == OX_ALL_OPERANDS
                      ? ox_parser_operand_count(p, e->index)
                      : 0;
  for (bool more = ox_starts_type(p); more; more = e->many && --wanted && ox_accept(p, ','))
    if (!ox_parser_add_type(p, e->index, ox_parse_type(p)))
      return false;
  return true;
}

static bool type_list(OxParser *p, unsigned group) {
  if (!ox_expect(p, '('))
    return false;
  for (bool first = true; !ox_accept(p, ')'); first = false)
    if ((!first && !ox_expect(p, ',')) || !ox_parser_add_type(p, group, ox_parse_type(p)))
      return false;
  return true;
}

static bool functional_type(OxParser *p, const OxElement *e) {
  if (*p->cur == '!') { // an alias
    const char *start = p->cur;
    OxType *type = ox_parse_type(p);
    bool ok =
        ox_type_class(type) == OX_TYPE_FUNCTION || OX_FAIL_AT(p, start, "expected a function type");
    for (size_t i = 0; ok && i < OX_NODE(type)->count; i++)
      ok = ox_parser_add_type(p, i < ox_type_input_count(type) ? e->index : e->second,
                              (OxType *)OX_NODE(type)->parts[i]);
    return ok;
  }
  return type_list(p, e->index) && ox_parse_token(p, "->") &&
         (*p->cur == '(' ? type_list(p, e->second)
                         : ox_parser_add_type(p, e->second, ox_parse_type(p)));
}

static bool repeated(OxParser *p, const OxElement *e, char opener, bool (*parse)(OxParser *p)) {
  for (bool more = !e->many || *p->cur == opener; more; more = e->many && ox_accept(p, ','))
    if (!parse(p))
      return false;
  return true;
}

static bool is_next(const Reader *r, const OxElement *e) {
  const char *at = r->p->cur;
  while (e->op == OX_EL_SPACE || e->op == OX_EL_NEWLINE)
    e++;
  switch (e->op) {
  case OX_EL_LITERAL:
    return *at == *e->text && strncmp(at, e->text, e->size) == 0 &&
           !(e->variant && ox_is(at[e->size], OX_CH_NAME));
  case OX_EL_ATTR:
    return starts_slot(r->p, &r->slots[e->index]);
  case OX_EL_OPERAND:
    return *at == '%';
  case OX_EL_REGION:
    return *at == '{';
  case OX_EL_SUCCESSOR:
    return *at == '^';
  default:
    return ox_starts_type(r->p);
  }
}

static bool sequence(const Reader *r, const OxElement *e);

static bool clauses(const Reader *r, const OxElement *list) {
  uint32_t seen = 0;
  for (size_t i = 0; list[i].op != OX_EL_END;) {
    if (!is_next(r, list[i].body)) {
      i++;
      continue;
    }
    if (seen >> i & 1)
      return ox_parse_error(r->p, "this clause may appear only once");
    if (!sequence(r, list[i].body))
      return false;
    seen |= 1U << i;
    i = 0;
  }
  return true;
}

static inline bool step(const Reader *r, const OxElement *e) {
  OxParser *p = r->p;
  switch ((OxElementOp)e->op) {
  case OX_EL_LITERAL:
    return ox_accept_text(p, e->text, e->size, e->variant) ||
           ox_expected_token(p, e->text, e->size);
  case OX_EL_OPERAND:
    return e->many ? ox_parse_operands(p, e->index)
                   : (e->variant && *p->cur != '%') || ox_parse_operand(p, e->index);
  case OX_EL_TYPE:
    return types(p, e);
  case OX_EL_FUNCTIONAL_TYPE:
    return functional_type(p, e);
  case OX_EL_ATTR:
    return attribute(r, e->index);
  case OX_EL_FLAG:
    return set(r, e->index, p->ctx->unit);
  case OX_EL_ATTR_DICT:
    return e->variant ? ox_parse_attr_dict_with_keyword(p)
                      : *p->cur != '{' || ox_parse_attr_dict(p);
  case OX_EL_REGION:
    while (p->regions.count - p->draft->region_mark < e->index)
      OX_PUSH(p->arena, p->regions, NULL);
    return repeated(p, e, '{', ox_parse_region);
  case OX_EL_SUCCESSOR:
    return repeated(p, e, '^', ox_parse_successor);
  case OX_EL_OPTIONAL:
    return is_next(r, e->body) ? sequence(r, e->body) : !e->otherwise || sequence(r, e->otherwise);
  case OX_EL_CLAUSES:
    return clauses(r, e->body);
  case OX_EL_STRUCT:
    return named_attributes(r, e->body);
  case OX_EL_PARAMS:
    for (const OxElement *param = e->body; param->op != OX_EL_END; param++) {
      if (r->slots[param->index].optional && *p->cur == '>')
        return true;
      if ((param != e->body && !ox_expect(p, ',')) || !attribute(r, param->index))
        return false;
    }
    return true;
  case OX_EL_CUSTOM:
    return e->directive->parse(p, e->args);
  default:
    return true;
  }
}

static bool sequence(const Reader *r, const OxElement *e) {
  for (; e->op != OX_EL_END; e++)
    if (!step(r, e))
      return false;
  return true;
}

bool ox_parse_syntax(OxParser *p, const OxElement *list, const OxSlot *slots, OxAttr **params) {
  return sequence(&(Reader){p, slots, params}, list);
}
