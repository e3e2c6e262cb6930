// All of ox: the core, the dialects, the passes, the back ends and the runtime.
#ifndef OX_OX_H
#define OX_OX_H

#include "dialects/llvm.h"
#include "dialects/mir.h"
#include "dialects/nvvm.h"
#include "ir/ir.h"
#include "passes/passes.h"
#include "runtime/runtime.h"
#include "target/compile.h"
#include "target/graph.h"
#include "target/import.h"
#include "target/llvmir.h"
#include "target/toolchain.h"

OX_BEGIN_DECLS

/// Registers every dialect and pass that comes with ox.
OX_API bool ox_register_all(OxContext *ctx);

OX_END_DECLS
#endif
