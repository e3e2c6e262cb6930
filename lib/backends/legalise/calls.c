// Parameters, results and the accesses of types that back ends cannot pass or load as they are.
#include "backends/legalise/rules.h"
#include "passes/passes.h"

static bool is_power_of_two(uint64_t n) { return !(n & (n - 1)); }

// What carries a value of this type through a call: words with the size that it has in memory, or
// the type itself if that is safe. The recursion is bounded by OX_MAX_ATTR_DEPTH.
static OxType *carrier_of(OxLegaliser *l, OxType *type) {
  OxLlvmTypeKind kind = ox_llvm_type_kind(type);
  if (kind == OX_LLVM_ARRAY_TYPE) {
    OxType *element = carrier_of(l, ox_llvm_member(type, 0));
    return element == ox_llvm_member(type, 0)
               ? type
               : ox_llvm_array_type(l->ctx, element, ox_llvm_member_count(type));
  }
  if (kind == OX_LLVM_STRUCT_TYPE || kind == OX_LLVM_FUNC_TYPE) {
    OxType *known = ox_map_get(l->carriers, type);
    if (known)
      return known;
    size_t count = ox_llvm_member_count(type);
    OxType **members = OX_NEW(l->arena, OxType *, count + 1);
    OxType *result = carrier_of(l, ox_llvm_func_result(type));
    bool same = result == ox_llvm_func_result(type);
    for (size_t i = 0; i < count; i++)
      same &= (members[i] = carrier_of(l, ox_llvm_member(type, i))) == ox_llvm_member(type, i);
    known = same ? type
            : kind == OX_LLVM_FUNC_TYPE
                ? ox_llvm_func_type(l->ctx, result, members, count, ox_llvm_is_variadic(type))
                : ox_llvm_struct_type(l->ctx, NULL, members, count, ox_llvm_is_packed(type));
    ox_map_set(l->carriers, type, known);
    return known;
  }
  // libNVVM's optimiser takes a half for unused, and does not pass it.
  if (l->target.reader == OX_FOR_NVVM7 && ox_type_scalar(type) == ox_fN(l->b, OX_F16))
    return ox_shaped_like(ox_iN(l->b, 16), type);
  bool is_vector = ox_type_class(type) == OX_TYPE_VECTOR;
  // LLVM 21 holds floats in pairs, and cannot pass two pairs.
  if (l->target.reader == OX_FOR_LLVM21 && is_vector && ox_type_scalar(type) == ox_fN(l->b, OX_F32))
    return ox_shaped_like(ox_iN(l->b, 32), type);
  if (ox_type_class(ox_type_scalar(type)) != OX_TYPE_INTEGER || ox_type_is_int(type, 1))
    return type;
  unsigned width = ox_lane_width(type);
  // LLVM 21 cannot return two bytes.
  bool is_pair =
      is_vector && width == 8 && ox_type_length(type) == 2 && l->target.reader == OX_FOR_LLVM21;
  if (is_power_of_two(width) && width >= 8 && width <= (is_vector ? 64 : 128) && !is_pair)
    return type;
  uint64_t size = ox_llvm_size(l->layout, type);
  return size <= 16 && is_power_of_two(size)
             ? ox_iN(l->b, 8 * (unsigned)size)
             : ox_vector_type(l->ctx, ox_iN(l->b, 64), (int64_t)size / 8);
}

static OxValue *convert(OxBuilder *b, OxValue *value, OxType *type, bool is_signed) {
  OxLlvmTypeKind kind = ox_llvm_type_kind(type);
  if (ox_value_type(value) == type)
    return value;
  if (kind != OX_LLVM_ARRAY_TYPE && kind != OX_LLVM_STRUCT_TYPE)
    return is_signed && ox_type_width(type) && !ox_is_floats(ox_value_type(value))
               ? ox_make_resize(b, value, type, true)
               : ox_make_as(b, value, type);
  OxValue *whole = ox_make_undef(b, type);
  for (size_t i = 0; i < ox_llvm_member_count(type); i++)
    whole = ox_make_insert(
        b, whole, i, convert(b, ox_make_extract(b, value, i), ox_llvm_member(type, i), false));
  return whole;
}

// Gives a value its carrier's type, and its users the type that they had.
static bool receive(OxLegaliser *l, OxValue *value) {
  OxType *type = ox_value_type(value), *carrier = carrier_of(l, type);
  if (carrier == type)
    return false;
  OxValue *stand_in = ox_make_undef(l->b, type);
  ox_value_replace_uses(value, stand_in);
  ox_value_set_type(value, carrier);
  ox_replace(l->b, ox_value_op(stand_in), convert(l->b, value, type, false));
  return true;
}

static bool hand_over(OxLegaliser *l, OxOp *op, size_t operand, const OxAttr *attrs) {
  OxValue *value = ox_op_operand(op, operand);
  OxValue *carried = convert(l->b, value, carrier_of(l, ox_value_type(value)),
                             ox_attr_find(attrs, "llvm.signext"));
  ox_op_set_operand(op, operand, carried);
  return carried != value;
}

// Attributes such as a range are about the old type. An extension has been done by hand.
static void forget_attrs(OxLegaliser *l, OxOp *op, const char *name, size_t index) {
  OxAttr *list = ox_op_attr(op, name);
  OxAttr **dicts = OX_NEW(l->arena, OxAttr *, ox_attr_count(list) + 1);
  for (size_t i = 0; i < ox_attr_count(list); i++)
    dicts[i] = i == index ? ox_dict_attr(l->ctx, NULL, 0) : ox_attr_at(list, i);
  if (list)
    ox_op_set_attr(op, name, ox_array_attr(l->ctx, dicts, ox_attr_count(list)));
}

static void retype_functions(OxLegaliser *l) {
  l->carriers = ox_map_create(l->arena);
  OX_EACH_OP(function, ox_op_body(l->module)) {
    OxType *type = ox_attr_as_type(ox_op_attr(function, "function_type"));
    OxType *carrier = ox_llvm_op(function) == OX_LLVM_FUNC ? carrier_of(l, type) : type;
    if (carrier == type || ox_starts_with(ox_attr_bytes(ox_symbol_name(function)), "llvm."))
      continue;
    ox_op_set_attr(function, "function_type", ox_type_attr(carrier));
    for (size_t i = 0; i < ox_llvm_member_count(type); i++) {
      ox_builder_before(l->b, ox_block_first(ox_op_body(function)));
      if (ox_op_body(function))
        receive(l, ox_block_arg(ox_op_body(function), i));
      if (ox_llvm_member(type, i) != ox_llvm_member(carrier, i))
        forget_attrs(l, function, "arg_attrs", i);
    }
    if (ox_llvm_func_result(type) == ox_llvm_func_result(carrier))
      continue;
    OX_EACH_BLOCK(block, ox_op_region(function, 0)) {
      ox_builder_before(l->b, ox_block_last(block));
      if (ox_llvm_op(ox_block_last(block)) == OX_LLVM_RETURN)
        hand_over(l, ox_block_last(block), 0, ox_attr_at(ox_op_attr(function, "res_attrs"), 0));
    }
    forget_attrs(l, function, "res_attrs", 0);
  }
}

static bool retype_call(OxLegaliser *l, const OxOperation *o) {
  size_t first, count = ox_op_operand_group(o->op, 0, &first), skipped = !*ox_called_name(o->op);
  for (size_t i = 0; i + skipped < count; i++)
    if (hand_over(l, o->op, i + skipped, ox_attr_at(ox_op_attr(o->op, "arg_attrs"), i)))
      forget_attrs(l, o->op, "arg_attrs", i);
  OxType *variadic = ox_get_type(o->op, "var_callee_type");
  if (variadic)
    ox_op_set_attr(o->op, "var_callee_type", ox_type_attr(carrier_of(l, variadic)));
  ox_builder_after(l->b, o->op);
  if (o->result && receive(l, ox_op_result(o->op, 0))) {
    forget_attrs(l, o->op, "res_attrs", 0);
    l->again = true;
  }
  return false;
}

// Back ends declare an i48 as `.u48`, which PTX lacks, crash on an i96, and give each lane of a
// vector of i1 a byte in a parameter that has only a bit for it.
const OxFault ox_fault_odd_parameters = {"odd-parameters", OX_FOR_GPU,
                                         RULES({"call", .rewrite = retype_call}),
                                         .first = retype_functions};

static bool next_argument(OxLegaliser *l, const OxOperation *o) {
  OxType *i64 = ox_iN(l->b, 64);
  OxValue *align = ox_make_bits(l->b, i64, ox_llvm_alignment(l->layout, o->result));
  OxValue *size = ox_make_bits(l->b, i64, ox_llvm_size(l->layout, o->result));
  return ox_becomes(l, o,
                    ox_formula(l->b,
                               "p = load:p0(a); p = offset(p, and(sub(0, as:i64(p)), sub(b, 1)));"
                               "store(offset(p, c), a); load:R(p)",
                               o->result, OX_VALUES(o->args[0], align, size)));
}

// LLVM packs a call's bytes side by side, but reads them two apart.
const OxFault ox_fault_va_arg = {"va-arg", OX_FOR_LLVM | OX_FOR_DIRECT,
                                 RULES({"va_arg", .rewrite = next_argument})};

static bool load_byte(OxLegaliser *l, const OxOperation *o) {
  if (!ox_type_is_int(o->result, 1))
    return false;
  OxValue *byte = ox_make_load(l->b, ox_iN(l->b, 8), ox_place_of_access(l->layout, o->op));
  return ox_becomes(l, o, ox_make_as(l->b, byte, o->result));
}

// From read-only memory, libNVVM loads an i1 into a register and uses that as a predicate.
const OxFault ox_fault_bool_loads = {"bool-loads", OX_FOR_NVVM,
                                     RULES({"load", .to = I1, .rewrite = load_byte})};

// ---- Sizes ----

static bool may_pass_too_much(const OxOp *function) {
  enum { HARMLESS = 1 << 22 };
  size_t variables = 0, edges = 0;
  OX_EACH_OP(op, ox_op_body(function))
    variables += ox_llvm_op(op) == OX_LLVM_ALLOCA;
  for (const OxBlock *block = variables ? ox_op_body(function) : NULL; block;
       block = ox_block_next(block))
    edges += ox_op_successor_count(ox_block_last(block));
  return variables * edges > HARMLESS;
}

static void promote_variables(OxLegaliser *l) {
  OX_EACH_OP(op, ox_op_body(l->module)) {
    if (l->failed || ox_llvm_op(op) != OX_LLVM_FUNC || !ox_op_body(op) || !may_pass_too_much(op))
      continue;
    l->failed = !ox_register_passes(l->ctx) || !ox_run_unverified(op, "mem2reg");
  }
}

// Back ends take all memory for a function where very many variables meet very many branches. ox's
// own pass knows when to stop.
const OxFault ox_fault_many_variables = {"many-variables", OX_FOR_ALL & ~OX_FOR_EXPORT,
                                         .first = promote_variables};
