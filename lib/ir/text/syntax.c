// Compiles a syntax string into the elements that drive both the parser and the printer. Where
// spaces go is settled here, so that the text comes out as MLIR writes it.
#include "ir/internal.h"

#include <ctype.h>

typedef struct Compiler {
  const OxSyntaxScope *scope;
  OxContext *ctx;
  const char *at;
  unsigned depth;
  bool after_opening, after_punctuation, has_dict;
  uint32_t seen_groups;
} Compiler;

static bool fault(Compiler *c, const char *what) {
  return ox_error(c->ctx, OX_UNKNOWN_LOC, "in the syntax of '%s': %s at \"%.24s\"", c->scope->owner,
                  what, c->at);
}

static bool is_name_char(char c) { return isalnum((unsigned char)c) || c == '_' || c == '-'; }

static inline char peek(Compiler *c) {
  while (*c->at == ' ' || *c->at == '\n')
    c->at++;
  return *c->at;
}

static inline bool accept(Compiler *c, const char *token) {
  size_t size = strlen(token);
  if (peek(c) != *token || !ox_starts_with(c->at, token) ||
      (is_name_char(*token) && is_name_char(c->at[size])))
    return false;
  c->at += size;
  return true;
}

static bool expect(Compiler *c, const char *token) {
  return accept(c, token) || fault(c, ox_arena_format(c->ctx->arena, "expected '%s'", token));
}

static size_t name_size(const Compiler *c) {
  size_t size = 0;
  while (is_name_char(c->at[size]) || c->at[size] == '.')
    size++;
  return size;
}

static void space_before_value(Compiler *c, OxElement *e) {
  e->space = !c->after_opening;
  c->after_opening = c->after_punctuation = false;
}

static bool literal(Compiler *c, OxElement *e) {
  const char *text = c->at;
  size_t size = strcspn(text, "`");
  if (!text[size] || size > 64)
    return fault(c, "a literal does not end");
  c->at += size + 1;
  if (size == 0 || *text == ' ' || *text == '\n' || *text == '\\') {
    *e = (OxElement){.op = size && *text != ' ' ? OX_EL_NEWLINE : OX_EL_SPACE,
                     .space = *text == ' '};
    c->after_opening = c->after_punctuation = true;
    return true;
  }
  char *padded = ox_arena_alloc(c->ctx->arena, size + 34, 1);
  padded[0] = ' ';
  *e = (OxElement){OX_EL_LITERAL, .size = (uint16_t)size, .text = memcpy(padded + 1, text, size)};
  e->variant = isalnum((unsigned char)text[size - 1]) || text[size - 1] == '_';
  bool clings = size == 1 && strchr(c->after_punctuation ? ">)}]," : "<>(){}[],", *text);
  e->space = !c->after_opening && !clings;
  c->after_opening = size == 1 && strchr("<({[", *text);
  c->after_punctuation = !e->variant;
  return true;
}

static bool is_named(const char *name, const char *text, size_t size) {
  return *name == *text && strncmp(name, text, size) == 0 && !name[size];
}

static bool find_listed(const char *const *names, size_t fixed, const char *text, size_t size,
                        OxElement *e) {
  for (uint8_t i = 0; names && names[i]; i++)
    if (is_named(names[i], text, size)) {
      e->index = i;
      e->many = i == fixed;
      return true;
    }
  return false;
}

// Resolves `$name`, `operands` or `results`. A result comes back as an operand of its group.
static bool variable(Compiler *c, OxElement *e) {
  const OxSyntaxScope *s = c->scope;
  bool all_operands = s->op && accept(c, "operands");
  if (all_operands || (s->op && accept(c, "results"))) {
    *e = (OxElement){OX_EL_OPERAND, .many = true,
                     .index = all_operands ? OX_ALL_OPERANDS : OX_ALL_RESULTS};
    return true;
  }
  if (!accept(c, "$"))
    return fault(c, "expected a literal, a $name or a directive");
  const char *text = c->at;
  size_t size = name_size(c);
  c->at += size;
  for (uint8_t g = 0; s->op && g < s->op->group_count; g++)
    if (is_named(s->op->groups[g].name, text, size)) {
      *e = (OxElement){OX_EL_OPERAND, .index = g, .many = s->op->groups[g].arity == OX_VARIADIC,
                       .variant = s->op->groups[g].arity == OX_OPTIONAL};
      return true;
    }
  for (size_t i = 0; i < s->slot_count; i++)
    if (is_named(s->slots[i].name->data, text, size)) {
      *e = (OxElement){OX_EL_ATTR, .index = (uint8_t)i};
      s->slots[i].in_syntax = true;
      return true;
    }
  e->op = OX_EL_REGION;
  if (s->op && find_listed(s->regions, s->op->fixed_regions, text, size, e))
    return true;
  e->op = OX_EL_SUCCESSOR;
  if (s->op && find_listed(s->successors, s->op->fixed_edges, text, size, e))
    return true;
  c->at = text;
  return fault(c, "nothing has this name");
}

static bool typed_group(Compiler *c, OxElement *e) {
  return variable(c, e) && (e->op == OX_EL_OPERAND || fault(c, "expected an operand or a result"));
}

// What can be an argument of a directive too: `$x`, `type($x)`, `qualified(...)`, `ref(...)`.
static bool value(Compiler *c, OxElement *e) {
  bool qualified = accept(c, "qualified"), ref = !qualified && accept(c, "ref");
  if ((qualified || ref) && !expect(c, "("))
    return false;
  if (accept(c, "type")) {
    if (!expect(c, "(") || !typed_group(c, e) || !expect(c, ")"))
      return false;
    e->op = OX_EL_TYPE;
  } else if (!variable(c, e)) {
    return false;
  } else if (e->op == OX_EL_OPERAND) {
    if (e->index >= c->scope->op->operand_groups && e->index != OX_ALL_OPERANDS)
      return fault(c, "a result can only stand in type()");
    c->seen_groups |= e->index == OX_ALL_OPERANDS ? UINT32_MAX : 1U << e->index;
  }
  if (e->op == OX_EL_ATTR)
    e->variant = qualified;
  return !(qualified || ref) || expect(c, ")");
}

static OxElement *finish_list(Compiler *c, const OxElement *items, size_t count) {
  OxElement *list = OX_NEW(c->ctx->arena, OxElement, count + 1);
  return count ? memcpy(list, items, count * sizeof *items) : list;
}

static bool all_params(Compiler *c, OxElement *e) {
  e->body = OX_NEW(c->ctx->arena, OxElement, c->scope->slot_count + 1);
  for (size_t i = 0; i < c->scope->slot_count; i++) {
    e->body[i] = (OxElement){OX_EL_ATTR, .index = (uint8_t)i};
    c->scope->slots[i].in_syntax = true;
  }
  return true;
}

// Reads `(a, b, ...)` into the element's body and `args`.
static bool arguments(Compiler *c, OxElement *e) {
  if (!expect(c, "("))
    return false;
  if (e->op == OX_EL_STRUCT && accept(c, "params"))
    return all_params(c, e) && expect(c, ")");
  OxElement items[OX_MAX_PARAMS] = {0};
  unsigned *args = OX_NEW(c->ctx->arena, unsigned, OX_MAX_PARAMS);
  size_t count = 0;
  for (; !accept(c, ")"); count++) {
    if (count == OX_MAX_PARAMS)
      return fault(c, "too many arguments");
    if ((count && !expect(c, ",")) || !value(c, &items[count]))
      return false;
    if (e->op == OX_EL_STRUCT && items[count].op != OX_EL_ATTR)
      return fault(c, "struct() takes attributes");
    args[count] = items[count].index;
  }
  e->args = args;
  e->body = finish_list(c, items, count);
  return true;
}

static bool custom(Compiler *c, OxElement *e) {
  if (!c->scope->op || !expect(c, "<"))
    return fault(c, "custom<> serves only ops, and needs a name");
  const char *own = c->scope->dialect->def.name;
  size_t size = name_size(c);
  e->op = OX_EL_CUSTOM;
  e->directive = ox_lookup_in(c->ctx, OX_SPACE_DIRECTIVE, own, strlen(own), c->at, size);
  if (!e->directive && !(e->directive = ox_lookup(c->ctx, OX_SPACE_DIRECTIVE, c->at, size)))
    return fault(c, "unknown directive");
  c->at += size;
  c->after_opening = c->after_punctuation = false;
  return expect(c, ">") && arguments(c, e);
}

static OxElement *sequence(Compiler *c);

static bool is_unit_slot(const OxSlot *slot) {
  const OxConstraint *k = &slot->constraint;
  return k->count == 1 && k->alternatives->def && strcmp(k->alternatives->def->name, "unit") == 0;
}

// Reads the elements of an optional group, or of a clause, which its first value anchors.
static bool group_body(Compiler *c, OxElement *e, bool clause) {
  e->op = OX_EL_OPTIONAL;
  if (!(e->body = sequence(c)))
    return false;
  const OxElement *first = e->body;
  while (first->op == OX_EL_SPACE || first->op == OX_EL_NEWLINE)
    first++;
  if (first->op == OX_EL_END || first->op == OX_EL_ATTR_DICT || first->op > OX_EL_SUCCESSOR)
    return fault(c, "an optional group must begin with a literal, a value or a type");
  bool anchored = false;
  for (OxElement *each = e->body; each->op != OX_EL_END; each++) {
    each->anchor |= clause && each->op > OX_EL_NEWLINE;
    anchored |= each->anchor;
  }
  return anchored || fault(c, "an optional group needs an anchor, marked with ^");
}

static bool optional_group(Compiler *c, OxElement *e) {
  if (!group_body(c, e, false) || !expect(c, ")"))
    return false;
  if (accept(c, ":") && !(expect(c, "(") && (e->otherwise = sequence(c)) && expect(c, ")")))
    return false;
  return expect(c, "?");
}

static bool clauses(Compiler *c, OxElement *e) {
  OxElement items[OX_MAX_PARAMS] = {0};
  size_t count = 0;
  if (!expect(c, "("))
    return false;
  do {
    if (count == OX_MAX_PARAMS)
      return fault(c, "too many clauses");
    c->after_opening = c->after_punctuation = false;
    if (!group_body(c, &items[count++], true))
      return false;
  } while (accept(c, "|"));
  *e = (OxElement){OX_EL_CLAUSES, .body = finish_list(c, items, count)};
  return expect(c, ")");
}

static bool element(Compiler *c, OxElement *e) {
  if (accept(c, "`"))
    return literal(c, e);
  if (accept(c, "("))
    return optional_group(c, e);
  if (accept(c, "oilist"))
    return clauses(c, e);
  if (accept(c, "custom"))
    return custom(c, e);
  if (c->scope->op &&
      ((e->variant = accept(c, "attr-dict-with-keyword")) || accept(c, "attr-dict"))) {
    e->op = OX_EL_ATTR_DICT;
    c->has_dict = true;
    c->after_opening = c->after_punctuation = false;
    return true;
  }
  bool ok;
  if (accept(c, "struct")) {
    e->op = OX_EL_STRUCT;
    ok = arguments(c, e);
  } else if (accept(c, "params")) {
    e->op = OX_EL_PARAMS;
    ok = all_params(c, e);
  } else if (accept(c, "functional-type")) {
    OxElement results = {0};
    ok = expect(c, "(") && typed_group(c, e) && expect(c, ",") && typed_group(c, &results) &&
         expect(c, ")");
    *e = (OxElement){OX_EL_FUNCTIONAL_TYPE, .index = e->index, .second = results.index};
  } else {
    ok = value(c, e);
  }
  if (ok && e->op == OX_EL_ATTR && c->depth > 1 && is_unit_slot(&c->scope->slots[e->index]))
    e->op = OX_EL_FLAG;
  else
    space_before_value(c, e);
  return ok;
}

static OxElement *sequence(Compiler *c) {
  OxElement items[64];
  size_t count = 0;
  if (++c->depth > 4)
    return fault(c, "groups nest too deeply"), NULL;
  for (; peek(c) && *c->at != ')' && *c->at != '|'; count++) {
    if (count == OX_COUNT(items))
      return fault(c, "too many elements"), NULL;
    items[count] = (OxElement){0};
    if (!element(c, &items[count]))
      return NULL;
    items[count].anchor = accept(c, "^");
  }
  c->depth--;
  return finish_list(c, items, count);
}

const OxElement *ox_compile_syntax(const OxSyntaxScope *scope, const char *text) {
  Compiler c = {.scope = scope, .ctx = scope->dialect->ctx, .at = text};
  const OxElement *list = sequence(&c);
  const char *missing = NULL;
  if (!list || (*c.at && !fault(&c, "unexpected text")))
    return NULL;
  if (scope->op && !c.has_dict)
    missing = "attr-dict";
  for (size_t g = 0; scope->op && g < scope->op->operand_groups; g++)
    if (!(c.seen_groups >> g & 1))
      missing = scope->op->groups[g].name;
  for (size_t i = 0; !scope->op && i < scope->slot_count; i++)
    if (!scope->slots[i].in_syntax)
      missing = scope->slots[i].name->data;
  if (!missing)
    return list;
  ox_error(c.ctx, OX_UNKNOWN_LOC, "the syntax of '%s' leaves out '%s'", scope->owner, missing);
  return NULL;
}
