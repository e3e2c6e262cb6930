// Any bytes as a pipeline: it is refused with a message, or it runs and leaves valid IR.
#include "fuzz.h"

static const char source[] = "mir.func private @f(%x: ui32) -> ui32 {\n"
                             "  %slot = mir.alloca : !mir.ptr<mut ui32>\n"
                             "  mir.store %x, %slot\n"
                             "  %y = mir.load %slot : ui32\n"
                             "  mir.return %y\n"
                             "}\n"
                             "module @inner { llvm.func @g() { llvm.return } }\n"
                             "mir.kernel @k() {\n"
                             "  %x = nvvm.read.ptx.sreg.tid.x : ui32\n"
                             "  %y = mir.call @f(%x) : ui32\n"
                             "  mir.return\n"
                             "}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  OxContext *ctx = ox_context_create();
  ox_register_all(ctx);
  OxPipeline *pipeline = ox_pipeline_create(ctx);
  const char *text = ox_arena_string(ox_arena_create(ctx), (const char *)data, size);
  if (fuzz_succeeds(ctx, ox_pipeline_add(pipeline, text), "reading the pipeline")) {
    OxOp *module = ox_parse_text(ctx, "input", source, strlen(source));
    fuzz_require(ctx, ox_verify(module), "the fixed module verifies", "");
    ox_pipeline_set_verify(pipeline, false);
    if (fuzz_succeeds(ctx, ox_pipeline_run(pipeline, module), "running the pipeline"))
      fuzz_require(ctx, ox_verify(module), "passes keep a module valid", text);
  }
  ox_pipeline_destroy(pipeline);
  ox_context_destroy(ctx);
  return 0;
}
