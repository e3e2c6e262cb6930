// Dominator and post-dominator trees by the semi-NCA algorithm, without recursion.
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
  void *pending; // in a reversed graph: the next edge to try, or for the root the next block
  uint32_t parent, semi, label, ancestor;
  uint32_t cursor; // the next successor to try; later the subtree's size
  uint32_t place;
} Node;

// The graph that is searched. Reversed, its root is no block, and leads to each that has no
// successor.
typedef struct Graph {
  OxRegion *region;
  bool reversed;
  Node *nodes;
  uint32_t *number; // by block id
} Graph;

// Gives the node's next successor in `*next`, which may be NULL, or says that there are no more.
static bool advance(const Graph *g, Node *node, OxBlock **next) {
  if (!g->reversed) {
    if (node->cursor == ox_op_successor_count(node->block->last))
      return false;
    *next = OX_EDGES(node->block->last)[node->cursor++].block;
    return true;
  }
  if (!node->cursor++)
    node->pending = node->block ? (void *)node->block->first_edge : (void *)g->region->first;
  OxEdge *edge = node->pending;
  OxBlock *block = node->pending;
  if (!node->pending)
    return false;
  *next = node->block ? edge->op->block : ox_op_successor_count(block->last) ? NULL : block;
  node->pending = node->block ? (void *)edge->next : (void *)block->next;
  return true;
}

static uint32_t search(const Graph *g) {
  Node *nodes = g->nodes;
  uint32_t count = 1, at = 0;
  if (!g->reversed)
    g->number[(nodes[0].block = g->region->first)->id] = 0;
  for (OxBlock *next;;) {
    if (advance(g, &nodes[at], &next)) {
      if (!next || next->region != g->region || g->number[next->id] != UINT32_MAX)
        continue;
      nodes[count] = (Node){next, NULL, at, count, count, at, 0, 0};
      at = g->number[next->id] = count++;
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

static inline void meet(const Graph *g, uint32_t *stack, uint32_t w, const OxBlock *from) {
  if (from && from->region == g->region && g->number[from->id] != UINT32_MAX) {
    uint32_t semi = least_semi(g->nodes, stack, g->number[from->id], w);
    g->nodes[w].semi = OX_MIN(g->nodes[w].semi, semi);
  }
}

// Turns each node's `parent` into its immediate dominator.
static void find_dominators(const Graph *g, uint32_t count, uint32_t *stack) {
  Node *nodes = g->nodes;
  for (uint32_t w = count - 1; w > 0; w--) {
    const OxOp *last = nodes[w].block->last;
    nodes[w].semi = nodes[w].parent;
    if (g->reversed)
      for (size_t i = 0; i < ox_op_successor_count(last); i++)
        meet(g, stack, w, OX_EDGES(last)[i].block);
    else
      OX_EACH_EDGE(edge, nodes[w].block)
        meet(g, stack, w, edge->op->block);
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
  for (const OxBlock *block = region->first; block; block = block->next) {
    if (number[block->id] == UINT32_MAX || !number[block->id])
      continue;
    Node *node = &nodes[number[block->id]];
    node->place = nodes[node->parent].label;
    nodes[node->parent].label += node->cursor;
  }
  for (size_t w = 0; w < tree->count; w++) {
    Node *node = &nodes[w];
    uint32_t above = nodes[node->parent].place;
    node->place += above;
    if (node->block)
      tree->index[node->block->id] = node->place;
    tree->blocks[node->place] = node->block;
    tree->parent[node->place] = above;
    tree->size[node->place] = node->cursor;
  }
}

static OxDomTree *create(OxArena *arena, OxRegion *region, bool reversed) {
  size_t count = ox_number_blocks(region) + reversed;
  OxDomTree *tree = ox_arena_alloc(arena, 1, sizeof *tree + count * (sizeof(OxBlock *) + 12));
  if (!tree || !count)
    return tree;
  tree->block_count = count - reversed;
  tree->blocks = (OxBlock **)(tree + 1);
  tree->index = (uint32_t *)(tree->blocks + count);
  tree->parent = tree->index + count;
  tree->size = tree->parent + count;
  memset(tree->index, 0xff, count * sizeof *tree->index);
  OxArena *scratch = ox_arena_create(ox_arena_context(arena));
  Node *nodes = scratch ? ox_arena_alloc(scratch, count, sizeof *nodes + 8) : NULL;
  if (nodes) {
    uint32_t *number = memset(nodes + count, 0xff, count * sizeof *number);
    Graph graph = {region, reversed, nodes, number};
    tree->count = search(&graph);
    find_dominators(&graph, (uint32_t)tree->count, number + count);
    lay_out(tree, region, nodes, number);
  }
  ox_arena_destroy(scratch);
  return nodes ? tree : NULL;
}

OxDomTree *ox_dom_tree_create(OxArena *arena, OxRegion *region) {
  return create(arena, region, false);
}

OxDomTree *ox_post_dom_tree_create(OxArena *arena, OxRegion *region) {
  return create(arena, region, true);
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
