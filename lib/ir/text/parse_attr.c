// Reading builtin attributes and locations.
#include "ir/text/parser.h"

static bool push_item(OxParser *p, OxAttr *item) {
  if (item)
    OX_PUSH(p->arena, p->items, item);
  return item != NULL;
}

bool ox_parse_items(OxParser *p, char closer, OxAttr *(*item)(OxParser *p)) {
  if (ox_accept(p, closer))
    return true;
  do {
    if (!push_item(p, item(p)))
      return false;
  } while (ox_accept(p, ','));
  return ox_expect(p, closer);
}

static OxAttr *intern_items(OxParser *p, OxClass cls, size_t mark, const char *start) {
  OxNodeKey key = {cls, .count = p->items.count - mark};
  key.parts = key.count ? p->items.items + mark : NULL;
  p->items.count = mark;
  ox_blame(p, start);
  return cls == OX_ATTR_DICT ? ox_dict_attr(p->ctx, key.parts, key.count / 2)
                             : ox_intern(p->ctx, &key);
}

// Pushes the entry's name, and returns its value.
static OxAttr *dict_entry(OxParser *p) {
  if (!push_item(p, *p->cur == '"' ? ox_parse_string(p) : ox_parse_keyword(p)))
    return NULL;
  OxAttr *value = ox_accept(p, '=') ? ox_parse_attr(p) : p->ctx->unit;
  if (value && *p->cur == ':' && (value->cls == OX_ATTR_STRING || value->cls == OX_ATTR_OPAQUE))
    return ox_parse_error(p,
                          "a type on a string or an unknown dialect's attribute is not supported"),
           NULL;
  return value;
}

OxAttr *ox_parse_dict(OxParser *p) {
  const char *start = p->cur;
  OxSpelling *entries = ox_spelling_for(p, '}');
  OxAttr *dict = *start == '{' ? ox_recall(p, entries, 0) : NULL;
  size_t mark = p->items.count;
  if (dict || !ox_expect(p, '{') || !ox_parse_items(p, '}', dict_entry))
    return dict;
  dict = intern_items(p, OX_ATTR_DICT, mark, start);
  ox_remember(p, entries, start, dict);
  return dict;
}

static OxAttr *symbol(OxParser *p) {
  const char *start = p->cur;
  size_t mark = p->items.count;
  do {
    if (!push_item(p, ox_parse_symbol_name(p)))
      return NULL;
  } while (ox_accept_text(p, "::", 2, false));
  return intern_items(p, OX_ATTR_SYMBOL, mark, start);
}

static OxAttr *number(OxParser *p) {
  OxNumber n;
  if (!ox_lex_number(p, &n))
    return NULL;
  OxType *type = ox_accept(p, ':') ? ox_parse_type(p)
                 : n.fraction      ? ox_float_type(p->ctx, OX_F64)
                                   : ox_int_type(p->ctx, 64, OX_SIGNLESS);
  return type ? ox_number_attr(p, &n, type) : NULL;
}

static OxAttr *distinct(OxParser *p) {
  const char *start = p->cur;
  int64_t id;
  if (!ox_expect(p, '[') || !ox_parse_int(p, &id) || !ox_expect(p, ']') || !ox_expect(p, '<'))
    return NULL;
  OxAttr *wrapped = *p->cur == '>' ? p->ctx->unit : ox_parse_attr(p);
  if (!wrapped || !ox_expect(p, '>'))
    return NULL;
  ox_lock(p->ctx);
  OxAttr *key = ox_i64_attr(p->ctx, id), *attr = ox_map_get(p->shared.distincts, key);
  if (!attr)
    ox_map_set(p->shared.distincts, key, attr = ox_distinct_attr(p->ctx, wrapped));
  ox_unlock(p->ctx);
  if (attr && attr->parts[0] != wrapped)
    return OX_FAIL_AT(p, start, "distinct[%lld] wrapped something else before", (long long)id),
           NULL;
  return attr;
}

// ---- Locations ----

static OxAttr *location(OxParser *p);

static bool position(OxParser *p, uint32_t *out) {
  const char *start = p->cur;
  int64_t value;
  if (!ox_parse_int(p, &value))
    return false;
  *out = (uint32_t)value;
  return (value >= 0 && value <= UINT32_MAX) || OX_FAIL_AT(p, start, "expected a line or column");
}

// "file":line, "file":line:column, or a range that goes on with `to line:column` or `to :column`.
static OxAttr *file_location(OxParser *p, OxAttr *file) {
  uint32_t range[4] = {0};
  if (!position(p, &range[0]) || (ox_accept(p, ':') && !position(p, &range[1])))
    return NULL;
  range[2] = range[0];
  range[3] = range[1];
  if (OX_ACCEPT_WORD(p, "to") &&
      !((*p->cur == ':' || position(p, &range[2])) && ox_expect(p, ':') && position(p, &range[3])))
    return NULL;
  return ox_file_loc_attr(p->ctx, file, range);
}

static OxAttr *read_location(OxParser *p) {
  const char *start = p->cur;
  size_t mark = p->items.count;
  if (*start == '#') {
    OxAttr *attr = ox_parse_extended(p);
    if (attr && attr->cls < OX_LOC_UNKNOWN)
      return OX_FAIL_AT(p, start, "expected a location, not %s", ox_attr_str(attr)), NULL;
    return attr;
  }
  if (OX_ACCEPT_WORD(p, "unknown"))
    return ox_loc_attr(p->ctx, OX_UNKNOWN_LOC);
  if (OX_ACCEPT_WORD(p, "callsite")) {
    bool ok = ox_expect(p, '(') && push_item(p, location(p)) && ox_parse_token(p, "at") &&
              push_item(p, location(p)) && ox_expect(p, ')');
    return ok ? intern_items(p, OX_LOC_CALL_SITE, mark, start) : NULL;
  }
  if (OX_ACCEPT_WORD(p, "fused")) {
    OxAttr *metadata = NULL;
    if (ox_accept(p, '<') && !((metadata = ox_parse_attr(p)) && ox_expect(p, '>')))
      return NULL;
    OX_PUSH(p->arena, p->items, metadata);
    bool ok = ox_expect(p, '[') && ox_parse_items(p, ']', location);
    return ok ? intern_items(p, OX_LOC_FUSED, mark, start) : NULL;
  }
  if (*start != '"')
    return ox_expected(p, "a location"), NULL;
  OxAttr *name = ox_parse_string(p);
  if (name && ox_accept(p, ':'))
    return file_location(p, name);
  bool ok =
      push_item(p, name) && (ox_accept(p, '(') ? push_item(p, location(p)) && ox_expect(p, ')')
                                               : push_item(p, ox_loc_attr(p->ctx, OX_UNKNOWN_LOC)));
  return ok ? intern_items(p, OX_LOC_NAMED, mark, start) : NULL;
}

static OxAttr *location(OxParser *p) {
  OxAttr *attr = ox_nest(p) ? read_location(p) : NULL;
  p->nesting--;
  return attr;
}

bool ox_parse_trailing_loc(OxParser *p, OxLoc *loc, bool *pending) {
  *pending = false;
  if (!ox_accept_text(p, "loc", 3, true))
    return true;
  if (!ox_expect(p, '('))
    return false;
  if (*p->cur == '#') {
    const char *end;
    OxAliasName name = ox_alias_name(p, p->cur, &end);
    // `#loc1` and its kin are all looked up at the end, which is quicker than one at a time.
    OxAttr *known = name >> 32 ? ox_find_alias(p, name) : NULL;
    if (!known || known->cls >= OX_LOC_UNKNOWN) {
      *pending = !known;
      *loc = known ? ox_attr_loc(known) : name;
      ox_advance(p, end);
      return ox_expect(p, ')');
    }
  }
  OxAttr *attr = location(p);
  *loc = ox_attr_loc(attr);
  return attr && ox_expect(p, ')');
}

// ---- Any attribute ----

static OxAttr *keyword_attr(OxParser *p) {
  if (OX_ACCEPT_WORD(p, "loc")) {
    OxAttr *attr = ox_expect(p, '(') ? location(p) : NULL;
    return attr && ox_expect(p, ')') ? attr : NULL;
  }
  bool truth = OX_ACCEPT_WORD(p, "true");
  if (truth || OX_ACCEPT_WORD(p, "false"))
    return ox_bool_attr(p->ctx, truth);
  if (OX_ACCEPT_WORD(p, "unit"))
    return p->ctx->unit;
  if (OX_ACCEPT_WORD(p, "dense"))
    return ox_parse_dense(p);
  if (OX_ACCEPT_WORD(p, "array"))
    return ox_parse_dense_array(p);
  if (OX_ACCEPT_WORD(p, "distinct"))
    return distinct(p);
  bool is_map = OX_ACCEPT_WORD(p, "affine_map");
  if (is_map || OX_ACCEPT_WORD(p, "strided")) {
    OxAttr *attr = !ox_expect(p, '<') ? NULL
                   : is_map           ? ox_parse_affine_map(p)
                                      : ox_parse_strided(p);
    return attr && ox_expect(p, '>') ? attr : NULL;
  }
  static const char *const refused[] = {"affine_set", "dense_resource", "sparse"};
  const char *start = p->cur;
  for (size_t i = 0; i < OX_COUNT(refused); i++)
    if (ox_parse_optional_token(p, refused[i]))
      return OX_FAIL_AT(p, start, "'%s' attributes are not supported", refused[i]), NULL;
  return ox_starts_type(p) ? OX_NODE(ox_parse_type(p)) : (ox_expected(p, "an attribute"), NULL);
}

static OxAttr *read_attr(OxParser *p) {
  const char *start = p->cur;
  size_t mark = p->items.count;
  switch (*start) {
  case '"':
    return ox_parse_string(p);
  case '{':
    return ox_parse_dict(p);
  case '@':
    return symbol(p);
  case '#':
    return ox_parse_extended(p);
  case '[':
    ox_advance(p, start + 1);
    return ox_parse_items(p, ']', ox_parse_attr) ? intern_items(p, OX_ATTR_ARRAY, mark, start)
                                                 : NULL;
  default:
    return *start == '-' || ox_is(*start, OX_CH_DIGIT) ? number(p) : keyword_attr(p);
  }
}

OxAttr *ox_parse_attr(OxParser *p) {
  OxAttr *attr = ox_nest(p) ? read_attr(p) : NULL;
  p->nesting--;
  return attr;
}
