// The direct back end's steps. It optimises while the `nvvm` ops still say what they do, and writes
// PTX once the driver has converted those and legalised the rest.
#include "backends/direct/direct.h"
#include "passes/passes.h"

// A call costs a GPU far more than a CPU, so nearly everything is inlined.
#define INLINE "inline{threshold=2000},symbol-dce"
#define TIDY                                                                                       \
  "free-locals,infer-address-spaces{parameters=true},fold-addresses{short-shared=true},cse,"       \
  "fold-ranges,thread-jumps,branches-to-selects,forward-memory,merge-accesses,licm,reduce-"        \
  "strength"

static const char *passes_for(const OxJob *job) {
  return job->options.opt_level == OX_O0       ? "inline{threshold=0},symbol-dce"
         : ox_job_has(job, OX_COMPILE_NO_FMAD) ? INLINE "," TIDY ",dce,sink-integers"
                                               : INLINE "," TIDY
                                                        ",fuse-multiply-adds,dce,sink-integers";
}

static void hide_helpers(OxJob *job) {
  OxAttr *internal = ox_enum_attr(job->ctx, "llvm.linkage", OX_LLVM_INTERNAL);
  OX_EACH_OP(op, ox_op_body(job->module))
    if (ox_llvm_op(op) == OX_LLVM_FUNC && ox_op_body(op) && !ox_is_kernel(op)) {
      ox_op_set_attr(op, "comdat", NULL);
      ox_op_set_attr(op, "visibility_", NULL);
      ox_op_set_attr(op, "linkage", internal);
    }
}

// These rules come early, since they decide which functions of libdevice are needed.
bool ox_direct_optimise(OxJob *job) {
  OxTarget early = {OX_FOR_DIRECT, job->options.flags, .only = "data-layout float-options libc"};
  if (ox_job_has(job, OX_COMPILE_DEBUG))
    return ox_error(
        job->ctx, OX_UNKNOWN_LOC,
        "the direct back end does not describe variables; use --line-info, or another back end");
  if (ox_job_has(job, OX_COMPILE_KERNELS_ONLY))
    hide_helpers(job);
  ox_start_clock(job);
  if (!ox_legalise(job->module, &early) || !ox_link_libdevice(job))
    return false;
  ox_end_stage(job, OX_STAGE_PASS, "link-libdevice", NULL);
  return ox_register_passes(job->ctx) &&
         ox_run_job_passes(job, job->module, passes_for(job), false);
}

bool ox_direct_start(OxJob *job) {
  job->target.reader = OX_FOR_DIRECT;
  return true;
}

bool ox_direct_compile(OxJob *job, OxFormat format, OxBuffer *out) {
  ox_start_clock(job);
  return ox_emit_module(job, out);
}
