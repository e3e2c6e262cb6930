// Float constants. They are kept as their encoding, so NaN payloads and -0.0 survive.
#include "ir/internal.h"

#include <stdio.h>
#include <stdlib.h>

#if defined(__x86_64__)
// glibc has this for any compiler, but declares it only for GCC.
__float128 read_quad(const char *text, char **end, locale_t locale) __asm__("strtof128_l");
#else
#define read_quad strtold_l
_Static_assert(__LDBL_MANT_DIG__ == 113, "long double must be binary128");
#endif

static double to_double(OxFloatFormat format, OxU128 bits) {
  uint64_t word = (uint64_t)ox_float_convert(format, OX_F64, bits);
  double value;
  memcpy(&value, &word, sizeof value);
  return value;
}

OxAttr *ox_float_attr(OxContext *ctx, OxType *type, double value) {
  OxFloatFormat format = ox_type_float_format(type);
  if (format == OX_NOT_FLOAT)
    return ox_refuse(ctx, "a float constant cannot have the type %s", ox_type_str(type));
  OxU128 bits = ox_float_convert(OX_F64, format, ox_load64(&value));
  return ox_bits_attr(ctx, type, (uint64_t[]){(uint64_t)bits, (uint64_t)(bits >> 64)}, 2);
}

double ox_attr_float(const OxAttr *attr) {
  if (ox_attr_class(attr) != OX_ATTR_FLOAT)
    return 0;
  OxU128 bits = (OxU128)ox_attr_word(attr, 1) << 64 | ox_attr_word(attr, 0);
  return to_double(ox_type_float_format(ox_attr_type(attr)), bits);
}

// Narrow formats are read through double, as MLIR reads them.
OxU128 ox_float_from_decimal(OxContext *ctx, OxFloatFormat format, const char *text) {
  if (ox_float_info[format].width <= 64) {
    double value = strtod_l(text, NULL, ctx->c_locale);
    return ox_float_convert(OX_F64, format, ox_load64(&value));
  }
  __typeof__(read_quad(text, NULL, ctx->c_locale)) value = read_quad(text, NULL, ctx->c_locale);
  OxU128 bits;
  memcpy(&bits, &value, sizeof bits);
  return ox_float_convert(OX_F128, format, bits);
}

void ox_float_spell(OxContext *ctx, OxFloatFormat format, OxU128 bits, char text[48]) {
  double value = to_double(format, bits);
  int width = ox_float_info[format].width;
  // MLIR would read a wide decimal through double, so one must be exact as a double too.
  if (__builtin_isfinite(value) && ox_float_convert(OX_F64, format, ox_load64(&value)) == bits) {
    locale_t outer = uselocale(ctx->c_locale);
    snprintf(text, 48, "%.5e", value);
    char *power = strchr(text, 'e');
    memmove(power + 1, power, strlen(power) + 1);
    *power = '0';
    bool exact = ox_float_from_decimal(ctx, format, text) == bits;
    if (!exact) {
      snprintf(text, 48, "%.*G", width <= 32 ? 9 : 17, value);
      if (!strchr(text, '.'))
        snprintf(text, 48, "%.*e", width <= 32 ? 8 : 16, value);
      // So many digits tell all values of a float or a double apart.
      exact = width <= 64 || ox_float_from_decimal(ctx, format, text) == bits;
    }
    uselocale(outer);
    if (exact)
      return;
  }
  unsigned long long high = (uint64_t)(bits >> 64), low = (uint64_t)bits;
  if (width > 64)
    snprintf(text, 48, "0x%0*llX%016llX", (width - 64) / 4, high, low);
  else
    snprintf(text, 48, "0x%0*llX", (width + 3) / 4, low);
}
