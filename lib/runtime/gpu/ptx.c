// Reads the kernels that PTX declares: names, parameters and required block sizes. The driver has
// accepted the text by then.
#include "runtime/internal.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct Scanner {
  const char *token, *end;
} Scanner;

static bool is_word(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\f\v");
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
      return at;
    const char *closer = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, closer);
    at = end ? end + strlen(closer) : at + strlen(at);
  }
}

// A token is a word, a directive with its dot, a string or one other character.
static bool next(Scanner *s) {
  const char *at = s->token = skip_blanks(s->end);
  if (*at == '"') {
    at += 1 + strcspn(at + 1, "\"\n");
    at += *at == '"';
  } else if (*at == '.' || is_word(*at)) {
    while (is_word(*++at)) {
    }
  } else if (*at) {
    at++;
  }
  s->end = at;
  return *s->token;
}

static bool is(const Scanner *s, const char *text) {
  size_t size = strlen(text);
  return (size_t)(s->end - s->token) == size && memcmp(s->token, text, size) == 0;
}

// Leaves the scanner at the comma or parenthesis after the parameter.
static OxParam read_param(Scanner *s) {
  OxParam param = {.kind = OX_PARAM_BYTES};
  while (next(s) && !is(s, ",") && !is(s, ")")) {
    const char *token = s->token;
    if (token[0] == '.' && token[1] && strchr("bsuf", token[1]) &&
        isdigit((unsigned char)token[2])) {
      param.bytes = strtoul(token + 2, NULL, 10) / 8;
      // LLVM 21 and later write floats as untyped bits.
      param.kind = token[1] == 'f'   ? OX_PARAM_FLOAT
                   : token[1] == 'b' ? OX_PARAM_BYTES
                                     : OX_PARAM_INTEGER;
      // nvcc writes a pointer as a plain .u64.
      if (param.kind == OX_PARAM_INTEGER && param.bytes == 8)
        param.kind = OX_PARAM_BYTES;
    } else if (is(s, ".ptr")) {
      param.kind = OX_PARAM_POINTER;
    } else if (is(s, "[") && next(s)) {
      param.kind = OX_PARAM_BYTES;
      param.bytes *= strtoul(s->token, NULL, 0);
    }
  }
  return param;
}

static void read_sizes(Scanner *s, uint32_t *sizes) {
  sizes[1] = sizes[2] = 1;
  for (int i = 0; i < 3 && (!i || is(s, ",")) && next(s); i++) {
    sizes[i] = (uint32_t)strtoul(s->token, NULL, 0);
    next(s);
  }
}

static void read_entry(OxProgram *program, Scanner *s) {
  OxKernel *kernel = ox_add_kernel(program, s->token, (size_t)(s->end - s->token));
  OxParams params = {0};
  next(s);
  for (bool more = is(s, "("); more; more = is(s, ",")) {
    OxParam param = read_param(s);
    if (param.bytes)
      OX_PUSH(program->arena, params, param);
  }
  kernel->params = params.items;
  kernel->param_count = params.count;
  while (*s->token && !is(s, "{") && !is(s, ";")) {
    if (is(s, ".reqntid")) {
      read_sizes(s, kernel->required_block);
      continue;
    }
    if (is(s, ".pragma"))
      while (next(s) && !is(s, ";")) {
      }
    next(s);
  }
  // A declaration is followed by its definition.
  program->kernels.count -= !is(s, "{");
}

void ox_read_ptx_kernels(OxProgram *program, const char *text) {
  Scanner s = {text, text};
  while (next(&s))
    if (is(&s, ".entry") && next(&s))
      read_entry(program, &s);
}
