// The `mir` dialect's registration.
#include "dialects/mir.h"

bool ox_register_mir(OxContext *ctx) { return ctx != NULL; }
