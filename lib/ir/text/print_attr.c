// Printing types, attributes and locations. Each one's text is worked out once and then copied.
#include "ir/text/printer.h"

OxContext *ox_printer_context(const OxPrinter *p) { return p->ctx; }
void ox_print_text(OxPrinter *p, const char *text) { ox_put_text(&p->out, text); }
void ox_print_int(OxPrinter *p, int64_t value) { ox_buffer_int(&p->out, value); }

static bool is_full(const OxPrinter *p) { return p->limit && p->out.size > p->limit; }

static void put_hex(OxPrinter *p, char byte) {
  ox_put_char(&p->out, "0123456789ABCDEF"[(unsigned char)byte >> 4]);
  ox_put_char(&p->out, "0123456789ABCDEF"[byte & 15]);
}

void ox_print_string(OxPrinter *p, const char *bytes, size_t size) {
  ox_put_char(&p->out, '"');
  for (size_t i = 0, plain; i < size && !is_full(p); i = plain + 1) {
    for (plain = i; plain < size && bytes[plain] >= ' ' && bytes[plain] < 0x7f &&
                    bytes[plain] != '"' && bytes[plain] != '\\';)
      plain++;
    ox_put(&p->out, bytes + i, plain - i);
    if (plain == size)
      break;
    ox_put_char(&p->out, '\\');
    if (bytes[plain] == '\\')
      ox_put_char(&p->out, '\\');
    else
      put_hex(p, bytes[plain]);
  }
  ox_put_char(&p->out, '"');
}

void ox_print_keyword(OxPrinter *p, const OxAttr *name) {
  const char *text = ox_attr_bytes(name);
  size_t size = ox_attr_size(name);
  if (size && ox_is(*text, OX_CH_START) && ox_skip_class(text, OX_CH_NAME) == text + size)
    ox_put(&p->out, text, size);
  else
    ox_print_string(p, text, size);
}

void ox_print_symbol_name(OxPrinter *p, const OxAttr *name) {
  ox_put_char(&p->out, '@');
  ox_print_keyword(p, name);
}

void ox_print_number(OxPrinter *p, const OxAttr *number) {
  OxType *type = ox_attr_type(number);
  if (ox_attr_class(number) == OX_ATTR_FLOAT) {
    char text[48];
    OxU128 bits = (OxU128)ox_attr_word(number, 1) << 64 | ox_attr_word(number, 0);
    ox_float_spell(p->ctx, ox_type_float_format(type), bits, text);
    ox_print_text(p, text);
  } else if (ox_type_is_int(type, 1) && ox_type_sign(type) == OX_SIGNLESS) {
    ox_print_text(p, number->word ? "true" : "false");
  } else if (type && number->word >= 0 && !number->size && ox_type_width(type) <= 64) {
    ox_put_uint(&p->out, (uint64_t)number->word);
  } else {
    ox_buffer_int_attr(&p->out, number);
  }
}

static void print_parts(OxPrinter *p, const OxAttr *attr, size_t first, size_t end,
                        const char *open, const char *close) {
  ox_print_text(p, open);
  for (size_t i = first; i < end && !is_full(p); i++) {
    if (i > first)
      ox_put(&p->out, ", ", 2);
    const OxAttr *part = attr->parts[i];
    // In an array, the default types of numbers go without saying.
    if (attr->cls == OX_ATTR_ARRAY && part->cls == OX_ATTR_INTEGER &&
        part->type->cls == OX_TYPE_INTEGER && part->type->word == 64)
      ox_print_number(p, part);
    else
      ox_print_attr(p, part);
  }
  ox_print_text(p, close);
}

void ox_print_entry(OxPrinter *p, const OxAttr *name, const OxAttr *value) {
  ox_print_keyword(p, name);
  if (value->cls == OX_ATTR_UNIT)
    return;
  ox_put(&p->out, " = ", 3);
  ox_print_attr(p, value);
}

// ---- Dense data ----

static void print_element(OxPrinter *p, const OxAttr *attr, size_t index) {
  const OxAttr *element = ox_attr_at(attr, index);
  if (ox_attr_class(element) != OX_ATTR_ARRAY) {
    ox_print_number(p, element);
    return;
  }
  for (size_t i = 0; i < 2; i++) { // a complex number
    ox_put_char(&p->out, i ? ',' : '(');
    ox_print_number(p, element->parts[i]);
  }
  ox_put_char(&p->out, ')');
}

static void print_lists(OxPrinter *p, const OxAttr *attr, size_t dim, size_t *next) {
  const OxType *type = ox_attr_type(attr);
  if (dim == ox_type_rank(type)) {
    print_element(p, attr, (*next)++);
    return;
  }
  ox_put_char(&p->out, '[');
  for (int64_t i = 0; i < ox_type_dim(type, dim) && !is_full(p); i++) {
    ox_print_text(p, i ? ", " : "");
    print_lists(p, attr, dim + 1, next);
  }
  ox_put_char(&p->out, ']');
}

void ox_print_elements(OxPrinter *p, const OxAttr *attr) {
  ox_put_text(&p->out, "dense<");
  if (ox_attr_is_splat(attr)) {
    print_element(p, attr, 0);
  } else if (attr->word > 100 && !ox_type_is_int(ox_type_element(ox_attr_type(attr)), 1)) {
    ox_print_text(p, "\"0x");
    for (size_t i = 0; i < attr->size && !is_full(p); i++)
      put_hex(p, ((const char *)attr->data)[i]);
    ox_put_char(&p->out, '"');
  } else if (attr->word) {
    print_lists(p, attr, 0, &(size_t){0});
  }
  ox_put_char(&p->out, '>');
}

// ---- Locations ----

static void print_position(OxPrinter *p, const uint32_t range[4]) {
  for (size_t i = 0; i < 2; i++) {
    ox_put_char(&p->out, ':');
    ox_put_uint(&p->out, range[i]);
  }
  if (range[2] != range[0])
    ox_buffer_format(&p->out, " to %u:%u", range[2], range[3]);
  else if (range[3] != range[1])
    ox_buffer_format(&p->out, " to :%u", range[3]);
}

static void spell_location(OxPrinter *p, const OxAttr *loc);

static inline void print_location(OxPrinter *p, const OxAttr *loc) {
  if (!ox_print_alias(p, loc))
    spell_location(p, loc);
}

static void spell_location(OxPrinter *p, const OxAttr *loc) {
  if (is_full(p))
    return;
  if (loc->cls == OX_LOC_UNKNOWN) {
    ox_put_text(&p->out, "unknown");
  } else if (loc->cls == OX_LOC_FILE) {
    ox_print_attr(p, loc->parts[0]);
    print_position(p, loc->data);
  } else if (loc->cls == OX_LOC_NAMED) {
    ox_print_attr(p, loc->parts[0]);
    if (loc->parts[1]->cls == OX_LOC_UNKNOWN)
      return;
    ox_put_char(&p->out, '(');
    print_location(p, loc->parts[1]);
    ox_put_char(&p->out, ')');
  } else if (loc->cls == OX_LOC_CALL_SITE) {
    ox_put_text(&p->out, "callsite(");
    print_location(p, loc->parts[0]);
    ox_put_text(&p->out, " at ");
    print_location(p, loc->parts[1]);
    ox_put_char(&p->out, ')');
  } else {
    ox_put_text(&p->out, "fused");
    if (loc->parts[0]) {
      ox_put_char(&p->out, '<');
      ox_print_attr(p, loc->parts[0]);
      ox_put_char(&p->out, '>');
    }
    ox_put_char(&p->out, '[');
    for (size_t i = 1; i < loc->count; i++) {
      if (i > 1)
        ox_put_text(&p->out, ", ");
      print_location(p, loc->parts[i]);
    }
    ox_put_char(&p->out, ']');
  }
}

void ox_print_loc(OxPrinter *p, OxLoc loc) {
  const char *file;
  unsigned line, column;
  ox_put_text(&p->out, " loc(");
  if (ox_loc_is_explicit(loc)) {
    print_location(p, (const OxAttr *)(uintptr_t)loc);
  } else if (ox_loc_position(p->ctx, loc, &file, &line, &column)) {
    ox_print_string(p, file, strlen(file));
    print_position(p, (uint32_t[]){line, column, line, column});
  } else {
    ox_put_text(&p->out, "unknown");
  }
  ox_put_char(&p->out, ')');
}

// ---- Dialects' types and attributes ----

void ox_print_enum_case(OxPrinter *p, const OxAttrKind *kind, int64_t value) {
  const char *quote = kind->enum_def.quoted ? "\"" : "", *separator = "";
  for (size_t i = 0; i < kind->case_count; i++)
    if (kind->cases[i].value == value) {
      quote = strchr(kind->cases[i].keyword, '-') ? "\"" : quote; // it is no identifier
      ox_print_text(p, quote);
      ox_print_text(p, kind->cases[i].keyword);
      ox_print_text(p, quote);
      return;
    }
  for (size_t i = 0; kind->enum_def.separator && i < kind->case_count; i++) {
    int64_t bits = kind->cases[i].value;
    if (bits && (value & bits) == bits) {
      ox_buffer_format(&p->out, "%s%s%s%s", separator, quote, kind->cases[i].keyword, quote);
      separator = kind->enum_def.separator;
      value &= ~bits;
    }
  }
}

void ox_print_enum(OxPrinter *p, const char *name, int64_t value) {
  const OxAttrKind *kind = ox_require_attr_kind(p->ctx, OX_SPACE_ATTR, name);
  if (kind)
    ox_print_enum_case(p, kind, value);
}

void ox_print_body(OxPrinter *p, const OxAttr *attr) {
  const OxAttrKind *kind = attr->kind;
  if (kind->is_enum) {
    ox_put_char(&p->out, kind->enum_def.angled ? '<' : ' ');
    ox_print_enum_case(p, kind, attr->word);
    ox_print_text(p, kind->enum_def.angled ? ">" : "");
  } else if (kind->def.print) {
    kind->def.print(p, (OxAttr *)attr);
  } else {
    ox_print_syntax(p, kind->syntax, NULL, kind->slots, attr->parts);
  }
}

static void print_dialect(OxPrinter *p, const OxAttr *attr) {
  ox_put_char(&p->out, attr->kind->is_type ? '!' : '#');
  size_t dot = p->out.size + strlen(attr->kind->dialect->def.name);
  ox_print_text(p, attr->kind->def.name);
  size_t body = p->out.size;
  ox_print_body(p, attr);
  char *text = p->out.data;
  if (p->out.size > body && (text[body] != '<' || text[p->out.size - 1] != '>')) {
    text[dot] = '<';
    ox_put_char(&p->out, '>');
  }
}

void ox_print_type_in(OxPrinter *p, const OxType *type, const char *dialect) {
  const OxAttr *node = OX_NODE(type);
  if (!node || !node->kind || node->flags & OX_NODE_ALIASED ||
      strcmp(node->kind->dialect->def.name, dialect) != 0) {
    ox_print_type(p, type);
  } else if (!is_full(p)) {
    ox_print_text(p, node->kind->mnemonic);
    ox_print_body(p, node);
  }
}

// ---- Anything ----

static void spell_type(OxPrinter *p, const OxAttr *node) {
  const OxType *type = (const OxType *)node;
  size_t inputs = ox_type_input_count(type);
  switch (node->cls) {
  case OX_TYPE_INTEGER:
    ox_print_text(p, (const char *[]){"i", "si", "ui"}[ox_type_sign(type)]);
    ox_put_uint(&p->out, ox_type_width(type));
    break;
  case OX_TYPE_FLOAT:
    ox_print_text(p, ox_float_info[ox_type_float_format(type)].name);
    break;
  case OX_TYPE_FUNCTION: {
    bool bare = node->count == inputs + 1 && node->parts[inputs]->cls != OX_TYPE_FUNCTION;
    print_parts(p, node, 0, inputs, "(", ") -> ");
    print_parts(p, node, inputs, node->count, bare ? "" : "(", bare ? "" : ")");
    break;
  }
  case OX_TYPE_VECTOR:
  case OX_TYPE_TENSOR:
    ox_print_text(p, node->cls == OX_TYPE_VECTOR ? "vector<" : "tensor<");
    for (size_t i = 0; i < ox_type_rank(type); i++) {
      if (ox_type_dim(type, i) < 0)
        ox_put_char(&p->out, '?');
      else
        ox_print_int(p, ox_type_dim(type, i));
      ox_put_char(&p->out, 'x');
    }
    print_parts(p, node, 0, node->count, "", ">"); // the element, and a tensor's encoding
    break;
  case OX_TYPE_TUPLE:
  case OX_TYPE_COMPLEX:
    print_parts(p, node, 0, node->count, node->cls == OX_TYPE_TUPLE ? "tuple<" : "complex<", ">");
    break;
  default:
    ox_print_text(p, node->cls == OX_TYPE_INDEX ? "index" : "none");
  }
}

void ox_spell(OxPrinter *p, const OxAttr *attr) {
  switch (attr->cls) {
  case OX_ATTR_UNIT:
    ox_put_text(&p->out, "unit");
    break;
  case OX_ATTR_INTEGER:
  case OX_ATTR_FLOAT:
    ox_print_number(p, attr);
    if (attr->type->word != 1) { // `true` and `false` need no type
      ox_put(&p->out, " : ", 3);
      ox_print_attr(p, attr->type);
    }
    break;
  case OX_ATTR_STRING:
    ox_print_string(p, attr->data, attr->size);
    break;
  case OX_ATTR_ARRAY:
    print_parts(p, attr, 0, attr->count, "[", "]");
    break;
  case OX_ATTR_DICT:
    ox_put_char(&p->out, '{');
    for (size_t i = 0; i < attr->count && !is_full(p); i += 2) {
      ox_print_text(p, i ? ", " : "");
      ox_print_entry(p, attr->parts[i], attr->parts[i + 1]);
    }
    ox_put_char(&p->out, '}');
    break;
  case OX_ATTR_SYMBOL:
    for (size_t i = 0; i < attr->count; i++) {
      ox_print_text(p, i ? "::" : "");
      ox_print_symbol_name(p, attr->parts[i]);
    }
    break;
  case OX_ATTR_DENSE:
    ox_print_elements(p, attr);
    ox_put_text(&p->out, " : ");
    ox_print_attr(p, attr->type);
    break;
  case OX_ATTR_DENSE_ARRAY:
    ox_put_text(&p->out, "array<");
    ox_print_attr(p, attr->type);
    for (size_t i = 0; i < (size_t)attr->word && !is_full(p); i++) {
      ox_print_text(p, i ? ", " : ": ");
      print_element(p, attr, i);
    }
    ox_put_char(&p->out, '>');
    break;
  case OX_ATTR_DISTINCT:
    ox_put_text(&p->out, "distinct[");
    ox_print_int(p, p->aliases && attr->id < p->aliases->id_count
                        ? p->aliases->by_id[attr->id].number
                        : attr->word);
    print_parts(p, attr, 0, attr->parts[0]->cls != OX_ATTR_UNIT, "]<", ">");
    break;
  case OX_TYPE_MEMREF:
  case OX_TYPE_UNRANKED_MEMREF:
  case OX_ATTR_STRIDED:
  case OX_ATTR_AFFINE_MAP:
    ox_spell_memref(p, attr);
    break;
  case OX_TYPE_OPAQUE:
  case OX_ATTR_OPAQUE:
    ox_put(&p->out, attr->data, attr->size);
    break;
  case OX_TYPE_DIALECT:
  case OX_ATTR_DIALECT:
    print_dialect(p, attr);
    break;
  default:
    if (attr->cls < OX_ATTR_UNIT) {
      spell_type(p, attr);
      break;
    }
    ox_put_text(&p->out, "loc(");
    spell_location(p, attr);
    ox_put_char(&p->out, ')');
  }
}

OxPiece ox_keep_piece(OxPrinter *p, size_t start) {
  OxPiece piece = {(uint32_t)p->spellings.size, (uint32_t)(p->out.size - start)};
  if (piece.size > 1 << 16 || p->spellings.size > 1 << 26)
    return (OxPiece){0};
  ox_room(&p->spellings, piece.size + 32);
  if (piece.size)
    ox_put(&p->spellings, p->out.data + start, piece.size);
  return piece;
}

static inline OxAttrPiece *piece_for(const OxPrinter *p, const OxAttr *attr) {
  return &p->pieces[(uintptr_t)attr * 0x9e3779b97f4a7c15U >> 40 & p->dict_mask];
}

static OX_NOINLINE void print_new(OxPrinter *p, const OxAttr *attr) {
  size_t start = p->out.size;
  if (!attr) {
    ox_put_text(&p->out, "<<NULL>>");
  } else if (is_full(p)) {
    return;
  } else if (attr->flags & OX_NODE_IDENTIFIED) {
    ox_buffer_format(&p->out, "!%s", attr->kind->def.name);
    print_parts(p, attr, 0, 1, "<", ">");
  } else {
    ox_spell(p, attr);
    // Its spelling may change as more aliases are defined. Most strings are names that come once.
    if (!p->pieces || (attr->flags & OX_NODE_HAS_ALIAS && p->aliases_ready < p->aliases->count))
      return;
    OxAttrPiece *known = piece_for(p, attr);
    *known = (OxAttrPiece){attr, known->attr == attr || attr->cls != OX_ATTR_STRING
                                     ? ox_keep_piece(p, start)
                                     : (OxPiece){0}};
  }
}

void ox_print_attr(OxPrinter *p, const OxAttr *attr) {
  const OxAttrPiece *known = p->pieces ? piece_for(p, attr) : NULL;
  if (OX_LIKELY(known && known->attr == attr && known->piece.size))
    ox_put_padded(&p->out, p->spellings.data + known->piece.offset, known->piece.size);
  else if (!attr || !ox_print_alias(p, attr))
    print_new(p, attr);
}

void ox_print_type(OxPrinter *p, const OxType *type) { ox_print_attr(p, OX_NODE(type)); }

typedef struct Brief {
  const OxAttr *attr;
  const char *text;
} Brief;

static bool spell_briefly(void *data) {
  Brief *brief = data;
  OxContext *ctx = brief->attr->ctx;
  OxPrinter p = {.out = {.ctx = ctx}, .ctx = ctx, .limit = 400};
  ox_print_attr(&p, brief->attr);
  if (is_full(&p)) {
    p.out.size = p.limit;
    ox_print_text(&p, "...");
  }
  brief->text = ox_bytes_attr(ctx, p.out.data, p.out.size)->data;
  ox_buffer_free(&p.out);
  return true;
}

const char *ox_attr_str(const OxAttr *attr) {
  Brief brief = {attr, "<<NULL>>"};
  if (attr)
    ox_protect_step(attr->ctx, spell_briefly, &brief);
  return brief.text;
}

typedef struct Whole {
  OxPrinter printer;
  const OxAttr *attr;
} Whole;

static bool spell_whole(void *data) {
  Whole *whole = data;
  ox_print_attr(&whole->printer, whole->attr);
  return !is_full(&whole->printer) ||
         ox_error(whole->attr->ctx, OX_UNKNOWN_LOC, "the text of an attribute is too long");
}

bool ox_buffer_attr(OxBuffer *out, const OxAttr *attr) {
  Whole whole = {{.out = *out, .ctx = attr->ctx, .limit = out->size + (256 << 20)}, attr};
  bool ok = ox_protect(attr->ctx, spell_whole, &whole);
  whole.printer.out.size = ok ? whole.printer.out.size : out->size;
  *out = whole.printer.out;
  return ok;
}
