// The `nvvm` dialect's registration, and the attributes that it gives functions.
#include "dialects/nvvm/rows.h"

extern const Family ox_nvvm_registers, ox_nvvm_barriers, ox_nvvm_fences, ox_nvvm_warp,
    ox_nvvm_control, ox_nvvm_cluster, ox_nvvm_mbarrier, ox_nvvm_copies, ox_nvvm_tma,
    ox_nvvm_arithmetic, ox_nvvm_conversions, ox_nvvm_matrices, ox_nvvm_wmma, ox_nvvm_mma,
    ox_nvvm_wgmma, ox_nvvm_tcgen05, ox_nvvm_inline_ptx, ox_nvvm_computing;
static const Family *const families[] = {
    &ox_nvvm_registers,  &ox_nvvm_barriers,   &ox_nvvm_fences,      &ox_nvvm_warp,
    &ox_nvvm_control,    &ox_nvvm_cluster,    &ox_nvvm_mbarrier,    &ox_nvvm_copies,
    &ox_nvvm_tma,        &ox_nvvm_arithmetic, &ox_nvvm_conversions, &ox_nvvm_matrices,
    &ox_nvvm_wmma,       &ox_nvvm_mma,        &ox_nvvm_wgmma,       &ox_nvvm_tcgen05,
    &ox_nvvm_inline_ptx, &ox_nvvm_computing};

// ---- Attributes of functions ----

static bool is_count(OxAttr *value) {
  return ox_attr_class(value) == OX_ATTR_INTEGER && ox_attr_int(value) > 0 &&
         ox_attr_int(value) <= INT32_MAX;
}

static bool is_flag(OxAttr *value) { return ox_attr_class(value) == OX_ATTR_UNIT; }

static bool is_extent(OxAttr *value) {
  size_t count = ox_attr_count(value);
  bool ok = ox_attr_class(value) == OX_ATTR_DENSE_ARRAY &&
            ox_type_is_int(ox_attr_type(value), 32) && count >= 1 && count <= 3;
  for (size_t i = 0; ok && i < count; i++)
    ok = ox_attr_int_at(value, i) > 0;
  return ok;
}

static bool is_block_extent(OxAttr *value) {
  int64_t threads = 1;
  for (size_t i = 0; i < ox_attr_count(value) && is_extent(value) && threads <= 1024; i++)
    threads *= ox_attr_int_at(value, i);
  return is_extent(value) && threads <= 1024;
}

#define BLOCK_EXTENT                                                                               \
  is_block_extent, "array<i32: ...> of 1 to 3 positive sizes, 1024 threads at most"
static const struct {
  const char *name;
  bool (*accepts)(OxAttr *value);
  const char *expected, *needs[2], *excludes;
} function_attributes[] = {
    {"nvvm.kernel", is_flag, "a unit attribute"},
    {"nvvm.maxntid", BLOCK_EXTENT},
    {"nvvm.reqntid", BLOCK_EXTENT, .excludes = "nvvm.maxntid"},
    {"nvvm.cluster_dim", is_extent, "array<i32: ...> of 1 to 3 positive sizes"},
    {"nvvm.cluster_max_blocks", is_count, "a positive integer", .excludes = "nvvm.cluster_dim"},
    {"nvvm.minctasm", is_count, "a positive integer"},
    {"nvvm.maxnreg", is_count, "a positive integer"},
    {"nvvm.blocksareclusters", is_flag, "a unit attribute", {"nvvm.reqntid", "nvvm.cluster_dim"}},
};

static bool verify_kernel_parameters(OxOp *op) {
  OxAttr *parameters = ox_op_attr(op, "arg_attrs");
  for (size_t i = 0; i < ox_attr_count(parameters); i++) {
    OxAttr *attrs = ox_attr_at(parameters, i);
    if (ox_attr_find(attrs, "nvvm.grid_constant") && !ox_attr_find(attrs, "llvm.byval"))
      return ox_op_error(op, "parameter %zu needs 'llvm.byval' to be 'nvvm.grid_constant'", i);
  }
  return true;
}

static bool verify_attr(OxOp *op, const char *name, OxAttr *value) {
  if (strcmp(name, "nvvm.kernel") == 0 && !verify_kernel_parameters(op))
    return false;
  for (size_t i = 0; i < OX_COUNT(function_attributes); i++) {
    if (strcmp(name, function_attributes[i].name) != 0)
      continue;
    const char *const *needs = function_attributes[i].needs;
    const char *excludes = function_attributes[i].excludes;
    if (!ox_op_has_trait(op, OX_FUNCTION))
      return ox_op_error(op, "is no function, so it cannot have '%s'", name);
    if (!function_attributes[i].accepts(value))
      return ox_op_error(op, "attribute '%s' must be %s, not %s", name,
                         function_attributes[i].expected, ox_attr_str(value));
    if (needs[0] && (!ox_op_attr(op, needs[0]) || !ox_op_attr(op, needs[1])))
      return ox_op_error(op, "attribute '%s' needs '%s' and '%s'", name, needs[0], needs[1]);
    return !excludes || !ox_op_attr(op, excludes) ||
           ox_op_error(op, "cannot have both '%s' and '%s'", name, excludes);
  }
  return ox_op_error(op, "has the unknown attribute '%s'", name);
}

// ---- Registration ----

static const OxAttrDef shapes[] = {
    {"nvvm.shape", "The sizes of a matrix product.", "#nvvm.shape<m = 16, n = 8, k = 16>",
     "m: i32, n: i32, k: i32", "`<` struct(params) `>`", .code = 1},
    {"nvvm.ld_st_matrix_shape", "The sizes of a matrix that is loaded or stored.",
     "#nvvm.ld_st_matrix_shape<m = 8, n = 8>", "m: i32, n: i32", "`<` struct(params) `>`",
     .code = 1},
    {"nvvm.target", "What a gpu.module is compiled for.", "#nvvm.target<chip = \"sm_90\">",
     "O: i32 = 2, triple: string?, chip: string?, features: string?, flags: dict?, link: array?, "
     "verifyTarget: bool = true",
     "(`<` struct(params)^ `>`)?"},
};

static bool load(OxDialect *d) {
  bool ok = ox_dialect_add_attrs(d, OX_TABLE(shapes));
  for (size_t i = 0; ok && i < OX_COUNT(families); i++) {
    const Family *f = families[i];
    ok = ox_dialect_add_enums(d, f->enums, f->enum_count, sizeof *f->enums) &&
         ox_dialect_add_directives(d, f->directives, f->directive_count, sizeof *f->directives) &&
         ox_dialect_add_ops(d, f->ops, f->op_count, sizeof *f->ops);
  }
  return ok;
}

const OxDialectDef ox_nvvm_dialect = {
    sizeof(OxDialectDef),
    "nvvm",
    "The instructions of NVIDIA's GPUs, from Ampere to Blackwell.",
    .load = load,
    .verify_attr = verify_attr,
    .plain_types = true,
};

static bool run_raise(OxPass *pass, OxOp *op) { return ox_nvvm_raise(op); }

static const OxPassDef raise_pass = {
    sizeof(OxPassDef),
    "raise-to-nvvm",
    "Replaces calls of llvm.nvvm.* intrinsics by the nvvm ops that equal them.",
    .run = run_raise,
};

bool ox_register_nvvm(OxContext *ctx) {
  return ctx && ox_register_llvm(ctx) && ox_register_dialect(ctx, &ox_nvvm_dialect) &&
         ox_register_pass(ctx, &ox_nvvm_convert_pass) && ox_register_pass(ctx, &raise_pass) &&
         ox_register_pass(ctx, &ox_nvvm_updates_pass) &&
         ox_register_pass(ctx, &ox_nvvm_prefetch_pass) &&
         ox_register_pass(ctx, &ox_nvvm_shared_indices_pass) &&
         ox_register_pass(ctx, &ox_nvvm_atomics_pass) &&
         ox_register_pass(ctx, &ox_nvvm_sweeps_pass);
}
