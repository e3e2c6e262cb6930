// Building single ops of the llvm dialect.
#include "passes/lower/lower.h"

void ox_lower_init(Lower *l, OxContext *ctx, OxArena *arena) {
  *l = (Lower){.ctx = ctx,
               .b = ox_builder_create(ctx),
               .lasting = arena,
               .arena = arena,
               .i1 = ox_int_type(ctx, 1, OX_SIGNLESS),
               .i8 = ox_int_type(ctx, 8, OX_SIGNLESS),
               .i32 = ox_int_type(ctx, 32, OX_SIGNLESS),
               .i64 = ox_int_type(ctx, 64, OX_SIGNLESS),
               .ptr = ox_llvm_ptr_type(ctx, OX_MIR_GENERIC),
               .in_bounds = ox_i32_attr(ctx, OX_LLVM_GEP_INBOUNDS),
               .passings = ox_map_create(arena),
               .stripped = ox_map_create(arena),
               .images = ox_map_create(arena)};
}

void ox_lower_leave_function(Lower *l) {
  memset(&l->arena, 0, sizeof *l - offsetof(Lower, arena));
  l->arena = l->lasting;
}

void ox_lower_add_attrs(Lower *l, const OxAttr *dict) {
  for (size_t i = 0; i < ox_attr_count(dict); i++)
    ox_add_attr(l->b, ox_attr_bytes(ox_dict_name(dict, i)), ox_attr_at(dict, i));
}

OxType *ox_lower_shaped_like(const OxType *like, OxType *scalar) {
  return mir_is_vector(like) ? ox_vector_type(ox_type_context(like), scalar, ox_type_length(like))
                             : scalar;
}

OxType *ox_lower_storage_type(Lower *l, const OxType *type) {
  if (mir_is_aggregate(type) || mir_is_vector(type))
    return ox_llvm_array_type(l->ctx, l->i8, ox_mir_size(type));
  return mir_is_bool(type) ? l->i8 : ox_mir_machine_type(type);
}

static OxAttr *number(Lower *l, uint64_t value) {
  if (value >= SMALL_NUMBERS)
    return ox_i64_attr(l->ctx, (int64_t)value);
  return l->numbers[value] ? l->numbers[value]
                           : (l->numbers[value] = ox_i64_attr(l->ctx, (int64_t)value));
}

static OxAttr *gep_indices(Lower *l, int32_t index) {
  OxAttr *once = NULL, **kept = index == OX_LLVM_DYNAMIC_INDEX    ? &l->dynamic_index
                                : (uint32_t)index < SMALL_NUMBERS ? &l->offsets[index]
                                                                  : &once;
  return *kept ? *kept : (*kept = ox_dense_array_attr(l->ctx, l->i32, &index, 1));
}

// ---- Values ----

OxValue *ox_emit1(Lower *l, const char *name, OxValue *value, OxType *result) {
  return ox_op_result(ox_build(l->b, name, &value, 1, result), 0);
}

OxValue *ox_emit2(Lower *l, const char *name, OxValue *lhs, OxValue *rhs) {
  return ox_op_result(ox_build(l->b, name, (OxValue *[]){lhs, rhs}, 2, ox_value_type(lhs)), 0);
}

OxValue *ox_emit_leaf(Lower *l, const char *name, OxAttr *attr, OxType *result) {
  ox_begin(l->b, name);
  ox_add_attr_at(l->b, 0, attr);
  ox_add_result(l->b, result);
  return ox_finish_value(l->b);
}

static OxValue *hoist(Lower *l, OxValue *value) {
  OxOp *op = ox_value_op(value);
  if (op && l->entry) {
    ox_op_move(op, l->entry,
               l->last_hoisted ? ox_op_next(l->last_hoisted) : ox_block_first(l->entry));
    l->last_hoisted = op;
  }
  return value;
}

static OxValue *hoisted_leaf(Lower *l, const char *name, OxAttr *attr, OxType *type) {
  const void *key = attr ? attr : ox_type_attr(type);
  OxValue *value = l->entry ? ox_map_get(l->hoisted, key) : NULL;
  if (value)
    return value;
  value = hoist(l, ox_emit_leaf(l, name, attr, type));
  if (l->entry)
    ox_map_set(l->hoisted, key, value);
  return value;
}

OxValue *ox_emit_bits(Lower *l, OxType *type, OxU128 bits) {
  uint64_t words[] = {(uint64_t)bits, (uint64_t)(bits >> 64), 0, 0};
  size_t lane_size = (ox_type_width(ox_type_scalar(type)) + 7) / 8;
  if (mir_is_bool(ox_type_scalar(type)))
    words[0] &= 1;
  OxAttr *attr = mir_is_vector(type) ? ox_dense_attr(l->ctx, type, words, lane_size)
                                     : ox_bits_attr(l->ctx, type, words, 2);
  return hoisted_leaf(l, "llvm.mlir.constant", attr, type);
}

OxValue *ox_emit_undef(Lower *l, OxType *type) {
  return hoisted_leaf(l, "llvm.mlir.undef", NULL, type);
}

static OxValue *compare(Lower *l, const char *name, size_t slot, int predicate,
                        OxValue *const *args) {
  ox_begin(l->b, name);
  ox_add_operands(l->b, args, 2);
  ox_add_attr_at(l->b, slot, number(l, (uint64_t)predicate));
  ox_add_result(l->b, ox_lower_shaped_like(ox_value_type(args[0]), l->i1));
  return ox_finish_value(l->b);
}

OxValue *ox_emit_icmp(Lower *l, int predicate, OxValue *lhs, OxValue *rhs) {
  return compare(l, "llvm.icmp", 0, predicate, (OxValue *[]){lhs, rhs});
}

OxValue *ox_emit_fcmp(Lower *l, int predicate, OxValue *lhs, OxValue *rhs) {
  return compare(l, "llvm.fcmp", OX_LLVM_FCMP_PREDICATE, predicate, (OxValue *[]){lhs, rhs});
}

OxValue *ox_emit_total(Lower *l, const char *name, OxValue *value) {
  ox_begin(l->b, name);
  ox_add_operand(l->b, value);
  ox_add_attr(l->b, strcmp(name, "llvm.intr.abs") == 0 ? "is_int_min_poison" : "is_zero_poison",
              ox_bool_attr(l->ctx, false));
  ox_add_result(l->b, ox_value_type(value));
  return ox_finish_value(l->b);
}

OxValue *ox_emit_select(Lower *l, OxValue *condition, OxValue *then, OxValue *otherwise) {
  OxValue *operands[] = {condition, then, otherwise};
  return ox_op_result(ox_build(l->b, "llvm.select", operands, 3, ox_value_type(then)), 0);
}

OxValue *ox_emit_resize(Lower *l, OxValue *value, OxType *type, bool is_signed) {
  unsigned from = ox_type_width(ox_type_scalar(ox_value_type(value)));
  unsigned to = ox_type_width(ox_type_scalar(type));
  if (from == to)
    return value;
  return ox_emit1(l, from > to ? "llvm.trunc" : is_signed ? "llvm.sext" : "llvm.zext", value, type);
}

static OxValue *at_position(Lower *l, const char *name, OxValue *aggregate, size_t index,
                            OxValue *member, OxType *result) {
  int64_t position = (int64_t)index;
  ox_begin(l->b, name);
  ox_add_operands(l->b, (OxValue *[]){aggregate, member}, member ? 2 : 1);
  ox_add_attr_at(l->b, 0, ox_dense_array_attr(l->ctx, l->i64, &position, 1));
  ox_add_result(l->b, result);
  return ox_finish_value(l->b);
}

OxValue *ox_emit_extract(Lower *l, OxValue *aggregate, size_t index) {
  return at_position(l, "llvm.extractvalue", aggregate, index, NULL,
                     ox_llvm_member(ox_value_type(aggregate), index));
}

OxValue *ox_emit_insert(Lower *l, OxValue *aggregate, size_t index, OxValue *member) {
  return member ? at_position(l, "llvm.insertvalue", aggregate, index, member,
                              ox_value_type(aggregate))
                : aggregate;
}

OxValue *ox_emit_get_lane(Lower *l, OxValue *vector, OxValue *index) {
  OxType *element = ox_type_element(ox_value_type(vector));
  return ox_op_result(
      ox_build(l->b, "llvm.extractelement", (OxValue *[]){vector, index}, 2, element), 0);
}

OxValue *ox_emit_set_lane(Lower *l, OxValue *vector, OxValue *index, OxValue *element) {
  OxValue *operands[] = {vector, element, index};
  return ox_op_result(ox_build(l->b, "llvm.insertelement", operands, 3, ox_value_type(vector)), 0);
}

// ---- Memory ----

OxValue *ox_emit_space_cast(Lower *l, OxValue *pointer, OxMirSpace space) {
  OxType *type = space ? ox_llvm_ptr_type(l->ctx, space) : l->ptr;
  return ox_value_type(pointer) == type ? pointer
                                        : ox_emit1(l, "llvm.addrspacecast", pointer, type);
}

static OxValue *gep(Lower *l, OxValue *base, OxType *element, int32_t constant, OxValue *index,
                    bool in_bounds) {
  ox_begin(l->b, "llvm.getelementptr");
  ox_add_operands(l->b, (OxValue *[]){base, index}, index ? 2 : 1);
  ox_add_attr_at(l->b, OX_LLVM_GEP_FLAGS, in_bounds ? l->in_bounds : NULL);
  ox_add_attr_at(l->b, OX_LLVM_GEP_INDICES, gep_indices(l, constant));
  ox_add_attr_at(l->b, OX_LLVM_GEP_TYPE, ox_type_attr(element));
  ox_add_result(l->b, ox_value_type(base));
  return ox_finish_value(l->b);
}

OxValue *ox_emit_offset(Lower *l, OxValue *base, int64_t bytes, bool in_bounds) {
  const int64_t most = 1 << 28; // what MLIR keeps as a constant index
  if (bytes > -most && bytes < most)
    return bytes ? gep(l, base, l->i8, (int32_t)bytes, NULL, in_bounds) : base;
  return gep(l, base, l->i8, OX_LLVM_DYNAMIC_INDEX, ox_emit_bits(l, l->i64, (uint64_t)bytes),
             in_bounds);
}

OxValue *ox_emit_index(Lower *l, OxValue *base, const OxType *element, OxValue *index,
                       bool in_bounds) {
  if (!ox_mir_size(element))
    return base;
  return gep(l, base, ox_lower_storage_type(l, element), OX_LLVM_DYNAMIC_INDEX, index, in_bounds);
}

static void add_access(Lower *l, Place place) {
  ox_add_operand(l->b, place.address);
  ox_add_attr_at(l->b, OX_LLVM_ALIGNMENT, number(l, place.align));
  if (place.is_volatile)
    ox_add_attr_at(l->b, OX_LLVM_VOLATILE, ox_unit_attr(l->ctx));
}

OxValue *ox_emit_load(Lower *l, OxType *type, Place from) {
  bool is_bool = mir_is_bool(ox_type_scalar(type));
  ox_begin(l->b, "llvm.load");
  add_access(l, from);
  ox_add_result(l->b, is_bool ? ox_lower_shaped_like(type, l->i8) : type);
  OxValue *value = ox_finish_value(l->b);
  return is_bool ? ox_emit1(l, "llvm.trunc", value, type) : value;
}

void ox_emit_store(Lower *l, OxValue *value, Place to) {
  const OxType *type = ox_value_type(value);
  if (mir_is_bool(ox_type_scalar(type)))
    value = ox_emit1(l, "llvm.zext", value, ox_lower_shaped_like(type, l->i8));
  ox_begin(l->b, "llvm.store");
  ox_add_operand(l->b, value);
  add_access(l, to);
  ox_finish(l->b);
}

// An alignment of 1 is stated too: without one, libNVVM assumes the best.
static OxAttr *alignment_dict(Lower *l, Place place) {
  return ox_llvm_type_kind(ox_value_type(place.address)) == OX_LLVM_PTR_TYPE
             ? ox_dict_with(l->ctx, NULL, "llvm.align", number(l, place.align))
             : ox_dict_attr(l->ctx, NULL, 0);
}

void ox_emit_bulk(Lower *l, const char *name, Place to, Place from, OxValue *size) {
  OxAttr *dicts[] = {alignment_dict(l, to), alignment_dict(l, from), ox_dict_attr(l->ctx, NULL, 0)};
  ox_begin(l->b, name);
  ox_add_operands(l->b, (OxValue *[]){to.address, from.address, size}, 3);
  ox_add_attr_at(l->b, OX_LLVM_MEM_IS_VOLATILE,
                 ox_bool_attr(l->ctx, to.is_volatile || from.is_volatile));
  ox_add_attr_at(l->b, OX_LLVM_MEM_ARG_ATTRS, ox_array_attr(l->ctx, dicts, 3));
  ox_finish(l->b);
}

Place ox_emit_alloca(Lower *l, const OxType *type, uint64_t align) {
  return ox_emit_stack(l, ox_lower_storage_type(l, type), OX_MAX(align, ox_mir_align(type)));
}

Place ox_emit_stack(Lower *l, OxType *llvm_type, uint64_t align) {
  l->one = l->one ? l->one : ox_emit_bits(l, l->i32, 1);
  ox_begin(l->b, "llvm.alloca");
  ox_add_operand(l->b, l->one);
  ox_add_attr_at(l->b, OX_LLVM_ALLOCA_TYPE, ox_type_attr(llvm_type));
  ox_add_attr_at(l->b, OX_LLVM_ALLOCA_ALIGNMENT, number(l, align));
  ox_add_result(l->b, l->ptr);
  return (Place){hoist(l, ox_finish_value(l->b)), align};
}

// ---- Calls and control flow ----

OxOp *ox_emit_library_call(Lower *l, const char *name, OxType *signature, OxValue *const *args,
                           size_t count) {
  ox_begin(l->b, "llvm.call");
  ox_add_operand_group(l->b, args, count);
  ox_add_attr_at(l->b, OX_LLVM_CALL_CALLEE, ox_symbol_attr(l->ctx, ox_string_attr(l->ctx, name)));
  if (ox_llvm_is_variadic(signature))
    ox_add_attr_at(l->b, OX_LLVM_CALL_VAR_TYPE, ox_type_attr(signature));
  if (ox_llvm_func_result(signature))
    ox_add_result(l->b, ox_llvm_func_result(signature));
  OxOp *call = ox_finish(l->b);
  if (call)
    OX_PUSH(l->lasting, *l->needs, (Need){.user = call, .signature = signature});
  return call;
}

OxType *ox_lower_printf_type(Lower *l) {
  return ox_llvm_func_type(l->ctx, l->i32, &l->ptr, 1, true);
}

OxType *ox_lower_assert_type(Lower *l) {
  return ox_llvm_func_type(l->ctx, NULL, (OxType *[]){l->ptr, l->ptr, l->i32, l->ptr}, 4, false);
}

OxAttr *ox_lower_no_memory(Lower *l) {
  OxAttr *none = ox_enum_attr(l->ctx, "llvm.mod_ref", 0);
  return ox_attr_get(l->ctx, "llvm.memory_effects",
                     (OxAttr *[]){none, none, none, none, none, none}, 6);
}

static OxValue *scalar_libdevice(Lower *l, const char *name, OxValue **args, size_t count) {
  OxType *type = ox_value_type(args[0]), *params[3];
  OxType *wide = ox_type_width(type) < 32 ? ox_float_type(l->ctx, OX_F32) : type;
  for (size_t i = 0; i < count; i++) {
    if (wide != type && ox_value_type(args[i]) == type)
      args[i] = ox_emit1(l, "llvm.fpext", args[i], wide);
    params[i] = ox_value_type(args[i]);
  }
  name = ox_type_width(wide) == 32 ? ox_arena_format(l->arena, "%sf", name) : name;
  OxType *signature = ox_llvm_func_type(l->ctx, wide, params, count, false);
  OxValue *result = ox_op_result(ox_emit_library_call(l, name, signature, args, count), 0);
  return wide == type ? result : ox_emit1(l, "llvm.fptrunc", result, type);
}

OxValue *ox_emit_libdevice(Lower *l, const char *name, OxValue *const *args, size_t count) {
  OxType *type = ox_value_type(args[0]);
  OxValue *lanes[3] = {0};
  if (!mir_is_vector(type))
    return scalar_libdevice(l, name, memcpy(lanes, args, count * sizeof(OxValue *)), count);
  OxValue *result = ox_emit_undef(l, type);
  for (uint64_t lane = 0; lane < mir_length(type); lane++) {
    OxValue *index = ox_emit_bits(l, l->i32, lane);
    for (size_t i = 0; i < count; i++)
      lanes[i] = ox_value_type(args[i]) == type ? ox_emit_get_lane(l, args[i], index) : args[i];
    result = ox_emit_set_lane(l, result, index, scalar_libdevice(l, name, lanes, count));
  }
  return result;
}

void ox_emit_br(Lower *l, OxBlock *target, OxValue *const *args, size_t count) {
  ox_begin(l->b, "llvm.br");
  ox_add_successor(l->b, target, args, count);
  ox_finish(l->b);
}

void ox_emit_cond_br(Lower *l, OxValue *condition, OxBlock *then, OxBlock *otherwise,
                     OxValue *arg) {
  ox_begin(l->b, "llvm.cond_br");
  ox_add_operand(l->b, condition);
  ox_add_successor(l->b, then, NULL, 0);
  ox_add_successor(l->b, otherwise, &arg, arg != NULL);
  ox_finish(l->b);
}

void ox_emit_split(Lower *l, Split split, OxValue *const *operands, size_t count) {
  split.marker = ox_build(l->b, "builtin.unrealized_conversion_cast", operands, count, l->i1);
  if (split.marker)
    OX_PUSH(l->arena, l->splits, split);
  l->failed |= !split.marker;
}
