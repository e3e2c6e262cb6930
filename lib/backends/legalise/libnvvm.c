// What libNVVM lacks, written with what it has. It takes an intrinsic that it does not know for an
// external function, or crashes on it, so each one that is not listed here is an error.
#include "backends/legalise/rules.h"

// ---- What its optimiser or code generator stumbles on ----

// An integer of up to 128 bits as one that libNVVM knows nothing about, at no cost in the end.
static OxValue *hide(OxBuilder *b, OxValue *value) {
  unsigned width = ox_lane_width(ox_value_type(value));
  return ox_formula(b,
                    width <= 16   ? "zext:T('mov.b16 $0, $1;'(zext:i16(a)))"
                    : width <= 64 ? "zext:T('mov.b64 $0, $1;'(zext:i64(a)))"
                                  : "high = zext:T('mov.b64 $0, $1;'(zext:i64(lshr(a, 64))));"
                                    "or(shl(high, 64), zext:T('mov.b64 $0, $1;'(zext:i64(a))))",
                    ox_value_type(value), &value, 1);
}

static OxValue *hide_all(OxLegaliser *l, OxValue *value) {
  OxType *type = ox_value_type(value);
  uint64_t bits = ox_llvm_bits(l->layout, type);
  if (bits && bits <= 128 && ox_type_class(type) != OX_TYPE_VECTOR)
    return ox_make_as(l->b, hide(l->b, ox_make_as(l->b, value, ox_iN(l->b, (unsigned)bits))), type);
  if (ox_type_class(type) == OX_TYPE_INTEGER)
    return ox_formula(
        l->b, "or(shl(zext:T(freeze(zext:H(lshr(a, 64)))), 64), zext:T(freeze(zext:i64(a))))", type,
        &value, 1);
  OxValue *whole = ox_make_undef(l->b, type);
  for (size_t i = 0; i < ox_llvm_member_count(type); i++)
    whole = ox_make_insert(l->b, whole, i, hide_all(l, ox_make_extract(l->b, value, i)));
  return whole;
}

static bool freeze(OxLegaliser *l, const OxOperation *o) {
  return ox_becomes(l, o, hide_all(l, o->args[0]));
}

// LLVM 7 has no `freeze`. Without one its optimiser would go on assuming that `x + 1` did not wrap.
const OxFault ox_fault_nvvm_freeze = {"nvvm-freeze", OX_FOR_NVVM7,
                                      RULES({"freeze", .rewrite = freeze})};

#define SPACE_TEST(space)                                                                          \
  {                                                                                                \
    "nvvm.isspacep." space, 0, 0,                                                                  \
        "ne('{ .reg .pred p; isspacep." space " p, $1; selp.u32 $0, 1, 0, p; }':i32(a), 0)"        \
  }

// Behind such a test it takes the pointer's other sources for null, and then uses that elsewhere.
const OxFault ox_fault_nvvm_spaces = {
    "nvvm-spaces", OX_FOR_NVVM | OX_FOR_DIRECT,
    RULES(SPACE_TEST("local"), SPACE_TEST("shared"), SPACE_TEST("global"), SPACE_TEST("const"))};

// Its code generator puts a chain of casts together.
static bool cast_through_integer(OxLegaliser *l, const OxOperation *o) {
  const OxValue *origin = o->args[0];
  while (!ox_is_floats(ox_value_type(origin)) && ox_llvm_op(ox_value_op(origin)) == OX_LLVM_BITCAST)
    origin = ox_op_operand(ox_value_op(origin), 0);
  const OxType *from = ox_value_type(origin);
  uint64_t bits = ox_llvm_bits(l->layout, from);
  if (bits > 128 || !ox_is_floats(from) || !ox_is_floats(o->result) || from == o->result)
    return false;
  OxValue *whole = ox_make_as(l->b, o->args[0], ox_iN(l->b, (unsigned)bits));
  return ox_becomes(l, o, ox_make1(l->b, "llvm.bitcast", hide(l->b, whole), o->result));
}

static bool insert_as_integer(OxLegaliser *l, const OxOperation *o) {
  OxType *i16 = ox_iN(l->b, 16), *lanes = ox_shaped_like(i16, o->result);
  OxValue *args[] = {ox_make_as(l->b, o->args[0], lanes),
                     hide(l->b, ox_make_as(l->b, o->args[1], i16)), o->args[2]};
  return ox_becomes(
      l, o, ox_make_as(l->b, ox_make(l->b, "llvm.insertelement", lanes, args, 3), o->result));
}

static bool access_by_lanes(OxLegaliser *l, const OxOperation *o) {
  OxType *type = o->result ? o->result : ox_value_type(o->args[0]);
  if (ox_type_class(type) != OX_TYPE_VECTOR || ox_type_length(type) % 2 == 0)
    return false;
  OxPlace place = ox_place_of_access(l->layout, o->op);
  OxValue *whole = o->result ? ox_make_undef(l->b, type) : NULL;
  for (size_t i = 0; i < ox_llvm_member_count(type); i++)
    if (o->result)
      whole = ox_make_insert(
          l->b, whole, i,
          ox_make_load(l->b, ox_type_element(type), ox_make_place_at(l->b, place, 2 * i)));
    else
      ox_make_store(l->b, ox_make_extract(l->b, o->args[0], i),
                    ox_make_place_at(l->b, place, 2 * i));
  return ox_becomes(l, o, whole);
}

// Where a constant half goes into a vector, a vector has an odd number of them, or casts lead from
// such a vector to a float, it reports an "unsupported operation", and not where.
const OxFault ox_fault_nvvm_halves = {"nvvm-halves", OX_FOR_NVVM,
                                      RULES({"bitcast", .rewrite = cast_through_integer},
                                            {"store", HALVES, .rewrite = access_by_lanes},
                                            {"insertelement", HALVES, .rewrite = insert_as_integer},
                                            {"load", .to = HALVES, .rewrite = access_by_lanes})};

static bool test_for_nan(OxLegaliser *l, const OxOperation *o) {
  int64_t predicate = ox_get_int(o->op, "predicate");
  bool ordered =
      predicate == OX_LLVM_F_OEQ || predicate == OX_LLVM_F_OGE || predicate == OX_LLVM_F_OLE;
  bool unordered =
      predicate == OX_LLVM_F_UNE || predicate == OX_LLVM_F_UGT || predicate == OX_LLVM_F_ULT;
  if (!(ordered || unordered) || ox_value_constant(o->args[0]) || ox_value_constant(o->args[1]) ||
      ox_map_get(l->memo, o->op))
    return false;
  ox_map_set(l->memo, o->op, o->op);
  OxValue *old = ox_op_result(o->op, 0);
  OxValue *test = ox_formula(l->b, ordered ? "ord(a, 0)" : "uno(a, 0)", o->result, o->args, 1);
  ox_builder_after(l->b, o->op);
  OxValue *both = ox_make2(l->b, ordered ? "llvm.and" : "llvm.or", old, test);
  ox_wrap_uses(old, ox_value_op(both), both);
  return false;
}

// It leaves `0.0 / 0.0` as a constant expression, and takes any such expression as equal to itself.
const OxFault ox_fault_nvvm_nans = {"nvvm-nans", OX_FOR_NVVM7,
                                    RULES({"fcmp", F32 | F64 | F16, .rewrite = test_for_nan})};

static bool pick_lane(OxLegaliser *l, const OxOperation *o) {
  size_t count = ox_llvm_member_count(ox_value_type(o->args[0]));
  if (ox_value_constant(o->args[1]))
    return false;
  OxType *index = ox_iN(l->b, 32), *held = ox_type_is_int(o->result, 1) ? index : o->result;
  OxValue *picked = NULL, *wanted = ox_make_as(l->b, o->args[1], index);
  for (size_t i = 0; i < count; i++) {
    OxValue *lane = ox_make_as(l->b, ox_make_extract(l->b, o->args[0], i), held);
    picked = i ? ox_make_select(l->b,
                                ox_make_compare(l->b, OX_LLVM_EQ, wanted,
                                                ox_make_int(l->b, index, (int64_t)i)),
                                lane, picked)
               : lane;
  }
  return ox_becomes(l, o,
                    held == o->result ? picked : ox_make_as(l->b, hide(l->b, picked), o->result));
}

// For a lane whose index varies it writes a `selp` of predicates, which PTX lacks, or crashes.
// LLVM 21 cannot pick such a lane from two floats.
const OxFault ox_fault_varying_lanes = {"varying-lanes",
                                        OX_FOR_NVVM | OX_FOR_LLVM21 | OX_FOR_DIRECT,
                                        RULES({"extractelement", .rewrite = pick_lane})};

static bool access_as_number(OxLegaliser *l, const OxOperation *o) {
  OxType *type = o->result ? o->result : ox_value_type(o->args[0]);
  if (!ox_has_odd_lanes(type))
    return false;
  OxType *number = ox_iN(l->b, ((unsigned)ox_llvm_bits(l->layout, type) + 7) & ~7U);
  OxPlace place = ox_place_of_access(l->layout, o->op);
  if (o->result)
    return ox_becomes(l, o, ox_make_as(l->b, ox_make_load(l->b, number, place), type));
  ox_make_store(l->b, ox_make_as(l->b, o->args[0], number), place);
  return ox_becomes(l, o, NULL);
}

static bool cast_by_shifts(OxLegaliser *l, const OxOperation *o) {
  bool packs = ox_has_odd_lanes(ox_value_type(o->args[0]));
  OxType *vector = packs ? ox_value_type(o->args[0]) : o->result;
  if (!ox_has_odd_lanes(vector))
    return false;
  OxType *number = ox_iN(l->b, (unsigned)ox_llvm_bits(l->layout, vector));
  OxValue *whole = packs ? ox_make_int(l->b, number, 0) : ox_make_undef(l->b, vector);
  OxValue *from = packs ? o->args[0] : ox_make_as(l->b, o->args[0], number);
  for (size_t i = 0; i < ox_llvm_member_count(vector); i++) {
    OxValue *by = ox_make_bits(l->b, number, i * ox_lane_width(vector));
    whole = packs ? ox_formula(l->b, "or(a, shl(zext:T(b), c))", number,
                               OX_VALUES(whole, ox_make_extract(l->b, from, i), by))
                  : ox_make_insert(l->b, whole, i,
                                   ox_formula(l->b, "zext:R(lshr(a, b))", ox_type_element(vector),
                                              OX_VALUES(from, by)));
  }
  return ox_becomes(l, o, ox_make_as(l->b, whole, o->result));
}

static bool insert_by_choice(OxLegaliser *l, const OxOperation *o) {
  if (ox_value_constant(o->args[2]) ||
      (!ox_has_odd_lanes(o->result) && l->target.reader != OX_FOR_DIRECT))
    return false;
  OxValue *whole = o->args[0], *wanted = ox_make_as(l->b, o->args[2], ox_iN(l->b, 32));
  for (size_t i = 0; i < ox_llvm_member_count(o->result); i++) {
    OxValue *is_wanted =
        ox_make_compare(l->b, OX_LLVM_EQ, wanted, ox_make_bits(l->b, ox_iN(l->b, 32), i));
    whole = ox_make_insert(
        l->b, whole, i,
        ox_make_select(l->b, is_wanted, o->args[1], ox_make_extract(l->b, o->args[0], i)));
  }
  return ox_becomes(l, o, whole);
}

// In LLVM the lanes of a vector lie side by side, bit for bit. libNVVM pads each one in some places
// and not in others, so no such vector may reach memory, where casts and varying lanes take it too.
const OxFault ox_fault_nvvm_odd_lanes = {"nvvm-odd-lanes", OX_FOR_NVVM | OX_FOR_DIRECT,
                                         RULES({"load", .to = ODD, .rewrite = access_as_number},
                                               {"store", ODD, .rewrite = access_as_number},
                                               {"bitcast", .rewrite = cast_by_shifts},
                                               {"insertelement", .rewrite = insert_by_choice}),
                                         .first = ox_spell_out_odd_lanes};

static bool refuse(OxLegaliser *l, const OxOperation *o) {
  return ox_give_up(l, o->op, "needs '%s'%s%s, which %s does not have; the LLVM back end may",
                    o->name, o->count ? " on " : "",
                    o->count ? ox_type_str(ox_value_type(o->args[0])) : "",
                    l->target.reader == OX_FOR_DIRECT ? "the direct back end" : "libNVVM");
}

static bool divide_in_128_bits(OxLegaliser *l, const OxOperation *o) {
  if (ox_lane_width(o->result) > 128)
    return refuse(l, o);
  if (ox_by_lanes(l, o))
    return true;
  if (ox_lane_width(o->result) == 128)
    return false;
  OxValue *wide[2];
  for (size_t i = 0; i < 2; i++)
    wide[i] = hide(l->b, ox_make_resize(l->b, o->args[i], ox_iN(l->b, 128), *o->name == 's'));
  return ox_becomes(
      l, o, ox_make_as(l->b, ox_make2(l->b, ox_op_name(o->op), wide[0], wide[1]), o->result));
}

static bool hide_compared(OxLegaliser *l, const OxOperation *o) {
  OxType *type = ox_value_type(o->args[0]);
  for (size_t i = 0; i < 2 && ox_type_class(type) == OX_TYPE_INTEGER && ox_type_width(type) <= 128;
       i++)
    if (!ox_value_constant(o->args[i]))
      ox_op_set_operand(o->op, i, hide(l->b, o->args[i]));
  return false;
}

// Its code generator crashes on a division of more than 64 bits. An early pass removes those of 128
// bits, but the optimiser then makes new ones, to count the rounds of a loop with a wide counter.
// It also drops a division of vectors whose divisor is selected from a constant with a zero lane.
const OxFault ox_fault_nvvm_division = {
    "nvvm-division", OX_FOR_NVVM,
    RULES({"udiv sdiv urem srem", WIDE, .rewrite = divide_in_128_bits},
          {"udiv sdiv urem srem", .rewrite = ox_by_lanes},
          {"icmp", WIDE, .rewrite = hide_compared})};

static void name_pointees(OxLegaliser *l) {
  OX_WALK(op, l->module) {
    bool declares = ox_llvm_op(op) == OX_LLVM_FUNC && !ox_op_body(op);
    const char *name = declares ? ox_attr_bytes(ox_symbol_name(op)) : ox_called_name(op);
    const OxOp *callee = ox_starts_with(name, "__nv_")
                             ? ox_symbol_lookup(l->symbols, ox_string_attr(l->ctx, name))
                             : NULL;
    const OxType *type = ox_attr_as_type(ox_op_attr(callee, "function_type"));
    size_t count = ox_llvm_member_count(type);
    if (!count || ox_llvm_type_kind(ox_llvm_member(type, count - 1)) != OX_LLVM_PTR_TYPE ||
        strstr(name, "_nan"))
      continue;
    OxType *pointee = strstr(name, "frexp") || strstr(name, "remquo") ? ox_iN(l->b, 32)
                      : ox_llvm_func_result(type)                     ? ox_llvm_func_result(type)
                                                                      : ox_llvm_member(type, 0);
    OxAttr **dicts = OX_NEW(l->arena, OxAttr *, count);
    for (size_t i = 0; i < count; i++)
      dicts[i] = ox_llvm_type_kind(ox_llvm_member(type, i)) == OX_LLVM_PTR_TYPE
                     ? ox_dict_with(l->ctx, NULL, "ox.pointee", ox_type_attr(pointee))
                     : ox_dict_attr(l->ctx, NULL, 0);
    ox_op_set_attr(op, "arg_attrs", ox_array_attr(l->ctx, dicts, count));
  }
}

// A pointer to libdevice's frexp() or sincos() must have the very type that it is defined with.
const OxFault ox_fault_typed_libdevice = {"typed-libdevice", OX_FOR_NVVM7, .last = name_pointees};

// ---- Intrinsics ----

bool ox_drop(OxLegaliser *l, const OxOperation *o) {
  return ox_becomes(l, o, o->result ? ox_make_zero(l->b, o->result) : NULL);
}

static bool trap(OxLegaliser *l, const OxOperation *o) {
  return ox_becomes(l, o, ox_make(l->b, "llvm.intr.trap", NULL, NULL, 0));
}

static bool split_vector(OxLegaliser *l, const OxOperation *o) {
  bool is_packed_fma = ox_starts_with(o->name, "fm") && ox_type_length(o->result) == 2 &&
                       ox_type_float_format(ox_type_element(o->result)) == OX_F16;
  if (is_packed_fma || ox_starts_with(o->name, "nvvm.") || strstr(o->name, "vector.") ||
      ox_starts_with(o->name, "masked.") || ox_starts_with(o->name, "get."))
    return false;
  return ox_by_lanes(l, o);
}

static bool classify(OxLegaliser *l, const OxOperation *o) {
  static const char formula[] =
      "n = as:I(a); size = and(n, MAX); top = as:I(as:T(inf)); least = and(top, sub(0, top));"
      "kind = select(eq(size, top), 3, select(uge(size, least), 2, zext:i32(ne(size, 0))));"
      "number = select(slt(n, 0), lshr(32, kind), shl(64, kind));"
      "nan = add(zext:i32(uge(size, or(top, lshr(least, 1)))), 1);"
      "ne(and(select(ugt(size, top), nan, number), b), 0)";
  OxValue *mask = o->count > 1
                      ? o->args[1]
                      : ox_make_int(l->b, ox_iN(l->b, 32), ox_attr_int(ox_op_attr(o->op, "bit")));
  return ox_becomes(l, o, ox_formula(l->b, formula, o->result, OX_VALUES(o->args[0], mask)));
}

static bool multiply_in_128_bits(OxLegaliser *l, const OxOperation *o) {
  static const char formula[] =
      "s = umul.with.overflow(zext:i128(a), zext:i128(b)); r = zext:T(first(s));"
      "whole:R(r, or(second(s), ne(zext:i128(r), first(s))))";
  unsigned width = ox_lane_width(ox_value_type(o->args[0]));
  return width > 64 && width < 128 &&
         ox_becomes(l, o, ox_formula(l->b, formula, o->result, o->args, 2));
}

static bool is_nvidia_known(const char *name, const char *last) {
  static const char families[] = "vote match membar barrier0 prmt isspacep reflect lohi";
  static const char registers[] = "tid ntid ctaid nctaid laneid warpid nwarpid smid nsmid gridid "
                                  "lanemask clock clock64 warpsize pm0 pm1 pm2 pm3";
  static const char arithmetic[] =
      "add mul div fma rcp sqrt rsqrt ex2 lg2 sin cos fabs fmin fmax floor ceil trunc round "
      "saturate mulhi mul24 sad d2f d2i d2ui d2ll d2ull f2i f2ui f2ll f2ull i2d ui2d ll2d ull2d "
      "i2f ui2f ll2f ull2f";
  const char *reg = ox_after(name, "read.ptx.sreg.");
  OxSpan family = {reg ? reg : name, strcspn(reg ? reg : name, ".")};
  if (strstr(name, "cluster") || strstr(name, "nan"))
    return false;
  if (reg)
    return ox_word_index(registers, family) >= 0 || ox_starts_with(reg, "envreg");
  if (ox_word_index(arithmetic, family) >= 0)
    return ox_has_word("f d i ui ll ull rn rz rm rp ftz hi lo f32 f64", last);
  return ox_word_index(families, family) >= 0 || strcmp(name, "bar.warp.sync") == 0 ||
         (ox_starts_with(name, "shfl.sync.") && ox_has_word("i32 f32", last));
}

static bool check_others(OxLegaliser *l, const OxOperation *o) {
  const char *whole = ox_called_name(o->op), *name = ox_after(whole, "llvm.nvvm.");
  if (!name || l->target.reader == OX_FOR_DIRECT)
    return refuse(l, o);
  const char *last = strrchr(whole, '.') + 1;
  if (!is_nvidia_known(name, last))
    return ox_give_up(l, o->op, "calls '%s', which libNVVM does not have; the LLVM back end does",
                      whole);
  if (!ox_has_word("f32 f64", last) || ox_starts_with(name, "shfl."))
    return false;
  // LLVM has since given some of these a suffix for their type.
  name =
      ox_arena_format(l->arena, "%.*s%c", (int)(last - whole), whole, last[1] == '3' ? 'f' : 'd');
  return ox_becomes(l, o, ox_make_intrinsic(l->b, name, o->result, o->args, o->count));
}

#define CHOOSE(predicate) "select(" predicate "(a, b), a, b)"
#define CHECKED(extend, op)                                                                        \
  "z = " op "(" extend ":D(a), " extend ":D(b)); r = zext:T(z); whole:R(r, ne(" extend ":D(r), "   \
  "z))"
#define SATURATE(op, limit) "s = " op ".with.overflow(a, b); select(second(s), " limit ", first(s))"
#define SIGNED_LIMIT "xor(ashr(a, W-1), MAX)"
#define SHIFT_SATURATED(back, limit) "r = shl(a, b); select(ne(" back "(r, b), a), " limit ", r)"
#define HALVES_OF(op)                                                                              \
  "low = zext:i64(a); high = zext:H(lshr(a, 64)); x = zext:T(" op "(low)); y = zext:T(" op         \
  "(high));"
#define OVERFLOWS(s) s "add.with.overflow " s "sub.with.overflow " s "mul.with.overflow "
#define REDUCE(op) "vector.reduce." op " "

const OxFault ox_fault_nvvm_gaps = {
    "nvvm-gaps", OX_FOR_NVVM | OX_FOR_DIRECT,
    RULES({"va_arg indirectbr", .rewrite = refuse},
          {"fneg", HALVES, 0, "as:R(xor(as:i16(a), MIN))"}, {"fneg", 0, 0, "fsub(-0x0p0, a)"},
          {"assume trap debugtrap dbg.declare dbg.value lifetime.start lifetime.end memcpy "
           "memcpy.inline memmove memset memset.inline",
           0, 0, KEEP},
          {"experimental.noalias.scope.decl invariant.start invariant.end prefetch var.annotation "
           "dbg.label donothing sideeffect is.constant",
           .rewrite = ox_drop},
          {"ubsantrap", .rewrite = trap},
          {"expect expect.with.probability threadlocal.address launder.invariant.group "
           "strip.invariant.group",
           0, 0, "a"},
          {"*", .rewrite = split_vector},
          {REDUCE("add") REDUCE("mul") REDUCE("and") REDUCE("or") REDUCE("xor") REDUCE("smin")
               REDUCE("smax") REDUCE("umin") REDUCE("umax") REDUCE("fadd") REDUCE("fmul")
                   REDUCE("fmin") REDUCE("fmax") REDUCE("fminimum") REDUCE("fmaximum"),
           .rewrite = ox_reduce_in_order},
          {"ptrmask", 0, 0, "n = as:U(a); offset(a, sub(and(n, b), n))"},

          // Integers
          {"bitreverse", 0, 0, KEEP}, {"fshl fshr ctpop ctlz cttz bswap", WORDS, 0, KEEP},
          FUNNELS(0), {"ctpop", WIDE, 0, HALVES_OF("ctpop") "add(x, y)"},
          {"ctlz", WIDE, 0, HALVES_OF("ctlz") "select(eq(high, 0), add(x, y), y)"},
          {"cttz", WIDE, 0, HALVES_OF("cttz") "select(eq(low, 0), add(x, y), x)"},
          {"bswap", WIDE, 0, HALVES_OF("bswap") "or(shl(x, W-64), y)"},
          {"ctpop", 0, 0, "zext:T(ctpop(zext:i64(a)))"},
          {"ctlz", 0, 0, "zext:T(add(ctlz(zext:i64(a)), W-64))"},
          {"cttz", 0, 0, "zext:T(cttz(or(zext:i64(a), shl:i64(1, W))))"},
          {"bswap", 0, 0, "zext:T(lshr(bswap(zext:i64(a)), sub:i64(64, W)))"},
          {"smax", 0, 0, CHOOSE("sgt")}, {"smin", 0, 0, CHOOSE("slt")},
          {"umax", 0, 0, CHOOSE("ugt")}, {"umin", 0, 0, CHOOSE("ult")},
          {"abs", 0, 0, "select(slt(a, 0), sub(0, a), a)"},
          {"scmp", 0, 0, "select(slt(a, b), -1, zext:R(sgt(a, b)))"},
          {"ucmp", 0, 0, "select(ult(a, b), -1, zext:R(ugt(a, b)))"},
          {OVERFLOWS("s") OVERFLOWS("u"), I16 | I32 | I64, 0, KEEP},
          {"sadd.with.overflow", 0, 0, CHECKED("sext", "add")},
          {"ssub.with.overflow", 0, 0, CHECKED("sext", "sub")},
          {"smul.with.overflow", 0, 0, CHECKED("sext", "mul")},
          {"uadd.with.overflow", 0, 0, CHECKED("zext", "add")},
          {"usub.with.overflow", 0, 0, CHECKED("zext", "sub")},
          // libNVVM would recognise the plain form, make the intrinsic of it, and crash.
          {"umul.with.overflow", I128, 0,
           "a1 = lshr(a, 64); b1 = lshr(b, 64); a0 = zext:T(zext:i64(a)); b0 = zext:T(zext:i64(b));"
           "middle = add(add(mul(a1, b0), mul(a0, b1)), lshr(mul(a0, b0), 64));"
           "whole:R(mul(a, b), ne(or(lshr(middle, 64), mul(a1, b1)), 0))"},
          {"umul.with.overflow", .rewrite = multiply_in_128_bits},
          {"umul.with.overflow", 0, 0, CHECKED("zext", "mul")},
          {"sadd.sat", 0, 0, SATURATE("sadd", SIGNED_LIMIT)},
          {"ssub.sat", 0, 0, SATURATE("ssub", SIGNED_LIMIT)},
          {"uadd.sat", 0, 0, SATURATE("uadd", "-1")}, {"usub.sat", 0, 0, SATURATE("usub", "0")},
          {"sshl.sat", 0, 0, SHIFT_SATURATED("ashr", SIGNED_LIMIT)},
          {"ushl.sat", 0, 0, SHIFT_SATURATED("lshr", "-1")},

          // Halves
          {"fabs", HALVES, 0, "as:T(and(as:i16(a), MAX))"},
          {"copysign", HALVES, 0, "as:T(or(and(as:i16(a), MAX), and(as:i16(b), MIN)))"},
          {"fma fmuladd", BF16, 0,
           "as:T('fma.rn.bf16 $0, $1, $2, $3;'(as:i16(a), as:i16(b), as:i16(c)))"},
          {"sqrt floor ceil trunc round rint nearbyint roundeven minnum maxnum minimum maximum "
           "minimumnum maximumnum fptosi.sat fptoui.sat",
           HALVES, .rewrite = ox_in_f32},

          // Other floats
          {"fma fmuladd sqrt floor ceil minnum maxnum copysign", REALS, 0, KEEP},
          {"fabs", F32, 0, "'llvm.nvvm.fabs.f'(a)"}, {"fabs", F64, 0, "'llvm.nvvm.fabs.d'(a)"},
          {"trunc", F32, 0, "'llvm.nvvm.trunc.f'(a)"}, {"trunc", F64, 0, "'llvm.nvvm.trunc.d'(a)"},
          {"rint nearbyint roundeven", F32, 0, "'llvm.nvvm.round.f'(a)"},
          {"rint nearbyint roundeven", F64, 0, "'llvm.nvvm.round.d'(a)"},
          {"round", REALS, 0,
           "r = trunc(a); select(oge(fabs(fsub(a, r)), 0x1p-1), fadd(r, copysign(1, a)), r)"},
          {"minimumnum", REALS, 0, "minnum(a, b)"}, {"maximumnum", REALS, 0, "maxnum(a, b)"},
          {"minimum", REALS, 0, NAN_WINS("minnum", "or")},
          {"maximum", REALS, 0, NAN_WINS("maxnum", "and")},
          {"is.fpclass", REALS, .rewrite = classify},
          {"fptosi.sat", REALS, 0,
           "least = as:R(MIN); r = select(ole(a, sitofp:T(least)), least, fptosi:R(a));"
           "select(uno(a, a), 0, select(oge(a, uitofp:T(least)), MAX, r))"},
          {"fptoui.sat", REALS, 0,
           "half = uitofp:T(as:R(MIN));"
           "select(oge(a, fadd(half, half)), -1, select(ogt(a, 0), fptoui:R(a), 0))"},
          {"*", .rewrite = check_others})};
