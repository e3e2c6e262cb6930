// Two passes on plain loads and stores, whose addresses --fold-addresses has made comparable.
// --forward-memory replaces a load by what is known to be there. --merge-accesses makes one vector
// access of neighbours.
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"

#include <stdlib.h>

// How many accesses are kept in mind, which keeps both passes linear.
enum { MOST_KNOWN = 16, MOST_PENDING = 64, MOST_DEPTH = 7, WIDEST = 16 };

typedef struct Access {
  OxOp *op;
  OxValue *base, *value;
  int64_t offset;
  uint64_t size;
  size_t order; // among the pending ones
} Access;

static Access access_of(OxLlvmLayout *layout, OxOp *op) {
  bool stores = ox_llvm_op(op) == OX_LLVM_STORE;
  Access a = {op, .value = stores ? ox_op_operand(op, 0) : ox_op_result(op, 0)};
  a.base = ox_base_of(layout, ox_op_operand(op, stores), &a.offset);
  a.size = ox_llvm_size(layout, ox_value_type(a.value));
  return a;
}

static bool is_invariant(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_LOAD && ox_get(op, "invariant");
}

static bool touches_memory(OxOp *op, uint64_t effects) {
  return ox_op_total_effects(op) & (effects | OX_SIDE_EFFECT | OX_CONVERGENT);
}

// ---- Aliasing ----

typedef enum Origin { UNKNOWN, ARGUMENT, GLOBAL, OWN } Origin;

// OWN is memory that nothing with another origin reaches.
static Origin kind_of(const OxValue *origin) {
  OxLlvmOp code = ox_llvm_op(ox_value_op(origin));
  const OxBlock *block = ox_value_block(origin);
  if (ox_value_op(origin) || ox_block_prev(block))
    return code == OX_LLVM_ALLOCA ? OWN : code == OX_LLVM_ADDRESSOF ? GLOBAL : UNKNOWN;
  return ox_arg_attr(ox_block_parent(block), ox_value_index(origin), "llvm.noalias") ? OWN
                                                                                     : ARGUMENT;
}

// Two globals may be one: dynamic shared arrays all start at the same place.
static bool may_alias(const Access *a, const Access *b) {
  if (a->base == b->base)
    return (uint64_t)a->offset - (uint64_t)b->offset < b->size ||
           (uint64_t)b->offset - (uint64_t)a->offset < a->size;
  unsigned here = ox_llvm_address_space(ox_value_type(a->base)),
           there = ox_llvm_address_space(ox_value_type(b->base));
  if (here && there && here != there && OX_MAX(here, there) <= OX_LOCAL)
    return false;
  const OxValue *x = ox_origin_of(a->base), *y = ox_origin_of(b->base);
  return x == y || !kind_of(x) || !kind_of(y) || (kind_of(x) != OWN && kind_of(y) != OWN);
}

// ---- Forwarding ----

// What is known to be in memory. The oldest entry makes room for a new one.
typedef struct Known {
  Access at[MOST_KNOWN];
  size_t next;
} Known;

static bool forward(OxLlvmLayout *layout, Known *known, OxOp *op) {
  bool is_plain = ox_is_plain_access(op), stores = ox_llvm_op(op) == OX_LLVM_STORE;
  if (!is_plain && !touches_memory(op, OX_WRITES_MEMORY) && ox_llvm_op(op) != OX_LLVM_LOAD)
    return false;
  Access own = is_plain ? access_of(layout, op) : (Access){0};
  for (Access *a = known->at; a < known->at + MOST_KNOWN; a++) {
    if (a->base && is_plain && !stores && a->base == own.base && a->offset == own.offset &&
        ox_value_type(a->value) == ox_value_type(own.value)) {
      ox_value_replace_uses(own.value, a->value);
      ox_op_erase(op);
      return true;
    }
    if (a->base && (!is_plain || (stores && may_alias(a, &own))) && !is_invariant(a->op))
      a->base = NULL;
  }
  if (is_plain)
    known->at[known->next++ % MOST_KNOWN] = own;
  return false;
}

// A block with one way in starts with what its predecessor knew.
bool ox_forward_memory(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function))
    return ox_pass_end(pass, false);
  OxLlvmLayout *layout = ox_llvm_layout_create(ox_pass_arena(pass), function);
  const OxDomTree *tree = ox_pass_dom_tree(pass, ox_op_region(function, 0));
  Known *states = OX_NEW(ox_pass_arena(pass), Known, ox_dom_count(tree));
  bool changed = false;
  for (size_t i = 0; layout && i < ox_dom_count(tree); i++) {
    const OxBlock *block = ox_dom_block_at(tree, i);
    if (i && !ox_edge_next(ox_block_first_edge(block)))
      states[i] = states[ox_dom_index(tree, ox_dom_parent(tree, block))];
    for (OxOp *op = ox_block_first(block), *next; op; op = next) {
      next = ox_op_next(op);
      changed |= forward(layout, &states[i], op);
    }
  }
  return layout && ox_pass_end(pass, changed);
}

// ---- Merging ----

// Loads that can all move up to the first of them, or stores that can move down to the last.
typedef struct Pending {
  Access at[MOST_PENDING];
  size_t count;
} Pending;

typedef struct Merger {
  OxBuilder *b;
  OxLlvmLayout *layout;
  Pending loads, stores;
  bool passed_store, changed;
} Merger;

// By the order of first use and not by address, so that the output is the same in every run.
static int by_place(const void *x, const void *y) {
  const Access *a = x, *b = y;
  uint32_t here = ox_value_id(a->base), there = ox_value_id(b->base);
  return here != there            ? (here < there ? -1 : 1)
         : a->offset != b->offset ? (a->offset < b->offset ? -1 : 1)
                                  : (a->order < b->order ? -1 : 1);
}

static void join(Merger *m, Access *run, size_t count, bool stores) {
  OxType *lane = ox_value_type(run->value);
  const Access *place = run;
  bool invariant = true;
  for (const Access *a = run; a < run + count; a++) {
    place = (a->order > place->order) == stores ? a : place;
    lane = ox_value_type(a->value) == lane ? lane : ox_iN(m->b, 8 * (unsigned)run->size);
    invariant &= is_invariant(a->op);
  }
  ox_builder_before(m->b, place->op);
  OxType *type = ox_vector_type(ox_builder_context(m->b), lane, (int64_t)count);
  OxPlace where = {ox_make_offset(m->b, run->base, run->offset, false), count * run->size};
  OxValue *whole = stores ? ox_make_undef(m->b, type) : ox_make_load(m->b, type, where);
  if (invariant)
    ox_op_set_attr(ox_value_op(whole), "invariant", ox_unit_attr(ox_builder_context(m->b)));
  for (size_t i = 0; i < count; i++)
    if (stores)
      whole = ox_make_insert(m->b, whole, i, ox_make_as(m->b, ox_op_operand(run[i].op, 0), lane));
    else
      ox_value_replace_uses(run[i].value, ox_make_as(m->b, ox_make_extract(m->b, whole, i),
                                                     ox_value_type(run[i].value)));
  if (stores)
    ox_make_store(m->b, whole, where);
  for (size_t i = 0; i < count; i++)
    ox_op_erase(run[i].op);
  m->changed = true;
}

// A power of two, up to WIDEST, that an integer or an address is known to be a multiple of.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static uint64_t factor_of(OxLlvmLayout *layout, const OxValue *value, int depth) {
  const OxOp *op = ox_value_op(value);
  const OxBlock *block = ox_value_block(value);
  OxLlvmOp code = ox_llvm_op(op);
  uint64_t factors[2] = {1, 1}, number = 1;
  if (!op && !ox_block_prev(block))
    number = (uint64_t)OX_MAX(
        ox_attr_int(ox_arg_attr(ox_block_parent(block), ox_value_index(value), "llvm.align")), 1);
  else if (code == OX_LLVM_CONSTANT)
    number = (uint64_t)ox_attr_int(ox_value_constant(value));
  if (!op || !depth || code == OX_LLVM_CONSTANT || ox_op_operand_count(op) > 2)
    return ox_common_alignment(WIDEST, number);
  for (size_t i = 0; i < ox_op_operand_count(op); i++)
    factors[i] = factor_of(layout, ox_op_operand(op, i), depth - 1);
  switch (code) {
  case OX_LLVM_ZEXT:
  case OX_LLVM_SEXT:
  case OX_LLVM_ADDRSPACECAST:
    return factors[0];
  case OX_LLVM_GEP:
    if (ox_attr_count(ox_get(op, "rawConstantIndices")) != 1 || ox_op_operand_count(op) != 2)
      return 1;
    return ox_common_alignment(factors[0],
                               factors[1] * ox_llvm_size(layout, ox_get_type(op, "elem_type")));
  case OX_LLVM_ADD:
  case OX_LLVM_SUB:
  case OX_LLVM_OR:
    return OX_MIN(factors[0], factors[1]);
  case OX_LLVM_AND:
    return OX_MAX(factors[0], factors[1]);
  case OX_LLVM_SHL:
    number = (uint64_t)ox_attr_int(ox_value_constant(ox_op_operand(op, 1)));
    return ox_common_alignment(WIDEST, factors[0] << OX_MIN(number, (uint64_t)WIDEST));
  case OX_LLVM_MUL:
    return ox_common_alignment(WIDEST, factors[0] * factors[1]);
  default:
    return 1;
  }
}

static void flush(Merger *m, Pending *p) {
  bool stores = p == &m->stores;
  // A stored value may have been replaced since, by a lane of a merged load.
  for (size_t i = 0; i < p->count; i++) {
    p->at[i] = access_of(m->layout, p->at[i].op);
    p->at[i].order = i;
    ox_value_set_id(p->at[i].base, (uint32_t)i);
  }
  qsort(p->at, p->count, sizeof *p->at, by_place);
  for (size_t i = 0, count; i < p->count; i += count) {
    Access *run = &p->at[i];
    uint64_t alignment = ox_get_uint(run->op, "alignment");
    if (i + 1 < p->count && run[1].base == run->base)
      alignment = OX_MAX(alignment, ox_common_alignment(factor_of(m->layout, run->base, MOST_DEPTH),
                                                        (uint64_t)run->offset));
    uint64_t most = OX_MIN(alignment, (uint64_t)WIDEST) / run->size;
    for (count = 1; count < most && i + count < p->count && run[count].base == run->base &&
                    run[count].size == run->size &&
                    (uint64_t)run[count].offset == (uint64_t)run->offset + count * run->size;)
      count++;
    count = (size_t)1 << (63 - __builtin_clzll(count));
    if (count > 1)
      join(m, run, count, stores);
  }
  p->count = 0;
}

// Pointers stay as they are, so no merged load is the base of another access.
static bool can_merge(const Access *a) {
  unsigned width = ox_type_width(ox_value_type(a->value));
  return width == 8 * a->size && width <= 64;
}

static bool clashes(const Pending *p, const Access *own) {
  for (const Access *a = p->at; a < p->at + p->count; a++)
    if (may_alias(a, own))
      return true;
  return false;
}

static void merge_at(Merger *m, OxOp *op) {
  bool stores = ox_llvm_op(op) == OX_LLVM_STORE;
  if (!ox_is_plain_access(op)) {
    if (!ox_op_next(op) || touches_memory(op, OX_READS_MEMORY | OX_WRITES_MEMORY)) {
      flush(m, &m->stores);
      flush(m, &m->loads);
    }
    return;
  }
  Access own = access_of(m->layout, op);
  if (!is_invariant(op) && clashes(&m->stores, &own))
    flush(m, &m->stores);
  // A later load would move up past this store, unless nothing can write what it reads.
  m->passed_store |= stores;
  if (!stores && m->passed_store && !is_invariant(op)) {
    flush(m, &m->loads);
    m->passed_store = false;
  }
  Pending *p = stores ? &m->stores : &m->loads;
  if (p->count == MOST_PENDING)
    flush(m, p);
  if (can_merge(&own))
    p->at[p->count++] = own;
}

bool ox_merge_accesses(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function))
    return ox_pass_end(pass, false);
  Merger *m = OX_NEW(ox_pass_arena(pass), Merger, 1);
  m->b = ox_pass_builder(pass);
  m->layout = ox_llvm_layout_create(ox_pass_arena(pass), function);
  OX_EACH_BLOCK(block, ox_op_region(function, 0))
    for (OxOp *op = m->layout ? ox_block_first(block) : NULL; op; op = ox_op_next(op))
      merge_at(m, op);
  return m->layout && ox_pass_end(pass, m->changed);
}
