// The `nvvm` dialect's registration.
#include "dialects/nvvm.h"

bool ox_register_nvvm(OxContext *ctx) { return ctx != NULL; }
