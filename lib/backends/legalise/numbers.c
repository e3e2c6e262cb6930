// Conversions and arithmetic that back ends get wrong, and the float options.
#include "backends/legalise/rules.h"
#include "target/compile.h"

// LLVM 21 and 22 select a test for zero in place of a test for one.
const OxFault ox_fault_bool_casts = {
    "bool-casts", OX_FOR_GPU,
    RULES({"fptoui fptosi", REALS, I1, "une(trunc(a), 0)"}, {"fptoui.sat", REALS, I1, "oge(a, 1)"},
          {"fptosi.sat", REALS, I1, "ole(a, -1)"}, {"uitofp", I1, 0, "select(a, 1, 0)"},
          {"sitofp", I1, 0, "select(a, -1, 0)"})};

// The lanes are combined in order, after the first argument if there are two.
bool ox_reduce_in_order(OxLegaliser *l, const OxOperation *o) {
  const char *name = ox_after(o->name, "vector.reduce.");
  name = ox_has_word("fmax fmin", name) ? ox_arena_format(l->arena, "%snum", name + 1)
                                        : name + ox_has_word("fmaximum fminimum", name);
  const char *step = ox_arena_format(l->arena, "%s(a, b)", name);
  OxValue *vector = o->args[o->count - 1], *sum = o->count == 2 ? o->args[0] : NULL;
  for (size_t i = 0; i < ox_llvm_member_count(ox_value_type(vector)); i++) {
    OxValue *lane = ox_make_extract(l->b, vector, i);
    sum = sum ? ox_formula(l->b, step, o->result, OX_VALUES(sum, lane)) : lane;
  }
  return ox_becomes(l, o, sum);
}

// LLVM 21 and 22 take the product of an odd number of -1s for 1, if they come from a vector of i1.
const OxFault ox_fault_bool_products = {
    "bool-products", OX_FOR_LLVM | OX_FOR_CPU | OX_FOR_HOST,
    RULES({"vector.reduce.mul", .rewrite = ox_reduce_in_order})};

static bool round_once(OxLegaliser *l, const OxOperation *o) {
  return ox_becomes(l, o, ox_make_rounded(l->b, o->args[0], o->result, *o->name == 's'));
}

// A GPU has no library routine for these, and the host's has none for halves.
const OxFault ox_fault_wide_casts = {"wide-casts", OX_FOR_ALL | OX_FOR_HOST,
                                     RULES({"sitofp uitofp", WIDE, REALS, .rewrite = round_once},
                                           {"fptosi fptosi.sat", REALS, WIDE, "fptosi.sat:R(a)"},
                                           {"fptoui fptoui.sat", REALS, WIDE, "fptoui.sat:R(a)"})};

// The code generator takes the amount modulo the width by calling a library routine.
const OxFault ox_fault_wide_funnels = {"wide-funnels", OX_FOR_LLVM, RULES(FUNNELS(HUGE_ODD))};

// With zeros as one operand, the optimiser makes a plain shift of it, by the whole width in a lane
// whose amount is 0.
const OxFault ox_fault_vector_funnels = {"vector-funnels", OX_FOR_LLVM | OX_FOR_CPU | OX_FOR_HOST,
                                         RULES({"fshl fshr", .rewrite = ox_by_lanes})};

// LLVM 23 crashes on a host, where a selection guards a shift of such lanes.
const OxFault ox_fault_wide_shifts = {"wide-shifts", OX_FOR_JIT | OX_FOR_HOST,
                                      RULES({"shl lshr ashr", WIDE, .rewrite = ox_by_lanes})};

static bool cast_through_number(OxLegaliser *l, const OxOperation *o) {
  const OxType *from = ox_value_type(o->args[0]);
  if (ox_type_class(from) != OX_TYPE_VECTOR || ox_type_class(o->result) != OX_TYPE_VECTOR ||
      from == o->result)
    return false;
  OxType *number = ox_iN(l->b, (unsigned)ox_llvm_bits(l->layout, from));
  OxPlace slot = ox_make_slot(l->b, number, 0);
  slot.is_volatile = true; // anything less, and the cast is put together again
  ox_make_store(l->b, ox_make1(l->b, "llvm.bitcast", o->args[0], number), slot);
  return ox_becomes(l, o,
                    ox_make1(l->b, "llvm.bitcast", ox_make_load(l->b, number, slot), o->result));
}

// The optimiser makes invalid IR of a cast between vectors, where the lanes of one have an odd
// width.
const OxFault ox_fault_odd_lanes = {
    "odd-lanes", OX_FOR_LLVM | OX_FOR_CPU | OX_FOR_HOST,
    RULES({"bitcast", SHORT_ODD | LONG_ODD | HUGE_ODD, .rewrite = cast_through_number},
          {"bitcast", .to = SHORT_ODD | LONG_ODD | HUGE_ODD, .rewrite = cast_through_number})};

// LLVM 21 compares the bytes of a vector as if they had no sign.
const OxFault ox_fault_byte_vectors = {
    "byte-vectors", OX_FOR_LLVM21,
    RULES({"icmp smin smax abs scmp sadd.sat ssub.sat sshl.sat sadd.with.overflow "
           "ssub.with.overflow smul.with.overflow",
           I8, .rewrite = ox_by_lanes})};

// Rounds a double to f32 toward zero, and sets the last digit if that lost anything. A later
// rounding to fewer digits then gives what rounding the double would.
#define TO_HALF                                                                                    \
  "x = fpcast:f32(a); back = fpcast:T(x); n = sub(as:i32(x), zext:i32(ogt(fabs(back), fabs(a))));" \
  "fpcast:R(as:f32(or(n, zext:i32(one(back, a)))))"

// Where there is no instruction, LLVM and libNVVM convert through f32.
const OxFault ox_fault_double_rounding = {
    "double-rounding", OX_FOR_ALL | OX_FOR_HOST,
    RULES({"sitofp uitofp", I32 | I64 | LONG_ODD, BF16, .rewrite = round_once},
          {"fptrunc", F64, BF16, TO_HALF})};

// The product is exact in f64. `lost` is what the sum then loses, and says which way its odd
// neighbour lies.
#define HALF_FMA                                                                                   \
  "p = fmul(fpcast:f64(a), fpcast:f64(b)); z = fpcast:f64(c); s = fadd(p, z); t = fsub(s, p);"     \
  "lost = fadd(fsub(p, fsub(s, t)), fsub(z, t)); n = as:i64(s);"                                   \
  "odd = or(add(n, ashr(xor(n, as:i64(lost)), 63)), 1);"                                           \
  "fpcast:R(select(one(lost, 0), as:f64(odd), s))"

// LLVM computes a host's halves in f32 or f64, and then rounds again.
const OxFault ox_fault_host_halves = {
    "host-halves", OX_FOR_CPU | OX_FOR_HOST,
    RULES({"fptrunc", F64, F16, TO_HALF}, {"fma", HALVES, 0, HALF_FMA})};

// With AVX-512, LLVM looks only for a quiet NaN if it knows the other operand to be a number.
const OxFault ox_fault_host_minimum = {
    "host-minimum", OX_FOR_JIT | OX_FOR_HOST,
    RULES({"minimum", REALS, 0, NAN_WINS("minnum", "or")},
          {"maximum", REALS, 0, NAN_WINS("maxnum", "and")},
          {"vector.reduce.fminimum vector.reduce.fmaximum", .rewrite = ox_reduce_in_order})};

static bool hide_operand(OxLegaliser *l, const OxOperation *o) {
  static const char fence[] = "llvm.arithmetic.fence";
  const OxOp *source = ox_value_op(o->args[0]);
  if (l->target.reader & (OX_FOR_LLVM23 | OX_FOR_EXPORT | OX_FOR_JIT | OX_FOR_HOST) &&
      !(source && ox_op_attr(source, "intrin") == ox_string_attr(l->ctx, fence)))
    ox_op_set_operand(o->op, 0,
                      ox_make_intrinsic(l->b, fence, ox_value_type(o->args[0]), o->args, 1));
  return false;
}

static bool widen_unseen(OxLegaliser *l, const OxOperation *o) {
  static const char in_ptx[] = "fpcast:R('cvt.f32.f16 $0, $1;':f32(as:i16(a)))";
  if (l->target.reader & (OX_FOR_JIT | OX_FOR_HOST))
    return hide_operand(l, o);
  return ox_by_lanes(l, o) || ox_becomes(l, o, ox_formula(l->b, in_ptx, o->result, o->args, 1));
}

// LLVM takes an integer with few significant bits, such as `x << 28`, to fit a half, however large
// it is. Widening that half then gives the integer, and not infinity. LLVM 23 also does so in
// arithmetic whose result becomes a half. The optimiser makes such conversions from other ops too,
// so it may never see where these operands come from.
const OxFault ox_fault_half_overflow = {
    "half-overflow", OX_FOR_LLVM | OX_FOR_NVVM20 | OX_FOR_JIT | OX_FOR_HOST,
    RULES({"fpext", F16, .rewrite = widen_unseen}, {"fptrunc", .to = F16, .rewrite = hide_operand},
          {"fptoui.sat fptosi.sat", F16, .rewrite = hide_operand})};

static bool round_to_bf16(OxLegaliser *l, const OxOperation *o) {
  static const char by_hand[] = "n = as:i32(a); even = add(add(n, 0x7fff), and(lshr(n, 16), 1));"
                                "as:R(select(uno(a, a), 0x7fff, zext:i16(lshr(even, 16))))";
  bool is_host = l->target.reader == OX_FOR_JIT;
  return (!is_host && ox_by_lanes(l, o)) ||
         ox_becomes(l, o,
                    ox_formula(l->b, is_host ? by_hand : "as:R('cvt.rn.bf16.f32 $0, $1;':i16(a))",
                               o->result, o->args, 1));
}

// LLVM 7 has no bf16, and a host's LLVM changes the bits of a NaN that it only moves. So the writer
// spells the type as i16, and no arithmetic may be left on it. An f32 has enough digits for the
// second rounding to do no harm.
const OxFault ox_fault_bf16_as_bits = {
    "bf16-as-bits", OX_FOR_NVVM7 | OX_FOR_JIT | OX_FOR_DIRECT,
    RULES({"fpext", BF16, 0, "fpcast:R(as:f32(shl(zext:i32(as:i16(a)), 16)))"},
          {"fptrunc", F32, BF16, .rewrite = round_to_bf16}, {"fptrunc", F64, BF16, TO_HALF},
          {"uitofp", 0, BF16, "fpcast:R(uitofp:f32(a))"},
          {"sitofp", 0, BF16, "fpcast:R(sitofp:f32(a))"},
          {"fneg", BF16, 0, "as:R(xor(as:i16(a), MIN))"},
          {"fabs", BF16, 0, "as:T(and(as:i16(a), MAX))"},
          {"copysign", BF16, 0, "as:T(or(and(as:i16(a), MAX), and(as:i16(b), MIN)))"},
          {"vector.reduce.fadd vector.reduce.fmul vector.reduce.fmin vector.reduce.fmax "
           "vector.reduce.fminimum vector.reduce.fmaximum",
           BF16, .rewrite = ox_reduce_in_order},
          {"fadd fsub fmul fdiv frem fcmp fptosi fptoui", BF16, .rewrite = ox_in_f32})};

// ---- The float options that no back end has a switch for ----

// LLVM and libNVVM fuse what the IR lets them, whatever they are told. To them, reassociation
// allows fusing too.
static bool keep_apart(OxLegaliser *l, const OxOperation *o) {
  if (!(l->target.flags & OX_COMPILE_NO_FMAD))
    return false;
  if (strcmp(o->name, "fmuladd") == 0 && o->count == 3)
    return ox_becomes(l, o, ox_formula(l->b, "fadd(fmul(a, b), c)", o->result, o->args, 3));
  int64_t flags = ox_attr_int(ox_op_attr(o->op, "fastmathFlags"));
  if (flags & (OX_LLVM_CONTRACT | OX_LLVM_REASSOC))
    ox_op_set_attr(o->op, "fastmathFlags",
                   ox_enum_attr(l->ctx, "llvm.fastmath",
                                flags & ~(int64_t)(OX_LLVM_CONTRACT | OX_LLVM_REASSOC)));
  return false;
}

static bool approximate_root(OxLegaliser *l, const OxOperation *o) {
  const char *name =
      l->target.flags & OX_COMPILE_FTZ ? "llvm.nvvm.sqrt.approx.ftz.f" : "llvm.nvvm.sqrt.approx.f";
  return l->target.flags & OX_COMPILE_APPROX_SQRT && l->target.reader != OX_FOR_CPU &&
         (ox_by_lanes(l, o) ||
          ox_becomes(l, o, ox_make_intrinsic(l->b, name, o->result, o->args, 1)));
}

const OxFault ox_fault_float_options = {
    "float-options", OX_FOR_ALL,
    RULES({"* fadd fsub fmul fdiv frem fneg select call", .to = REALS, .rewrite = keep_apart},
          // As inline PTX it is safe from float-signs in ptx.c, which would leave out the flush.
          {"nvvm.fabs.ftz nvvm.fabs.ftz.f", F32, F32, "'abs.ftz.f32 $0, $1;'(a)"},
          {"sqrt", F32, F32, .rewrite = approximate_root})};
