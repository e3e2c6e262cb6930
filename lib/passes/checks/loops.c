// Takes the bounds checks out of loops of the form `for (i = start; i < bound; i += step)`, where
// the step is a power of two and the index is `i`, or `i` plus something that the loop keeps fixed.
#include "passes/checks/checks.h"

#include "dialects/folding.h"
#include "dialects/mir/build.h"
#include "passes/unroll/induction.h"

enum { MAX_STEP = 1 << 30 };

typedef struct Range {
  OxBuilder *b;
  const OxLoop *loop;
  OxCountedExit exit;
  OxOp *entry; // the one branch into the loop, before which the checks go
  OxValue *start;
} Range;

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
      if (ox_stops_checks(op))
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

static bool counts_up(const OxCountedExit *exit) {
  OxType *type = ox_value_type(exit->counter);
  return ox_type_sign(type) == OX_UNSIGNED && ox_type_width(type) <= 64 && exit->stays == OX_LESS &&
         !exit->offset && exit->step <= MAX_STEP && !(exit->step & (exit->step - 1));
}

static bool is_fixed(const Range *r, const OxValue *value) {
  return ox_value_constant(value) || !ox_loop_contains(r->loop, ox_value_block(value));
}

// A fixed value, for use before the loop.
static OxValue *outside(const Range *r, OxValue *value) {
  bool inside = ox_loop_contains(r->loop, ox_value_block(value));
  return inside ? ox_op_result(ox_insert(r->b, ox_op_clone(ox_value_op(value), NULL)), 0) : value;
}

static bool is_counter(const Range *r, const OxValue *value) {
  OxType *type = ox_value_type(value);
  bool widened = mir_op(ox_value_op(value)) == MIR_CAST && ox_type_is_int(type, 64) &&
                 ox_type_sign(type) == OX_UNSIGNED;
  return (widened ? ox_op_operand(ox_value_op(value), 0) : value) == r->exit.counter;
}

// Says whether an index is the counter plus `*addend`, which may be NULL.
static bool match_index(const Range *r, OxValue *index, OxValue **addend) {
  *addend = NULL;
  if (is_counter(r, index))
    return true;
  OxOp *sum = ox_value_op(index);
  // A narrow sum may wrap and stay in range, and so may a narrow counter that skips its bound.
  bool wide = ox_type_width(ox_value_type(r->exit.counter)) == 64;
  if (mir_op(sum) != MIR_ADD || ox_type_width(ox_value_type(index)) != 64 ||
      (!wide && r->exit.step > 1))
    return false;
  size_t side = is_counter(r, ox_op_operand(sum, 1));
  *addend = ox_op_operand(sum, !side);
  return is_counter(r, ox_op_operand(sum, side)) && is_fixed(r, *addend);
}

// The indices rise from the first to the last, unless they wrap. One that wraps has been past the
// end of any slice, so the loop would trap then too.
static void check_ends(const Range *r, OxOp *check, OxValue *addend) {
  OxBuilder *b = r->b;
  ox_builder_before(b, r->entry);
  ox_builder_set_loc(b, ox_op_loc(check));
  int64_t step = (int64_t)r->exit.step;
  OxValue *bound = outside(r, r->exit.bound);
  OxValue *span = mir_with(b, "mir.sub", mir_binary(b, "mir.sub", bound, r->start), 1);
  OxValue *steps = mir_with(b, "mir.mul", mir_with(b, "mir.div", span, step), step);
  OxValue *last = mir_binary(b, "mir.add", r->start, steps), *ok;
  if (addend) {
    OxType *wide = ox_value_type(addend);
    addend = outside(r, addend);
    last = mir_convert(b, "mir.cast", last, wide);
    ok = mir_compare(b, "lt", last, mir_with(b, "mir.add", last, step));
    last = mir_binary(b, "mir.add", last, addend);
    OxValue *first = mir_binary(b, "mir.add", mir_convert(b, "mir.cast", r->start, wide), addend);
    ok = mir_binary(b, "mir.and", ok, mir_compare(b, "le", first, last));
    ok = mir_binary(b, "mir.and", ok, ox_build_index_test(b, check, last));
  } else {
    ok = ox_build_index_test(b, check, last);
  }
  ok = mir_binary(b, "mir.or", mir_compare(b, "ge", r->start, bound), ok);
  ox_build(b, "mir.assert", &ok, 1, NULL);
  ox_op_set_attr(check, "checked", NULL);
}

static bool hoist(const Range *r, OxOp *op) {
  OxValue *addend;
  // Only elements of no size can be so many that an index may wrap without leaving the slice.
  if (!ox_is_index_check(op) || !ox_mir_size(ox_mir_element(ox_op_result_type(op, 0))) ||
      !match_index(r, ox_op_operand(op, 1), &addend))
    return false;
  OxValue *base = ox_op_operand(op, 0);
  if (mir_is_slice(ox_value_type(base)) && ox_loop_contains(r->loop, ox_value_block(base)))
    return false;
  check_ends(r, op, addend);
  return true;
}

static bool hoist_from(OxBuilder *b, const OxDomTree *tree, const OxLoops *loops,
                       const OxLoop *loop) {
  Range r = {.b = b, .loop = loop};
  OxBlock *header = ox_loop_blocks(loop)[0];
  size_t cursor = 0;
  if (!is_plain(loops, loop) || !ox_next_counted_exit(tree, loops, loop, &cursor, &r.exit) ||
      ox_op_block(r.exit.branch) != header || !counts_up(&r.exit))
    return false;
  OxBlock *block = find_edges(&r, tree);
  if (!block)
    return false;
  r.start = ox_op_operand(r.entry, ox_value_index(r.exit.counter));
  bool changed = false;
  for (; block != header; block = ox_dom_parent(tree, block))
    OX_EACH_OP(op, block)
      changed |= hoist(&r, op);
  return changed;
}

bool ox_hoist_loop_checks(OxPass *pass, OxRegion *region) {
  if (ox_region_first(region) == ox_region_last(region))
    return false;
  const OxDomTree *tree = ox_pass_dom_tree(pass, region);
  const OxLoops *loops = ox_loops_create(ox_pass_arena(pass), tree);
  bool changed = false;
  for (size_t i = 0; ox_loop_at(loops, i); i++)
    changed |= hoist_from(ox_pass_builder(pass), tree, loops, ox_loop_at(loops, i));
  return changed;
}
