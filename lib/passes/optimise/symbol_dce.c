// --symbol-dce: erases the private symbols that no public one leads to.
#include "passes/generic.h"

typedef struct Marker {
  OxArena *arena;
  const OxSymbolTable *symbols;
  OxMap *seen; // live symbols, and the attributes and sets of them that were searched
  OX_VEC(OxOp *) ops;
  OX_VEC(OxAttr *) attrs;
} Marker;

static bool is_new(Marker *m, const void *thing) {
  return thing && !ox_map_get(m->seen, thing) && ox_map_set(m->seen, thing, m);
}

static void mark(Marker *m, OxOp *op) {
  if (is_new(m, op))
    OX_PUSH(m->arena, m->ops, op);
}

static void search(Marker *m, const OxOp *op) {
  if (!is_new(m, ox_op_attr_key(op)))
    return;
  OX_PUSH(m->arena, m->attrs, ox_op_attrs(op));
  while (m->attrs.count) {
    const OxAttr *attr = m->attrs.items[--m->attrs.count];
    OxClass cls = ox_attr_class(attr);
    if (cls == OX_ATTR_SYMBOL)
      mark(m, ox_symbol_lookup(m->symbols, ox_attr_at(attr, 0)));
    if ((cls == OX_ATTR_ARRAY || cls == OX_ATTR_DICT || cls == OX_ATTR_DIALECT ||
         cls == OX_ATTR_DISTINCT) &&
        is_new(m, attr))
      for (size_t i = 0; i < ox_attr_count(attr); i++)
        OX_PUSH(m->arena, m->attrs, ox_attr_at(attr, i));
  }
}

static bool is_private(OxOp *op, OxInterface interface) {
  const OxSymbolMethods *methods = ox_op_interface(op, interface);
  if (methods)
    return methods->is_private(op);
  const OxAttr *visibility = ox_symbol_name(op) ? ox_op_attr(op, "sym_visibility") : NULL;
  return ox_attr_class(visibility) == OX_ATTR_STRING &&
         strcmp(ox_attr_bytes(visibility), "private") == 0 && ox_op_is_unused(op);
}

bool ox_symbol_dce(OxPass *pass, OxOp *module) {
  if (!ox_op_has_trait(module, OX_SYMBOL_TABLE))
    return ox_op_error(module, "has no symbols for --symbol-dce to work on");
  Marker m = {ox_pass_arena(pass)};
  m.symbols = ox_symbol_table_create(m.arena, module);
  m.seen = ox_map_create(m.arena);
  OxInterface interface = ox_interface(ox_op_context(module), OX_SYMBOL_INTERFACE);
  search(&m, module);
  bool keeps_data = !ox_pass_int_option(pass, "globals");
  OX_EACH_OP(op, ox_op_body(module))
    if (!is_private(op, interface) || (keeps_data && !ox_op_body(op)))
      mark(&m, op);
  while (m.ops.count) {
    OxOp *live = m.ops.items[--m.ops.count];
    OX_WALK(op, live)
      search(&m, op);
  }
  bool changed = false;
  for (OxOp *op = ox_block_first(ox_op_body(module)), *next; op; op = next) {
    next = ox_op_next(op);
    if (!ox_map_get(m.seen, op)) {
      ox_op_erase(op);
      changed = true;
    }
  }
  if (!changed)
    ox_pass_unchanged(pass);
  return true;
}
