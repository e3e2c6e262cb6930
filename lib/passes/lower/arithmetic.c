// Arithmetic, comparisons and casts.
#include "passes/lower/lower.h"

static OxType *type_of(const OxOp *op) { return ox_op_operand_type(op, 0); }
static unsigned width_of(const OxType *type) { return ox_type_width(ox_type_scalar(type)); }
static bool is_real(const OxType *type) { return mir_is_float(ox_type_scalar(type)); }

static const char *recipe(const OxOp *op) {
  const MirRecipe *names = ox_op_data(op);
  const OxType *type = type_of(op);
  return is_real(type)         ? names->if_float
         : mir_is_signed(type) ? names->if_signed
                               : names->if_unsigned;
}

static OxValue *like(Lower *l, const OxValue *value, OxU128 bits) {
  return ox_emit_bits(l, ox_value_type(value), bits);
}

static OxU128 sign_bit(const OxType *type) { return (OxU128)1 << (width_of(type) - 1); }

// ---- Ops that are their recipe, or nearly ----

static bool plain(Lower *l, OxOp *op) {
  OxValue *args[3] = {0};
  size_t count = ox_op_operand_count(op);
  const char *name = recipe(op);
  for (size_t i = 0; i < count; i++)
    args[i] = lower_operand(l, op, i);
  if (*name == '_')
    return lower_result(l, op, ox_emit_libdevice(l, name, args, count));
  return lower_result(l, op,
                      ox_op_result(ox_build(l->b, name, args, count, ox_value_type(args[0])), 0));
}

// For the intrinsics whose attribute says whether some input gives poison. None does.
static bool total(Lower *l, OxOp *op) {
  OxValue *value = lower_operand(l, op, 0);
  if (!recipe(op))
    return lower_result(l, op, value);
  if (is_real(type_of(op)))
    return plain(l, op);
  ox_begin(l->b, recipe(op));
  ox_add_operand(l->b, value);
  ox_add_attr(l->b, mir_op(op) == MIR_ABS ? "is_int_min_poison" : "is_zero_poison",
              ox_bool_attr(l->ctx, false));
  ox_add_result(l->b, ox_value_type(value));
  return lower_result(l, op, ox_finish_value(l->b));
}

static bool negate(Lower *l, OxOp *op) {
  if (is_real(type_of(op)))
    return plain(l, op);
  OxValue *value = lower_operand(l, op, 0);
  OxValue *other = like(l, value, mir_op(op) == MIR_NOT ? ~(OxU128)0 : 0);
  return lower_result(l, op, ox_emit2(l, recipe(op), other, value));
}

static bool swap_bytes(Lower *l, OxOp *op) {
  return width_of(type_of(op)) == 8 ? lower_result(l, op, lower_operand(l, op, 0)) : plain(l, op);
}

static bool shift(Lower *l, OxOp *op) {
  OxValue *value = lower_operand(l, op, 0), *given = lower_operand(l, op, 1);
  OxType *type = ox_value_type(value);
  const OxAttr *known = ox_value_constant(ox_op_operand(op, 1));
  unsigned width = width_of(type);
  OxValue *amount = ox_attr_class(known) == OX_ATTR_INTEGER
                        ? like(l, value, ox_attr_word(known, 0) % width)
                        : NULL;
  if (!amount) {
    amount = ox_emit_resize(l, given, type, false);
    amount = ox_emit2(l, "llvm.and", amount, like(l, value, width - 1));
  }
  if (mir_op(op) == MIR_ROTL || mir_op(op) == MIR_ROTR) {
    OxOp *made = ox_build(l->b, recipe(op), (OxValue *[]){value, value, amount}, 3, type);
    return lower_result(l, op, ox_op_result(made, 0));
  }
  if (ox_op_result_count(op) == 2)
    ox_set_converted(l->c, ox_op_result(op, 1),
                     ox_emit_icmp(l, OX_LLVM_UGE, given, like(l, given, width)));
  return lower_result(l, op, ox_emit2(l, recipe(op), value, amount));
}

// ---- Overflow ----

static OxValue *with_overflow(Lower *l, const char *name, OxValue *lhs, OxValue *rhs,
                              OxValue **overflow) {
  OxType *types[] = {ox_value_type(lhs), ox_lower_shaped_like(ox_value_type(lhs), l->i1)};
  OxType *pair = ox_llvm_struct_type(l->ctx, NULL, types, 2, false);
  OxValue *both = ox_op_result(ox_build(l->b, name, (OxValue *[]){lhs, rhs}, 2, pair), 0);
  *overflow = ox_emit_extract(l, both, 1);
  return ox_emit_extract(l, both, 0);
}

static bool checked(Lower *l, OxOp *op) {
  OxValue *overflow, *lhs = lower_operand(l, op, 0), *rhs = lower_operand(l, op, 1);
  return lower_result(l, op, with_overflow(l, recipe(op), lhs, rhs, &overflow)) &&
         ox_set_converted(l->c, ox_op_result(op, 1), overflow);
}

// Where there is no quotient it divides by 1, which gives the wrapped result for the least by -1.
static bool checked_divide(Lower *l, OxOp *op) {
  OxValue *lhs = lower_operand(l, op, 0), *rhs = lower_operand(l, op, 1), *zero = like(l, lhs, 0);
  OxValue *by_zero = ox_emit_icmp(l, OX_LLVM_EQ, rhs, zero), *fails = by_zero;
  if (mir_is_signed(type_of(op))) {
    OxValue *least = ox_emit_icmp(l, OX_LLVM_EQ, lhs, like(l, lhs, sign_bit(type_of(op))));
    OxValue *minus_one = ox_emit_icmp(l, OX_LLVM_EQ, rhs, like(l, rhs, ~(OxU128)0));
    fails = ox_emit2(l, "llvm.or", by_zero, ox_emit2(l, "llvm.and", least, minus_one));
  }
  OxValue *result = ox_emit2(l, recipe(op), lhs, ox_emit_select(l, fails, like(l, rhs, 1), rhs));
  return lower_result(l, op, ox_emit_select(l, by_zero, zero, result)) &&
         ox_set_converted(l->c, ox_op_result(op, 1), fails);
}

static bool saturating_mul(Lower *l, OxOp *op) {
  bool is_signed = mir_is_signed(type_of(op));
  OxValue *overflow, *lhs = lower_operand(l, op, 0), *rhs = lower_operand(l, op, 1);
  OxValue *product =
      with_overflow(l, is_signed ? "llvm.intr.smul.with.overflow" : "llvm.intr.umul.with.overflow",
                    lhs, rhs, &overflow);
  OxValue *limit = like(l, lhs, is_signed ? sign_bit(type_of(op)) - 1 : ~(OxU128)0);
  if (is_signed) {
    OxValue *signs = ox_emit2(l, "llvm.xor", lhs, rhs);
    signs = ox_emit2(l, "llvm.ashr", signs, like(l, lhs, width_of(type_of(op)) - 1));
    limit = ox_emit2(l, "llvm.xor", limit, signs);
  }
  return lower_result(l, op, ox_emit_select(l, overflow, limit, product));
}

static bool mul_high(Lower *l, OxOp *op) {
  const OxType *type = type_of(op);
  OxType *wide = ox_lower_shaped_like(type, ox_int_type(l->ctx, width_of(type) * 2, OX_SIGNLESS));
  OxValue *lhs = ox_emit_resize(l, lower_operand(l, op, 0), wide, mir_is_signed(type));
  OxValue *rhs = ox_emit_resize(l, lower_operand(l, op, 1), wide, mir_is_signed(type));
  OxValue *product = ox_emit2(l, "llvm.mul", lhs, rhs);
  OxValue *high = ox_emit2(l, "llvm.lshr", product, like(l, product, width_of(type)));
  return lower_result(l, op, ox_emit1(l, "llvm.trunc", high, lower_result_type(op)));
}

// ---- Comparisons ----

static OxValue *compare(Lower *l, const OxOp *op, uint64_t predicate) {
  static const int if_signed[] = {OX_LLVM_EQ,  OX_LLVM_NE,  OX_LLVM_SLT,
                                  OX_LLVM_SLE, OX_LLVM_SGT, OX_LLVM_SGE};
  static const int if_unsigned[] = {OX_LLVM_EQ,  OX_LLVM_NE,  OX_LLVM_ULT,
                                    OX_LLVM_ULE, OX_LLVM_UGT, OX_LLVM_UGE};
  static const int if_float[] = {OX_LLVM_F_OEQ, OX_LLVM_F_UNE, OX_LLVM_F_OLT,
                                 OX_LLVM_F_OLE, OX_LLVM_F_OGT, OX_LLVM_F_OGE};
  const OxType *type = type_of(op);
  OxValue *args[] = {lower_operand(l, op, 0), lower_operand(l, op, 1)};
  if (!is_real(type))
    return ox_emit_icmp(l, (mir_is_signed(type) ? if_signed : if_unsigned)[predicate], args[0],
                        args[1]);
  ox_begin(l->b, "llvm.fcmp");
  ox_add_operands(l->b, args, 2);
  ox_add_attr_at(l->b, OX_LLVM_FCMP_PREDICATE, ox_i64_attr(l->ctx, if_float[predicate]));
  ox_add_result(l->b, ox_lower_shaped_like(type, l->i1));
  return ox_finish_value(l->b);
}

static bool cmp(Lower *l, OxOp *op) {
  return lower_result(l, op, compare(l, op, mir_uint_at(op, 0)));
}

static bool three_way(Lower *l, OxOp *op) {
  OxValue *above = ox_emit1(l, "llvm.zext", compare(l, op, MIR_GT), l->i8);
  OxValue *below = ox_emit1(l, "llvm.zext", compare(l, op, MIR_LT), l->i8);
  return lower_result(l, op, ox_emit2(l, "llvm.sub", above, below));
}

// ---- Casts ----

static OxValue *convert_float(Lower *l, OxValue *value, OxType *to) {
  const OxType *from = ox_value_type(value);
  if (from == to)
    return value;
  if (width_of(from) == width_of(to)) // f16 and bf16, both exact in f32
    value =
        ox_emit1(l, "llvm.fpext", value, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F32)));
  return ox_emit1(l, width_of(from) < width_of(to) ? "llvm.fpext" : "llvm.fptrunc", value, to);
}

static OxValue *saturate(Lower *l, OxValue *value, OxType *to, bool is_signed) {
  if (width_of(ox_value_type(value)) == 16)
    value = convert_float(l, value, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F32)));
  const char *lanes =
      mir_is_vector(to) ? ox_arena_format(l->arena, "v%u", (unsigned)mir_length(to)) : "";
  const char *name =
      ox_arena_format(l->arena, "llvm.fpto%ci.sat.%si%u.%sf%u", is_signed ? 's' : 'u', lanes,
                      width_of(to), lanes, width_of(ox_value_type(value)));
  ox_begin(l->b, "llvm.call_intrinsic");
  ox_add_operand_group(l->b, &value, 1);
  ox_add_attr_at(l->b, OX_LLVM_INTRINSIC_NAME, ox_string_attr(l->ctx, name));
  ox_add_result(l->b, to);
  return ox_finish_value(l->b);
}

static OxValue *cast_number(Lower *l, OxValue *value, const OxType *from, const OxType *to) {
  OxType *type = ox_type_plain(to);
  if (is_real(from))
    return is_real(to) ? convert_float(l, value, type)
                       : saturate(l, value, type, mir_is_signed(to));
  if (is_real(to))
    return ox_emit1(l, mir_is_signed(from) ? "llvm.sitofp" : "llvm.uitofp", value, type);
  return ox_emit_resize(l, value, type, mir_is_signed(from));
}

static OxValue *cast_pointer(Lower *l, OxValue *value, const OxType *to) {
  return ox_emit_space_cast(l, value, ox_llvm_address_space(ox_mir_machine_type(to)));
}

static bool cast_slice(Lower *l, OxOp *op, const OxType *from, const OxType *to) {
  Parts parts = ox_lower_get(l, ox_op_operand(op, 0));
  OxValue *address = ox_lower_defined(l, from, parts, 0);
  if (!mir_is_slice(to))
    return lower_result(l, op, cast_pointer(l, address, to));
  Parts slice = ox_lower_fresh(l, to);
  slice[0] = cast_pointer(l, address, ox_mir_part(to, 0).type);
  slice[1] =
      mir_is_slice(from) ? parts[1] : ox_emit_bits(l, l->i64, mir_length(ox_mir_element(from)));
  return ox_lower_set(l, ox_op_result(op, 0), slice);
}

static bool cast(Lower *l, OxOp *op) {
  const OxType *from = type_of(op), *to = ox_op_result_type(op, 0);
  if (mir_is_slice(from) || mir_is_slice(to))
    return cast_slice(l, op, from, to);
  OxValue *value = lower_operand(l, op, 0);
  if (mir_is_address(from))
    value = mir_is_address(to) ? cast_pointer(l, value, to)
                               : ox_emit1(l, "llvm.ptrtoint", value, lower_result_type(op));
  else if (mir_is_address(to))
    value = ox_emit1(l, "llvm.inttoptr", ox_emit_resize(l, value, l->i64, mir_is_signed(from)),
                     lower_result_type(op));
  else
    value = cast_number(l, value, from, to);
  return lower_result(l, op, value);
}

static bool raw_address(Lower *l, OxOp *op) {
  OxValue *pointer = ox_emit_space_cast(l, lower_operand(l, op, 0), ox_mir_space(type_of(op)));
  return lower_result(l, op, ox_emit1(l, "llvm.ptrtoint", pointer, lower_result_type(op)));
}

const Rule ox_lower_arithmetic_rules[MIR_OP_CODES] = {
    [MIR_ADD] = plain,
    [MIR_SUB] = plain,
    [MIR_MUL] = plain,
    [MIR_DIV] = plain,
    [MIR_REM] = plain,
    [MIR_MIN] = plain,
    [MIR_MAX] = plain,
    [MIR_AND] = plain,
    [MIR_OR] = plain,
    [MIR_XOR] = plain,
    [MIR_SATURATING_ADD] = plain,
    [MIR_SATURATING_SUB] = plain,
    [MIR_COUNT_ONES] = plain,
    [MIR_REVERSE_BITS] = plain,
    [MIR_MATH] = plain,
    [MIR_ABS] = total,
    [MIR_LEADING_ZEROS] = total,
    [MIR_TRAILING_ZEROS] = total,
    [MIR_NEG] = negate,
    [MIR_NOT] = negate,
    [MIR_SWAP_BYTES] = swap_bytes,
    [MIR_SHL] = shift,
    [MIR_SHR] = shift,
    [MIR_ROTL] = shift,
    [MIR_ROTR] = shift,
    [MIR_CHECKED_SHL] = shift,
    [MIR_CHECKED_SHR] = shift,
    [MIR_CHECKED_ADD] = checked,
    [MIR_CHECKED_SUB] = checked,
    [MIR_CHECKED_MUL] = checked,
    [MIR_CHECKED_DIV] = checked_divide,
    [MIR_CHECKED_REM] = checked_divide,
    [MIR_SATURATING_MUL] = saturating_mul,
    [MIR_MUL_HIGH] = mul_high,
    [MIR_CMP] = cmp,
    [MIR_THREE_WAY] = three_way,
    [MIR_CAST] = cast,
    [MIR_RAW_ADDRESS] = raw_address,
};
