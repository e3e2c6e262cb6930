// Brings all the places where a thread may have to wait into the step function, by inlining, and
// makes a stop of the end of each round of a loop that polls memory.
#include "dialects/nvvm/compute.h"
#include "ir/pass.h"
#include "runtime/cpu/compile/unit.h"

enum { MOST_INLINED_OPS = 1 << 21, MOST_CALL_SITES = 32 };

#define EACH_OP_IN(op, root)                                                                       \
  for (OxOp * (op) = ox_walk_next(root, root); op; (op) = ox_walk_next(root, op))

// ---- Inlining ----

// Marks the functions that stop or poll, themselves or through direct calls.
static OxMap *find_waiters(OxUnit *u) {
  OxMap *waiters = ox_map_create(u->arena), *callers = ox_map_create(u->arena);
  OxOps pending = {0};
  for (size_t i = 0; i < u->functions.count; i++)
    ox_map_set(callers, u->functions.items[i], OX_NEW(u->arena, OxOps, 1));
  for (size_t i = 0; i < u->functions.count; i++) {
    OxOp *function = u->functions.items[i];
    EACH_OP_IN(op, function) {
      OxOps *list = ox_callee(u, op) ? ox_map_get(callers, ox_callee(u, op)) : NULL;
      if (list)
        OX_PUSH(u->arena, *list, function);
      if (ox_cpu_stops(op) || ox_cpu_polls(op))
        OX_PUSH(u->arena, pending, function);
    }
  }
  while (pending.count) {
    OxOp *function = pending.items[--pending.count];
    const OxOps *list = ox_map_get(callers, function);
    for (size_t i = 0; !ox_map_get(waiters, function) && i < list->count; i++)
      OX_PUSH(u->arena, pending, list->items[i]);
    ox_map_set(waiters, function, function);
  }
  return waiters;
}

typedef struct Call {
  OxOp *op, *callee;
  const struct Call *within;
  unsigned depth;
} Call;

typedef struct Inliner {
  OxUnit *u;
  OxMap *waiters;
  OX_VEC(Call *) calls;
  size_t copied;
} Inliner;

// Checks and guards learn what an address is based on, and which call went wrong, only within a
// function.
static bool helps_checks(const Inliner *in, OxOp *callee) {
  enum { MOST_OPS = 100, BUDGET = 20000 };
  size_t count = 0;
  if (in->copied > BUDGET)
    return false;
  EACH_OP_IN(op, callee)
  if (++count > MOST_OPS ||
      (ox_llvm_op(op) == OX_LLVM_ALLOCA &&
       (ox_op_block(op) != ox_op_body(callee) || !ox_value_constant(ox_op_operand(op, 0)))))
    return false;
  return true;
}

static void queue(Inliner *in, OxOp *op, const Call *within) {
  OxOp *callee = ox_callee(in->u, op);
  if (!callee || (within && !ox_map_get(in->waiters, callee) && !helps_checks(in, callee)))
    return;
  for (const Call *outer = within; outer; outer = outer->within)
    if (outer->callee == callee)
      return;
  Call *call = OX_NEW(in->u->arena, Call, 1);
  *call = (Call){op, callee, within, within ? within->depth + 1 : 0};
  OX_PUSH(in->u->arena, in->calls, call);
}

static void hoist_alloca(OxUnit *u, OxOp *op) {
  OxAttr *count = ox_value_constant(ox_op_operand(op, 0));
  if (!count)
    return;
  ox_op_move(op, ox_op_body(u->step), ox_block_last(ox_op_body(u->step)));
  ox_builder_before(u->b, op);
  ox_op_set_operand(op, 0, ox_make_int(u->b, u->i64, ox_attr_int(count)));
}

static void adopt(Inliner *in, const Call *call, OxBlock *block, OxBlock *after, bool is_entry) {
  OxUnit *u = in->u;
  for (OxOp *op = ox_block_first(block), *next; op; op = next) {
    next = ox_op_next(op);
    in->copied++;
    if (call->depth && call->depth < MOST_CALL_SITES &&
        (!ox_op_has_trait(op, OX_PURE) || ox_nvvm_divisor(op)))
      ox_op_set_loc(op, ox_loc_call_site(u->ctx, ox_op_loc(op), ox_op_loc(call->op)));
    queue(in, op, call);
    if (is_entry && ox_llvm_op(op) == OX_LLVM_ALLOCA) {
      hoist_alloca(u, op);
    } else if (ox_llvm_op(op) == OX_LLVM_RETURN) {
      ox_builder_before(u->b, op);
      ox_begin(u->b, "llvm.br");
      ox_add_successor(u->b, after, (OxValue *[]){ox_op_operand(op, 0)}, ox_block_arg_count(after));
      ox_finish(u->b);
      ox_erase_op(u->b, op);
    }
  }
}

static void inline_call(Inliner *in, const Call *call) {
  OxUnit *u = in->u;
  OxArena *scratch = ox_arena_create(u->ctx);
  OxMap *map = ox_map_create(scratch);
  OxBlock *entry = ox_op_body(call->callee), *after = ox_make_cut(u->b, call->op);
  OxBlocks blocks = {0};
  for (OxBlock *block = entry; block; block = ox_block_next(block))
    OX_PUSH(scratch, blocks, block);
  for (size_t i = 0; i < ox_block_arg_count(entry); i++)
    ox_map_set(map, ox_block_arg(entry, i), ox_op_operand(call->op, i));
  ox_clone_blocks(blocks.items, blocks.count, ox_op_region(u->step, 0), after, map);
  ox_make_br(u->b, ox_map_get(map, entry), NULL, 0);
  if (ox_op_result_count(call->op))
    ox_value_replace_uses(ox_op_result(call->op, 0),
                          ox_block_add_arg(after, ox_op_result_type(call->op, 0), OX_UNKNOWN_LOC));
  for (size_t i = 0; i < blocks.count; i++)
    adopt(in, call, ox_map_get(map, blocks.items[i]), after, !i);
  // With one return, uses may see the value itself, and so what it is based on.
  OxEdge *only = ox_block_first_edge(after);
  if (only && !ox_edge_next(only) && ox_block_arg_count(after)) {
    ox_value_replace_uses(ox_block_arg(after, 0), ox_op_operand(ox_edge_op(only), 0));
    ox_op_set_successor_args(ox_edge_op(only), 0, NULL, 0);
    ox_block_erase_args(after, &(bool){true});
  }
  ox_op_erase(call->op);
  ox_arena_destroy(scratch);
}

// Later calls come first, so that cutting a block moves few ops.
static bool inline_waiters(OxUnit *u) {
  Inliner in = {u, find_waiters(u)};
  EACH_OP_IN(op, u->step)
  queue(&in, op, NULL);
  while (in.calls.count) {
    const Call *call = in.calls.items[--in.calls.count];
    if (in.copied > MOST_INLINED_OPS)
      return ox_cpu_refuse(
          call->op,
          "a kernel that has over two million ops once the functions that synchronise are inlined");
    inline_call(&in, call);
  }
  return true;
}

// Erases the functions that nothing refers to any more.
static void drop_unused(OxUnit *u) {
  OxMap *used = ox_map_create(u->arena);
  OxOps pending = {0};
  OX_PUSH(u->arena, pending, u->step);
  for (size_t i = 0; i < u->globals.count; i++)
    OX_PUSH(u->arena, pending, u->globals.items[i]);
  for (size_t i = 0; i < pending.count; i++)
    EACH_OP_IN(op, pending.items[i]) {
      OxOp *target = ox_llvm_op(op) == OX_LLVM_ADDRESSOF
                         ? ox_symbol_lookup(u->symbols, ox_get(op, "global_name"))
                         : ox_callee(u, op);
      if (ox_llvm_op(target) == OX_LLVM_FUNC && !ox_map_get(used, target) &&
          ox_map_set(used, target, target))
        OX_PUSH(u->arena, pending, target);
    }
  size_t kept = 1;
  for (size_t i = 1; i < u->functions.count; i++)
    if (ox_map_get(used, u->functions.items[i]))
      u->functions.items[kept++] = u->functions.items[i];
    else
      ox_op_erase(u->functions.items[i]);
  u->functions.count = kept;
}

// ---- Spin loops ----

OxBranches ox_find_back_edges(OxUnit *u, OxOp *function) {
  enum { UNSEEN, OPEN, CLOSED };
  uint8_t *state = OX_NEW(u->arena, uint8_t, ox_number_blocks(ox_op_region(function, 0)));
  OxBranches path = {0}, found = {0};
  OX_PUSH(u->arena, path, (OxBranch){ox_block_last(ox_op_body(function))});
  while (path.count) {
    OxBranch edge = path.items[path.count - 1];
    path.items[path.count - 1].index++;
    OxBlock *to = ox_op_successor(edge.branch, edge.index);
    if (!to) {
      state[ox_block_id(ox_op_block(edge.branch))] = CLOSED;
      path.count--;
    } else if (state[ox_block_id(to)] == OPEN) {
      OX_PUSH(u->arena, found, edge);
    } else if (state[ox_block_id(to)] == UNSEEN) {
      state[ox_block_id(to)] = OPEN;
      OX_PUSH(u->arena, path, (OxBranch){ox_block_last(to)});
    }
  }
  return found;
}

// Whether doing the op over and over changes nothing more.
static bool is_idle(OxOp *op) {
  OxValue *written = ox_llvm_op(op) == OX_LLVM_CMPXCHG     ? ox_op_operand(op, 2)
                     : ox_llvm_op(op) == OX_LLVM_ATOMICRMW ? ox_op_operand(op, 1)
                                                           : NULL;
  if (written && !ox_value_constant(written))
    return false;
  if (ox_llvm_op(op) == OX_LLVM_ATOMICRMW) {
    int64_t kind = ox_get_int(op, "bin_op");
    OxAttr *operand = ox_value_constant(ox_op_operand(op, 1));
    return kind == OX_LLVM_RMW_XCHG || kind == OX_LLVM_RMW_OR ||
           (kind == OX_LLVM_RMW_ADD && ox_attr_class(operand) == OX_ATTR_INTEGER &&
            !ox_attr_int(operand));
  }
  return ox_cpu_polls(op) || ox_op_has_trait(op, OX_TERMINATOR) ||
         ox_op_effects(op) & OX_NO_MEMORY_EFFECT || ox_llvm_op(op) == OX_LLVM_LOAD ||
         ox_llvm_op(op) == OX_LLVM_FENCE || ox_op_is(op, "nvvm.nanosleep") ||
         ox_op_is(op, "nvvm.memory.barrier");
}

// Describes the loop that an edge closes, if it polls. `seen` holds `mark` for its blocks
// afterwards.
static OxSite *examine_loop(OxUnit *u, OxBranch edge, const OxBranch **seen, const OxBranch *mark) {
  OxBlock *header = ox_op_successor(edge.branch, edge.index);
  OxBlocks body = {0};
  OX_PUSH(u->arena, body, ox_op_block(edge.branch));
  seen[ox_block_id(body.items[0])] = mark;
  const OxOp *poll = NULL;
  bool idle = !ox_block_arg_count(header);
  for (size_t i = 0; i < body.count; i++) {
    for (OxOp *op = ox_block_first(body.items[i]); op; op = ox_op_next(op)) {
      idle = idle && is_idle(op);
      if (ox_cpu_polls(op) && ox_map_set(u->polls, op, op))
        poll = op;
    }
    for (OxEdge *in = ox_block_first_edge(body.items[i]); in && body.items[i] != header;
         in = ox_edge_next(in)) {
      OxBlock *from = ox_op_block(ox_edge_op(in));
      if (seen[ox_block_id(from)] != mark) {
        seen[ox_block_id(from)] = mark;
        OX_PUSH(u->arena, body, from);
      }
    }
  }
  OxSite *site = poll ? OX_NEW(u->arena, OxSite, 1) : NULL;
  if (site)
    *site = (OxSite){ox_op_loc(poll), ox_llvm_op(poll) ? "memory" : "mbarrier", OX_STOP_SPIN,
                     idle ? OX_SPIN_IDLE : 0};
  return site;
}

OxOp *ox_make_edge_block(OxUnit *u, OxBranch edge) {
  OxBlock *block = ox_block_create(ox_op_region(u->step, 0), NULL);
  size_t first, count = ox_op_successor_args(edge.branch, edge.index, &first);
  OxValue **args = OX_NEW(u->arena, OxValue *, count);
  for (size_t i = 0; i < count; i++)
    args[i] = ox_op_operand(edge.branch, first + i);
  ox_builder_set_point(u->b, block, NULL);
  ox_begin(u->b, "llvm.br");
  ox_add_successor(u->b, ox_op_successor(edge.branch, edge.index), args, count);
  OxOp *onward = ox_finish(u->b);
  ox_op_set_successor_args(edge.branch, edge.index, NULL, 0);
  ox_op_set_successor(edge.branch, edge.index, block);
  return onward;
}

static void stop_in_spin_loops(OxUnit *u) {
  bool polls = false;
  EACH_OP_IN(op, u->step)
  polls |= ox_cpu_polls(op);
  if (!polls)
    return;
  size_t block_count = ox_number_blocks(ox_op_region(u->step, 0));
  OxBranches edges = ox_find_back_edges(u, u->step);
  const OxBranch **seen = OX_NEW(u->arena, const OxBranch *, block_count);
  OxSite **sites = OX_NEW(u->arena, OxSite *, edges.count);
  for (size_t i = 0; i < edges.count; i++)
    sites[i] = examine_loop(u, edges.items[i], seen, &edges.items[i]);
  for (size_t i = 0; i < edges.count; i++)
    if (sites[i])
      ox_make_stop(u, ox_make_edge_block(u, edges.items[i]), *sites[i]);
}

bool ox_cpu_flatten(OxUnit *u) {
  if (!inline_waiters(u))
    return false;
  ox_cpu_drop_guesses(u);
  drop_unused(u);
  OxRegion *body = ox_op_region(u->step, 0);
  ox_erase_unreachable(ox_dom_tree_create(u->arena, body), body);
  // The module lacks the declarations of what it calls until it is rewritten, so it cannot verify.
  bool ok = ox_run_unverified(u->step, "sroa,mem2reg");
  if (ok && u->check)
    ox_cpu_add_tickets(u);
  if (ok)
    stop_in_spin_loops(u);
  return ok;
}
