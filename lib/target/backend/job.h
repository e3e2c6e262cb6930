// What the steps of one ox_compile() call share. Every step runs under ox_protect().
#ifndef OX_TARGET_JOB_H
#define OX_TARGET_JOB_H

#include "dialects/llvm.h"
#include "dialects/nvvm.h"
#include "target/compile.h"
#include "target/llvmir.h"
#include "target/toolchain/llvm.h"

#define OX_GPU_TRIPLE "nvptx64-nvidia-cuda"

/// Compiled code to link with. A NUL follows its bytes.
typedef struct OxBinary {
  const char *name, *bytes;
  size_t size;
  unsigned kind; // nvJitLink's
} OxBinary;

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
  unsigned ptx_version;   // the lowest that is known to be needed, times ten
  OX_VEC(OxOp *) modules; // to link with; the job owns them
  OX_VEC(OxBinary) binaries;
  bool links_ltoir;
  double clock; // when the stage began, if there is an observer
  OxBuffer ir, ptx, code, text, log;
} OxJob;

static inline bool ox_job_has(const OxJob *job, uint64_t flags) {
  return (job->options.flags & flags) != 0;
}

static inline bool ox_job_wants_cubin(const OxJob *job) {
  return job->options.format == OX_TO_CUBIN || job->options.format == OX_TO_SASS;
}

/// NVIDIA's tools describe variables only in code that they do not optimise.
static inline bool ox_job_is_debuggable(const OxJob *job) {
  return ox_job_has(job, OX_COMPILE_DEBUG) && job->options.opt_level == OX_O0;
}

static inline OxCompileOptions ox_known_options(const OxCompileOptions *given) {
  OxCompileOptions options = {0};
  if (given)
    memcpy(&options, given, OX_MIN(given->size, sizeof options));
  return options;
}

static inline bool ox_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// ---- compile.c ----

/// Begins a stage now, and not at the end of the last one.
void ox_start_clock(OxJob *job);
/// Shows the observer some text, or the module if `text` is NULL.
void ox_end_stage(OxJob *job, OxStageKind kind, const char *name, OxBuffer *text);

// ---- doctor.c ----

typedef struct OxDevice {
  const OxArch *arch;      // NULL if there is no usable GPU
  const char *problem;     // why not
  unsigned driver_release; // 1300 for CUDA 13.0
  char name[128];
} OxDevice;

OxDevice ox_first_device(OxToolchain *tc);

// ---- inputs.c, merge.c and adapt.c ----

/// Fills `job->modules` and `job->binaries`.
bool ox_read_inputs(OxJob *job);
/// Moves what `other` holds into the job's module. Both have been lowered.
bool ox_merge_module(OxJob *job, OxOp *other);
/// Whether two functions differ only in how they spell aggregates.
bool ox_calls_can_adapt(OxLlvmLayout *layout, const OxOp *one, const OxOp *other);
/// Makes each call of a function in `callees`, a map from references to ops, suit its type.
void ox_adapt_calls(OxJob *job, const OxMap *callees);

// ---- prepare.c ----

/// Leaves the module with `llvm` ops only, fit for the target.
bool ox_prepare_module(OxJob *job);
/// Replaces `job->ir` by the module's text.
bool ox_write_ir(OxJob *job);
/// Whether no other module can refer to this function or global.
bool ox_is_local_symbol(const OxOp *op);

// ---- floats.c ----

/// Rewrites the ops that would escape the float options in either back end.
void ox_apply_float_options(OxJob *job);
/// Builds an op that has one result and no attributes.
OxValue *ox_build_value(OxBuilder *b, const char *name, OxType *type, OxValue *const *operands,
                        size_t count);
/// Builds an `llvm` constant.
OxValue *ox_build_i32(OxBuilder *b, int32_t number);

// ---- names.c ----

/// Gives each symbol a name that PTX allows.
bool ox_legalize_names(OxJob *job);
/// Replaces the symbol references in the module's ops as the map says.
void ox_update_references(OxOp *module, const OxMap *references);

// ---- blame.c ----

/// The first op that uses the symbol or intrinsic, else the one that defines it, else NULL.
OxOp *ox_user_of(OxJob *job, const char *name);
/// Where that op is, or else the module.
OxLoc ox_place_of(OxJob *job, const char *name);
/// A copy of the name that `text` starts with.
const char *ox_name_at(OxJob *job, const char *text);
/// The path of libdevice, or NULL after an error at the use of `name`.
const char *ox_libdevice_for(OxJob *job, const char *name);
/// Reports another tool's message at the op that it most likely concerns. Returns false.
bool ox_blame(OxJob *job, const char *tool, const char *message);

// ---- The back ends ----

/// Compiles the prepared module with LLVM. Without `ptx`, it leaves optimised IR in `job->text`.
bool ox_llvm_compile(OxJob *job, OxBuffer *ptx);
/// Compiles the prepared module with libNVVM, to PTX or LTOIR.
bool ox_nvvm_compile(OxJob *job, OxBuffer *out, bool ltoir);
/// Writes the float options as libNVVM and nvJitLink spell them, and returns how many there are.
size_t ox_nvidia_float_options(const OxJob *job, const char **options);
/// Compiles CUDA C++ into `job->ptx`.
bool ox_nvcc_compile(OxJob *job, const char *path);
/// Assembles `job->ptx` into `job->code`.
bool ox_assemble(OxJob *job);
/// Replaces `out` by the SASS of `job->code`.
bool ox_disassemble(OxJob *job, OxBuffer *out);
/// Links the module's PTX or LTOIR with `job->binaries`, into a cubin or PTX.
bool ox_link_binaries(OxJob *job, const OxBuffer *own, bool own_is_ltoir, OxBuffer *out);

// ---- ptx.c ----

/// The PTX version after `version`, or 0 if none is known. The one after 0 is the oldest in use.
unsigned ox_next_ptx_version(unsigned version);
/// The version that the instructions in PTX text need, as far as their names tell.
unsigned ox_ptx_version_needed(const char *ptx);
/// The `.version` of PTX text, or 0.
unsigned ox_ptx_version_of(const char *ptx);
/// Changes the `.version` of PTX text in place.
void ox_set_ptx_version(char *ptx, unsigned version);
/// Takes `debug` off the `.target` line. With it, ptxas and the driver refuse to optimise.
void ox_unmark_debug(OxBuffer *ptx);
/// Rewrites `job->ptx` around a fault in ptxas 13.0 and its driver: from sm_90 up, they fuse a
/// 16-bit minimum or maximum with a later test for equality, and get the test wrong.
void ox_avoid_ptxas_faults(OxJob *job);
/// The next function or global that PTX text leaves to others, from `*at` on, or NULL.
const char *ox_next_extern(OxJob *job, const char **at);
/// Whether ptxas or the driver defines this function.
bool ox_is_provided(const char *name);

#endif
