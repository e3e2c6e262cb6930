// The changes that ox's own functions would make unchecked. These refuse what would break the tree
// of ops, and keep each handle with the tree that it lies in. The verifier finds other mistakes.
#include "binding.h"

#define OWN(handle, kind, pointer) unwrap_own((PyObject *)(handle), kind, (void **)&(pointer))

static bool is_within(const OxOp *op, const OxOp *outer) {
  while (op && op != outer)
    op = ox_op_parent(op);
  return op != NULL;
}

static bool move_op(Handle *handle, Handle *into, OxOp *before) {
  OxOp *op;
  OxBlock *block;
  if (!OWN(handle, OP, op) || !OWN(into, BLOCK, block))
    return false;
  if (before && ox_op_block(before) != block)
    return FAIL(ValueError, "the op to insert before is not in that block");
  if (is_within(ox_block_parent(block), op))
    return FAIL(ValueError, "an op cannot move into itself");
  if (!ox_op_block(op))
    uproot(handle->owner);
  ox_op_move(op, block, before);
  if (handle->owner != into->owner)
    transplant(op, NULL, into->owner);
  return true;
}

static bool detach_op(OxOp *op) {
  if (!ox_op_block(op))
    return true;
  Handle *tree = plant_tree(op);
  if (!tree)
    return false;
  ox_op_detach(op);
  transplant(op, NULL, tree);
  Py_DECREF((PyObject *)tree);
  return true;
}

static bool erase_op(Handle *handle) {
  OxOp *op;
  if (!OWN(handle, OP, op))
    return false;
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    for (OxUse *use = ox_value_first_use(ox_op_result(op, i)); use; use = ox_use_next(use))
      if (!is_within(ox_use_op(use), op))
        return FAIL(ValueError, "cannot erase '%s': '%s' still uses its result", ox_op_name(op),
                    ox_op_name(ox_use_op(use)));
  if (!ox_op_block(op))
    uproot(handle->owner);
  ox_op_erase(op);
  return true;
}

static bool move_block(Handle *handle, Handle *into, OxBlock *before) {
  OxBlock *block;
  OxRegion *region;
  if (!OWN(handle, BLOCK, block) || !OWN(into, REGION, region))
    return false;
  if (before && ox_block_region(before) != region)
    return FAIL(ValueError, "the block to insert before is not in that region");
  for (const OxOp *op = ox_region_op(region); op; op = ox_op_parent(op))
    if (ox_op_block(op) == block)
      return FAIL(ValueError, "a block cannot move into itself");
  ox_block_move(block, region, before);
  if (handle->owner != into->owner)
    transplant(NULL, block, into->owner);
  return true;
}

static bool erase_argument(OxValue *value) {
  OxBlock *block = ox_value_block(value);
  if (ox_value_op(value) || ox_value_first_use(value))
    return FAIL(ValueError, "only a block's argument that has no uses can be erased");
  bool *erase = PyMem_Calloc(ox_block_arg_count(block), sizeof *erase);
  if (!erase)
    return PyErr_NoMemory();
  erase[ox_value_index(value)] = true;
  ox_block_erase_args(block, erase);
  PyMem_Free(erase);
  return true;
}

static OxOp *clone_op(const OxOp *op, OxValue *const *pairs, size_t count) {
  OxArena *arena = ox_arena_create(held->context->ctx);
  OxMap *map = ox_map_create(arena);
  for (size_t i = 0; i + 1 < count; i += 2)
    ox_map_set(map, pairs[i], pairs[i + 1]);
  OxOp *copy = map ? ox_op_clone(op, map) : NULL;
  ox_arena_destroy(arena);
  return copy;
}

static bool set_operands(OxOp *op, OxValue *const *values, size_t count) {
  return ox_op_set_operands(op, values, count, NULL);
}

// The value is read as the op's row says.
static bool set_attribute(OxOp *op, const char *name, PyObject *object) {
  const OxRowItem *item;
  for (size_t i = 0; (item = ox_kind_item(ox_op_kind(op), i)); i++)
    if (item->role == OX_ROLE_ATTRIBUTE && strcmp(item->name, name) == 0)
      break;
  if (item && item->form == OX_FORM_UNIT && object == Py_False)
    return ox_op_set_attr(op, name, NULL);
  OxType *type = item && strcmp(name, "value") == 0 ? ox_op_result_type(op, 0) : NULL;
  OxAttr *value = to_attribute(object, item, type);
  return value && ox_op_set_attr(op, name, value);
}

const Call edit_calls[] = {CALL(ox_module_create, "!cl:n"),
                           CALL(create_op, "cs@:@"),
                           CALL(clone_op, "!o*v:n"),
                           CALL(move_op, "!##O:+"),
                           CALL(detach_op, "!o:+"),
                           CALL(erase_op, "!#:+"),
                           CALL(ox_op_set_loc, "!ol:"),
                           CALL(ox_op_set_operand, "!oiv:"),
                           CALL(set_operands, "!o*v:+"),
                           CALL(ox_op_set_successor, "!oib:"),
                           CALL(ox_op_set_successor_args, "!oi*v:+"),
                           CALL(set_attribute, "!os@:+"),
                           CALL(ox_op_set_attr, "!osA:+"),
                           CALL(ox_value_set_type, "!vy:"),
                           CALL(ox_value_replace_uses, "!vv:"),
                           CALL(ox_block_create, "!rB:b"),
                           CALL(ox_block_add_arg, "!byl:v"),
                           CALL(ox_block_split, "!o:b"),
                           CALL(ox_block_erase, "!b:"),
                           CALL(move_block, "!##B:+"),
                           CALL(erase_argument, "!v:+"),
                           {0}};
