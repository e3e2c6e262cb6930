// Builds the module that build_ops.h describes through ox's API.
#include "build_ops.h"

#include <ox/ox.h>
#include <stdio.h>

static OxValue *plain(OxBuilder *b, const char *name, OxValue *const *operands, size_t count,
                      OxType *type) {
  return ox_op_result(ox_build(b, name, operands, count, type), 0);
}

static void build_body(OxBuilder *b, OxValue *x) {
  OxContext *ctx = ox_builder_context(b);
  OxType *i32 = ox_value_type(x), *i1 = ox_int_type(ctx, 1, OX_SIGNLESS);
  for (int round = 0; round < ROUNDS; round++) {
    ox_begin(b, "llvm.mlir.constant");
    ox_add_attr(b, "value", ox_int_attr(ctx, i32, round));
    ox_add_result(b, i32);
    OxValue *constant = ox_finish_value(b);
    OxValue *sum = plain(b, "llvm.add", (OxValue *[]){x, constant}, 2, i32);
    OxValue *product = plain(b, "llvm.mul", (OxValue *[]){sum, x}, 2, i32);
    ox_begin(b, "llvm.icmp");
    ox_add_operands(b, (OxValue *[]){sum, product}, 2);
    ox_add_attr(b, "predicate", ox_i64_attr(ctx, SIGNED_LESS));
    ox_add_result(b, i1);
    x = plain(b, "llvm.select", (OxValue *[]){ox_finish_value(b), sum, product}, 3, i32);
  }
  ox_build(b, "llvm.return", &x, 1, NULL);
}

int main(int argc, char **argv) {
  OxContext *ctx = ox_context_create();
  ox_register_llvm(ctx);
  ox_context_set_threads(ctx, 0);
  OxOp *module = ox_module_create(ctx, OX_UNKNOWN_LOC);
  OxBuilder *b = ox_builder_create(ctx);
  OxType *i32 = ox_int_type(ctx, 32, OX_SIGNLESS);
  OxType *signature = ox_type_from_text(ctx, "!llvm.func<i32 (i32)>");
  for (int i = 0; i < FUNCTIONS; i++) {
    char name[16];
    snprintf(name, sizeof name, "f%d", i);
    ox_builder_set_point(b, ox_op_body(module), NULL);
    ox_begin(b, "llvm.func");
    ox_add_attr(b, "sym_name", ox_string_attr(ctx, name));
    ox_add_attr(b, "function_type", ox_type_attr(signature));
    OxBlock *entry = ox_block_create(ox_op_region(ox_finish(b), 0), NULL);
    ox_builder_set_point(b, entry, NULL);
    build_body(b, ox_block_add_arg(entry, i32, OX_UNKNOWN_LOC));
  }
  bool ok = ox_verify(module) && (argc < 2 || ox_print_to_file("-", module, 0));
  fputs(ox_context_take_diagnostics(ctx), stderr);
  return !ok;
}
