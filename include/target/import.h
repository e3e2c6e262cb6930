// Reading PTX, or LLVM IR as text or as bitcode, into a module of `llvm` and `nvvm` ops.
#ifndef OX_TARGET_IMPORT_H
#define OX_TARGET_IMPORT_H

#include "../ir/operation.h"

OX_BEGIN_DECLS

typedef enum OxImportFlag {
  OX_IMPORT_KEEP_INTRINSICS = 1 << 0, ///< leave NVVM's intrinsics as `llvm.call_intrinsic`
  OX_IMPORT_KEEP_PANICS = 1 << 1,     ///< leave GPU code's calls of Rust's panic functions as calls
  OX_IMPORT_NO_DEBUG_INFO = 1 << 2,   ///< leave out debug information, without a warning
  /// Take each `seq_cst` update without a scope as CUDA's `atomicAdd` and its kin are: relaxed, and
  /// within the GPU. clang before 23 writes those as it writes `__atomic_fetch_add`.
  OX_IMPORT_RELAXED_ATOMICS = 1 << 3,
} OxImportFlag;

/// Start it as `{.size = sizeof(OxImportOptions)}`: zero is the default of every other field.
typedef struct OxImportOptions {
  size_t size;
  uint64_t flags;        ///< OxImportFlag bits
  const char *llvm_path; ///< libLLVM, or LLVM's folder, if it is not to be searched for
} OxImportOptions;

/// Reads `size` bytes of LLVM IR through libLLVM and returns a verified module, which the caller
/// owns. Diagnostics call the input `name`. What ox cannot carry is an error if the program's
/// meaning depends on it; the rest is left out and listed in one warning. `options` may be NULL.
OX_API OxOp *ox_import_llvm(OxContext *ctx, const char *OX_OR_NULL name, const void *bytes,
                            size_t size, const OxImportOptions *options);
/// Reads `size` bytes of PTX and returns a verified module, which the caller owns. It needs neither
/// LLVM nor CUDA. Diagnostics call the input `name`. What ox does not support, such as a texture,
/// is an error.
OX_API OxOp *ox_import_ptx(OxContext *ctx, const char *OX_OR_NULL name, const void *bytes,
                           size_t size);

OX_END_DECLS
#endif
