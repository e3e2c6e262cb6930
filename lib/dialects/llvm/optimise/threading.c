// --thread-jumps: where a block only tests one of its arguments, the ways in that pass a constant
// go straight to the outcome. Code that returns an enum and then matches on it is like that.
#include "dialects/llvm/optimise/hooks.h"
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"
#include "passes/ssa/repair.h"

enum { MOST_ROUNDS = 3, MOST_ARGUMENTS = 16, MOST_OUTCOMES = 4, MOST_OPS = 3 };

// A block, and then a copy of it for each outcome that is known.
typedef struct Fork {
  OxBlock *blocks[1 + MOST_OUTCOMES];
  size_t count;
} Fork;

// The argument that the block branches on, if it does nothing else. `*test` gets the comparison.
static OxValue *deciding_argument(const OxBlock *block, OxOp **test) {
  OxOp *branch = ox_block_last(block);
  if (!ox_block_arg_count(block) || ox_block_arg_count(block) > MOST_ARGUMENTS ||
      (ox_llvm_op(branch) != OX_LLVM_COND_BR && ox_llvm_op(branch) != OX_LLVM_SWITCH) ||
      ox_op_successor_count(branch) > MOST_OUTCOMES || ox_op_attr(branch, "loop_annotation"))
    return NULL;
  OxValue *value = ox_op_operand(branch, 0);
  *test = ox_llvm_op(ox_value_op(value)) == OX_LLVM_ICMP ? ox_value_op(value) : NULL;
  value = *test ? ox_op_operand(*test, 0) : value;
  size_t count = 0;
  for (OxOp *op = ox_block_first(block); op != branch; op = ox_op_next(op))
    if (++count > MOST_OPS || (op != *test && !ox_op_has_trait(op, OX_CONSTANT)))
      return NULL;
  return !ox_value_op(value) && ox_value_block(value) == block ? value : NULL;
}

// The successor that is taken after an edge, or SIZE_MAX.
static size_t outcome_of(const OxEdge *edge, const OxValue *argument, OxOp *test) {
  OxAttr *known = ox_value_constant(ox_edge_value(edge, ox_value_index(argument)));
  if (ox_attr_class(known) != OX_ATTR_INTEGER)
    return SIZE_MAX;
  if (test)
    known = ox_llvm_fold_icmp(test, (OxAttr *[]){known, ox_value_constant(ox_op_operand(test, 1))})
                .constant;
  return known ? ox_llvm_branch.taken(ox_block_last(ox_value_block(argument)), known) : SIZE_MAX;
}

static Fork thread(OxPass *pass, OxBlock *block) {
  Fork fork = {{block}, 1};
  OxOp *test;
  const OxValue *argument = deciding_argument(block, &test);
  OxBlock *copies[MOST_OUTCOMES] = {0};
  for (OxEdge *edge = argument ? ox_block_first_edge(block) : NULL, *next; edge; edge = next) {
    next = ox_edge_next(edge);
    size_t outcome = outcome_of(edge, argument, test);
    if (outcome == SIZE_MAX)
      continue;
    if (!copies[outcome]) {
      OxMap *map = ox_map_create(ox_pass_arena(pass));
      ox_clone_blocks(&block, 1, ox_block_region(block), block, map);
      fork.blocks[fork.count++] = copies[outcome] = ox_map_get(map, block);
      ox_take_branch(pass, ox_block_last(copies[outcome]), &ox_llvm_branch, outcome);
    }
    ox_op_set_successor(ox_edge_op(edge), ox_edge_index(edge), copies[outcome]);
  }
  return fork;
}

static void repair(OxArena *arena, const OxDomTree *tree, OxFrontiers *frontiers, const Fork *f,
                   size_t argument_count) {
  OxValue *values[1 + MOST_OUTCOMES];
  OxOp *ops[1 + MOST_OUTCOMES] = {0};
  for (size_t i = 0; i < argument_count; i++) {
    for (size_t k = 0; k < f->count; k++)
      values[k] = ox_block_arg(f->blocks[k], i);
    ox_repair_uses(arena, tree, frontiers, values, f->count);
  }
  for (;;) {
    for (size_t k = 0; k < f->count; k++) {
      ops[k] = ops[k] ? ox_op_next(ops[k]) : ox_block_first(f->blocks[k]);
      values[k] = ox_op_result(ops[k], 0);
    }
    if (!*values)
      return;
    ox_repair_uses(arena, tree, frontiers, values, f->count);
  }
}

// A loop's header stays, and so does a block that leads to one: either would add a way into the
// loop, or another way round it.
static bool is_near_header(const OxDomTree *tree, const OxBlock *block) {
  const OxOp *branch = ox_block_last(block);
  for (size_t i = 0; i <= ox_op_successor_count(branch); i++) {
    const OxBlock *each = i ? ox_op_successor(branch, i - 1) : block;
    size_t count = 0;
    OX_EACH_EDGE(edge, each)
      if (++count > MOST_ARGUMENTS || ox_dominates(tree, each, ox_op_block(ox_edge_op(edge))))
        return true;
  }
  return false;
}

static bool thread_all(OxPass *pass, OxRegion *region) {
  OxArena *arena = ox_pass_arena(pass);
  OX_VEC(Fork) forks = {0};
  OX_VEC(size_t) counts = {0}; // of their arguments, to which repairs add
  const OxDomTree *tree = ox_pass_dom_tree(pass, region);
  for (size_t i = 1; i < ox_dom_count(tree); i++) {
    OxBlock *block = ox_dom_block_at(tree, i);
    if (deciding_argument(block, &(OxOp *){0}) && !is_near_header(tree, block))
      OX_PUSH(arena, forks, (Fork){{block}});
  }
  size_t kept = 0;
  for (size_t i = 0; i < forks.count; i++) {
    forks.items[kept] = thread(pass, *forks.items[i].blocks);
    if (forks.items[kept].count > 1)
      OX_PUSH(arena, counts, ox_block_arg_count(*forks.items[kept++].blocks));
  }
  if (!kept)
    return false;
  ox_pass_invalidate(pass);
  tree = ox_pass_dom_tree(pass, region);
  OxFrontiers *frontiers = ox_frontiers_create(arena, tree);
  for (size_t i = 0; i < kept; i++)
    repair(arena, tree, frontiers, &forks.items[i], counts.items[i]);
  ox_erase_unreachable_blocks(pass, ox_region_op(region));
  ox_erase_dead(pass, ox_region_op(region));
  return true;
}

bool ox_thread_jumps(OxPass *pass, OxOp *function) {
  bool changed = false, more = ox_is_llvm_definition(function);
  for (int round = 0; more; round++) {
    changed |= ox_simplify_cfg(pass, function, &more);
    more = round < MOST_ROUNDS && thread_all(pass, ox_op_region(function, 0));
    changed |= more;
  }
  return ox_pass_end(pass, changed);
}
