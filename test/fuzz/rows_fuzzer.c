// Any bytes as the strings of a dialect's rows, one to a line, followed by text that uses them.
// A syntax can be ambiguous, so what it prints need not parse back.
#include "fuzz.h"

static OxOpDef op;
static OxAttrDef type;
static OxEnumDef enumeration;

static bool load(OxDialect *d) {
  return ox_dialect_add_ops(d, &op, 1, sizeof op) &&
         ox_dialect_add_types(d, &type, 1, sizeof type) &&
         ox_dialect_add_enums(d, &enumeration, 1, sizeof enumeration);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const OxDialectDef dialect = {.size = sizeof dialect, .name = "my", .load = load};
  op = (OxOpDef){.name = "my.op"};
  type = (OxAttrDef){.name = "my.type"};
  enumeration = (OxEnumDef){.name = "my.enum"};
  const char **const fields[] = {&op.operands, &op.results,    &op.attributes,
                                 &op.regions,  &op.successors, &op.syntax,
                                 &type.params, &type.syntax,   &enumeration.cases};
  OxContext *ctx = fuzz_context();
  char *rest = ox_arena_string(ox_arena_create(ctx), (const char *)data, size);
  for (size_t i = 0; rest && i < sizeof fields / sizeof fields[0]; i++) {
    const char *line = strsep(&rest, "\n");
    *fields[i] = *line ? line : NULL;
  }
  ox_register_dialect(ctx, &dialect);
  fuzz_succeeds(ctx, ox_check_dialect(ctx, "my"), "checking the rows");
  OxOp *module = rest ? ox_parse_text(ctx, "input", rest, strlen(rest)) : NULL;
  if (rest && fuzz_succeeds(ctx, ox_verify(module), "reading the text")) {
    const char *custom = fuzz_print(module, 0);
    fuzz_print(module, OX_PRINT_GENERIC);
    fuzz_succeeds(ctx, ox_parse_text(ctx, "printed", custom, strlen(custom)), "reading it again");
  }
  ox_context_destroy(ctx);
  return 0;
}
