// What the steps of one ox_compile() call share. Every step runs under ox_protect().
#ifndef OX_TARGET_JOB_H
#define OX_TARGET_JOB_H

#include "dialects/nvvm.h"
#include "target/compile.h"
#include "target/llvmir.h"
#include "target/toolchain/llvm.h"

#define OX_GPU_TRIPLE "nvptx64-nvidia-cuda"

typedef struct OxJob {
  OxContext *ctx;
  OxArena *arena;
  OxCompileOptions options; // with the defaults filled in
  OxToolchain tc;
  OxLlvm llvm;
  OxOp *module;
  bool owns_module; // it is a copy, or was given to be changed
  bool for_gpu, has_inline_asm;
  const OxArch *arch;
  unsigned ptx_version; // the lowest that is known to be needed, times ten
  OxBuffer ir, ptx, cubin, log;
} OxJob;

static inline bool ox_job_has(const OxJob *job, uint64_t flags) {
  return (job->options.flags & flags) != 0;
}

static inline bool ox_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/// Whether a function with libdevice's prefix comes from ptxas or the driver instead.
static inline bool ox_is_linker_builtin(const char *name) {
  return ox_starts_with(name, "__nv_ptx_builtin_") || ox_starts_with(name, "__nv_aligned_device_");
}

// ---- prepare.c ----

/// Leaves the module with `llvm` ops only, fit for the target.
bool ox_prepare_module(OxJob *job);
/// Replaces `job->ir` by the module's text.
bool ox_write_ir(OxJob *job, OxLLVMIRDialect dialect);
/// Whether no other module can refer to this function or global.
bool ox_is_local_symbol(const OxOp *op);

// ---- floats.c ----

/// Rewrites the ops that would escape the float options in either back end.
void ox_apply_float_options(OxJob *job);

// ---- names.c ----

/// Gives each symbol a name that PTX allows.
bool ox_legalize_names(OxJob *job);

// ---- blame.c ----

/// The first op that uses the symbol or intrinsic, else the one that defines it, else NULL.
OxOp *ox_user_of(OxJob *job, const char *name);
/// Reports another tool's message at the op that it most likely concerns. Returns false.
bool ox_blame(OxJob *job, const char *tool, const char *message);

// ---- The back ends ----

/// Compiles the prepared module with LLVM, and appends PTX or optimised IR to `out`.
bool ox_llvm_compile(OxJob *job, OxBuffer *out);
/// Assembles `job->ptx` into `job->cubin`.
bool ox_assemble(OxJob *job);

// ---- ptx.c ----

/// The PTX version after `version`, or 0 if none is known. The one after 0 is the oldest in use.
unsigned ox_next_ptx_version(unsigned version);
/// The version that the instructions in PTX text need, as far as their names tell.
unsigned ox_ptx_version_needed(const char *ptx);
/// The `.version` of PTX text, or 0.
unsigned ox_ptx_version_of(const char *ptx);
/// Changes the `.version` of PTX text in place.
void ox_set_ptx_version(char *ptx, unsigned version);

#endif
