// Skips threads that have nothing to do between two stops.
//
// In `if (threadIdx.x < n) work(); __syncthreads();`, all that follows the first thread that fails
// the test fails it too. If such a thread only computes what is the same for its whole row, the
// rest of the row need not run: they get copies of what it leaves for after the next stop. Whether
// the values that they kept are the same is tested when the kernel runs, so no flow needs to be
// uniform.
#include "runtime/cpu/compile/guards.h"

enum { MOST_BLOCKS = 24, MOST_OPS = 400, MOST_STEPS = 500 };

// What an idle thread may run after one stop.
typedef struct Path {
  const OxValues *v;
  OxOp *test;       // the branch that tells idle threads from others
  size_t idle_side; // its successor for them
  OxBlocks head;    // from the stop to the test
  OxBlocks blocks;  // after the test
  OxOps kept;       // loads of the values that it reads from the rows
  OxOps stores;     // to the rows
  OxOps tests;      // later ones of the index
  OxBranches busy;  // the edges on which a thread stops being idle
  size_t steps;
} Path;

static bool has_block(const OxBlocks *blocks, const OxBlock *block) {
  for (size_t i = 0; i < blocks->count; i++)
    if (blocks->items[i] == block)
      return true;
  return false;
}

static void add_once(OxUnit *u, OxOps *ops, OxOp *op) {
  for (size_t i = 0; i < ops->count; i++)
    if (ops->items[i] == op)
      return;
  OX_PUSH(u->arena, *ops, op);
}

// The type of the item in a row that the op loads or stores, or NULL.
static OxType *item_of(const OxValues *v, const OxOp *op) {
  bool stores = ox_llvm_op(op) == OX_LLVM_STORE;
  if (!stores && ox_llvm_op(op) != OX_LLVM_LOAD)
    return NULL;
  OxValue *address = ox_op_operand(op, stores);
  OxType *type = stores ? ox_op_operand_type(op, 0) : ox_op_result_type(op, 0);
  OxType *stride = ox_llvm_array_type(v->u->ctx, v->u->i8, ox_llvm_size(v->u->layout, type));
  return ox_facts(v, address)->anchor == OX_ANCHOR_ROWS &&
                 ox_llvm_op(ox_value_op(address)) == OX_LLVM_GEP &&
                 ox_get_type(ox_value_op(address), "elem_type") == stride
             ? type
             : NULL;
}

// ---- Values ----

static bool is_index_field(int64_t field) {
  return field == offsetof(OxCpuThread, tid[0]) || field == offsetof(OxCpuThread, index);
}

static bool is_fixed_load(const OxValues *v, const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_LOAD &&
         (ox_facts(v, ox_op_operand(op, 0))->anchor == OX_ANCHOR_ARGS ||
          (uint64_t)ox_loaded_field(v, op) < offsetof(OxCpuThread, data_top));
}

static bool computes(const OxOp *op) {
  return ox_llvm_op(op) != OX_LLVM_ALLOCA &&
         (ox_op_has_trait(op, OX_PURE) ||
          (ox_llvm_op(op) >= OX_LLVM_ADD && ox_llvm_op(op) <= OX_LLVM_FREEZE));
}

// Whether idle threads of one row may have different values, though they kept the same.
// NOLINTNEXTLINE(misc-no-recursion): it counts its steps
static bool varies(Path *p, OxValue *value) {
  OxOp *op = ox_value_op(value);
  OxBlock *block = ox_value_block(value);
  if (++p->steps > MOST_STEPS)
    return true;
  if (!op) {
    for (OxEdge *in = ox_block_first_edge(block); in; in = ox_edge_next(in)) {
      OxOp *branch = ox_edge_op(in);
      bool is_taken = branch == p->test ? ox_edge_index(in) == p->idle_side
                                        : has_block(&p->blocks, ox_op_block(branch)) ||
                                              has_block(&p->head, ox_op_block(branch));
      if (is_taken && varies(p, ox_passed_value(in, value)))
        return true;
    }
    return false;
  }
  if (item_of(p->v, op) && has_block(&p->head, block)) {
    add_once(p->v->u, &p->kept, op);
    return false;
  }
  if (ox_llvm_op(op) == OX_LLVM_LOAD)
    return !is_fixed_load(p->v, op) || is_index_field(ox_loaded_field(p->v, op)) ||
           varies(p, ox_op_operand(op, 0));
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    if (varies(p, ox_op_operand(op, i)))
      return true;
  return !computes(op);
}

static bool is_index(const OxValues *v, const OxValue *value) {
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = ox_llvm_op(op);
  if (code == OX_LLVM_ZEXT || code == OX_LLVM_SEXT)
    op = ox_value_op(ox_op_operand(op, 0));
  return is_index_field(ox_loaded_field(v, op));
}

// The successor that a branch has for all higher indices once it has it for one, or -1.
static int high_side(Path *p, const OxOp *branch) {
  if (ox_llvm_op(branch) != OX_LLVM_COND_BR)
    return -1;
  const OxOp *test = ox_value_op(ox_op_operand(branch, 0));
  bool negated =
      ox_llvm_op(test) == OX_LLVM_XOR && ox_facts(p->v, ox_op_operand(test, 1))->high < 0;
  test = negated ? ox_value_op(ox_op_operand(test, 0)) : test;
  if (ox_llvm_op(test) != OX_LLVM_ICMP)
    return -1;
  bool swapped = !is_index(p->v, ox_op_operand(test, 0));
  OxValue *bound = ox_op_operand(test, !swapped);
  int64_t predicate = ox_get_int(test, "predicate");
  if (!is_index(p->v, ox_op_operand(test, swapped)) || varies(p, bound))
    return -1;
  if (predicate <= OX_LLVM_NE)
    return ox_facts(p->v, bound)->high <= 0 ? (predicate == OX_LLVM_EQ) != negated : -1;
  bool is_less = (predicate - OX_LLVM_SLT) % 4 < 2;
  return (is_less != swapped) != negated;
}

// ---- Paths ----

static bool is_quiet(const OxValues *v, const OxBlock *block, bool may_store) {
  size_t count = 0;
  const OxOp *op = ox_block_first(block);
  for (; ox_op_next(op); op = ox_op_next(op))
    if (++count > MOST_OPS || !(computes(op) || is_fixed_load(v, op) ||
                                (item_of(v, op) && (may_store || ox_llvm_op(op) == OX_LLVM_LOAD))))
      return false;
  return ox_llvm_op(op) >= OX_LLVM_RETURN && ox_llvm_op(op) <= OX_LLVM_COND_BR;
}

static bool find_test(Path *p, OxBlock *block) {
  while (p->head.count < MOST_BLOCKS && is_quiet(p->v, block, false) &&
         !ox_edge_next(ox_block_first_edge(block))) {
    OX_PUSH(p->v->u->arena, p->head, block);
    p->test = ox_block_last(block);
    if (ox_llvm_op(p->test) != OX_LLVM_BR) {
      int side = high_side(p, p->test);
      p->idle_side = (size_t)side;
      return side >= 0;
    }
    block = ox_op_successor(p->test, 0);
  }
  return false;
}

static void reach(Path *p, OxBranch edge) {
  OxBlock *block = ox_op_successor(edge.branch, edge.index);
  if (has_block(&p->blocks, block))
    return;
  if (p->blocks.count < MOST_BLOCKS && is_quiet(p->v, block, true))
    OX_PUSH(p->v->u->arena, p->blocks, block);
  else
    OX_PUSH(p->v->u->arena, p->busy, edge);
}

static bool is_alike(Path *p, OxBlock *block) {
  OxOp *end = ox_block_last(block);
  for (OxOp *op = ox_block_first(block); op != end; op = ox_op_next(op))
    if (ox_llvm_op(op) == OX_LLVM_STORE && varies(p, ox_op_operand(op, 0)))
      return false;
  bool tests_index = false;
  for (size_t i = 0; i < p->tests.count; i++)
    tests_index |= p->tests.items[i] == end;
  return ox_llvm_op(end) == OX_LLVM_BR ||
         (tests_index ? high_side(p, end) >= 0 : !varies(p, ox_op_operand(end, 0)));
}

// False if no idle thread gets to its next stop.
static bool follow(Path *p) {
  OxArena *arena = p->v->u->arena;
  bool returns = false;
  reach(p, (OxBranch){p->test, p->idle_side});
  for (size_t i = 0; i < p->blocks.count; i++) {
    OxOp *end = ox_block_last(p->blocks.items[i]);
    p->steps = 0;
    int side = high_side(p, end);
    if (side >= 0)
      OX_PUSH(arena, p->tests, end);
    for (size_t k = 0; k < ox_op_successor_count(end); k++)
      if (side < 0 || k == (size_t)side)
        reach(p, (OxBranch){end, k});
      else
        OX_PUSH(arena, p->busy, (OxBranch){end, k});
  }
  // Each block is judged with all the ways into it known.
  for (size_t i = 0; i < p->blocks.count; i++) {
    OxBlock *block = p->blocks.items[i];
    p->steps = 0;
    if (!is_alike(p, block))
      return false;
    returns |= ox_llvm_op(ox_block_last(block)) == OX_LLVM_RETURN;
    for (OxOp *op = ox_block_first(block); op; op = ox_op_next(op))
      if (ox_llvm_op(op) == OX_LLVM_STORE)
        OX_PUSH(arena, p->stores, op);
  }
  return returns;
}

// ---- The rewrite ----

// Has the executor work on the item that an op accesses, and the `count` after it.
static OxValue *call_on_items(OxUnit *u, const char *name, OxOp *access, OxValue *count) {
  bool stores = ox_llvm_op(access) == OX_LLVM_STORE;
  OxType *type = stores ? ox_op_operand_type(access, 0) : ox_op_result_type(access, 0);
  OxValue *size = ox_make_int(u->b, u->i32, (int64_t)ox_llvm_size(u->layout, type));
  return ox_make_host(u, name, false, u->i32,
                      OX_VALUES(ox_op_operand(access, stores), size, count));
}

static void begin_skipping(OxUnit *u, const Path *p) {
  ox_builder_before(u->b, ox_make_edge_block(u, (OxBranch){p->test, p->idle_side}));
  OxValue *count = ox_make_load(u->b, u->i32, OX_PLACE(u, others));
  for (size_t i = 0; i < p->kept.count; i++)
    count = call_on_items(u, "count_alike", p->kept.items[i], count);
  ox_make_store(u->b, count, OX_PLACE(u, skipped));
}

// Paths may share edges. Ending another's skipping there does no harm.
static void end_skipping(OxUnit *u, const Path *p) {
  for (size_t i = 0; i < p->busy.count; i++) {
    ox_builder_before(u->b, ox_make_edge_block(u, p->busy.items[i]));
    ox_make_store(u->b, ox_make_int(u->b, u->i32, 0), OX_PLACE(u, skipped));
  }
}

static void copy_to_skipped(OxUnit *u, OxOp *store) {
  ox_builder_after(u->b, store);
  OxValue *count = ox_make_load(u->b, u->i32, OX_PLACE(u, skipped));
  OxValue *none = ox_formula(u->b, "eq(a, 0)", u->i1, &count, 1);
  ox_make_unless(u, ox_builder_point(u->b), none, false);
  call_on_items(u, "spread", store, count);
}

void ox_cpu_skip_idle(OxUnit *u) {
  if (u->one_loop || !u->stops.count)
    return;
  u->function = u->step;
  ox_run_unverified(u->step, "mem2reg");
  OxValues v = ox_analyse_values(u);
  OxOp *dispatch = ox_block_last(ox_op_body(u->step));
  Path *paths = OX_NEW(u->arena, Path, u->stops.count);
  for (size_t i = 0; i < u->stops.count; i++) {
    paths[i].v = &v;
    u->stops.items[i].skips =
        find_test(&paths[i], ox_op_successor(dispatch, i + 1)) && follow(&paths[i]);
  }
  for (size_t i = 0; i < u->stops.count; i++)
    if (u->stops.items[i].skips)
      end_skipping(u, &paths[i]);
  OxMap *done = ox_map_create(u->arena);
  for (size_t i = 0; i < u->stops.count; i++) {
    if (!u->stops.items[i].skips)
      continue;
    begin_skipping(u, &paths[i]);
    for (size_t k = 0; k < paths[i].stores.count; k++) {
      OxOp *store = paths[i].stores.items[k];
      if (!ox_map_get(done, store) && ox_map_set(done, store, store))
        copy_to_skipped(u, store);
    }
  }
}
