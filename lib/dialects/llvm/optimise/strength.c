// --reduce-strength: where a loop computes an address from its counter by sums and products, it
// carries the address along and adds a step to it instead. It needs --licm and --fold-addresses to
// have run. All the arithmetic is in 64 bits and wraps, so the addresses stay the same.
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"

// Each address that is carried takes two registers.
enum { MOST_DEPTH = 6, MOST_CARRIED = 6, MOST_ARGUMENTS = 1024 };

typedef struct Reducer {
  OxBuilder *b;
  const OxLoop *loop;
  OxEdge *entry, *back;
  OxOp *site; // the address at hand
} Reducer;

// An index as `start + step * iteration + rest`. The first two are known before the loop, and a
// part that is zero is NULL.
enum { START, STEP, REST, PARTS };
typedef struct Index {
  OxValue *parts[PARTS];
} Index;

static bool is_fixed(const Reducer *r, const OxValue *value) {
  return !ox_loop_contains(r->loop, ox_value_block(value));
}

// What each iteration adds to the value if it is a counter, or NULL.
static OxValue *step_of(const Reducer *r, const OxValue *value) {
  if (ox_value_op(value) || ox_value_block(value) != *ox_loop_blocks(r->loop))
    return NULL;
  const OxOp *sum = ox_value_op(ox_edge_value(r->back, ox_value_index(value)));
  return ox_llvm_op(sum) == OX_LLVM_ADD && ox_op_operand(sum, 0) == value &&
                 is_fixed(r, ox_op_operand(sum, 1))
             ? ox_op_operand(sum, 1)
             : NULL;
}

// Whether the value is a sum, or a product with something fixed, that the loop computes.
static bool is_linear(const Reducer *r, const OxValue *value, int depth) {
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = depth < MOST_DEPTH && !is_fixed(r, value) ? ox_llvm_op(op) : OX_LLVM_NOT_LLVM;
  return code == OX_LLVM_ADD || code == OX_LLVM_SUB ||
         (code == OX_LLVM_MUL && is_fixed(r, ox_op_operand(op, 0))) ||
         ((code == OX_LLVM_MUL || code == OX_LLVM_SHL) && is_fixed(r, ox_op_operand(op, 1)));
}

// Whether some of the arithmetic would leave the loop.
static bool gains(const Reducer *r, const OxValue *value, int depth) {
  if (!is_linear(r, value, depth))
    return step_of(r, value);
  const OxOp *op = ox_value_op(value);
  for (size_t i = 0; i < 2; i++)
    if ((ox_llvm_op(op) <= OX_LLVM_SUB && is_fixed(r, ox_op_operand(op, i))) ||
        gains(r, ox_op_operand(op, i), depth + 1))
      return true;
  return false;
}

static Index split(Reducer *r, OxValue *value, int depth) {
  if (is_fixed(r, value))
    return (Index){{value}};
  if (step_of(r, value))
    return (Index){{ox_edge_value(r->entry, ox_value_index(value)), step_of(r, value)}};
  if (!is_linear(r, value, depth))
    return (Index){{[REST] = value}};
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = ox_llvm_op(op);
  size_t first = code == OX_LLVM_MUL && is_fixed(r, ox_op_operand(op, 0));
  Index x = split(r, ox_op_operand(op, first), depth + 1);
  Index y = split(r, ox_op_operand(op, !first), depth + 1);
  for (size_t i = 0; i < PARTS; i++) {
    OxValue *other = y.parts[code <= OX_LLVM_SUB ? i : START];
    ox_builder_before(r->b, i == REST ? r->site : ox_edge_op(r->entry));
    if (code == OX_LLVM_SUB && other && !x.parts[i])
      x.parts[i] = ox_make_int(r->b, ox_value_type(value), 0);
    if (x.parts[i] && other)
      x.parts[i] = ox_make2(r->b, ox_op_name(op), x.parts[i], other);
    else if (code == OX_LLVM_ADD && other)
      x.parts[i] = other;
  }
  return x;
}

static void pass_also(OxArena *arena, const OxEdge *edge, OxValue *value) {
  OxOp *op = ox_edge_op(edge);
  size_t first, count = ox_op_successor_args(op, ox_edge_index(edge), &first);
  OxValue **args = OX_NEW(arena, OxValue *, count + 1);
  for (size_t i = 0; i < count; i++)
    args[i] = ox_op_operand(op, first + i);
  args[count] = value;
  ox_op_set_successor_args(op, ox_edge_index(edge), args, count + 1);
}

static bool reduce(OxArena *arena, Reducer *r, OxOp *op) {
  OxValue *address = ox_op_operand(op, 0), *index = ox_op_operand(op, 1);
  if (ox_llvm_op(op) != OX_LLVM_GEP || !index ||
      ox_attr_count(ox_get(op, "rawConstantIndices")) > 1 ||
      ox_llvm_type_kind(ox_op_result_type(op, 0)) != OX_LLVM_PTR_TYPE ||
      ox_value_type(index) != ox_iN(r->b, 64) || !is_fixed(r, address) || !gains(r, index, 0))
    return false;
  OxType *type = ox_get_type(op, "elem_type");
  r->site = op;
  Index x = split(r, index, 0);
  ox_builder_before(r->b, ox_edge_op(r->entry));
  address = x.parts[START] ? ox_make_index(r->b, address, type, x.parts[START], false) : address;
  if (x.parts[STEP]) {
    OxValue *carried =
        ox_block_add_arg(*ox_loop_blocks(r->loop), ox_value_type(address), ox_op_loc(op));
    pass_also(arena, r->entry, address);
    ox_builder_before(r->b, ox_edge_op(r->back));
    pass_also(arena, r->back, ox_make_index(r->b, address = carried, type, x.parts[STEP], false));
  }
  ox_builder_before(r->b, op);
  return ox_replace(
      r->b, op, x.parts[REST] ? ox_make_index(r->b, address, type, x.parts[REST], false) : address);
}

static bool find_edges(Reducer *r) {
  OX_EACH_EDGE(edge, *ox_loop_blocks(r->loop)) {
    const OxOp *op = ox_edge_op(edge);
    OxEdge **kind = ox_loop_contains(r->loop, ox_op_block(op)) ? &r->back : &r->entry;
    if (*kind || (ox_llvm_op(op) != OX_LLVM_BR && ox_llvm_op(op) != OX_LLVM_COND_BR))
      return false;
    *kind = edge;
  }
  return ox_block_arg_count(*ox_loop_blocks(r->loop)) <= MOST_ARGUMENTS;
}

bool ox_reduce_strength(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function))
    return ox_pass_end(pass, false);
  OxArena *arena = ox_pass_arena(pass);
  const OxDomTree *tree = ox_pass_dom_tree(pass, ox_op_region(function, 0));
  const OxLoops *loops = ox_loops_create(arena, tree);
  size_t *carried = OX_NEW(arena, size_t, ox_dom_count(tree));
  bool changed = false;
  for (size_t i = 0; i < ox_dom_count(tree); i++) {
    const OxBlock *block = ox_dom_block_at(tree, i);
    Reducer r = {ox_pass_builder(pass), ox_loop_of(loops, block)};
    if (!r.loop || !find_edges(&r) || !ox_dominates(tree, block, ox_op_block(ox_edge_op(r.back))))
      continue;
    size_t *count = &carried[ox_loop_index(r.loop)];
    for (OxOp *op = ox_block_first(block), *next; op && *count < MOST_CARRIED; op = next) {
      next = ox_op_next(op);
      *count += reduce(arena, &r, op);
    }
    changed |= *count;
  }
  return ox_pass_end(pass, changed);
}
