// The `llvm` dialect's registration.
#include "dialects/llvm/internal.h"

const OxDialectDef ox_llvm_dialect = {.size = sizeof(OxDialectDef),
                                      .name = "llvm",
                                      .summary = "LLVM IR as ops, in MLIR's syntax.",
                                      .load = ox_llvm_add_types};

bool ox_register_llvm(OxContext *ctx) { return ox_register_dialect(ctx, &ox_llvm_dialect); }
