// What ox-opt does, as a function that other tools can call.
#include "ox-opt/expect.h"
#include "ox-opt/reproducer.h"
#include "tools/opt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Options {
  Tool tool;
  OxContext *ctx;
  OxBuffer passes; // the pipeline's text
  OxBuffer names;  // of the passes given as flags, each with its NUL
  const char *output, *threads, *reproducer;
  bool generic, all_locations, no_locations, unregistered, split, verify_diagnostics, verify_each;
  bool print_before, print_after, print_failure, timing, no_threads, list_ops, replay, view_cfg;
} Options;

static unsigned print_flags(const Options *o) {
  return (o->generic ? OX_PRINT_GENERIC : 0) | (o->all_locations ? OX_PRINT_ALL_LOCATIONS : 0) |
         (o->no_locations ? OX_PRINT_NO_LOCATIONS : 0);
}

// ---- Flags ----

static bool add_pipeline(void *data, const char *text) {
  return ox_buffer_format(&((Options *)data)->passes, "%s,", text);
}

// A plug-in may come later on the line, so the name is checked afterwards.
static bool add_pass(void *data, const char *name, const char *options) {
  Options *o = data;
  return ox_buffer_append(&o->names, name, strlen(name) + 1) &&
         ox_buffer_format(&o->passes, options ? "%s{%s}," : "%s%.0s,", name,
                          options ? options : "");
}

static void check_pass_names(const Options *o) {
  for (size_t at = 0; at < o->names.size; at += strlen(o->names.data + at) + 1) {
    const OxPassDef *pass;
    size_t i = 0;
    while ((pass = ox_pass_at(o->ctx, i)) && strcmp(pass->name, o->names.data + at) != 0)
      i++;
    if (!pass)
      tool_unknown_flag(&o->tool, o->names.data + at, o->ctx);
  }
}

static void list_passes(void *data) {
  const OxPassDef *pass;
  puts("\nPasses, which run in the order given (--pass or --pass='option=value ...'):");
  for (size_t i = 0; (pass = ox_pass_at(((Options *)data)->ctx, i)); i++) {
    printf("  --%-27s %s\n", pass->name, pass->summary ? pass->summary : "");
    if (pass->options)
      printf("%32sOptions: %s\n", "", pass->options);
  }
}

static int list_ops(OxContext *ctx) {
  const OxDialectDef *dialect;
  const OxOpDef *op;
  bool ok = true;
  for (size_t d = 0; (dialect = ox_dialect_at(ctx, d)); d++) {
    ok &= ox_check_dialect(ctx, dialect->name);
    for (size_t i = 0; (op = ox_dialect_op_at(ctx, dialect->name, i)); i++)
      printf("%-40s %s\n", op->name, op->summary ? op->summary : "");
  }
  return ok && tool_flush() ? TOOL_OK : TOOL_FAILED;
}

// ---- Running ----

static void observe(void *data, OxPassEvent event, const char *pass, OxOp *root) {
  const Options *o = data;
  if (o->reproducer)
    reproducer_observe(o->reproducer, event, pass, root);
  if (!(event == OX_BEFORE_PASS  ? o->print_before
        : event == OX_AFTER_PASS ? o->print_after
                                 : o->print_failure))
    return;
  OxBuffer text = {.ctx = ox_op_context(root)};
  ox_buffer_format(&text, "// -----// IR Dump %s %s%s //----- //\n",
                   event == OX_BEFORE_PASS ? "Before" : "After", pass,
                   event == OX_PASS_FAILED ? " Failed" : "");
  if (ox_print(&text, root, print_flags(o) | (event == OX_PASS_FAILED ? OX_PRINT_GENERIC : 0)))
    fwrite(text.data, 1, text.size, stderr);
  ox_buffer_free(&text);
}

static OxPipeline *prepare(Options *o, OxContext *ctx) {
  ox_context_allow_unregistered(ctx, o->unregistered);
  if (o->threads || o->no_threads)
    ox_context_set_threads(
        ctx, o->no_threads ? 1 : (unsigned)tool_number(&o->tool, "threads", o->threads, 1024));
  OxPipeline *pipeline = ox_pipeline_create(ctx);
  ox_context_set_handler(ctx, NULL, NULL);
  if (!pipeline || !ox_pipeline_add(pipeline, ox_buffer_string(&o->passes))) {
    const char *message = ox_context_take_diagnostics(ctx) + strlen("error: ");
    tool_misuse(&o->tool, "%.*s", (int)strcspn(message, "\n"), message);
  }
  ox_context_set_handler(ctx, tool_print_diagnostic, NULL);
  ox_pipeline_set_verify(pipeline, o->verify_each);
  if (o->print_before || o->print_after || o->print_failure || o->reproducer)
    ox_pipeline_observe(pipeline, observe, o);
  return pipeline;
}

static void report_timing(const OxPipeline *pipeline, const double *times) {
  fprintf(stderr, "%10s  %s\n%10.3f  parse\n%10.3f  verify\n%10.3f  passes\n", "ms", "step",
          (times[1] - times[0]) * 1e3, (times[2] - times[1]) * 1e3, (times[3] - times[2]) * 1e3);
  const char *name;
  double seconds, verifying;
  for (size_t i = 0; (name = ox_pipeline_timing(pipeline, i, &seconds, &verifying)); i++)
    fprintf(stderr, "%10.3f    %s, summed over threads\n%10.3f    verify after it\n", seconds * 1e3,
            name, verifying * 1e3);
  fprintf(stderr, "%10.3f  print\n%10.3f  total\n", (times[4] - times[3]) * 1e3,
          (times[4] - times[0]) * 1e3);
}

static bool run_file(Options *o) {
  OxPipeline *pipeline = prepare(o, o->ctx);
  double times[5] = {tool_clock()};
  ox_context_map_files(o->ctx, true);
  OxOp *module = ox_parse_file(o->ctx, o->tool.input);
  times[1] = tool_clock();
  bool ok = ox_verify(module) && ox_check_attr_names(module, OX_WARNING);
  times[2] = tool_clock();
  ok = ok && ox_pipeline_run(pipeline, module);
  times[3] = tool_clock();
  ok = ok && ox_print_to_file(o->output, module, print_flags(o));
  times[4] = tool_clock();
  if (o->timing)
    report_timing(pipeline, times);
  return ok;
}

// Each piece gets a context of its own, so that one piece's aliases and errors touch no other.
static bool run_piece(Options *o, const char *text, size_t size, unsigned line, OxBuffer *out) {
  OxContext *ctx = tool_context();
  const char *name = strcmp(o->tool.input, "-") == 0 ? "<stdin>" : o->tool.input;
  OxPipeline *pipeline = prepare(o, ctx);
  Expectations *expected = o->verify_diagnostics ? expect_begin(ctx, name, line, text, size) : NULL;
  OxOp *module = ox_parse_fragment(ctx, name, line, text, size);
  OxBuffer printed = {.ctx = ctx};
  bool ok =
      ox_verify(module) && ox_check_attr_names(module, OX_WARNING) &&
      ox_pipeline_run(pipeline, module) &&
      (o->view_cfg ? ox_write_cfg(&printed, module) : ox_print(&printed, module, print_flags(o))) &&
      ox_buffer_append(out, printed.data, printed.size);
  if (expected)
    ok = expect_end(expected);
  ox_context_destroy(ctx);
  return ok;
}

static bool run_pieces(Options *o) {
  static const char marker[] = "// -----";
  OxBuffer in = {.ctx = o->ctx}, out = {.ctx = o->ctx};
  if (!ox_read_file(&in, o->tool.input))
    return false;
  const char *start = ox_buffer_string(&in), *end = start + in.size;
  if (o->replay && !reproducer_pipeline(start, &o->passes))
    return false;
  unsigned line = 1, first_line = 1;
  bool ok = true;
  for (const char *at = start; o->split && (at = memchr(at, '\n', (size_t)(end - at)));) {
    line++;
    if (strncmp(++at, marker, strlen(marker)) != 0 || !strchr(" \t\r\n", at[strlen(marker)]))
      continue;
    ok &= run_piece(o, start, (size_t)(at - start), first_line, &out);
    ok &= ox_buffer_format(&out, "\n%s\n", marker);
    start = at;
    first_line = line;
  }
  ok &= run_piece(o, start, (size_t)(end - start), first_line, &out);
  // What succeeded is shown on standard output, but never replaces a file.
  return (ok || strcmp(o->output, "-") == 0) &&
         ox_write_file(o->ctx, o->output, out.data, out.size) && ok;
}

int ox_opt_main(int argc, char **argv, const char *name, OxRegistrar registrar) {
  static Options o; // keeps the context reachable when the process ends
  o = (Options){.output = "-", .verify_each = true};
  static const ToolFlag flags[] = {
      {"o", NULL, "FILE", "Write to FILE, not to standard output.", .value = &o.output},
      {"pass-pipeline", "p", "TEXT", "Run passes, as in 'builtin.module(any(mem2reg))'.",
       .apply = add_pipeline},
      {"view-cfg", NULL, NULL, "Write the control-flow graphs as DOT, in place of the IR.",
       .on = &o.view_cfg},
      {"print-generic", "mlir-print-op-generic", NULL, "Print every op in the generic form.",
       .on = &o.generic},
      {"print-debuginfo", "mlir-print-debuginfo", NULL, "Print a location for every op.",
       .on = &o.all_locations},
      {"print-no-locations", NULL, NULL, "Leave out the locations that the input gave.",
       .on = &o.no_locations},
      {"allow-unregistered-dialect", NULL, NULL, "Let unknown dialects through.",
       .on = &o.unregistered},
      {"split-input-file", NULL, NULL, "Treat the parts between '// -----' lines separately.",
       .on = &o.split},
      {"verify-diagnostics", NULL, NULL, "Check diagnostics against expected-error comments.",
       .on = &o.verify_diagnostics},
      {"verify-each", NULL, NULL, "Verify after each pass (the default; =false to skip).",
       .on = &o.verify_each},
      {"print-ir-before-all", "mlir-print-ir-before-all", NULL, "Show the IR before each pass.",
       .on = &o.print_before},
      {"print-ir-after-all", "mlir-print-ir-after-all", NULL, "Show the IR after each pass.",
       .on = &o.print_after},
      {"print-ir-after-failure", "mlir-print-ir-after-failure", NULL,
       "Show the IR if a pass fails.", .on = &o.print_failure},
      {"reproducer", "mlir-pass-pipeline-crash-reproducer", "FILE",
       "If a pass fails or crashes, save it and its input.", .value = &o.reproducer},
      {"run-reproducer", NULL, NULL, "Run the pass that the input, a reproducer, names.",
       .on = &o.replay},
      {"timing", "mlir-timing", NULL, "Show where the time went.", .on = &o.timing},
      {"threads", NULL, "N", "Use N threads; 0, the default, is one a core.", .value = &o.threads},
      {"disable-threading", "mlir-disable-threading", NULL, "The same as --threads=1.",
       .on = &o.no_threads},
      {"list-ops", NULL, NULL, "List the ops of all dialects.", .on = &o.list_ops},
      {0},
  };
  if (registrar)
    tool_add_plugin(registrar);
  o.ctx = o.passes.ctx = o.names.ctx = tool_context();
  o.tool = (Tool){.name = name,
                  .usage = "[options] [passes] [FILE]\n\nReads .oxir, verifies it, runs passes and "
                           "prints the result.",
                  .flags = flags,
                  .data = &o,
                  .other_flag = add_pass,
                  .more_help = list_passes,
                  .ctx = o.ctx};
  tool_parse_flags(&o.tool, argc, argv);
  check_pass_names(&o);
  if (o.list_ops)
    return list_ops(o.ctx);
  // The context is left to the end of the process, which frees it faster.
  bool ok =
      o.split || o.verify_diagnostics || o.replay || o.view_cfg ? run_pieces(&o) : run_file(&o);
  return ok ? TOOL_OK : TOOL_FAILED;
}
