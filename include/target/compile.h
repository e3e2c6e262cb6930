// Compiling a module to LLVM IR, PTX or a cubin, in memory.
#ifndef OX_TARGET_COMPILE_H
#define OX_TARGET_COMPILE_H

#include "../ir/operation.h"
#include "arch.h"

OX_BEGIN_DECLS

/// What ox_compile() makes.
typedef enum OxFormat {
  OX_TO_PTX,
  OX_TO_CUBIN,             ///< needs ptxas
  OX_TO_LLVM_IR,           ///< text, for the GPU or the host; needs no other software
  OX_TO_OPTIMIZED_LLVM_IR, ///< the text that LLVM makes PTX from
  OX_TO_NVVM_IR,           ///< the text that libNVVM reads; needs no other software
  OX_TO_LTOIR,             ///< for nvJitLink; needs libNVVM
  OX_TO_SASS,              ///< the cubin's machine code as text; needs nvdisasm
} OxFormat;

/// What turns LLVM IR into PTX.
typedef enum OxBackend {
  OX_BACKEND_AUTO, ///< LLVM if it is installed, else the direct back end
  OX_BACKEND_LLVM,
  OX_BACKEND_NVVM,
  OX_BACKEND_DIRECT, ///< ox's own, which needs nothing to be installed
} OxBackend;

/// "llvm", or NULL for OX_BACKEND_AUTO and past the last back end. The string is static.
OX_API const char *ox_backend_name(OxBackend backend);

typedef enum OxOptLevel { OX_O_DEFAULT, OX_O0, OX_O1, OX_O2, OX_O3 } OxOptLevel;

typedef enum OxCompileFlag {
  OX_COMPILE_NO_FMAD = 1 << 0,     ///< never fuse a multiplication and an addition
  OX_COMPILE_FTZ = 1 << 1,         ///< flush subnormal f32 values to zero
  OX_COMPILE_APPROX_DIV = 1 << 2,  ///< f32 division may be off by 2 ulp
  OX_COMPILE_APPROX_SQRT = 1 << 3, ///< f32 square roots may be approximate
  OX_COMPILE_LINE_INFO = 1 << 4,   ///< carry locations to the output
  OX_COMPILE_DEBUG = 1 << 5,       ///< describe variables too; the default level becomes OX_O0
  OX_COMPILE_IN_PLACE = 1 << 6,    ///< save a copy: afterwards the module may only be erased
  /// No other module will call this one's functions, so only its kernels need stay visible.
  OX_COMPILE_KERNELS_ONLY = 1 << 7,
  /// The result will be linked later, so it may use symbols that it does not define.
  OX_COMPILE_RELOCATABLE = 1 << 8,
  /// A failed bounds check prints its line, index and length before it traps. OX_COMPILE_DEBUG
  /// implies this, and the CPU always does it.
  OX_COMPILE_REPORT_CHECKS = 1 << 9,
  /// A memref parameter is one pointer, so its sizes, strides and offset must be known.
  OX_COMPILE_BARE_POINTERS = 1 << 10,
  /// Each access to a memref checks its indices. A program that the CPU checks implies this.
  OX_COMPILE_CHECK_INDICES = 1 << 11,
} OxCompileFlag;

/// Something to link with: a module, or else bytes, or else the file `name`. Bytes and files may
/// hold .oxir, LLVM IR as text or bitcode, PTX, LTOIR, a cubin, a fatbin, an object or an archive.
typedef struct OxLinkInput {
  const char *name;
  const void *bytes;
  size_t size;
  OxOp *module; ///< verified, and of the same context; it is not changed
} OxLinkInput;

typedef enum OxStageKind {
  OX_STAGE_PASS,              ///< `module` after the pass `name`
  OX_STAGE_LLVM_IR,           ///< what the back end is given
  OX_STAGE_OPTIMIZED_LLVM_IR, ///< from LLVM only
  OX_STAGE_PTX,
  OX_STAGE_RESOURCES, ///< what ptxas says of each kernel's registers and memory
  OX_STAGE_SASS,
} OxStageKind;

/// A step that has just ended. It lives only during the call, and may gain fields and kinds.
typedef struct OxStage {
  OxStageKind kind;
  const char *name; ///< the pass or the tool
  OxOp *module;     ///< for reading only; NULL if there is `text`
  const char *text;
  size_t size;
  double seconds;
} OxStage;

/// Start it as `{.size = sizeof(OxCompileOptions)}`: zero is the default of every other field.
typedef struct OxCompileOptions {
  size_t size;
  OxFormat format;
  OxBackend backend;
  OxOptLevel opt_level; ///< OX_O3 by default
  unsigned ptx_version; ///< 83 for PTX 8.3; by default the oldest that has each instruction
  uint64_t flags;       ///< OxCompileFlag bits
  /// Such as "sm_90a", or "native" for the first GPU's. By default that too, or without a GPU the
  /// lowest that has the module's ops.
  const char *arch;
  const char *cuda_path; ///< the CUDA toolkit's folder, if it is not to be searched for
  const char *llvm_path; ///< libLLVM, or LLVM's folder, if it is not to be searched for
  const OxLinkInput *links;
  size_t link_count;
  void (*observer)(void *data, const OxStage *stage);
  void *observer_data;
  /// The folder that keeps results between runs; it is made if need be. NULL: no cache. A call with
  /// links or an observer does not use it.
  const char *cache;
} OxCompileOptions;

/// The cache folder that the tools use: `$OX_CACHE`, else `ox` in `$XDG_CACHE_HOME` or `~/.cache`;
/// NULL if there is none. `arena` or the environment owns the string.
OX_API const char *ox_default_cache(OxArena *arena);

/// Compiles a verified module and appends the result to `out`, which a failure leaves as it was.
/// Each dialect that the module uses is lowered first, by its own passes. The module is not
/// changed. `options` may be NULL.
OX_API bool ox_compile(OxOp *module, const OxCompileOptions *options, OxBuffer *out);

/// The same, to a file or with "-" to standard output. A failure leaves a file as it was. LLVM IR
/// is written as it is made, so a large module needs less memory.
OX_API bool ox_compile_to_file(const char *path, OxOp *module, const OxCompileOptions *options);

/// ox_compile() for a file of CUDA C++, through nvcc, to PTX, a cubin or SASS. Diagnostics go to
/// the buffer's context.
OX_API bool ox_compile_cuda(const char *path, const OxCompileOptions *options, OxBuffer *out);

OX_END_DECLS
#endif
