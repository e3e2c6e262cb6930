#include "passes/ssa/repair.h"

#include <stdlib.h>

// A block that defines the value, or where definitions may meet, or both.
typedef struct Place {
  uint32_t position, end; // of its subtree
  struct Place *outer;    // the nearest that dominates it
  OxValue *defined, *arg;
} Place;

typedef struct Repair {
  OxArena *arena;
  const OxDomTree *tree;
  OxValue *original;
  OX_VEC(Place) places;
  OX_VEC(Place *) needed;
} Repair;

static int by_position(const void *a, const void *b) {
  uint32_t x = ((const Place *)a)->position, y = ((const Place *)b)->position;
  return (x > y) - (x < y);
}

static Place *innermost(Place *place, uint32_t position) {
  while (place && place->end <= position)
    place = place->outer;
  return place;
}

static void order_places(Repair *r) {
  qsort(r->places.items, r->places.count, sizeof(Place), by_position);
  Place *last = NULL;
  for (size_t i = 0; i < r->places.count; i++) {
    Place place = r->places.items[i];
    if (last && last->position == place.position) {
      last->defined = last->defined ? last->defined : place.defined;
      continue;
    }
    place.outer = innermost(last, place.position);
    place.end = place.position +
                (uint32_t)ox_dom_subtree_size(r->tree, ox_dom_block_at(r->tree, place.position));
    *(last = last ? last + 1 : r->places.items) = place;
  }
  r->places.count = last ? (size_t)(last - r->places.items) + 1 : 0;
}

// The value at the end of a block, which is also that of any use in it.
static OxValue *value_in(Repair *r, const OxBlock *block) {
  uint32_t position = ox_dom_index(r->tree, block);
  size_t low = 0;
  for (size_t high = r->places.count; low < high;)
    if (r->places.items[(low + high) / 2].position <= position)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  Place *place = low ? innermost(&r->places.items[low - 1], position) : NULL;
  if (!place)
    return r->original;
  if (!place->defined && !place->arg) {
    place->arg = ox_block_add_arg(ox_dom_block_at(r->tree, place->position),
                                  ox_value_type(r->original), ox_value_loc(r->original));
    OX_PUSH(r->arena, r->needed, place);
  }
  return place->defined ? place->defined : place->arg;
}

static void pass_value(Repair *r, const OxEdge *edge) {
  OxOp *op = ox_edge_op(edge);
  size_t first, count = ox_op_successor_args(op, ox_edge_index(edge), &first);
  OxValue **args = ox_alloc(ox_op_context(op), (count + 1) * sizeof *args);
  for (size_t i = 0; i < count; i++)
    args[i] = ox_op_operand(op, first + i);
  args[count] = value_in(r, ox_op_block(op));
  ox_op_set_successor_args(op, ox_edge_index(edge), args, count + 1);
  ox_free(ox_op_context(op), args);
}

void ox_repair_uses(OxArena *arena, const OxDomTree *tree, OxFrontiers *frontiers,
                    OxValue *const *values, size_t count) {
  Repair r = {ox_arena_create(ox_type_context(ox_value_type(values[0]))), tree, values[0]};
  OxPositions blocks = {0};
  for (size_t i = 0; i < count; i++) {
    uint32_t position = ox_dom_index(tree, ox_value_block(values[i]));
    if (position != UINT32_MAX) {
      OX_PUSH(arena, blocks, position);
      OX_PUSH(r.arena, r.places, (Place){position, .defined = values[i]});
    }
  }
  ox_iterate_frontier(frontiers, 0, &blocks);
  for (size_t i = 0; i < blocks.count; i++)
    OX_PUSH(r.arena, r.places, (Place){blocks.items[i]});
  if (r.places.count)
    order_places(&r);
  const OxRegion *region = ox_block_region(ox_value_block(r.original));
  for (OxUse *use = ox_value_first_use(r.original), *next; use; use = next) {
    next = ox_use_next(use);
    const OxOp *op = ox_use_op(use);
    while (ox_block_region(ox_op_block(op)) != region)
      op = ox_op_parent(op);
    OxValue *value = value_in(&r, ox_op_block(op));
    if (value != r.original)
      ox_op_set_operand(ox_use_op(use), ox_use_index(use), value);
  }
  while (r.needed.count) {
    const Place *place = r.needed.items[--r.needed.count];
    OX_EACH_EDGE(edge, ox_dom_block_at(tree, place->position))
      pass_value(&r, edge);
  }
  ox_arena_destroy(r.arena);
}
