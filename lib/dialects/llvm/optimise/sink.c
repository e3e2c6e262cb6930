// --sink-integers: moves the arithmetic of indices and addresses down to the block that needs it,
// but into no loop. A value that is computed before a loop and used after it would hold a register
// all the while, and ptxas does not move it.
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"

// How far up the dominator tree a place is looked for.
enum { MOST_STEPS = 64 };

// Its operands must then last longer. Those of addresses are mostly few, and shared.
static bool is_worth_moving(OxOp *op) {
  OxLlvmOp code = ox_llvm_op(op);
  bool is_index = code == OX_LLVM_GEP || code == OX_LLVM_ZEXT || code == OX_LLVM_SEXT ||
                  ((code == OX_LLVM_ADD || code == OX_LLVM_MUL || code == OX_LLVM_SHL) &&
                   ox_type_width(ox_op_result_type(op, 0)) == 64);
  return is_index && ox_op_effects(op) == OX_PURE;
}

static OxBlock *place_for(const OxDomTree *tree, const OxLoops *loops, const OxOp *op) {
  OxBlock *own = ox_op_block(op), *place = NULL;
  int steps = 0;
  OX_EACH_USE(use, ox_op_result(op, 0)) {
    OxBlock *block = ox_op_block(ox_use_op(use));
    if (block == own || ox_block_region(block) != ox_block_region(own) ||
        ox_dom_index(tree, block) == UINT32_MAX)
      return own;
    for (place = place ? place : block; !ox_dominates(tree, place, block);
         place = ox_dom_parent(tree, place))
      if (++steps > MOST_STEPS)
        return own;
  }
  // Out of a loop it would take the loop's last operands along, which saves nothing.
  for (; place && ox_loop_of(loops, place) != ox_loop_of(loops, own);
       place = ox_dom_parent(tree, place))
    if (++steps > MOST_STEPS)
      return own;
  return place ? place : own;
}

bool ox_sink_integers(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function))
    return ox_pass_end(pass, false);
  const OxDomTree *tree = ox_pass_dom_tree(pass, ox_op_region(function, 0));
  const OxLoops *loops = ox_loops_create(ox_pass_arena(pass), tree);
  bool changed = false;
  for (size_t i = ox_loop_at(loops, 0) ? ox_dom_count(tree) : 0; i--;)
    for (OxOp *op = ox_block_last(ox_dom_block_at(tree, i)), *before; op; op = before) {
      before = ox_op_prev(op);
      OxBlock *place = is_worth_moving(op) ? place_for(tree, loops, op) : ox_op_block(op);
      if (place != ox_op_block(op)) {
        ox_op_move(op, place, ox_block_first(place));
        changed = true;
      }
    }
  return ox_pass_end(pass, changed);
}
