// The `llvm` dialect's registration, and the attributes that it puts on modules.
#include "dialects/llvm/internal.h"
#include "dialects/llvm/optimise/passes.h"

static bool load(OxDialect *d) {
  return ox_llvm_add_types(d) && ox_llvm_add_attrs(d) && ox_llvm_add_metadata(d) &&
         ox_llvm_add_debug_info(d) && ox_llvm_add_arithmetic(d) && ox_llvm_add_constants(d) &&
         ox_llvm_add_aggregates(d) && ox_llvm_add_memory(d) && ox_llvm_add_control(d) &&
         ox_llvm_add_calls(d) && ox_llvm_add_symbols(d) && ox_llvm_add_intrinsics(d);
}

static bool verify_attr(OxOp *op, const char *name, OxAttr *value) {
  static const char *const strings[] = {"llvm.data_layout", "llvm.target_triple", "llvm.ident",
                                        "llvm.commandline"};
  for (size_t i = 0; i < OX_COUNT(strings); i++)
    if (strcmp(name, strings[i]) == 0 && ox_attr_class(value) != OX_ATTR_STRING)
      return ox_op_error(op, "attribute '%s' must be a string", name);
  if (strcmp(name, "llvm.module_asm") == 0 && !ox_llvm_is_string_list(value))
    return ox_op_error(op, "attribute '%s' must be an array of strings", name);
  if (ox_llvm_op(op) == OX_LLVM_LOAD) // what is known about the value, as for a function's result
    return ox_llvm_verify_param(op, ox_op_extra_attrs(op), ox_op_result_type(op, 0), true);
  return strcmp(name, "llvm.data_layout") != 0 || ox_llvm_verify_layout(op);
}

const OxDialectDef ox_llvm_dialect = {.size = sizeof(OxDialectDef),
                                      .name = "llvm",
                                      .summary = "LLVM IR as ops, in MLIR's syntax.",
                                      .load = load,
                                      .constant = ox_llvm_build_constant,
                                      .verify_attr = verify_attr};

bool ox_is_kernel(const OxOp *op) {
  if (ox_llvm_op(op) != OX_LLVM_FUNC)
    return ox_op_has_trait(op, OX_KERNEL);
  return (ox_attr_find(ox_op_extra_attrs(op), "nvvm.kernel") ||
          ox_get_int(op, "CConv") == OX_LLVM_PTX_KERNEL);
}

#define PASS(name, summary, options, function)                                                     \
  { sizeof(OxPassDef), name, summary, options, .per_function = true, .run = function }

static const OxPassDef passes[] = {
    PASS("free-locals",
         "Moves llvm's local variables into registers, unrolling loops that index them.", NULL,
         ox_free_locals),
    PASS(
        "fold-ranges",
        "Folds llvm's integers by the ranges that they lie in, and narrows comparisons to 32 bits.",
        NULL, ox_fold_ranges),
    PASS("infer-address-spaces", "Makes llvm's accesses name the kind of memory that they reach.",
         "parameters=false", ox_infer_address_spaces),
    PASS("fold-addresses", "Gathers the constants in each of llvm's addresses into one last step.",
         "short-shared=false", ox_fold_addresses),
    PASS("forward-memory", "Replaces llvm's loads by the values that are known to be in memory.",
         NULL, ox_forward_memory),
    PASS("merge-accesses", "Makes vector accesses of llvm's neighbouring loads and stores.", NULL,
         ox_merge_accesses),
    PASS("branches-to-selects",
         "Makes selections of llvm's branches whose two ways only compute a little.", NULL,
         ox_branches_to_selects),
    PASS("thread-jumps", "Leads llvm's branches past a test whose outcome they decide.", NULL,
         ox_thread_jumps),
    PASS("sink-integers", "Moves llvm's address arithmetic down to the block that needs it.", NULL,
         ox_sink_integers),
    PASS("reduce-strength", "Makes llvm's loops step their addresses, in place of computing each.",
         NULL, ox_reduce_strength),
    PASS("fuse-multiply-adds", "Makes one fma of an llvm product and the sum that uses it.", NULL,
         ox_fuse_multiply_adds),
};

bool ox_register_llvm(OxContext *ctx) {
  for (size_t i = 0; i < OX_COUNT(passes); i++)
    if (!ox_register_pass(ctx, &passes[i]))
      return false;
  return ox_register_dialect(ctx, &ox_llvm_dialect) && ox_register_dialect(ctx, &ox_dlti_dialect);
}
