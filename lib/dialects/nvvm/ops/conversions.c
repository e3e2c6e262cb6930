// Conversions to and from the small float formats. In a packed result the first operand is the
// highest element.
#include "dialects/nvvm/rows.h"

static const OxEnumDef enums[] = {
    {"nvvm.fp_rnd_mode", "none rn rm rp rz rna rs", .angled = true},
    {"nvvm.sat_mode", "none satfinite", .angled = true},
};

#define ROUNDING "rnd: nvvm.fp_rnd_mode = <none>, sat: nvvm.sat_mode = <none>, "
#define RELU "relu: bool = false"
#define WITH_SAT "<sat=satfinite?.satfinite>"
#define WITH_RELU "<relu?.relu>"
#define FORMAT(name)                                                                               \
  ".<" name ":f8E4M3FN=e4m3,f8E5M2=e5m2,f8E8M0FNU=ue8m0,f6E2M3FN=e2m3,f6E3M2FN=e3m2,f4E2M1FN="     \
  "e2m1>"
#define FP8 "f8E4M3FN|f8E5M2"
#define FP6 "f6E2M3FN|f6E3M2FN"
#define FP4 "f4E2M1FN"
#define UE8M0 "f8E8M0FNU"
#define TWO_BYTES "dst: i16|vector<2xi8>"
#define TO_SYNTAX "type($dst) `(` $dstTy `)`"
#define FROM_SYNTAX "$src attr-dict `:` type($src) `(` $srcType `)` `->` type($dst)"
#define STOCHASTIC SM100A | SM103A, 87

#define TO_HALVES(half)                                                                            \
  {                                                                                                \
    "nvvm.convert.f32x2.to." half "x2",                                                            \
        "Rounds two f32 to a pair of " half ", stochastically if given random bits.",              \
        "%0 = nvvm.convert.f32x2.to." half                                                         \
        "x2 %hi, %lo {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2x" half ">",                          \
        "src_hi: f32, src_lo: f32, random_bits: i32?", "dst: vector<2x" half ">", ROUNDING RELU,   \
        .syntax = "$src_hi `,` $src_lo (`,` $random_bits^)? attr-dict `:` type($dst)",             \
        .traits = OX_PURE,                                                                         \
        PTX("cvt.<rnd>" WITH_RELU WITH_SAT "." half                                                \
            "x2.f32 $dst, $src_hi, $src_lo<random_bits?, $random_bits>;",                          \
            NEEDS({SM80, 81, "sat=satfinite"}, {STOCHASTIC, "rnd=rs"}),                            \
            RULES(ALWAYS("rnd", "rn|rz|rs"), ONLY("random_bits", "rnd", "rs"),                     \
                  {"rnd=rs !random_bits", "needs random bits to round stochastically"}))           \
  }
#define FOUR(bits, type, formats, example)                                                         \
  {                                                                                                \
    "nvvm.convert.f32x4.to.f" bits "x4",                                                           \
        "Rounds four f32 stochastically to " bits "-bit floats, saturating.",                      \
        "%0 = nvvm.convert.f32x4.to.f" bits "x4 %a, %bits : vector<4xf32> -> " type " (" example   \
        ")",                                                                                       \
        "src: vector<4xf32>, rbits: i32", "dst: " type, RELU ", dstTy: type",                      \
        .syntax = "$src `,` $rbits attr-dict `:` type($src) `->` " TO_SYNTAX, .traits = OX_PURE,   \
        PTX("cvt.rs" WITH_RELU ".satfinite" FORMAT("dstTy") "x4.f32 $dst, {$src}, $rbits;",        \
            NEEDS({STOCHASTIC}), RULES(ALWAYS("dstTy", formats)))                                  \
  }
#define WIDEN(bits, type, formats, example, ...)                                                   \
  {                                                                                                \
    "nvvm.convert.f" bits "x2.to.f16x2", "Widens a pair of " bits "-bit floats to f16.",           \
        "%0 = nvvm.convert.f" bits "x2.to.f16x2 %a : " type " (" example ") -> vector<2xf16>",     \
        "src: " type, "dst: vector<2xf16>", RELU ", srcType: type",                                \
        .syntax = FROM_SYNTAX, .traits = OX_PURE,                                                  \
        PTX(__VA_ARGS__, RULES(ALWAYS("srcType", formats)))                                        \
  }
#define TO_F16X2 "cvt.rn" WITH_RELU ".f16x2" FORMAT("srcType") "x2 $dst, "
#define NARROW "cvt.rn.satfinite" WITH_RELU FORMAT("dstTy") "x2."

static const OxOpDef ops[] = {
    {"nvvm.convert.float.to.tf32", "Rounds an f32 to tf32, and gives its bits.",
     "%0 = nvvm.convert.float.to.tf32 %a {rnd = #nvvm.fp_rnd_mode<rna>}", "src: f32", "res: i32",
     ROUNDING RELU, .syntax = "$src attr-dict", .traits = OX_PURE,
     PTX("cvt.<rnd>" WITH_RELU WITH_SAT ".tf32.f32 $res, $src;",
         NEEDS({SM80, 81, "sat=satfinite"}, {SM90, 78, "rnd=rn|rz"},
               {SM100, 86, "rnd=rn|rz sat=satfinite"}),
         RULES(ALWAYS("rnd", "rn|rz|rna"), ONLY("relu", "rnd", "rn|rz")))},

    TO_HALVES("f16"),
    TO_HALVES("bf16"),

    {"nvvm.convert.f32x2.to.f8x2", "Rounds two f32 to 8-bit floats.",
     "%0 = nvvm.convert.f32x2.to.f8x2 %a, %b {rnd = #nvvm.fp_rnd_mode<rn>, sat = "
     "#nvvm.sat_mode<satfinite>} : i16 (f8E4M3FN)",
     "a: f32, b: f32", TWO_BYTES, ROUNDING RELU ", dstTy: type",
     .syntax = "$a `,` $b attr-dict `:` " TO_SYNTAX, .traits = OX_PURE,
     PTX("cvt.<rnd>" WITH_SAT WITH_RELU FORMAT("dstTy") "x2.f32 $dst, $a, $b;",
         NEEDS({SM89, 81}, {BLACKWELL, 86, "dstTy=" UE8M0}),
         RULES(ALWAYS("dstTy", FP8 "|" UE8M0), ONLY("dstTy=" FP8, "rnd", "rn"),
               ONLY("dstTy=" FP8, "sat", "satfinite"), ONLY("dstTy=" UE8M0, "rnd", "rz|rp"),
               ONLY("relu", "dstTy", FP8)))},

    {"nvvm.convert.f16x2.to.f8x2", "Rounds a pair of f16 to 8-bit floats, to nearest, saturating.",
     "%0 = nvvm.convert.f16x2.to.f8x2 %a : vector<2xf16> -> i16 (f8E5M2)", "a: vector<2xf16>",
     TWO_BYTES, RELU ", dstTy: type", .syntax = "$a attr-dict `:` type($a) `->` " TO_SYNTAX,
     .traits = OX_PURE,
     PTX(NARROW "f16x2 $dst, $a;", NEEDS({SM89, 81}), RULES(ALWAYS("dstTy", FP8)))},

    {"nvvm.convert.bf16x2.to.f8x2", "Rounds a pair of bf16 to 8-bit powers of two.",
     "%0 = nvvm.convert.bf16x2.to.f8x2 %a {rnd = #nvvm.fp_rnd_mode<rz>} : vector<2xbf16> -> i16 "
     "(f8E8M0FNU)",
     "a: vector<2xbf16>", TWO_BYTES, ROUNDING "dstTy: type",
     .syntax = "$a attr-dict `:` type($a) `->` " TO_SYNTAX, .traits = OX_PURE,
     PTX("cvt.<rnd>" WITH_SAT ".ue8m0x2.bf16x2 $dst, $a;", NEEDS({BLACKWELL, 86}),
         RULES(ALWAYS("dstTy", UE8M0), ALWAYS("rnd", "rz|rp")))},

    {"nvvm.convert.f32x2.to.f6x2",
     "Rounds two f32 to 6-bit floats, one a byte, to nearest, saturating.",
     "%0 = nvvm.convert.f32x2.to.f6x2 %a, %b : i16 (f6E2M3FN)", "a: f32, b: f32", TWO_BYTES,
     RELU ", dstTy: type", .syntax = "$a `,` $b attr-dict `:` " TO_SYNTAX, .traits = OX_PURE,
     PTX(NARROW "f32 $dst, $a, $b;", NEEDS({BLACKWELL, 86}), RULES(ALWAYS("dstTy", FP6)))},

    {"nvvm.convert.f32x2.to.f4x2", "Rounds two f32 to 4-bit floats, to nearest, saturating.",
     "%0 = nvvm.convert.f32x2.to.f4x2 %a, %b : i8 (f4E2M1FN)", "a: f32, b: f32", "dst: i8",
     RELU ", dstTy: type", .syntax = "$a `,` $b attr-dict `:` " TO_SYNTAX, .traits = OX_PURE,
     PTX("{ .reg .b8 byte; " NARROW "f32 byte, $a, $b; cvt.u16.u8 $dst, byte; }",
         NEEDS({BLACKWELL, 86}), RULES(ALWAYS("dstTy", FP4)))},

    FOUR("8", "vector<4xi8>", FP8, "f8E4M3FN"),
    FOUR("6", "vector<4xi8>", FP6, "f6E2M3FN"),
    FOUR("4", "i16", FP4, FP4),

    WIDEN("8", "vector<2xi8>", FP8, "f8E4M3FN", TO_F16X2 "$src;", NEEDS({SM89, 81})),
    WIDEN("6", "vector<2xi8>", FP6, "f6E2M3FN", TO_F16X2 "$src;", NEEDS({BLACKWELL, 86})),
    WIDEN("4", "i8", FP4, FP4, "{ .reg .b8 byte; cvt.u8.u16 byte, $src; " TO_F16X2 "byte; }",
          NEEDS({BLACKWELL, 86})),

    {"nvvm.convert.f8x2.to.bf16x2", "Widens a pair of 8-bit powers of two to bf16.",
     "%0 = nvvm.convert.f8x2.to.bf16x2 %a : vector<2xi8> (f8E8M0FNU) -> vector<2xbf16>",
     "src: vector<2xi8>", "dst: vector<2xbf16>", "srcType: type", .syntax = FROM_SYNTAX,
     .traits = OX_PURE,
     PTX("cvt.rn.bf16x2.ue8m0x2 $dst, $src;", NEEDS({BLACKWELL, 86}),
         RULES(ALWAYS("srcType", UE8M0)))},
};

FAMILY(conversions, ops, enums);
