// ox-translate: compiles .oxir for the GPU, translates it to and from LLVM IR, and imports PTX.
#include "common/compile_flags.h"
#include "target/import.h"
#include "target/toolchain.h"

#include <stdio.h>
#include <string.h>

typedef struct Options {
  CompileFlags compile;
  Tool tool;
  OxContext *ctx;
  const char *output, *threads;
  bool formats[OX_TO_SASS + 1], import, doctor, relocatable, kernels_only, all_locations, timing;
  bool import_ptx, keep_intrinsics, keep_panics, relaxed_atomics, strip_debug;
} Options;

// The format, or -1 for .oxir.
static int chosen_format(const Options *o) {
  int chosen = -1;
  for (int format = 0; format <= OX_TO_SASS; format++) {
    if (o->formats[format] && chosen >= 0)
      tool_misuse(&o->tool, "expected one output format, but got two");
    chosen = o->formats[format] ? format : chosen;
  }
  if (o->import && o->import_ptx)
    tool_misuse(&o->tool, "expected --import-llvm or --import-ptx, but got both");
  if (chosen < 0 && !o->import && !o->import_ptx)
    tool_misuse(&o->tool, "expected an output format, such as --to-ptx or --to-llvmir");
  return chosen;
}

static void time_stage(void *data, const OxStage *stage) {
  static const char *const steps[] = {"pass",          "write IR for",  "optimise with",
                                      "make PTX with", "assemble with", "disassemble with"};
  fprintf(stderr, "%10.3f    %s %s\n", stage->seconds * 1e3, steps[stage->kind], stage->name);
}

static bool translate(Options *o, OxContext *ctx, OxCompileOptions *options) {
  int format = chosen_format(o);
  if (format < 0 && options->link_count)
    tool_misuse(&o->tool, "--link needs an output format, such as --to-cubin");
  options->format = (OxFormat)format;
  options->flags |= OX_COMPILE_IN_PLACE | (o->relocatable ? OX_COMPILE_RELOCATABLE : 0) |
                    (o->kernels_only ? OX_COMPILE_KERNELS_ONLY : 0);
  options->observer = o->timing ? time_stage : NULL;
  o->compile.import_flags = (o->keep_intrinsics ? OX_IMPORT_KEEP_INTRINSICS : 0) |
                            (o->keep_panics ? OX_IMPORT_KEEP_PANICS : 0) |
                            (o->relaxed_atomics ? OX_IMPORT_RELAXED_ATOMICS : 0) |
                            (o->strip_debug ? OX_IMPORT_NO_DEBUG_INFO : 0);
  double start = tool_clock();
  Import kind = o->import ? IMPORT_LLVM : o->import_ptx ? IMPORT_PTX : IMPORT_BY_NAME;
  OxOp *module = compile_flags_read(&o->compile, ctx, o->tool.input, kind);
  if (!module)
    return false;
  if (o->timing)
    fprintf(stderr, "%10s  step\n%10.3f    read and verify\n", "ms", (tool_clock() - start) * 1e3);
  bool ok = format < 0
                ? ox_print_to_file(o->output, module, o->all_locations ? OX_PRINT_ALL_LOCATIONS : 0)
                : ox_compile_to_file(o->output, module, options);
  if (o->timing)
    fprintf(stderr, "%10.3f  total, with loading libraries\n", (tool_clock() - start) * 1e3);
  return ok;
}

static bool doctor(const Options *o, OxContext *ctx, const OxCompileOptions *options) {
  OxBuffer report = {.ctx = ctx};
  bool healthy = ox_toolchain_report(options, &report);
  return ox_write_file(ctx, o->output, report.data, report.size) && healthy;
}

int main(int argc, char **argv) {
  static Options o = {.output = "-", .compile = COMPILE_FLAGS_DEFAULTS};
  static const ToolFlag flags[] = {
      {"to-llvmir", "mlir-to-llvmir", NULL, "Write LLVM IR.", .on = &o.formats[OX_TO_LLVM_IR]},
      {"to-optimized-llvmir", NULL, NULL, "Write LLVM IR as it is after LLVM's optimiser.",
       .on = &o.formats[OX_TO_OPTIMIZED_LLVM_IR]},
      {"to-ptx", NULL, NULL, "Write PTX.", .on = &o.formats[OX_TO_PTX]},
      {"to-cubin", NULL, NULL, "Write a cubin.", .on = &o.formats[OX_TO_CUBIN]},
      {"to-sass", NULL, NULL, "Write the cubin's machine code as text.",
       .on = &o.formats[OX_TO_SASS]},
      {"to-nvvmir", NULL, NULL, "Write the IR that libNVVM reads.",
       .on = &o.formats[OX_TO_NVVM_IR]},
      {"to-ltoir", NULL, NULL, "Write LTOIR, for link-time optimisation.",
       .on = &o.formats[OX_TO_LTOIR]},
      {"import-llvm", NULL, NULL, "Read LLVM IR; without a --to flag, write .oxir.",
       .on = &o.import},
      {"import-ptx", NULL, NULL, "Read PTX; without a --to flag, write .oxir.",
       .on = &o.import_ptx},
      {"doctor", NULL, NULL, "Show the toolchain that is found, and test it.", .on = &o.doctor},
      {"o", NULL, "FILE", "Write to FILE, not to standard output.", .value = &o.output},
      {"arch", NULL, "ARCH", "Compile for ARCH, such as sm_90a (default: the local GPU's).",
       .value = &o.compile.arch},
      COMPILE_FLAG_ROWS(o.compile),
      {"relocatable", "c", NULL, "Make code that will be linked later.", .on = &o.relocatable},
      {"kernels-only", NULL, NULL, "Keep only the kernels visible, as a cubin does.",
       .on = &o.kernels_only},
      {"keep-intrinsics", NULL, NULL, "On import, do not turn NVVM intrinsics into nvvm ops.",
       .on = &o.keep_intrinsics},
      {"keep-panics", NULL, NULL, "On import, do not turn Rust's panics into traps.",
       .on = &o.keep_panics},
      {"relaxed-atomics", NULL, NULL, "On import, take seq_cst updates as CUDA's relaxed ones.",
       .on = &o.relaxed_atomics},
      {"strip-debug", NULL, NULL, "On import, drop the debug info.", .on = &o.strip_debug},
      {"print-debuginfo", "mlir-print-debuginfo", NULL, "In .oxir, print a location for every op.",
       .on = &o.all_locations},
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
  compile_flags_protect(&o.tool, o.output);
  OxContext *ctx = o.ctx = tool_context();
  ox_context_map_files(ctx, true);
  if (o.threads)
    ox_context_set_threads(ctx, (unsigned)tool_number(&o.tool, "threads", o.threads, 1024));
  // The context is left to the end of the process, which frees it faster.
  OxCompileOptions options = compile_flags_options(&o.compile, &o.tool);
  return (o.doctor ? doctor(&o, ctx, &options) : translate(&o, ctx, &options)) ? TOOL_OK
                                                                               : TOOL_FAILED;
}
