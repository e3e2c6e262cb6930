// The conversions to bf16 that LLVM's code for the host calls, and that older libgcc lacks.
#include <math.h>
#include <stdint.h>
#include <string.h>

__bf16 __truncdfbf2(double value) {
  if (isfinite(value) && value != 0) {
    int last_place = (ilogb(value) < -126 ? -126 : ilogb(value)) - 7;
    value = ldexp(rint(ldexp(value, -last_place)), last_place);
  }
  float exact = (float)value;
  __bf16 result;
  memcpy(&result, (const char *)&exact + 2, sizeof result);
  return result;
}

__bf16 __truncsfbf2(float value) { return __truncdfbf2(value); }
