// ox_compile(): settles the options, then takes a module through the steps that its format needs.
#include "dialects/mir/mir.h"
#include "driver/driver.h"
#include "ir/output.h"
#include "ir/text.h"
#include "support/cache.h"

#include <stdlib.h>

typedef struct Call {
  OxJob job;
  bool (*work)(struct Call *call);
  const char *cuda_file;
  OxBuffer *out;
} Call;

static bool is_format(const OxJob *job, OxFormat format) { return job->options.format == format; }

static bool settle_options(OxJob *job) {
  OxCompileOptions *o = &job->options;
  if ((unsigned)o->format > OX_TO_SASS || (o->backend && !ox_backend_name(o->backend)) ||
      (unsigned)o->opt_level > OX_O3)
    return ox_error(job->ctx, OX_UNKNOWN_LOC, "unknown format, back end or optimisation level");
  if (o->ptx_version && ox_next_ptx_version(o->ptx_version - 1) != o->ptx_version)
    return ox_error(job->ctx, OX_UNKNOWN_LOC, "PTX %u.%u is not a version that ox writes",
                    o->ptx_version / 10, o->ptx_version % 10);
  if (o->opt_level == OX_O_DEFAULT)
    o->opt_level = ox_job_has(job, OX_COMPILE_DEBUG) ? OX_O0 : OX_O3;
  if (ox_job_has(job, OX_COMPILE_DEBUG) && !is_format(job, OX_TO_LLVM_IR))
    o->flags |= OX_COMPILE_REPORT_CHECKS;
  job->owns_module |= ox_job_has(job, OX_COMPILE_IN_PLACE);
  job->tc = (OxToolchain){job->ctx, job->arena, o->cuda_path, o->llvm_path};
  if (!o->arch || job->for_cpu)
    return true;
  if (strcmp(o->arch, "native") != 0)
    return (job->arch = ox_arch_parse(job->ctx, o->arch)) != NULL;
  OxFirstGpu gpu = ox_first_gpu(&job->tc);
  job->arch = gpu.arch;
  return gpu.arch || ox_error(job->ctx, OX_UNKNOWN_LOC, "the architecture 'native' needs a GPU: %s",
                              gpu.problem);
}

// ---- The steps ----

static bool make_ptx(OxJob *job) {
  if (!job->backend->compile(job, OX_TO_PTX, &job->ptx))
    return false;
  ox_finish_ptx(job, &job->ptx);
  ox_end_stage(job, OX_STAGE_PTX, job->backend->tool, &job->ptx);
  return true;
}

// A link makes a whole program, so what PTX would leave for later is missing.
static bool check_complete(OxJob *job, OxBuffer *ptx) {
  bool ok = true;
  if (!job->options.link_count || ox_job_has(job, OX_COMPILE_RELOCATABLE))
    return true;
  OxSpan rest = ox_buffer_span(ptx);
  for (const char *name; (name = ox_next_extern(job, &rest));)
    if (!ox_ptx_provides(name))
      ok = ox_error(job->ctx, ox_place_of(job, name), "'%s' is not defined by any input", name);
  return ok;
}

static bool link_binaries(OxJob *job) {
  bool ltoir = job->links_ltoir && job->backend->formats & 1U << OX_TO_LTOIR;
  return (ltoir ? job->backend->compile(job, OX_TO_LTOIR, &job->ptx) : make_ptx(job)) &&
         ox_link_binaries(job, &job->ptx, ltoir, &job->code) &&
         (ox_job_wants_cubin(job) || check_complete(job, &job->code));
}

// These return the buffer that holds the result, or NULL.

static OxBuffer *from_cubin(OxJob *job) {
  if (!is_format(job, OX_TO_SASS))
    return &job->code;
  return ox_disassemble(job, &job->text) ? &job->text : NULL;
}

static OxBuffer *from_ptx(OxJob *job) {
  if (is_format(job, OX_TO_PTX))
    return &job->ptx;
  return ox_assemble(job) ? from_cubin(job) : NULL;
}

static OxBuffer *from_module(OxJob *job) {
  if (!ox_prepare_module(job))
    return NULL;
  if (is_format(job, OX_TO_LLVM_IR) || is_format(job, OX_TO_NVVM_IR))
    return ox_write_ir(job) ? &job->ir : NULL;
  if (job->backend->formats & 1U << job->options.format)
    return job->backend->compile(job, job->options.format, &job->code) ? &job->code : NULL;
  if (job->binaries.count)
    return link_binaries(job) ? from_cubin(job) : NULL;
  return make_ptx(job) && check_complete(job, &job->ptx) ? from_ptx(job) : NULL;
}

static OxBuffer *from_cuda(OxJob *job, const char *path) {
  if (job->options.link_count || !(is_format(job, OX_TO_PTX) || ox_job_wants_cubin(job))) {
    ox_error(job->ctx, OX_UNKNOWN_LOC, "CUDA C++ compiles only to PTX, a cubin or SASS, unlinked");
    return NULL;
  }
  job->arch = job->arch ? job->arch : ox_first_gpu(&job->tc).arch;
  job->arch = job->arch ? job->arch : ox_arch_at(0);
  ox_start_clock(job);
  if (!ox_nvcc_compile(job, path))
    return NULL;
  ox_mend_ptx(&job->ptx, 0);
  ox_end_stage(job, OX_STAGE_PTX, "nvcc", &job->ptx);
  return from_ptx(job);
}

// The result may be large, so it is handed over without a copy where it can be.
static bool deliver(OxBuffer *result, OxBuffer *out) {
  if (!result)
    return false;
  if (out->size || out->ctx != result->ctx)
    return ox_buffer_append(out, result->data, result->size);
  OxBuffer old = *out;
  *out = *result;
  *result = old;
  return true;
}

// ---- The cache ----

const char *ox_default_cache(OxArena *arena) {
  const char *own = getenv("OX_CACHE"), *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  return own             ? own
         : base && *base ? ox_arena_format(arena, "%s/ox", base)
         : home && *home ? ox_arena_format(arena, "%s/.cache/ox", home)
                         : NULL;
}

static bool make(void *data, OxBuffer *code) {
  OxJob *job = data;
  return deliver(job->module ? from_module(job) : from_ptx(job), code);
}

// All that the result depends on. A plug-in's passes have run by now, so its code need not count.
static bool write_key(OxJob *job, OxBuffer *key) {
  const OxCompileOptions *o = &job->options;
  if (!job->arch && !is_format(job, OX_TO_LLVM_IR))
    job->arch = ox_first_gpu(&job->tc).arch;
  for (OxPart part = 0; part < OX_PART_COUNT; part++)
    if (part == OX_PART_PTXAS ? ox_job_wants_cubin(job) || ox_job_has(job, OX_COMPILE_DEBUG)
        : part == OX_PART_NVDISASM
            ? is_format(job, OX_TO_SASS)
            : job->module && (part == OX_PART_LIBDEVICE || part == job->backend->part))
      ox_key_file(key, ox_find_part(&job->tc, part)->path);
  ox_buffer_format(key, "%s %d %d %d %u %llu\n", job->arch ? ox_arch_name(job->arch) : "",
                   (int)o->format, (int)o->backend, (int)o->opt_level, o->ptx_version,
                   (unsigned long long)o->flags & ~(unsigned long long)OX_COMPILE_IN_PLACE);
  // The message of an assertion has its place in it, so places always count.
  return job->module ? ox_print(key, job->module, OX_PRINT_ALL_LOCATIONS)
                     : ox_buffer_append(key, job->ptx.data, job->ptx.size);
}

// What is linked has inputs and tools that the key does not cover, and an observer wants each
// stage.
static bool make_cached(Call *call) {
  OxJob *job = &call->job;
  const char *cache = job->options.cache;
  bool is_cached = cache && *cache && !job->options.link_count && !job->options.observer;
  if (is_cached || job->options.observer || !is_format(job, OX_TO_LLVM_IR))
    job->file = NULL; // the whole text is needed here
  if (!is_cached)
    return make(job, call->out);
  return (!job->module || ox_lower_module(job, &job->module, &ox_mir_dialect)) &&
         write_key(job, &job->key) && ox_cached(cache, &job->key, &job->result, make, job) &&
         deliver(&job->result, call->out);
}

// ---- The ways in ----

static bool compile_module(Call *call) {
  return ox_read_inputs(&call->job) && ox_choose_backend(&call->job) && make_cached(call);
}

static bool compile_cuda(Call *call) {
  return deliver(from_cuda(&call->job, call->cuda_file), call->out);
}

static bool assemble(Call *call) {
  OxJob *job = &call->job;
  job->options.format = OX_TO_CUBIN;
  job->arch = job->arch ? job->arch : ox_arch_at(0);
  ox_put_span(&job->ptx, ox_buffer_span(call->out));
  call->out->size = 0;
  return make_cached(call);
}

static bool lower_front(Call *call) {
  return ox_lower_module(&call->job, &call->job.module, &ox_mir_dialect);
}

static bool lower_fully(Call *call) { return ox_lower_module(&call->job, &call->job.module, NULL); }

static bool prepare_for_cpu(Call *call) {
  return ox_read_inputs(&call->job) && ox_prepare_module(&call->job);
}

static bool start(void *data) {
  Call *call = data;
  call->job.arena = ox_arena_create(call->job.ctx);
  return settle_options(&call->job) && call->work(call);
}

static bool run(Call call, const OxCompileOptions *options) {
  OxJob *job = &call.job;
  const OxOp *given = job->module;
  OxBuffer *buffers[] = {&job->ir,  &job->ptx, &job->code,  &job->text,
                         &job->log, &job->key, &job->result};
  job->ctx = given ? ox_op_context(given) : call.out->ctx;
  for (size_t i = 0; i < OX_COUNT(buffers); i++)
    buffers[i]->ctx = job->ctx;
  bool ok = OX_READ_OPTIONS(job->ctx, OxCompileOptions, &job->options, options) &&
            ox_protect(job->ctx, start, &call);
  ox_llvm_close(&job->llvm);
  if (job->module != given)
    ox_op_erase(job->module);
  for (size_t i = 0; i < job->modules.count; i++)
    ox_op_erase(job->modules.items[i]);
  for (size_t i = 0; i < OX_COUNT(buffers); i++)
    ox_buffer_free(buffers[i]);
  ox_arena_destroy(job->arena);
  return ok;
}

static bool compile_to(OxOp *module, const OxCompileOptions *options, OxBuffer *out,
                       OxOutput *file) {
  if (!ox_op_is(module, "builtin.module"))
    return ox_op_error(module, "cannot be compiled: expected a 'builtin.module'");
  return run((Call){{.module = module, .file = file}, compile_module, .out = out}, options);
}

bool ox_compile(OxOp *module, const OxCompileOptions *options, OxBuffer *out) {
  return compile_to(module, options, out, NULL);
}

bool ox_compile_to_file(const char *path, OxOp *module, const OxCompileOptions *options) {
  if (!module)
    return false;
  OxBuffer rest = {.ctx = ox_op_context(module)};
  OxOutput file = {rest.ctx, path};
  bool ok = compile_to(module, options, &rest, &file);
  if (ok)
    ox_output_write(&file, rest.data, rest.size);
  ox_buffer_free(&rest);
  return ox_output_close(&file, ok);
}

bool ox_compile_cuda(const char *path, const OxCompileOptions *options, OxBuffer *out) {
  return run((Call){.work = compile_cuda, path, out}, options);
}

bool ox_assemble_ptx(OxBuffer *code, const OxCompileOptions *options) {
  return run((Call){.work = assemble, .out = code}, options);
}

bool ox_lower_front(OxOp *module, const OxCompileOptions *options, bool for_cpu) {
  return run((Call){{.module = module, .owns_module = true, .for_cpu = for_cpu}, lower_front},
             options);
}

bool ox_lower_fully(OxOp *module, const OxCompileOptions *options, bool for_cpu) {
  return run((Call){{.module = module, .owns_module = true, .for_cpu = for_cpu}, lower_fully},
             options);
}

bool ox_prepare_for_cpu(OxOp *module, const OxCompileOptions *options) {
  return run((Call){{.module = module, .owns_module = true, .for_cpu = true}, prepare_for_cpu},
             options);
}
