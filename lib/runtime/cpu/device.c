#include "runtime/internal.h"
bool ox_cpu_open(OxDevice *device) {
  return ox_error(device->ctx, OX_UNKNOWN_LOC, "no GPU was found");
}
