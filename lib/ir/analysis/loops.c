// Natural loops. Inner ones are found first, and a union-find lets the outer ones step over them.
#include "ir/internal.h"

struct OxLoop {
  const OxLoops *all;
  OxLoop *parent;
  OxLoop *outermost; // so far, or on the way to it
  OxBlock *header, **blocks;
  size_t index, loop_count, block_count; // the counts include inner loops
  size_t loops_placed, blocks_placed;
};

struct OxLoops {
  OxArena *arena;
  const OxDomTree *tree;
  OxLoop **innermost; // by position in the tree
  OxLoop **ordered;
  size_t count;
  OX_VEC(OxBlock *) work;
};

static OxLoop *outermost(OxLoop *loop) {
  for (; loop->outermost != loop; loop = loop->outermost)
    loop->outermost = loop->outermost->outermost;
  return loop;
}

static void push_sources(OxLoops *l, const OxBlock *block, const OxBlock *header) {
  OX_EACH_EDGE(edge, block)
    if (ox_dom_index(l->tree, edge->op->block) != UINT32_MAX &&
        ox_dominates(l->tree, header, edge->op->block))
      OX_PUSH(l->arena, l->work, edge->op->block);
}

static void find_loop(OxLoops *l, size_t position) {
  OxBlock *header = ox_dom_block_at(l->tree, position);
  push_sources(l, header, header);
  if (!l->work.count)
    return;
  OxLoop *loop = l->innermost[position] = OX_NEW(l->arena, OxLoop, 1);
  *loop = (OxLoop){l, .outermost = loop, .header = header, .loop_count = 1, .block_count = 1};
  l->count++;
  while (l->work.count) {
    OxBlock *block = l->work.items[--l->work.count];
    OxLoop **home = &l->innermost[ox_dom_index(l->tree, block)];
    OxLoop *inner = *home ? outermost(*home) : NULL;
    if (inner == loop)
      continue;
    if (inner) {
      inner->parent = inner->outermost = loop;
      loop->loop_count += inner->loop_count;
    } else {
      *home = loop;
    }
    loop->block_count += inner ? inner->block_count : 1;
    push_sources(l, inner ? inner->header : block, header);
  }
}

static bool find_loops(void *data) {
  OxLoops *l = data;
  size_t count = ox_dom_count(l->tree);
  l->innermost = OX_NEW(l->arena, OxLoop *, count);
  for (size_t i = count; i--;)
    find_loop(l, i);
  // Each loop gets a run of its parent's indices and blocks.
  OxLoop top = {.blocks = OX_NEW(l->arena, OxBlock *, count)};
  l->ordered = OX_NEW(l->arena, OxLoop *, l->count);
  for (size_t i = 0; i < count; i++) {
    OxLoop *loop = l->innermost[i];
    OxBlock *block = ox_dom_block_at(l->tree, i);
    if (loop && loop->header == block) {
      OxLoop *parent = loop->parent ? loop->parent : &top;
      loop->index = parent->loops_placed;
      loop->loops_placed = loop->index + 1;
      loop->blocks = parent->blocks + parent->blocks_placed;
      parent->loops_placed += loop->loop_count;
      parent->blocks_placed += loop->block_count;
      l->ordered[loop->index] = loop;
    }
    if (loop)
      loop->blocks[loop->blocks_placed++] = block;
  }
  return true;
}

OxLoops *ox_loops_create(OxArena *arena, const OxDomTree *tree) {
  OxLoops *l = tree ? OX_NEW(arena, OxLoops, 1) : NULL;
  if (!l)
    return NULL;
  *l = (OxLoops){arena, tree};
  return ox_protect_step(ox_arena_context(arena), find_loops, l) ? l : NULL;
}

const OxLoop *ox_loop_at(const OxLoops *loops, size_t index) {
  return index < loops->count ? loops->ordered[index] : NULL;
}

const OxLoop *ox_loop_of(const OxLoops *loops, const OxBlock *block) {
  uint32_t position = ox_dom_index(loops->tree, block);
  return ox_dom_block_at(loops->tree, position) == block ? loops->innermost[position] : NULL;
}

size_t ox_loop_index(const OxLoop *loop) { return loop->index; }
const OxLoop *ox_loop_parent(const OxLoop *loop) { return loop->parent; }
size_t ox_loop_block_count(const OxLoop *loop) { return loop->block_count; }
OxBlock *const *ox_loop_blocks(const OxLoop *loop) { return loop->blocks; }

bool ox_loop_contains(const OxLoop *loop, const OxBlock *block) {
  const OxLoop *inner = ox_loop_of(loop->all, block);
  return inner && inner->index - loop->index < loop->loop_count;
}
