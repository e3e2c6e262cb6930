// --unroll: follows the `unroll` hints on the branches into loops of `mir`.
//
// Each round copies loops that do not hold each other, inner ones first, then mends the uses of
// their values. Every exit stays in every copy, but for a counted one whose outcome is known.
#include "dialects/mir/optimise/hooks.h"
#include "dialects/mir/passes/entries.h"
#include "dialects/mir/passes/unroll/induction.h"
#include "passes/generic.h"
#include "passes/ssa/repair.h"

enum {
  MAX_COPIES = 1024,
  MAX_BLOCKS = 8192,
  MAX_OPS = 65536,
  MAX_ROUNDS = 32,
  MAX_TRIPS = 1 << 14, // that are counted
  // All requests in a function may add this many ops, and this many more for each that it had.
  FREE_GROWTH = 1 << 18,
  GROWTH_PER_OP = 64,
};

typedef struct Request {
  const OxLoop *loop;
  OxLoc loc;
  bool hinted, full;
  bool waits;      // for a loop inside it, which this round changes
  bool below_full; // a loop around it is to be unrolled fully, which may make its bounds constant
  size_t copies;   // of the body, the original among them
  bool counted;    // `exit` is set
  size_t trips;    // how often it is reached, if that is constant
  OxCountedExit exit;
} Request;

// A value of a loop that is used outside it, then its copies.
typedef OX_VEC(OxValue *) Family;

typedef struct Unroller {
  OxPass *pass;
  OxArena *arena;
  OxBuilder *b;
  const OxDomTree *tree;
  const OxLoops *loops;
  OX_VEC(Family) families;
  size_t budget;
  bool any_full;
} Unroller;

// ---- Hints ----

static OxAttr *hint_on(const OxOp *op) {
  return mir_op(op) && ox_op_successor_count(op) ? ox_get(op, "unroll") : NULL;
}

// The loop that a branch's hint is for: the innermost that it goes round, else one that it enters.
static const OxLoop *hinted_loop(const Unroller *u, const OxOp *op) {
  const OxLoop *round = NULL, *entered = NULL;
  for (size_t i = 0; i < ox_op_successor_count(op); i++) {
    const OxLoop *loop = ox_loop_of(u->loops, ox_op_successor(op, i));
    if (!loop || ox_loop_blocks(loop)[0] != ox_op_successor(op, i))
      continue;
    if (!ox_loop_contains(loop, ox_op_block(op)))
      entered = entered ? entered : loop;
    else if (!round || ox_loop_index(loop) > ox_loop_index(round))
      round = loop;
  }
  return round ? round : entered;
}

static void drop_hints(const Unroller *u, const OxLoop *loop) {
  OX_EACH_EDGE(edge, ox_loop_blocks(loop)[0])
    if (hint_on(ox_edge_op(edge)) && hinted_loop(u, ox_edge_op(edge)) == loop)
      ox_op_set_attr(ox_edge_op(edge), "unroll", NULL);
}

static Request *read_hints(const Unroller *u, OxRegion *region, size_t *count) {
  for (*count = 0; ox_loop_at(u->loops, *count);)
    ++*count;
  Request *requests = OX_NEW(u->arena, Request, *count);
  OX_EACH_BLOCK(block, region) {
    const OxOp *op = ox_block_last(block);
    const OxAttr *hint = hint_on(op);
    const OxLoop *loop = hint ? hinted_loop(u, op) : NULL;
    if (loop)
      requests[ox_loop_index(loop)] =
          (Request){loop, ox_op_loc(op), true, ox_attr_class(hint) != OX_ATTR_INTEGER,
                    .copies = (size_t)ox_attr_int(hint)};
  }
  for (size_t i = 0; i < *count; i++) {
    const OxLoop *parent = ox_loop_parent(requests[i].loop = ox_loop_at(u->loops, i));
    const Request *outer = parent ? &requests[ox_loop_index(parent)] : NULL;
    requests[i].below_full = outer && (outer->full || outer->below_full);
  }
  return requests;
}

// ---- Planning ----

static const char *plan_full(const Unroller *u, Request *r) {
  OxCountedExit exit;
  for (size_t cursor = 0; ox_next_counted_exit(u->tree, u->loops, r->loop, &cursor, &exit);) {
    size_t trips = ox_trip_count(r->loop, &exit, MAX_COPIES + 1);
    if (trips && (!r->counted || trips < r->copies)) {
      r->copies = r->trips = trips;
      r->exit = exit;
      r->counted = true;
    }
  }
  return r->counted ? NULL
                    : "its number of iterations is not a constant; that needs a counter that is a "
                      "value (as after --mem2reg), with a constant start, step and bound";
}

// The original stays, for the iterations that do not fill all copies.
static bool has_remainder(const Request *r) { return r->counted && !r->trips; }

static void plan_partial(const Unroller *u, Request *r, bool convergent) {
  for (size_t cursor = 0;
       !r->counted && ox_next_counted_exit(u->tree, u->loops, r->loop, &cursor, &r->exit);) {
    size_t trips = ox_trip_count(r->loop, &r->exit, MAX_TRIPS);
    r->trips = trips <= MAX_TRIPS ? trips : 0;
    r->counted = r->trips;
  }
  // With a remainder, threads that ran an op together could end up in different copies of it.
  for (size_t cursor = 0; !convergent && !r->counted &&
                          ox_next_counted_exit(u->tree, u->loops, r->loop, &cursor, &r->exit);)
    r->counted = ox_build_guard(NULL, &r->exit, NULL, r->copies, NULL);
}

static bool is_used_outside(const OxLoop *loop, const OxValue *value) {
  const OxRegion *region = ox_block_region(ox_value_block(value));
  OX_EACH_USE(use, value) {
    const OxOp *op = ox_use_op(use);
    while (ox_block_region(ox_op_block(op)) != region)
      op = ox_op_parent(op);
    if (!ox_loop_contains(loop, ox_op_block(op)))
      return true;
  }
  return false;
}

// Says why the request cannot be met, or returns NULL.
static const char *plan(Unroller *u, Request *r) {
  size_t blocks = ox_loop_block_count(r->loop), ops = 0;
  bool convergent = false;
  for (size_t i = 0; i < blocks; i++)
    OX_EACH_OP(outer, ox_loop_blocks(r->loop)[i])
      OX_WALK(op, outer) {
        const OxValue *result = ox_op_result(op, 0);
        if (mir_type(ox_value_type(result)) == MIR_PTR && op == outer &&
            is_used_outside(r->loop, result) &&
            !ox_mir_type_fault(ox_mir_element(ox_value_type(result))) &&
            ox_mir_address_align(result) < ox_mir_align(ox_mir_element(ox_value_type(result))))
          return "the address of a packed field is used after it";
        if (ox_op_successor_count(op) && !mir_op(op))
          return "it has a branch of another dialect";
        convergent |= (ox_op_effects(op) & OX_CONVERGENT) != 0;
        ops++;
      }
  const char *fault = r->full ? plan_full(u, r) : NULL;
  if (fault)
    return fault;
  // A test at the top runs once more than the body, and that last copy is only the test.
  size_t bodies = r->copies - (r->full && ox_op_successor(r->exit.branch, r->exit.inside) !=
                                              ox_loop_blocks(r->loop)[0]);
  if (bodies > MAX_COPIES)
    return "that would take more than the limit of 1,024 copies";
  if (bodies * blocks > MAX_BLOCKS)
    return "that would take more than the limit of 8,192 blocks";
  if (bodies * ops > MAX_OPS)
    return "that would take more than the limit of 65,536 ops";
  if (bodies * ops > u->budget)
    return "the function has grown too much already";
  u->budget -= bodies * ops;
  if (!r->full)
    plan_partial(u, r, convergent);
  return NULL;
}

// ---- Copying ----

typedef struct Copy {
  OxBlock **blocks; // in the order of the loop's
  OxOp *branch;     // the counted exit
} Copy;

static void note_value(Unroller *u, const OxLoop *loop, OxValue *value) {
  if (!is_used_outside(loop, value))
    return;
  Family family = {0};
  OX_PUSH(u->arena, family, value);
  OX_PUSH(u->arena, u->families, family);
}

static void note_values(Unroller *u, const OxLoop *loop) {
  for (size_t i = 0; i < ox_loop_block_count(loop); i++) {
    const OxBlock *block = ox_loop_blocks(loop)[i];
    for (size_t k = 0; k < ox_block_arg_count(block); k++)
      note_value(u, loop, ox_block_arg(block, k));
    OX_EACH_OP(op, block)
      for (size_t k = 0; k < ox_op_result_count(op); k++)
        note_value(u, loop, ox_op_result(op, k));
  }
}

static Copy copy_loop(Unroller *u, const Request *r, size_t first_family, size_t end_family) {
  OxBlock *const *blocks = ox_loop_blocks(r->loop);
  size_t count = ox_loop_block_count(r->loop);
  OxArena *scratch = ox_arena_create(ox_builder_context(u->b));
  OxMap *map = ox_map_create(scratch);
  ox_clone_blocks(blocks, count, ox_block_region(blocks[0]), blocks[0], map);
  Copy copy = {OX_NEW(u->arena, OxBlock *, count)};
  for (size_t i = 0; i < count; i++)
    copy.blocks[i] = ox_map_get(map, blocks[i]);
  if (r->counted)
    copy.branch = ox_block_last(ox_map_get(map, ox_op_block(r->exit.branch)));
  for (size_t i = first_family; i < end_family; i++)
    OX_PUSH(u->arena, u->families.items[i], ox_map_get(map, u->families.items[i].items[0]));
  ox_arena_destroy(scratch);
  return copy;
}

static void go_on_to(OxBlock *const *blocks, size_t count, OxBlock *next) {
  for (size_t i = 0; i < count; i++) {
    OxOp *last = ox_block_last(blocks[i]);
    for (size_t e = 0; e < ox_op_successor_count(last); e++)
      if (ox_op_successor(last, e) == blocks[0])
        ox_op_set_successor(last, e, next);
  }
}

// A block like the loop's header, which all edges from outside now go to.
static OxBlock *new_entrance(const Request *r) {
  OxBlock *header = ox_loop_blocks(r->loop)[0],
          *block = ox_block_create(ox_block_region(header), header);
  for (size_t i = 0; i < ox_block_arg_count(header); i++)
    ox_block_add_arg(block, ox_value_type(ox_block_arg(header, i)),
                     ox_value_loc(ox_block_arg(header, i)));
  for (OxEdge *edge = ox_block_first_edge(header), *next; edge; edge = next) {
    next = ox_edge_next(edge);
    if (!ox_loop_contains(r->loop, ox_op_block(ox_edge_op(edge))))
      ox_op_set_successor(ox_edge_op(edge), ox_edge_index(edge), block);
  }
  return block;
}

static void end_entrance(Unroller *u, const Request *r, OxBlock *entrance, OxBlock *first) {
  size_t count = ox_block_arg_count(entrance);
  OxValue **args = OX_NEW(u->arena, OxValue *, count), *test = NULL;
  for (size_t i = 0; i < count; i++)
    args[i] = ox_block_arg(entrance, i);
  ox_builder_set_point(u->b, entrance, NULL);
  ox_builder_set_loc(u->b, r->loc);
  if (has_remainder(r))
    ox_build_guard(u->b, &r->exit, args[ox_value_index(r->exit.counter)], r->copies, &test);
  ox_begin(u->b, test ? "mir.cond_br" : "mir.br");
  ox_add_operands(u->b, &test, test != NULL);
  ox_add_successor(u->b, first, args, count);
  if (test)
    ox_add_successor(u->b, ox_loop_blocks(r->loop)[0], args, count);
  ox_finish(u->b);
}

// The original stays as the last copy, or as the remainder.
static void unroll(Unroller *u, const Request *r, size_t first_family, size_t end_family) {
  OxBlock *const *blocks = ox_loop_blocks(r->loop);
  bool remainder = has_remainder(r);
  size_t size = ox_loop_block_count(r->loop), count = r->copies - !remainder;
  OxBlock *entrance = new_entrance(r), *next = remainder ? entrance : blocks[0];
  Copy *copies = OX_NEW(u->arena, Copy, count);
  for (size_t i = 0; i < count; i++)
    copies[i] = copy_loop(u, r, first_family, end_family);
  // With a constant count, it is known which copy leaves.
  size_t leaver = r->trips ? (r->trips - 1) % r->copies : SIZE_MAX;
  for (size_t i = count; i--; next = copies[i].blocks[0]) {
    go_on_to(copies[i].blocks, size, next);
    if (r->counted && i != leaver)
      ox_take_branch(u->pass, copies[i].branch, &ox_mir_branch, r->exit.inside);
  }
  end_entrance(u, r, entrance, next);
  if (!r->full && !remainder)
    go_on_to(blocks, size, entrance);
  if (r->full || leaver < count)
    ox_take_branch(u->pass, r->exit.branch, &ox_mir_branch, r->exit.inside ^ r->full);
  u->any_full |= r->full;
}

// ---- Rounds ----

static void warn(OxContext *ctx, OxLoc loc, const char *why) {
  ox_reportf(ctx, OX_WARNING, loc, "this loop is not unrolled: %s", why);
}

static bool choose(Unroller *u, Request *r) {
  const char *fault = r->copies == 1 ? NULL : plan(u, r);
  if (fault && r->full && !r->counted && r->below_full)
    return false;
  if (fault)
    warn(ox_builder_context(u->b), r->loc, fault);
  // A count of 1 forbids unrolling, which LLVM must hear too.
  if (fault || r->full || r->copies > 1)
    drop_hints(u, r->loop);
  return !fault && (r->full || r->copies > 1);
}

static bool unroll_region(void *data, OxRegion *region) {
  Unroller *u = data;
  u->tree = ox_pass_dom_tree(u->pass, region);
  u->loops = ox_loops_create(u->arena, u->tree);
  size_t count, chosen = 0;
  Request *requests = read_hints(u, region, &count);
  size_t *families = OX_NEW(u->arena, size_t, count + 1);
  Request **order = OX_NEW(u->arena, Request *, count);
  u->families.count = 0;
  for (size_t i = count; i--;) {
    Request *r = &requests[i];
    if (r->hinted && !r->waits && choose(u, r)) {
      note_values(u, r->loop);
      order[chosen++] = r;
      families[chosen] = u->families.count;
      r->waits = true;
    }
    if (r->waits && ox_loop_parent(r->loop))
      requests[ox_loop_index(ox_loop_parent(r->loop))].waits = true;
  }
  if (!chosen)
    return false;
  for (size_t i = 0; i < chosen; i++)
    unroll(u, order[i], families[i], families[i + 1]);
  ox_pass_invalidate(u->pass);
  const OxDomTree *tree = ox_pass_dom_tree(u->pass, region);
  OxFrontiers *frontiers = ox_frontiers_create(u->arena, tree);
  for (size_t i = 0; i < u->families.count; i++)
    ox_repair_uses(u->arena, tree, frontiers, u->families.items[i].items,
                   u->families.items[i].count);
  ox_erase_unreachable(tree, region);
  ox_pass_invalidate(u->pass);
  return true;
}

static bool asks_for_copies(const OxOp *op) { return hint_on(op) && ox_attr_int(hint_on(op)) != 1; }

static void give_up(OxOp *op, const char *why) {
  if (why)
    warn(ox_op_context(op), ox_op_loc(op), why);
  ox_op_set_attr(op, "unroll", NULL);
}

// Says whether the region has a loop with a hint, and warns of the hints that are on no loop.
static bool check_hints(void *data, OxRegion *region) {
  Unroller *u = data;
  bool any = false;
  u->loops = NULL;
  OX_EACH_BLOCK(block, region) {
    OxOp *op = ox_block_last(block);
    if (!asks_for_copies(op))
      continue;
    if (!u->loops)
      u->loops = ox_loops_create(u->arena, u->tree = ox_pass_dom_tree(u->pass, region));
    if (!hinted_loop(u, op) && ox_dom_index(u->tree, block) != UINT32_MAX)
      give_up(op, "the branch does not lead to the header of a loop with a single entry");
    any = true;
  }
  return any;
}

// What the copies of an inner loop leave behind would be copied again with each loop around it.
static void tidy(OxPass *pass, OxOp *root) {
  ox_erase_dead(pass, root);
  ox_simplify_cfg(pass, root, &(bool){false});
  ox_merge_equal_ops(pass, root);
}

bool ox_unroll(OxPass *pass, OxOp *root) {
  Unroller u = {pass, ox_pass_arena(pass), ox_pass_builder(pass), .budget = FREE_GROWTH,
                .any_full = true};
  if (!ox_each_region(root, check_hints, &u))
    return ox_pass_end(pass, false);
  OX_WALK(op, root)
    u.budget += GROWTH_PER_OP;
  bool more = true;
  for (size_t round = 0; more && round < MAX_ROUNDS; round++) {
    if (u.any_full)
      ox_propagate_constants(pass, root);
    if (u.any_full && round)
      tidy(pass, root);
    u.any_full = false;
    more = ox_each_region(root, unroll_region, &u);
  }
  // Any other hint that is left was on a loop that turned out never to go round.
  OX_WALK(op, root)
    if (asks_for_copies(op))
      give_up(op, more ? "it is nested in too many loops that are unrolled" : NULL);
  ox_erase_dead(pass, root);
  ox_simplify_cfg(pass, root, &more);
  ox_erase_unreachable_blocks(pass, root);
  return true;
}
