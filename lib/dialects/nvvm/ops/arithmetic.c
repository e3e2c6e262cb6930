// Arithmetic that only the GPU has: byte permutes, dot products, packed halves, approximations.
#include "dialects/nvvm/rows.h"

static const OxEnumDef enums[] = {
    {"nvvm.permute_mode", "default f4e b4e rc8 ecl ecr rc16", .angled = true},
    {"nvvm.dot_accumulate_type", "unsigned signed", .angled = true},
};

#define SIGNS "a_type: nvvm.dot_accumulate_type, b_type: nvvm.dot_accumulate_type"
#define DOT_SYNTAX "$a $a_type `,` $b $b_type `,` $c attr-dict `:` type($a) `,` type($b)"
#define DOT ".<a_type:unsigned=u,signed=s>32.<b_type:unsigned=u,signed=s>32 $res, $a, $b, $c;"

#define HALVES "vector<2xf16>|vector<2xbf16>"
#define PACKED_TYPE "<res:v2=>x2"
#define PACKED(name, summary, values, operands, syntax_, attributes_, ...)                         \
  {                                                                                                \
    "nvvm.packed." name, summary, "%0 = nvvm.packed." name " " values " : vector<2xf16>",          \
        operands, "res: " HALVES, attributes_, .syntax = syntax_ " attr-dict `:` type($res)",      \
                                               .traits = OX_PURE | OX_SAME_TYPES, PTX(__VA_ARGS__) \
  }
#define UNARY(name, summary, ...) PACKED(name, summary, "%a", "a: any", "$a", NULL, __VA_ARGS__)
#define BINARY(name, summary, attributes, ...)                                                     \
  PACKED(name, summary, "%a, %b", "a: any, b: any", "$a `,` $b", attributes, __VA_ARGS__)
#define HOPPER_FOR_BF16 NEEDS({SM90, 78, "res=v2bf16"})
#define ROUNDED(name, summary)                                                                     \
  BINARY(name, summary, NULL, name ".rn." PACKED_TYPE " $res, $a, $b;", HOPPER_FOR_BF16)
#define EXTREME(name, summary)                                                                     \
  BINARY(name, summary " A NaN loses, unless `nan` is set.", "nan: unit?",                         \
         name "<nan?.NaN>." PACKED_TYPE " $res, $a, $b;")

static const OxOpDef ops[] = {
    {"nvvm.prmt", "Picks four bytes out of one or two words.",
     "%0 = nvvm.prmt <default> %selector, %lo, %hi : i32", "lo: i32, hi: i32?, selector: i32",
     "res: i32", "mode: nvvm.permute_mode",
     .syntax = "$mode $selector `,` $lo (`,` $hi^)? attr-dict `:` type($res)", .traits = OX_PURE,
     PTX("prmt.b32<mode!=default?.<mode>> $res, $lo, <hi?$hi~0>, $selector;",
         RULES({"mode=default|f4e|b4e !hi", "needs two words in mode <mode>"},
               {"mode!=default|f4e|b4e hi", "takes one word in mode <mode>"}),
         CALLS({FOR_BOTH, "prmt", NULL, "mode=default"}))},

    {"nvvm.dot.accumulate.4way", "Adds the dot product of two vectors of four bytes to `c`.",
     "%0 = nvvm.dot.accumulate.4way %a <signed>, %b <unsigned>, %c : vector<4xi8>, vector<4xi8>",
     "a: vector<4xi8>, b: vector<4xi8>, c: i32", "res: i32", SIGNS, .syntax = DOT_SYNTAX,
     .traits = OX_PURE, PTX("dp4a" DOT)},

    {"nvvm.dot.accumulate.2way",
     "Adds the dot product of two 16-bit integers and the low or high two bytes of `b` to `c`.",
     "%0 = nvvm.dot.accumulate.2way %a <signed>, %b <signed>, %c {b_hi = false} : vector<2xi16>, "
     "vector<4xi8>",
     "a: vector<2xi16>, b: vector<4xi8>, c: i32", "res: i32", SIGNS ", b_hi: bool",
     .syntax = DOT_SYNTAX, .traits = OX_PURE, PTX("dp2a.<b_hi?hi~lo>" DOT)},

    {"nvvm.rcp.approx.ftz.f", "A quick reciprocal, with subnormals taken as zero.",
     "%0 = nvvm.rcp.approx.ftz.f %a : f32", "arg: f32", "res: f32",
     .syntax = "$arg attr-dict `:` type($res)", .traits = OX_PURE,
     PTX("rcp.approx.ftz.f32 $res, $arg;", CALLS({FOR_LLVM, "rcp.approx.ftz.f"}))},

    ROUNDED("add", "Adds two pairs of halves."),
    ROUNDED("sub", "Subtracts two pairs of halves."),
    ROUNDED("mul", "Multiplies two pairs of halves."),
    EXTREME("min", "The smaller halves of two pairs."),
    EXTREME("max", "The larger halves of two pairs."),
    PACKED("fma",
           "`a * b + c` on pairs of halves, rounded once. `relu` turns negative results to zero.",
           "%a, %b, %c", "a: any, b: any, c: any", "$a `,` $b `,` $c", "relu: unit?",
           "fma.rn<relu?.relu>." PACKED_TYPE " $res, $a, $b, $c;"),
    UNARY("neg", "Negates a pair of halves.", "neg." PACKED_TYPE " $res, $a;"),
    UNARY("abs", "The magnitudes of a pair of halves.", "abs." PACKED_TYPE " $res, $a;"),
    UNARY("tanh.approx", "Quick hyperbolic tangents of a pair of halves.",
          "tanh.approx." PACKED_TYPE " $res, $a;", HOPPER_FOR_BF16),
    UNARY("ex2.approx", "Quick powers of two of a pair of halves.",
          "ex2.approx<res=v2bf16?.ftz>." PACKED_TYPE " $res, $a;", HOPPER_FOR_BF16),
};

FAMILY(arithmetic, ops, enums);
