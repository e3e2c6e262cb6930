// Takes the bounds checks out of loops of the form `for (i = start; i < bound; i += step)`.
//
// If an index rises with `i` and none of its arithmetic wraps at either end, the last iteration
// answers for all. When that test fails, a copy of the loop that only makes the checks runs first.
// So the original traps, or not, exactly as it did, and has no check left.
#include "dialects/mir/passes/checks/checks.h"

#include "dialects/folding.h"
#include "dialects/mir/passes/unroll/induction.h"

// The ops in one index, which bounds the recursion; the checks taken from one loop.
enum { MAX_OPS = 32, MAX_CHECKS = 64 };

typedef enum Trend { FIXED, RISING, UNKNOWN } Trend;

typedef struct Range {
  OxBuilder *b;
  const OxLoop *loop;
  OxCountedExit exit;
  OxOp *entry; // the one branch into the loop
  OxOp *checks[MAX_CHECKS];
  size_t count;
  unsigned budget;
  bool subtracts;   // some index may wrap below zero
  bool has_dropped; // a check that the loop makes needless
} Range;

// ---- Finding the checks ----

// Threads that meet within a block show nothing to the outside, and a trap ends them all.
static bool meets_in_block(const OxOp *op) {
  return mir_op(op) == MIR_REDUCE || mir_op(op) == MIR_SCAN || mir_op(op) == MIR_GROUP_SYNC ||
         (!mir_op(op) && (ox_op_is(op, "nvvm.barrier0") || ox_op_is(op, "nvvm.shfl.sync")));
}

// Whether each iteration runs to its end, and only the header's test ends the loop.
static bool is_plain(const OxLoops *loops, const OxLoop *loop) {
  for (size_t i = 0; i < ox_loop_block_count(loop); i++) {
    OxBlock *block = ox_loop_blocks(loop)[i];
    OxOp *last = ox_block_last(block);
    if (ox_loop_of(loops, block) != loop || !mir_op(last))
      return false;
    for (size_t s = 0; i && s < ox_op_successor_count(last); s++)
      if (!ox_loop_contains(loop, ox_op_successor(last, s)))
        return false;
    for (OxOp *op = ox_block_first(block); op != last; op = ox_op_next(op))
      if (ox_stops_checks(op) && !meets_in_block(op))
        return false;
  }
  return true;
}

// Finds the entry, and the block that dominates every back edge. Returns that block, or NULL.
static OxBlock *find_edges(Range *r, const OxDomTree *tree) {
  OxBlock *end = NULL;
  OX_EACH_EDGE(edge, ox_loop_blocks(r->loop)[0]) {
    OxBlock *from = ox_op_block(ox_edge_op(edge));
    if (ox_loop_contains(r->loop, from)) {
      for (end = end ? end : from; !ox_dominates(tree, end, from);)
        end = ox_dom_parent(tree, end);
    } else if (r->entry || mir_op(ox_edge_op(edge)) != MIR_BR) {
      return NULL;
    } else {
      r->entry = ox_edge_op(edge);
    }
  }
  return end;
}

static bool is_unsigned(const OxValue *value) {
  return ox_type_sign(ox_value_type(value)) == OX_UNSIGNED;
}

static bool counts_up(const OxCountedExit *exit) {
  return is_unsigned(exit->counter) && ox_type_width(ox_value_type(exit->counter)) <= 64 &&
         exit->stays == OX_LESS && !exit->offset && exit->step <= INT32_MAX;
}

// Whether an unsigned op's result cannot fall as its operands rise, unless it wraps.
static bool keeps_order(const OxOp *op, Trend right) {
  MirOpCode code = mir_op(op);
  if (code == MIR_CAST)
    return ox_type_width(ox_op_result_type(op, 0)) >= ox_type_width(ox_op_operand_type(op, 0));
  if (code == MIR_SUB || code == MIR_DIV || code == MIR_SHR)
    return right == FIXED;
  return code == MIR_ADD || code == MIR_MUL || code == MIR_MIN || code == MIR_MAX;
}

static Trend trend_of(Range *r, OxValue *value) {
  if (value == r->exit.counter)
    return RISING;
  if (!ox_loop_contains(r->loop, ox_value_block(value)))
    return FIXED;
  OxOp *op = ox_value_op(value);
  if (!op || !r->budget || !ox_is_total(op))
    return UNKNOWN;
  r->budget--;
  Trend all = FIXED, last = FIXED;
  for (size_t i = 0; i < ox_op_operand_count(op); i++) {
    last = trend_of(r, ox_op_operand(op, i));
    all = OX_MAX(all, last);
  }
  if (all != RISING)
    return all;
  r->subtracts |= mir_op(op) == MIR_SUB;
  return is_unsigned(value) && keeps_order(op, last) ? RISING : UNKNOWN;
}

static bool can_hoist(Range *r, OxOp *op) {
  if (!ox_is_index_check(op))
    return false;
  OxValue *base = ox_op_operand(op, 0);
  r->budget = MAX_OPS;
  return (!mir_is_slice(ox_value_type(base)) || !ox_loop_contains(r->loop, ox_value_block(base))) &&
         trend_of(r, ox_op_operand(op, 1)) == RISING;
}

// Whether the check repeats the loop's own test: the counter is the index, and the bound the
// length.
static bool is_implied(const Range *r, const OxOp *check) {
  const OxValue *slice = ox_op_operand(check, 0), *bound = r->exit.bound;
  const OxOp *length = ox_value_op(bound), *part = ox_value_op(slice);
  if (ox_op_operand(check, 1) != r->exit.counter)
    return false;
  if (mir_op(length) == MIR_LEN && ox_op_operand(length, 0) == slice)
    return true;
  const OxOp *end = mir_op(part) == MIR_SUBSLICE ? ox_value_op(ox_op_operand(part, 2)) : NULL;
  for (size_t i = 0; i < 2 && mir_op(end) == MIR_ADD && ox_get(part, "checked"); i++)
    if (ox_op_operand(end, i) == ox_op_operand(part, 1) && ox_op_operand(end, !i) == bound)
      return true; // had the sum wrapped, the slice's own check would have failed
  return false;
}

static bool find_checks(Range *r, const OxDomTree *tree, const OxLoops *loops) {
  OxBlock *header = ox_loop_blocks(r->loop)[0];
  size_t cursor = 0;
  if (!is_plain(loops, r->loop) || !ox_next_counted_exit(tree, loops, r->loop, &cursor, &r->exit) ||
      ox_op_block(r->exit.branch) != header || !counts_up(&r->exit))
    return false;
  for (OxBlock *block = find_edges(r, tree); block && block != header;
       block = ox_dom_parent(tree, block))
    OX_EACH_OP(op, block)
      if (ox_is_index_check(op) && is_implied(r, op))
        r->has_dropped = ox_op_set_attr(op, "checked", NULL);
      else if (r->count < MAX_CHECKS && can_hoist(r, op))
        r->checks[r->count++] = op;
  return r->count;
}

// ---- Building what replaces them ----

// An add, sub or mul that clears `*safe` if it wraps.
static OxValue *watch(OxBuilder *b, MirOpCode code, OxValue *const operands[2], OxValue **safe) {
  ox_begin(b, code == MIR_ADD   ? "mir.checked_add"
              : code == MIR_SUB ? "mir.checked_sub"
                                : "mir.checked_mul");
  ox_add_operands(b, operands, 2);
  OxOp *op = ox_finish(b);
  OxValue *fits = mir_unary(b, "mir.not", ox_op_result(op, 1), ox_op_result_type(op, 1));
  *safe = mir_binary(b, "mir.and", *safe, fits);
  return ox_op_result(op, 0);
}

// Computes a value of the loop for the given counter. `safe` may be NULL.
static OxValue *evaluate(Range *r, OxValue *value, OxValue *counter, OxValue **safe) {
  if (value == r->exit.counter)
    return counter;
  if (!ox_loop_contains(r->loop, ox_value_block(value)))
    return value;
  OxOp *op = ox_value_op(value);
  MirOpCode code = mir_op(op);
  r->budget = MAX_OPS;
  if (safe && trend_of(r, value) == FIXED)
    safe = NULL;
  if (safe && (code == MIR_ADD || code == MIR_SUB || code == MIR_MUL)) {
    OxValue *left = evaluate(r, ox_op_operand(op, 0), counter, safe);
    OxValue *right = evaluate(r, ox_op_operand(op, 1), counter, safe);
    return watch(r->b, code, (OxValue *[]){left, right}, safe);
  }
  OxOp *copy = ox_op_clone(op, NULL);
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    ox_op_set_operand(copy, i, evaluate(r, ox_op_operand(op, i), counter, safe));
  return ox_op_result(ox_insert(r->b, copy), ox_value_index(value));
}

// Builds a test that holds only if every iteration would pass its checks.
static OxValue *test_ends(Range *r, OxValue *start, OxValue *bound) {
  OxBuilder *b = r->b;
  int64_t step = (int64_t)r->exit.step;
  OxValue *span = mir_with(b, "mir.sub", mir_binary(b, "mir.sub", bound, start), 1);
  OxValue *steps = mir_with(b, "mir.mul", mir_with(b, "mir.div", span, step), step);
  OxValue *last = mir_binary(b, "mir.add", start, steps);
  OxValue *safe = mir_compare(b, "lt", last, mir_with(b, "mir.add", last, step));
  for (size_t i = 0; i < r->count; i++) {
    OxValue *index = ox_op_operand(r->checks[i], 1);
    if (r->subtracts)
      evaluate(r, index, start, &safe);
    OxValue *inside = ox_build_index_test(b, r->checks[i], evaluate(r, index, last, &safe));
    safe = mir_binary(b, "mir.and", safe, inside);
  }
  return mir_binary(b, "mir.or", mir_compare(b, "ge", start, bound), ox_settle(b, safe));
}

// Goes on to the real loop if `done`, and else to the copy with this counter.
static void branch(Range *r, OxValue *done, OxBlock *copy, OxValue *counter) {
  ox_begin(r->b, "mir.cond_br");
  ox_add_operand(r->b, done);
  ox_add_successor(r->b, ox_op_block(r->entry), NULL, 0);
  ox_add_successor(r->b, copy, &counter, 1);
  ox_add_attr(r->b, "unroll", ox_i64_attr(ox_builder_context(r->b), 1));
  ox_finish(r->b);
}

static void hoist(Range *r) {
  OxBuilder *b = r->b;
  OxValue *start = ox_op_operand(r->entry, ox_value_index(r->exit.counter));
  ox_builder_before(b, r->entry);
  OxValue *bound = evaluate(r, r->exit.bound, start, NULL), *safe = test_ends(r, start, bound);
  OxBlock *before = ox_op_block(r->entry), *after = ox_block_split(r->entry);
  OxBlock *copy = ox_block_create(ox_block_region(after), after);
  ox_builder_set_point(b, before, NULL);
  branch(r, safe, copy, start);
  ox_builder_set_point(b, copy, NULL);
  OxValue *counter = ox_block_add_arg(copy, ox_value_type(start), ox_op_loc(r->entry));
  for (size_t i = 0; i < r->count; i++) {
    OxOp *check = r->checks[i];
    ox_builder_set_loc(b, ox_op_loc(check));
    OxValue *ok =
        ox_build_index_check(b, check, evaluate(r, ox_op_operand(check, 1), counter, NULL), true);
    ox_build(b, "mir.assert", &ok, 1, NULL);
    ox_op_set_attr(check, "checked", NULL);
  }
  counter = mir_with(b, "mir.add", counter, (int64_t)r->exit.step);
  branch(r, mir_compare(b, "ge", counter, bound), copy, counter);
}

// Only innermost loops change, and only before their entry, so the analyses serve for all of them.
bool ox_hoist_loop_checks(OxPass *pass, OxRegion *region) {
  if (ox_region_first(region) == ox_region_last(region))
    return false;
  const OxDomTree *tree = ox_pass_dom_tree(pass, region);
  const OxLoops *loops = ox_loops_create(ox_pass_arena(pass), tree);
  bool changed = false;
  for (size_t i = 0; ox_loop_at(loops, i); i++) {
    Range r = {.b = ox_pass_builder(pass), .loop = ox_loop_at(loops, i)};
    if (find_checks(&r, tree, loops)) {
      hoist(&r);
      changed = true;
    }
    changed |= r.has_dropped;
  }
  if (changed)
    ox_pass_invalidate(pass);
  return changed;
}
