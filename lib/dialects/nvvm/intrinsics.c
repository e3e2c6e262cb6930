// What the `llvm.nvvm.*` intrinsics need of the target.
#include "dialects/nvvm/rows.h"

Need ox_nvvm_intrinsic_need(const char *name) { return (Need){SM80}; }
