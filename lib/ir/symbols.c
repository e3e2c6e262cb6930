// Symbol tables: from an interned name to the op that defines it.
#include "ir/internal.h"

struct OxSymbolTable {
  OxArena *arena;
  OxOp *op;
  OxMap *symbols; // from a name to its op, and from an op that is a table too to its index
  unsigned next_suffix;
};

OxAttr *ox_symbol_name(const OxOp *op) {
  if (!op)
    return NULL;
  int slot = ox_op_kind(op)->symbol_slot;
  OxAttr *name = slot >= 0 ? ox_op_attr_at(op, (size_t)slot) : ox_op_attr(op, "sym_name");
  return ox_attr_class(name) == OX_ATTR_STRING ? name : NULL;
}

static OxSymbolTable *create(OxArena *arena, OxOp *op, unsigned depth) {
  OxSymbolTable *table = OX_NEW(arena, OxSymbolTable, 1);
  if (!table || !(table->symbols = ox_map_create(arena)))
    return NULL;
  table->arena = arena;
  table->op = op;
  OX_EACH_OP(symbol, ox_op_body(op)) {
    OxAttr *name = ox_symbol_name(symbol);
    const OxOp *earlier = name ? ox_map_get(table->symbols, name) : NULL;
    if (earlier) {
      ox_error(name->ctx, symbol->loc, "redefinition of symbol '%s'", ox_attr_bytes(name));
      ox_report(name->ctx, OX_NOTE, earlier->loc, "the first definition is here");
      return NULL;
    }
    if (name && !ox_map_set(table->symbols, name, symbol))
      return NULL;
    if (name && depth < OX_MAX_REGION_DEPTH && ox_op_has_trait(symbol, OX_SYMBOL_TABLE)) {
      OxSymbolTable *inner = create(arena, symbol, depth + 1);
      if (!inner || !ox_map_set(table->symbols, symbol, inner))
        return NULL;
    }
  }
  return table;
}

OxSymbolTable *ox_symbol_table_create(OxArena *arena, OxOp *op) {
  if (!op)
    return NULL;
  return create(arena, op, 0);
}

OxOp *ox_symbol_lookup(const OxSymbolTable *table, const OxAttr *name) {
  if (!table || !name)
    return NULL;
  if (name->cls != OX_ATTR_SYMBOL)
    return ox_map_get(table->symbols, name);
  OxOp *op = ox_map_get(table->symbols, name->parts[0]);
  for (size_t i = 1; op && i < name->count; i++) {
    table = ox_map_get(table->symbols, op);
    op = table ? ox_map_get(table->symbols, name->parts[i]) : NULL;
  }
  return op;
}

static const char *next_symbol(void *data) {
  for (OxOp **op = data; *op;) {
    const OxAttr *name = ox_symbol_name(*op);
    *op = (*op)->next;
    if (name)
      return name->data;
  }
  return NULL;
}

OxOp *ox_symbol_require(const OxSymbolTable *table, const OxAttr *name, const OxOp *user) {
  enum { MAX_SUGGESTIONS = 20 }; // each takes a walk of the module
  OxOp *found = ox_symbol_lookup(table, name);
  if (found || !name)
    return found;
  OxContext *ctx = name->ctx;
  OxOp *cursor = table && ox_worker(ctx)->errors < MAX_SUGGESTIONS
                     ? ox_block_first(ox_op_body(table->op))
                     : NULL;
  const char *text =
      ox_attr_bytes(name->cls == OX_ATTR_SYMBOL ? name->parts[name->count - 1] : name);
  ox_op_error(user, "refers to '@%.200s', which is not defined%s", text,
              ox_did_you_mean(ctx, text, next_symbol, &cursor));
  return NULL;
}

OxAttr *ox_symbol_insert(OxSymbolTable *table, OxOp *symbol) {
  if (!table || !symbol)
    return NULL;
  OxAttr *wanted = ox_symbol_name(symbol), *name = wanted;
  if (!wanted || !ox_op_body(table->op))
    return ox_refuse(ox_op_context(table->op),
                     "only a named op can join a symbol table with a block");
  for (const OxOp *holder; (holder = ox_map_get(table->symbols, name)) && holder != symbol;) {
    const char *text =
        ox_arena_format(table->arena, "%s_%u", ox_attr_bytes(wanted), table->next_suffix++);
    if (!(name = ox_string_attr(wanted->ctx, text)))
      return NULL;
  }
  if (name != wanted && !ox_op_set_attr(symbol, "sym_name", name))
    return NULL;
  if (!symbol->block)
    ox_op_move(symbol, ox_op_body(table->op), NULL);
  return ox_map_set(table->symbols, name, symbol) ? name : NULL;
}
