// Takes a module from any mix of dialects to `llvm` ops that suit the target, and writes its text.
#include "dialects/llvm/ops.h"
#include "target/backend/job.h"

#define GPU_LAYOUT "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

typedef struct Survey {
  bool mir, nvvm, kernels;
} Survey;

static Survey survey(OxJob *job) {
  Survey found = {0};
  const OxOpKind *inline_asm = ox_find_op(job->ctx, "llvm.inline_asm");
  const OxOpKind *function = ox_find_op(job->ctx, "llvm.func");
  const OxDialectDef *llvm = function ? ox_kind_dialect(function) : NULL;
  for (OxOp *op = job->module; op; op = ox_walk_next(job->module, op)) {
    const OxOpKind *kind = ox_op_kind(op);
    if (kind == function) {
      found.kernels |= ox_op_attr(op, "nvvm.kernel") != NULL;
    } else if (kind == inline_asm) {
      job->has_inline_asm = true;
    } else if (ox_kind_dialect(kind) != llvm) {
      found.mir |= ox_starts_with(ox_op_name(op), "mir.");
      found.nvvm |= ox_starts_with(ox_op_name(op), "nvvm.");
      job->has_inline_asm |= ox_op_is(op, "nvvm.inline_ptx");
    }
  }
  return found;
}

static void own_module(OxJob *job) {
  if (!job->owns_module)
    job->module = ox_op_clone(job->module, NULL);
  job->owns_module = true;
}

static bool lower_mir(OxJob *job) {
  // A debugger finds variables in their slots.
  bool keep_slots = ox_job_has(job, OX_COMPILE_DEBUG) && job->options.opt_level == OX_O0;
  own_module(job);
  return ox_run_passes(job->module, keep_slots ? "keep-variables,lower-to-llvm" : "mem2reg,lower-to-llvm");
}

bool ox_is_local_symbol(const OxOp *op) {
  int64_t linkage = ox_attr_int(ox_op_attr(op, "linkage"));
  return linkage == OX_LLVM_INTERNAL || linkage == OX_LLVM_PRIVATE;
}

// Any function may hold a barrier, so each is convergent until LLVM proves otherwise.
static void mark_convergent(OxJob *job) {
  OxAttr *unit = ox_unit_attr(job->ctx);
  const OxOpKind *function = ox_find_op(job->ctx, "llvm.func");
  const OxOpKind *call = ox_find_op(job->ctx, "llvm.call");
  for (OxOp *op = job->module; op; op = ox_walk_next(job->module, op))
    if (ox_op_kind(op) == function ? !ox_starts_with(ox_attr_bytes(ox_symbol_name(op)), "llvm.")
                                   : ox_op_kind(op) == call && !ox_op_attr(op, "callee"))
      ox_op_set_attr(op, "convergent", unit);
}

static const char *triple_of(const OxJob *job) {
  const OxAttr *triple = ox_op_attr(job->module, "llvm.target_triple");
  return triple && ox_attr_size(triple) ? ox_attr_bytes(triple) : NULL;
}

// The offsets and sizes in a module hold only for a layout like the one that it was made for.
static bool check_triple(const OxJob *job) {
  const char *triple = triple_of(job);
  if (!triple || ox_starts_with(triple, "nvptx64") || ox_starts_with(triple, "x86_64") ||
      ox_starts_with(triple, "aarch64-"))
    return true;
  return ox_op_error(job->module, "was made for '%s', whose data layout the GPU does not share",
                     triple);
}

static bool choose_arch(OxJob *job) {
  // LLVM IR names no architecture, so any one that has all the ops will do.
  if (!job->arch)
    job->arch = job->options.format == OX_TO_LLVM_IR ? ox_nvvm_lowest_arch(job->module)
                                                     : ox_arch_find("sm_80");
  return job->arch != NULL;
}

// The pass comes with `mir`, which a context need not have.
static bool replace_libc(OxJob *job) {
  const OxPassDef *pass;
  for (size_t i = 0; (pass = ox_pass_at(job->ctx, i)); i++)
    if (strcmp(pass->name, "convert-libc-to-device") == 0)
      return ox_run_passes(job->module, pass->name);
  return true;
}

static bool convert_for_gpu(OxJob *job) {
  own_module(job);
  if (!check_triple(job) || !choose_arch(job) || !replace_libc(job))
    return false;
  job->ptx_version = ox_nvvm_convert(job->module, job->arch, 0);
  if (!job->ptx_version)
    return false;
  unsigned asked = job->options.ptx_version;
  if (asked && asked < job->ptx_version)
    return ox_op_error(job->module, "needs PTX %u.%u on %s, but PTX %u.%u was asked for",
                       job->ptx_version / 10, job->ptx_version % 10, ox_arch_name(job->arch),
                       asked / 10, asked % 10);
  job->ptx_version = OX_MAX(job->ptx_version, asked);
  mark_convergent(job);
  ox_apply_float_options(job);
  return ox_legalize_names(job);
}

bool ox_prepare_module(OxJob *job) {
  Survey found = survey(job);
  if (found.mir) {
    if (!lower_mir(job))
      return false;
    found = survey(job);
  }
  // Nothing can call into a cubin but a launch.
  if (found.kernels && (job->options.format == OX_TO_CUBIN || job->options.format == OX_TO_SASS))
    job->options.flags |= OX_COMPILE_KERNELS_ONLY;
  const char *triple = triple_of(job);
  job->for_gpu = job->options.format != OX_TO_LLVM_IR || found.nvvm ||
                 (triple ? ox_starts_with(triple, "nvptx") : job->arch || found.kernels);
  return !job->for_gpu || convert_for_gpu(job);
}

bool ox_write_ir(OxJob *job, OxLLVMIRDialect dialect) {
  OxLLVMIROptions options = {.size = sizeof options, .dialect = dialect};
  const char *triple = triple_of(job);
  bool names_gpu = triple && ox_starts_with(triple, "nvptx64");
  if (job->for_gpu && !(names_gpu && job->options.format == OX_TO_LLVM_IR)) {
    options.triple = OX_GPU_TRIPLE;
    options.data_layout = GPU_LAYOUT;
  }
  options.debug = ox_job_has(job, OX_COMPILE_DEBUG)       ? OX_DEBUG_FULL
                  : ox_job_has(job, OX_COMPILE_LINE_INFO) ? OX_DEBUG_LINES
                                                          : OX_DEBUG_NONE;
  job->ir.size = 0;
  return ox_write_llvmir(&job->ir, job->module, &options) && ox_buffer_string(&job->ir);
}
