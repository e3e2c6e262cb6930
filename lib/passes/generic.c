// The table of the generic passes.
#include "passes/generic.h"
#include "passes/passes.h"

static const OxPassDef passes[] = {
    {sizeof(OxPassDef), "mem2reg", "Turns local variables in memory into values.",
     .per_function = true, .run = ox_mem2reg},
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
    OX_EACH_BLOCK(block, region)
      OX_EACH_OP(op, block)
        if (OX_UNLIKELY(ox_op_region_count(op)))
          any |= ox_each_region(op, visit, data);
  }
  return any;
}
