// Keeps the registers of asynchronous instructions on the right side of their fences and waits.
//
// In SSA form nothing ties an accumulator's first value to a place before `wgmma.fence`, or a use
// of the result to a place after the wait. LLVM moves both, and ptxas then has to serialise the
// products. So each such value passes through an empty piece of inline PTX, which keeps its place.
#include "dialects/nvvm/rows.h"

typedef struct Pinning {
  OxBuilder *b;
  OxArena *arena;
  OxMap *in_flight; // results of asynchronous ops, and the block arguments that they reach
  OxMap *blocks;    // those that use such a value
  OX_VEC(OxBlock *) to_visit;
} Pinning;

static Role role_of(OxOp *op) {
  return ox_op_code(op, &ox_nvvm_dialect) ? ((const Row *)ox_op_data(op))->role : NO_ROLE;
}

static OxValue *pin(Pinning *p, OxValue *value, OxOp *before) {
  OxBuffer nothing = {.ctx = ox_op_context(before)};
  OxType *type = ox_value_type(value);
  Asm a = {p->b, p->arena};
  ox_builder_before(p->b, before);
  Registers registers = ox_nvvm_asm_output(&a, type);
  ox_nvvm_asm_input(&a, value, &registers);
  ox_nvvm_asm_finish(&a, &nothing, VOLATILE, &type, 1, &value);
  return value;
}

// The block argument that a terminator's operand goes to, or NULL.
static OxValue *argument_for(OxOp *op, size_t operand) {
  for (size_t i = 0; i < ox_op_successor_count(op); i++) {
    size_t first, count = ox_op_successor_args(op, i, &first);
    if (operand >= first && operand < first + count)
      return ox_block_arg(ox_op_successor(op, i), operand - first);
  }
  return NULL;
}

// ---- Before a fence ----

static bool feeds_product(OxValue *argument) {
  for (OxUse *use = argument ? ox_value_first_use(argument) : NULL; use; use = ox_use_next(use))
    if (role_of(ox_use_op(use)) == ASYNCHRONOUS)
      return true;
  return false;
}

static bool is_fragment(OxOp *op, size_t operand) {
  return (role_of(op) == ASYNCHRONOUS || feeds_product(argument_for(op, operand))) &&
         !ox_nvvm_fits_register(ox_op_operand_type(op, operand));
}

static bool comes_from(OxValue *value, const OxMap *ops) {
  return ox_value_op(value) && ox_map_get(ops, ox_value_op(value));
}

// The ops after a fence, up to `last`, that go into the fragments of its products.
static OxMap *makers_of_fragments(Pinning *p, OxOp *fence, OxOp *last) {
  OxMap *makers = ox_map_create(p->arena);
  for (OxOp *op = last; op != fence; op = ox_op_prev(op)) {
    bool maker = ox_map_get(makers, op) && role_of(op) != ASYNCHRONOUS;
    for (size_t i = 0; i < ox_op_operand_count(op); i++)
      if ((maker || is_fragment(op, i)) && ox_value_op(ox_op_operand(op, i)))
        ox_map_set(makers, ox_value_op(ox_op_operand(op, i)), op);
  }
  return makers;
}

// Pins the fragments that the products after a fence start from. Pure ops that put them together
// move before the fence; `late` are the ops that stay.
static void pin_before_fence(Pinning *p, OxOp *fence) {
  OxOp *last = fence, *end = ox_op_next(fence);
  for (; end && role_of(end) != FENCE && role_of(end) != WAIT; end = ox_op_next(end))
    last = end;
  OxMap *makers = makers_of_fragments(p, fence, last), *late = ox_map_create(p->arena);
  for (OxOp *op = ox_op_next(fence), *next; op != end; op = next) {
    next = ox_op_next(op);
    bool early = ox_map_get(makers, op) && (ox_op_effects(op) & OX_PURE) == OX_PURE;
    for (size_t i = 0; i < ox_op_operand_count(op); i++) {
      if (comes_from(ox_op_operand(op, i), late))
        early = false;
      else if (is_fragment(op, i))
        ox_op_set_operand(op, i, pin(p, ox_op_operand(op, i), fence));
    }
    if (early)
      ox_op_move(op, ox_op_block(fence), fence);
    else
      ox_map_set(late, op, op);
  }
}

// ---- After a wait ----

static void follow(Pinning *p, OxValue *result) {
  OX_VEC(OxValue *) values = {0};
  OX_PUSH(p->arena, values, result);
  ox_map_set(p->in_flight, result, result);
  while (values.count)
    for (OxUse *use = ox_value_first_use(values.items[--values.count]); use;
         use = ox_use_next(use)) {
      OxBlock *block = ox_op_block(ox_use_op(use));
      OxValue *argument = argument_for(ox_use_op(use), ox_use_index(use));
      if (argument && !ox_map_get(p->in_flight, argument)) {
        ox_map_set(p->in_flight, argument, argument);
        OX_PUSH(p->arena, values, argument);
      }
      if (!ox_map_get(p->blocks, block)) {
        ox_map_set(p->blocks, block, block);
        OX_PUSH(p->arena, p->to_visit, block);
      }
    }
}

// Pins each such value before its first reader in the block, and again after each wait.
static void pin_readers(Pinning *p, OxBlock *block) {
  OxMap *pinned = NULL;
  for (OxOp *op = ox_block_first(block); op; op = ox_op_next(op)) {
    if (!pinned || role_of(op) == WAIT)
      pinned = ox_map_create(p->arena);
    for (size_t i = 0; role_of(op) != ASYNCHRONOUS && i < ox_op_operand_count(op); i++) {
      OxValue *value = ox_op_operand(op, i);
      if (!ox_map_get(p->in_flight, value) || argument_for(op, i))
        continue;
      if (!ox_map_get(pinned, value))
        ox_map_set(pinned, value, pin(p, value, op));
      ox_op_set_operand(op, i, ox_map_get(pinned, value));
    }
  }
}

void ox_nvvm_pin_registers(OxBuilder *b, OxArena *arena, const OpList *ops) {
  Pinning p = {b, arena, ox_map_create(arena), ox_map_create(arena)};
  for (size_t i = 0; i < ops->count; i++)
    if (role_of(ops->items[i]) == ASYNCHRONOUS)
      follow(&p, ox_op_result(ops->items[i], 0));
  for (size_t i = 0; i < p.to_visit.count; i++)
    pin_readers(&p, p.to_visit.items[i]);
  for (size_t i = 0; i < ops->count; i++)
    if (role_of(ops->items[i]) == FENCE)
      pin_before_fence(&p, ops->items[i]);
}
