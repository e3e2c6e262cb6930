// The generic passes. They are written on the traits, hooks and interfaces of ir/, so they serve
// any dialect. docs/passes.md says what each needs.
#ifndef OX_PASSES_PASSES_H
#define OX_PASSES_PASSES_H

#include "../ir/ir.h"

OX_BEGIN_DECLS

/// Registers the generic passes.
OX_API bool ox_register_passes(OxContext *ctx);

OX_END_DECLS
#endif
