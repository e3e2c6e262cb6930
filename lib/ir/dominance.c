// Dominator trees by the semi-NCA algorithm, without recursion.
#include "ir/internal.h"

struct OxDomTree {
  size_t count, block_count;
  uint32_t *index;  // by block id: the position in tree order
  OxBlock **blocks; // the rest are by position
  uint32_t *parent, *size;
};

// One reachable block, by its number in a depth-first search.
typedef struct Node {
  OxBlock *block;
  uint32_t parent, semi, label, ancestor;
  uint32_t cursor; // the next successor to try; later the subtree's size
  uint32_t place;
} Node;

static uint32_t search(OxBlock *entry, Node *nodes, uint32_t *number) {
  uint32_t count = 1, at = 0;
  nodes[0].block = entry;
  number[entry->id] = 0;
  for (;;) {
    const OxOp *last = nodes[at].block->last;
    if (nodes[at].cursor < ox_op_successor_count(last)) {
      OxBlock *next = OX_EDGES(last)[nodes[at].cursor++].block;
      if (!next || next->region != entry->region || number[next->id] != UINT32_MAX)
        continue;
      nodes[count] = (Node){next, at, count, count, at, 0, 0};
      at = number[next->id] = count++;
    } else if (at) {
      at = nodes[at].parent;
    } else {
      return count;
    }
  }
}

// The least semidominator on the path from `v` up through the nodes after `limit`.
static uint32_t least_semi(Node *nodes, uint32_t *stack, uint32_t v, uint32_t limit) {
  if (v <= limit)
    return v;
  size_t depth = 0;
  for (uint32_t u = v; nodes[u].ancestor > limit; u = nodes[u].ancestor)
    stack[depth++] = u;
  while (depth--) {
    Node *node = &nodes[stack[depth]];
    const Node *above = &nodes[node->ancestor];
    node->label = OX_MIN(node->label, above->label);
    node->ancestor = above->ancestor;
  }
  return nodes[v].label;
}

// Turns each node's `parent` into its immediate dominator.
static void find_dominators(Node *nodes, uint32_t count, const uint32_t *number, uint32_t *stack) {
  for (uint32_t w = count - 1; w > 0; w--) {
    OX_EACH_EDGE(edge, nodes[w].block) {
      const OxBlock *from = edge->op->block;
      if (!from || from->region != nodes[w].block->region || number[from->id] == UINT32_MAX)
        continue;
      uint32_t semi = least_semi(nodes, stack, number[from->id], w);
      nodes[w].semi = OX_MIN(nodes[w].semi, semi);
    }
    nodes[w].label = nodes[w].semi;
  }
  for (uint32_t w = 1; w < count; w++)
    while (nodes[w].parent > nodes[w].semi)
      nodes[w].parent = nodes[nodes[w].parent].parent;
}

// Gives each node its place in a pre-order of the tree; siblings go in their blocks' order.
static void lay_out(OxDomTree *tree, OxRegion *region, Node *nodes, const uint32_t *number) {
  for (size_t w = 0; w < tree->count; w++)
    nodes[w].cursor = nodes[w].label = 1;
  for (size_t w = tree->count - 1; w > 0; w--)
    nodes[nodes[w].parent].cursor += nodes[w].cursor;
  for (const OxBlock *block = region->first->next; block; block = block->next) {
    if (number[block->id] == UINT32_MAX)
      continue;
    Node *node = &nodes[number[block->id]];
    node->place = nodes[node->parent].label;
    nodes[node->parent].label += node->cursor;
  }
  for (size_t w = 0; w < tree->count; w++) {
    Node *node = &nodes[w];
    uint32_t above = nodes[node->parent].place;
    node->place += above;
    tree->index[node->block->id] = node->place;
    tree->blocks[node->place] = node->block;
    tree->parent[node->place] = above;
    tree->size[node->place] = node->cursor;
  }
}

OxDomTree *ox_dom_tree_create(OxArena *arena, OxRegion *region) {
  size_t count = ox_number_blocks(region);
  OxDomTree *tree = ox_arena_alloc(arena, 1, sizeof *tree + count * (sizeof(OxBlock *) + 12));
  if (!tree || !count)
    return tree;
  tree->block_count = count;
  tree->blocks = (OxBlock **)(tree + 1);
  tree->index = (uint32_t *)(tree->blocks + count);
  tree->parent = tree->index + count;
  tree->size = tree->parent + count;
  memset(tree->index, 0xff, count * sizeof *tree->index);
  OxArena *scratch = ox_arena_create(ox_arena_context(arena));
  Node *nodes = scratch ? ox_arena_alloc(scratch, count, sizeof *nodes + 8) : NULL;
  if (nodes) {
    uint32_t *number = memset(nodes + count, 0xff, count * sizeof *number);
    tree->count = search(region->first, nodes, number);
    find_dominators(nodes, (uint32_t)tree->count, number, number + count);
    lay_out(tree, region, nodes, number);
  }
  ox_arena_destroy(scratch);
  return nodes ? tree : NULL;
}

size_t ox_dom_count(const OxDomTree *tree) { return tree->count; }

OxBlock *ox_dom_block_at(const OxDomTree *tree, size_t index) {
  return index < tree->count ? tree->blocks[index] : NULL;
}

uint32_t ox_dom_index(const OxDomTree *tree, const OxBlock *block) {
  return block->id < tree->block_count ? tree->index[block->id] : UINT32_MAX;
}

size_t ox_dom_subtree_size(const OxDomTree *tree, const OxBlock *block) {
  uint32_t index = ox_dom_index(tree, block);
  return index == UINT32_MAX ? 0 : tree->size[index];
}

OxBlock *ox_dom_parent(const OxDomTree *tree, const OxBlock *block) {
  uint32_t index = ox_dom_index(tree, block);
  return index == UINT32_MAX || index == 0 ? NULL : tree->blocks[tree->parent[index]];
}

bool ox_dominates(const OxDomTree *tree, const OxBlock *dominator, const OxBlock *block) {
  uint32_t above = ox_dom_index(tree, dominator), below = ox_dom_index(tree, block);
  return below == UINT32_MAX || (above != UINT32_MAX && below - above < tree->size[above]);
}

bool ox_erase_unreachable(const OxDomTree *tree, OxRegion *region) {
  bool any = false;
  for (OxBlock *block = region->first, *next; block && tree->count < tree->block_count;
       block = next) {
    next = block->next;
    if (ox_dom_index(tree, block) == UINT32_MAX) {
      ox_block_erase(block);
      any = true;
    }
  }
  return any;
}
