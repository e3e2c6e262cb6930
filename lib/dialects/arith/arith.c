// The `arith` dialect: constants, arithmetic, comparisons and casts.
#include "dialects/standard/rows.h"
#include "support/floats.h"

// ---- Types ----

#define LANE_TEST(name, test)                                                                      \
  static bool name(OxType *type) {                                                                 \
    const OxType *lane = ox_lane_of(type);                                                         \
    return test;                                                                                   \
  }

LANE_TEST(is_fixed, ox_type_class(lane) == OX_TYPE_INTEGER && ox_type_sign(lane) == OX_SIGNLESS)
LANE_TEST(is_index, ox_type_class(lane) == OX_TYPE_INDEX)
LANE_TEST(is_ints, is_fixed(type) || ox_type_class(lane) == OX_TYPE_INDEX)
LANE_TEST(is_floats, ox_type_class(lane) == OX_TYPE_FLOAT)
LANE_TEST(is_bools, is_fixed(type) && ox_type_width(lane) == 1)

static bool is_memref(const OxType *type) { return ox_type_class(type) == OX_TYPE_MEMREF; }
static OxType *numbers_in(OxType *type) { return is_memref(type) ? ox_type_element(type) : type; }
static bool holds_ints(OxType *type) { return is_ints(numbers_in(type)); }

static bool holds_bits(OxType *type) {
  return is_fixed(numbers_in(type)) || is_floats(numbers_in(type));
}

static OxType *truth_of(OxType *type) {
  return ox_with_lane(type, ox_int_type(ox_type_context(type), 1, OX_SIGNLESS));
}

static bool is_number(OxAttr *attr) {
  OxClass cls = ox_attr_class(attr);
  return cls == OX_ATTR_INTEGER || cls == OX_ATTR_FLOAT || cls == OX_ATTR_DENSE;
}

static const OxConstraintDef constraints[] = {
    {"fixed", "a signless integer, or a vector or tensor of them", .accepts_type = is_fixed},
    {"ints", "a signless integer or an index, or a vector or tensor of them",
     .accepts_type = is_ints},
    {"floats", "a float, or a vector or tensor of them", .accepts_type = is_floats},
    {"bools", "i1, or a vector or tensor of it", .accepts_type = is_bools},
    {"any_ints", "a signless integer or an index, or a vector, tensor or memref of them",
     .accepts_type = holds_ints},
    {"any_bits", "a signless integer or a float, or a vector, tensor or memref of them",
     .accepts_type = holds_bits},
    {"truth", "i1 in the same shape", .derive = truth_of},
    {"number", "an integer, a float or dense elements", .accepts_attr = is_number},
};

static const OxEnumDef enums[] = {
    {"arith.fastmath", "none reassoc nnan ninf=4 nsz=8 arcp=16 contract=32 afn=64 fast=127", 0, ",",
     .angled = true},
    {"arith.overflow", "none nsw nuw", 0, ", ", .angled = true},
    {"arith.cmpi_predicate", OX_LLVM_ICMP_PREDICATES, 64},
    {"arith.cmpf_predicate", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
     64},
    // In the order of OxRounding.
    {"arith.rounding", "to_nearest_even downward upward toward_zero to_nearest_away", 32},
};

// ---- Constants ----

static bool parse_constant(OxParser *p) {
  OxLoc loc = ox_parser_loc(p);
  OxAttr *value = ox_parse_attr_dict(p) ? ox_parse_attr(p) : NULL;
  if (value && !is_number(value))
    return ox_parse_error_at(p, loc, "a constant is an integer, a float or dense elements");
  return ox_parser_set_attr_at(p, 0, value) && ox_parser_add_type(p, 0, ox_attr_type(value));
}

static void print_constant(OxPrinter *p, OxOp *op) {
  ox_print_attr_dict(p, op, "value", false);
  ox_print_text(p, " ");
  ox_print_attr(p, ox_op_attr_at(op, 0));
}

static bool verify_constant(OxOp *op, const OxSymbolTable *symbols) {
  const OxType *type = ox_op_result_type(op, 0);
  if (ox_attr_type(ox_op_attr_at(op, 0)) != type)
    return ox_op_error(op, "needs a value of its result's type, %s", ox_type_str(type));
  return ox_type_sign(type) == OX_SIGNLESS || ox_op_error(op, "needs an integer to be signless");
}

OxValue *ox_arith_constant(OxBuilder *b, OxAttr *value, OxType *type) {
  if (ox_attr_code(value, ox_ub.dialect))
    return ox_make_leaf(b, "ub.poison", NULL, type);
  return is_number(value) && ox_attr_type(value) == type && ox_type_sign(type) == OX_SIGNLESS
             ? ox_make_leaf(b, "arith.constant", value, type)
             : NULL;
}

// ---- Casts ----

static int growth(const OxOp *op) {
  return (int)ox_type_width(ox_lane_of(numbers_in(ox_op_result_type(op, 0)))) -
         (int)ox_type_width(ox_lane_of(numbers_in(ox_op_operand_type(op, 0))));
}

static bool keeps_shape(OxOp *op, const OxSymbolTable *symbols) {
  const OxType *from = ox_op_operand_type(op, 0), *to = ox_op_result_type(op, 0);
  if (!is_memref(from) && !is_memref(to))
    return ox_verify_shapes(op, symbols);
  bool same = is_memref(from) && is_memref(to) && ox_type_rank(from) == ox_type_rank(to);
  for (size_t i = 0; same && i < ox_type_rank(from); i++) {
    int64_t here = ox_type_dim(from, i), there = ox_type_dim(to, i);
    same = here == there || here == OX_DYNAMIC || there == OX_DYNAMIC;
  }
  return same || ox_op_error(op, "needs operands and results of one shape, not %s and %s",
                             ox_type_str(from), ox_type_str(to));
}

#define CAST_CHECK(name, test, message)                                                            \
  static bool name(OxOp *op, const OxSymbolTable *symbols) {                                       \
    return keeps_shape(op, symbols) && ((test) || ox_op_error(op, message));                       \
  }

CAST_CHECK(widens, growth(op) > 0, "needs a result that is wider than its operand")
CAST_CHECK(narrows, growth(op) < 0, "needs a result that is narrower than its operand")
CAST_CHECK(keeps_width, growth(op) == 0, "needs a result that is as wide as its operand")
CAST_CHECK(has_one_index,
           is_index(numbers_in(ox_op_operand_type(op, 0))) !=
               is_index(numbers_in(ox_op_result_type(op, 0))),
           "casts between an index and an integer")

static OxFolded fold_bitcast(OxOp *op, OxAttr *const *constants) {
  OxType *type = ox_op_result_type(op, 0);
  if (ox_op_operand_type(op, 0) == type)
    return (OxFolded){.value = ox_op_operand(op, 0)};
  if (!constants[0] || !is_number(constants[0]) || ox_type_width(type) - 1 >= 64)
    return (OxFolded){0};
  return (OxFolded){
      ox_bits_attr(ox_op_context(op), type, &(uint64_t){ox_attr_word(constants[0], 0)}, 1)};
}

// The result is the same memory, so each element must lie where it did.
static bool lower_memref_cast(OxLowering *l, OxOp *op) {
  OxType *from = ox_op_operand_type(op, 0), *to = ox_op_result_type(op, 0);
  OxType *here = ox_lowered_type(l, numbers_in(from)), *there = ox_lowered_type(l, numbers_in(to));
  if (ox_lane_width(here) != ox_lane_width(there) ||
      ox_llvm_member_count(here) != ox_llvm_member_count(there) ||
      ox_memref_layout(from) != ox_memref_layout(to) ||
      ox_memref_space(from) != ox_memref_space(to))
    return ox_op_error(op, "can be lowered only between memrefs with one element size, layout and "
                           "memory space");
  return ox_lower_to(l, op, ox_lowered(l, op, 0));
}

static bool lower_index_cast(OxLowering *l, OxOp *op) {
  return (is_memref(ox_op_result_type(op, 0)) ? lower_memref_cast : ox_lower_int_cast)(l, op);
}

static bool lower_bitcast(OxLowering *l, OxOp *op) {
  if (is_memref(ox_op_result_type(op, 0)))
    return lower_memref_cast(l, op);
  return ox_lower_to(l, op, ox_make_as(l->b, ox_lowered(l, op, 0), ox_lowered_result(l, op)));
}

static OxValue *as_floats(OxLowering *l, OxValue *value, OxType *type) {
  return ox_value_type(value) == type ? value : ox_make_resize(l->b, value, type, true);
}

// extf and truncf, and their kin with a scale, whose exponent alone counts.
static bool lower_float_cast(OxLowering *l, OxOp *op) {
  OxValue *x[2];
  OxType *type = ox_op_result_type(op, 0);
  unsigned rounding = (unsigned)ox_attr_int(ox_row_attr(op, "roundingmode"));
  if (ox_lower_numbers(l, op, x) == 2) {
    OxType *wide = ox_value_type(x[0]);
    wide = growth(op) > 0 ? ox_lower_number_type(l, type) : wide;
    if (!ox_is_small_floats(ox_op_operand_type(op, 1)))
      x[1] = ox_formula(l->b,
                        "e = and(as:i32(fpcast:f32(a)), 0x7f800000);"
                        "as:f32(select(eq(e, 0x7f800000), 0x7fc00000, umax(e, 0x400000)))",
                        NULL, &x[1], 1);
    x[0] = ox_make2(l->b, growth(op) > 0 ? "llvm.fmul" : "llvm.fdiv", as_floats(l, x[0], wide),
                    as_floats(l, x[1], wide));
  }
  if (!rounding && !ox_is_small_floats(type))
    return ox_lower_to(l, op, as_floats(l, x[0], ox_lowered_result(l, op)));
  if (ox_lane_width(ox_value_type(x[0])) > 64)
    return ox_op_error(op, "can round in this way only from a float of up to 64 bits");
  return ox_lower_to(l, op, ox_lower_round(l, x[0], type, rounding));
}

// ---- Comparing and choosing ----

// No NaN is folded, so the ordered and unordered predicates agree.
static OxFolded fold_cmpf(OxOp *op, OxAttr *const *constants) {
  enum { L = OX_LESS, E = OX_EQUAL, G = OX_GREATER };
  static const uint8_t holds[] = {0, E, G, G | E, L, L | E, L | G};
  int64_t predicate = ox_attr_int(ox_op_attr_at(op, 0));
  bool always = predicate == OX_LLVM_F_ORD || predicate == OX_LLVM_F_TRUE;
  return ox_fold_compare(op, constants, always ? L | E | G : holds[predicate % 7], false);
}

// custom<condition>(type($condition), type($result)): the first is left out if it is i1.
static bool parse_condition(OxParser *p, const unsigned *args) {
  OxType *first = ox_parse_type(p), *i1 = ox_int_type(ox_parser_context(p), 1, OX_SIGNLESS);
  bool both = first && ox_parse_optional_token(p, ",");
  return first && ox_parser_add_type(p, args[0], both ? first : i1) &&
         ox_parser_add_type(p, args[1], both ? ox_parse_type(p) : first);
}

static void print_condition(OxPrinter *p, OxOp *op, const unsigned *args) {
  ox_print_text(p, " ");
  if (!ox_type_is_int(ox_op_operand_type(op, 0), 1)) {
    ox_print_type(p, ox_op_operand_type(op, 0));
    ox_print_text(p, ", ");
  }
  ox_print_type(p, ox_op_result_type(op, 0));
}

static bool verify_select(OxOp *op, const OxSymbolTable *symbols) {
  return ox_type_is_int(ox_op_operand_type(op, 0), 1) || ox_verify_shapes(op, symbols);
}

static bool lower_select(OxLowering *l, OxOp *op) {
  OxValue *x[] = {ox_lowered(l, op, 0), ox_lowered(l, op, 1), ox_lowered(l, op, 2)};
  return ox_lower_to(l, op, ox_make_select(l->b, x[0], x[1], x[2]));
}

static OxFolded fold_negf(OxOp *op, OxAttr *const *constants) {
  const OxOp *before = ox_value_op(ox_op_operand(op, 0));
  OxType *type = ox_op_result_type(op, 0);
  if (ox_attr_class(constants[0]) == OX_ATTR_FLOAT && ox_type_float_format(type) <= OX_F64) {
    uint64_t bits = ox_attr_word(constants[0], 0) ^ (uint64_t)1 << (ox_type_width(type) - 1);
    return (OxFolded){ox_bits_attr(ox_op_context(op), type, &bits, 1)};
  }
  return (OxFolded){.value = ox_op_is(before, "arith.negf") ? ox_op_operand(before, 0) : NULL};
}

// Constants go to the right, where --cse and the other folds look for them.
static bool swap_constant(OxBuilder *b, OxOp *op) {
  OxValue *lhs = ox_op_operand(op, 0), *rhs = ox_op_operand(op, 1);
  if (!ox_value_constant(lhs) || ox_value_constant(rhs))
    return false;
  ox_op_set_operand(op, 0, rhs);
  ox_op_set_operand(op, 1, lhs);
  ox_op_changed(b, op);
  return true;
}

// ---- Rows ----

static const OxDirectiveDef directives[] = {{"condition", parse_condition, print_condition}};

// What flags add to a row: the attribute, and its syntax.
#define PLAIN NULL, " "
#define WRAPS "overflowFlags: arith.overflow = <none>", " (`overflow` `` $overflowFlags^)? "
#define EXACT "isExact: unit?", " (`exact` $isExact^)? "
#define FAST OX_FASTMATH, OX_FASTMATH_SYNTAX
#define ROUNDS                                                                                     \
  "roundingmode: arith.rounding?, fastmath: arith.fastmath?",                                      \
      " ($roundingmode^)?" OX_FASTMATH_SYNTAX
#define MAY_BE_FAST "fastmath: arith.fastmath?", OX_FASTMATH_SYNTAX

#define INTS "ints", "i32"
#define FLOATS "floats", "f32"
#define SWAPS (OX_PURE | OX_COMMUTATIVE)
#define TRAPS OX_NO_MEMORY_EFFECT
#define S OX_SIGNED_OP
#define OP(name) OX_LOWER(ox_lower_as_op, "llvm." name)
#define FORMULA(text) OX_LOWER(ox_lower_as_formula, text)

#define BINARY(...) BINARY_ROW(__VA_ARGS__)
#define BINARY_ROW(word, types, sample, more, attribute, flags, kind, lowering, text)              \
  {                                                                                                \
    "arith." word, text, "%c = arith." word " %a, %b : " sample, "lhs: " types ", rhs: any",       \
        "result: any", attribute, .syntax = "$lhs `,` $rhs" flags "attr-dict `:` type($result)",   \
                                  .traits = OX_SAME_TYPES | (more), .code = (kind),                \
                                  .data = (lowering), .fold = ox_fold_binary,                      \
                                  .simplify = (more)&OX_COMMUTATIVE ? swap_constant : NULL         \
  }

#define CAST(...) CAST_ROW(__VA_ARGS__)
#define CAST_ROW(word, from, to, sample, check, attribute, flags, sign, lowering, text)            \
  {                                                                                                \
    "arith." word, text, "%b = arith." word " %a : " sample, "in: " from, "out: " to, attribute,   \
        .syntax = "$in" flags "attr-dict `:` type($in) `to` type($out)", .traits = OX_PURE,        \
        .code = (sign), .data = (lowering), .verify = (check), .fold = ox_fold_cast                \
  }

#define SCALED(...) SCALED_ROW(__VA_ARGS__)
#define SCALED_ROW(word, sample, check, attribute, flags, text)                                    \
  {                                                                                                \
    "arith." word, text, "%c = arith." word " %a, %b : " sample, "in: floats, scale: floats",      \
        "out: floats", attribute,                                                                  \
        .syntax =                                                                                  \
            "$in `,` $scale" flags "attr-dict `:` type($in) `,` type($scale) `to` type($out)",     \
        .traits = OX_PURE, .data = OX_LOWER(lower_float_cast), .verify = (check)                   \
  }

#define PRODUCT(word, extend, text)                                                                \
  {                                                                                                \
    "arith." word, text, "%low, %high = arith." word " %a, %b : i32", "lhs: ints, rhs: same(lhs)", \
        "low: same(lhs), high: same(lhs)",                                                         \
        .syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)", .traits = SWAPS,                       \
        .data = FORMULA("mul(a, b)|zext:T(lshr(mul(" extend ":D(a), " extend ":D(b)), W))")        \
  }

static const OxOpDef ops[] = {
    {"arith.constant", "A number, or a vector or tensor of numbers.",
     "%one = arith.constant 1 : i32", .results = "result: any", .attributes = "value: number",
     .traits = OX_PURE | OX_CONSTANT, .data = OX_LOWER(ox_lower_constant),
     .verify = verify_constant, .parse = parse_constant, .print = print_constant,
     .fold = ox_fold_constant, .infer = ox_infer_from_value},

    BINARY("addi", INTS, SWAPS, WRAPS, OX_ARITH_ADD, OP("add"), "Adds integers."),
    BINARY("subi", INTS, OX_PURE, WRAPS, OX_ARITH_SUB, OP("sub"), "Subtracts integers."),
    BINARY("muli", INTS, SWAPS, WRAPS, OX_ARITH_MUL, OP("mul"), "Multiplies integers."),
    BINARY("divui", INTS, TRAPS, EXACT, OX_ARITH_DIV, OP("udiv"), "Divides unsigned integers."),
    BINARY("divsi", INTS, TRAPS, EXACT, OX_ARITH_DIV | S, OP("sdiv"),
           "Divides signed integers, rounding toward zero."),
    BINARY("ceildivui", INTS, TRAPS, PLAIN, OX_CEIL_DIV, FORMULA(OX_CEIL_DIV_UNSIGNED),
           "Divides unsigned integers, rounding up."),
    BINARY("ceildivsi", INTS, TRAPS, PLAIN, OX_CEIL_DIV | S, FORMULA(OX_CEIL_DIV_SIGNED),
           "Divides signed integers, rounding up."),
    BINARY("floordivsi", INTS, TRAPS, PLAIN, OX_FLOOR_DIV | S, FORMULA(OX_FLOOR_DIV_SIGNED),
           "Divides signed integers, rounding down."),
    BINARY("remui", INTS, TRAPS, PLAIN, OX_ARITH_REM, OP("urem"),
           "The remainder of an unsigned division."),
    BINARY("remsi", INTS, TRAPS, PLAIN, OX_ARITH_REM | S, OP("srem"),
           "The remainder of a signed division, with the dividend's sign."),
    BINARY("andi", INTS, SWAPS, PLAIN, OX_ARITH_AND, OP("and"), "Bitwise and."),
    BINARY("ori", INTS, SWAPS, PLAIN, OX_ARITH_OR, OP("or"), "Bitwise or."),
    BINARY("xori", INTS, SWAPS, PLAIN, OX_ARITH_XOR, OP("xor"), "Bitwise exclusive or."),
    BINARY("shli", INTS, OX_PURE, WRAPS, OX_ARITH_SHL, OP("shl"),
           "Shifts left; by the width or more gives poison."),
    BINARY("shrui", INTS, OX_PURE, EXACT, OX_ARITH_SHR, OP("lshr"),
           "Shifts right, filling with zeros."),
    BINARY("shrsi", INTS, OX_PURE, EXACT, OX_ARITH_SHR | S, OP("ashr"),
           "Shifts right, filling with the sign."),
    BINARY("maxsi", INTS, SWAPS, PLAIN, OX_ARITH_MAX | S, OP("intr.smax"),
           "The greater of two signed integers."),
    BINARY("maxui", INTS, SWAPS, PLAIN, OX_ARITH_MAX, OP("intr.umax"),
           "The greater of two unsigned integers."),
    BINARY("minsi", INTS, SWAPS, PLAIN, OX_ARITH_MIN | S, OP("intr.smin"),
           "The lesser of two signed integers."),
    BINARY("minui", INTS, SWAPS, PLAIN, OX_ARITH_MIN, OP("intr.umin"),
           "The lesser of two unsigned integers."),
    {"arith.addui_extended", "Adds unsigned integers, and says whether the sum has wrapped.",
     "%sum, %carry = arith.addui_extended %a, %b : i32, i1", "lhs: same(sum), rhs: same(sum)",
     "sum: ints, overflow: truth(sum)",
     .syntax = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)", .traits = SWAPS,
     .data = FORMULA("add(a, b)|ult(add(a, b), a)")},
    PRODUCT("mulsi_extended", "sext", "Both halves of the product of signed integers."),
    PRODUCT("mului_extended", "zext", "Both halves of the product of unsigned integers."),

    BINARY("addf", FLOATS, SWAPS, FAST, OX_ARITH_ADD, OP("fadd"), "Adds floats."),
    BINARY("subf", FLOATS, OX_PURE, FAST, OX_ARITH_SUB, OP("fsub"), "Subtracts floats."),
    BINARY("mulf", FLOATS, SWAPS, FAST, OX_ARITH_MUL, OP("fmul"), "Multiplies floats."),
    BINARY("divf", FLOATS, OX_PURE, FAST, OX_ARITH_DIV, OP("fdiv"), "Divides floats."),
    BINARY("remf", FLOATS, OX_PURE, FAST, 0, OP("frem"), "The remainder with the dividend's sign."),
    BINARY("maximumf", FLOATS, SWAPS, FAST, 0, OP("intr.maximum"),
           "The greater of two floats; a NaN if either is one."),
    BINARY("minimumf", FLOATS, SWAPS, FAST, 0, OP("intr.minimum"),
           "The lesser of two floats; a NaN if either is one."),
    BINARY("maxnumf", FLOATS, SWAPS, FAST, 0, OP("intr.maxnum"),
           "The greater of two floats; if one is a NaN, the other."),
    BINARY("minnumf", FLOATS, SWAPS, FAST, 0, OP("intr.minnum"),
           "The lesser of two floats; if one is a NaN, the other."),
    {"arith.negf", "Flips a float's sign.", "%b = arith.negf %a : f32", "operand: floats",
     "result: any", OX_FASTMATH,
     .syntax = "$operand" OX_FASTMATH_SYNTAX "attr-dict `:` type($result)",
     .traits = OX_PURE | OX_SAME_TYPES, .data = OP("fneg"), .fold = fold_negf},

    CAST("extui", "fixed", "fixed", "i8 to i32", widens, PLAIN, 0, OP("zext"),
         "Widens an integer with zeros."),
    CAST("extsi", "fixed", "fixed", "i8 to i32", widens, PLAIN, S, OP("sext"),
         "Widens an integer with its sign."),
    CAST("trunci", "fixed", "fixed", "i64 to i32", narrows, WRAPS, 0, OP("trunc"),
         "Keeps an integer's low bits."),
    CAST("extf", "floats", "floats", "f16 to f32", widens, MAY_BE_FAST, 0,
         OX_LOWER(lower_float_cast), "Widens a float."),
    CAST("truncf", "floats", "floats", "f32 to f16", narrows, ROUNDS, 0, OX_LOWER(lower_float_cast),
         "Rounds to a narrower float, to the nearest unless it says otherwise."),
    SCALED("scaling_extf", "f4E2M1FN, f8E8M0FNU to f32", widens, MAY_BE_FAST,
           "Widens a float, and multiplies it by a power of two."),
    SCALED("scaling_truncf", "f32, f8E8M0FNU to f4E2M1FN", narrows, ROUNDS,
           "Divides a float by a power of two, and rounds it to a narrower one."),
    CAST("uitofp", "fixed", "floats", "i32 to f32", ox_verify_shapes, PLAIN, 0, OP("uitofp"),
         "The float nearest to an unsigned integer."),
    CAST("sitofp", "fixed", "floats", "i32 to f32", ox_verify_shapes, PLAIN, S, OP("sitofp"),
         "The float nearest to a signed integer."),
    CAST("fptoui", "floats", "fixed", "f32 to i32", ox_verify_shapes, PLAIN, 0, OP("fptoui"),
         "Rounds toward zero to an unsigned integer; out of range gives poison."),
    CAST("fptosi", "floats", "fixed", "f32 to i32", ox_verify_shapes, PLAIN, S, OP("fptosi"),
         "Rounds toward zero to a signed integer; out of range gives poison."),
    CAST("index_cast", "any_ints", "any_ints", "i32 to index", has_one_index, PLAIN, S,
         OX_LOWER(lower_index_cast), "Converts between an index and a signed integer."),
    CAST("index_castui", "any_ints", "any_ints", "i32 to index", has_one_index, PLAIN, 0,
         OX_LOWER(lower_index_cast), "Converts between an index and an unsigned integer."),
    {"arith.bitcast", "The same bits as another type.", "%b = arith.bitcast %a : f32 to i32",
     "in: any_bits", "out: any_bits", .syntax = "$in attr-dict `:` type($in) `to` type($out)",
     .traits = OX_PURE, .data = OX_LOWER(lower_bitcast), .verify = keeps_width,
     .fold = fold_bitcast},

    {"arith.cmpi", "Compares integers.", "%less = arith.cmpi slt, %a, %b : i32",
     "lhs: ints, rhs: same(lhs)", "result: truth(lhs)", "predicate: arith.cmpi_predicate",
     .syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)", .traits = OX_PURE,
     .data = OX_LOWER(ox_lower_compare), .fold = ox_fold_icmp},
    {"arith.cmpf", "Compares floats; with a NaN an `o` predicate is false and a `u` one true.",
     "%less = arith.cmpf olt, %a, %b : f32", "lhs: floats, rhs: same(lhs)", "result: truth(lhs)",
     "predicate: arith.cmpf_predicate, " OX_FASTMATH,
     .syntax = "$predicate `,` $lhs `,` $rhs" OX_FASTMATH_SYNTAX "attr-dict `:` type($lhs)",
     .traits = OX_PURE, .data = OX_LOWER(ox_lower_compare), .fold = fold_cmpf},
    {"arith.select", "One of two values, by one condition or by one for each element.",
     "%c = arith.select %less, %a, %b : f32",
     "condition: bools, true_value: any, false_value: same(true_value)", "result: same(true_value)",
     .syntax = "$condition `,` $true_value `,` $false_value attr-dict `:` "
               "custom<condition>(type($condition), type($result))",
     .traits = OX_PURE, .data = OX_LOWER(lower_select), .verify = verify_select,
     .fold = ox_fold_select},
};

static bool load(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_enums(d, OX_TABLE(enums)) &&
         ox_dialect_add_directives(d, OX_TABLE(directives)) && ox_dialect_add_ops(d, OX_TABLE(ops));
}

OX_STANDARD(arith, "Arithmetic on integers and floats, as in MLIR.", ox_arith_constant,
            "convert-arith-to-llvm");
