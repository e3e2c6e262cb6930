// The table of the generic passes.
#include "passes/generic.h"
#include "passes/passes.h"

static const OxPassDef passes[] = {
    {sizeof(OxPassDef), "mem2reg", "Turns local variables in memory into values.",
     .per_function = true, .run = ox_mem2reg},
    {sizeof(OxPassDef), "sroa", "Splits local aggregates into their fields.", .per_function = true,
     .run = ox_sroa},
    {sizeof(OxPassDef), "canonicalize",
     "Folds ops, applies their patterns and simplifies control flow.", .per_function = true,
     .run = ox_canonicalize},
    {sizeof(OxPassDef), "cse", "Merges ops that compute the same value.", .per_function = true,
     .run = ox_cse},
    {sizeof(OxPassDef), "dce", "Erases dead ops, block arguments and blocks.", .per_function = true,
     .run = ox_dce},
    {sizeof(OxPassDef), "sccp", "Propagates constants through branches and block arguments.",
     .per_function = true, .run = ox_sccp},
    {sizeof(OxPassDef), "licm", "Moves invariant computations out of loops.", .per_function = true,
     .run = ox_licm},
    {sizeof(OxPassDef), "inline",
     "Inlines always-inline functions, and those of at most `threshold` ops.", "threshold=40",
     .run = ox_inline},
    {sizeof(OxPassDef), "symbol-dce", "Erases private functions and globals that are never named.",
     "globals=true", .run = ox_symbol_dce},
};

bool ox_register_passes(OxContext *ctx) {
  for (size_t i = 0; i < OX_COUNT(passes); i++)
    if (!ox_register_pass(ctx, &passes[i]))
      return false;
  return true;
}

bool ox_each_region(OxOp *root, bool (*visit)(void *data, OxRegion *region), void *data) {
  bool any = false;
  // The depth of regions is limited, and so is this recursion.
  for (size_t r = 0; r < ox_op_region_count(root); r++) {
    OxRegion *region = ox_op_region(root, r);
    if (ox_region_first(region) && !ox_op_has_trait(root, OX_GRAPH_REGIONS) &&
        ox_kind_dialect(ox_op_kind(root)))
      any |= visit(data, region);
    if (!ox_region_nests(region))
      continue;
    OX_EACH_BLOCK(block, region)
      OX_EACH_OP(op, block)
        if (OX_UNLIKELY(ox_op_region_count(op)))
          any |= ox_each_region(op, visit, data);
  }
  return any;
}
