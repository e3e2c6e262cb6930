// Asking what the toolchain has. Of `options`, which may be NULL, the paths and `arch` count.
#ifndef OX_TARGET_TOOLCHAIN_INFO_H
#define OX_TARGET_TOOLCHAIN_INFO_H

#include "compile.h"

OX_BEGIN_DECLS

/// Appends a report for people: each part with its version and place, how to mend each gap or
/// mismatch, and how a test kernel fares. Returns whether there is a back end, and each one works.
/// The buffer's context must know the `llvm` and `nvvm` dialects.
OX_API bool ox_toolchain_report(const OxCompileOptions *options, OxBuffer *out);

/// Appends the version of "LLVM", "libNVVM", "nvJitLink", "libdevice" (which has none), "ptxas",
/// "nvdisasm", "nvcc" or "driver". If the part is missing it reports nothing, appends how to get
/// it, and returns false.
OX_API bool ox_toolchain_version(const char *part, const OxCompileOptions *options, OxBuffer *out);

/// The architecture of the first GPU, such as "sm_90a", or NULL if there is none that ox supports.
/// It reports nothing. The string is static.
OX_API const char *ox_native_arch(OxContext *ctx);

OX_END_DECLS
#endif
