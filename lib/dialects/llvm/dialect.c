// The `llvm` dialect's registration.
#include "dialects/llvm.h"

bool ox_register_llvm(OxContext *ctx) { return ctx != NULL; }
