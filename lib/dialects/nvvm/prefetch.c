// --prefetch-blocks: in a kernel whose threads each load a few bytes and end, the GPU cannot hold
// enough threads to keep its memory busy. So each thread also asks the L2 cache for what the same
// thread of a later block will load. That block's tests are repeated first, so an address is asked
// for only if the launch will load it or trap.
#include "dialects/llvm/optimise/hooks.h"
#include "dialects/llvm/optimise/passes.h"
#include "dialects/nvvm/rows.h"
#include "passes/generic.h"

enum {
  AHEAD_LOG = 21,  // of the bytes ahead. Four times as many push each other out of an H100's cache.
  LEAST_LOG = 4,   // of how many times that a launch must read. Less may be in the cache already.
  MOST_BYTES = 12, // for each thread. With more, enough are in flight anyway.
  MOST_STREAMS = 3,
  MOST_TESTS = 8,
  MOST_OPS = 512, // in the kernel, which bounds the recursion
  UNKNOWN = INT32_MIN,
};

// What a value depends on.
enum { ON_X = 1, ON_Y = 2, OPAQUE = 4 };

typedef struct Fact {
  unsigned needs;
  int64_t stride; // what it gains from one thread to the next along x
  OxValue *unit;  // if set, that holds only where this is 1, as a memref's stride mostly is
  OxValue *later; // the same in the later block
} Fact;

typedef struct Planner {
  OxBuilder *b;
  OxLlvmLayout *layout;
  Fact *facts;
  unsigned axis;
  OxValue *block; // the later one's index on that axis
} Planner;

static Fact *fact_of(const Planner *p, const OxValue *value) {
  return &p->facts[ox_value_id(value)];
}

static bool reads(const OxOp *op, const char *name) {
  const char *own = ox_after(ox_op_name(op), "nvvm.read.ptx.sreg.");
  return own && strcmp(own, name) == 0;
}

// MLIR's lowering packs a memref's arguments into a struct, and unpacks them again.
static OxValue *unpacked(OxValue *value) {
  OxOp *op = ox_value_op(value);
  OxValue *member =
      ox_llvm_op(op) == OX_LLVM_EXTRACTVALUE ? ox_llvm_fold_extractvalue(op, NULL).value : NULL;
  return member ? member : value;
}

static OxValue *array_of(OxValue *address) { return unpacked(ox_origin_of(address)); }

// ---- What values depend on ----

static int64_t times(int64_t stride, int64_t factor) {
  bool fits = (uint64_t)stride <= MOST_BYTES && (uint64_t)factor <= MOST_BYTES;
  return fits || !stride ? stride * factor : UNKNOWN;
}

static int64_t stride_of(const Planner *p, const OxOp *op) {
  int64_t strides[3] = {0}, number = -1;
  bool varies = false;
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    varies |= (strides[OX_MIN(i, 2U)] = fact_of(p, ox_op_operand(op, i))->stride) != 0;
  if (!varies)
    return reads(op, "tid.x");
  switch (ox_llvm_op(op)) {
  case OX_LLVM_GEP:
    if (strides[1] && ox_attr_int_at(ox_get(op, "rawConstantIndices"), 0) != OX_LLVM_DYNAMIC_INDEX)
      return UNKNOWN;
    strides[1] = times(strides[1], (int64_t)ox_llvm_size(p->layout, ox_get_type(op, "elem_type")));
    return strides[2] || (strides[0] && strides[1]) ? UNKNOWN : strides[0] + strides[1];
  case OX_LLVM_ADD:
  case OX_LLVM_OR:
    return strides[0] && strides[1] ? UNKNOWN : strides[0] + strides[1];
  case OX_LLVM_SUB:
    return strides[1] ? UNKNOWN : strides[0];
  case OX_LLVM_MUL:
  case OX_LLVM_SHL:
    ox_llvm_is_number(ox_op_operand(op, 1), &number);
    return times(strides[1] ? UNKNOWN : strides[0],
                 ox_llvm_op(op) == OX_LLVM_MUL || (uint64_t)number > 8 ? number : 1 << number);
  case OX_LLVM_SELECT:
    return strides[1] == strides[2] ? strides[1] : UNKNOWN;
  case OX_LLVM_ZEXT:
  case OX_LLVM_SEXT:
  case OX_LLVM_TRUNC:
  case OX_LLVM_FREEZE:
  case OX_LLVM_ADDRSPACECAST:
    return strides[0];
  default:
    return UNKNOWN;
  }
}

static void learn(const Planner *p, OxOp *op) {
  Fact fact = {reads(op, "ctaid.x") ? ON_X : reads(op, "ctaid.y") ? ON_Y : 0, stride_of(p, op)};
  for (size_t i = 0; i < ox_op_operand_count(op); i++) {
    const Fact *operand = fact_of(p, ox_op_operand(op, i));
    fact.needs |= operand->needs;
    fact.unit = operand->unit ? operand->unit : fact.unit;
  }
  OxValue *factor = ox_llvm_op(op) == OX_LLVM_MUL ? unpacked(ox_op_operand(op, 1)) : NULL;
  if (factor && fact.stride == UNKNOWN && !fact.unit && !ox_value_op(factor) &&
      !fact_of(p, factor)->needs) {
    fact.stride = fact_of(p, ox_op_operand(op, 0))->stride;
    fact.unit = factor;
  }
  if (ox_op_effects(op) != OX_PURE || (!ox_llvm_op(op) && strstr(ox_op_name(op), "cluster")))
    fact.needs |= OPAQUE;
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    *fact_of(p, ox_op_result(op, i)) = fact;
}

// Whether each thread is soon done: it has no loop, call or barrier. It also fills in the facts.
static bool is_brief(const Planner *p, const OxDomTree *tree) {
  size_t count = 0;
  for (size_t i = 0; i < ox_dom_count(tree); i++) {
    const OxBlock *block = ox_dom_block_at(tree, i);
    OX_EACH_EDGE(edge, block)
      if (ox_dominates(tree, block, ox_op_block(ox_edge_op(edge))))
        return false;
    for (size_t k = 0; i && k < ox_block_arg_count(block); k++)
      fact_of(p, ox_block_arg(block, k))->needs = OPAQUE;
    bool fails = ox_llvm_op(ox_block_last(block)) == OX_LLVM_UNREACHABLE;
    for (OxOp *op = fails ? NULL : ox_block_first(block); op; op = ox_op_next(op)) {
      bool is_maths = ox_starts_with(ox_called_name(op), "__nv_");
      if (++count > MOST_OPS || ox_op_region_count(op) ||
          (!is_maths &&
           (*ox_called_name(op) || ox_op_effects(op) & (OX_SIDE_EFFECT | OX_CONVERGENT))))
        return false;
      learn(p, op);
    }
  }
  return true;
}

// ---- The later block's values ----

static OxValue *later(const Planner *p, OxValue *value) {
  Fact *fact = fact_of(p, value);
  OxOp *op = ox_value_op(value);
  if (!(fact->needs & p->axis) || !ox_op_operand_count(op))
    return fact->needs & p->axis ? p->block : value;
  if (!fact->later) {
    OxOp *copy = ox_op_clone(op, NULL);
    for (size_t i = 0; i < ox_op_operand_count(op); i++)
      ox_op_set_operand(copy, i, later(p, ox_op_operand(op, i)));
    fact->later = ox_op_result(ox_insert(p->b, copy), ox_value_index(value));
  }
  return fact->later;
}

// The edges that decide whether a thread comes to the block, but for those whose other way traps.
// False if not all of that is known.
static bool find_tests(const Planner *p, const OxBlock *block, const OxEdge **tests) {
  size_t count = 0;
  for (const OxEdge *edge; (edge = ox_block_first_edge(block));
       block = ox_op_block(ox_edge_op(edge))) {
    const OxOp *branch = ox_edge_op(edge);
    if (ox_edge_next(edge) ||
        (ox_llvm_op(branch) != OX_LLVM_BR && ox_llvm_op(branch) != OX_LLVM_COND_BR))
      return false;
    if (ox_llvm_op(branch) == OX_LLVM_BR ||
        ox_llvm_op(ox_block_last(ox_op_successor(branch, !ox_edge_index(edge)))) ==
            OX_LLVM_UNREACHABLE)
      continue;
    if (count == MOST_TESTS || fact_of(p, ox_op_operand(branch, 0))->needs & OPAQUE)
      return false;
    tests[count++] = edge;
  }
  return true;
}

static OxValue *read_register(OxBuilder *b, const char *name) {
  return ox_make(b, name, ox_iN(b, 32), NULL, 0);
}

// The threads in a block, if the kernel fixes that; else 0.
static int64_t fixed_threads(const OxOp *kernel) {
  const OxAttr *fixed = ox_op_attr(kernel, "nvvm.reqntid");
  int64_t threads = fixed != NULL;
  for (size_t i = 0; i < ox_attr_count(fixed); i++)
    threads *= ox_attr_int_at(fixed, i);
  return threads;
}

// Multiplies or divides by each size that counts the threads in a step along the axis, but for
// those that are fixed. The divisors are rounded down to powers of two, so that this takes no
// division.
static OxValue *scale(const Planner *p, OxValue *value, bool is_fixed, bool divides) {
  const char *sizes[] = {is_fixed ? NULL : "nvvm.read.ptx.sreg.ntid.x",
                         is_fixed || p->axis == ON_X ? NULL : "nvvm.read.ptx.sreg.ntid.y",
                         p->axis == ON_X ? NULL : "nvvm.read.ptx.sreg.nctaid.x"};
  for (size_t i = 0; i < OX_COUNT(sizes); i++) {
    OxValue *size = sizes[i] ? read_register(p->b, sizes[i]) : NULL;
    if (size && divides)
      value = ox_formula(p->b, "lshr(a, xor(b, 31))", NULL,
                         OX_VALUES(value, ox_make_total(p->b, "llvm.intr.ctlz", size)));
    else if (size)
      value = ox_make2(p->b, "llvm.mul", value, size);
  }
  return value;
}

// Goes on in a new block if the condition holds, and else in `after`.
static void only_if(OxBuilder *b, OxValue *condition, OxBlock *after) {
  OxBlock *next = ox_make_block(b, after, NULL);
  ox_make_cond_br(b, condition, next, after, NULL);
  ox_builder_set_point(b, next, NULL);
}

// Gives whether the grid is large, and has the later block. A small one may go to `after` at once.
static OxValue *find_block(Planner *p, const OxOp *kernel, int64_t bytes, OxBlock *after) {
  OxBuilder *b = p->b;
  bool is_x = p->axis == ON_X;
  int64_t threads = fixed_threads(kernel);
  int64_t steps = OX_MAX((1 << AHEAD_LOG) / bytes / OX_MAX(threads, 1), 1);
  OxValue *blocks =
      read_register(b, is_x ? "nvvm.read.ptx.sreg.nctaid.x" : "nvvm.read.ptx.sreg.nctaid.y");
  if (!threads) // then the rest takes many instructions
    only_if(b,
            ox_make_compare(b, OX_LLVM_UGT, scale(p, blocks, false, false),
                            ox_make_int(b, ox_iN(b, 32), steps << LEAST_LOG)),
            after);
  OxValue *ahead = scale(p, ox_make_int(b, ox_iN(b, 32), steps), threads, true);
  ahead = ox_formula(b, "umax(a, 1)", NULL, &ahead, 1);
  OxValue *own =
      read_register(b, is_x ? "nvvm.read.ptx.sreg.ctaid.x" : "nvvm.read.ptx.sreg.ctaid.y");
  p->block = ox_make2(b, "llvm.add", own, ahead);
  return ox_formula(b, "ult(umax(a, shl(b, c)), d)", NULL,
                    OX_VALUES(p->block, ahead, ox_make_int(b, ox_iN(b, 32), LEAST_LOG), blocks));
}

// The loads of one block that walk through memory with the threads, one for each array.
typedef struct Streams {
  OxValue *addresses[MOST_STREAMS];
  size_t count;
  int64_t bytes;
  unsigned needs;
  OxOp *last;
} Streams;

// A generic pointer counts if it comes from an argument of the kernel.
static bool is_global(OxValue *address) {
  const OxValue *origin = array_of(address);
  unsigned space = ox_llvm_address_space(ox_value_type(origin));
  return space == OX_GLOBAL || (space == OX_GENERIC && !ox_value_op(origin) &&
                                !ox_arg_attr(ox_block_parent(ox_value_block(origin)),
                                             ox_value_index(origin), "llvm.byval"));
}

static Streams find_streams(const Planner *p, const OxBlock *block) {
  Streams s = {0};
  OX_EACH_OP(op, block) {
    if (ox_llvm_op(op) != OX_LLVM_LOAD || !ox_is_plain_access(op))
      continue;
    OxValue *address = ox_op_operand(op, 0);
    const Fact *fact = fact_of(p, address);
    bool is_new = fact->needs && fact->needs < OPAQUE && fact->stride > 0 && is_global(address);
    for (size_t i = 0; i < s.count; i++)
      is_new &= array_of(address) != array_of(s.addresses[i]);
    s.last = is_new || s.count ? op : NULL;
    if (!is_new)
      continue;
    if (s.count == MOST_STREAMS || (s.bytes += fact->stride) > MOST_BYTES)
      return (Streams){.count = 1};
    s.addresses[s.count++] = address;
    s.needs |= fact->needs;
  }
  return s;
}

static void prefetch(Planner *p, const OxOp *kernel, const Streams *s, const OxEdge **tests) {
  OxBuilder *b = p->b;
  ox_builder_set_loc(b, ox_op_loc(s->last));
  p->axis = s->needs & ON_Y ? ON_Y : ON_X;
  OxBlock *after = ox_make_cut(b, ox_op_next(s->last));
  only_if(b, find_block(p, kernel, s->bytes, after), after);
  OxValue *wanted = ox_make_int(b, ox_iN(b, 1), 1);
  for (; *tests; tests++)
    wanted =
        ox_formula(b, ox_edge_index(*tests) ? "and(a, xor(freeze(b), 1))" : "and(a, freeze(b))",
                   NULL, OX_VALUES(wanted, later(p, ox_op_operand(ox_edge_op(*tests), 0))));
  for (size_t i = 0; i < s->count; i++)
    if (fact_of(p, s->addresses[i])->unit)
      wanted = ox_formula(b, "and(b, eq(a, 1))", NULL,
                          OX_VALUES(fact_of(p, s->addresses[i])->unit, wanted));
  only_if(b, wanted, after);
  for (size_t i = 0; i < s->count; i++) {
    if (!(fact_of(p, s->addresses[i])->needs & p->axis))
      continue;
    OxValue *address = ox_make_as(b, later(p, s->addresses[i]), ox_ptr_in(b, OX_GLOBAL));
    ox_begin(b, "nvvm.prefetch");
    ox_add_operand(b, address);
    ox_set(b, "cacheLevel",
           ox_enum_attr_named(ox_op_context(kernel), "nvvm.prefetch_cache_level", "L2"));
    ox_finish(b);
  }
  ox_make_br(b, after, NULL, 0);
}

static bool run(OxPass *pass, OxOp *kernel) {
  if (!ox_is_llvm_definition(kernel) || !ox_is_kernel(kernel))
    return ox_pass_end(pass, false);
  OxArena *arena = ox_pass_arena(pass);
  const OxDomTree *tree = ox_pass_dom_tree(pass, ox_op_region(kernel, 0));
  Planner p = {ox_pass_builder(pass), ox_llvm_layout_create(arena, kernel),
               OX_NEW(arena, Fact, ox_number_values(kernel))};
  Streams s = {0};
  for (size_t i = p.layout && is_brief(&p, tree) ? 0 : SIZE_MAX; i < ox_dom_count(tree) && !s.count;
       i++)
    if (ox_llvm_op(ox_block_last(ox_dom_block_at(tree, i))) != OX_LLVM_UNREACHABLE)
      s = find_streams(&p, ox_dom_block_at(tree, i));
  const OxEdge *tests[MOST_TESTS + 1] = {0};
  if (!s.last || !find_tests(&p, ox_op_block(s.last), tests))
    return p.layout && ox_pass_end(pass, false);
  prefetch(&p, kernel, &s, tests);
  return true;
}

const OxPassDef ox_nvvm_prefetch_pass = {
    sizeof(OxPassDef), "prefetch-blocks",
    "Makes the threads of a brief kernel prefetch what a later block will load.",
    .per_function = true, .run = run};
