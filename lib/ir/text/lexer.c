// Tokens, parse errors, and the cache of spellings that were read before.
#include "ir/text/parser.h"

#include <stdio.h>

enum {
  LETTER = OX_CH_START | OX_CH_NAME | OX_CH_SUFFIX,
  DIGIT = OX_CH_NAME | OX_CH_SUFFIX | OX_CH_DIGIT | OX_CH_HEX,
};

__extension__ const unsigned char ox_char_classes[256] = {
    ['a' ... 'f'] = LETTER | OX_CH_HEX,
    ['g' ... 'z'] = LETTER,
    ['A' ... 'F'] = LETTER | OX_CH_HEX,
    ['G' ... 'Z'] = LETTER,
    ['0' ... '9'] = DIGIT,
    ['_'] = LETTER,
    ['$'] = OX_CH_NAME | OX_CH_SUFFIX,
    ['.'] = OX_CH_NAME | OX_CH_SUFFIX,
    ['-'] = OX_CH_SUFFIX,
};

const char *ox_skip_blank(const char *at) {
  for (;;) {
    if (*at == '\n') {
      uint64_t others = ox_load64(++at) ^ 0x2020202020202020U;
      at += others ? __builtin_ctzll(others) / 8 : 8;
    } else if (*at == ' ' || *at == '\t' || *at == '\r') {
      at++;
    } else if (at[0] == '/' && at[1] == '/') {
      at += strcspn(at, "\n\r");
    } else {
      return at;
    }
  }
}

OxContext *ox_parser_context(const OxParser *p) { return p->ctx; }
OxArena *ox_parser_arena(const OxParser *p) { return p->arena; }
OxLoc ox_parser_loc(const OxParser *p) { return ox_loc_at(p, p->cur); }
char ox_parser_peek(const OxParser *p) { return *p->cur; }

// ---- Errors ----

bool ox_parse_error_at(OxParser *p, OxLoc loc, const char *format, ...) {
  va_list args;
  va_start(args, format);
  if (!ox_failed(p))
    ox_vreport(p->ctx, OX_ERROR, loc, NULL, format, args);
  va_end(args);
  return false;
}

bool ox_parse_error(OxParser *p, const char *format, ...) {
  va_list args;
  va_start(args, format);
  if (!ox_failed(p))
    ox_vreport(p->ctx, OX_ERROR, ox_parser_loc(p), NULL, format, args);
  va_end(args);
  return false;
}

bool ox_expected(OxParser *p, const char *what) {
  const char *at = p->cur;
  unsigned char next = (unsigned char)*at;
  if (at != p->end && (next < ' ' || next >= 0x7f))
    return ox_parse_error(p, "expected %s, not the byte 0x%02X%s", what, next,
                          next >= 0x80 ? "; outside quotes and comments only ASCII is allowed"
                                       : "");
  // Something missing at the end of a line is shown there, not at the next line's start.
  if (p->last_end > p->text && p->last_end < at &&
      memchr(p->last_end, '\n', (size_t)(at - p->last_end)))
    return OX_FAIL_AT(p, p->last_end, "expected %s", what);
  if (at == p->end)
    return ox_parse_error(p, "expected %s, but the text ends", what);
  const char *end =
      ox_is(*at, OX_CH_NAME) || strchr("%^#!@", *at) ? ox_skip_class(at + 1, OX_CH_NAME) : at + 1;
  return ox_parse_error(p, "expected %s, not '%.*s'", what, ox_shown(at, end), at);
}

bool ox_expected_token(OxParser *p, const char *token, size_t size) {
  char quoted[80];
  snprintf(quoted, sizeof quoted, "'%.*s'", (int)size, token);
  return ox_expected(p, quoted);
}

// ---- Words and strings ----

bool ox_parse_optional_token(OxParser *p, const char *token) {
  if (*p->cur != *token || !*token)
    return false;
  size_t size = strlen(token);
  return ox_accept_text(p, token, size, *token != '.' && ox_is(token[size - 1], OX_CH_NAME));
}

bool ox_parse_token(OxParser *p, const char *token) {
  return ox_parse_optional_token(p, token) || ox_expected_token(p, token, strlen(token));
}

bool ox_parse_times(OxParser *p) { return ox_expect(p, 'x'); }

OxAttr *ox_parse_keyword(OxParser *p) {
  const char *start = p->cur;
  if (!ox_is(*start, OX_CH_START))
    return ox_expected(p, "a name"), NULL;
  ox_advance(p, ox_skip_class(start, OX_CH_NAME));
  return ox_bytes_attr(p->ctx, start, (size_t)(p->last_end - start));
}

// The closing quote of the string whose text starts at `at`.
static const char *string_end(OxParser *p, const char *at) {
  for (const char *start = at - 1;; at += 2) {
    at += strcspn(at, "\"\\\n\r");
    if (*at == '"')
      return at;
    if (*at != '\\' || !at[1])
      return OX_FAIL_AT(p, start, "the string does not end on its line"), NULL;
  }
}

OxAttr *ox_parse_string(OxParser *p) {
  if (*p->cur != '"')
    return ox_expected(p, "a string"), NULL;
  const char *at = p->cur + 1, *end = string_end(p, at);
  if (!end)
    return NULL;
  ox_advance(p, end + 1);
  if (!memchr(at, '\\', (size_t)(end - at)))
    return ox_recent_string(p, at, (size_t)(end - at));
  char *bytes = ox_alloc(p->ctx, (size_t)(end - at)), *to = bytes;
  for (; at < end; at++) {
    if (*at != '\\') {
      *to++ = *at;
    } else if (strchr("\"\\nt", *++at)) {
      *to++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
    } else if (ox_is(at[0], OX_CH_HEX) && ox_is(at[1], OX_CH_HEX)) {
      *to++ = (char)(ox_digit_value(at[0]) * 16 + ox_digit_value(at[1]));
      at++;
    } else {
      OX_FAIL_AT(p, at - 1, "unknown escape: write \\\\, \\\", \\n, \\t or two hex digits");
      break;
    }
  }
  OxAttr *string = at == end ? ox_bytes_attr(p->ctx, bytes, (size_t)(to - bytes)) : NULL;
  ox_free(p->ctx, bytes);
  return string;
}

OxAttr *ox_parse_optional_label(OxParser *p) {
  const char *start = p->cur, *end = p->last_end;
  OxAttr *name = *start == '"'                ? ox_parse_string(p)
                 : ox_is(*start, OX_CH_START) ? ox_parse_keyword(p)
                                              : NULL;
  if (name && ox_accept(p, ':'))
    return name;
  p->cur = start;
  p->last_end = end;
  return NULL;
}

OxAttr *ox_parse_symbol_name(OxParser *p) {
  if (*p->cur != '@')
    return ox_expected(p, "a symbol such as @name"), NULL;
  p->last_end = ++p->cur;
  return *p->cur == '"' ? ox_parse_string(p) : ox_parse_keyword(p);
}

const char *ox_skip_brackets(OxParser *p, const char *at) {
  const char *start = at;
  for (size_t depth = 0; at && *(at += strcspn(at, "<>()[]{}\"")); at += at != NULL) {
    if (*at == '"')
      at = string_end(p, at + 1);
    else if (strchr("<([{", *at))
      depth++;
    else if ((*at != '>' || at[-1] != '-') && --depth == 0)
      return at + 1;
  }
  return OX_FAIL_AT(p, start, "this '%c' is never closed", *start), NULL;
}

// ---- Numbers ----

bool ox_lex_number(OxParser *p, OxNumber *n) {
  *n = (OxNumber){.start = p->cur, .base = 10};
  n->negative = ox_accept(p, '-');
  const char *at = n->digits = p->cur;
  if (!ox_is(*at, OX_CH_DIGIT))
    return ox_expected(p, "a number");
  if (at[0] == '0' && at[1] == 'x' && ox_is(at[2], OX_CH_HEX)) {
    n->base = 16;
    at = ox_skip_class(n->digits += 2, OX_CH_HEX);
  } else if (*(at = ox_skip_class(at, OX_CH_DIGIT)) == '.') {
    n->fraction = true;
    at = ox_skip_class(at + 1, OX_CH_DIGIT);
    const char *power = at + 1 + (at[1] == '+' || at[1] == '-');
    if ((*at | 32) == 'e' && ox_is(*power, OX_CH_DIGIT))
      at = ox_skip_class(power, OX_CH_DIGIT);
  }
  n->count = (size_t)(at - n->digits);
  ox_advance(p, at);
  return n->count <= OX_MAX_LITERAL_DIGITS ||
         OX_FAIL_AT(p, n->start, "the number has more digits than the limit of %d",
                    OX_MAX_LITERAL_DIGITS);
}

static OxAttr *float_attr(OxParser *p, const OxNumber *n, OxType *type) {
  unsigned width = ox_type_width(type);
  uint64_t words[2];
  if (n->base == 16) {
    OxType *bits_type = ox_int_type(p->ctx, width, OX_UNSIGNED);
    OxAttr *bits = ox_int_from_digits(p->ctx, bits_type, false, 16, n->digits, n->count);
    if (!bits || n->negative)
      return OX_FAIL_AT(p, n->start, "a float in hex is its %u bits, with no sign", width), NULL;
    words[0] = ox_attr_word(bits, 0);
    words[1] = ox_attr_word(bits, 1);
  } else {
    OxFloatFormat format = ox_type_float_format(type);
    if (n->negative && !ox_float_info[format].fraction_bits)
      return OX_FAIL_AT(p, n->start, "%s has no negative values", ox_type_str(type)), NULL;
    OxU128 bits = ox_float_from_decimal(p->ctx, format, n->digits);
    if (bits || ox_float_info[format].specials != OX_NAN_SIGN_ONLY) // where -0 would be the NaN
      bits |= (OxU128)n->negative << (width - 1);
    words[0] = (uint64_t)bits;
    words[1] = (uint64_t)(bits >> 64);
  }
  return ox_bits_attr(p->ctx, type, words, 2);
}

OxAttr *ox_number_attr(OxParser *p, const OxNumber *n, OxType *type) {
  OxFloatFormat format = ox_type_float_format(type);
  ox_blame(p, n->start);
  if (!ox_type_width(type) && ox_type_class(type) != OX_TYPE_INTEGER)
    return OX_FAIL_AT(p, n->start, "a number cannot have the type %s", ox_type_str(type)), NULL;
  if (format != OX_NOT_FLOAT)
    return float_attr(p, n, type);
  if (n->fraction)
    return OX_FAIL_AT(p, n->start, "expected an integer, for %s", ox_type_str(type)), NULL;
  OxAttr *attr = ox_int_from_digits(p->ctx, type, n->negative, n->base, n->digits, n->count);
  if (!attr)
    OX_FAIL_AT(p, n->start, "the integer is out of range for %s", ox_type_str(type));
  return attr;
}

// Steps over a decimal number of a few digits, if that is next.
static inline bool accept_small(OxParser *p, uint32_t *number) {
  const char *end = ox_short_number(p->cur, number);
  if (end == p->cur || ox_is(*end, OX_CH_NAME))
    return false;
  ox_advance(p, end);
  return true;
}

OxAttr *ox_parse_number(OxParser *p, OxType *type) {
  uint32_t small;
  if (ox_type_class(type) == OX_TYPE_INTEGER && ox_type_width(type) >= 32 &&
      accept_small(p, &small))
    return ox_intern(p->ctx, &(OxNodeKey){OX_ATTR_INTEGER, .type = type, .word = small});
  if (ox_type_is_int(type, 1)) {
    bool value = ox_parse_optional_token(p, "true");
    if (value || ox_parse_optional_token(p, "false"))
      return ox_int_attr(p->ctx, type, value);
  }
  OxNumber number;
  return type && ox_lex_number(p, &number) ? ox_number_attr(p, &number, type) : NULL;
}

bool ox_parse_int(OxParser *p, int64_t *value) {
  uint32_t small;
  if (accept_small(p, &small))
    return *value = small, true;
  OxNumber n;
  if (!ox_lex_number(p, &n))
    return false;
  OxU128 size = 0;
  for (size_t i = 0; !n.fraction && i < n.count && size <= UINT64_MAX; i++)
    size = size * n.base + ox_digit_value(n.digits[i]);
  *value = (int64_t)(n.negative ? -(uint64_t)size : (uint64_t)size);
  return (!n.fraction && size <= (OxU128)INT64_MAX + n.negative) ||
         OX_FAIL_AT(p, n.start, "expected an integer that fits 64 signed bits");
}

// ---- Spellings ----
//
// Real files repeat the same types and dictionaries thousands of times. A spelling that ends with
// its closing bracket means the same wherever it stands, so one comparison replaces its parse.

OxSpelling *ox_spelling_for_name(OxParser *p, const char *end) {
  if (!p->spellings)
    return NULL;
  return &p->spellings[ox_hash_bytes(0, p->cur, (size_t)(end - p->cur)) & p->spelling_mask];
}

OxSpelling *ox_spelling_for(OxParser *p, char closer) {
  size_t most = OX_MIN((size_t)(p->end - p->cur), 512U);
  const char *end = memchr(p->cur, closer, most);
  return ox_spelling_for_name(p, end ? end : p->cur + most);
}

OxAttr *ox_recall(OxParser *p, OxSpelling *entries, size_t exact_size) {
  for (OxSpelling *s = entries; entries && s < entries + 2; s++) {
    bool fits = exact_size ? s->size == exact_size
                           : s->attr && s->size <= (size_t)(p->end - p->cur) &&
                                 !ox_is(s->text[s->size - 1], OX_CH_SUFFIX);
    if (fits && memcmp(s->text, p->cur, s->size) == 0) {
      s->text = p->cur;
      ox_advance(p, p->cur + s->size);
      return s->attr;
    }
  }
  return NULL;
}

void ox_remember(OxParser *p, OxSpelling *entries, const char *start, OxAttr *attr) {
  if (!entries || !attr)
    return;
  entries[1] = entries[0];
  entries[0] = (OxSpelling){start, (size_t)(p->last_end - start), attr};
}
