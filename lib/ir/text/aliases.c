// Chooses the aliases of a printed op, and prints their definitions: parts before what holds them.
#include "ir/text/printer.h"

typedef struct Visit {
  const OxAttr *attr;
  size_t next_part;
} Visit;

typedef struct Base {
  const OxAttr *name;
  uint32_t count;
} Base;

typedef struct Collector {
  OxArena *arena;
  OxAliases *aliases;
  OxMap *counts[2]; // from a name to its Base, for attributes and for types
  uint32_t distinct_count;
  OX_VEC(Visit) stack;
  const OxAttr *roots[64]; // that wait to be visited
  size_t root_count;
  Base *of_locations;
  OxMap *named; // from a name to the type that has it
  uint32_t renamed;
} Collector;

// A base never ends in a digit, so no two pairs of base and number spell the same.
static const OxAttr *base_name(const OxAttr *attr) {
  if (!(attr->flags & OX_NODE_IDENTIFIED))
    return ox_string_attr(attr->ctx, attr->kind ? attr->kind->def.alias : "loc");
  char name[50];
  const char *id = attr->parts[0]->data;
  size_t size = 0;
  for (size_t i = 0; i < OX_MIN(attr->parts[0]->size, sizeof name - 2); i++) {
    if (!size && !ox_is(id[i], OX_CH_START))
      continue;
    name[size++] = (char)(ox_is(id[i], OX_CH_START | OX_CH_DIGIT) ? id[i] : '_');
  }
  if (!size || ox_is(name[size - 1], OX_CH_DIGIT))
    name[size++] = '_';
  return ox_bytes_attr(attr->ctx, name, size);
}

// Text cannot tell two types of one name apart, so while it is printed the later one has another.
static void make_name_unique(Collector *c, OxAttr *type) {
  OxAttr *name = type->parts[0];
  for (const OxAttr *other; (other = ox_map_get(c->named, name)) && other->kind == type->kind;)
    name = ox_string_attr(type->ctx,
                          ox_arena_format(c->arena, "%s.%u", ox_attr_bytes(name), ++c->renamed));
  ox_map_set(c->named, name, type);
  if (name == type->parts[0])
    return;
  OX_PUSH(c->arena, c->aliases->renamed, type);
  OX_PUSH(c->arena, c->aliases->renamed, type->parts[0]);
  type->parts[0] = name;
}

void ox_end_aliases(OxContext *ctx, const OxAliases *aliases) {
  ox_free(ctx, (void *)aliases->defined);
  for (size_t i = 0; i < aliases->renamed.count; i += 2)
    aliases->renamed.items[i]->parts[0] = aliases->renamed.items[i + 1];
}

static void name_alias(Collector *c, const OxAttr *attr) {
  OxAlias *alias = &c->aliases->by_id[attr->id];
  if (attr->cls == OX_ATTR_DISTINCT) {
    alias->number = c->distinct_count++;
    return;
  }
  if (attr->flags & OX_NODE_IDENTIFIED)
    make_name_unique(c, (OxAttr *)attr);
  // All of one kind share a base, so that is found by the kind too.
  OxMap *counts = c->counts[attr->cls < OX_ATTR_UNIT];
  const void *kind = attr->flags & OX_NODE_IDENTIFIED ? (const void *)attr
                     : attr->kind                     ? (const void *)attr->kind
                                                      : c;
  Base *base = kind == c ? c->of_locations : ox_map_get(counts, kind);
  if (!base) {
    const OxAttr *name = base_name(attr);
    if (!(base = ox_map_get(counts, name)))
      ox_map_set(counts, name, base = OX_NEW(c->arena, Base, 1));
    base->name = name;
    ox_map_set(counts, kind, base);
    c->of_locations = kind == c ? base : c->of_locations;
    if (kind == attr)
      ox_map_set(c->aliases->bases, attr, (void *)name);
  }
  alias->number = base->count++;
  c->aliases->defined[c->aliases->count++] = attr;
  alias->order = c->aliases->count & INT32_MAX;
}

static inline bool is_new(const Collector *c, const OxAttr *attr) {
  return attr && attr->flags & OX_NODE_HAS_ALIAS && !c->aliases->by_id[attr->id].visited;
}

static void descend(Collector *c, const OxAttr *attr) {
  for (size_t next = 0;;) {
    c->aliases->by_id[attr->id].visited = true;
    while (next < attr->count && !is_new(c, attr->parts[next]))
      next++;
    if (next < attr->count) {
      OX_PUSH(c->arena, c->stack, (Visit){attr, next + 1});
      attr = attr->parts[next];
      next = 0;
      continue;
    }
    if (attr->flags & OX_NODE_ALIASED && !(attr->flags & OX_NODE_INCOMPLETE))
      name_alias(c, attr);
    if (!c->stack.count)
      return;
    attr = c->stack.items[--c->stack.count].attr;
    next = c->stack.items[c->stack.count].next_part;
  }
}

static inline void fetch_parts(const OxAttr *attr) {
  for (size_t i = 0; i < OX_MIN(attr->count, 12U); i++)
    if (attr->parts[i]) {
      __builtin_prefetch(attr->parts[i]);
      __builtin_prefetch(attr->parts[i]->parts + 1);
    }
}

// Attributes lie all over memory. So those of many ops are fetched together, a level at a time.
static void visit_roots(Collector *c) {
  size_t count = 0;
  for (size_t i = 0; i < c->root_count; i++)
    __builtin_prefetch(&c->aliases->by_id[c->roots[i]->id]);
  for (size_t i = 0; i < c->root_count; i++)
    if (is_new(c, c->roots[i]))
      fetch_parts(c->roots[count++] = c->roots[i]);
  for (size_t i = 0; i < count; i++)
    if (c->roots[i]->cls == OX_LOC_CALL_SITE && is_new(c, c->roots[i]->parts[0]))
      fetch_parts(c->roots[i]->parts[0]);
  for (size_t i = 0; i < count; i++)
    if (is_new(c, c->roots[i]))
      descend(c, c->roots[i]);
  c->root_count = 0;
}

static inline void visit(Collector *c, const OxAttr *root) {
  if (!root || (c->root_count && c->roots[c->root_count - 1] == root))
    return;
  __builtin_prefetch(root);
  __builtin_prefetch(root->parts + 1);
  c->roots[c->root_count++] = root;
  if (c->root_count == OX_COUNT(c->roots))
    visit_roots(c);
}

static inline void visit_type(Collector *c, const OxType *type) {
  if (OX_UNLIKELY(type && OX_NODE(type)->flags & OX_NODE_HAS_ALIAS))
    visit(c, OX_NODE(type));
}

static inline void visit_loc(Collector *c, unsigned flags, OxLoc loc) {
  if (ox_shows_loc(flags, loc) && ox_loc_is_explicit(loc))
    visit(c, (const OxAttr *)(uintptr_t)loc);
}

static void visit_arguments(Collector *c, unsigned flags, const OxOp *op) {
  for (size_t r = 0; r < op->props->region_count; r++)
    OX_EACH_BLOCK(block, &OX_REGIONS(op)[r])
      for (size_t i = 0; i < block->arg_count; i++) {
        visit_type(c, block->args[i]->type);
        visit_loc(c, flags, ((const OxBlockArg *)block->args[i])->loc);
      }
}

void ox_collect_aliases(OxArena *arena, OxOp *root, unsigned flags, OxAliases *aliases) {
  OxContext *ctx = ox_op_context(root);
  ox_lock(ctx);
  size_t id_count = ctx->has_aliases ? ctx->node_count + 1 : 0;
  ox_unlock(ctx);
  if (!id_count)
    return;
  *aliases = (OxAliases){OX_NEW(arena, OxAlias, id_count), id_count,
                         ox_alloc(ctx, id_count * sizeof(OxAttr *)), .bases = ox_map_create(arena)};
  Collector c = {
      arena, aliases, {ox_map_create(arena), ox_map_create(arena)}, .named = ox_map_create(arena)};
  bool uses_outer_values = root->block && !ox_op_has_trait(root, OX_ISOLATED);
  const OxProps *last = NULL;
  for (OxOp *op = root; op;) {
    if (OX_UNLIKELY(op->props->has_alias) && op->props != last) {
      last = op->props;
      for (size_t i = 0; i < ox_op_kind(op)->slot_count; i++)
        visit(&c, op->props->slots[i]);
      visit(&c, op->props->extra);
    }
    for (size_t i = 0; i < op->props->result_count; i++)
      visit_type(&c, OX_RESULT(op, i)->type);
    for (size_t i = 0; uses_outer_values && i < op->operand_count; i++)
      visit_type(&c, ox_op_operand_type(op, i));
    visit_loc(&c, flags, op->loc);
    if (op->props->region_count)
      visit_arguments(&c, flags, op);
    op = ox_walk_on(root, op);
  }
  visit_roots(&c);
}

void ox_print_base(OxPrinter *p, const OxAttr *attr) {
  ox_put_char(&p->out, attr->kind->is_type ? '!' : '#');
  ox_put_text(&p->out, attr->flags & OX_NODE_IDENTIFIED
                           ? ox_attr_bytes(ox_map_get(p->aliases->bases, attr))
                           : attr->kind->def.alias);
}

void ox_print_alias_definitions(OxPrinter *p, size_t first, size_t end) {
  p->aliases_ready = (uint32_t)first;
  for (size_t i = first; i < end; i++) {
    const OxAttr *const *defined = p->aliases->defined, *attr = defined[i];
    if (i + 16 < p->aliases->count) {
      __builtin_prefetch(defined[i + 16]);
      __builtin_prefetch(defined[i + 16]->parts + 1);
      __builtin_prefetch(&p->aliases->by_id[defined[i + 8]->id]);
      fetch_parts(defined[i + 8]);
    }
    p->aliases_ready++;
    ox_print_alias(p, attr);
    ox_put_text(&p->out, " = ");
    p->aliases_ready--;
    ox_spell(p, attr);
    p->aliases_ready++;
    ox_put_char(&p->out, '\n');
    if (i % 64 == 0)
      ox_printer_flush(p);
  }
}
