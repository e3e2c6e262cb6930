// Frontends spell one struct in several ways: with other fields, and as a value or a `byval`
// pointer. In PTX only its bytes count, so a linked call is rewritten to suit its callee.
#include "dialects/llvm.h"
#include "ir/builder.h"
#include "target/backend/job.h"

typedef struct Adapter {
  OxContext *ctx;
  OxBuilder *b;
  OxOp *call;
} Adapter;

static OxType *type_of(const OxOp *function) {
  return ox_attr_as_type(ox_op_attr(function, "function_type"));
}

static bool is_aggregate(const OxType *type) {
  OxLlvmTypeKind kind = ox_llvm_type_kind(type);
  return kind == OX_LLVM_STRUCT_TYPE || kind == OX_LLVM_ARRAY_TYPE;
}

// What a parameter carries: the pointee, if it is `byval`.
static OxType *carried_type(const OxOp *function, uint64_t index) {
  const OxAttr *attributes = ox_attr_at(ox_op_attr(function, "arg_attrs"), index);
  OxType *pointee = ox_attr_as_type(ox_attr_find(attributes, "llvm.byval"));
  return pointee ? pointee : ox_llvm_member(type_of(function), index);
}

static bool has_same_bytes(OxLlvmLayout *layout, const OxType *a, const OxType *b) {
  return a == b ||
         (is_aggregate(a) && is_aggregate(b) && ox_llvm_size(layout, a) == ox_llvm_size(layout, b));
}

bool ox_calls_can_adapt(OxLlvmLayout *layout, const OxOp *one, const OxOp *other) {
  const OxType *a = type_of(one), *b = type_of(other);
  if (!a || !b || ox_llvm_member_count(a) != ox_llvm_member_count(b) || ox_llvm_is_variadic(a) ||
      ox_llvm_is_variadic(b))
    return false;
  for (uint64_t i = 0; i < ox_llvm_member_count(a); i++)
    if (!has_same_bytes(layout, carried_type(one, i), carried_type(other, i)))
      return false;
  return has_same_bytes(layout, ox_llvm_func_result(a), ox_llvm_func_result(b));
}

// A slot in the caller's entry block, aligned for any spelling.
static OxValue *make_slot(const Adapter *a, OxType *type) {
  enum { ALIGNMENT = 64 };
  ox_builder_before(a->b, ox_block_first(ox_op_body(ox_op_ancestor(a->call, OX_FUNCTION))));
  ox_builder_set_loc(a->b, ox_op_loc(a->call));
  OxValue *one = ox_build_i32(a->b, 1);
  ox_begin(a->b, "llvm.alloca");
  ox_add_operand(a->b, one);
  ox_add_attr(a->b, "elem_type", ox_type_attr(type));
  ox_add_attr(a->b, "alignment", ox_i64_attr(a->ctx, ALIGNMENT));
  ox_add_result(a->b, ox_llvm_ptr_type(a->ctx, 0));
  return ox_finish_value(a->b);
}

static void store(const Adapter *a, OxValue *value, OxValue *slot) {
  ox_begin(a->b, "llvm.store");
  ox_add_operands(a->b, (OxValue *[]){value, slot}, 2);
  ox_finish(a->b);
}

static OxValue *load(const Adapter *a, OxType *type, OxValue *address) {
  OxValue *value = ox_build_value(a->b, "llvm.load", type, &address, 1);
  ox_op_set_attr(ox_value_op(value), "alignment", ox_i64_attr(a->ctx, 1));
  return value;
}

static void adapt_argument(const Adapter *a, size_t index, OxType *wanted) {
  OxValue *given = ox_op_operand(a->call, index);
  if (ox_value_type(given) == wanted)
    return;
  OxValue *address =
      is_aggregate(ox_value_type(given)) ? make_slot(a, ox_value_type(given)) : given;
  ox_builder_before(a->b, a->call);
  if (address != given)
    store(a, given, address);
  ox_op_set_operand(a->call, index, is_aggregate(wanted) ? load(a, wanted, address) : address);
}

static void adapt_result(const Adapter *a, OxType *type) {
  OxValue *result = ox_op_result(a->call, 0);
  if (!result || ox_value_type(result) == type)
    return;
  OxValue *slot = make_slot(a, type);
  ox_builder_after(a->b, a->call);
  ox_value_replace_uses(result, load(a, ox_value_type(result), slot));
  ox_value_set_type(result, type);
  ox_builder_after(a->b, a->call);
  store(a, result, slot);
}

void ox_adapt_calls(OxJob *job, const OxMap *callees) {
  Adapter a = {job->ctx, ox_builder_create(job->ctx)};
  for (a.call = job->module; a.call; a.call = ox_walk_next(job->module, a.call)) {
    const OxAttr *name = ox_op_is(a.call, "llvm.call") ? ox_op_attr(a.call, "callee") : NULL;
    const OxOp *callee = name ? ox_map_get(callees, name) : NULL;
    if (!callee)
      continue;
    for (size_t i = 0; i < ox_llvm_member_count(type_of(callee)); i++)
      adapt_argument(&a, i, ox_llvm_member(type_of(callee), i));
    adapt_result(&a, ox_llvm_func_result(type_of(callee)));
    ox_op_set_attr(a.call, "arg_attrs", ox_op_attr(callee, "arg_attrs"));
    ox_op_set_attr(a.call, "res_attrs", ox_op_attr(callee, "res_attrs"));
  }
  ox_builder_destroy(a.b);
}
