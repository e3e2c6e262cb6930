// The legalise step: it rewrites what the next reader of a module would get wrong or lacks, so that
// the program keeps its meaning whichever toolchain compiles it. docs/toolchain-faults.md lists the
// faults by the names that they have here.
#ifndef OX_BACKENDS_LEGALISE_H
#define OX_BACKENDS_LEGALISE_H

#include "dialects/llvm/make.h"
#include "ptx/ptx.h"

/// Who compiles the module next.
enum {
  OX_FOR_LLVM21 = 1 << 0,
  OX_FOR_LLVM22 = 1 << 1,
  OX_FOR_LLVM23 = 1 << 2,
  OX_FOR_EXPORT = 1 << 3, ///< an LLVM that the user runs, whose PTX ox never sees
  OX_FOR_NVVM7 = 1 << 4,  ///< libNVVM below sm_100, which is built on LLVM 7
  OX_FOR_NVVM20 = 1 << 5, ///< libNVVM from sm_100 up
  OX_FOR_CPU = 1 << 6,    ///< the CPU executor
  OX_FOR_COPIES = 1 << 7, ///< LLVM's code generator, for the copies that its optimiser has left
  OX_FOR_JIT = 1 << 8,    ///< the host's LLVM, for what the CPU executor has made of a kernel
  OX_FOR_DIRECT = 1 << 9, ///< ox's own PTX writer
  OX_FOR_HOST = 1 << 10,  ///< the host's LLVM, for the code that launches kernels
  OX_FOR_LLVM = OX_FOR_LLVM21 | OX_FOR_LLVM22 | OX_FOR_LLVM23 | OX_FOR_EXPORT,
  OX_FOR_NVVM = OX_FOR_NVVM7 | OX_FOR_NVVM20,
  OX_FOR_GPU = OX_FOR_LLVM | OX_FOR_NVVM | OX_FOR_DIRECT,
  OX_FOR_ALL = OX_FOR_GPU | OX_FOR_CPU,
};

typedef struct OxTarget {
  unsigned reader;  ///< one of the bits above
  uint64_t flags;   ///< the OxCompileFlag bits that are about floats
  bool mends_ptx;   ///< the PTX will go through ox_mend_ptx()
  const char *only; ///< if set, the faults to work around, with spaces between them
} OxTarget;

/// The data layout that a reader has, as LLVM spells it.
const char *ox_target_layout(unsigned reader);
/// Rewrites a verified module of `llvm` ops; for the CPU it may hold `nvvm` ops too. What cannot be
/// made legal is an error at its op. It runs under ox_protect().
bool ox_legalise(OxOp *module, const OxTarget *target);
/// Rewrites the instructions that ptxas gets wrong, in anyone's PTX, and completes what
/// ox_legalise() began. `writer` is the bit of ox's back end that wrote it, or 0. A NUL follows the
/// new text. It runs under ox_protect().
void ox_mend_ptx(OxBuffer *ptx, unsigned writer);
/// False if OX_KEEP_FAULT names this fault, to see whether a toolchain still has it.
bool ox_avoids(const char *fault);
/// The passes `legalise` and `convert-libc-to-device`.
bool ox_register_legalise(OxContext *ctx);

/// Replaces the symbol references in the module's ops as the map says.
void ox_update_references(OxOp *module, const OxMap *references);

/// LLVM makes a loop over bytes of a copy that has at least this many.
enum { OX_LARGE_COPY = 128 };

#endif
