// What every back end does alike: telling the observer of each stage, and writing LLVM IR.
#include "backends/job.h"
#include "target/toolchain.h"

#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void ox_start_clock(OxJob *job) {
  if (job->options.observer)
    job->clock = now();
}

void ox_end_stage(OxJob *job, OxStageKind kind, const char *name, OxBuffer *text) {
  if (!job->options.observer)
    return;
  OxStage stage = {kind,
                   name,
                   text ? NULL : job->module,
                   text ? ox_buffer_string(text) : NULL,
                   text ? text->size : 0,
                   now() - job->clock};
  job->options.observer(job->options.observer_data, &stage);
  job->clock = now();
}

static void observe_pass(void *data, OxPassEvent event, const char *pass, OxOp *root) {
  if (event == OX_BEFORE_PASS)
    ox_start_clock(data);
  else if (event == OX_AFTER_PASS)
    ox_end_stage(data, OX_STAGE_PASS, pass, NULL);
}

bool ox_run_job_passes(OxJob *job, OxOp *module, const char *passes, bool verify) {
  OxPipeline *pipeline = ox_pipeline_create(job->ctx);
  ox_pipeline_set_verify(pipeline, verify);
  if (job->options.observer && module == job->module)
    ox_pipeline_observe(pipeline, observe_pass, job);
  bool ok = ox_pipeline_add(pipeline, passes) && ox_pipeline_run(pipeline, module);
  ox_pipeline_destroy(pipeline);
  return ok;
}

// cuda-gdb comes with the toolkit, whose version is that of its ptxas.
static bool debugger_reads_variants(OxJob *job) {
  OxBuffer version = {.ctx = job->ctx};
  bool reads = ox_toolchain_version("ptxas", &job->options, &version) &&
               strverscmp(ox_buffer_string(&version), "13.2") >= 0;
  ox_buffer_free(&version);
  return reads;
}

bool ox_write_ir(OxJob *job) {
  OxLLVMIROptions options = {.size = sizeof options};
  const char *triple = ox_job_triple(job);
  bool names_gpu = triple && ox_starts_with(triple, "nvptx64");
  if (job->target.reader & OX_FOR_NVVM)
    options.dialect =
        job->target.reader == OX_FOR_NVVM7 ? OX_LLVMIR_NVVM_TYPED : OX_LLVMIR_NVVM_OPAQUE;
  if (job->for_gpu) {
    options.triple = names_gpu && job->options.format == OX_TO_LLVM_IR ? triple : OX_GPU_TRIPLE;
    options.data_layout = ox_target_layout(job->target.reader);
  }
  options.debug = ox_job_has(job, OX_COMPILE_DEBUG)       ? OX_DEBUG_FULL
                  : ox_job_has(job, OX_COMPILE_LINE_INFO) ? OX_DEBUG_LINES
                                                          : OX_DEBUG_NONE;
  options.plain_enums = options.debug == OX_DEBUG_FULL && job->options.format != OX_TO_LLVM_IR &&
                        !debugger_reads_variants(job);
  job->ir.size = 0;
  ox_start_clock(job);
  if (!ox_write_llvmir_as_is(&job->ir, job->module, &options,
                             (OxLlvmReader){job->llvm.major, .file = job->file}))
    return false;
  ox_end_stage(job, OX_STAGE_LLVM_IR, options.dialect ? "libNVVM" : "LLVM", &job->ir);
  return ox_buffer_string(&job->ir);
}
