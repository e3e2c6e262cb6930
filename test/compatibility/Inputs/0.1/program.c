// Version 0.1's API from end to end: a dialect, a pass, builders, compiling and running.
#include <ox/builders/mir.h>
#include <ox/ox.h>
#include <stdio.h>
#include <string.h>

static const char source[] = "mir.kernel @k(%out: !mir.ptr<mut ui32>) {\n"
                             "  %i = nvvm.read.ptx.sreg.tid.x : ui32\n"
                             "  %x = old.scale %i by 3 : ui32\n"
                             "  %at = mir.offset %out, %i : !mir.ptr<mut ui32>\n"
                             "  mir.store %x, %at\n"
                             "  mir.return\n"
                             "}";

static const OxOpDef rows[] = {{.name = "old.scale",
                                .operands = "in: int",
                                .results = "out: same(in)",
                                .attributes = "factor: i64",
                                .syntax = "$in `by` $factor attr-dict `:` type($in)",
                                .traits = OX_PURE}};

static bool add_rows(OxDialect *d) { return ox_dialect_add_ops(d, OX_TABLE(rows)); }

static bool multiply(OxConversion *c, OxBuilder *b, OxOp *op, const void *data) {
  OxType *type = ox_op_result_type(op, 0);
  OxAttr *factor = ox_int_attr(ox_op_context(op), type, ox_attr_int(ox_op_attr(op, "factor")));
  return ox_set_converted(
      c, ox_op_result(op, 0),
      ox_build_mir_mul(b, ox_converted_operand(c, op, 0), ox_build_mir_const(b, type, factor)));
}

static bool lower(OxPass *pass, OxOp *function) {
  OxConverter *converter = ox_converter_create(ox_pass_arena(pass), NULL);
  return ox_converter_add(converter, "old.scale", multiply, NULL) &&
         ox_convert(converter, function, NULL);
}

static bool run(OxDevice *device, OxOp *module) {
  uint32_t *out = ox_device_alloc(device, 16, OX_MEMORY_DEVICE);
  OxKernel *kernel = ox_program_kernel(ox_program_load(device, module, NULL), "k");
  OxLaunchOptions shape = {.size = sizeof shape, .grid = {1}, .block = {4}};
  return ox_kernel_launch(kernel, &shape, &(OxArgument){&out, sizeof out}, 1, NULL) &&
         printf("%u %u %u %u\n", out[0], out[1], out[2], out[3]) > 0;
}

int main(void) {
  static const OxDialectDef dialect = {.size = sizeof dialect, .name = "old", .load = add_rows};
  OxPassDef pass = {.size = sizeof pass, .name = "lower-old", .per_function = true, .run = lower};
  OxContext *ctx = ox_context_create();
  ox_register_all(ctx);
  ox_register_dialect(ctx, &dialect);
  ox_register_pass(ctx, &pass);
  OxOp *module = ox_parse_text(ctx, "k.oxir", source, strlen(source));
  OxBuffer ptx = {.ctx = ctx};
  OxCompileOptions options = {.size = sizeof options, .format = OX_TO_PTX, .arch = "sm_80"};
  OxDevice *device = ox_device_open(ctx, "cpu");
  bool ok = ox_verify(module) && ox_run_passes(module, "cse,lower-old") &&
            ox_compile(module, &options, &ptx) && strstr(ox_buffer_string(&ptx), ".entry k(") &&
            run(device, module);
  fputs(ox_context_take_diagnostics(ctx), stderr);
  ox_device_close(device);
  ox_context_destroy(ctx);
  return !ok;
}
