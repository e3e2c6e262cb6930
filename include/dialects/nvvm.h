// The `nvvm` dialect: NVIDIA's GPU instructions as typed ops, and the targets that have them.
#ifndef OX_DIALECTS_NVVM_H
#define OX_DIALECTS_NVVM_H

#include "../ir/ir.h"

OX_BEGIN_DECLS

/// Registers the dialect, the dialects that it needs, and its own passes.
OX_API bool ox_register_nvvm(OxContext *ctx);

// ---- Architectures ----

/// A GPU architecture such as sm_90a. Each is one static object, so pointers compare.
typedef struct OxArch OxArch;

/// The architectures from sm_80 up, lowest first, then NULL.
OX_API const OxArch *ox_arch_at(size_t index);
/// The architecture named "sm_90a" or "compute_90a", or NULL.
OX_API const OxArch *ox_arch_find(const char *name);
/// The same, but an unknown name is reported, with the known ones.
OX_API const OxArch *ox_arch_parse(OxContext *ctx, const char *name);
/// The architecture with all features of a GPU of this compute capability: sm_90a for 9.0. For an
/// unknown GPU it is the newest one whose PTX runs there. NULL below 8.0.
OX_API const OxArch *ox_arch_of_device(unsigned major, unsigned minor);
/// "sm_90a". The string is static.
OX_API const char *ox_arch_name(const OxArch *arch);
/// 90 for sm_90a.
OX_API unsigned ox_arch_number(const OxArch *arch);
/// The lowest PTX version that knows the architecture, times ten: 80 for sm_90a.
OX_API unsigned ox_arch_ptx(const OxArch *arch);

// ---- Targets of a module ----
//
// These look at `nvvm` ops, `nvvm.*` function attributes, calls of `llvm.nvvm.*` intrinsics and
// `llvm` memory accesses in verified IR, so ask after lowering `mir` and before converting.

/// The lowest architecture that has all that `root` and the ops inside it use. If there is none, it
/// reports the ops that conflict and returns NULL.
OX_API const OxArch *ox_nvvm_lowest_arch(OxOp *root);
/// The lowest PTX version, times ten, that serves `root` on `arch`. If `arch` lacks something, it
/// reports that at the op, naming the architectures that have it, and returns 0.
OX_API unsigned ox_nvvm_check_arch(OxOp *root, const OxArch *arch);

typedef enum OxNvvmConvertFlag {
  /// Uses only the intrinsics that libNVVM has, and inline PTX for the rest. Calls of intrinsics
  /// are raised first.
  OX_NVVM_FOR_LIBNVVM = 1 << 0,
} OxNvvmConvertFlag;

/// Checks like ox_nvvm_check_arch() and returns the same, having replaced each `nvvm` op inside
/// `root` by `llvm` ops. This is the pass `convert-nvvm-to-llvm`. No `mir` values may be left.
/// After a failure the IR may only be erased.
OX_API unsigned ox_nvvm_convert(OxOp *root, const OxArch *arch, unsigned flags);
/// Replaces each `llvm.call_intrinsic` inside `root` that equals an `nvvm` op by that op. Other
/// calls stay. This is the pass `raise-to-nvvm`.
OX_API bool ox_nvvm_raise(OxOp *root);

/// Appends the architectures and PTX versions that an op's variants need, as a line of Markdown.
/// `def` is a row from ox_dialect_op_at(); for one of another dialect the result is false.
OX_API bool ox_nvvm_describe_targets(OxBuffer *out, const OxOpDef *def);

OX_END_DECLS
#endif
