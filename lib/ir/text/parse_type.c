// Reading types, and the `!dialect.name<...>` form that a dialect's attributes share with them.
#include "ir/text/parser.h"
#include "ir/text/printer.h"

static bool is_word(const char *start, const char *end, const char *word) {
  return strncmp(start, word, (size_t)(end - start)) == 0 && !word[end - start];
}

static OxAttr *type_item(OxParser *p) { return OX_NODE(ox_parse_type(p)); }

bool ox_parse_type_list(OxParser *p) {
  return ox_expect(p, '(') && ox_parse_items(p, ')', type_item);
}

static OxAttr *intern_items(OxParser *p, OxClass cls, size_t mark, size_t word) {
  OxNodeKey key = {cls, .word = (int64_t)word, .count = p->items.count - mark};
  key.parts = key.count ? p->items.items + mark : NULL;
  p->items.count = mark;
  return ox_intern(p->ctx, &key);
}

static OxAttr *function_type(OxParser *p) {
  size_t mark = p->items.count;
  if (!ox_parse_type_list(p) || !ox_parse_token(p, "->"))
    return NULL;
  size_t inputs = p->items.count - mark;
  if (*p->cur != '(') {
    OxAttr *result = type_item(p);
    if (!result)
      return NULL;
    OX_PUSH(p->arena, p->items, result);
  } else if (!ox_parse_type_list(p)) {
    return NULL;
  }
  return intern_items(p, OX_TYPE_FUNCTION, mark, inputs);
}

static OxAttr *shaped_type(OxParser *p, OxClass cls, const char *start) {
  int64_t sizes[16];
  size_t rank = 0;
  for (; ox_is(*p->cur, OX_CH_DIGIT) || *p->cur == '?'; rank++) {
    if (rank == OX_COUNT(sizes))
      return ox_parse_error(p, "more dimensions than the limit of %zu", OX_COUNT(sizes)), NULL;
    if (ox_accept(p, '?'))
      sizes[rank] = -1;
    else if (ox_accept_text(p, "0", 1, p->cur[1] != 'x')) // not the start of a number in hex
      sizes[rank] = 0;
    else if (!ox_parse_int(p, &sizes[rank]))
      return NULL;
    if (!ox_parse_times(p))
      return NULL;
  }
  if (*p->cur == '[' || *p->cur == '*')
    return ox_parse_error(p, "scalable vectors and unranked tensors are not supported"), NULL;
  OxType *element = ox_parse_type(p);
  OxAttr *parts[2] = {OX_NODE(element)};
  if (element && cls == OX_TYPE_TENSOR && ox_accept(p, ',') && !(parts[1] = ox_parse_attr(p)))
    return NULL;
  if (!element || !ox_expect(p, '>'))
    return NULL;
  ox_blame(p, start);
  OxAttr *plain = OX_NODE(ox_shaped_type(p->ctx, cls, element, sizes, rank));
  if (!plain || !parts[1])
    return plain;
  // An encoding is kept as a second part, and means nothing to ox.
  return ox_intern(p->ctx, &(OxNodeKey){cls, .word = plain->word, .parts = parts, .count = 2,
                                        .data = plain->data, .size = plain->size});
}

// Appends text with each alias in it spelt out, as the printer will not know of it.
static bool put_expanded(OxParser *p, OxPrinter *out, const char *at, const char *end) {
  for (bool in_string = false; at < end; at++) {
    const char *after = at + 1;
    OxAttr *alias =
        !in_string && strchr("!#", *at) ? ox_find_alias(p, ox_alias_name(p, at, &after)) : NULL;
    in_string ^= *at == '"';
    if (alias && *after != '<') {
      if (alias->flags & OX_NODE_HAS_ALIAS)
        return OX_FAIL_AT(p, at, "this alias cannot stand in an unknown type or attribute");
      ox_print_attr(out, alias);
      at = after - 1;
      if (out->out.size > out->limit)
        return OX_FAIL_AT(p, at,
                          "with its aliases spelt out, this is longer than the limit of 1 MiB");
    } else {
      ox_put(&out->out, at, in_string && *at == '\\' ? 2 : 1);
      at += in_string && *at == '\\';
    }
  }
  return true;
}

// Keeps the text from `start` to the end of the brackets that may open at `end`.
static OxAttr *opaque(OxParser *p, OxClass cls, const char *start, const char *end) {
  if (*end == '<' && !(end = ox_skip_brackets(p, end)))
    return NULL;
  ox_advance(p, end);
  OxPrinter text = {
      .out = {.ctx = p->ctx}, .ctx = p->ctx, .limit = (size_t)(end - start) + (1 << 20)};
  ox_put_char(&text.out, *start);
  OxAttr *attr =
      put_expanded(p, &text, start + 1, end)
          ? ox_intern(p->ctx, &(OxNodeKey){cls, .data = text.out.data, .size = text.out.size})
          : NULL;
  ox_buffer_free(&text.out);
  return attr;
}

static OxAttr *container_type(OxParser *p, const char *start, const char *end) {
  if (is_word(start, end, "memref"))
    return ox_parse_memref(p);
  ox_advance(p, end);
  size_t mark = p->items.count;
  if (!ox_expect(p, '<'))
    return NULL;
  if (*start == 'v' || is_word(start, end, "tensor"))
    return shaped_type(p, *start == 'v' ? OX_TYPE_VECTOR : OX_TYPE_TENSOR, start);
  if (!ox_parse_items(p, '>', type_item))
    return NULL;
  if (*start == 'c' && (p->items.count != mark + 1 || p->items.items[mark]->cls > OX_TYPE_FLOAT))
    return OX_FAIL_AT(p, start, "a complex type has one integer or float element"), NULL;
  return intern_items(p, *start == 'c' ? OX_TYPE_COMPLEX : OX_TYPE_TUPLE, mark, 0);
}

// The digits of the integer type whose name starts at `at`, or NULL.
static const char *width_digits(const char *at) {
  at += *at == 's' || *at == 'u';
  return at[0] == 'i' && ox_is(at[1], OX_CH_DIGIT) &&
                 !ox_is(*ox_skip_class(at + 1, OX_CH_DIGIT), OX_CH_NAME)
             ? at + 1
             : NULL;
}

static OxFloatFormat float_format(const char *start, const char *end) {
  for (size_t i = OX_F16; i < OX_COUNT(ox_float_info); i++)
    if (ox_float_info[i].name[1] == start[1] && is_word(start, end, ox_float_info[i].name))
      return (OxFloatFormat)i;
  return OX_NOT_FLOAT;
}

static bool is_container(const char *start, const char *end) {
  static const char *const names[] = {"vector", "tensor", "tuple", "complex", "memref"};
  for (size_t i = 0; i < OX_COUNT(names); i++)
    if (*start == *names[i] && is_word(start, end, names[i]))
      return true;
  return false;
}

bool ox_starts_type(const OxParser *p) {
  const char *start = p->cur, *end = ox_skip_class(start, OX_CH_NAME);
  if (start == end)
    return *start == '!' || *start == '(';
  return width_digits(start) || float_format(start, end) || is_container(start, end) ||
         is_word(start, end, "index") || is_word(start, end, "none");
}

static OX_NOINLINE OxType *other_type(OxParser *p) {
  const char *start = p->cur, *end = ox_skip_class(start, OX_CH_NAME);
  if (!ox_starts_type(p))
    return ox_expected(p, "a type"), NULL;
  if (*start == '(' || is_container(start, end)) {
    ox_blame(p, start);
    OxAttr *type = !ox_nest(p)     ? NULL
                   : *start == '(' ? function_type(p)
                                   : container_type(p, start, end);
    p->nesting--;
    return (OxType *)type;
  }
  ox_advance(p, end);
  OxFloatFormat format = float_format(start, end);
  return format          ? ox_float_type(p->ctx, format)
         : *start == 'i' ? ox_index_type(p->ctx)
                         : ox_none_type(p->ctx);
}

OxType *ox_parse_type(OxParser *p) {
  const char *start = p->cur;
  if (*start == '!')
    return (OxType *)ox_parse_extended(p);
  const char *at = width_digits(start);
  if (!at)
    return other_type(p);
  unsigned width = 0;
  for (; ox_is(*at, OX_CH_DIGIT); at++)
    width = OX_MIN(width * 10 + (unsigned)(*at - '0'), OX_MAX_INT_WIDTH + 1U);
  ox_advance(p, at);
  OxSign sign = *start == 'i' ? OX_SIGNLESS : *start == 's' ? OX_SIGNED : OX_UNSIGNED;
  OxType *type = width <= 128 ? OX_ACQUIRE(p->ctx->small_ints[sign][width]) : NULL;
  if (OX_LIKELY(type))
    return type;
  ox_blame(p, start);
  return ox_int_type(p->ctx, width, sign);
}

// ---- Dialects' types and attributes ----

// Reads `<"id">`, the short form of an identified type, if that is next.
static OxAttr *short_form(OxParser *p, const OxAttrKind *kind) {
  const char *start = p->cur;
  OxAttr *id = ox_accept(p, '<') && *p->cur == '"' ? ox_parse_string(p) : NULL;
  if (id && ox_accept(p, '>'))
    return ox_intern_declared(kind, id);
  p->cur = start;
  return NULL;
}

OxAttr *ox_parse_body(OxParser *p, const OxAttrKind *kind) {
  const char *start = p->cur;
  if (!ox_attr_ready(kind))
    return NULL;
  if (kind->is_enum) {
    bool angled = kind->enum_def.angled;
    OxAttr *value = !angled || ox_expect(p, '<') ? ox_parse_enum_case(p, kind, false) : NULL;
    const char *separator = kind->enum_def.separator;
    if (value && angled && separator && ox_accept(p, separator[*separator == ' ']))
      return ox_parse_enum_case(p, kind, false); // fails, and names the cases
    return value && (!angled || ox_expect(p, '>')) ? value : NULL;
  }
  OxAttr *params[OX_MAX_PARAMS] = {0};
  OxAttr *declared = kind->def.identified ? short_form(p, kind) : NULL;
  if (declared)
    return declared;
  ox_blame(p, start);
  bool ok = ox_nest(p) && (kind->def.parse ? kind->def.parse(p, params)
                                           : ox_parse_syntax(p, kind->syntax, kind->slots, params));
  p->nesting--;
  if (!ok)
    return OX_FAIL_AT(p, start, "cannot read this '%s'", kind->def.name), NULL;
  ox_blame(p, start);
  return ox_intern_dialect(kind, params);
}

static OxAttr *read_extended(OxParser *p, const char *start, const char *end) {
  bool is_type = *start == '!';
  OxSpace space = is_type ? OX_SPACE_TYPE : OX_SPACE_ATTR;
  const char *name = start + 1, *noun = is_type ? "type" : "attribute";
  size_t size = (size_t)(end - name);
  bool dotted = memchr(name, '.', size) != NULL;
  if (!dotted && *end != '<') {
    OxAttr *attr = ox_find_alias(p, ox_alias_name(p, start, &end));
    if (!attr)
      OX_FAIL_AT(p, start, "the alias '%.*s' is not defined", ox_shown(start, end), start);
    ox_advance(p, end);
    return attr;
  }
  const OxDialect *dialect = ox_dialect_of(p->ctx, name, size);
  // Version 1 of the format lets a memref name any dialect's element or memory space.
  bool is_lax = p->ctx->allow_unregistered || p->memref_depth;
  OxClass as_text = is_type ? OX_TYPE_OPAQUE : OX_ATTR_OPAQUE;
  if (!dialect && is_lax)
    return opaque(p, as_text, start, end);
  if (!dialect)
    return OX_FAIL_AT(p, start,
                      "'%.*s' is not %s of a known dialect; --allow-unregistered-dialect"
                      " lets it through",
                      ox_shown(start, end), start, is_type ? "a type" : "an attribute"),
           NULL;
  // Either `#dialect.mnemonic body` or `#dialect<mnemonic body>`.
  const char *mnemonic = name + strlen(dialect->def.name) + 1;
  if (!dotted)
    end = ox_skip_class(mnemonic = ox_skip_blank(mnemonic), OX_CH_NAME);
  const OxAttrKind *kind = ox_lookup_in(p->ctx, space, name, strlen(dialect->def.name), mnemonic,
                                        (size_t)(end - mnemonic));
  if (!kind && dialect->is_partial && is_lax)
    return opaque(p, as_text, start, name + size);
  if (!kind || kind->enum_def.width)
    return OX_FAIL_AT(p, start, "the '%s' dialect has no %s '%.*s'", dialect->def.name, noun,
                      ox_shown(mnemonic, end), mnemonic),
           NULL;
  ox_advance(p, end);
  OxAttr *attr = ox_parse_body(p, kind);
  return attr && (dotted || ox_expect(p, '>')) ? attr : NULL;
}

static OX_NOINLINE OxAttr *remembered_extended(OxParser *p) {
  const char *start = p->cur, *end = ox_skip_class(start + 1, OX_CH_SUFFIX);
  end -= end[-1] == '-' && *end == '>';
  bool bare = *end != '<', defines_alias = !p->draft && p->nesting == 1;
  // Not worth remembering: a numbered alias, a body after white space, what an alias stands for.
  if (bare ? ox_is(end[-1], OX_CH_DIGIT) || *ox_skip_blank(end) == '<' : defines_alias)
    return read_extended(p, start, end);
  OxSpelling *entries = bare ? ox_spelling_for_name(p, end) : ox_spelling_for(p, '>');
  OxAttr *attr = ox_recall(p, entries, bare ? (size_t)(end - start) : 0);
  if (OX_LIKELY(attr))
    return attr;
  attr = read_extended(p, start, end);
  if (attr && !p->memref_depth && (bare ? p->last_end == end : p->last_end[-1] == '>'))
    ox_remember(p, entries, start, attr);
  return attr;
}

OxAttr *ox_parse_extended(OxParser *p) {
  const char *end;
  // What a definition's own `=` is followed by is hardly ever another alias.
  bool is_likely = *p->cur == '#' && (p->draft || p->nesting != 1);
  OxAttr *alias = is_likely ? ox_find_alias(p, ox_alias_name(p, p->cur, &end)) : NULL;
  if (!alias || *end == '<')
    return remembered_extended(p);
  ox_advance(p, end);
  return alias;
}

OxType *ox_parse_type_in(OxParser *p, const char *dialect) {
  const char *start = p->cur, *end = ox_skip_class(start, OX_CH_NAME);
  const OxAttrKind *kind = start == end || width_digits(start)
                               ? NULL
                               : ox_lookup_in(p->ctx, OX_SPACE_TYPE, dialect, strlen(dialect),
                                              start, (size_t)(end - start));
  if (!kind)
    return ox_parse_type(p);
  ox_advance(p, end);
  return (OxType *)ox_parse_body(p, kind);
}
