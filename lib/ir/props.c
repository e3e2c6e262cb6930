// An op's attributes, interned as one record for all ops that agree.
#include "ir/internal.h"

typedef struct Wanted {
  const OxOpKind *kind;
  OxCounts counts;
  const OxSlotValue *values;
  size_t count;
  OxAttr *extra;
  uint32_t hash; // not of the counts, so that all with one key are met on the way
  const OxProps *key;
} Wanted;

static inline OxProps *find(Wanted *w) {
  OX_SET_EACH(props, OxProps, w->kind->ctx->props, w->hash) {
    bool same = props->kind == w->kind && props->set_count == w->count && props->extra == w->extra;
    for (size_t i = 0; same && i < w->count; i++)
      same = props->slots[w->values[i].slot] == w->values[i].value;
    if (same && ox_has_counts(props, w->counts))
      return props;
    w->key = same ? props->key : w->key;
  }
  return NULL;
}

static OX_NOINLINE OxProps *create(Wanted *w) {
  const OxOpKind *kind = w->kind;
  OxContext *ctx = kind->ctx;
  if ((w->counts.results | w->counts.edges | w->counts.regions) >= OX_ARGUMENT_BIT)
    return ox_out_of_memory(ctx);
  ox_lock(ctx);
  OxProps *props = ctx->parallel ? find(w) : NULL;
  if (!props &&
      (props = ox_arena_alloc(ctx->arena, 1, sizeof *props + kind->slot_count * sizeof w->extra))) {
    *props = (OxProps){w->hash,
                       (uint16_t)w->count,
                       w->extra && w->extra->flags & OX_NODE_HAS_ALIAS,
                       .kind = kind,
                       kind->dialect_def,
                       kind->def.code,
                       (uint32_t)w->counts.results,
                       (uint32_t)w->counts.edges,
                       (uint32_t)w->counts.regions,
                       w->key ? w->key : props,
                       w->extra};
    for (size_t i = 0; i < kind->slot_count; i++)
      props->slots[i] = kind->slots[i].fallback;
    for (size_t i = 0; i < w->count; i++) {
      props->slots[w->values[i].slot] = w->values[i].value;
      props->has_alias |= w->values[i].value->flags & OX_NODE_HAS_ALIAS;
    }
    if (!ox_set_insert(ctx, &ctx->props, props))
      props = NULL;
  }
  ox_unlock(ctx);
  return props;
}

const OxProps *ox_props_get(const OxOpKind *kind, OxCounts counts, OxSlotValue *values,
                            size_t count, OxAttr *extra) {
  Wanted w = {kind, counts, values, .extra = extra && extra->count ? extra : NULL};
  uint64_t sum = ox_mix((uintptr_t)kind << 16, (uintptr_t)w.extra);
  for (size_t i = 0; i < count; i++)
    if (values[i].value && values[i].value != kind->slots[values[i].slot].fallback) {
      sum += ox_mix(values[i].slot << 48, (uintptr_t)values[i].value);
      values[w.count++] = values[i];
    }
  w.hash = (uint32_t)sum;
  OxProps *props = find(&w);
  return OX_LIKELY(props) ? props : create(&w);
}

size_t ox_props_list(const OxProps *props, OxSlotValue *values) {
  size_t count = 0;
  for (size_t i = 0; count < props->set_count; i++)
    if (props->slots[i] != props->kind->slots[i].fallback)
      values[count++] = (OxSlotValue){i, props->slots[i]};
  return count;
}

int ox_slot_named(const OxOpKind *kind, const OxAttr *name) {
  for (int i = 0; i < kind->slot_count; i++)
    if (kind->slots[i].name == name)
      return i;
  return -1;
}

int ox_kind_slot(const OxOpKind *kind, const char *name) {
  int slot = ox_declared(kind, ox_name_key(name))->slot;
  if (slot < 0 || OX_LIKELY(strcmp(kind->slots[slot].name->data, name) == 0))
    return slot;
  // It is a role, or two long names differ only where their keys do not look.
  for (slot = kind->slot_count; slot-- && strcmp(kind->slots[slot].name->data, name) != 0;)
    continue;
  return slot;
}

const char *ox_kind_slot_name(const OxOpKind *kind, size_t slot) {
  return slot < kind->slot_count ? kind->slots[slot].name->data : NULL;
}

OxAttr *ox_kind_slot_default(const OxOpKind *kind, size_t slot) {
  return slot < kind->slot_count ? kind->slots[slot].fallback : NULL;
}

OxAttr *ox_op_attr(const OxOp *op, const char *name) {
  if (!op)
    return NULL;
  int slot = ox_kind_slot(ox_op_kind(op), name);
  return slot >= 0 ? OX_PROPS(op)->slots[slot] : ox_attr_find(OX_PROPS(op)->extra, name);
}

OxAttr *ox_op_attrs(const OxOp *op) {
  if (!op)
    return NULL;
  const OxProps *props = OX_PROPS(op);
  size_t count = props->extra ? props->extra->count : 0;
  OxAttr **pairs =
      ox_alloc(ox_op_context(op), (count + (size_t)2 * ox_op_kind(op)->slot_count) * 8);
  if (!pairs)
    return NULL;
  for (size_t i = 0; i < count; i++)
    pairs[i] = props->extra->parts[i];
  for (size_t i = 0; i < ox_op_kind(op)->slot_count; i++)
    if (props->slots[i]) {
      pairs[count++] = ox_op_kind(op)->slots[i].name;
      pairs[count++] = props->slots[i];
    }
  OxAttr *dict = ox_dict_attr(ox_op_context(op), pairs, count / 2);
  ox_free(ox_op_context(op), pairs);
  return dict;
}

bool ox_op_set_attr(OxOp *op, const char *name, OxAttr *value) {
  if (!op)
    return false;
  OxSlotValue values[OX_MAX_SLOTS];
  size_t count = ox_props_list(op->props, values), at = 0;
  OxAttr *extra = op->props->extra;
  int slot = ox_kind_slot(ox_op_kind(op), name);
  if (slot >= 0) {
    while (at < count && values[at].slot != (size_t)slot)
      at++;
    values[at] = (OxSlotValue){(size_t)slot, value};
    count += at == count;
  } else if (!(extra = ox_dict_with(ox_op_context(op), extra, name, value))) {
    return false;
  }
  const OxProps *props =
      ox_props_get(ox_op_kind(op), ox_counts_of(op->props), values, count, extra);
  if (props)
    OX_RELEASE(op->props, props);
  return props != NULL;
}
