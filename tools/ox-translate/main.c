// ox-translate: compiles .oxir to LLVM IR, PTX or a cubin.
#include "common/compile_flags.h"

#include <stdio.h>
#include <string.h>

typedef struct Options {
  Tool tool;
  CompileFlags compile;
  const char *output, *threads;
  bool formats[OX_TO_SASS + 1], timing;
} Options;

static OxFormat chosen_format(const Options *o) {
  int chosen = -1;
  for (int format = 0; format <= OX_TO_SASS; format++) {
    if (o->formats[format] && chosen >= 0)
      tool_misuse(&o->tool, "expected one output format, but got two");
    chosen = o->formats[format] ? format : chosen;
  }
  if (chosen < 0)
    tool_misuse(&o->tool, "expected an output format, such as --to-ptx or --to-llvmir");
  return (OxFormat)chosen;
}

static bool translate(Options *o, OxContext *ctx) {
  OxCompileOptions options = compile_flags_options(&o->compile, &o->tool);
  options.format = chosen_format(o);
  options.flags |= OX_COMPILE_IN_PLACE;
  OxBuffer out = {.ctx = ctx};
  double start = tool_clock();
  OxOp *module = ox_parse_file(ctx, o->tool.input);
  bool ok = ox_verify(module);
  double read = tool_clock();
  ok =
      ok && ox_compile(module, &options, &out) && ox_write_file(ctx, o->output, out.data, out.size);
  if (o->timing)
    fprintf(stderr, "%10s  step\n%10.3f  parse and verify\n%10.3f  compile\n", "ms",
            (read - start) * 1e3, (tool_clock() - read) * 1e3);
  return ok;
}

int main(int argc, char **argv) {
  static Options o = {.output = "-", .compile = COMPILE_FLAGS_DEFAULTS};
  static const ToolFlag flags[] = {
      {"to-llvmir", "mlir-to-llvmir", NULL, "Write LLVM IR.", .on = &o.formats[OX_TO_LLVM_IR]},
      {"to-optimized-llvmir", NULL, NULL, "Write LLVM IR as it is after LLVM's optimiser.",
       .on = &o.formats[OX_TO_OPTIMIZED_LLVM_IR]},
      {"to-ptx", NULL, NULL, "Write PTX.", .on = &o.formats[OX_TO_PTX]},
      {"to-cubin", NULL, NULL, "Write a cubin.", .on = &o.formats[OX_TO_CUBIN]},
      {"o", NULL, "FILE", "Write to FILE, not to standard output.", .value = &o.output},
      {"arch", NULL, "ARCH", "Compile for ARCH, such as sm_90a or native (default: sm_80).",
       .value = &o.compile.arch},
      COMPILE_FLAG_ROWS(o.compile),
      {"timing", "mlir-timing", NULL, "Show where the time went.", .on = &o.timing},
      {"threads", NULL, "N", "Use N threads; 0, the default, is one a core.", .value = &o.threads},
      {0},
  };
  o.tool = (Tool){.name = "ox-translate",
                  .usage = "--to-FORMAT [options] [FILE]\n\nCompiles .oxir. Input that holds mir "
                           "ops goes through the default pipeline first.",
                  .flags = flags,
                  .data = &o};
  tool_parse_flags(&o.tool, argc, argv);
  OxContext *ctx = tool_context();
  if (o.threads)
    ox_context_set_threads(ctx, (unsigned)tool_number(&o.tool, "threads", o.threads, 1024));
  // The context is left to the end of the process, which frees it faster.
  return translate(&o, ctx) ? TOOL_OK : TOOL_FAILED;
}
