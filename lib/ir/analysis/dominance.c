// Dominator and post-dominator trees by the semi-NCA algorithm, without recursion.
#include "ir/internal.h"

struct OxDomTree {
  size_t count, block_count;
  uint32_t *index;  // by block id: the position in tree order
  OxBlock **blocks; // the rest are by position
  uint32_t *parent, *size;
};

// Edges by block id, side by side in memory: those of `i` are `to[first[i]]` up to `first[i + 1]`.
typedef struct Edges {
  uint32_t *first, *to;
} Edges;

// One reachable block, by its number in a depth-first search.
typedef struct Node {
  uint32_t id, parent, semi, label, ancestor;
  uint32_t cursor; // the next edge to try; later the subtree's size
  uint32_t place;
} Node;

// The IR is read once into this. One more id than there are blocks stands for the common exit.
typedef struct Graph {
  OxArena *arena, *scratch;
  OxRegion *region;
  bool reversed;
  OxDomTree *tree;
  uint32_t size;
  OxBlock **blocks;
  Edges out, in;
  Node *nodes;
  uint32_t *number, *stack;
} Graph;

static void read_edges(Graph *g) {
  OX_VEC(OxBlock *) blocks = {0}, targets = {0};
  OX_VEC(uint32_t) first = {0};
  OX_EACH_BLOCK(block, g->region) {
    // This is often the first look at a function, whose ops lie between its blocks.
    for (size_t i = 0; i < 8; i++)
      __builtin_prefetch((const char *)block->last + 4096 + 64 * i);
    block->id = (uint32_t)blocks.count;
    OX_PUSH(g->scratch, blocks, block);
    OX_PUSH(g->scratch, first, (uint32_t)targets.count);
    size_t count = ox_op_successor_count(block->last);
    for (size_t i = 0; i < count; i++)
      OX_PUSH(g->scratch, targets, OX_EDGES(block->last)[i].block);
    if (!count)
      OX_PUSH(g->scratch, targets, NULL);
  }
  uint32_t exit = (uint32_t)blocks.count, edges = (uint32_t)targets.count;
  OX_PUSH(g->scratch, blocks, NULL);
  OX_PUSH(g->scratch, first, edges);
  OX_PUSH(g->scratch, first, edges);
  g->size = exit + 1;
  g->blocks = blocks.items;
  g->out = (Edges){first.items, OX_NEW(g->scratch, uint32_t, edges)};
  g->in = (Edges){OX_NEW(g->scratch, uint32_t, g->size + 1), OX_NEW(g->scratch, uint32_t, edges)};
  for (size_t e = 0; e < edges; e++) {
    // The verifier asks before it has checked the edges.
    const OxBlock *target = targets.items[e];
    g->in.first[g->out.to[e] = target && target->region == g->region ? target->id : exit]++;
  }
  for (size_t i = 0; i < g->size; i++)
    g->in.first[i + 1] += g->in.first[i];
  for (uint32_t i = 0; i < exit; i++)
    for (size_t e = g->out.first[i]; e < g->out.first[i + 1]; e++)
      g->in.to[--g->in.first[g->out.to[e]]] = i;
}

static uint32_t search(const Graph *g, Edges edges, uint32_t root) {
  Node *nodes = g->nodes;
  uint32_t count = 1, at = g->number[root] = 0;
  nodes[0] = (Node){root, .cursor = edges.first[root]};
  for (;;) {
    if (nodes[at].cursor < edges.first[nodes[at].id + 1]) {
      uint32_t next = edges.to[nodes[at].cursor++];
      if (g->number[next] != UINT32_MAX || next == g->size - 1)
        continue;
      nodes[count] = (Node){next, at, at, count, at, edges.first[next], 0};
      at = g->number[next] = count++;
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
static void find_dominators(const Graph *g, Edges back, uint32_t count) {
  Node *nodes = g->nodes;
  for (uint32_t w = count - 1; w > 0; w--) {
    for (size_t e = back.first[nodes[w].id]; e < back.first[nodes[w].id + 1]; e++) {
      uint32_t from = g->number[back.to[e]];
      uint32_t semi = from == UINT32_MAX ? from : least_semi(nodes, g->stack, from, w);
      nodes[w].semi = OX_MIN(nodes[w].semi, semi);
    }
    nodes[w].label = nodes[w].semi;
  }
  for (uint32_t w = 1; w < count; w++)
    while (nodes[w].parent > nodes[w].semi)
      nodes[w].parent = nodes[nodes[w].parent].parent;
}

// Gives each node its place in a pre-order of the tree; siblings go in their blocks' order.
static void lay_out(const Graph *g, OxDomTree *tree) {
  Node *nodes = g->nodes;
  for (size_t w = 0; w < tree->count; w++)
    nodes[w].cursor = nodes[w].label = 1;
  for (size_t w = tree->count - 1; w > 0; w--)
    nodes[nodes[w].parent].cursor += nodes[w].cursor;
  for (size_t id = 0; id < g->size; id++) {
    if (g->number[id] == UINT32_MAX || !g->number[id])
      continue;
    Node *node = &nodes[g->number[id]];
    node->place = nodes[node->parent].label;
    nodes[node->parent].label += node->cursor;
  }
  for (size_t w = 0; w < tree->count; w++) {
    Node *node = &nodes[w];
    uint32_t above = nodes[node->parent].place;
    node->place += above;
    tree->index[node->id] = node->place;
    tree->blocks[node->place] = g->blocks[node->id];
    tree->parent[node->place] = above;
    tree->size[node->place] = node->cursor;
  }
}

static bool compute(void *data) {
  Graph *g = data;
  g->scratch = ox_arena_create(ox_arena_context(g->arena));
  read_edges(g);
  size_t size = g->size;
  OxDomTree *tree = ox_arena_alloc(g->arena, 1, sizeof *tree + size * (sizeof(OxBlock *) + 12));
  tree->block_count = size - 1;
  tree->blocks = (OxBlock **)(tree + 1);
  tree->index = memset(tree->blocks + size, 0xff, size * sizeof *tree->index);
  tree->parent = tree->index + size;
  tree->size = tree->parent + size;
  g->nodes = ox_arena_alloc(g->scratch, size, sizeof *g->nodes + 8);
  g->number = memset(g->nodes + size, 0xff, size * sizeof *g->number);
  g->stack = g->number + size;
  if (tree->block_count) {
    tree->count = g->reversed ? search(g, g->in, g->size - 1) : search(g, g->out, 0);
    find_dominators(g, g->reversed ? g->out : g->in, (uint32_t)tree->count);
    lay_out(g, tree);
  }
  ox_arena_destroy(g->scratch);
  g->tree = tree;
  return true;
}

static OxDomTree *create(OxArena *arena, OxRegion *region, bool reversed) {
  Graph graph = {arena, .region = region, .reversed = reversed};
  if (arena && region)
    ox_protect_step(ox_arena_context(arena), compute, &graph);
  return graph.tree;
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
