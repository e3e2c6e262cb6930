// The analyses against their definitions, worked out by brute force on random graphs.
#include "unit.h"

#include <stdlib.h>

enum { NODES = 12, ROUNDS = 300 };

// Node `i` leads to those in the set `next[i]`, and uses the value of node `uses[i]`.
typedef struct Graph {
  unsigned next[NODES], uses[NODES];
  OxRegion *region;
  OxBlock *blocks[NODES];
} Graph;

static unsigned random_below(unsigned *seed, unsigned limit) {
  *seed = *seed * 1103515245 + 12345;
  return (*seed >> 16) % limit;
}

// The nodes that `from` reaches, itself among them, without entering those in `barred`.
static unsigned reach(const Graph *g, unsigned from, unsigned barred) {
  unsigned set = from & ~barred;
  for (size_t round = 0; round < NODES; round++)
    for (size_t i = 0; i < NODES; i++)
      set |= set >> i & 1 ? g->next[i] & ~barred : 0;
  return set;
}

static Graph random_graph(unsigned *seed) {
  Graph g = {0};
  OxBuffer text = {.ctx = ctx};
  ox_buffer_text(&text, "\"a.f\"() ({\n");
  for (unsigned i = 0; i < NODES; i++) {
    g.uses[i] = random_below(seed, NODES);
    ox_buffer_format(&text, "^bb%u: %%%u = \"a.b\"() : () -> i1 \"a.c\"(%%%u)", i, i, g.uses[i]);
    unsigned count = random_below(seed, 6) ? 2 : 0;
    for (unsigned k = 0; k < count; k++) {
      unsigned to = 1 + random_below(seed, NODES - 1);
      g.next[i] |= 1U << to;
      ox_buffer_format(&text, k ? ", ^bb%u]" : "[^bb%u", to);
    }
    ox_buffer_text(&text, " : (i1) -> ()\n");
  }
  ox_buffer_text(&text, "}) : () -> ()");
  ox_context_allow_unregistered(ctx, true);
  OxOp *module = ox_parse_text(ctx, "graph", text.data, text.size);
  ASSERT_OK(module);
  g.region = ox_op_region(ox_block_first(ox_op_body(module)), 0);
  for (size_t i = 0; i < NODES; i++)
    g.blocks[i] = i ? ox_block_next(g.blocks[i - 1]) : ox_region_first(g.region);
  return g;
}

START_TEST(post_dominance) {
  for (unsigned seed = 1, round = 0; round < ROUNDS; round++) {
    Graph g = random_graph(&seed);
    const OxDomTree *tree = ox_post_dom_tree_create(ox_arena_create(ctx), g.region);
    unsigned exits = 0;
    for (unsigned i = 0; i < NODES; i++)
      exits |= (unsigned)!g.next[i] << i;
    for (unsigned i = 0; i < NODES; i++)
      for (unsigned k = 0; k < NODES; k++)
        if (ox_dominates(tree, g.blocks[i], g.blocks[k]) != !(reach(&g, 1U << k, 1U << i) & exits))
          ck_abort_msg("round %u: block %u after block %u", round, i, k);
  }
}
END_TEST

// The blocks that reach an edge back to `header` without passing it; 0 if it heads no loop.
static unsigned natural_loop(const Graph *g, unsigned header) {
  unsigned own = 1U << header, dominated = reach(g, 1, 0) & ~reach(g, 1, own), set = 0;
  for (unsigned latch = 0; latch < NODES; latch++)
    for (unsigned i = 0; dominated >> latch & 1 && g->next[latch] & own && i < NODES; i++)
      set |= own | (reach(g, 1U << i, own) >> latch & 1) << i;
  return set & dominated;
}

START_TEST(loops) {
  for (unsigned seed = 1, round = 0; round < ROUNDS; round++) {
    Graph g = random_graph(&seed);
    OxArena *arena = ox_arena_create(ctx);
    const OxLoops *found = ox_loops_create(arena, ox_dom_tree_create(arena, g.region));
    size_t count = 0;
    for (unsigned header = 0; header < NODES; header++) {
      unsigned wanted = natural_loop(&g, header), listed = 0, contained = 0;
      const OxLoop *loop = ox_loop_of(found, g.blocks[header]);
      bool heads = loop && ox_loop_blocks(loop)[0] == g.blocks[header];
      for (size_t i = 0; heads && i < ox_loop_block_count(loop); i++)
        listed |= 1U << ox_block_id(ox_loop_blocks(loop)[i]);
      for (size_t i = 0; heads && i < NODES; i++)
        contained |= (unsigned)ox_loop_contains(loop, g.blocks[i]) << i;
      ck_assert_uint_eq(listed, wanted);
      ck_assert_uint_eq(contained, wanted);
      if (heads && ox_loop_parent(loop))
        ck_assert_uint_lt(ox_loop_index(ox_loop_parent(loop)), ox_loop_index(loop));
      count += heads;
    }
    ck_assert(!ox_loop_at(found, count) && (!count || ox_loop_at(found, count - 1)));
  }
}
END_TEST

START_TEST(liveness) {
  for (unsigned seed = 1, round = 0; round < ROUNDS; round++) {
    Graph g = random_graph(&seed);
    const OxLiveness *live = ox_liveness_create(ox_arena_create(ctx), g.region);
    for (unsigned block = 0; block < NODES; block++) {
      size_t count = 0;
      for (unsigned def = 0; def < NODES; def++) {
        unsigned users = 0;
        for (unsigned i = 0; i < NODES; i++)
          users |= (unsigned)(g.uses[i] == def) << i;
        const OxValue *value = ox_op_result(ox_block_first(g.blocks[def]), 0);
        bool in = reach(&g, 1U << block, 1U << def) & users,
             out = reach(&g, g.next[block], 1U << def) & users;
        if (ox_is_live_in(live, value, g.blocks[block]) != in ||
            ox_is_live_out(live, value, g.blocks[block]) != out)
          ck_abort_msg("round %u: value %u at block %u", round, def, block);
        count += in;
      }
      ck_assert(!ox_live_in_at(live, g.blocks[block], count));
      ck_assert(!count || ox_live_in_at(live, g.blocks[block], count - 1));
    }
  }
}
END_TEST

START_TEST(calls) {
  for (unsigned seed = 1, round = 0; round < ROUNDS; round++) {
    Graph g = {0};
    OxBuffer text = {.ctx = ctx};
    for (unsigned i = 0; i < NODES; i++) {
      ox_buffer_format(&text, "llvm.func @f%u() {\n", i);
      for (unsigned n = random_below(&seed, 3); n--;) {
        unsigned to = random_below(&seed, NODES);
        g.next[i] |= 1U << to;
        ox_buffer_format(&text, "llvm.call @f%u() : () -> ()\n", to);
      }
      ox_buffer_text(&text, "llvm.return }\n");
    }
    const OxCallGraph *graph =
        ox_call_graph_create(ox_arena_create(ctx), unit_parse(ox_buffer_string(&text)));
    unsigned placed = 0;
    const OxOp *function;
    for (size_t n = 0; (function = ox_call_graph_at(graph, n)); n++) {
      unsigned i = (unsigned)strtoul(ox_attr_bytes(ox_symbol_name(function)) + 1, NULL, 10);
      size_t callees = 0;
      while (ox_callee_at(graph, function, callees))
        callees++;
      ck_assert_uint_eq(callees, __builtin_popcount(g.next[i]));
      ck_assert_int_eq(ox_is_recursive(graph, function), reach(&g, g.next[i], 0) >> i & 1);
      for (unsigned k = 0; k < NODES; k++)
        ck_assert(!((g.next[i] & ~placed) >> k & 1) || reach(&g, 1U << k, 0) >> i & 1);
      placed |= 1U << i;
    }
    ck_assert_uint_eq(placed, (1U << NODES) - 1);
  }
}
END_TEST

UNIT_MAIN(post_dominance, loops, liveness, calls)
