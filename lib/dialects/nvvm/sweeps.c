// --cache-sweeps: where a block goes over its own part of an array in several loops, as softmax
// does with a row, the later loops are quick only while the L1 cache still has that part. So the
// last loop tells the cache that it is done with what it reads, and the kernel's output stays out
// of it.
#include "dialects/llvm/optimise/passes.h"
#include "dialects/nvvm/rows.h"
#include "passes/generic.h"

enum { MOST_DEPTH = 8, MOST_ARRAYS = 32, WARP = 32 };

// What a kernel does through one of its arguments.
typedef struct Array {
  size_t loads, stores;
  OxOp *last;  // the last of them
  bool is_odd; // it has a use that is no access in a sweep
} Array;

typedef struct Survey {
  const OxDomTree *tree;
  const OxLoops *loops;
} Survey;

static bool follows_block(const OxValue *value, int depth) {
  const OxOp *op = ox_value_op(value);
  if (op && ox_starts_with(ox_op_name(op), "nvvm.read.ptx.sreg.ctaid"))
    return true;
  for (size_t i = 0; op && depth && i < OX_MIN(ox_op_operand_count(op), 2U); i++)
    if (follows_block(ox_op_operand(op, i), depth - 1))
      return true;
  return false;
}

// Whether the loop moves the index by a warp's width or more, so that no compiler would have merged
// the accesses of several rounds.
static bool strides(const OxLoop *loop, const OxValue *index, int depth) {
  const OxOp *op = ox_value_op(index);
  OxLlvmOp code = ox_llvm_op(op);
  if (depth && (code == OX_LLVM_ADD || code == OX_LLVM_ZEXT || code == OX_LLVM_SEXT))
    return strides(loop, ox_op_operand(op, 0), depth - 1) ||
           (code == OX_LLVM_ADD && strides(loop, ox_op_operand(op, 1), depth - 1));
  if (!index || op || ox_value_block(index) != *ox_loop_blocks(loop))
    return false;
  OX_EACH_EDGE(edge, ox_value_block(index)) {
    const OxOp *sum = ox_value_op(ox_edge_value(edge, ox_value_index(index)));
    int64_t step = WARP;
    if (ox_llvm_op(sum) == OX_LLVM_ADD && ox_op_operand(sum, 0) == index)
      return !ox_llvm_is_number(ox_op_operand(sum, 1), &step) || step >= WARP;
  }
  return false;
}

static OxValue *moved_by(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_STORE ? ox_op_operand(op, 0) : ox_op_result(op, 0);
}

static bool is_in_sweep(const Survey *s, const OxOp *op, const OxValue *address) {
  const OxLoop *loop = ox_loop_of(s->loops, ox_op_block(op));
  unsigned width = ox_type_width(ox_value_type(moved_by(op)));
  return loop && !ox_loop_parent(loop) && (width == 16 || width == 32 || width == 64) &&
         ox_get_uint(op, "alignment") >= width / 8 &&
         ox_llvm_op(ox_value_op(address)) == OX_LLVM_GEP &&
         strides(loop, ox_op_operand(ox_value_op(address), 1), MOST_DEPTH) &&
         follows_block(address, MOST_DEPTH);
}

static void note_access(const Survey *s, Array *a, OxOp *op) {
  ++*(ox_llvm_op(op) == OX_LLVM_LOAD ? &a->loads : &a->stores);
  const OxBlock *block = ox_op_block(op), *other = a->last ? ox_op_block(a->last) : NULL;
  if (other && ox_loop_of(s->loops, other) == ox_loop_of(s->loops, block))
    a->is_odd = true;
  else if (!other || ox_dom_index(s->tree, block) > ox_dom_index(s->tree, other))
    a->last = op;
}

static void follow(const Survey *s, Array *a, const OxValue *pointer, int depth) {
  OX_EACH_USE(use, pointer) {
    OxOp *op = ox_use_op(use);
    if (depth && ox_llvm_op(op) == OX_LLVM_GEP && !ox_use_index(use))
      follow(s, a, ox_op_result(op, 0), depth - 1);
    else if (ox_is_plain_access(op) && moved_by(op) != pointer && is_in_sweep(s, op, pointer))
      note_access(s, a, op);
    else
      a->is_odd = true;
  }
}

// Nothing writes what such a load reads, so it need keep no order with other accesses.
static void hint(OxBuilder *b, OxArena *arena, OxOp *op) {
  bool stores = ox_llvm_op(op) == OX_LLVM_STORE;
  OxValue *value = moved_by(op);
  unsigned width = ox_type_width(ox_value_type(value));
  ox_builder_before(b, op);
  OxValue *args[] = {ox_make_as(b, ox_op_operand(op, stores), ox_ptr_in(b, OX_GLOBAL)),
                     stores ? ox_make_as(b, value, ox_iN(b, width)) : NULL};
  const char *text = ox_arena_format(arena,
                                     stores ? "st.global.L1::no_allocate.b%u [$0], $1;"
                                            : "ld.global.nc.L1::evict_first.b%u $0, [$1];",
                                     width);
  OxValue *bits = ox_make_ptx(b, text, stores, stores ? NULL : ox_iN(b, width), args, 1 + stores);
  ox_replace(b, op, stores ? NULL : ox_make_as(b, bits, ox_value_type(value)));
}

static bool run(OxPass *pass, OxOp *kernel) {
  if (!ox_is_llvm_definition(kernel) || !ox_is_kernel(kernel))
    return ox_pass_end(pass, false);
  Survey s = {ox_pass_dom_tree(pass, ox_op_region(kernel, 0))};
  s.loops = ox_loops_create(ox_pass_arena(pass), s.tree);
  Array arrays[MOST_ARRAYS] = {0};
  size_t count = ox_loop_at(s.loops, 1)
                     ? OX_MIN(ox_block_arg_count(ox_op_body(kernel)), (size_t)MOST_ARRAYS)
                     : 0;
  bool rereads = false;
  for (size_t i = 0; i < count; i++) {
    Array *a = &arrays[i];
    OxValue *pointer = ox_block_arg(ox_op_body(kernel), i);
    if (ox_llvm_address_space(ox_value_type(pointer)) <= OX_GLOBAL &&
        !ox_arg_attr(kernel, i, "llvm.byval"))
      follow(&s, a, pointer, MOST_DEPTH);
    a->is_odd |= a->stores ? a->loads || a->stores > 1
                           : a->loads < 2 || !ox_arg_attr(kernel, i, "llvm.noalias");
    rereads |= !a->is_odd && a->loads;
  }
  for (size_t i = 0; rereads && i < count; i++)
    if (!arrays[i].is_odd)
      hint(ox_pass_builder(pass), ox_pass_arena(pass), arrays[i].last);
  return ox_pass_end(pass, rereads);
}

const OxPassDef ox_nvvm_sweeps_pass = {
    sizeof(OxPassDef), "cache-sweeps",
    "Keeps in the L1 cache what a kernel reads in several loops, by hints on other accesses.",
    .per_function = true, .run = run};
