// --inline: takes the functions callees first, so each body is final before it is copied.
#include "passes/generic.h"

enum {
  MAX_CALL_DEPTH = 64, // inlined calls within each other: each adds a level to the locations
  // The module may grow by this many ops, and this many more for each that it had.
  FREE_GROWTH = 1 << 18,
  GROWTH_PER_OP = 8,
};

// What is known of a function once its own calls are inlined.
typedef struct Summary {
  size_t size, cost; // ops; those that are not constants or debug records
  unsigned call_depth, region_depth;
  const OxCallMethods *judged_by;
  bool can_copy;
} Summary;

typedef struct Inliner {
  OxContext *ctx;
  OxArena *arena;
  OxBuilder *b;
  OxInterface call;
  const OxCallGraph *graph;
  OxMap *summaries;
  size_t threshold, budget;
  bool changed, warned;
} Inliner;

static unsigned depth_in(const OxOp *root, const OxOp *op) {
  unsigned depth = 0;
  for (; op != root; op = ox_op_parent(op))
    depth++;
  return depth;
}

// Whether the op makes a local variable once for each call, so that it can do so at the caller's
// start.
static bool is_static_slot(OxOp *op, const OxBlock *entry) {
  bool fixed = ox_op_block(op) == entry && ox_op_effects(op) & OX_ALLOCATES;
  for (size_t i = 0; fixed && i < ox_op_operand_count(op); i++)
    fixed = ox_op_has_trait(ox_value_op(ox_op_operand(op, i)), OX_CONSTANT);
  return fixed;
}

static void summarise(Summary *s, OxOp *function) {
  for (OxOp *op = ox_walk_next(function, function); op; op = ox_walk_next(function, op)) {
    s->size++;
    s->cost += !ox_op_has_trait(op, OX_CONSTANT) && !ox_op_has_trait(op, OX_DEBUG_RECORD);
    if (ox_op_region_count(op))
      s->region_depth = OX_MAX(s->region_depth, depth_in(function, op));
  }
}

static bool can_copy(Summary *s, OxOp *callee, const OxCallMethods *methods) {
  if (s->judged_by == methods)
    return s->can_copy;
  s->judged_by = methods;
  s->can_copy = true;
  for (OxOp *op = ox_walk_next(callee, callee); op; op = ox_walk_next(callee, op)) {
    // Any other variable would pile up in a loop of the caller, where a return had freed it.
    bool piles_up = ox_op_effects(op) & OX_ALLOCATES && !is_static_slot(op, ox_op_body(callee));
    s->can_copy &= !piles_up && (!methods->can_copy || methods->can_copy(op));
  }
  return s->can_copy;
}

static bool is_straight(const OxOp *callee) {
  const OxBlock *entry = ox_op_body(callee);
  return !ox_block_next(entry) && ox_op_has_trait(ox_block_last(entry), OX_RETURNS);
}

static bool fits(const OxOp *call, const OxOp *callee) {
  const OxBlock *entry = ox_op_body(callee);
  bool ok = ox_op_operand_count(call) == ox_block_arg_count(entry) &&
            !ox_op_has_trait(call, OX_TERMINATOR) &&
            (is_straight(callee) || !ox_op_has_trait(ox_op_parent(call), OX_SINGLE_BLOCK));
  for (size_t i = 0; ok && i < ox_op_operand_count(call); i++)
    ok = ox_op_operand_type(call, i) == ox_value_type(ox_block_arg(entry, i));
  return ok;
}

// ---- Copying ----

typedef struct Site {
  OxOp *call, *caller;
  const OxCallMethods *methods;
  OxArena *arena;
  OxMap *locations; // from the callee's to those at this site
} Site;

static OxLoc at_site(const Inliner *in, const Site *site, OxLoc loc) {
  if (loc == OX_UNKNOWN_LOC)
    return ox_op_loc(site->call);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only a key
  const void *key = (const void *)(uintptr_t)loc;
  OxAttr *attr = ox_map_get(site->locations, key);
  if (!attr) {
    attr = ox_loc_attr(in->ctx, ox_loc_call_site(in->ctx, loc, ox_op_loc(site->call)));
    ox_map_set(site->locations, key, attr);
  }
  return ox_attr_loc(attr);
}

static void hoist_slot(Inliner *in, const Site *site, OxOp *op) {
  OxBlock *entry = ox_op_body(site->caller);
  ox_op_move(op, entry, ox_block_first(entry));
  for (size_t i = 0; i < ox_op_operand_count(op); i++) {
    ox_builder_before(in->b, op);
    OxOp *constant = ox_insert(in->b, ox_op_clone(ox_value_op(ox_op_operand(op, i)), NULL));
    ox_op_set_operand(op, i, ox_op_result(constant, 0));
  }
}

static void adopt(Inliner *in, const Site *site, OxBlock *block, const OxBlock *entry) {
  for (OxOp *op = ox_block_first(block), *next; op; op = next) {
    next = ox_op_next(op);
    ox_op_set_loc(op, at_site(in, site, ox_op_loc(op)));
    for (size_t r = 0; r < ox_op_region_count(op); r++)
      OX_EACH_BLOCK(inner, ox_op_region(op, r))
        adopt(in, site, inner, entry);
    if (is_static_slot(op, entry))
      hoist_slot(in, site, op);
    ox_builder_before(in->b, op);
    if (site->methods->adjust)
      site->methods->adjust(in->b, op);
  }
}

static void splice(const Site *site, OxBlock *body) {
  OxOp *last = ox_block_last(body);
  for (size_t i = 0; i < ox_op_result_count(site->call); i++)
    ox_value_replace_uses(ox_op_result(site->call, i), ox_op_operand(last, i));
  while (ox_block_first(body) != last)
    ox_op_move(ox_block_first(body), NULL, site->call);
  ox_block_erase(body);
}

static void connect(Inliner *in, const Site *site, OxBlock *before, OxBlock *after) {
  OxOp *call = site->call;
  for (size_t i = 0; i < ox_op_result_count(call); i++)
    ox_value_replace_uses(ox_op_result(call, i),
                          ox_block_add_arg(after, ox_op_result_type(call, i), ox_op_loc(call)));
  OxValue **results = OX_NEW(site->arena, OxValue *, ox_op_result_count(call));
  for (OxBlock *block = ox_block_next(before); block != after; block = ox_block_next(block)) {
    OxOp *last = ox_block_last(block);
    if (!ox_op_has_trait(last, OX_RETURNS))
      continue;
    for (size_t i = 0; i < ox_op_result_count(call); i++)
      results[i] = ox_op_operand(last, i);
    ox_builder_before(in->b, last);
    site->methods->jump(in->b, call, after, results, ox_op_result_count(call));
    ox_erase_op(in->b, last);
  }
  ox_builder_set_point(in->b, before, NULL);
  ox_builder_set_loc(in->b, ox_op_loc(call));
  site->methods->jump(in->b, call, ox_block_next(before), NULL, 0);
}

static void copy_in(Inliner *in, Site site, OxOp *callee) {
  site.arena = ox_arena_create(in->ctx);
  site.locations = ox_map_create(site.arena);
  OxMap *map = ox_map_create(site.arena);
  OX_VEC(OxBlock *) blocks = {0};
  OX_EACH_BLOCK(block, ox_op_region(callee, 0))
    OX_PUSH(site.arena, blocks, block);
  for (size_t i = 0; i < ox_op_operand_count(site.call); i++)
    ox_map_set(map, ox_block_arg(ox_op_body(callee), i), ox_op_operand(site.call, i));
  OxBlock *before = ox_op_block(site.call);
  OxBlock *after = is_straight(callee) ? ox_block_next(before) : ox_block_split(site.call);
  ox_clone_blocks(blocks.items, blocks.count, ox_block_region(before), after, map);
  OxBlock *entry = ox_block_next(before);
  for (OxBlock *block = entry; block != after; block = ox_block_next(block))
    adopt(in, &site, block, entry);
  if (is_straight(callee))
    splice(&site, entry);
  else
    connect(in, &site, before, after);
  ox_op_erase(site.call);
  ox_arena_destroy(site.arena);
}

// ---- Choosing ----

static void consider(Inliner *in, OxOp *call, OxOp *caller, Summary *own) {
  const OxCallMethods *methods = ox_op_interface(call, in->call);
  OxOp *callee = ox_callee_of(in->graph, call);
  Summary *s = ox_map_get(in->summaries, callee);
  if (!s || ox_is_recursive(in->graph, callee))
    return;
  OxInlining wish = methods->inlining(call, callee);
  // A call costs about as much as passing its arguments does.
  bool cheap = in->threshold && s->cost <= in->threshold + ox_op_operand_count(call);
  if (wish == OX_NEVER_INLINE || (wish == OX_MAY_INLINE && !cheap) || !fits(call, callee) ||
      !can_copy(s, callee, methods))
    return;
  if (s->size > in->budget || s->call_depth == MAX_CALL_DEPTH ||
      s->region_depth + depth_in(NULL, call) > OX_MAX_REGION_DEPTH) {
    if (wish == OX_ALWAYS_INLINE && !in->warned)
      ox_report(in->ctx, OX_WARNING, ox_op_loc(call),
                "this call, and perhaps later ones, is not inlined: the module would grow or nest "
                "too much");
    in->warned |= wish == OX_ALWAYS_INLINE;
    return;
  }
  in->budget -= s->size;
  in->changed = true;
  own->call_depth = OX_MAX(own->call_depth, s->call_depth + 1);
  copy_in(in, (Site){call, caller, methods}, callee);
}

bool ox_inline(OxPass *pass, OxOp *module) {
  if (!ox_op_has_trait(module, OX_SYMBOL_TABLE))
    return ox_op_error(module, "has no functions for --inline to work on");
  OxContext *ctx = ox_op_context(module);
  Inliner in = {ctx, ox_pass_arena(pass), ox_pass_builder(pass),
                ox_interface(ctx, OX_CALL_INTERFACE), .budget = FREE_GROWTH};
  in.threshold = (size_t)OX_MAX(ox_pass_int_option(pass, "threshold"), 0);
  in.graph = ox_call_graph_create(in.arena, module);
  in.summaries = ox_map_create(in.arena);
  OX_VEC(OxOp *) calls = {0};
  OxOp *function;
  for (size_t i = 0; (function = ox_call_graph_at(in.graph, i)); i++) {
    if (!ox_op_body(function))
      continue;
    Summary *own = OX_NEW(in.arena, Summary, 1);
    for (OxOp *op = function; op; op = ox_walk_own(function, op)) {
      in.budget += GROWTH_PER_OP;
      if (ox_callee_of(in.graph, op))
        OX_PUSH(in.arena, calls, op);
    }
    // From the last to the first, so that splitting a block moves each op once.
    while (calls.count)
      consider(&in, calls.items[--calls.count], function, own);
    summarise(own, function);
    ox_map_set(in.summaries, function, own);
  }
  if (!in.changed)
    ox_pass_unchanged(pass);
  return true;
}
