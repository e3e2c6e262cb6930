// The list of the dialects and passes that come with ox.
#include "ox.h"

bool ox_register_all(OxContext *ctx) {
  bool ok = ctx != NULL;
  return ok;
}
