// What the rows of the `llvm` dialect give the optimiser. Each hook tells its ops apart by code.
#ifndef OX_DIALECTS_LLVM_OPTIMISE_HOOKS_H
#define OX_DIALECTS_LLVM_OPTIMISE_HOOKS_H

#include "dialects/llvm/ops.h"

OxFolded ox_llvm_fold_binary(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_cast(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_icmp(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_fcmp(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_select(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_extractvalue(OxOp *op, OxAttr *const *constants);
OxFolded ox_llvm_fold_gep(OxOp *op, OxAttr *const *constants);
bool ox_llvm_simplify_gep(OxBuilder *b, OxOp *op);

extern const OxBranchMethods ox_llvm_branch;
extern const OxCallMethods ox_llvm_call;
extern const OxSymbolMethods ox_llvm_symbol;
extern const OxAggregateMethods ox_llvm_aggregate;
extern const OxAccessMethods ox_llvm_access;

// Entries for OX_IMPLS().
// clang-format off
#define LLVM_BRANCHES {OX_BRANCH_INTERFACE, &ox_llvm_branch}
#define LLVM_CALLS {OX_CALL_INTERFACE, &ox_llvm_call}
#define LLVM_SYMBOL {OX_SYMBOL_INTERFACE, &ox_llvm_symbol}
#define LLVM_SPLITS {OX_AGGREGATE_INTERFACE, &ox_llvm_aggregate}
#define LLVM_ACCESSES {OX_ACCESS_INTERFACE, &ox_llvm_access}
// clang-format on

#endif
