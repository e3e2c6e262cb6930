// --licm: moves pure ops out of the loops that do not change their operands. Such an op cannot
// trap, so it may run where the loop would not have.
#include "passes/generic.h"

// An op leaves at most this many loops in one run, which keeps the pass linear.
enum { MAX_LEVELS = 64 };

static bool can_move(OxOp *op) {
  return ox_op_result_count(op) && !ox_op_region_count(op) && !ox_op_has_trait(op, OX_TERMINATOR) &&
         ox_op_effects(op) == OX_PURE;
}

// The end of the block before the loop, if the op can go there and would then run less often.
static OxOp *place_before(const OxDomTree *tree, const OxLoops *loops, const OxLoop *loop,
                          const OxOp *op) {
  const OxBlock *header = ox_loop_blocks(loop)[0], *before = ox_dom_parent(tree, header);
  const OxLoop *around = ox_loop_of(loops, before);
  if (around && !ox_loop_contains(around, header))
    return NULL;
  for (size_t i = 0; i < ox_op_operand_count(op); i++) {
    const OxValue *value = ox_op_operand(op, i);
    if (ox_loop_contains(loop, ox_value_block(value)) ||
        ox_value_op(value) == ox_block_last(before))
      return NULL;
  }
  return ox_block_last(before);
}

static bool hoist_from_cycles(OxPass *pass, OxRegion *region) {
  const OxDomTree *tree = ox_pass_dom_tree(pass, region);
  const OxLoops *loops = ox_loops_create(ox_pass_arena(pass), tree);
  bool changed = false;
  for (size_t i = 0; i < ox_dom_count(tree); i++) {
    const OxBlock *block = ox_dom_block_at(tree, i);
    const OxLoop *innermost = ox_loop_of(loops, block);
    for (OxOp *op = innermost ? ox_block_first(block) : NULL, *next; op; op = next) {
      next = ox_op_next(op);
      const OxLoop *loop = can_move(op) ? innermost : NULL;
      OxOp *place;
      for (size_t n = 0; loop && n < MAX_LEVELS && (place = place_before(tree, loops, loop, op));
           n++) {
        ox_op_move(op, ox_op_block(place), place);
        loop = ox_loop_of(loops, ox_op_block(place));
        changed = true;
      }
    }
  }
  return changed;
}

static bool hoist_from_region(OxOp *loop, OxRegion *region) {
  bool changed = false;
  OX_EACH_BLOCK(block, region)
    for (OxOp *op = ox_block_first(block), *next; op; op = next) {
      next = ox_op_next(op);
      bool invariant = can_move(op);
      for (size_t i = 0; invariant && i < ox_op_operand_count(op); i++)
        invariant = ox_block_region(ox_value_block(ox_op_operand(op, i))) != region;
      if (invariant)
        ox_op_move(op, ox_op_block(loop), loop);
      changed |= invariant;
    }
  return changed;
}

typedef struct Regions {
  OxArena *arena;
  OX_VEC(OxRegion *) list;
} Regions;

static bool note_region(void *data, OxRegion *region) {
  Regions *regions = data;
  OX_PUSH(regions->arena, regions->list, region);
  return true;
}

bool ox_licm(OxPass *pass, OxOp *root) {
  Regions regions = {ox_pass_arena(pass)};
  ox_each_region(root, note_region, &regions);
  bool changed = false;
  for (size_t i = regions.list.count; i--;) {
    OxRegion *region = regions.list.items[i];
    OxOp *op = ox_region_op(region);
    if (ox_region_first(region) != ox_region_last(region))
      changed |= hoist_from_cycles(pass, region);
    if (op != root && ox_op_has_trait(op, OX_LOOP) && !ox_op_has_trait(op, OX_ISOLATED))
      changed |= hoist_from_region(op, region);
  }
  return ox_pass_end(pass, changed);
}
