// --cse: one walk of the dominator tree, with a table of the ops that dominate the place reached.
// Reads are merged too, while nothing that may write lies between them.
#include "passes/generic.h"

typedef struct Entry {
  OxOp *op;
  uint32_t hash;
  uint32_t scope;  // the block that holds it
  uint64_t memory; // the state that it read
} Entry;

typedef struct Scope {
  bool open;
  uint32_t outer;
  size_t until;    // the first block of its region that it does not dominate
  uint64_t memory; // the state at its end
} Scope;

typedef struct Merger {
  OxPass *pass;
  OxArena *arena;
  Entry *entries;
  size_t count, capacity;
  OX_VEC(Scope) scopes;
  uint32_t scope;
  uint64_t memory, last_memory;
  bool changed;
} Merger;

static bool commutes(const OxOp *op) {
  return ox_op_has_trait(op, OX_COMMUTATIVE) && ox_op_operand_count(op) == 2;
}

static uint32_t hash_of(const OxOp *op) {
  uint64_t hash = ox_mix((uintptr_t)ox_op_attr_key(op), (uintptr_t)ox_op_result_type(op, 0) << 7);
  if (commutes(op))
    return (uint32_t)(ox_mix(hash, (uintptr_t)ox_op_operand(op, 0)) +
                      ox_mix(hash, (uintptr_t)ox_op_operand(op, 1)));
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    hash = ox_mix(hash, (uintptr_t)ox_op_operand(op, i));
  return (uint32_t)hash;
}

static bool are_equal(const OxOp *a, const OxOp *b) {
  if (ox_op_attr_key(a) != ox_op_attr_key(b) || ox_op_operand_count(a) != ox_op_operand_count(b) ||
      ox_op_result_count(a) != ox_op_result_count(b))
    return false;
  for (size_t i = 0; i < ox_op_result_count(a); i++)
    if (ox_op_result_type(a, i) != ox_op_result_type(b, i))
      return false;
  size_t swap = commutes(a) && ox_op_operand(a, 0) != ox_op_operand(b, 0);
  for (size_t i = 0; i < ox_op_operand_count(a); i++)
    if (ox_op_operand(a, i) != ox_op_operand(b, i ^ swap))
      return false;
  return true;
}

static void grow(Merger *m) {
  const Entry *old = m->entries;
  size_t old_capacity = m->capacity;
  m->capacity = OX_MAX(old_capacity * 2, 128U);
  m->entries = OX_NEW(m->arena, Entry, m->capacity);
  m->count = 0;
  for (size_t i = 0; i < old_capacity; i++) {
    if (!old[i].op || !m->scopes.items[old[i].scope].open)
      continue;
    size_t at = old[i].hash;
    while (m->entries[at & (m->capacity - 1)].op)
      at++;
    m->entries[at & (m->capacity - 1)] = old[i];
    m->count++;
  }
}

static void merge(Merger *m, OxOp *op, uint64_t memory) {
  if (m->count * 2 >= m->capacity)
    grow(m);
  uint32_t hash = hash_of(op);
  Entry *entry;
  for (size_t at = hash; (entry = &m->entries[at & (m->capacity - 1)])->op; at++)
    if (entry->hash == hash && are_equal(entry->op, op))
      break;
  if (!entry->op || !m->scopes.items[entry->scope].open || entry->memory != memory) {
    m->count += !entry->op;
    *entry = (Entry){op, hash, m->scope, memory};
    return;
  }
  for (size_t i = 0; i < ox_op_result_count(op); i++)
    ox_value_replace_uses(ox_op_result(op, i), ox_op_result(entry->op, i));
  ox_op_erase(op);
  m->changed = true;
}

static void visit_regions(Merger *m, OxOp *op);

static void visit_block(Merger *m, const OxBlock *block) {
  for (OxOp *op = ox_block_first(block), *next; op; op = next) {
    next = ox_op_next(op);
    uint64_t effects = ox_op_effects(op) & ~(uint64_t)OX_SPECULATABLE;
    if (ox_op_region_count(op)) {
      if (!ox_op_has_trait(op, OX_ISOLATED))
        visit_regions(m, op);
      m->memory = ++m->last_memory;
    } else if (effects == (OX_SIDE_EFFECT | OX_ONLY_TRAPS)) {
      merge(m, op, 0);
    } else if (effects & (OX_WRITES_MEMORY | OX_SIDE_EFFECT | OX_CONVERGENT)) {
      m->memory = ++m->last_memory;
    } else if (ox_op_result_count(op) && !ox_op_has_trait(op, OX_TERMINATOR) &&
               (effects == OX_NO_MEMORY_EFFECT || effects == OX_READS_MEMORY)) {
      merge(m, op, effects == OX_READS_MEMORY ? m->memory : 0);
    }
  }
}

static void close_scopes(Merger *m, uint32_t outer, size_t position) {
  for (Scope *s; m->scope != outer && (s = &m->scopes.items[m->scope])->until <= position;) {
    s->open = false;
    m->scope = s->outer;
  }
}

static void visit_regions(Merger *m, OxOp *op) {
  if (ox_op_has_trait(op, OX_GRAPH_REGIONS) || !ox_kind_dialect(ox_op_kind(op)))
    return;
  uint32_t outer = m->scope;
  for (size_t r = 0; r < ox_op_region_count(op); r++) {
    const OxDomTree *tree = ox_pass_dom_tree(m->pass, ox_op_region(op, r));
    for (size_t i = 0; i < ox_dom_count(tree); i++) {
      const OxBlock *block = ox_dom_block_at(tree, i);
      bool one_way_in = i && !ox_edge_next(ox_block_first_edge(block));
      m->memory = one_way_in ? m->scopes.items[m->scope].memory : ++m->last_memory;
      OX_PUSH(m->arena, m->scopes,
              (Scope){true, m->scope, i + ox_dom_subtree_size(tree, block), 0});
      m->scope = (uint32_t)m->scopes.count - 1;
      visit_block(m, block);
      m->scopes.items[m->scope].memory = m->memory;
      close_scopes(m, outer, i + 1);
    }
  }
}

bool ox_merge_equal_ops(OxPass *pass, OxOp *root) {
  Merger m = {pass, ox_pass_arena(pass), .scope = UINT32_MAX};
  visit_regions(&m, root);
  return m.changed;
}

bool ox_cse(OxPass *pass, OxOp *root) { return ox_pass_end(pass, ox_merge_equal_ops(pass, root)); }
