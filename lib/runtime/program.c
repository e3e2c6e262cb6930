// Programs and their kernels, on either device.
#include "driver/driver.h"
#include "runtime/internal.h"
#include "translate/import_ptx/import_ptx.h"

static OxProgram *create(OxDevice *device) {
  OxArena *arena = ox_arena_create(device->ctx);
  OxProgram *program = arena ? OX_NEW(arena, OxProgram, 1) : NULL;
  if (!program) {
    ox_arena_destroy(arena);
    return NULL;
  }
  *program = (OxProgram){.device = device, .next = device->programs, .arena = arena};
  return device->programs = program;
}

// NOLINTNEXTLINE(misc-no-recursion): a variant has no variants
void ox_program_destroy(OxProgram *program) {
  if (!program)
    return;
  while (program->launches)
    ox_launch_destroy(program->launches);
  for (OxProgram *other = program->device->programs, *next; other != program; other = next) {
    next = other->next;
    if (other->general == program)
      ox_program_destroy(other);
  }
  program->device->hooks->unload(program);
  if (program->module)
    ox_op_erase(program->module);
  if (program->source)
    ox_op_erase(program->source);
  OxProgram **link = &program->device->programs;
  while (*link != program)
    link = &(*link)->next;
  *link = program->next;
  ox_arena_destroy(program->arena);
}

OxKernel *ox_add_kernel(OxProgram *program, const char *name, size_t size) {
  name = ox_arena_string(program->arena, name, size);
  OX_PUSH(program->arena, program->kernels, (OxKernel){.program = program, .name = name});
  return &program->kernels.items[program->kernels.count - 1];
}

// ---- Loading ----

typedef struct Loading {
  OxProgram *program;
  OxOp *module;
  OxProgram *general; // set for a variant, whose module is not copied
  const char *name;
  const void *bytes;
  size_t size;
  bool returned; // false if memory ran out, which leaves the program's module unusable
} Loading;

static const char *keep(OxProgram *program, const char *text) {
  return text ? ox_arena_string(program->arena, text, strlen(text)) : NULL;
}

static void keep_options(OxProgram *program) {
  program->options.compile = &program->compile;
  program->compile.cache =
      keep(program, program->options.cache ? program->options.cache : program->compile.cache);
  program->compile.size = sizeof program->compile;
  program->compile.flags |= program->options.check ? OX_COMPILE_CHECK_INDICES : 0;
  program->compile.llvm_path = keep(program, program->compile.llvm_path);
  program->compile.cuda_path = keep(program, program->compile.cuda_path);
  program->compile.arch = keep(program, program->compile.arch);
}

static bool load_module(OxProgram *program, const Loading *loading) {
  program->general = loading->general;
  program->module = program->general ? loading->module : ox_op_clone(loading->module, NULL);
  if (!ox_check_attr_names(program->module, OX_ERROR) ||
      !ox_lower_front(program->module, &program->compile,
                      !program->device->properties[OX_DEVICE_IS_GPU]))
    return false;
  if (!program->general && !program->compile.link_count && !program->options.check)
    program->source = ox_op_clone(program->module, NULL);
  bool ok = ox_read_module_kernels(program) && program->device->hooks->load(program);
  program->compile.observer = NULL;
  return ok;
}

// For a GPU, PTX that is linked with more is one more input to an empty module.
static void link_as_input(OxProgram *program, const Loading *loading) {
  size_t count = program->compile.link_count;
  OxLinkInput *links = OX_NEW(program->arena, OxLinkInput, count + 1);
  links[0] = (OxLinkInput){.name = loading->name, .bytes = loading->bytes, .size = loading->size};
  memcpy(links + 1, program->compile.links, count * sizeof *links);
  program->compile.links = links;
  program->compile.link_count++;
  program->module = ox_module_create(program->device->ctx, OX_UNKNOWN_LOC);
}

static bool load_image(OxProgram *program, const Loading *loading) {
  OxContext *ctx = program->device->ctx;
  OxSpan text = {loading->bytes, loading->size};
  bool is_gpu = program->device->properties[OX_DEVICE_IS_GPU];
  if (is_gpu && !program->compile.link_count && !program->options.check)
    return ox_gpu_load_image(program, loading->name, loading->bytes, loading->size);
  if (ox_span_starts(text, "\177ELF"))
    return ox_error(ctx, OX_UNKNOWN_LOC, "cannot load %s: %s", loading->name,
                    is_gpu ? "only PTX and IR can be linked with more"
                           : "a cubin needs a GPU; the CPU runs PTX and IR");
  if (is_gpu)
    link_as_input(program, loading);
  else if (!(program->module = ox_import_ptx_to_run(ctx, loading->name, text)) ||
           !ox_read_module_kernels(program))
    return false;
  ox_read_ptx_kernels(program, text);
  return program->device->hooks->load(program);
}

static bool load_either(void *data) {
  Loading *loading = data;
  keep_options(loading->program);
  bool ok = (loading->module ? load_module : load_image)(loading->program, loading);
  loading->returned = true;
  return ok;
}

static OxProgram *load(OxDevice *device, Loading loading, const OxProgramOptions *options) {
  OxProgramOptions own;
  OxCompileOptions compile;
  if (!OX_READ_OPTIONS(device->ctx, OxProgramOptions, &own, options) ||
      !OX_READ_OPTIONS(device->ctx, OxCompileOptions, &compile, own.compile))
    return NULL;
  OxProgram *program = loading.program = create(device);
  if (!program)
    return NULL;
  program->options = own;
  program->compile = compile;
  if (ox_protect(device->ctx, load_either, &loading))
    return program;
  if (!loading.returned)
    program->module = NULL;
  ox_program_destroy(program);
  return NULL;
}

OxProgram *ox_program_load(OxDevice *device, OxOp *module, const OxProgramOptions *options) {
  if (ox_op_is(module, "builtin.module") && ox_op_context(module) == device->ctx)
    return load(device, (Loading){.module = module}, options);
  ox_error(device->ctx, OX_UNKNOWN_LOC,
           "a program is loaded from a module of the device's context");
  return NULL;
}

OxProgram *ox_program_load_image_with(OxDevice *device, const char *name, const void *bytes,
                                      size_t size, const OxProgramOptions *options) {
  name = name ? name : "the image";
  if (bytes)
    return load(device, (Loading){.name = name, .bytes = bytes, .size = size}, options);
  ox_error(device->ctx, OX_UNKNOWN_LOC, "%s is empty", name);
  return NULL;
}

OxProgram *ox_program_load_image(OxDevice *device, const char *name, const void *bytes,
                                 size_t size) {
  return ox_program_load_image_with(device, name, bytes, size, NULL);
}

void *ox_program_global(OxProgram *program, const char *name, size_t *size) {
  size_t unwanted;
  return program ? program->device->hooks->global(program, name, size ? size : &unwanted) : NULL;
}

// ---- Kernels ----

const char *ox_program_kernel_name(const OxProgram *program, size_t index) {
  return index < program->kernels.count ? program->kernels.items[index].name : NULL;
}

static void write_param(OxBuffer *out, const OxParam *param) {
  if (param->type)
    ox_buffer_text(out, ox_type_str(param->type));
  else if (param->kind == OX_PARAM_POINTER)
    ox_buffer_text(out, "pointer");
  else if (param->kind == OX_PARAM_INTEGER || param->kind == OX_PARAM_FLOAT)
    ox_buffer_format(out, "%c%zu", param->kind == OX_PARAM_FLOAT ? 'f' : 'i', 8 * param->bytes);
  else
    ox_buffer_format(out, "%zu bytes", param->bytes);
}

static bool prepare(void *data) {
  OxKernel *kernel = data;
  OxBuffer out = {.ctx = kernel->program->device->ctx};
  ox_buffer_format(&out, "%s(", kernel->name);
  for (size_t i = 0; i < kernel->param_count; i++) {
    if (kernel->params[i].kind == OX_PARAM_LENGTH || kernel->params[i].kind == OX_PARAM_MEMREF)
      continue;
    ox_buffer_text(&out, i ? ", " : "");
    write_param(&out, &kernel->params[i]);
  }
  ox_buffer_text(&out, ")");
  kernel->signature = ox_arena_string(kernel->program->arena, out.data, out.size);
  ox_buffer_free(&out);
  return kernel->program->device->hooks->prepare_kernel(kernel);
}

static void report_missing(const OxProgram *program, const char *name) {
  enum { MOST_LISTED = 20 };
  OxBuffer names = {.ctx = program->device->ctx};
  for (size_t i = 0; i < program->kernels.count && i <= MOST_LISTED; i++)
    ox_buffer_format(&names, "%s%s", i ? ", " : "",
                     i < MOST_LISTED ? program->kernels.items[i].name : "and more");
  ox_error(names.ctx, OX_UNKNOWN_LOC, "there is no kernel '%s'; the program has %s", name,
           names.size ? ox_buffer_string(&names) : "none");
  ox_buffer_free(&names);
}

OxKernel *ox_program_kernel(OxProgram *program, const char *name) {
  if (!program)
    return NULL;
  for (size_t i = 0; name && i < program->kernels.count; i++) {
    OxKernel *kernel = &program->kernels.items[i];
    if (strcmp(kernel->name, name) != 0)
      continue;
    kernel->ready = kernel->ready || ox_protect(program->device->ctx, prepare, kernel);
    return kernel->ready ? kernel : NULL;
  }
  report_missing(program, name ? name : "");
  return NULL;
}

OxKernel *ox_load_variant(const OxKernel *general, OxOp *module) {
  OxProgramOptions options = general->program->options;
  options.size = sizeof options;
  options.cache = NULL; // `compile` has the program's own copy of the name
  OxProgram *program = load(general->program->device,
                            (Loading){.module = module, .general = general->program}, &options);
  if (!program)
    return NULL;
  // Lowering has lost the slices.
  OxKernel *kernel = program->kernels.items;
  kernel->params = general->params;
  kernel->fields = general->fields;
  return ox_program_kernel(program, general->name);
}

const OxParam *ox_kernel_param(const OxKernel *kernel, size_t index) {
  return index < kernel->param_count ? &kernel->params[index] : NULL;
}

const OxParam *ox_kernel_param_field(const OxKernel *kernel, size_t param, size_t index) {
  bool known = kernel->fields && param < kernel->param_count && index < kernel->fields[param].count;
  return known ? &kernel->fields[param].items[index] : NULL;
}

const char *ox_kernel_signature(const OxKernel *kernel) { return kernel->signature; }

int64_t ox_kernel_property(const OxKernel *kernel, OxKernelProperty property) {
  return (unsigned)property < OX_KERNEL_PROPERTIES ? kernel->properties[property] : -1;
}

int64_t ox_kernel_occupancy(OxKernel *kernel, uint32_t threads, size_t shared) {
  const OxDevice *device = kernel->program->device;
  int64_t room =
      device->properties[OX_DEVICE_MAX_SHARED] - kernel->properties[OX_KERNEL_STATIC_SHARED];
  if (!threads || threads > kernel->properties[OX_KERNEL_MAX_THREADS] || room < 0 ||
      shared > (uint64_t)room)
    return 0;
  return device->hooks->occupancy(kernel, threads, shared);
}
