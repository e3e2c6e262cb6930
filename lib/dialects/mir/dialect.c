// The mir dialect's registration, and the constraints and checks that its tables share.
#include "dialects/llvm.h"
#include "dialects/mir/collectives.h"
#include "dialects/mir/mir.h"
#include "dialects/mir/passes/entries.h"
#include "passes/passes.h"

bool ox_mir_check_type(OxOp *op, const OxType *type) {
  const char *fault = ox_mir_type_fault(type);
  return !fault || ox_op_error(op, "cannot use %s: %s", ox_type_str(type), fault);
}

bool ox_mir_check_same(OxOp *op, const char *what, const OxType *found, const OxType *wanted) {
  return found == wanted || ox_op_error(op, "needs %s to be %s, not %s", what, ox_type_str(wanted),
                                        ox_type_str(found));
}

bool ox_mir_check_align(OxOp *op, const OxAttr *align) {
  int64_t n = ox_attr_int(align);
  return !align || (n > 0 && n <= MIR_MAX_ALIGN && !(n & (n - 1))) ||
         ox_op_error(op, "needs an alignment that is a power of two up to 2^29");
}

#define TYPE_TEST(name, test)                                                                      \
  static bool name(OxType *type) { return test; }

TYPE_TEST(is_value, !ox_mir_type_fault(type))
TYPE_TEST(is_bits, mir_is_int(ox_type_scalar(type)) && is_value(type))
TYPE_TEST(is_integer, is_bits(type) && !mir_is_bool(ox_type_scalar(type)))
TYPE_TEST(is_real, mir_is_real(type) && mir_width(type) > 8 && is_value(type))
TYPE_TEST(has_sign, ox_type_sign(ox_type_scalar(type)) != OX_SIGNLESS && is_value(type))
TYPE_TEST(is_scalar_int, mir_is_int(type) && is_integer(type))
TYPE_TEST(is_whole, mir_is_int(type) && has_sign(type))
TYPE_TEST(is_index, is_whole(type) && ox_type_width(type) <= 64)
TYPE_TEST(is_pointer, mir_type(type) == MIR_PTR)
TYPE_TEST(is_writable, is_pointer(type) && ox_mir_is_mutable(type))
TYPE_TEST(is_slice, mir_is_slice(type))
TYPE_TEST(is_sequence, mir_is_sequence(type) && is_value(type))

static OxType *element_of(OxType *type) { return ox_mir_element(type); }

static const OxConstraintDef constraints[] = {
    {"value", "a mir type with a complete layout", .accepts_type = is_value},
    {"bits", "an integer, a bool or a vector of them", .accepts_type = is_bits},
    {"integer", "an integer or a vector of them", .accepts_type = is_integer},
    {"real", "a float of 16 to 64 bits or a vector of them", .accepts_type = is_real},
    {"with_sign", "a signed or unsigned integer or a vector of them", .accepts_type = has_sign},
    {"scalar_int", "an integer", .accepts_type = is_scalar_int},
    {"whole", "a signed or unsigned integer", .accepts_type = is_whole},
    {"index", "a signed or unsigned integer of up to 64 bits", .accepts_type = is_index},
    {"pointer", "a !mir.ptr", .accepts_type = is_pointer},
    {"writable", "a !mir.ptr<mut ...>", .accepts_type = is_writable},
    {"any_slice", "a slice", .accepts_type = is_slice},
    {"sequence", "an array or a vector", .accepts_type = is_sequence},
    {"pointee", "the type pointed to", .derive = element_of},
    {"item", "the element type", .derive = element_of},
};

static bool load(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) && ox_mir_add_types(d) &&
         ox_mir_add_constant_attrs(d) && ox_mir_add_symbol_ops(d) && ox_mir_add_control_ops(d) &&
         ox_mir_add_arithmetic_ops(d) && ox_mir_add_aggregate_ops(d) && ox_mir_add_memory_ops(d) &&
         ox_mir_add_collective_ops(d) && ox_mir_add_device_ops(d);
}

static OxValue *constant(OxBuilder *b, OxAttr *value, OxType *type) {
  bool is_number = ox_attr_class(value) == OX_ATTR_INTEGER || ox_attr_class(value) == OX_ATTR_FLOAT;
  if (!is_value(type) || (is_number && ox_attr_type(value) != type && !mir_is_address(type)) ||
      (!is_number && !mir_attr(value) && ox_attr_class(value) != OX_ATTR_ARRAY &&
       ox_attr_class(value) != OX_ATTR_STRING))
    return NULL;
  ox_begin(b, "mir.const");
  ox_set(b, "value", value);
  ox_add_result(b, type);
  return ox_finish_value(b);
}

// The steps before --lower-to-llvm, with and without its reports.
#define LOWERING(steps)                                                                            \
  (goals & OX_GOAL_REPORTS ? steps ",lower-to-llvm{reports=true}" : steps ",lower-to-llvm")
static const char *lowering(unsigned goals) {
  if (goals & OX_GOAL_DEBUG)
    return LOWERING("keep-variables");
  if (goals & OX_GOAL_SPEED)
    return LOWERING(
        "inline,symbol-dce{globals=false},sroa,mem2reg,hoist-checks{blocks=false},unroll,"
        "canonicalize,cse,hoist-checks");
  return goals & OX_GOAL_CHECKING ? LOWERING("mem2reg") : LOWERING("mem2reg,unroll");
}

const OxDialectDef ox_mir_dialect = {
    .size = sizeof(OxDialectDef),
    .name = "mir",
    .summary = "Programs as a Rust-class language means them: aggregates, slices and checks.",
    .load = load,
    .constant = constant,
    .common_attributes = "fastmath fastmathFlags",
    .lowering_for = lowering};

static const OxPassDef passes[] = {
    {sizeof(OxPassDef), "unroll", "Unrolls the loops of mir that have an `unroll` hint.",
     .per_function = true, .run = ox_unroll},
    {sizeof(OxPassDef), "keep-variables",
     "Notes the name and type of each named mir.alloca and each mir.global, for debug info.",
     .run = ox_keep_variables},
    {sizeof(OxPassDef), "hoist-checks", "Joins mir's bounds checks, and takes them out of loops.",
     "blocks=true", .per_function = true, .run = ox_hoist_checks},
    {sizeof(OxPassDef), "expand-collectives", "Turns mir's group ops into shuffles and barriers.",
     .run = ox_expand_collectives},
    {sizeof(OxPassDef), "prune-branches",
     "Erases what constant conditions rule out in mir functions; lowering starts with it.",
     .per_function = true, .run = ox_prune_branches},
    {sizeof(OxPassDef), "lower-to-llvm", "Turns the mir dialect into the llvm dialect.",
     "reports=false", .run = ox_lower_to_llvm},
};

bool ox_register_mir(OxContext *ctx) {
  bool ok =
      ox_register_passes(ctx) && ox_register_llvm(ctx) && ox_register_dialect(ctx, &ox_mir_dialect);
  for (size_t i = 0; ok && i < OX_COUNT(passes); i++)
    ok = ox_register_pass(ctx, &passes[i]);
  return ok;
}
