// Running a pipeline: nesting, threads, cached analyses, verification and timing.
#include "ir/pipeline.h"

#include <stdlib.h>
#include <time.h>

typedef struct Cached {
  struct Cached *next;
  OxAnalysis analysis;
  void *result;
  uint64_t era; // it holds while this is the pass's era
} Cached;

// What lasts while a run of passes works on one op.
struct OxPass {
  OxContext *ctx;
  const OxStep *step;
  OxArena *arena, *cache_arena;
  OxBuilder *builder;
  OxMap *cache;
  OX_VEC(Cached *) entries;
  uint64_t era;
  OxAnalysis preserved[16];
  size_t preserved_count;
  bool unchanged;
};

void *ox_pass_data(const OxPass *pass) { return pass->step->def->data; }

OxArena *ox_pass_arena(OxPass *pass) {
  return pass->arena ? pass->arena : (pass->arena = ox_arena_create(pass->ctx));
}

OxBuilder *ox_pass_builder(OxPass *pass) {
  return pass->builder ? pass->builder : (pass->builder = ox_builder_create(pass->ctx));
}

const char *ox_pass_option(const OxPass *pass, const char *name) {
  return ox_attr_bytes(ox_attr_find(pass->step->options, name));
}

int64_t ox_pass_int_option(const OxPass *pass, const char *name) {
  const char *text = ox_pass_option(pass, name);
  return !text ? 0 : strcmp(text, "true") == 0 ? 1 : strtoll(text, NULL, 10);
}

// ---- Analyses ----

void *ox_pass_analysis(OxPass *pass, OxAnalysis analysis, void *unit) {
  if (!pass->cache_arena) {
    pass->cache_arena = ox_arena_create(pass->ctx);
    pass->cache = ox_map_create(pass->cache_arena);
  }
  Cached *entry = ox_map_get(pass->cache, unit);
  while (entry && entry->analysis != analysis)
    entry = entry->next;
  if (!entry) {
    entry = OX_NEW(pass->cache_arena, Cached, 1);
    *entry = (Cached){.next = ox_map_get(pass->cache, unit), .analysis = analysis};
    ox_map_set(pass->cache, unit, entry);
    OX_PUSH(pass->cache_arena, pass->entries, entry);
  }
  if (entry->era != pass->era) {
    entry->result = analysis(pass, pass->cache_arena, unit);
    entry->era = pass->era;
  }
  return entry->result;
}

static void *dominance(OxPass *pass, OxArena *arena, void *region) {
  (void)pass;
  return ox_dom_tree_create(arena, region);
}

OxDomTree *ox_pass_dom_tree(OxPass *pass, OxRegion *region) {
  return ox_pass_analysis(pass, dominance, region);
}

void ox_pass_preserve(OxPass *pass, OxAnalysis analysis) {
  if (pass->preserved_count < OX_COUNT(pass->preserved))
    pass->preserved[pass->preserved_count++] = analysis;
}

void ox_pass_preserve_cfg(OxPass *pass) { ox_pass_preserve(pass, dominance); }
void ox_pass_unchanged(OxPass *pass) { pass->unchanged = true; }
void ox_pass_invalidate(OxPass *pass) { pass->era++; }

static void drop_analyses(OxPass *pass) {
  bool kept = false;
  for (size_t i = 0; i < pass->entries.count; i++)
    for (size_t k = 0; k < pass->preserved_count; k++) {
      Cached *entry = pass->entries.items[i];
      if (entry->analysis == pass->preserved[k] && entry->era == pass->era) {
        entry->era++;
        kept = true;
      }
    }
  pass->era++;
  pass->preserved_count = 0;
  if (!kept) {
    ox_arena_destroy(pass->cache_arena);
    *pass = (OxPass){.ctx = pass->ctx, .era = 1};
  }
}

// ---- Running ----

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Steps `first` to `end`, as seen from an op `depth` levels below the root.
typedef struct Range {
  OxPipeline *pipeline;
  OxStep *first, *end;
  size_t depth;
  const OxSymbolTable *symbols;
  OxOp **ops;
} Range;

static bool run_step(const Range *range, OxPass *pass, OxStep *step, OxOp *op) {
  const OxWorker *w = ox_worker(pass->ctx);
  size_t errors = w->errors;
  uint64_t start = now();
  pass->step = step;
  pass->unchanged = false;
  pass->preserved_count = 0;
  bool ok = step->def->run(pass, op);
  if (!ok && w->errors == errors)
    ox_op_error(op, "could not go through the pass '%s'", step->def->name);
  ox_builder_destroy(pass->builder);
  ox_arena_destroy(pass->arena);
  pass->builder = NULL;
  pass->arena = NULL;
  uint64_t end = now();
  __atomic_fetch_add(&step->nanoseconds, end - start, __ATOMIC_RELAXED);
  if (!ok || pass->unchanged)
    return ok;
  drop_analyses(pass);
  if (range->pipeline->verify && !(ok = ox_verify_within(op, range->symbols)))
    ox_reportf(ox_op_context(op), OX_NOTE, op->loc, "the pass '%s' left this invalid",
               step->def->name);
  __atomic_fetch_add(&step->verify_nanoseconds, now() - end, __ATOMIC_RELAXED);
  return ok;
}

// The ops inside `op` that the step goes down to, or NULL if it runs on `op` itself.
static const char *anchor_below(const OxStep *step, size_t depth, const OxOp *op) {
  if (depth < step->depth)
    return step->anchors[depth];
  return step->def->per_function && ox_op_has_trait(op, OX_SYMBOL_TABLE) ? "any" : NULL;
}

static bool run_range(const Range *range, OxOp *op);

static bool run_member(void *data, size_t index, unsigned worker) {
  (void)worker;
  const Range *range = data;
  return run_range(range, range->ops[index]);
}

static bool run_below(Range range, OxOp *op, const char *anchor) {
  OxArena *arena = ox_arena_create(ox_op_context(op));
  OX_VEC(OxOp *) ops = {0};
  for (size_t r = 0; r < op->props->region_count; r++)
    OX_EACH_BLOCK(block, &OX_REGIONS(op)[r])
      OX_EACH_OP(inner, block)
        if (ox_op_has_trait(inner, OX_ISOLATED) && ox_op_body(inner) &&
            (strcmp(anchor, "any") == 0 || ox_op_is(inner, anchor)))
          OX_PUSH(arena, ops, inner);
  if (range.pipeline->verify && ox_op_has_trait(op, OX_SYMBOL_TABLE))
    range.symbols = ox_symbol_table_create(arena, op);
  range.ops = ops.items;
  range.depth++;
  bool ok = ox_parallel_ir(ox_op_context(op), ops.count, run_member, &range);
  ox_arena_destroy(arena);
  return ok;
}

static bool run_range(const Range *range, OxOp *op) {
  OxPass pass = {.ctx = ox_op_context(op), .era = 1};
  bool ok = true;
  for (OxStep *step = range->first; ok && step < range->end;) {
    const char *anchor = anchor_below(step, range->depth, op), *next;
    if (!anchor) {
      ok = run_step(range, &pass, step++, op);
      continue;
    }
    // Neighbours with one anchor go through each function together, while it is in the cache.
    Range inner = *range;
    inner.first = step++;
    while (step < range->end && (next = anchor_below(step, range->depth, op)) &&
           strcmp(next, anchor) == 0)
      step++;
    inner.end = step;
    ok = run_below(inner, op, anchor);
    drop_analyses(&pass);
  }
  ox_arena_destroy(pass.cache_arena);
  return ok;
}

typedef struct Run {
  OxPipeline *pipeline;
  OxOp *op;
} Run;

static bool run_required(Range range, OxOp *op) {
  OxContext *ctx = range.pipeline->ctx;
  bool ok = true;
  for (size_t i = 0; ok && range.pipeline->steps.count && i < ctx->passes.count; i++) {
    OxStep step = {ctx->passes.items[i], .text = ctx->passes.items[i]->name};
    if (!step.def->required_by || !ox_has_met_op(ctx, step.def->required_by))
      continue;
    range.first = &step;
    range.end = &step + 1;
    ok = run_range(&range, op);
  }
  return ok;
}

static bool run_all(void *data) {
  OxPipeline *pipeline = ((Run *)data)->pipeline;
  OxOp *op = ((Run *)data)->op;
  OxOp *table = pipeline->verify ? ox_op_ancestor(op, OX_SYMBOL_TABLE) : NULL;
  OxArena *arena = ox_arena_create(pipeline->ctx);
  Range range = {pipeline, .symbols = table ? ox_symbol_table_create(arena, table) : NULL};
  size_t stride = pipeline->observer ? 1 : pipeline->steps.count;
  bool ok = run_required(range, op);
  for (size_t i = 0; ok && i < pipeline->steps.count; i += stride) {
    range.first = &pipeline->steps.items[i];
    range.end = range.first + stride;
    if (pipeline->observer)
      pipeline->observer(pipeline->observer_data, OX_BEFORE_PASS, range.first->text, op);
    ok = run_range(&range, op);
    if (pipeline->observer)
      pipeline->observer(pipeline->observer_data, ok ? OX_AFTER_PASS : OX_PASS_FAILED,
                         range.first->text, op);
  }
  ox_arena_destroy(arena);
  return ok;
}

bool ox_pipeline_run(OxPipeline *pipeline, OxOp *op) {
  return pipeline && op && ox_protect(pipeline->ctx, run_all, &(Run){pipeline, op});
}

static bool run_text(OxOp *op, const char *text, bool verify) {
  OxPipeline *pipeline = op ? ox_pipeline_create(ox_op_context(op)) : NULL;
  if (!pipeline)
    return false;
  pipeline->verify = verify;
  bool ok = ox_pipeline_add(pipeline, text) && ox_pipeline_run(pipeline, op);
  ox_pipeline_destroy(pipeline);
  return ok;
}

bool ox_run_passes(OxOp *op, const char *text) { return run_text(op, text, true); }

bool ox_run_unverified(OxOp *op, const char *text) { return run_text(op, text, false); }
