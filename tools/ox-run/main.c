// ox-run: runs one kernel on a GPU or on the CPU, with arguments from the command line.
#include "common/compile_flags.h"
#include "run.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Options {
  Run run;
  CompileFlags compile;
  char **argv; // a copy, as reading the flags changes them
  const char *kernel, *device, *grid, *block, *cluster, *shared, *rtol, *atol, *cache, *threads;
  const char *entry;
  bool cooperative, specialise, check, bench, list, list_devices, no_cache, launch_only, batch,
      in_batch;
} Options;

// ---- Flags ----

static bool add_arg(void *data, const char *text) {
  Run *run = data;
  run->args[run->arg_count++] = (Arg){.text = text};
  return true;
}

static bool add_buffer(void *data, const char *text) {
  Run *run = data;
  run->args[run->arg_count++] = (Arg){.text = text, .loose = true};
  return true;
}

static bool add_request(Run *run, const char *flag, const char *text) {
  run->requests[run->request_count++] = (Request){flag, text};
  return true;
}

static bool add_expect(void *data, const char *text) { return add_request(data, "expect", text); }
static bool add_save(void *data, const char *text) { return add_request(data, "save", text); }
static bool add_print(void *data, const char *text) { return add_request(data, "print", text); }

static void print_forms(void *data) {
  puts(
      "\nForms of --arg (a buffer fills a pointer, a slice or a memref):\n"
      "  TYPE=VALUE                    A scalar: bool, i8 to i128, u8 to u128, f16, bf16, f32, "
      "f64.\n"
      "  in=FILE                       A buffer from a .npy file.\n"
      "  inout=FILE                    The same, written back.\n"
      "  out=FILE,TYPE,SHAPE           A zeroed buffer, written out. SHAPE is like 1024 or 32x64.\n"
      "  zeros=TYPE,SHAPE              A zeroed buffer.\n"
      "  empty=TYPE,SHAPE              A buffer that is not initialised.\n"
      "  iota=TYPE,SHAPE               A buffer of 0, 1, 2, ...\n"
      "  fill=TYPE,SHAPE,VALUE         A buffer of one value.\n"
      "  random=TYPE,SHAPE[,SEED]      A buffer of floats in [0, 1), or of any integers.\n"
      "  values=TYPE,V1,V2,...         A buffer of these values.\n"
      "  null                          A null pointer, or an empty slice.\n"
      "  struct=TYPE:VALUE,@N,...      A struct's fields; @N points to argument N's buffer.\n"
      "  bytes=HEX                     Any parameter, byte by byte.\n"
      "  tma=FILE|@N,box=SHAPE[,swizzle=BYTES][,type=TYPE][,save=FILE]  A TMA descriptor.");
}

static void read_sizes(Run *run, const char *flag, const char *text, uint32_t *sizes) {
  char *rest = text ? ox_arena_string(run->arena, text, strlen(text)) : NULL;
  for (int i = 0; rest; i++)
    if (i == 3 || !(sizes[i] = (uint32_t)tool_number(&run->tool, flag,
                                                     trimmed(next_item(&rest, ',')), UINT32_MAX)))
      tool_misuse(&run->tool, "--%s takes X[,Y[,Z]], each at least 1, not '%s'", flag, text);
}

static double read_tolerance(Run *run, const char *flag, const char *text) {
  double value = -1;
  if (text && (!scalar_parse(scalar_named("f64"), text, &value) || !(value >= 0)))
    tool_misuse(&run->tool, "--%s takes a number that is not negative, not '%s'", flag, text);
  return value;
}

static OxLaunchOptions read_shape(Options *o) {
  OxLaunchOptions shape = {
      .size = sizeof shape, .cooperative = o->cooperative, .specialise = o->specialise};
  read_sizes(&o->run, "grid", o->grid, shape.grid);
  read_sizes(&o->run, "block", o->block, shape.block);
  read_sizes(&o->run, "cluster", o->cluster, shape.cluster);
  shape.shared = tool_number(&o->run.tool, "shared", o->shared, UINT32_MAX);
  return shape;
}

static const char *cache_folder(Options *o) {
  return o->no_cache ? NULL : o->cache ? o->cache : ox_default_cache(o->run.arena);
}

// ---- The device and the program ----

static void print_device(FILE *to, const char *prefix, const OxDevice *device) {
  long long capability = ox_device_property(device, OX_DEVICE_CAPABILITY);
  long long processors = ox_device_property(device, OX_DEVICE_PROCESSORS);
  if (capability)
    fprintf(to, "%s%s (sm_%lld, %lld multiprocessors)\n", prefix, ox_device_name(device),
            capability, processors);
  else
    fprintf(to, "%s%s (%lld thread%s)\n", prefix, ox_device_name(device), processors,
            processors == 1 ? "" : "s");
}

static bool list_devices(Run *run) {
  size_t count = ox_gpu_count(run->ctx);
  for (size_t i = 0; i <= count; i++) {
    const char *name = i < count ? ox_arena_format(run->arena, "gpu:%zu", i) : "cpu";
    OxDevice *device = ox_device_open(run->ctx, name);
    if (!device)
      return false;
    print_device(stdout, ox_arena_format(run->arena, "%s: ", name), device);
    ox_device_close(device);
  }
  return true;
}

static void write_output(void *data, const char *text, size_t size) {
  const bool *muted = data;
  if (!*muted)
    fwrite(text, 1, size, stdout);
  fflush(stdout);
}

static bool is_image(const char *name, OxBuffer *input) {
  const char *text = ox_buffer_string(input);
  if (strncmp(text, "\177ELF", 4) == 0 || has_suffix(name, ".ptx") || has_suffix(name, ".cubin"))
    return true;
  for (text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3; text; text = strchr(text, '\n'))
    if (strncmp(text += strspn(text, " \t\r\n"), ".version", 8) == 0)
      return true;
  return false;
}

static const char *input_name(const Options *o) {
  return strcmp(o->run.tool.input, "-") == 0 ? "<stdin>" : o->run.tool.input;
}

static OxProgramOptions program_options(Options *o, const OxCompileOptions *compile) {
  return (OxProgramOptions){.size = sizeof(OxProgramOptions),
                            .compile = compile,
                            .cache = cache_folder(o),
                            .check =
                                o->check && !ox_device_property(o->run.device, OX_DEVICE_IS_GPU),
                            .output = write_output,
                            .output_data = &o->run.muted};
}

static OxOp *read_module(Options *o, const OxBuffer *input) {
  const char *name = input_name(o);
  OxOp *module = has_suffix(name, ".ll") || has_suffix(name, ".bc")
                     ? compile_flags_read(&o->compile, o->run.ctx, name, IMPORT_LLVM)
                     : ox_parse_text(o->run.ctx, name, input->data, input->size);
  return module && ox_verify(module) ? module : NULL;
}

static OxProgram *load_program(Options *o, OxBuffer *input) {
  Run *run = &o->run;
  OxCompileOptions compile = compile_flags_options(&o->compile, &run->tool);
  OxProgramOptions options = program_options(o, &compile);
  compile.flags |= o->check ? OX_COMPILE_CHECK_INDICES : 0;
  if (is_image(input_name(o), input))
    return ox_program_load_image_with(run->device, input_name(o), input->data, input->size,
                                      &options);
  OxOp *module = read_module(o, input);
  return module ? ox_program_load(run->device, module, &options) : NULL;
}

static bool list_kernels(OxProgram *program, FILE *to, const char *indent) {
  for (size_t i = 0; ox_program_kernel_name(program, i); i++)
    fprintf(to, "%s%s\n", indent, ox_program_kernel_name(program, i));
  return true;
}

static OxKernel *choose_kernel(Options *o, OxProgram *program) {
  const char *name = o->kernel ? o->kernel : ox_program_kernel_name(program, 0);
  if (name && (o->kernel || !ox_program_kernel_name(program, 1)))
    return ox_program_kernel(program, name + (o->kernel && *name == '@'));
  ox_error(o->run.ctx, OX_UNKNOWN_LOC,
           name ? "there are several kernels; choose one with --kernel:" : "there is no kernel");
  list_kernels(program, stderr, "  ");
  return NULL;
}

// ---- Running ----

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool time_launches(Run *run, OxLaunch *launch, OxEvent **events, int count, double *each) {
  bool ok = ox_event_record(run->device, events[0], NULL);
  for (int i = 0; ok && i < count; i++)
    ok = ox_launch_run(launch, NULL);
  ok = ok && ox_event_record(run->device, events[1], NULL) &&
       ox_event_elapsed(run->device, events[0], events[1], each);
  *each /= count;
  return ok;
}

// Short launches are timed in batches, which hides the cost of the events.
static bool bench(Run *run, OxLaunch *launch) {
  enum { LEAST_SAMPLES = 5, MOST_SAMPLES = 100 };
  OxEvent *events[] = {ox_event_create(run->device), ox_event_create(run->device)};
  double samples[MOST_SAMPLES] = {0}, start = tool_clock();
  run->muted = true;
  if (!time_launches(run, launch, events, 1, samples))
    return false;
  int batch = samples[0] < 1e-4 ? 20 : 1, count = 0;
  while (count < LEAST_SAMPLES || (count < MOST_SAMPLES && tool_clock() - start < 0.5))
    if (!time_launches(run, launch, events, batch, &samples[count++]))
      return false;
  qsort(samples, (size_t)count, sizeof *samples, by_value);
  printf("bench: median %.2f us, min %.2f us, %d launches\n", samples[count / 2] * 1e6,
         samples[0] * 1e6, count * batch);
  return true;
}

static void on_fault(int signal) {
  static const char text[] =
      "error: the kernel reached memory that it does not own; --check finds where\n";
  ssize_t written = write(STDERR_FILENO, text, sizeof text - 1);
  (void)written;
  _exit(TOOL_FAILED);
}

// An unchecked kernel on the CPU runs in this process, so its wild access is ours.
static void catch_faults(void) {
  static char stack[1 << 16];
  struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
}

static bool read_arguments(Run *run) {
  for (size_t i = 0; i < run->arg_count; i++)
    if (!read_argument(run, &run->args[i]))
      return false;
  for (size_t i = 0; i < run->arg_count; i++)
    compile_flags_protect(&run->tool, run->args[i].saved);
  for (size_t i = 0; i < run->request_count; i++)
    if (!read_request(run, &run->requests[i]))
      return false;
  return true;
}

static bool launch_kernel(Options *o, const OxLaunchOptions *shape, const OxBuffer *input) {
  Run *run = &o->run;
  bool gpu = ox_device_property(run->device, OX_DEVICE_IS_GPU);
  OxLaunch *launch = bind_arguments(run, shape);
  if (!launch)
    return false;
  if (!run->quiet && !o->launch_only)
    print_device(stderr, gpu ? "running on the GPU: " : "running on ", run->device);
  if (gpu && o->check && !o->launch_only &&
      !run_sanitizer(run, o->compile.cuda_path, o->argv, input))
    return false;
  if (!gpu)
    catch_faults();
  if (!ox_launch_run(launch, NULL) || !ox_device_wait(run->device, NULL))
    return false;
  if (o->check && !run->quiet && !o->launch_only)
    fputs("check: no faults found\n", stderr);
  return o->launch_only ||
         (fetch_results(run) && deliver_results(run) && (!o->bench || bench(run, launch)));
}

static bool run_host(Options *o, const OxBuffer *input) {
  Run *run = &o->run;
  if (o->kernel || run->arg_count || run->request_count || o->bench)
    tool_misuse(&run->tool, "with --entry the program itself chooses kernels and their arguments");
  OxCompileOptions compile = compile_flags_options(&o->compile, &run->tool);
  OxProgramOptions options = program_options(o, &compile);
  compile.flags |= o->check ? OX_COMPILE_CHECK_INDICES : 0;
  OxOp *module = read_module(o, input);
  if (module && o->check && !options.check && !o->launch_only &&
      !run_sanitizer(run, o->compile.cuda_path, o->argv, input))
    return false;
  catch_faults();
  return module && ox_run_host(run->device, module, o->entry + (*o->entry == '@'), &options);
}

static bool run_all(void *data) {
  Options *o = data;
  Run *run = &o->run;
  OxLaunchOptions shape = read_shape(o);
  run->rtol = read_tolerance(run, "rtol", o->rtol);
  run->atol = read_tolerance(run, "atol", o->atol ? o->atol : "0");
  ox_context_set_threads(run->ctx, (unsigned)tool_number(&run->tool, "threads", o->threads, 1024));
  if (strcmp(o->device, "auto") != 0 && strcmp(o->device, "cpu") != 0 &&
      strncmp(o->device, "gpu", 3) != 0)
    tool_misuse(&run->tool, "--device takes auto, cpu, gpu or gpu:N, not '%s'", o->device);
  if (o->list_devices)
    return list_devices(run);
  if (o->launch_only && run->request_count && !getenv(UNDER_SANITIZER))
    tool_misuse(&run->tool, "--launch-only fetches no results, so it cannot go with --%s",
                run->requests->flag);
  if (o->in_batch && strcmp(run->tool.input, "-") == 0)
    tool_misuse(&run->tool,
                "a line of --batch must name a file, as standard input holds the commands");
  OxBuffer input = {.ctx = run->ctx};
  if (!(run->device = ox_device_open(run->ctx, o->device)) || !read_arguments(run) ||
      !ox_read_file(&input, run->tool.input))
    return false;
  if (o->entry && !o->list)
    return run_host(o, &input);
  OxProgram *program = load_program(o, &input);
  if (program && o->list)
    return list_kernels(program, stdout, "");
  return program && (run->kernel = choose_kernel(o, program)) && launch_kernel(o, &shape, &input);
}

static bool prepare(void *data) {
  Options *o = data;
  size_t count = 0;
  while (o->argv[count])
    count++;
  OxArena *arena = o->run.arena = ox_arena_create(o->run.ctx);
  o->run.args = ox_arena_alloc(arena, count, sizeof(Arg));
  o->run.requests = ox_arena_alloc(arena, count, sizeof(Request));
  char **copy = (char **)ox_arena_alloc(arena, count + 1, sizeof *copy);
  for (size_t i = 0; i < count; i++)
    copy[i] = ox_arena_string(arena, o->argv[i], strlen(o->argv[i]));
  o->argv = copy;
  return true;
}

static bool run_command(Options *o, int argc, char **argv) {
  compile_flags_forget_links();
  *o = (Options){.compile = COMPILE_FLAGS_DEFAULTS,
                 .in_batch = o->in_batch,
                 .device = "auto",
                 .grid = "1",
                 .block = "1",
                 .shared = "0",
                 .threads = "0"};
  const ToolFlag flags[] = {
      {"kernel", NULL, "NAME", "Run this kernel (default: the only one).", .value = &o->kernel},
      {"entry", NULL, "NAME", "Run this function on the host; it launches the kernels.",
       .value = &o->entry},
      {"grid", NULL, "X[,Y[,Z]]", "Blocks in the grid (default: 1).", .value = &o->grid},
      {"block", NULL, "X[,Y[,Z]]", "Threads in a block (default: 1).", .value = &o->block},
      {"shared", NULL, "BYTES", "Dynamic shared memory for each block.", .value = &o->shared},
      {"cluster", NULL, "X[,Y[,Z]]", "Blocks in a cluster.", .value = &o->cluster},
      {"cooperative", NULL, NULL, "Run all blocks at once, for grid sync.", .on = &o->cooperative},
      {"specialise", NULL, NULL, "Compile for this shape and these arguments.",
       .on = &o->specialise},
      {"arg", NULL, "FORM", "The next argument; see below. They count from 0.", .apply = add_arg},
      {"buffer", NULL, "FORM", "A buffer that only @N refers to. It counts as an argument.",
       .apply = add_buffer},
      {"expect", NULL, "N=FILE|VALUES", "Fail unless argument N ends with these values.",
       .apply = add_expect},
      {"rtol", NULL, "R", "Allow floats this relative error (f32: 1e-5).", .value = &o->rtol},
      {"atol", NULL, "A", "Allow floats this absolute error (default: 0).", .value = &o->atol},
      {"save", NULL, "N=FILE", "Write argument N to a .npy file.", .apply = add_save},
      {"print", NULL, "N", "Print all of argument N, and no summary.", .apply = add_print},
      {"quiet", "q", NULL, "Print only errors and what is asked for.", .on = &o->run.quiet},
      {"check", NULL, NULL, "Find bad accesses, races and misused barriers.", .on = &o->check},
      {"bench", NULL, NULL, "Afterwards, launch again and again, and time it.", .on = &o->bench},
      {"launch-only", NULL, NULL, "Launch once and do nothing with the results, for profilers.",
       .on = &o->launch_only},
      {"batch", NULL, NULL, "Alone: run the commands on standard input, one to a line.",
       .on = &o->batch},
      {"device", NULL, "auto|cpu|gpu[:N]", "Where to run (default: a GPU if there is one).",
       .value = &o->device},
      {"list-devices", NULL, NULL, "List the devices.", .on = &o->list_devices},
      {"list-kernels", NULL, NULL, "List the file's kernels.", .on = &o->list},
      {"threads", NULL, "N", "Use N threads; 0, the default, is one a core.", .value = &o->threads},
      {"cache", NULL, "DIR", "Keep compiled code here (default: $OX_CACHE or ~/.cache/ox).",
       .value = &o->cache},
      {"no-cache", NULL, NULL, "Neither read nor write the cache.", .on = &o->no_cache},
      {"arch", NULL, "ARCH", "Compile for ARCH (default: the GPU's).", .value = &o->compile.arch},
      COMPILE_FLAG_ROWS(o->compile),
      {0},
  };
  o->run.tool = (Tool){.name = "ox-run",
                       .usage = "[options] [FILE]\n\nRuns a kernel of a .oxir or .ptx file on a "
                                "GPU or on the CPU, or of a .cubin file on a GPU.",
                       .flags = flags,
                       .data = &o->run,
                       .more_help = print_forms};
  o->argv = argv;
  o->compile.report_checks = true;
  o->run.tool.ctx = o->run.ctx = tool_context();
  if (!ox_protect(o->run.ctx, prepare, o))
    return false;
  tool_parse_flags(&o->run.tool, argc, argv);
  if (o->batch)
    tool_misuse(&o->run.tool, "--batch takes its arguments from standard input, and no others");
  bool ok = ox_protect(o->run.ctx, run_all, o);
  return tool_flush() && ok;
}

// Runs a line of arguments that tabs separate.
static bool run_line(Options *o, char *line) {
  enum { MOST_WORDS = 4096 };
  char *words[MOST_WORDS + 1] = {"ox-run"}, *rest;
  int count = 1;
  for (char *word = strtok_r(line, "\t\r\n", &rest); word; word = strtok_r(NULL, "\t\r\n", &rest)) {
    if (count == MOST_WORDS)
      tool_misuse(&(Tool){.name = "ox-run"}, "a line has more than %d arguments", MOST_WORDS - 1);
    words[count++] = word;
  }
  return run_command(o, count, words);
}

// A command's device stays open until the next has run, so the driver starts only once.
static bool run_batch(Options *o) {
  static char *line;
  size_t capacity = 0;
  o->in_batch = true;
  while (getline(&line, &capacity, stdin) > 0) {
    if (!line[strspn(line, " \t\r\n")])
      continue;
    Run before = o->run;
    bool ok = run_line(o, line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3));
    ox_device_close(before.device);
    ox_context_destroy(before.ctx);
    if (!ok || puts("ox-run: done") < 0 || fflush(stdout))
      return false;
  }
  return true;
}

int main(int argc, char **argv) {
  // The device and the context are left to the end of the process, which frees them faster.
  static Options o;
  bool is_batch = argc == 2 && strcmp(argv[1], "--batch") == 0;
  return (is_batch ? run_batch(&o) : run_command(&o, argc, argv)) ? TOOL_OK : TOOL_FAILED;
}
