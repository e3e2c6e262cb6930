// The call graph, ordered by Tarjan's search for strongly connected components, without recursion.
#include "ir/internal.h"

typedef struct Node {
  OxOp *function;
  OX_VEC(struct Node *) callees;
  struct Node *last_caller, *parent;
  size_t cursor;
  size_t number, low; // 0 before the search reaches it; SIZE_MAX once it is placed
  bool recursive;
} Node;

struct OxCallGraph {
  OxArena *arena;
  OxOp *module;
  OxInterface call;
  OxSymbolTable *symbols;
  OxMap *nodes;
  OX_VEC(Node *) stack, ordered;
  size_t numbered;
};

OxOp *ox_callee_of(const OxCallGraph *graph, OxOp *call) {
  const OxCallMethods *methods = ox_op_interface(call, graph->call);
  OxOp *callee = methods ? ox_symbol_lookup(graph->symbols, methods->callee(call)) : NULL;
  return callee && ox_map_get(graph->nodes, callee) ? callee : NULL;
}

static void reach(OxCallGraph *g, Node *node, Node *parent) {
  node->number = node->low = ++g->numbered;
  node->parent = parent;
  OX_PUSH(g->arena, g->stack, node);
  OX_WALK(op, node->function) {
    OxOp *function = ox_callee_of(g, op);
    Node *callee = function ? ox_map_get(g->nodes, function) : NULL;
    if (callee && callee->last_caller != node) {
      callee->last_caller = node;
      node->recursive |= callee == node;
      OX_PUSH(g->arena, node->callees, callee);
    }
  }
}

static void place_component(OxCallGraph *g, const Node *first) {
  bool cycle = g->stack.items[g->stack.count - 1] != first;
  for (Node *node = NULL; node != first;) {
    node = g->stack.items[--g->stack.count];
    node->recursive |= cycle;
    node->low = SIZE_MAX;
    OX_PUSH(g->arena, g->ordered, node);
  }
}

static void search(OxCallGraph *g, Node *node) {
  for (reach(g, node, NULL); node;) {
    if (node->cursor == node->callees.count) {
      if (node->low == node->number)
        place_component(g, node);
      node = node->parent;
      continue;
    }
    Node *callee = node->callees.items[node->cursor];
    if (callee->number) {
      node->low = OX_MIN(node->low, callee->low);
      node->cursor++;
    } else {
      reach(g, callee, node);
      node = callee;
    }
  }
}

static bool compute(void *data) {
  OxCallGraph *g = data;
  g->call = ox_interface(ox_op_context(g->module), OX_CALL_INTERFACE);
  g->nodes = ox_map_create(g->arena);
  if (!(g->symbols = ox_symbol_table_create(g->arena, g->module)))
    return false;
  OX_EACH_OP(op, ox_op_body(g->module))
    if (ox_op_has_trait(op, OX_FUNCTION)) {
      Node *node = OX_NEW(g->arena, Node, 1);
      ox_map_set(g->nodes, node->function = op, node);
    }
  OX_EACH_OP(op, ox_op_body(g->module)) {
    Node *node = ox_map_get(g->nodes, op);
    if (node && !node->number)
      search(g, node);
  }
  return true;
}

OxCallGraph *ox_call_graph_create(OxArena *arena, OxOp *module) {
  OxCallGraph *g = OX_NEW(arena, OxCallGraph, 1);
  if (!g)
    return NULL;
  *g = (OxCallGraph){arena, module};
  return ox_protect_step(ox_arena_context(arena), compute, g) ? g : NULL;
}

OxOp *ox_call_graph_at(const OxCallGraph *graph, size_t index) {
  return index < graph->ordered.count ? graph->ordered.items[index]->function : NULL;
}

OxOp *ox_callee_at(const OxCallGraph *graph, const OxOp *function, size_t index) {
  const Node *node = ox_map_get(graph->nodes, function);
  return node && index < node->callees.count ? node->callees.items[index]->function : NULL;
}

bool ox_is_recursive(const OxCallGraph *graph, const OxOp *function) {
  const Node *node = ox_map_get(graph->nodes, function);
  return node && node->recursive;
}
