// The LLVM IR writer as the back ends use it. It spells what it is given and rewrites nothing, so a
// module for a GPU must have been through the legalise step.
#ifndef OX_TRANSLATE_LLVMIR_H
#define OX_TRANSLATE_LLVMIR_H

#include "target/llvmir.h"

/// Who will read the text.
typedef struct OxLlvmReader {
  unsigned major;   ///< LLVM's version, or 0 for 22 and later
  bool bf16_is_i16; ///< it gets bf16 as integers, so no arithmetic on that type may be left
  struct OxOutput
      *file; ///< if set, it takes the start of a long text, and the buffer only the rest
} OxLlvmReader;

/// ox_write_llvmir() with options that have been checked.
bool ox_write_llvmir_as_is(OxBuffer *out, OxOp *module, const OxLLVMIROptions *options,
                           OxLlvmReader reader);
bool ox_llvmir_is_for_gpu(const OxOp *module, const OxLLVMIROptions *options);

#endif
