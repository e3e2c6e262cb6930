// What the steps of one ox_compile() call share. Every step runs under ox_protect().
#ifndef OX_BACKENDS_JOB_H
#define OX_BACKENDS_JOB_H

#include "backends/legalise/legalise.h"
#include "dialects/nvvm.h"
#include "target/compile.h"
#include "toolchain/llvm.h"
#include "translate/llvmir/llvmir.h"

#define OX_GPU_TRIPLE "nvptx64-nvidia-cuda"

/// Compiled code to link with. A NUL follows its bytes.
typedef struct OxBinary {
  const char *name, *bytes;
  size_t size;
  unsigned kind; // nvJitLink's
  bool has_ltoir;
} OxBinary;

typedef struct OxBackendRow OxBackendRow;

typedef struct OxJob {
  OxContext *ctx;
  OxArena *arena;
  OxCompileOptions options; // with the defaults filled in
  OxToolchain tc;
  OxLlvm llvm;
  OxOp *module;
  bool owns_module; // it is a copy, or was given to be changed
  bool for_cpu, has_kernels, has_nvvm, for_gpu;
  const OxBackendRow *backend;
  OxTarget target;
  const OxArch *arch;
  unsigned ptx_version;   // the lowest that is known to be needed, times ten
  OX_VEC(OxOp *) modules; // to link with; the job owns them
  OX_VEC(OxBinary) binaries;
  bool links_ltoir;
  double clock;          // when the stage began, if there is an observer
  struct OxOutput *file; ///< where LLVM IR may go as it is written, or NULL
  OxBuffer ir, ptx, code, text, log, key, result;
} OxJob;

static inline bool ox_job_has(const OxJob *job, uint64_t flags) {
  return (job->options.flags & flags) != 0;
}

/// The module's own `llvm.target_triple`, or NULL.
static inline const char *ox_job_triple(const OxJob *job) {
  const OxAttr *triple = ox_op_attr(job->module, "llvm.target_triple");
  return triple && ox_attr_size(triple) ? ox_attr_bytes(triple) : NULL;
}

static inline bool ox_job_wants_cubin(const OxJob *job) {
  return job->options.format == OX_TO_CUBIN || job->options.format == OX_TO_SASS;
}

/// NVIDIA's tools describe variables only in code that they do not optimise.
static inline bool ox_job_is_debuggable(const OxJob *job) {
  return ox_job_has(job, OX_COMPILE_DEBUG) && job->options.opt_level == OX_O0;
}

// ---- backends.c ----

/// A back end. Adding one takes a folder, and a row of ox_backends.
struct OxBackendRow {
  OxBackend id;
  const char *name, *tool; // for --backend, and for messages
  OxPart part;             // what must be installed, or OX_PART_COUNT
  unsigned formats;        // a bit for each OxFormat that only it makes
  unsigned nvvm_flags;     // for ox_nvvm_convert()
  /// Sets `job->target.reader`, which tells the legalise step what to mend.
  bool (*start)(OxJob *job);
  /// Compiles the prepared module to PTX, or to one of its own formats.
  bool (*compile)(OxJob *job, OxFormat format, OxBuffer *out);
  /// If set, it works on the linked module before the `nvvm` ops are converted.
  bool (*optimise)(OxJob *job);
};
/// It ends with a zeroed row.
extern const OxBackendRow ox_backends[];
/// Sets `job->backend`.
bool ox_choose_backend(OxJob *job);

// ---- stages.c ----

/// Begins a stage now, and not at the end of the last one.
void ox_start_clock(OxJob *job);
/// Shows the observer some text, or the module if `text` is NULL.
void ox_end_stage(OxJob *job, OxStageKind kind, const char *name, OxBuffer *text);
/// Runs a pipeline, of which the observer sees each pass if the module is the job's own.
bool ox_run_job_passes(OxJob *job, OxOp *module, const char *passes, bool verify);
/// Replaces `job->ir` by the module's text.
bool ox_write_ir(OxJob *job);

// ---- first_gpu.c ----

typedef struct OxFirstGpu {
  const OxArch *arch;      // NULL if there is no usable GPU
  const char *problem;     // why not
  unsigned driver_release; // 1300 for CUDA 13.0
  char name[128];
} OxFirstGpu;

OxFirstGpu ox_first_gpu(OxToolchain *tc);

// ---- blame.c ----

/// The first op that uses the symbol or intrinsic, else the one that defines it, else NULL.
OxOp *ox_user_of(OxJob *job, const char *name);
/// Where that op is.
OxLoc ox_place_of(OxJob *job, const char *name);
/// A copy of the name that `text` starts with.
const char *ox_name_at(OxJob *job, const char *text);
/// The path of libdevice, or NULL after an error at the use of `name`.
const char *ox_libdevice_for(OxJob *job, const char *name);
/// Reports another tool's message at the op that it most likely concerns. Returns false.
bool ox_blame(OxJob *job, const char *tool, const char *message);

// ---- reflect.c ----

/// Builds the answer if the op is a call of `__nvvm_reflect`; else NULL. `arch` is 90 for sm_90.
OxValue *ox_reflect(OxBuilder *b, const OxOp *call, const OxSymbolTable *symbols, unsigned arch,
                    uint64_t flags);

// ---- The back ends ----

bool ox_llvm_start(OxJob *job);
bool ox_llvm_compile(OxJob *job, OxFormat format, OxBuffer *out);
bool ox_direct_optimise(OxJob *job);
bool ox_direct_start(OxJob *job);
bool ox_direct_compile(OxJob *job, OxFormat format, OxBuffer *out);
bool ox_nvvm_start(OxJob *job);
bool ox_nvvm_compile(OxJob *job, OxFormat format, OxBuffer *out);
/// Writes the float options as libNVVM and nvJitLink spell them, and returns how many there are.
size_t ox_nvidia_float_options(const OxJob *job, const char **options);
/// Compiles CUDA C++ into `job->ptx`.
bool ox_nvcc_compile(OxJob *job, const char *path);
/// Assembles `job->ptx` into `job->code`.
bool ox_assemble(OxJob *job);
/// Replaces `out` by the SASS of `job->code`.
bool ox_disassemble(OxJob *job, OxBuffer *out);
/// Mends the PTX that a back end has just written, and gives it the version that it needs.
void ox_finish_ptx(OxJob *job, OxBuffer *ptx);
/// Links the module's PTX or LTOIR with `job->binaries`, into a cubin or PTX.
bool ox_link_binaries(OxJob *job, const OxBuffer *own, bool own_is_ltoir, OxBuffer *out);

/// The next function or global that PTX text declares and does not define, or NULL. It takes what
/// it has read off `*rest`.
const char *ox_next_extern(OxJob *job, OxSpan *rest);

#endif
