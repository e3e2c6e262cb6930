// An edge leads to the frontier of block X if X dominates its source and comes after its target's
// immediate dominator in tree order. With the edges sorted by source, the first condition is a
// range, and a tree of minima finds the edges in it that meet the second.
#include "passes/ssa/frontier.h"

struct OxFrontiers {
  OxArena *arena;
  const OxDomTree *tree;
  uint32_t *first_edge; // by block, with one more at the end
  OxPositions targets;  // by edge
  // Edge `e` is the leaf `targets.count + e`. Its key is the later of its target's immediate
  // dominator and the source of the last edge to that target, so a range gives a target once.
  uint32_t *least;
  uint32_t *queued, *found, stamp; // by block
  OxPositions work;
};

OxFrontiers *ox_frontiers_create(OxArena *arena, const OxDomTree *tree) {
  size_t count = ox_dom_count(tree);
  OxFrontiers *f = OX_NEW(arena, OxFrontiers, 1);
  *f = (OxFrontiers){arena, tree, OX_NEW(arena, uint32_t, count + 1),
                     .queued = OX_NEW(arena, uint32_t, count),
                     .found = OX_NEW(arena, uint32_t, count)};
  uint32_t *last_source = OX_NEW(arena, uint32_t, count);
  OxPositions keys = {0};
  for (uint32_t source = 0; source < count; source++) {
    const OxOp *last = ox_block_last(ox_dom_block_at(tree, source));
    for (size_t i = 0; i < ox_op_successor_count(last); i++) {
      const OxBlock *block = ox_op_successor(last, i);
      uint32_t target = ox_dom_index(tree, block);
      uint32_t key = OX_MAX(ox_dom_index(tree, ox_dom_parent(tree, block)), last_source[target]);
      if (key == source)
        continue;
      last_source[target] = source;
      OX_PUSH(arena, f->targets, target);
      OX_PUSH(arena, keys, key);
    }
    f->first_edge[source + 1] = (uint32_t)keys.count;
  }
  f->least = OX_NEW(arena, uint32_t, 2 * keys.count + 1);
  for (size_t i = 2 * keys.count; i-- > 1;)
    f->least[i] =
        i >= keys.count ? keys.items[i - keys.count] : OX_MIN(f->least[2 * i], f->least[2 * i + 1]);
  return f;
}

static void enqueue(OxFrontiers *f, uint32_t block) {
  if (f->queued[block] != f->stamp) {
    f->queued[block] = f->stamp;
    OX_PUSH(f->arena, f->work, block);
  }
}

typedef struct Query {
  uint32_t block, top, end;
  OxPositions *out;
} Query;

static void collect(OxFrontiers *f, const Query *q, size_t node) {
  if (f->least[node] >= q->block)
    return;
  if (node < f->targets.count) {
    collect(f, q, 2 * node);
    collect(f, q, 2 * node + 1);
    return;
  }
  uint32_t target = f->targets.items[node - f->targets.count];
  if (target > q->top && target < q->end && f->found[target] != f->stamp) {
    f->found[target] = f->stamp;
    OX_PUSH(f->arena, *q->out, target);
    enqueue(f, target);
  }
}

static uint32_t subtree_end(const OxFrontiers *f, uint32_t block) {
  return block + (uint32_t)ox_dom_subtree_size(f->tree, ox_dom_block_at(f->tree, block));
}

void ox_iterate_frontier(OxFrontiers *f, uint32_t top, OxPositions *blocks) {
  Query q = {.top = top, .end = subtree_end(f, top), .out = blocks};
  f->queued[top] = ++f->stamp;
  while (blocks->count)
    enqueue(f, blocks->items[--blocks->count]);
  while (f->work.count) {
    q.block = f->work.items[--f->work.count];
    size_t low = f->targets.count + f->first_edge[q.block];
    size_t high = f->targets.count + f->first_edge[subtree_end(f, q.block)];
    for (; low < high; low /= 2, high /= 2) {
      if (low & 1)
        collect(f, &q, low++);
      if (high & 1)
        collect(f, &q, --high);
    }
  }
}
