// --sroa: gives each field of a local aggregate a slot of its own, for mem2reg to promote. A slot
// is split only if every access, followed through constant offsets, stays within one part or
// covers the whole. The new slots are then tried in their turn.
#include "passes/generic.h"

enum {
  MAX_PARTS = 256,        // of a slot that is split
  MAX_COPIED = 16,        // of one that is also accessed whole, which then takes an op for each
  GROWTH_PER_SLOT = 1024, // new slots, at all levels, for each of the input
};

typedef struct Address {
  OxValue *value;
  uint64_t offset;
} Address;

typedef struct Leaf {
  OxOp *op;
  size_t operand;
  uint64_t offset;
  OxAccess access;
  size_t part; // SIZE_MAX for the whole
} Leaf;

typedef struct Splitter {
  OxArena *arena;
  OxBuilder *b;
  OxInterface aggregate, access;
  const OxAggregateMethods *methods; // whose `layout` this is
  void *layout;
  OX_VEC(OxOp *) slots;
  OX_VEC(Address) addresses;
  OX_VEC(Leaf) leaves;
  OxSlotPart parts[MAX_PARTS];
  uint64_t alignments[MAX_PARTS]; // 0 for a part that is never used
  size_t part_count;
} Splitter;

static bool find_leaves(Splitter *s, OxOp *slot, uint64_t size) {
  s->addresses.count = s->leaves.count = 0;
  OX_PUSH(s->arena, s->addresses, (Address){ox_op_result(slot, 0), 0});
  for (size_t i = 0; i < s->addresses.count; i++) {
    Address at = s->addresses.items[i];
    OX_EACH_USE(use, at.value) {
      OxOp *op = ox_use_op(use);
      const OxAccessMethods *methods = ox_op_interface(op, s->access);
      if (!methods || ox_kind_dialect(ox_op_kind(op)) != ox_kind_dialect(ox_op_kind(slot)))
        return false;
      OxAccess access = methods->describe(s->layout, op, ox_use_index(use), slot);
      if (access.derives)
        OX_PUSH(s->arena, s->addresses,
                (Address){ox_op_result(op, 0), at.offset + (uint64_t)access.offset});
      else if (access.size && at.offset < size && access.size <= size - at.offset)
        OX_PUSH(s->arena, s->leaves, (Leaf){op, ox_use_index(use), at.offset, access, 0});
      else if (!access.marks)
        return false;
    }
  }
  return true;
}

static bool place_leaf(Splitter *s, Leaf *leaf) {
  uint64_t alignment = OX_MAX(leaf->access.alignment, 1U);
  for (size_t i = 0; i < s->part_count; i++) {
    uint64_t within = leaf->offset - s->parts[i].offset;
    if (leaf->offset >= s->parts[i].offset && within + leaf->access.size <= s->parts[i].size &&
        within % alignment == 0) {
      s->alignments[leaf->part = i] = OX_MAX(s->alignments[i], alignment);
      return true;
    }
  }
  leaf->part = SIZE_MAX;
  return false;
}

// Whether a copy has the slot at both its ends, which splitting one end would not survive.
static bool names_slot_twice(const Splitter *s, OxMap *wholes) {
  for (size_t i = 0; i < s->leaves.count; i++) {
    const Leaf *whole = ox_map_get(wholes, s->leaves.items[i].op);
    if (whole && whole != &s->leaves.items[i])
      return true;
  }
  return false;
}

static bool plan(Splitter *s, OxOp *slot) {
  uint64_t size = 0, covered = 0, count = s->methods->parts(s->layout, slot, &size);
  if (!count || count > MAX_PARTS || !find_leaves(s, slot, size))
    return false;
  for (s->part_count = 0; s->part_count < count; s->part_count++) {
    s->parts[s->part_count] = s->methods->part(s->layout, slot, s->part_count);
    s->alignments[s->part_count] = 0;
    covered += s->parts[s->part_count].size;
  }
  OxMap *wholes = NULL;
  bool in = false, out = false, any_part = !s->leaves.count;
  for (Leaf *leaf = s->leaves.items; leaf && leaf < s->leaves.items + s->leaves.count; leaf++) {
    bool whole = leaf->access.splits && leaf->access.size == size;
    if (!whole && !place_leaf(s, leaf))
      return false;
    any_part |= !whole;
    if (!whole)
      continue;
    leaf->part = SIZE_MAX;
    ox_map_set(wholes ? wholes : (wholes = ox_map_create(s->arena)), leaf->op, leaf);
    in |= leaf->access.copies_in;
    out |= leaf->access.copies_out;
  }
  // Bytes between the parts that are copied in and out again may mean something, as in a union.
  if (!any_part || (wholes && (count > MAX_COPIED || names_slot_twice(s, wholes))) ||
      (in && out && covered < size))
    return false;
  for (size_t i = 0; wholes && i < count; i++)
    s->alignments[i] = OX_MAX(s->alignments[i], 1U);
  return true;
}

static void split(Splitter *s, OxOp *slot) {
  ox_builder_before(s->b, slot);
  for (size_t i = 0; i < s->part_count; i++) {
    if (!s->alignments[i])
      continue;
    s->parts[i].address = s->methods->create(s->layout, s->b, slot, &s->parts[i], s->alignments[i]);
    OX_PUSH(s->arena, s->slots, ox_value_op(s->parts[i].address));
  }
  for (size_t i = 0; i < s->leaves.count; i++) {
    const Leaf *leaf = &s->leaves.items[i];
    ox_builder_before(s->b, leaf->op);
    if (leaf->part != SIZE_MAX) {
      const OxSlotPart *part = &s->parts[leaf->part];
      ox_op_set_operand(leaf->op, leaf->operand,
                        s->methods->offset(s->b, part->address, leaf->offset - part->offset,
                                           ox_op_operand_type(leaf->op, leaf->operand)));
      continue;
    }
    const OxAccessMethods *methods = ox_op_interface(leaf->op, s->access);
    OxValue *result =
        methods->split(s->layout, s->b, leaf->op, leaf->operand, s->parts, s->part_count);
    ox_replace_op(s->b, leaf->op, &result, ox_op_result_count(leaf->op));
  }
  while (s->addresses.count)
    ox_erase_address(s->addresses.items[--s->addresses.count].value);
}

bool ox_sroa(OxPass *pass, OxOp *root) {
  OxContext *ctx = ox_op_context(root);
  Splitter *s = OX_NEW(ox_pass_arena(pass), Splitter, 1);
  s->arena = ox_pass_arena(pass);
  s->b = ox_pass_builder(pass);
  s->aggregate = ox_interface(ctx, OX_AGGREGATE_INTERFACE);
  s->access = ox_interface(ctx, OX_ACCESS_INTERFACE);
  for (OxOp *op = root; op; op = ox_walk_own(root, op))
    if (ox_op_interface(op, s->aggregate))
      OX_PUSH(s->arena, s->slots, op);
  size_t most = s->slots.count * GROWTH_PER_SLOT;
  bool changed = false;
  for (size_t i = 0; i < OX_MIN(s->slots.count, most); i++) {
    OxOp *slot = s->slots.items[i];
    const OxAggregateMethods *methods = ox_op_interface(slot, s->aggregate);
    if (methods != s->methods)
      s->layout = methods && methods->layout ? methods->layout(s->arena, slot) : NULL;
    if ((s->methods = methods) && plan(s, slot)) {
      split(s, slot);
      changed = true;
    }
  }
  return ox_pass_end(pass, changed);
}
