// Tokens and errors. Each token carries an ox location, which the ops made from it inherit.
#include "compiler.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

void fail(Compiler *c, OxLoc loc, const char *format, ...) {
  char message[512];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  ox_report(c->ctx, OX_ERROR, loc, message);
  longjmp(c->failure, 1);
}

static void skip_space(Compiler *c) {
  while (isspace((unsigned char)*c->at) || strncmp(c->at, "//", 2) == 0) {
    if (*c->at == '\n') {
      c->line++;
      c->line_start = c->at + 1;
    }
    c->at += *c->at == '/' ? strcspn(c->at, "\n") : 1;
  }
}

static size_t sign_size(const char *at) {
  static const char pairs[][3] = {
      "->", "=>", "..", "::", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>"};
  for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
    if (strncmp(at, pairs[i], 2) == 0)
      return 2;
  return ispunct((unsigned char)*at) ? 1 : 0;
}

// Moves to the next token and returns the one before.
Token take_token(Compiler *c) {
  Token previous = c->token, *next = &c->token;
  skip_space(c);
  const char *start = c->at;
  next->loc = ox_loc_file(c->ctx, c->path, c->line, (unsigned)(start - c->line_start) + 1);
  if (isdigit((unsigned char)*start)) {
    next->kind = NUMBER;
    c->at += strspn(c->at, "0123456789");
    if (*c->at == '.' && isdigit((unsigned char)c->at[1]))
      c->at += 1 + strspn(c->at + 1, "0123456789");
  } else if (isalpha((unsigned char)*start) || *start == '_') {
    next->kind = WORD;
    while (isalnum((unsigned char)*c->at) || *c->at == '_')
      c->at++;
  } else {
    next->kind = start == c->end ? END : SIGN;
    c->at += sign_size(start);
    if (c->at == start && start != c->end)
      fail(c, next->loc, "unexpected character");
  }
  next->text = ox_arena_string(c->arena, start, (size_t)(c->at - start));
  return previous;
}

bool next_is(const Compiler *c, const char *text) { return strcmp(c->token.text, text) == 0; }

bool consume(Compiler *c, const char *text) {
  bool found = next_is(c, text);
  if (found)
    take_token(c);
  return found;
}

void expect(Compiler *c, const char *text) {
  if (!consume(c, text))
    fail(c, c->token.loc, "expected '%s'", text);
}

Token expect_word(Compiler *c) {
  if (c->token.kind != WORD)
    fail(c, c->token.loc, "expected a name");
  return take_token(c);
}

bool more_items(Compiler *c, const char *closing, size_t count) {
  if (count && !next_is(c, closing))
    expect(c, ",");
  if (consume(c, closing))
    return false;
  if (count == MAX_ITEMS)
    fail(c, c->token.loc, "a list may have at most %d items", MAX_ITEMS);
  return true;
}

void descend(Compiler *c) {
  if (++c->depth > MAX_DEPTH)
    fail(c, c->token.loc, "this nests more than %d levels deep", MAX_DEPTH);
}
