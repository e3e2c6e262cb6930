// What the matrix ops share: the registers in which a warp's threads hold a matrix.
#ifndef OX_NVVM_MATRICES_H
#define OX_NVVM_MATRICES_H

#include "dialects/nvvm/rows.h"

/// Each thread's share of a matrix.
typedef struct Fragment {
  size_t count;
  const char *type; ///< of a register, as ox_nvvm_type_text() spells it
} Fragment;

/// The bits of an element of this PTX type, such as "bf16". Those of fp6 and fp4 take a byte.
unsigned ox_nvvm_element_bits(const char *type);
/// The share of each of `threads` threads in a matrix of `elements` elements of a PTX type.
Fragment ox_nvvm_fragment(const char *type, int64_t elements, int64_t threads);
/// Checks that the operands in `group` are the fragment. `what` names them in the error.
bool ox_nvvm_check_operands(OxOp *op, const char *what, Group group, Fragment fragment);
/// Checks that the result is a struct, an array or a vector of the fragment, or its one register.
bool ox_nvvm_check_result(OxOp *op, Fragment fragment);
/// One size of the op's `shape`: 0 for m, 1 for n, 2 for k.
int64_t ox_nvvm_shape(OxOp *op, size_t index);

#endif
