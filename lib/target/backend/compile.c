// ox_compile(): settles the options, then takes a module through the steps that its format needs.
#include "target/backend/cuda_api.h"
#include "target/backend/job.h"

typedef struct Call {
  OxJob job;
  OxBuffer *out;
} Call;

static const OxArch *native_arch(OxJob *job) {
  struct {
    OX_DEVICE_FUNCTIONS(OX_SYMBOL_FIELD)
  } cuda;
  if (!ox_load_symbols(&job->tc, OX_PART_DRIVER, OX_DEVICE_FUNCTIONS(OX_SYMBOL_NAME), &cuda))
    return NULL;
  int device, major, minor;
  if (cuda.cuInit(0) || cuda.cuDeviceGet(&device, 0) ||
      cuda.cuDeviceGetAttribute(&major, OX_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
      cuda.cuDeviceGetAttribute(&minor, OX_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)) {
    ox_error(job->ctx, OX_UNKNOWN_LOC, "the architecture 'native' needs a GPU, and none is usable");
    return NULL;
  }
  const OxArch *arch = ox_arch_of_device((unsigned)major, (unsigned)minor);
  if (!arch)
    ox_error(job->ctx, OX_UNKNOWN_LOC, "the GPU is sm_%d%d; the oldest supported is sm_80", major,
             minor);
  return arch;
}

static bool settle_options(OxJob *job) {
  OxCompileOptions *o = &job->options;
  if ((unsigned)o->format > OX_TO_SASS || (unsigned)o->backend > OX_BACKEND_NVVM ||
      (unsigned)o->opt_level > OX_O3)
    return ox_error(job->ctx, OX_UNKNOWN_LOC, "unknown format, back end or optimisation level");
  if (o->ptx_version && ox_next_ptx_version(o->ptx_version - 1) != o->ptx_version)
    return ox_error(job->ctx, OX_UNKNOWN_LOC, "PTX %u.%u is not a version that ox writes",
                    o->ptx_version / 10, o->ptx_version % 10);
  if (o->opt_level == OX_O_DEFAULT)
    o->opt_level = ox_job_has(job, OX_COMPILE_DEBUG) ? OX_O0 : OX_O3;
  job->owns_module = ox_job_has(job, OX_COMPILE_IN_PLACE);
  job->tc = (OxToolchain){job->ctx, job->arena, o->cuda_path, o->llvm_path};
  if (!o->arch)
    return true;
  job->arch = strcmp(o->arch, "native") == 0 ? native_arch(job) : ox_arch_parse(job->ctx, o->arch);
  return job->arch != NULL;
}

static bool make_ptx(OxJob *job) {
  if (!ox_llvm_compile(job, &job->ptx))
    return false;
  ox_buffer_string(&job->ptx);
  unsigned version = job->options.ptx_version;
  if (!version) {
    version = OX_MAX(job->ptx_version, ox_ptx_version_of(job->ptx.data));
    if (job->has_inline_asm)
      version = OX_MAX(version, ox_ptx_version_needed(job->ptx.data));
  }
  ox_set_ptx_version(job->ptx.data, version);
  return true;
}

static bool append(OxBuffer *out, const OxBuffer *result) {
  return ox_buffer_append(out, result->data, result->size);
}

// Hands over a large result without copying it, where it can.
static bool move(OxBuffer *out, OxBuffer *result) {
  if (out->size || out->ctx != result->ctx)
    return append(out, result);
  OxBuffer old = *out;
  *out = *result;
  *result = old;
  return true;
}

static bool compile(void *data) {
  OxJob *job = &((Call *)data)->job;
  OxBuffer *out = ((Call *)data)->out;
  job->arena = ox_arena_create(job->ctx);
  if (!settle_options(job) || !ox_prepare_module(job))
    return false;
  switch (job->options.format) {
  case OX_TO_LLVM_IR:
    return ox_write_ir(job, OX_LLVMIR_LLVM) && move(out, &job->ir);
  case OX_TO_OPTIMIZED_LLVM_IR:
    return ox_llvm_compile(job, &job->ptx) && move(out, &job->ptx);
  case OX_TO_PTX:
    return make_ptx(job) && move(out, &job->ptx);
  default:
    return make_ptx(job) && ox_assemble(job) && move(out, &job->cubin);
  }
}

bool ox_compile(OxOp *module, const OxCompileOptions *options, OxBuffer *out) {
  if (!module)
    return false;
  if (!ox_op_is(module, "builtin.module"))
    return ox_op_error(module, "cannot be compiled: expected a 'builtin.module'");
  OxContext *ctx = ox_op_context(module);
  OxBuffer empty = {.ctx = ctx};
  Call call = {{ctx, .module = module, .ir = empty, .ptx = empty, .cubin = empty, .log = empty},
               out};
  OxJob *job = &call.job;
  if (options)
    memcpy(&job->options, options, OX_MIN(options->size, sizeof job->options));
  bool ok = ox_protect(ctx, compile, &call);
  ox_llvm_close(&job->llvm);
  if (job->module != module)
    ox_op_erase(job->module);
  OxBuffer *buffers[] = {&job->ir, &job->ptx, &job->cubin, &job->log};
  for (size_t i = 0; i < OX_COUNT(buffers); i++)
    ox_buffer_free(buffers[i]);
  ox_arena_destroy(job->arena);
  return ok;
}
