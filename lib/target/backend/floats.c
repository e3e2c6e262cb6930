// The part of the float options that neither back end has a switch for. Both fuse what the IR lets
// them, whatever they are told, and neither approximates `llvm.sqrt`.
#include "ir/builder.h"
#include "target/backend/job.h"

static void forbid_contraction(OxJob *job, OxOp *op) {
  const OxAttr *flags = ox_op_attr(op, "fastmathFlags");
  if (!flags || !ox_attr_int(flags))
    return;
  const char *kind = ox_attr_name(flags);
  // To LLVM, reassociation allows fusing too.
  int64_t fusing = ox_attr_int(ox_enum_attr_named(job->ctx, kind, "contract")) |
                   ox_attr_int(ox_enum_attr_named(job->ctx, kind, "reassoc"));
  ox_op_set_attr(op, "fastmathFlags", ox_enum_attr(job->ctx, kind, ox_attr_int(flags) & ~fusing));
}

OxValue *ox_build_value(OxBuilder *b, const char *name, OxType *type, OxValue *const *operands,
                        size_t count) {
  ox_begin(b, name);
  ox_add_operands(b, operands, count);
  ox_add_result(b, type);
  return ox_finish_value(b);
}

OxValue *ox_build_i32(OxBuilder *b, int32_t number) {
  OxAttr *value = ox_i32_attr(ox_builder_context(b), number);
  ox_begin(b, "llvm.mlir.constant");
  ox_add_attr(b, "value", value);
  ox_add_result(b, ox_attr_type(value));
  return ox_finish_value(b);
}

static OxValue *split_fmuladd(OxBuilder *b, OxOp *op) {
  OxType *type = ox_op_result_type(op, 0);
  OxValue *product = ox_build_value(b, "llvm.fmul", type,
                                    (OxValue *[]){ox_op_operand(op, 0), ox_op_operand(op, 1)}, 2);
  return ox_build_value(b, "llvm.fadd", type, (OxValue *[]){product, ox_op_operand(op, 2)}, 2);
}

static OxValue *approximate_root(OxJob *job, OxBuilder *b, OxValue *value) {
  ox_begin(b, "llvm.call_intrinsic");
  ox_add_operand_group(b, &value, 1);
  ox_add_attr(b, "intrin",
              ox_string_attr(job->ctx, ox_job_has(job, OX_COMPILE_FTZ)
                                           ? "llvm.nvvm.sqrt.approx.ftz.f"
                                           : "llvm.nvvm.sqrt.approx.f"));
  ox_add_result(b, ox_value_type(value));
  return ox_finish_value(b);
}

static OxValue *approximate_roots(OxJob *job, OxBuilder *b, OxValue *value) {
  OxType *type = ox_value_type(value), *scalar = ox_type_scalar(type);
  if (scalar == type)
    return approximate_root(job, b, value);
  for (int32_t i = 0; i < ox_type_length(type); i++) {
    OxValue *at = ox_build_i32(b, i);
    OxValue *root = approximate_root(
        job, b, ox_build_value(b, "llvm.extractelement", scalar, (OxValue *[]){value, at}, 2));
    value = ox_build_value(b, "llvm.insertelement", type, (OxValue *[]){value, root, at}, 3);
  }
  return value;
}

// Whether the op calls the intrinsic, in any of the three ways to write that.
static bool calls(const OxOp *op, const char *own_op, const char *intrinsic, size_t operands) {
  if (ox_op_operand_count(op) != operands || ox_op_result_count(op) != 1)
    return false;
  for (size_t i = 0; i < operands; i++)
    if (ox_op_operand_type(op, i) != ox_op_result_type(op, 0))
      return false;
  const OxAttr *name = ox_op_attr(op, ox_op_is(op, "llvm.call") ? "callee" : "intrin");
  if (ox_op_is(op, "llvm.call") && name)
    name = ox_attr_at(name, 0);
  return ox_op_is(op, own_op) || (name && ox_starts_with(ox_attr_bytes(name), intrinsic));
}

void ox_apply_float_options(OxJob *job) {
  bool split = ox_job_has(job, OX_COMPILE_NO_FMAD), roots = ox_job_has(job, OX_COMPILE_APPROX_SQRT);
  if (!split && !roots)
    return;
  OxBuilder *b = ox_builder_create(job->ctx);
  OxType *f32 = ox_float_type(job->ctx, OX_F32);
  for (OxOp *op = job->module, *next; op; op = next) {
    next = ox_walk_next(job->module, op);
    bool fuses = split && calls(op, "llvm.intr.fmuladd", "llvm.fmuladd", 3);
    if (fuses || (roots && calls(op, "llvm.intr.sqrt", "llvm.sqrt", 1) &&
                  ox_type_scalar(ox_op_result_type(op, 0)) == f32)) {
      ox_builder_before(b, op);
      ox_builder_set_loc(b, ox_op_loc(op));
      OxValue *value =
          fuses ? split_fmuladd(b, op) : approximate_roots(job, b, ox_op_operand(op, 0));
      ox_replace_op(b, op, &value, 1);
    } else if (split) {
      forbid_contraction(job, op);
    }
  }
  ox_builder_destroy(b);
}
