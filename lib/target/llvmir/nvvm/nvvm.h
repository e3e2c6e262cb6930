// What the files that write libNVVM's dialects share.
//
// An operation that libNVVM lacks becomes a call of a small function that is always inlined. Such
// a helper is defined by the mark beside its name, so each is there once, and only if it is used.
#ifndef OX_TARGET_LLVMIR_NVVM_H
#define OX_TARGET_LLVMIR_NVVM_H

#include "target/llvmir/writer.h"

enum { MAX_HELPER_ARGUMENTS = 4 };

/// An operation at some types: an instruction with its predicate, or an intrinsic without "llvm."
/// and without its suffix. The helper's parameters are `%a` to `%d`, and it returns `%r`.
typedef struct Operation {
  const char *name;
  OxType *result; // NULL for none
  OxType *types[MAX_HELPER_ARGUMENTS];
  size_t count;
} Operation;

/// Writes the result type and the name of the intrinsic or helper that does the operation.
void ox_ll_helper(Writer *w, const Operation *operation);
/// Writes a helper's result type and name, and marks its definition, whose body `write` gives.
void ox_ll_define_helper(Writer *w, const Operation *operation,
                         void (*write)(Writer *w, const Operation *operation, const void *data),
                         const void *data);
/// Writes text in which `|` ends a line and `$` starts a placeholder; helpers.c lists them.
void ox_ll_expand(Writer *w, const Operation *operation, const char *text);
/// The operation that takes the op's first `count` operands and gives its result.
Operation ox_ll_operation_of(const OxOp *op, const char *name, size_t count);
/// Ends an instruction that calls a helper with the op's first `count` operands.
void ox_ll_helper_arguments(Writer *w, const OxOp *op, size_t count);

static inline OxType *int_type(const Writer *w, unsigned width) {
  return ox_int_type(w->ctx, width, OX_SIGNLESS);
}

#endif
