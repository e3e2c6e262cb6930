// The functions of libdevice and NVVM that LLVM has no instruction for, on the host's libm. Those
// on f32 go by way of f64, so they are at least as exact as the GPU's.
#include "runtime/cpu/run/run.h"

#include <math.h>

static const long double pi = 3.14159265358979323846264338327950288L;

// ---- Floats ----

static double rsqrt_(double x) { return 1 / sqrt(x); }
static double rcbrt(double x) { return 1 / cbrt(x); }
static double rcp(double x) { return 1 / x; }
static double saturate(double x) { return fmin(fmax(x, 0), 1); }
static double rhypot(double x, double y) { return 1 / hypot(x, y); }
static double norm3d(double x, double y, double z) { return (double)hypotl(hypotl(x, y), z); }
static double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
static double norm4d(double x, double y, double z, double w) { return hypot(norm3d(x, y, z), w); }
static double rnorm4d(double x, double y, double z, double w) { return 1 / norm4d(x, y, z, w); }
static double normcdf(double x) { return (double)(erfcl(-x / sqrtl(2)) / 2); }
static double lgamma_(double x) { return lgamma_r(x, &(int){0}); }
static double powi(double x, int64_t n) { return pow(x, (double)n); }
static double ldexp_(double x, int64_t n) { return scalbln(x, n); }
static double jn_(int64_t n, double x) { return n < 0 ? NAN : jn((int)n, x); }
static double yn_(int64_t n, double x) { return n < 0 ? NAN : yn((int)n, x); }
static double nan_(uint64_t tag) { return NAN; }

static double norm(uint32_t mode, int64_t count, uint64_t address) {
  long double length = 0;
  for (int64_t i = 0; i < count; i++)
    length = hypotl(length, mode & OX_ROUND_F32 ? ((const float *)ox_address(address))[i]
                                                : ((const double *)ox_address(address))[i]);
  return (double)length;
}

static double rnorm(uint32_t mode, int64_t count, uint64_t address) {
  return 1 / norm(mode, count, address);
}

static double nextafter_(uint32_t mode, double x, double y) {
  return mode & OX_ROUND_F32 ? nextafterf((float)x, (float)y) : nextafter(x, y);
}

static double sinpi_(double x) {
  double turn = remainder(x, 2);
  if (fabs(turn) > 0.5)
    turn = copysign(1, turn) - turn;
  return turn == 0 ? copysign(0, x) : (double)sinl(pi * turn);
}

static double cospi_(double x) { return (double)sinl(pi * (0.5L - fabs(remainder(x, 2)))); }

static double erfcx(double x) {
  long double square = (long double)x * x, step = 1 / (2 * square);
  if (x < 100)
    return (double)(expl(square) * erfcl(x));
  return (double)((1 - step * (1 - 3 * step * (1 - 5 * step * (1 - 7 * step)))) / (x * sqrtl(pi)));
}

// Newton's method: on erf near 0, and elsewhere on the logarithm of erfc, which is nearly straight.
static double invert_erf(long double value, long double complement) {
  if (!(complement > 0))
    return complement == 0 ? INFINITY : NAN;
  long double x = value < 0.5 ? value : sqrtl(-logl(complement));
  for (int i = 0; i < 8; i++) {
    long double slope = 2 / sqrtl(pi) * expl(-x * x), tail = erfcl(x);
    x += (value < 0.5 ? value - erfl(x) : logl(tail / complement) * tail) / slope;
  }
  return (double)x;
}

static double erfinv(double x) { return copysign(invert_erf(fabs(x), 1.0L - fabs(x)), x); }
static double erfcinv(double x) {
  return x > 1 ? -invert_erf(x - 1, 2 - x) : invert_erf(1.0L - x, x);
}
static double normcdfinv(double x) { return -M_SQRT2 * erfcinv(2 * x); }

static double bessel_i(int order, double x) {
  long double term = order ? x / 2.0L : 1, sum = term;
  if (!(fabs(x) < 720))
    return (double)(term * fabs(x) * INFINITY);
  for (int k = 1; fabsl(term) > fabsl(sum) * 1e-20L; k++)
    sum += term *= (long double)x * x / (4.0L * k * (k + order));
  return (double)sum;
}

static double cyl_bessel_i0(double x) { return bessel_i(0, x); }
static double cyl_bessel_i1(double x) { return bessel_i(1, x); }

static double frexp_(double x) { return frexp(x, &(int){0}); }
static double modf_(double x) { return modf(x, &(double){0}); }

static uint64_t frexp_exponent(double x) {
  int exponent = 0;
  (void)frexp(x, &exponent);
  return (uint64_t)exponent;
}

static uint64_t remquo_quotient(double x, double y) {
  int quotient = 0;
  (void)remquo(x, y, &quotient);
  return (uint64_t)quotient;
}

static uint64_t isnan_(double x) { return isnan(x) != 0; }
static uint64_t isinf_(double x) { return isinf(x) != 0; }
static uint64_t isfinite_(double x) { return isfinite(x) != 0; }
static uint64_t signbit_(double x) { return signbit(x) != 0; }
static uint64_t ilogb_(double x) { return (uint64_t)(isnan(x) || x == 0 ? INT32_MIN : ilogb(x)); }

// ---- Integers ----

__extension__ typedef __int128 Wide;

static uint64_t mulhi(uint32_t mode, int64_t a, int64_t b) {
  return (uint64_t)((Wide)a * b >> (mode & OX_ROUND_WIDE ? 64 : mode & OX_ROUND_SHORT ? 16 : 32));
}

static uint64_t umulhi(uint32_t mode, uint64_t a, uint64_t b) {
  return (uint64_t)((OxU128)a * b >> (mode & OX_ROUND_WIDE ? 64 : mode & OX_ROUND_SHORT ? 16 : 32));
}

static int64_t low_24(uint64_t a) { return (int64_t)((a & 0xffffff) ^ 0x800000) - 0x800000; }
static uint64_t mul24(uint64_t a, uint64_t b) { return (uint64_t)(low_24(a) * low_24(b)); }
static uint64_t umul24(uint64_t a, uint64_t b) { return (a & 0xffffff) * (b & 0xffffff); }
static uint64_t usad(uint64_t a, uint64_t b, uint64_t c) { return (a > b ? a - b : b - a) + c; }
static uint64_t hadd(int64_t a, int64_t b) { return (uint64_t)((a + b) >> 1); }
static uint64_t rhadd(int64_t a, int64_t b) { return (uint64_t)((a + b + 1) >> 1); }
static uint64_t ffs_(uint64_t a) { return (uint64_t)__builtin_ffsll((long long)a); }
static uint64_t abs_(int64_t a) { return a < 0 ? -(uint64_t)a : (uint64_t)a; }
static uint64_t low_word(uint64_t a) { return a; }
static uint64_t high_word(uint64_t a) { return a >> 32; }
static uint64_t hiloint2double(uint64_t high, uint64_t low) { return high << 32 | low; }
static uint64_t lohi(uint64_t low, uint64_t high) { return high << 32 | low; }

static uint64_t sad(int64_t a, int64_t b, uint64_t c) {
  return (a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a) + c;
}

static uint64_t clz(uint32_t mode, uint64_t a) {
  return (uint64_t)((a ? __builtin_clzll(a) : 64) - (mode & OX_ROUND_WIDE ? 0 : 32));
}

// The position of the nth set bit of `mask`, counting from `base` up, or down if `n` is negative.
static uint64_t fns(uint64_t mask, uint64_t base, int64_t n) {
  if (!n)
    return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
  for (uint64_t left = abs_(n); base < 32; base += n < 0 ? UINT64_MAX : 1)
    if (mask >> base & 1 && !--left)
      return base;
  return UINT32_MAX;
}

// Each of the other modes is a table of selectors for the default one.
static uint64_t prmt(uint32_t mode, uint64_t low, uint64_t high, uint64_t selector) {
  static const uint16_t tables[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  uint64_t result = 0;
  mode >>= OX_ROUND_TYPE_SHIFT;
  selector = mode ? tables[mode - 1][selector & 3] : selector;
  for (int i = 0; i < 4; i++, selector >>= 4) {
    uint64_t byte = (high << 32 | low) >> (8 * (selector & 7)) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

static uint64_t byte_perm(uint64_t low, uint64_t high, uint64_t selector) {
  return prmt(0, low, high, selector & 0x7777);
}

static int64_t part(uint64_t word, uint32_t index, uint32_t bits, bool is_signed) {
  uint64_t sign = (uint64_t)is_signed << (bits - 1);
  return (int64_t)(((word >> (index * bits) & ((1U << bits) - 1)) ^ sign) - sign);
}

static uint64_t dot(uint32_t mode, uint64_t a, uint64_t b, uint64_t sum) {
  mode >>= OX_ROUND_TYPE_SHIFT;
  uint32_t count = mode & OX_DOT_PAIRS ? 2 : 4, skipped = mode & OX_DOT_HIGH ? 2 : 0;
  for (uint32_t i = 0; i < count; i++)
    sum += (uint64_t)(part(a, i, 32 / count, mode & OX_DOT_SIGNED_A) *
                      part(b, i + skipped, 8, mode & OX_DOT_SIGNED_B));
  return sum;
}

static uint64_t dot_pairs(uint32_t mode, uint64_t a, uint64_t b, uint64_t high, uint64_t sum) {
  return dot(mode | (OX_DOT_PAIRS | (high ? OX_DOT_HIGH : 0)) << OX_ROUND_TYPE_SHIFT, a, b, sum);
}

static uint64_t prmt_one(uint32_t mode, uint64_t word, uint64_t selector) {
  return prmt(mode, word, 0, selector);
}

// The highest set bit, or the shift that brings it to the top.
static uint64_t flo(uint32_t mode, uint64_t a, uint64_t shift) {
  return !a ? UINT32_MAX : shift ? clz(mode, a) : 63 - (uint64_t)__builtin_clzll(a);
}

static uint64_t signed_flo(uint32_t mode, int64_t a, uint64_t shift) {
  return flo(mode, (uint64_t)(a < 0 ? ~a : a), shift);
}

// A number of bits, which the mode clamps or wraps.
static uint64_t limited(uint32_t mode, uint64_t bits) {
  return mode >> OX_ROUND_TYPE_SHIFT ? OX_MIN(bits, 32) : bits % 32;
}

static uint64_t zext(uint32_t mode, uint64_t a, uint64_t bits) {
  return a & ((1ULL << limited(mode, bits)) - 1);
}

static uint64_t sext(uint32_t mode, uint64_t a, uint64_t bits) {
  uint64_t sign = 1ULL << limited(mode, bits) >> 1;
  return (zext(mode, a, bits) ^ sign) - sign;
}

static uint64_t bmsk(uint32_t mode, uint64_t start, uint64_t bits) {
  return zext(mode, UINT32_MAX, bits) << limited(mode, start);
}

static uint64_t fshl_clamp(uint64_t high, uint64_t low, uint64_t by) {
  return lohi(low, high) << OX_MIN(by, 32) >> 32;
}
static uint64_t fshr_clamp(uint64_t high, uint64_t low, uint64_t by) {
  return lohi(low, high) >> OX_MIN(by, 32);
}

#define AS(name, function, signature)                                                              \
  { name, (void (*)(void))(function), signature }
#define OWN(name, signature) AS(#name, name##_, signature)
#define UNARY(function) OX_SCALAR(function, "dd")
#define BINARY(function) OX_SCALAR(function, "ddd")

// clang-format off
const OxHostFunction ox_cpu_maths[] = {
    UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh),
    UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(exp10), UNARY(expm1), UNARY(log10),
    UNARY(log1p), UNARY(logb), UNARY(cbrt), UNARY(rcbrt), UNARY(rcp), UNARY(saturate), UNARY(erf),
    UNARY(erfc), UNARY(erfcx), UNARY(erfinv), UNARY(erfcinv), UNARY(normcdf), UNARY(normcdfinv),
    UNARY(tgamma), UNARY(j0), UNARY(j1), UNARY(y0), UNARY(y1), UNARY(cyl_bessel_i0),
    UNARY(cyl_bessel_i1), OWN(rsqrt, "dd"), OWN(lgamma, "dd"), OWN(sinpi, "dd"), OWN(cospi, "dd"),
    BINARY(atan2), BINARY(hypot), BINARY(rhypot), BINARY(fmod), BINARY(remainder), BINARY(fdim),
    OX_SCALAR(norm3d, "dddd"), OX_SCALAR(rnorm3d, "dddd"), OX_SCALAR(norm4d, "ddddd"),
    OX_SCALAR(rnorm4d, "ddddd"), OX_SCALAR(norm, "dmsp"), OX_SCALAR(rnorm, "dmsp"),
    OX_SCALAR(powi, "dds"), OWN(ldexp, "dds"), AS("scalbn", ldexp_, "dds"), OWN(jn, "dsd"),
    OWN(yn, "dsd"), OWN(nan, "dp"), OWN(nextafter, "dmdd"), AS("rcp64h", rcp, "dd"),
    // The parts of functions that give a second result through a pointer.
    AS("frexp_fraction", frexp_, "dd"), OX_SCALAR(frexp_exponent, "bd"),
    AS("modf_fraction", modf_, "dd"), OX_SCALAR(remquo_quotient, "bdd"),
    OWN(isnan, "bd"), OWN(isinf, "bd"), OWN(isfinite, "bd"), AS("finite", isfinite_, "bd"),
    OWN(signbit, "bd"), OWN(ilogb, "bd"),
    OX_SCALAR(mulhi, "bmss"), OX_SCALAR(umulhi, "bmbb"), AS("mul64hi", mulhi, "bmss"),
    AS("umul64hi", umulhi, "bmbb"), OX_SCALAR(mul24, "bbb"), OX_SCALAR(umul24, "bbb"),
    OX_SCALAR(sad, "bssb"), OX_SCALAR(usad, "bbbb"), OX_SCALAR(hadd, "bss"), OX_SCALAR(rhadd, "bss"),
    AS("uhadd", hadd, "bbb"), AS("urhadd", rhadd, "bbb"), OWN(ffs, "bb"), AS("ffsll", ffs_, "bb"),
    OWN(abs, "bs"), AS("llabs", abs_, "bs"), OX_SCALAR(clz, "bmb"), AS("clzll", clz, "bmb"),
    OX_SCALAR(fns, "bbbs"), OX_SCALAR(prmt, "bmbbb"), OX_SCALAR(byte_perm, "bbbb"),
    OX_SCALAR(dot, "bmbbb"), OX_SCALAR(hiloint2double, "bbb"), OX_SCALAR(lohi, "bbb"),
    OX_SCALAR(dot_pairs, "bmbbbb"), OX_SCALAR(prmt_one, "bmbb"), OX_SCALAR(flo, "bmbb"),
    OX_SCALAR(signed_flo, "bmsb"), OX_SCALAR(zext, "bmbb"), OX_SCALAR(sext, "bmbb"),
    OX_SCALAR(bmsk, "bmbb"), OX_SCALAR(fshl_clamp, "bbbb"), OX_SCALAR(fshr_clamp, "bbbb"),
    AS("double2loint", low_word, "bb"), AS("double2hiint", high_word, "bb"),
    {0},
};
// clang-format on
