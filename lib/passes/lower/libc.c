// --convert-libc-to-device. What the host's C library provides, a GPU has under other names:
// maths in libdevice, and printf and assert in the driver. It has no routines that convert
// integers of 128 bits, so those are written out.
#include "passes/lower/lower.h"
#include "passes/lower/passes.h"

// The ops that NVPTX has no instruction for, or only an inexact one.
static const char *const maths[][2] = {
    {"llvm.frem", "__nv_fmod"},        {"llvm.intr.sin", "__nv_sin"},
    {"llvm.intr.cos", "__nv_cos"},     {"llvm.intr.tan", "__nv_tan"},
    {"llvm.intr.asin", "__nv_asin"},   {"llvm.intr.acos", "__nv_acos"},
    {"llvm.intr.atan", "__nv_atan"},   {"llvm.intr.atan2", "__nv_atan2"},
    {"llvm.intr.sinh", "__nv_sinh"},   {"llvm.intr.cosh", "__nv_cosh"},
    {"llvm.intr.tanh", "__nv_tanh"},   {"llvm.intr.exp", "__nv_exp"},
    {"llvm.intr.exp2", "__nv_exp2"},   {"llvm.intr.exp10", "__nv_exp10"},
    {"llvm.intr.log", "__nv_log"},     {"llvm.intr.log2", "__nv_log2"},
    {"llvm.intr.log10", "__nv_log10"}, {"llvm.intr.pow", "__nv_pow"},
    {"llvm.intr.powi", "__nv_powi"},
};

typedef struct Run {
  Lower l;
  OxMap *maths; // by op kind
  OxSymbolTable *symbols;
  OxOp *printf, *assert_fail; // their declarations, or NULL
  Needs needs;
  bool changed;
} Run;

static bool replace(OxOp *op, OxValue *value) {
  if (ox_op_result_count(op) && !value)
    return false;
  if (ox_op_result_count(op))
    ox_value_replace_uses(ox_op_result(op, 0), value);
  ox_op_erase(op);
  return true;
}

static bool math(Lower *l, OxOp *op, const char *name) {
  OxValue *args[] = {ox_op_operand(op, 0), ox_op_operand(op, 1)};
  if (ox_type_width(ox_type_scalar(ox_value_type(args[0]))) > 64)
    return ox_op_error(op, "has no form for %s on a GPU", ox_type_str(ox_value_type(args[0])));
  if (mir_is_int(ox_value_type(args[1])))
    args[1] = ox_emit_resize(l, args[1], l->i32, true);
  return replace(op, ox_emit_libdevice(l, name, args, ox_op_operand_count(op)));
}

static bool is_wide_conversion(const OxOp *op) {
  if (ox_llvm_op(op) < OX_LLVM_FPTOUI || ox_llvm_op(op) > OX_LLVM_SITOFP)
    return false;
  const OxType *from = ox_op_operand_type(op, 0), *to = ox_op_result_type(op, 0);
  return mir_width(mir_is_real(to) ? from : to) == 128 &&
         mir_width(mir_is_real(to) ? to : from) <= 64;
}

static bool convert_wide(Lower *l, OxOp *op) {
  bool is_signed = ox_llvm_op(op) == OX_LLVM_FPTOSI || ox_llvm_op(op) == OX_LLVM_SITOFP;
  return replace(
      op, ox_emit_wide_conversion(l, ox_op_operand(op, 0), ox_op_result_type(op, 0), is_signed));
}

// vprintf takes the arguments in one buffer, each aligned to its size.
static bool print(Lower *l, OxOp *op) {
  size_t count = ox_op_operand_count(op);
  uint64_t *offsets = OX_NEW(l->arena, uint64_t, count), size = 0;
  for (size_t i = 1; i < count; i++) {
    const OxType *type = ox_op_operand_type(op, i);
    uint64_t bytes = type == l->ptr ? 8 : ox_type_width(type) / 8;
    if (bytes != 4 && bytes != 8)
      return ox_op_error(op, "passes %s to printf, which a GPU cannot print", ox_type_str(type));
    offsets[i] = ox_align_up(size, bytes);
    size = offsets[i] + bytes;
  }
  Place buffer = size ? ox_emit_stack(l, ox_llvm_array_type(l->ctx, l->i8, size), 8)
                      : (Place){ox_emit_leaf(l, "llvm.mlir.zero", NULL, l->ptr)};
  for (size_t i = 1; i < count; i++)
    ox_emit_store(l, ox_op_operand(op, i), ox_lower_place_at(l, buffer, offsets[i]));
  OxType *signature = ox_llvm_func_type(l->ctx, l->i32, (OxType *[]){l->ptr, l->ptr}, 2, false);
  OxValue *args[] = {ox_op_operand(op, 0), buffer.address};
  return replace(op, ox_op_result(ox_emit_library_call(l, "vprintf", signature, args, 2), 0));
}

static bool fail(Lower *l, OxOp *op) {
  OxType *params[] = {l->ptr, l->ptr, l->i32, l->ptr, l->i64};
  OxValue *args[] = {ox_op_operand(op, 0), ox_op_operand(op, 1), ox_op_operand(op, 2),
                     ox_op_operand(op, 3), ox_emit_bits(l, l->i64, 1)}; // the size of a character
  OxType *signature = ox_llvm_func_type(l->ctx, NULL, params, 5, false);
  return ox_emit_library_call(l, "__assertfail", signature, args, 5) && replace(op, NULL);
}

static bool convert_op(Run *run, OxOp *op) {
  Lower *l = &run->l;
  const char *name = ox_map_get(run->maths, ox_op_kind(op));
  const OxAttr *symbol =
      ox_llvm_op(op) == OX_LLVM_CALL ? ox_op_attr_at(op, OX_LLVM_CALL_CALLEE) : NULL;
  const OxOp *callee = symbol ? ox_symbol_lookup(run->symbols, symbol) : NULL;
  bool is_libc = callee && (callee == run->printf || callee == run->assert_fail);
  if (!name && !is_libc && !is_wide_conversion(op))
    return true;
  run->changed = true;
  ox_builder_before(l->b, op);
  if (is_libc)
    return callee == run->printf ? print(l, op) : fail(l, op);
  return name ? math(l, op, name) : convert_wide(l, op);
}

static bool convert_function(Run *run, OxOp *function) {
  ox_lower_leave_function(&run->l);
  run->l.needs = &run->needs;
  run->l.entry = ox_op_body(function);

  run->l.hoisted = ox_map_create(run->l.arena);
  for (OxOp *op = ox_walk_next(function, function), *next; op; op = next) {
    next = ox_walk_next(function, op);
    if (!convert_op(run, op))
      return false;
  }
  return true;
}

static OxOp *declaration(const Run *run, const char *name, OxType *type) {
  OxOp *op = ox_symbol_lookup(run->symbols, ox_string_attr(run->l.ctx, name));
  return ox_llvm_op(op) == OX_LLVM_FUNC && !ox_op_body(op) &&
                 ox_op_attr_at(op, OX_LLVM_SYM_TYPE) == ox_type_attr(type)
             ? op
             : NULL;
}

static bool convert_module(Run *run, OxOp *module) {
  Lower *l = &run->l;
  run->needs.count = 0;
  if (!(run->symbols = ox_symbol_table_create(l->arena, module)))
    return false;
  run->printf = declaration(run, "printf", ox_lower_printf_type(l));
  run->assert_fail = declaration(run, "__assert_fail", ox_lower_assert_type(l));
  OX_EACH_OP(op, ox_op_body(module))
    if (ox_llvm_op(op) == OX_LLVM_FUNC && ox_op_body(op) && !convert_function(run, op))
      return false;
  return ox_lower_meet_needs(l, run->symbols, NULL, &run->needs);
}

bool ox_convert_libc_to_device(OxPass *pass, OxOp *root) {
  Run run = {.maths = ox_map_create(ox_pass_arena(pass))};
  ox_lower_init(&run.l, ox_op_context(root), ox_pass_arena(pass));
  for (size_t i = 0; i < OX_COUNT(maths); i++)
    ox_map_set(run.maths, ox_find_op(run.l.ctx, maths[i][0]), (void *)maths[i][1]);
  bool ok = true;
  for (OxOp *op = root; ok && op;) {
    bool is_module = ox_op_has_trait(op, OX_SYMBOL_TABLE) && ox_op_body(op);
    ok = !is_module || convert_module(&run, op);
    op = is_module ? ox_walk_next(root, op) : ox_walk_skip(root, op);
  }
  ox_builder_destroy(run.l.b);
  if (!run.changed)
    ox_pass_unchanged(pass);
  ox_pass_preserve_cfg(pass);
  return ok;
}
