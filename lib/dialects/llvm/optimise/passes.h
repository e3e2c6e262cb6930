// The `llvm` dialect's own passes: what a GPU's code needs and ptxas cannot do. Each works on the
// blocks of one function, and leaves nested regions as they are.
#ifndef OX_DIALECTS_LLVM_OPTIMISE_PASSES_H
#define OX_DIALECTS_LLVM_OPTIMISE_PASSES_H

#include "dialects/llvm/make.h"

bool ox_free_locals(OxPass *pass, OxOp *function);
bool ox_fold_ranges(OxPass *pass, OxOp *function);
bool ox_infer_address_spaces(OxPass *pass, OxOp *function);
bool ox_fold_addresses(OxPass *pass, OxOp *function);
bool ox_forward_memory(OxPass *pass, OxOp *function);
bool ox_merge_accesses(OxPass *pass, OxOp *function);
bool ox_branches_to_selects(OxPass *pass, OxOp *function);
bool ox_thread_jumps(OxPass *pass, OxOp *function);
bool ox_sink_integers(OxPass *pass, OxOp *function);
bool ox_reduce_strength(OxPass *pass, OxOp *function);
bool ox_fuse_multiply_adds(OxPass *pass, OxOp *function);

/// A step of --free-locals. It says whether it has copied a loop.
bool ox_unroll_for_locals(OxArena *arena, OxBuilder *b, OxOp *function);

static inline bool ox_is_llvm_definition(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_FUNC && ox_op_body(op);
}

/// Whether the op is a load or a store that is neither volatile nor atomic.
static inline bool ox_is_plain_access(const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  return (code == OX_LLVM_LOAD || code == OX_LLVM_STORE) && !ox_get(op, "volatile_") &&
         !ox_get_int(op, "ordering");
}

/// Takes the constant steps off a pointer, and adds them to `*offset`.
OxValue *ox_base_of(OxLlvmLayout *layout, OxValue *pointer, int64_t *offset);
/// The pointer that this one is computed from by steps and casts.
OxValue *ox_origin_of(OxValue *pointer);

#endif
