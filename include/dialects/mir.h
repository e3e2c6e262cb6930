// The `mir` dialect.
#ifndef OX_DIALECTS_MIR_H
#define OX_DIALECTS_MIR_H

#include "../ir/ir.h"

OX_BEGIN_DECLS

/// Registers the dialect, the dialects that it needs, and its own passes.
OX_API bool ox_register_mir(OxContext *ctx);

OX_END_DECLS
#endif
