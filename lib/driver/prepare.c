// Takes a module from any mix of dialects to the ops that its reader takes: lower, link, legalise.
#include "driver/driver.h"
#include "translate/import_ptx/import_ptx.h"

void ox_own_module(OxJob *job) {
  if (!job->owns_module)
    job->module = ox_op_clone(job->module, NULL);
  job->owns_module = true;
}

bool ox_is_for_gpu(const OxJob *job) {
  const char *triple = ox_job_triple(job);
  return job->options.format != OX_TO_LLVM_IR || job->has_nvvm ||
         (triple ? ox_starts_with(triple, "nvptx") : job->arch || job->has_kernels);
}

// The offsets and sizes in a module hold only for a layout like the one that it was made for.
static bool check_triple(const OxJob *job) {
  const char *triple = ox_job_triple(job);
  if (!triple || ox_starts_with(triple, "nvptx64") || ox_starts_with(triple, "x86_64") ||
      ox_starts_with(triple, "aarch64-"))
    return true;
  return ox_op_error(job->module, "was made for '%s', whose data layout the GPU does not share",
                     triple);
}

static bool choose_arch(OxJob *job) {
  // LLVM IR names no architecture, so it need not wait for the driver.
  if (!job->arch && job->options.format != OX_TO_LLVM_IR)
    job->arch = ox_first_gpu(&job->tc).arch;
  if (!job->arch)
    job->arch = ox_nvvm_lowest_arch(job->module);
  return job->arch != NULL;
}

static bool legalise(OxJob *job) {
  ox_start_clock(job);
  if (!ox_legalise(job->module, &job->target))
    return false;
  ox_end_stage(job, OX_STAGE_PASS, "legalise", NULL);
  return true;
}

// Passes that know more of the GPU than any back end does.
static bool tune(OxJob *job) {
  OxOptLevel level = job->options.opt_level;
  if (level == OX_O0 || level == OX_O1 || !job->has_nvvm || job->options.format == OX_TO_LLVM_IR ||
      ox_job_has(job, OX_COMPILE_DEBUG))
    return true;
  // Code that is linked later may reach a variable by its name.
  bool is_whole = !job->binaries.count && !ox_job_has(job, OX_COMPILE_RELOCATABLE);
  // The hints to the caches were measured on sm_90, and count on an L2 cache as large as its.
  const char *passes =
      ox_arena_format(job->arena, "%ssplit-shared-indices%s", is_whole ? "narrow-atomics," : "",
                      ox_arch_number(job->arch) < 90 ? "" : ",prefetch-blocks,cache-sweeps");
  return ox_run_job_passes(job, job->module, passes, true);
}

static bool prepare_for_gpu(OxJob *job) {
  ox_own_module(job);
  if (!check_triple(job) || !choose_arch(job) || !tune(job) ||
      (job->backend->optimise && !job->backend->optimise(job)))
    return false;
  ox_start_clock(job);
  job->ptx_version = ox_nvvm_convert(job->module, job->arch, job->backend->nvvm_flags);
  if (!job->ptx_version)
    return false;
  ox_end_stage(job, OX_STAGE_PASS, "convert-nvvm-to-llvm", NULL);
  unsigned asked = job->options.ptx_version;
  if (asked && asked < job->ptx_version)
    return ox_error(job->ctx, OX_UNKNOWN_LOC,
                    "the module needs PTX %u.%u on %s, but PTX %u.%u was asked for",
                    job->ptx_version / 10, job->ptx_version % 10, ox_arch_name(job->arch),
                    asked / 10, asked % 10);
  job->ptx_version = OX_MAX(job->ptx_version, asked);
  job->target = (OxTarget){.flags = job->options.flags,
                           .mends_ptx = !(job->backend->formats & 1U << job->options.format)};
  return job->backend->start(job) && legalise(job);
}

static bool prepare_for_cpu(OxJob *job) {
  job->target = (OxTarget){OX_FOR_CPU, job->options.flags};
  return ox_lift_inline_ptx(job->module) && legalise(job) && ox_nvvm_raise(job->module);
}

// Nothing can call into a complete cubin but a launch.
static bool is_whole_program(const OxJob *job) {
  return ox_job_wants_cubin(job) && !ox_job_has(job, OX_COMPILE_RELOCATABLE);
}

bool ox_prepare_module(OxJob *job) {
  if (!ox_lower_module(job, &job->module, NULL))
    return false;
  for (size_t i = 0; i < job->modules.count; i++) {
    ox_own_module(job);
    if (!ox_lower_module(job, &job->modules.items[i], NULL) ||
        !ox_merge_module(job, job->modules.items[i]))
      return false;
  }
  if (job->for_cpu)
    return prepare_for_cpu(job);
  if (job->binaries.count)
    job->options.flags &= ~(uint64_t)OX_COMPILE_KERNELS_ONLY;
  else if (job->has_kernels && is_whole_program(job))
    job->options.flags |= OX_COMPILE_KERNELS_ONLY;
  return !(job->for_gpu = ox_is_for_gpu(job)) || prepare_for_gpu(job);
}
