// Valid modules, changed by mutate.c: each pass keeps them valid, and LLVM accepts their export.
// The passes follow from a hash of the text, so a failing input is a plain .oxir file.
#include "fuzz.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

static bool run_passes(OxOp *module, uint64_t seed) {
  OxContext *ctx = ox_op_context(module);
  OxBuffer done = {.ctx = ctx};
  size_t count = 0;
  while (strcmp(ox_pass_at(ctx, count)->name, "test-mark") != 0)
    count++;
  for (size_t left = fuzz_pick(&seed, 7); left--;) {
    const char *name = ox_pass_at(ctx, fuzz_pick(&seed, count))->name;
    ox_buffer_format(&done, " --%s", name);
    if (getenv("OX_FUZZ_TRACE"))
      fprintf(stderr, "--%s\n", name);
    OxPipeline *pipeline = ox_pipeline_create(ctx);
    ox_pipeline_set_verify(pipeline, false);
    bool ok = ox_pipeline_add(pipeline, name) && ox_pipeline_run(pipeline, module);
    ox_pipeline_destroy(pipeline);
    if (!fuzz_succeeds(ctx, ok, name))
      return false;
    fuzz_require(ctx, ox_verify(module), "passes keep a module valid", ox_buffer_string(&done));
  }
  return true;
}

// Only LLVM knows its intrinsics' signatures, so the back end checks raw calls, and not the writer.
static bool names_an_intrinsic(OxOp *module) {
  for (OxOp *op = module; op; op = ox_walk_next(module, op))
    if (ox_op_is(op, "llvm.call_intrinsic") ||
        (ox_symbol_name(op) && !strncmp(ox_attr_bytes(ox_symbol_name(op)), "llvm.", 5)))
      return true;
  return false;
}

static void check_export(OxContext *ctx, OxBuffer *text) {
  LLVMContextRef llvm = LLVMContextCreate();
  LLVMModuleRef module = NULL;
  char *message = NULL;
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(text->data, text->size, "");
  bool bad = LLVMParseIRInContext2(llvm, buffer, &module, &message) ||
             LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
  fuzz_require(ctx, !bad, "LLVM accepts what is exported", message);
  LLVMDisposeMessage(message);
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(llvm);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t seed = 0;
  for (size_t i = 0; i < size; i++)
    seed = seed * 31 + data[i];
  OxContext *ctx = fuzz_context();
  OxOp *module = ox_parse_text(ctx, "input", (const char *)data, size);
  if (ox_verify(module) && run_passes(module, seed)) {
    fuzz_round_trip(module, fuzz_context);
    OxBuffer text = {.ctx = ctx};
    OxCompileOptions options = {.size = sizeof options, .format = OX_TO_LLVM_IR};
    if (fuzz_succeeds(ctx, ox_compile(module, &options, &text), "exporting") &&
        !names_an_intrinsic(module))
      check_export(ctx, &text);
  }
  ox_context_destroy(ctx);
  return 0;
}
