// Interning types and attributes. Finding one takes no lock; making one does. A node never changes
// once it is in the set, except that a declared type gets its body, and a named one may give up its
// name.
#include "ir/internal.h"

static OxSetTable *new_table(OxContext *ctx, size_t capacity) {
  OxSetTable *table = ox_alloc(ctx, sizeof *table + capacity * (sizeof(void *) + 1));
  if (!table)
    return NULL;
  table->mask = capacity - 1;
  table->entries = (void **)(table->marks + capacity);
  memset(table->marks, 0, capacity);
  return table;
}

bool ox_set_init(OxContext *ctx, OxSet *set, size_t capacity) {
  return (set->table = new_table(ctx, capacity)) != NULL;
}

static void place(OxSetTable *table, void *entry) {
  uint32_t hash = *(const uint32_t *)entry;
  size_t i = hash;
  while (table->marks[i &= table->mask])
    i++;
  table->entries[i] = entry;
  OX_RELEASE(table->marks[i], ox_set_mark(hash));
}

bool ox_set_reserve(OxContext *ctx, OxSet *set, size_t count) {
  enum { AHEAD = 32 };
  OxSetTable *old = set->table;
  size_t capacity = old->mask + 1;
  while (count * 3 > capacity * 2)
    capacity *= 2;
  OxSetTable *table = capacity > old->mask + 1 ? new_table(ctx, capacity) : old;
  if (!table || table == old)
    return table;
  for (size_t i = 0; i <= old->mask; i++) {
    if (old->marks[(i + AHEAD) & old->mask])
      __builtin_prefetch(old->entries[(i + AHEAD) & old->mask]);
    if (old->marks[i])
      place(table, old->entries[i]);
  }
  OX_RELEASE(set->table, table);
  // Other threads may still be reading the old table.
  if (!ctx->parallel)
    ox_free(ctx, old);
  return true;
}

bool ox_set_insert(OxContext *ctx, OxSet *set, void *entry) {
  assert(!ctx->parallel || ox_worker(ctx)->lock_depth);
  if (OX_UNLIKELY(set->count * 3 >= set->table->mask * 2) &&
      !ox_set_reserve(ctx, set, set->count + 2))
    return false;
  place(set->table, entry);
  set->count++;
  return true;
}

static bool is_identified(const OxNodeKey *key) {
  return key->kind && key->kind->def.identified && key->parts[0];
}

OX_QUICK uint32_t hash_key(const OxNodeKey *key, size_t count) {
  uint64_t parts = 0;
  for (size_t i = 0; i < count; i++)
    parts = (parts << 23 | parts >> 41) * 0x9e3779b97f4a7c15U + (uintptr_t)key->parts[i];
  uint64_t hash = ox_mix((uintptr_t)key->kind + key->cls, (uintptr_t)key->type << 16);
  hash = ox_mix(hash + parts, (uint64_t)key->word);
  return (uint32_t)(key->size ? ox_hash_bytes(hash, key->data, key->size) : hash);
}

static bool same_parts(const OxAttr *node, const OxNodeKey *key, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (node->parts[i] != key->parts[i])
      return false;
  return true;
}

// Looks for a node that agrees with the key in all but the parts after the first `count`.
OX_QUICK OxAttr *find(OxContext *ctx, const OxNodeKey *key, size_t count, uint32_t hash) {
  OX_SET_EACH(node, OxAttr, ctx->nodes, hash) {
    if (node->cls == key->cls && node->word == key->word && node->kind == key->kind &&
        node->count == key->count && node->size == key->size &&
        (!key->type || node->type == OX_NODE(key->type)) && same_parts(node, key, count) &&
        (!key->size || memcmp(node->data, key->data, key->size) == 0))
      return node;
  }
  return NULL;
}

// Works out depth, weight and flags. A part printed through an alias counts as a leaf.
OX_QUICK bool measure(OxContext *ctx, const OxNodeKey *key, OxAttr *node) {
  size_t depth = 0, weight = 1 + key->size / 1024;
  for (size_t i = 0; i <= key->count; i++) {
    const OxAttr *part = i < key->count ? key->parts[i] : OX_NODE(key->type);
    if (!part)
      continue;
    if (part->ctx != ctx)
      return ox_refuse(ctx, "a type or attribute belongs to another context") != NULL;
    bool leaf = part->flags & OX_NODE_ALIASED && part->cls != OX_ATTR_DISTINCT;
    depth = OX_MAX(depth, leaf ? 1 : part->depth);
    weight += leaf ? 1 : part->weight;
    node->flags |= part->flags & OX_NODE_HAS_ALIAS;
  }
  // The generic form puts an op's attributes in a dictionary, so there is room for that.
  if (depth >= OX_MAX_ATTR_DEPTH + (size_t)(key->cls == OX_ATTR_DICT))
    return ox_refuse(ctx, "types and attributes nest deeper than the limit of %d",
                     OX_MAX_ATTR_DEPTH) != NULL;
  if (weight > OX_MAX_ATTR_PARTS || key->size > OX_MAX_FILE_SIZE)
    return ox_refuse(ctx, "a type or attribute has more parts than the limit of %d",
                     OX_MAX_ATTR_PARTS) != NULL;
  node->depth = (uint16_t)(depth + 1);
  node->weight = (uint32_t)weight;
  if (key->cls > OX_LOC_UNKNOWN || key->cls == OX_ATTR_DISTINCT || is_identified(key) ||
      (key->kind && key->kind->def.alias && !key->kind->def.identified)) {
    node->flags |= OX_NODE_ALIASED | OX_NODE_HAS_ALIAS;
    ctx->has_aliases = true;
  }
  return true;
}

static OX_NOINLINE bool check_params(OxContext *ctx, const OxNodeKey *key, OxAttr *node) {
  const OxAttrKind *kind = key->kind;
  char sigil = kind->is_type ? '!' : '#';
  for (size_t i = 0; i < key->count; i++) {
    const OxSlot *slot = &kind->slots[i];
    OxAttr *value = key->parts[i];
    if (!value && !slot->optional)
      return ox_refuse(ctx, "%c%s needs the parameter '%s'", sigil, kind->def.name,
                       ox_attr_bytes(slot->name)) != NULL;
    if (value && !ox_slot_accepts(slot, value))
      return ox_refuse(ctx, "parameter '%s' of %c%s must be %s%s, not %s",
                       ox_attr_bytes(slot->name), sigil, kind->def.name,
                       slot->list ? "a list, each " : "", ox_constraint_str(ctx, &slot->constraint),
                       ox_attr_str(value)) != NULL;
  }
  const char *fault = kind->def.init ? kind->def.init(ctx, key->parts, ctx->arena, &node->data) : 0;
  return !fault || ox_refuse(ctx, "invalid %c%s: %s", sigil, kind->def.name, fault);
}

// A type's plain form, where that is another type; the first file position of a location.
OX_QUICK bool link_relative(OxContext *ctx, const OxNodeKey *key, OxAttr *node) {
  OxType *plain;
  if (key->cls == OX_TYPE_INTEGER && key->word >> 32) {
    plain = ox_int_type(ctx, (uint32_t)key->word, OX_SIGNLESS);
  } else if (key->cls == OX_TYPE_VECTOR && key->parts[0]->type != key->parts[0]) {
    plain = ox_shaped_type(ctx, key->cls, (OxType *)key->parts[0]->type, key->data, key->size / 8);
  } else {
    if (key->cls == OX_TYPE_DIALECT && key->kind->def.plain)
      node->type = OX_NODE(key->kind->def.plain(ctx, key->parts));
    for (size_t i = key->cls == OX_LOC_FUSED; key->cls > OX_LOC_FILE && i < key->count; i++)
      if (!node->type && key->parts[i]->cls >= OX_LOC_FILE)
        node->type = key->parts[i]->type;
    return true;
  }
  return (node->type = OX_NODE(plain)) != NULL;
}

OX_QUICK bool describe(OxContext *ctx, const OxNodeKey *key, OxAttr *head) {
  return measure(ctx, key, head) && (!key->kind || check_params(ctx, key, head)) &&
         link_relative(ctx, key, head);
}

static OxAttr *create(OxContext *ctx, const OxNodeKey *key, uint32_t hash, bool declare) {
  OxAttr head = {.hash = hash, .cls = (uint8_t)key->cls, .type = OX_NODE(key->type)};
  if (!(declare ? measure(ctx, key, &head) : describe(ctx, key, &head)))
    return NULL;
  size_t bytes = key->size || key->cls == OX_ATTR_STRING ? key->size + 1 : 0;
  OxAttr *node =
      ox_pool_alloc(ctx, ox_align_up(sizeof *node + key->count * sizeof node + bytes, 8));
  if (!node)
    return NULL;
  *node = head;
  node->id = ++ctx->node_count;
  node->flags |= (is_identified(key) ? OX_NODE_IDENTIFIED : 0) | (declare ? OX_NODE_INCOMPLETE : 0);
  node->count = (uint32_t)key->count;
  node->size = (uint32_t)key->size;
  node->word = key->word;
  node->kind = key->kind;
  node->ctx = ctx;
  if (!node->type && (key->cls < OX_ATTR_UNIT || key->cls == OX_LOC_FILE))
    node->type = node;
  for (size_t i = 0; i < key->count; i++)
    node->parts[i] = key->parts[i];
  if (bytes) {
    node->data = node->parts + key->count;
    ((char *)(node->parts + key->count))[key->size] = 0;
  }
  if (key->size)
    memcpy(node->parts + key->count, key->data, key->size);
  return ox_set_insert(ctx, &ctx->nodes, node) ? node : NULL;
}

// A type that has given up its name lives on, but no key finds it.
static void retire(OxAttr *node) { node->word = node->id; }

void ox_forget_type_names(OxContext *ctx) {
  const OxSetTable *table = ctx->nodes.table;
  for (size_t i = 0; i <= table->mask; i++)
    if (table->marks[i] && ((OxAttr *)table->entries[i])->flags & OX_NODE_IDENTIFIED)
      retire(table->entries[i]);
}

// Within one text a name has one meaning. If an earlier text gave it another, the parser must start
// again with no names, as it may have used the old meaning already.
static OxAttr *redefine(OxContext *ctx, const OxNodeKey *key, OxAttr *old) {
  if (!ctx->parsed_from) {
    OxAttr *node = create(ctx, key, old->hash, false);
    if (node)
      retire(old);
    return node;
  }
  if (old->id >= ctx->parsed_from || ox_worker(ctx)->guessing)
    return ox_refuse(ctx, "%s is already defined with another body", ox_attr_str(old));
  ctx->must_reparse = true;
  ox_worker(ctx)->errors++;
  return NULL;
}

static OxAttr *complete(OxContext *ctx, const OxNodeKey *key, OxAttr *node) {
  if (!(node->flags & OX_NODE_INCOMPLETE))
    return same_parts(node, key, key->count) ? node : redefine(ctx, key, node);
  OxAttr head = {0};
  if (!describe(ctx, key, &head))
    return NULL;
  memcpy(node->parts + 1, key->parts + 1, (key->count - 1) * sizeof node);
  node->data = head.data;
  node->flags &= (uint8_t)~OX_NODE_INCOMPLETE;
  return node;
}

typedef struct Request {
  OxContext *ctx;
  const OxNodeKey *key;
  uint32_t hash;
  bool declare;
  OxAttr *node;
} Request;

static bool find_or_create(void *data) {
  Request *r = data;
  bool identified = is_identified(r->key);
  ox_lock(r->ctx);
  OxAttr *node = identified || r->ctx->parallel
                     ? find(r->ctx, r->key, identified ? 1 : r->key->count, r->hash)
                     : NULL;
  if (identified && !r->declare && ox_worker(r->ctx)->guessing &&
      (!node || node->flags & OX_NODE_INCOMPLETE))
    node = ox_refuse(r->ctx, "a named type is defined out of order");
  else if (!node)
    node = create(r->ctx, r->key, r->hash, r->declare);
  else if (identified && !r->declare)
    node = complete(r->ctx, r->key, node);
  ox_unlock(r->ctx);
  return (r->node = node) != NULL;
}

static OxAttr *intern_slowly(OxContext *ctx, const OxNodeKey *key, uint32_t hash, bool declare) {
  Request r = {ctx, key, hash, declare, NULL};
  // A dialect's hooks may allocate without checking.
  if (key->kind)
    ox_protect_step(ctx, find_or_create, &r);
  else
    find_or_create(&r);
  return r.node;
}

OxAttr *ox_intern(OxContext *ctx, const OxNodeKey *key) {
  uint32_t hash = hash_key(key, key->count);
  OxAttr *node = find(ctx, key, key->count, hash);
  return OX_LIKELY(node)              ? node
         : key->kind || ctx->parallel ? intern_slowly(ctx, key, hash, false)
                                      : create(ctx, key, hash, false);
}

void ox_intern_soon(OxContext *ctx, const OxNodeKey *key) {
  const OxSetTable *table = OX_ACQUIRE(ctx->nodes.table);
  size_t index = hash_key(key, key->count) & table->mask;
  __builtin_prefetch(&table->marks[index], 1);
  __builtin_prefetch(&table->entries[index], 1);
  for (size_t i = 0; i < key->count; i++) {
    __builtin_prefetch(key->parts[i]);
    __builtin_prefetch(&key->parts[i]->ctx);
  }
}

static OxNodeKey dialect_key(const OxAttrKind *kind, OxAttr *const *params) {
  OxClass cls = kind->is_type ? OX_TYPE_DIALECT : OX_ATTR_DIALECT;
  return (OxNodeKey){.cls = cls, .kind = kind, .parts = params, .count = kind->slot_count};
}

OxAttr *ox_intern_dialect(const OxAttrKind *kind, OxAttr **params) {
  for (size_t i = 0; i < kind->slot_count; i++)
    if (!params[i])
      params[i] = kind->slots[i].fallback;
  OxNodeKey key = dialect_key(kind, params);
  OxContext *ctx = kind->dialect->ctx;
  return is_identified(&key) ? intern_slowly(ctx, &key, hash_key(&key, 1), false)
                             : ox_intern(ctx, &key);
}

OxAttr *ox_intern_declared(const OxAttrKind *kind, OxAttr *id) {
  OxAttr *params[OX_MAX_PARAMS] = {id};
  OxNodeKey key = dialect_key(kind, params);
  return id ? intern_slowly(kind->dialect->ctx, &key, hash_key(&key, 1), true) : NULL;
}
