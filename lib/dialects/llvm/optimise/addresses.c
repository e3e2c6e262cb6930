// --fold-addresses: writes each address as a pointer, then steps that vary, then one constant step.
// Neighbouring accesses then share all but that last step, which costs a GPU nothing.
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"

// How far into the arithmetic of an index a constant is looked for, and along a row of steps.
enum { MOST_DEPTH = 4, MOST_STEPS = 32 };

bool ox_llvm_add_offset(OxLlvmLayout *layout, const OxOp *gep, int64_t *offset) {
  const OxAttr *indices = ox_get(gep, "rawConstantIndices");
  OxType *type = ox_get_type(gep, "elem_type");
  uint64_t sum = (uint64_t)*offset;
  for (size_t i = 0, next = 1; i < ox_attr_count(indices); i++) {
    int64_t index = ox_attr_int_at(indices, i);
    if (index == OX_LLVM_DYNAMIC_INDEX && !ox_llvm_is_number(ox_op_operand(gep, next++), &index))
      return false;
    OxType *whole = type;
    type = i ? ox_llvm_member(whole, (uint64_t)OX_MAX(index, 0)) : whole;
    sum += i && ox_llvm_type_kind(whole) == OX_LLVM_STRUCT_TYPE
               ? ox_llvm_offset(layout, whole, (uint64_t)index)
               : (uint64_t)index * ox_llvm_size(layout, type);
  }
  *offset = (int64_t)sum;
  return true;
}

bool ox_llvm_is_number(const OxValue *value, int64_t *number) {
  const OxAttr *constant = ox_value_constant(value);
  unsigned spare = 64 - ox_type_width(ox_value_type(value));
  if (ox_attr_class(constant) != OX_ATTR_INTEGER || spare >= 64)
    return false;
  *number = (int64_t)((uint64_t)ox_attr_int(constant) << spare) >> spare;
  return true;
}

OxValue *ox_base_of(OxLlvmLayout *layout, OxValue *pointer, int64_t *offset) {
  for (int n = 0; n < MOST_STEPS && ox_llvm_op(ox_value_op(pointer)) == OX_LLVM_GEP &&
                  ox_llvm_add_offset(layout, ox_value_op(pointer), offset);
       n++)
    pointer = ox_op_operand(ox_value_op(pointer), 0);
  return pointer;
}

OxValue *ox_origin_of(OxValue *pointer) {
  for (int n = 0; n < MOST_STEPS; n++) {
    OxLlvmOp code = ox_llvm_op(ox_value_op(pointer));
    if (code != OX_LLVM_GEP && code != OX_LLVM_ADDRSPACECAST)
      break;
    pointer = ox_op_operand(ox_value_op(pointer), 0);
  }
  return pointer;
}

// An index as a part that varies, which may be NULL, and a constant.
typedef struct Index {
  OxValue *rest;
  uint64_t constant;
} Index;

// How an index is looked at. `promise` is the flag that each sum must have if it is narrower than
// the address, since it is extended later.
typedef struct Way {
  int64_t promise;
  unsigned address_bits, depth;
} Way;

static bool keeps(const OxOp *op, Way way) {
  return ox_llvm_op(op) == OX_LLVM_OR
             ? ox_get(op, "isDisjoint") != NULL
             : ox_type_width(ox_op_result_type(op, 0)) >= way.address_bits ||
                   ox_get_int(op, "overflowFlags") & way.promise;
}

// With a builder it makes the varying part, 64 bits wide. Without one it only finds the constant.
static Index peel(OxBuilder *b, OxValue *value, Way way) {
  const OxOp *op = ox_value_op(value);
  OxLlvmOp code = ox_llvm_op(op);
  unsigned width = ox_type_width(ox_value_type(value));
  int64_t number;
  if (ox_llvm_is_number(value, &number))
    return (Index){NULL, way.promise == OX_LLVM_NUW
                             ? (uint64_t)number << (64 - width) >> (64 - width)
                             : (uint64_t)number};
  bool looks = way.depth < MOST_DEPTH && (!b || peel(NULL, value, way).constant);
  way.depth++;
  if (looks && (code == OX_LLVM_ZEXT || (code == OX_LLVM_SEXT && way.promise != OX_LLVM_NUW)))
    return peel(
        b, ox_op_operand(op, 0),
        (Way){code == OX_LLVM_ZEXT ? OX_LLVM_NUW : OX_LLVM_NSW, way.address_bits, way.depth});
  if (looks && (code == OX_LLVM_ADD || code == OX_LLVM_SUB || code == OX_LLVM_OR) &&
      keeps(op, way)) {
    Index x = peel(b, ox_op_operand(op, 0), way);
    Index y = peel(b, ox_op_operand(op, 1), way);
    bool subtracts = code == OX_LLVM_SUB;
    if (b && y.rest && (x.rest || subtracts))
      y.rest = ox_make2(b, subtracts ? "llvm.sub" : "llvm.add",
                        x.rest ? x.rest : ox_make_int(b, ox_iN(b, 64), 0), y.rest);
    return (Index){y.rest ? y.rest : x.rest,
                   subtracts ? x.constant - y.constant : x.constant + y.constant};
  }
  if (looks && (code == OX_LLVM_MUL || code == OX_LLVM_SHL) && keeps(op, way) &&
      ox_llvm_is_number(ox_op_operand(op, 1), &number) && number >= 0 &&
      (code == OX_LLVM_MUL || number < 63)) {
    Index x = peel(b, ox_op_operand(op, 0), way);
    number = code == OX_LLVM_SHL ? (int64_t)1 << number : number;
    if (b && x.rest)
      x.rest = ox_make2(b, "llvm.mul", x.rest, ox_make_int(b, ox_iN(b, 64), number));
    return (Index){x.rest, x.constant * (uint64_t)number};
  }
  return (Index){b ? ox_make_resize(b, value, ox_iN(b, 64), way.promise != OX_LLVM_NUW) : value};
}

static Index index_at(OxBuilder *b, OxValue *value, unsigned address_bits) {
  Way way = {OX_LLVM_NSW, address_bits};
  Index found = ox_type_width(ox_value_type(value)) > 64 ? (Index){value} : peel(NULL, value, way);
  return b && found.constant ? peel(b, value, way)
                             : (Index){found.rest ? value : NULL, found.constant};
}

// Moves the new ops after `last` up to where their operands are known, so that --cse finds them
// from any block that needs the same address.
static void hoist(const OxDomTree *tree, OxOp *last, OxOp *end) {
  for (OxOp *op = last ? ox_op_next(last) : ox_block_first(ox_op_block(end)), *next; op != end;
       op = next) {
    next = ox_op_next(op);
    OxBlock *place = ox_dom_block_at(tree, 0);
    for (size_t i = 0; i < ox_op_operand_count(op); i++)
      if (ox_dom_index(tree, ox_value_block(ox_op_operand(op, i))) > ox_dom_index(tree, place))
        place = ox_value_block(ox_op_operand(op, i));
    if (place != ox_op_block(end))
      ox_op_move(op, place, ox_block_last(place));
  }
}

// The new steps do not promise to stay in bounds, as they are taken in another order.
static bool fold(OxBuilder *b, const OxDomTree *tree, OxLlvmLayout *layout, OxOp *op,
                 unsigned bits) {
  const OxAttr *indices = ox_get(op, "rawConstantIndices");
  OxType *type = ox_get_type(op, "elem_type");
  int64_t start = 0;
  OxValue *address = ox_base_of(layout, ox_op_operand(op, 0), &start);
  if (address == ox_op_operand(op, 0) &&
      (ox_op_operand_count(op) == 1 ||
       (ox_attr_count(indices) == 1 && !index_at(NULL, ox_op_operand(op, 1), bits).constant)))
    return false;
  ox_builder_before(b, op);
  OxOp *last = ox_op_prev(op);
  uint64_t offset = (uint64_t)start;
  for (size_t i = 0, next = 1; i < ox_attr_count(indices); i++) {
    int64_t stated = ox_attr_int_at(indices, i);
    Index index = stated == OX_LLVM_DYNAMIC_INDEX ? index_at(b, ox_op_operand(op, next++), bits)
                                                  : (Index){NULL, (uint64_t)stated};
    OxType *whole = type;
    type = i ? ox_llvm_member(whole, (uint64_t)OX_MAX(stated, 0)) : whole;
    offset += i && ox_llvm_type_kind(whole) == OX_LLVM_STRUCT_TYPE
                  ? ox_llvm_offset(layout, whole, index.constant)
                  : index.constant * ox_llvm_size(layout, type);
    if (index.rest)
      address = ox_make_index(b, address, type, index.rest, false);
  }
  hoist(tree, last, op);
  return ox_replace(b, op, ox_make_offset(b, address, (int64_t)offset, false));
}

// The copies of an unrolled loop each add to the counter of the one before. With constants that are
// small and not negative, what both sums promise also holds for the joined one.
static bool join_sums(OxBuilder *b, OxOp *op) {
  enum { LARGEST = 1 << 29 };
  const OxOp *inner = ox_value_op(ox_op_operand(op, 0));
  int64_t first, second;
  if (ox_llvm_op(inner) != OX_LLVM_ADD || ox_type_width(ox_op_result_type(op, 0)) < 32 ||
      !ox_llvm_is_number(ox_op_operand(inner, 1), &first) ||
      !ox_llvm_is_number(ox_op_operand(op, 1), &second) || (uint64_t)(first | second) > LARGEST)
    return false;
  ox_builder_before(b, op);
  ox_op_set_operand(op, 1, ox_make_int(b, ox_op_result_type(op, 0), first + second));
  ox_op_set_operand(op, 0, ox_op_operand(inner, 0));
  int64_t flags = ox_get_int(op, "overflowFlags") & ox_get_int(inner, "overflowFlags");
  if (flags != ox_get_int(op, "overflowFlags"))
    ox_op_set_attr(op, "overflowFlags", NULL);
  return true;
}

bool ox_fold_addresses(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function))
    return ox_pass_end(pass, false);
  OxLlvmLayout *layout = ox_llvm_layout_create(ox_pass_arena(pass), function);
  const OxDomTree *tree = ox_pass_dom_tree(pass, ox_op_region(function, 0));
  unsigned shared_bits = ox_pass_int_option(pass, "short-shared") ? 32 : 64;
  bool changed = false;
  for (size_t i = 0; layout && i < ox_dom_count(tree); i++)
    for (OxOp *op = ox_block_first(ox_dom_block_at(tree, i)), *next; op; op = next) {
      next = ox_op_next(op);
      if (ox_llvm_op(op) == OX_LLVM_ADD)
        changed |= join_sums(ox_pass_builder(pass), op);
      else if (ox_llvm_op(op) == OX_LLVM_GEP &&
               ox_llvm_type_kind(ox_op_result_type(op, 0)) == OX_LLVM_PTR_TYPE)
        changed |=
            fold(ox_pass_builder(pass), tree, layout, op,
                 ox_llvm_address_space(ox_op_result_type(op, 0)) == OX_SHARED ? shared_bits : 64);
    }
  return layout && ox_pass_end(pass, changed);
}
