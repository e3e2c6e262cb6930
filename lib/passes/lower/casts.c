// Casts between numbers, pointers and slices.
#include "passes/lower/lower.h"

static OxValue *convert_float(Lower *l, OxValue *value, OxType *to) {
  const OxType *from = ox_value_type(value);
  if (from == to)
    return value;
  if (mir_width(from) == mir_width(to)) // f16 and bf16, both exact in f32
    value =
        ox_emit1(l, "llvm.fpext", value, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F32)));
  return ox_emit1(l, mir_width(from) < mir_width(to) ? "llvm.fpext" : "llvm.fptrunc", value, to);
}

static OxValue *saturate(Lower *l, OxValue *value, OxType *to, bool is_signed) {
  if (mir_width(ox_value_type(value)) == 16)
    value = convert_float(l, value, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F32)));
  const char *lanes =
      mir_is_vector(to) ? ox_arena_format(l->arena, "v%u", (unsigned)mir_length(to)) : "";
  const char *name =
      ox_arena_format(l->arena, "llvm.fpto%ci.sat.%si%u.%sf%u", is_signed ? 's' : 'u', lanes,
                      mir_width(to), lanes, mir_width(ox_value_type(value)));
  ox_begin(l->b, "llvm.call_intrinsic");
  ox_add_operand_group(l->b, &value, 1);
  ox_add_attr_at(l->b, OX_LLVM_INTRINSIC_NAME, ox_string_attr(l->ctx, name));
  ox_add_result(l->b, to);
  return ox_finish_value(l->b);
}

// ---- Integers of 128 bits, which NVPTX cannot convert ----

static OxValue *negated_if(Lower *l, OxValue *condition, OxValue *value) {
  OxType *type = ox_value_type(value);
  OxValue *negation = mir_is_real(type) ? ox_emit1(l, "llvm.fneg", value, type)
                                        : ox_emit2(l, "llvm.sub", lower_like(l, value, 0), value);
  return ox_emit_select(l, condition, negation, value);
}

// The top 64 bits, the last of them set if any below is, round as the whole does. They are then
// scaled by a power of two, which is exact.
static OxValue *wide_to_float(Lower *l, OxValue *value, OxType *to) {
  OxType *wide = ox_value_type(value), *half = ox_lower_shaped_like(to, l->i64);
  OxValue *high =
      ox_emit1(l, "llvm.trunc", ox_emit2(l, "llvm.lshr", value, lower_like(l, value, 64)), half);
  OxValue *zeros = ox_emit_total(l, "llvm.intr.ctlz", high);
  OxValue *shift = ox_emit2(l, "llvm.sub", lower_like(l, high, 64), zeros);
  OxValue *amount = ox_emit1(l, "llvm.zext", shift, wide);
  OxValue *top = ox_emit2(l, "llvm.lshr", value, amount);
  OxValue *inexact = ox_emit_icmp(l, OX_LLVM_NE, ox_emit2(l, "llvm.shl", top, amount), value);
  top = ox_emit1(l, "llvm.trunc", top, half);
  top = ox_emit2(l, "llvm.or", top, ox_emit1(l, "llvm.zext", inexact, half));
  OxValue *scale = ox_emit2(l, "llvm.add", shift, lower_like(l, high, 1023));
  scale = ox_emit2(l, "llvm.shl", scale, lower_like(l, high, 52));
  scale =
      ox_emit1(l, "llvm.bitcast", scale, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F64)));
  OxValue *rounded = ox_emit1(l, "llvm.uitofp", top, to);
  return ox_emit2(l, "llvm.fmul", rounded, convert_float(l, scale, to));
}

static OxValue *power_of_two(Lower *l, const OxValue *f64, int exponent) {
  return lower_like(l, f64, (uint64_t)(1023 + exponent) << 52);
}

static OxValue *float_to_wide(Lower *l, OxValue *f64, OxType *to) {
  OxType *half = ox_lower_shaped_like(to, l->i64);
  OxValue *high =
      saturate(l, ox_emit2(l, "llvm.fmul", f64, power_of_two(l, f64, -64)), half, false);
  OxValue *taken = ox_emit1(l, "llvm.uitofp", high, ox_value_type(f64));
  taken = ox_emit2(l, "llvm.fmul", taken, power_of_two(l, f64, 64));
  OxValue *low = saturate(l, ox_emit2(l, "llvm.fsub", f64, taken), half, false);
  high = ox_emit1(l, "llvm.zext", high, to);
  high = ox_emit2(l, "llvm.shl", high, lower_like(l, high, 64));
  OxValue *both = ox_emit2(l, "llvm.or", high, ox_emit1(l, "llvm.zext", low, to));
  OxValue *past = ox_emit_fcmp(l, OX_LLVM_F_OGE, f64, power_of_two(l, f64, 128));
  return ox_emit_select(l, past, lower_like(l, both, ~(OxU128)0), both);
}

OxValue *ox_emit_wide_conversion(Lower *l, OxValue *value, OxType *to, bool is_signed) {
  if (mir_is_real(to)) {
    if (!is_signed)
      return wide_to_float(l, value, to);
    OxValue *negative = ox_emit_icmp(l, OX_LLVM_SLT, value, lower_like(l, value, 0));
    return negated_if(l, negative, wide_to_float(l, negated_if(l, negative, value), to));
  }
  value = convert_float(l, value, ox_lower_shaped_like(to, ox_float_type(l->ctx, OX_F64)));
  if (!is_signed)
    return float_to_wide(l, value, to);
  OxValue *negative = ox_emit_fcmp(l, OX_LLVM_F_OLT, value, lower_like(l, value, 0));
  OxValue *size = float_to_wide(l, negated_if(l, negative, value), to);
  OxValue *most = ox_emit1(l, "llvm.zext", negative, to);
  most = ox_emit2(l, "llvm.add", most, lower_like(l, size, ~(OxU128)0 >> 1));
  return negated_if(l, negative, ox_emit2(l, "llvm.intr.umin", size, most));
}

// ---- Casts ----

static OxValue *cast_number(Lower *l, OxValue *value, const OxType *from, const OxType *to) {
  OxType *type = ox_type_plain(to);
  if (mir_is_real(from) != mir_is_real(to) && OX_MAX(mir_width(from), mir_width(to)) == 128)
    return ox_emit_wide_conversion(l, value, type, mir_is_signed(from) || mir_is_signed(to));
  if (mir_is_real(from))
    return mir_is_real(to) ? convert_float(l, value, type)
                           : saturate(l, value, type, mir_is_signed(to));
  if (mir_is_real(to))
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
  const OxType *from = ox_op_operand_type(op, 0), *to = ox_op_result_type(op, 0);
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
  OxValue *pointer =
      ox_emit_space_cast(l, lower_operand(l, op, 0), ox_mir_space(ox_op_operand_type(op, 0)));
  return lower_result(l, op, ox_emit1(l, "llvm.ptrtoint", pointer, lower_result_type(op)));
}

const Rule ox_lower_cast_rules[MIR_OP_CODES] = {[MIR_CAST] = cast, [MIR_RAW_ADDRESS] = raw_address};
