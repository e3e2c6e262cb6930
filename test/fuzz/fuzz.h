// What the fuzz targets share. A target aborts when a property does not hold.
#ifndef OX_TEST_FUZZ_H
#define OX_TEST_FUZZ_H

#include "plugin/dialect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/// A number below `bound`, from SplitMix64.
static inline size_t fuzz_pick(uint64_t *state, size_t bound) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return bound ? (z ^ z >> 31) % bound : 0;
}

static inline OxContext *fuzz_context(void) {
  OxContext *ctx = ox_context_create();
  if (!ox_register_all(ctx) || !ox_plugin_register(ctx))
    abort();
  ox_context_allow_unregistered(ctx, true);
  return ctx;
}

static inline void fuzz_require(OxContext *ctx, bool holds, const char *property,
                                const char *detail) {
  if (holds)
    return;
  fprintf(stderr, "Broken property: %s\n%.3000s%.3000s\n", property,
          ox_context_take_diagnostics(ctx), detail);
  abort();
}

/// Returns `ok`, having checked that a failure came with an error.
static inline bool fuzz_succeeds(OxContext *ctx, bool ok, const char *what) {
  fuzz_require(ctx, ok || strstr(ox_context_take_diagnostics(ctx), "error: "),
               "a failure has a message", what);
  return ok;
}

static inline const char *fuzz_print(OxOp *module, unsigned flags) {
  OxBuffer text = {.ctx = ox_op_context(module)};
  fuzz_require(text.ctx, ox_print(&text, module, flags), "a module prints", "");
  return ox_buffer_string(&text);
}

// A list of empty dictionaries says nothing, and a signature does not spell it, here as in MLIR.
static inline void fuzz_drop_empty_lists(OxOp *module) {
  static const char *const names[] = {"arg_attrs", "res_attrs"};
  for (OxOp *op = module; op; op = ox_walk_next(module, op))
    for (size_t n = 0; n < 2; n++) {
      const OxAttr *list = ox_op_attr(op, names[n]);
      size_t entries = 0;
      for (size_t i = 0; i < ox_attr_count(list); i++)
        entries += ox_attr_count(ox_attr_at(list, i));
      if (list && !entries && ox_kind_slot(ox_op_kind(op), names[n]) >= 0)
        ox_op_set_attr(op, names[n], NULL);
    }
}

/// A verified module prints, in each form, as text that a context from `fresh` reads as the same.
static inline void fuzz_round_trip(OxOp *module, OxContext *(*fresh)(void)) {
  fuzz_drop_empty_lists(module);
  const char *generic = fuzz_print(module, OX_PRINT_GENERIC);
  const char *const forms[] = {generic, fuzz_print(module, 0)};
  for (size_t i = 0; i < 2; i++) {
    OxContext *ctx = fresh();
    OxOp *again = ox_parse_text(ctx, "printed", forms[i], strlen(forms[i]));
    fuzz_require(ctx, ox_verify(again), "what is printed parses and verifies", "");
    const char *ours = generic, *theirs = fuzz_print(again, OX_PRINT_GENERIC);
    for (size_t line; *ours && !strncmp(ours, theirs, line = strcspn(ours, "\n") + 1); ours += line)
      theirs += line;
    if (*ours || *theirs)
      fuzz_require(ctx, false, "what is printed means the same",
                   ox_arena_format(ox_arena_create(ctx), "%.*s\n%.*s", (int)strcspn(ours, "\n"),
                                   ours, (int)strcspn(theirs, "\n"), theirs));
    ox_context_destroy(ctx);
  }
}

#endif
