// Short ways to build the `llvm` ops that the executor's compiler needs.
#include "runtime/cpu/compile/unit.h"

const char *ox_called_name(const OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  OxAttr *name = code == OX_LLVM_CALL             ? ox_op_attr_at(op, OX_LLVM_CALL_CALLEE)
                 : code == OX_LLVM_CALL_INTRINSIC ? ox_op_attr_at(op, OX_LLVM_INTRINSIC_NAME)
                                                  : NULL;
  return name ? ox_attr_bytes(name) : "";
}

OxOp *ox_callee(const OxUnit *u, const OxOp *op) {
  if (ox_llvm_op(op) != OX_LLVM_CALL || !*ox_called_name(op))
    return NULL;
  OxOp *callee = ox_symbol_lookup(u->symbols, ox_op_attr_at(op, OX_LLVM_CALL_CALLEE));
  return ox_llvm_op(callee) == OX_LLVM_FUNC && ox_op_body(callee) ? callee : NULL;
}

uint32_t ox_add_site(OxUnit *u, OxSite site) {
  site.loc = site.loc ? site.loc : ox_builder_loc(u->b);
  OX_PUSH(u->program->arena, u->kernel->sites, site);
  return (uint32_t)u->kernel->sites.count - 1;
}

bool ox_finish_rewrite(OxUnit *u, OxOp *op, OxValue *value) {
  return ox_replace_op(u->b, op, &value, ox_op_result_count(op));
}

// ---- Values ----

OxValue *ox_make(OxUnit *u, const char *name, OxType *type, OxValue *const *operands,
                 size_t count) {
  return ox_op_result(ox_build(u->b, name, operands, count, type), 0);
}

OxValue *ox_make_binary(OxUnit *u, const char *name, OxValue *a, OxValue *b) {
  return ox_make(u, name, ox_value_type(a), OX_VALUES(a, b));
}

OxValue *ox_make_int(OxUnit *u, OxType *type, int64_t value) {
  return ox_llvm_build_int(u->b, type, value);
}

OxValue *ox_make_number(OxUnit *u, OxType *type, double value) {
  OxType *scalar = ox_type_scalar(type);
  OxAttr *number = ox_type_float_format(scalar) ? ox_float_attr(u->ctx, scalar, value)
                                                : ox_int_attr(u->ctx, scalar, (int64_t)value);
  ox_begin(u->b, "llvm.mlir.constant");
  ox_add_attr_at(u->b, 0, number);
  ox_add_result(u->b, scalar);
  OxValue *element = ox_finish_value(u->b);
  OxValue *all = scalar == type ? element : ox_make(u, "llvm.mlir.poison", type, NULL, 0);
  for (int64_t i = 0; scalar != type && i < ox_type_length(type); i++)
    all =
        ox_make(u, "llvm.insertelement", type, OX_VALUES(all, element, ox_make_int(u, u->i32, i)));
  return all;
}

OxValue *ox_make_compare(OxUnit *u, int predicate, OxValue *a, OxValue *b) {
  OxType *type = ox_value_type(a), *scalar = ox_type_scalar(type);
  bool floats = ox_type_float_format(scalar);
  ox_begin(u->b, floats ? "llvm.fcmp" : "llvm.icmp");
  ox_add_attr(
      u->b, "predicate",
      ox_enum_attr(u->ctx, floats ? "llvm.fcmp_predicate" : "llvm.icmp_predicate", predicate));
  ox_add_operands(u->b, OX_VALUES(a, b));
  ox_add_result(u->b, scalar == type ? u->i1 : ox_vector_type(u->ctx, u->i1, ox_type_length(type)));
  return ox_finish_value(u->b);
}

OxValue *ox_make_select(OxUnit *u, OxValue *condition, OxValue *yes, OxValue *no) {
  return ox_make(u, "llvm.select", ox_value_type(yes), OX_VALUES(condition, yes, no));
}

static OxValue *at_position(OxUnit *u, OxValue *aggregate, OxValue *member, int64_t index) {
  OxType *type = ox_value_type(aggregate);
  ox_begin(u->b, member ? "llvm.insertvalue" : "llvm.extractvalue");
  ox_add_operands(u->b, (OxValue *[]){aggregate, member}, member ? 2 : 1);
  ox_add_attr_at(u->b, 0, ox_dense_array_attr(u->ctx, u->i64, &index, 1));
  ox_add_result(u->b, member ? type : ox_llvm_member(type, (uint64_t)index));
  return ox_finish_value(u->b);
}

OxValue *ox_make_extract(OxUnit *u, OxValue *aggregate, int64_t index) {
  return at_position(u, aggregate, NULL, index);
}

OxValue *ox_make_insert(OxUnit *u, OxValue *aggregate, OxValue *member, int64_t index) {
  return at_position(u, aggregate, member, index);
}

static OxValue *cast(OxUnit *u, const char *name, OxValue *value, OxType *type) {
  return ox_value_type(value) == type ? value : ox_make(u, name, type, &value, 1);
}

OxValue *ox_make_bits(OxUnit *u, OxValue *value, OxType *type) {
  OxType *from = ox_value_type(value);
  bool from_pointer = ox_llvm_type_kind(from), to_pointer = ox_llvm_type_kind(type);
  if (from == type || (from_pointer && to_pointer))
    return cast(u, "llvm.addrspacecast", value, type);
  unsigned have = from_pointer ? 64 : (unsigned)ox_llvm_bits(u->layout, from);
  unsigned want = to_pointer ? 64 : (unsigned)ox_llvm_bits(u->layout, type);
  value = cast(u, from_pointer ? "llvm.ptrtoint" : "llvm.bitcast", value,
               ox_int_type(u->ctx, have, OX_SIGNLESS));
  value = cast(u, want < have ? "llvm.trunc" : "llvm.zext", value,
               ox_int_type(u->ctx, want, OX_SIGNLESS));
  return cast(u, to_pointer ? "llvm.inttoptr" : "llvm.bitcast", value, type);
}

OxValue *ox_make_flush(OxUnit *u, OxValue *value) {
  OxType *type = ox_value_type(value);
  if (ox_type_scalar(type) != u->f32)
    return value;
  OxValue *size = ox_make(u, "llvm.intr.fabs", type, &value, 1);
  OxValue *tiny = ox_make_compare(u, OX_LLVM_F_OLT, size, ox_make_number(u, type, 0x1p-126));
  return ox_make_select(
      u, tiny, ox_make_binary(u, "llvm.intr.copysign", ox_make_number(u, type, 0), value), value);
}

// ---- Memory ----

OxValue *ox_make_shared_offset(OxUnit *u, OxValue *pointer) {
  OxValue *base = ox_make_bits(u, OX_FIELD(u, ptr, shared), u->i64);
  return ox_make_binary(u, "llvm.sub", ox_make_bits(u, pointer, u->i64), base);
}

static OxValue *step_by(OxUnit *u, OxValue *base, OxValue *index, size_t scale) {
  ox_begin(u->b, "llvm.getelementptr");
  ox_add_operands(u->b, OX_VALUES(base, index));
  ox_add_attr_at(u->b, OX_LLVM_GEP_INDICES,
                 ox_dense_array_attr(u->ctx, u->i32, &(int32_t){OX_LLVM_DYNAMIC_INDEX}, 1));
  ox_add_attr_at(u->b, OX_LLVM_GEP_TYPE,
                 ox_type_attr(scale == 1 ? u->i8 : ox_llvm_array_type(u->ctx, u->i8, scale)));
  ox_add_result(u->b, ox_value_type(base));
  return ox_finish_value(u->b);
}

OxValue *ox_make_address(OxUnit *u, OxValue *base, OxValue *index, size_t scale, size_t offset) {
  if (offset)
    base = step_by(u, base, ox_make_int(u, u->i64, (int64_t)offset), 1);
  return index ? step_by(u, base, ox_make_bits(u, index, u->i64), scale) : base;
}

OxValue *ox_make_load(OxUnit *u, OxType *type, OxValue *address) {
  return ox_make(u, "llvm.load", type, &address, 1);
}

void ox_make_store(OxUnit *u, OxValue *value, OxValue *address) {
  ox_make(u, "llvm.store", NULL, OX_VALUES(value, address));
}

OxValue *ox_make_alloca(OxUnit *u, OxType *type, uint64_t alignment) {
  OxValue *one = ox_make_int(u, u->i32, 1);
  ox_begin(u->b, "llvm.alloca");
  ox_add_operand(u->b, one);
  ox_add_attr_at(u->b, OX_LLVM_ALLOCA_TYPE, ox_type_attr(type));
  ox_add_attr_at(u->b, OX_LLVM_ALLOCA_ALIGNMENT,
                 alignment ? ox_i64_attr(u->ctx, (int64_t)alignment) : NULL);
  ox_add_result(u->b, u->ptr);
  return ox_finish_value(u->b);
}

OxValue *ox_make_field(OxUnit *u, OxType *type, size_t offset) {
  OxValue *thread = ox_block_arg(ox_op_body(u->function), OX_STEP_THREAD);
  OxValue *value = ox_make_load(u, type, ox_make_address(u, thread, NULL, 0, offset));
  ox_map_set(u->invariant, ox_value_op(value), u);
  return value;
}

OxValue *ox_make_item(OxUnit *u, size_t start, size_t size) {
  OxValue *rows = ox_block_arg(ox_op_body(u->step), OX_STEP_ROWS);
  return ox_make_address(u, rows, OX_FIELD(u, i32, index), size, start * OX_ROW);
}

// ---- Control ----

void ox_make_branch(OxUnit *u, OxBlock *to) {
  ox_begin(u->b, "llvm.br");
  ox_add_successor(u->b, to, NULL, 0);
  ox_finish(u->b);
}

OxOp *ox_make_fork(OxUnit *u, OxValue *condition, OxBlock *yes, OxBlock *no) {
  ox_begin(u->b, "llvm.cond_br");
  ox_add_operand(u->b, condition);
  ox_add_successor(u->b, yes, NULL, 0);
  ox_add_successor(u->b, no, NULL, 0);
  return ox_finish(u->b);
}

OxBlock *ox_make_cut(OxUnit *u, OxOp *op) {
  OxBlock *before = ox_op_block(op), *after = ox_block_split(op);
  ox_builder_set_point(u->b, before, NULL);
  return after;
}

void ox_make_stop(OxUnit *u, OxOp *op, OxSite site) {
  OxBlock *before = ox_op_block(op);
  ox_make_branch(u, ox_make_cut(u, op));
  OxStop stop = {ox_block_last(before), ox_add_site(u, site)};
  OX_PUSH(u->arena, u->stops, stop);
  u->kernel->synchronises_warps |= site.kind > OX_STOP_ACTIVEMASK;
  u->kernel->spins |= site.kind == OX_STOP_SPIN || site.kind == OX_STOP_GRID;
  ox_builder_before(u->b, op);
}

OxValue *ox_make_call(OxUnit *u, OxAttr *symbol, OxType *result, OxValue *const *args,
                      size_t count) {
  ox_begin(u->b, "llvm.call");
  ox_add_operand_group(u->b, args, count);
  ox_add_attr_at(u->b, OX_LLVM_CALL_CALLEE, symbol);
  if (result)
    ox_add_result(u->b, result);
  return ox_op_result(ox_finish(u->b), 0);
}

OxValue *ox_make_intrinsic(OxUnit *u, const char *name, OxType *result, OxValue *const *args,
                           size_t count) {
  ox_begin(u->b, "llvm.call_intrinsic");
  ox_add_operand_group(u->b, args, count);
  ox_add_attr_at(u->b, OX_LLVM_INTRINSIC_NAME, ox_string_attr(u->ctx, name));
  if (result)
    ox_add_result(u->b, result);
  return ox_op_result(ox_finish(u->b), 0);
}

static void declare(OxUnit *u, OxAttr *name, bool pure, OxType *result, OxValue *const *args,
                    size_t count) {
  OxType *types[8];
  for (size_t i = 0; i < count; i++)
    types[i] = ox_value_type(args[i]);
  ox_begin(u->b, "llvm.func");
  ox_add_attr_at(u->b, OX_LLVM_SYM_NAME, name);
  ox_add_attr_at(u->b, OX_LLVM_SYM_TYPE,
                 ox_type_attr(ox_llvm_func_type(u->ctx, result, types, count, false)));
  ox_add_attr_at(u->b, OX_LLVM_FUNC_NO_UNWIND, ox_unit_attr(u->ctx));
  if (pure)
    ox_add_attr_at(u->b, OX_LLVM_FUNC_MEMORY,
                   ox_attr_from_text(
                       u->ctx,
                       "#llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, "
                       "errnoMem = none, targetMem0 = none, targetMem1 = none>"));
  ox_add_attr_at(u->b, OX_LLVM_FUNC_WILL_RETURN, pure ? ox_unit_attr(u->ctx) : NULL);
  if (strcmp(ox_attr_bytes(name), OX_HOST_PREFIX "trap") == 0)
    ox_add_attr_at(u->b, OX_LLVM_FUNC_PASSTHROUGH,
                   ox_attr_from_text(u->ctx, "[\"noreturn\", \"cold\"]"));
  ox_op_move(ox_finish(u->b), ox_op_body(u->module), NULL);
  ox_map_set(u->declared, name, name);
}

OxValue *ox_make_host(OxUnit *u, const char *name, bool pure, OxType *result, OxValue *const *args,
                      size_t count) {
  OxAttr *symbol = ox_string_attr(u->ctx, ox_arena_format(u->arena, OX_HOST_PREFIX "%s", name));
  if (!ox_map_get(u->declared, symbol))
    declare(u, symbol, pure, result, args, count);
  return ox_make_call(u, ox_symbol_attr(u->ctx, symbol), result, args, count);
}

OxValue *ox_make_service(OxUnit *u, const char *name, uint32_t site, OxValue *const *args,
                         size_t count) {
  OxValue *all[8] = {0};
  all[0] = OX_FIELD(u, ptr, block);
  all[1] = OX_FIELD(u, i32, index);
  all[2] = ox_make_int(u, u->i32, site);
  for (size_t i = 0; i < OX_MAX(count, 1); i++)
    all[3 + i] =
        i < count && args[i] ? ox_make_bits(u, args[i], u->i64) : ox_make_int(u, u->i64, 0);
  return ox_make_host(u, name, false, u->i64, all, 3 + OX_MAX(count, 1));
}

// ---- What cannot run ----

#define CANNOT_RUN "the CPU executor cannot run %s"

bool ox_cpu_refuse(const OxOp *op, const char *what) {
  return ox_error(ox_op_context(op), ox_op_loc(op), CANNOT_RUN, what);
}

static bool only_computes(OxOp *op) {
  return ox_op_result_count(op) == 1 &&
         (ox_llvm_op(op) == OX_LLVM_INLINE_ASM ? !ox_op_attr_at(op, OX_LLVM_ASM_SIDE_EFFECTS)
                                               : ox_op_effects(op) & OX_NO_MEMORY_EFFECT);
}

// Uses the undefined function `name` in the op's place. Gives the op's result, or NULL.
static OxValue *stand_in(OxUnit *u, OxOp *op, const char *name, const char *symbol) {
  if (ox_llvm_op(op) != OX_LLVM_ADDRESSOF)
    return ox_make_host(u, name, only_computes(op), ox_op_result_type(op, 0), NULL, 0);
  declare(u, ox_string_attr(u->ctx, symbol), false, NULL, NULL, 0);
  ox_begin_like(u->b, op);
  ox_add_attr_at(u->b, 0, ox_symbol_attr(u->ctx, ox_string_attr(u->ctx, symbol)));
  ox_add_result(u->b, u->ptr);
  return ox_make_bits(u, ox_finish_value(u->b), ox_op_result_type(op, 0));
}

bool ox_cpu_refuse_if_reached(OxUnit *u, OxOp *op, const char *what) {
  const char *name = ox_arena_format(u->arena, "refused.%zu", u->refusals.count);
  OxRefusal refusal = {ox_op_loc(op), ox_arena_format(u->arena, CANNOT_RUN, what),
                       ox_arena_format(u->arena, OX_HOST_PREFIX "%s", name)};
  OX_PUSH(u->arena, u->refusals, refusal);
  ox_builder_before(u->b, op);
  size_t count = ox_op_result_count(op);
  OxValue **values = OX_NEW(u->arena, OxValue *, count + 1);
  for (size_t i = 0; i < count; i++)
    values[i] = ox_make(u, "llvm.mlir.zero", ox_op_result_type(op, i), NULL, 0);
  if (!u->check)
    values[0] = stand_in(u, op, name, refusal.symbol);
  return ox_replace_op(u->b, op, values, count);
}
