// Cuts PTX text into statements, tokens and declarations. ptx.h says what it guarantees.
#include "ptx/ptx.h"

// ---- Tokens ----

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Digits, letters, `_`, `$` and `%`.
static bool is_word(char c) {
  static const uint64_t set[4] = {0x03ff003000000000, 0x07fffffe87fffffe};
  return set[(unsigned char)c / 64] >> (unsigned char)c % 64 & 1;
}

static const char *skip_blanks(const char *at, const char *end) {
  for (;;) {
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
      at++;
    if (end - at < 2 || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
      return at;
    const char *closer = at[1] == '/' ? "\n" : "*/";
    const char *close = memmem(at + 2, (size_t)(end - at - 2), closer, strlen(closer));
    at = close ? close + strlen(closer) : end;
  }
}

// An opcode keeps its modifiers, but directives may touch, as in `.reg.b32`.
static const char *skip_word(const char *start, const char *end) {
  bool decimal = is_digit(*start) && !(end - start > 1 && strchr("xXfFdD", start[1]));
  const char *at = start + 1;
  for (; at < end; at++) {
    if (*at == ':' && end - at > 1 && at[1] == ':')
      at++;
    else if (!is_word(*at) && !(*at == '.' && *start != '.') &&
             !(decimal && (*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e'))
      break;
  }
  return at;
}

OxSpan ox_ptx_token(OxSpan *text) {
  if (!text->size)
    return *text;
  const char *end = ox_span_end(*text), *start = skip_blanks(text->data, end), *at = start;
  if (at < end && (is_word(*at) || *at == '.')) {
    at = skip_word(at, end);
  } else if (at < end && *at++ == '"') {
    while (at < end && *at != '"' && *at != '\n')
      at += 1 + (*at == '\\' && end - at > 1);
    at += at < end && *at == '"';
  }
  *text = ox_span_between(at, end);
  return ox_span_between(start, at);
}

bool ox_ptx_take(OxSpan *text, const char *token) {
  OxSpan rest = *text;
  bool found = ox_span_is(ox_ptx_token(&rest), token);
  *text = found ? rest : *text;
  return found;
}

// The next token that may be a bracket or a stop. It passes over those before it quickly, and adds
// them to `all`.
static OxSpan next_mark(OxSpan *text, OxSpan *all, char other) {
  const char *at = text->data, *end = ox_span_end(*text), *last = NULL;
  for (; at < end && (is_word(*at) || *at == ' ' || *at == '.' || *at == other); at++)
    last = *at == ' ' ? last : at;
  all->size = last ? (size_t)(last + 1 - all->data) : all->size;
  *text = ox_span_between(at, end);
  return ox_ptx_token(text);
}

// Takes off tokens until one of the characters `stops` stands outside all brackets, and gives them.
// The stop is taken too, and left in `*stop`; at the end of the text that is 0.
static OxSpan take_until(OxSpan *text, const char *stops, char *stop) {
  OxSpan token = ox_ptx_token(text), all = {token.data};
  for (size_t depth = 0; token.size; token = next_mark(text, &all, *stops == ',' ? ' ' : ',')) {
    char c = *token.data;
    if (!depth && c && !is_word(c) && strchr(stops, c))
      break;
    depth += c == '(' || c == '[' || c == '{';
    depth -= depth && (c == ')' || c == ']' || c == '}');
    all = ox_span_between(all.data, ox_span_end(token));
  }
  *stop = token.size ? *token.data : 0;
  return all;
}

OxSpan ox_ptx_item(OxSpan *text) { return take_until(text, ",", &(char){0}); }

OxSpan ox_ptx_brackets(OxSpan *text, const char *open) {
  return ox_ptx_take(text, open) ? take_until(text, ")]}", &(char){0}) : (OxSpan){0};
}

bool ox_ptx_integer(OxSpan token, uint64_t *value) {
  token.size -= token.size && token.data[token.size - 1] == 'U';
  if (!token.size || !is_digit(*token.data))
    return false;
  int mark = token.size > 2 && *token.data == '0' ? token.data[1] | 0x20 : 0;
  unsigned base = mark == 'x' ? 16 : mark == 'b' ? 2 : *token.data == '0' ? 8 : 10;
  *value = 0;
  for (size_t i = base == 16 || base == 2 ? 2 : 0; i < token.size; i++) {
    char c = token.data[i];
    unsigned digit = is_digit(c) ? (unsigned)(c - '0') : (unsigned)(c | 0x20) - 'a' + 10;
    if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
        __builtin_add_overflow(*value, digit, value))
      return false;
  }
  return true;
}

// ---- Statements ----

// These end with their line, or where the next directive begins.
static OxSpan take_line(OxSpan *text, OxSpan name) {
  const char *end = memchr(text->data, '\n', text->size), *start = text->data, *last = start;
  end = end ? end : ox_span_end(*text);
  for (OxSpan rest = *text, token; (token = ox_ptx_token(&rest)).size && token.data < end;) {
    if (*token.data == '.' && !ox_span_is(name, ".loc"))
      break;
    last = rest.data;
  }
  *text = ox_span_between(last, ox_span_end(*text));
  return ox_span_between(start, last);
}

// A `.pragma` among a function's directives has a `;` of its own.
static void take_header(OxSpan *text, OxPtxStatement *s) {
  char stop;
  OxSpan part = s->rest = take_until(text, "{;", &stop);
  while (stop == ';' && ox_span_ends(part, "\""))
    part = take_until(text, "{;", &stop);
  s->rest = ox_span_between(s->rest.data, ox_span_end(part));
  s->is_closed = stop;
  if (stop == '{')
    *text = ox_span_between(text->data - 1, ox_span_end(*text));
}

static void take_to_semicolon(OxSpan *text, OxPtxStatement *s) {
  char stop;
  s->rest = take_until(text, ";", &stop);
  s->is_closed = stop;
}

static void take_directive(OxSpan *text, OxPtxStatement *s) {
  while (ox_word_index(".visible .extern .weak .common", s->name) >= 0) {
    s->prefix = s->name;
    s->name = ox_ptx_token(text);
  }
  s->kind = OX_PTX_DIRECTIVE;
  if (ox_word_index(".loc .file .version .target .address_size #", s->name) >= 0) {
    s->rest = take_line(text, s->name);
  } else if (ox_span_is(s->name, ".section")) {
    s->rest = take_until(text, "{", &(char){0});
    take_until(text, "}", &(char){0});
  } else if (ox_span_is(s->name, ".entry") || ox_span_is(s->name, ".func")) {
    s->kind = OX_PTX_FUNCTION;
    take_header(text, s);
  } else {
    if (ox_word_index(".reg .param .local .shared .global .const .tex", s->name) >= 0)
      s->kind = OX_PTX_VARIABLE;
    take_to_semicolon(text, s);
  }
}

bool ox_ptx_next(OxSpan *text, OxPtxStatement *s) {
  OxSpan first = ox_ptx_token(text);
  if (!first.size)
    return false;
  *s = (OxPtxStatement){OX_PTX_INSTRUCTION, .prefix = {first.data}, .name = first,
                        .rest = {text->data}, .is_closed = true};
  if (*first.data == '{' || *first.data == '}') {
    s->kind = *first.data == '{' ? OX_PTX_OPEN : OX_PTX_CLOSE;
  } else if (*first.data == '.' || *first.data == '#') {
    take_directive(text, s);
  } else if (*first.data == ';') {
    s->kind = OX_PTX_DIRECTIVE;
  } else if (ox_ptx_take(text, ":")) {
    s->kind = OX_PTX_LABEL;
  } else {
    if (*first.data == '@') {
      ox_ptx_take(text, "!");
      s->prefix = ox_span_between(first.data, ox_span_end(ox_ptx_token(text)));
      s->name = ox_ptx_token(text);
    }
    take_to_semicolon(text, s);
  }
  s->text = ox_span_between(first.data, text->data);
  return true;
}

// ---- Declarations ----

unsigned ox_ptx_type_bytes(OxSpan type) {
  static const char *const by_size[] = {".b8 .u8 .s8 .pred", ".b16 .u16 .s16 .f16 .bf16",
                                        ".b32 .u32 .s32 .f32 .f16x2 .bf16x2", ".b64 .u64 .s64 .f64",
                                        ".b128"};
  for (unsigned i = 0; i < OX_COUNT(by_size); i++)
    if (ox_word_index(by_size[i], type) >= 0)
      return 1U << i;
  return 0;
}

static uint64_t take_number(OxSpan *text) {
  uint64_t value;
  return ox_ptx_integer(ox_ptx_token(text), &value) ? value : 0;
}

// The alignment after `.ptr` is that of what it points to.
static void take_qualifier(OxSpan *text, OxSpan word, OxPtxVariable *v) {
  if (ox_span_is(word, ".align")) {
    uint64_t align = take_number(text);
    v->align = v->is_pointer ? v->align : align;
  } else if (ox_span_is(word, ".ptr")) {
    v->is_pointer = true;
  } else if (ox_word_index(".v2 .v4 .v8", word) >= 0) {
    v->lanes = (uint64_t)(word.data[2] - '0');
  } else if (ox_word_index(".reg .param .local .shared .global .const .tex", word) >= 0) {
    *(v->is_pointer ? &v->pointee_space : &v->space) = word;
  } else if (!ox_ptx_brackets(text, "(").data) { // those are an `.attribute`'s
    v->type = word;
  }
}

bool ox_ptx_variable(OxSpan *list, OxPtxVariable *v) {
  OxSpan text = ox_ptx_item(list), word = ox_ptx_token(&text);
  if (word.size && *word.data == '.')
    *v = (OxPtxVariable){.space = v->space, .lanes = 1};
  for (; word.size && *word.data == '.'; word = ox_ptx_token(&text))
    take_qualifier(&text, word, v);
  v->name = word;
  v->align = v->align ? v->align : ox_ptx_type_bytes(v->type) * v->lanes;
  v->registers = ox_ptx_take(&text, "<") ? take_number(&text) : 0;
  if (v->registers)
    ox_ptx_take(&text, ">");
  v->count = 1;
  v->is_array = false;
  for (OxSpan size; (size = ox_ptx_brackets(&text, "[")).data; v->is_array = true) {
    OxU128 count = (OxU128)v->count * take_number(&size);
    v->count = (uint64_t)OX_MIN(count, (OxU128)1 << 48);
  }
  v->initializer = ox_ptx_take(&text, "=") ? text : (OxSpan){0};
  v->rest = v->initializer.data ? (OxSpan){text.data} : text;
  return word.size && is_word(*word.data);
}

OxPtxFunction ox_ptx_function(const OxPtxStatement *s) {
  OxSpan text = s->rest;
  OxPtxFunction f = {.is_kernel = ox_span_is(s->name, ".entry")};
  if (ox_ptx_take(&text, ".attribute"))
    ox_ptx_brackets(&text, "(");
  f.results = ox_ptx_brackets(&text, "(");
  f.name = ox_ptx_token(&text);
  f.params = ox_ptx_brackets(&text, "(");
  f.directives = text;
  OxSpan tail = ox_span_between(ox_span_end(s->rest), ox_span_end(s->text));
  f.has_body = s->is_closed && (!ox_ptx_take(&tail, ";") || ox_span_ends(s->rest, "\""));
  return f;
}

bool ox_ptx_directive(const OxPtxFunction *function, const char *name, uint32_t *sizes) {
  OxSpan text = function->directives, token;
  while ((token = ox_ptx_token(&text)).size && !ox_span_is(token, name)) {
  }
  for (int i = 0; token.size && sizes && i < 3; i++)
    sizes[i] = !i || ox_ptx_take(&text, ",") ? (uint32_t)take_number(&text) : 1;
  return token.size;
}

OxSpan ox_ptx_declared_name(const OxPtxStatement *s) {
  OxPtxVariable variable = {0};
  OxSpan rest = s->rest;
  if (s->kind == OX_PTX_FUNCTION)
    return ox_ptx_function(s).name;
  return s->kind == OX_PTX_VARIABLE && ox_ptx_variable(&rest, &variable) ? variable.name
                                                                         : (OxSpan){rest.data};
}
