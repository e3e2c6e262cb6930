// A plug-in for ox-opt that shows the tests the nvvm op table, and each function's targets.
#include "dialects/nvvm.h"

#include <stdio.h>

static const char *or_empty(const char *text) { return text ? text : ""; }

static bool print_rows(OxPass *pass, OxOp *module) {
  OxContext *ctx = ox_op_context(module);
  const OxOpDef *op;
  for (size_t i = 0; (op = ox_dialect_op_at(ctx, "nvvm", i)); i++)
    printf("op\t%s\t%s\t%s\t%s\t%s\t%llu\n", op->name, or_empty(op->operands),
           or_empty(op->results), or_empty(op->attributes), op->example,
           (unsigned long long)op->traits);
  const OxEnumDef *e;
  for (size_t i = 0; (e = ox_dialect_enum_at(ctx, "nvvm", i)); i++)
    printf("enum\t%s\t%s\t%d\n", e->name, e->cases, e->angled);
  for (size_t i = 0; ox_arch_at(i); i++)
    printf("arch\t%s\t%u\n", ox_arch_name(ox_arch_at(i)), ox_arch_ptx(ox_arch_at(i)));
  return ox_check_dialect(ctx, "nvvm");
}

static void ignore(void *data, OxContext *ctx, OxSeverity severity, OxLoc loc, const char *text) {}

// Each function's name, its lowest architecture, and its PTX version on each: 0 where refused.
static bool print_targets(OxPass *pass, OxOp *module) {
  ox_context_set_handler(ox_op_context(module), ignore, NULL);
  for (OxOp *f = ox_block_first(ox_op_body(module)); f; f = ox_op_next(f)) {
    printf("%s %s", ox_attr_bytes(ox_symbol_name(f)),
           or_empty(ox_arch_name(ox_nvvm_lowest_arch(f))));
    for (size_t i = 0; ox_arch_at(i); i++)
      printf(" %u", ox_nvvm_check_arch(f, ox_arch_at(i)));
    puts("");
  }
  return true;
}

OX_API bool ox_plugin_register(OxContext *ctx) {
  return ox_register_pass(ctx, &(OxPassDef){sizeof(OxPassDef), "rows", .run = print_rows}) &&
         ox_register_pass(ctx, &(OxPassDef){sizeof(OxPassDef), "targets", .run = print_targets});
}
