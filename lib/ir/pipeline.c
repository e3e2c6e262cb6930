// The registry of passes, and reading pipelines from text.
#include "ir/pipeline.h"

#include <errno.h>
#include <stdlib.h>

static const OxPassDef *find_pass(OxContext *ctx, const char *name) {
  for (size_t i = 0; i < ctx->passes.count; i++)
    if (*ctx->passes.items[i]->name == *name && strcmp(ctx->passes.items[i]->name, name) == 0)
      return ctx->passes.items[i];
  return NULL;
}

typedef struct Registration {
  OxContext *ctx;
  const OxPassDef *def;
} Registration;

static bool add_pass(void *data) {
  OxContext *ctx = ((Registration *)data)->ctx;
  const OxPassDef *given = ((Registration *)data)->def;
  OxPassDef *def = OX_NEW(ctx->arena, OxPassDef, 1);
  if (!OX_READ_OPTIONS(ctx, OxPassDef, def, given))
    return false;
  if (!def->name || !def->run)
    return ox_error(ctx, OX_UNKNOWN_LOC, "a pass needs its size, a name and `run`");
  const OxPassDef *known = find_pass(ctx, def->name);
  if (known)
    return known->run == def->run ||
           ox_error(ctx, OX_UNKNOWN_LOC, "the pass '%s' is defined twice", def->name);
  OX_PUSH(ctx->arena, ctx->passes, def);
  return true;
}

bool ox_register_pass(OxContext *ctx, const OxPassDef *def) {
  return def && ox_protect_step(ctx, add_pass, &(Registration){ctx, def});
}

const OxPassDef *ox_pass_at(OxContext *ctx, size_t index) {
  return index < ctx->passes.count ? ctx->passes.items[index] : NULL;
}

OxPipeline *ox_pipeline_create(OxContext *ctx) {
  OxArena *arena = ox_arena_create(ctx);
  OxPipeline *pipeline = arena ? OX_NEW(arena, OxPipeline, 1) : NULL;
  if (pipeline)
    *pipeline = (OxPipeline){.ctx = ctx, .arena = arena, .verify = true};
  return pipeline;
}

void ox_pipeline_destroy(OxPipeline *pipeline) {
  ox_arena_destroy(pipeline ? pipeline->arena : NULL);
}

void ox_pipeline_set_verify(OxPipeline *pipeline, bool verify) {
  if (!pipeline)
    return;
  pipeline->verify = verify;
}

void ox_pipeline_observe(OxPipeline *pipeline, OxPassObserver observer, void *data) {
  if (!pipeline)
    return;
  pipeline->observer = observer;
  pipeline->observer_data = data;
}

const char *ox_pipeline_timing(const OxPipeline *pipeline, size_t index, double *seconds,
                               double *verify_seconds) {
  if (!pipeline)
    return NULL;
  if (index >= pipeline->steps.count)
    return NULL;
  const OxStep *step = &pipeline->steps.items[index];
  *seconds = (double)step->nanoseconds * 1e-9;
  *verify_seconds = (double)step->verify_nanoseconds * 1e-9;
  return step->def->name;
}

// ---- Text ----

typedef struct Reader {
  OxPipeline *pipeline;
  const char *at;
  OxStep step; // the path so far
} Reader;

#define FAULT(r, ...) ox_error((r)->pipeline->ctx, OX_UNKNOWN_LOC, __VA_ARGS__)

static bool accept(Reader *r, char c) {
  r->at += strspn(r->at, " \t\r\n");
  bool found = *r->at == c;
  r->at += found;
  return found;
}

static const char *word(Reader *r, const char *enders) {
  r->at += strspn(r->at, " \t\r\n");
  size_t size = strcspn(r->at, enders);
  r->at += size;
  return ox_arena_string(r->pipeline->arena, r->at - size, size);
}

static bool is_integer(const char *text) {
  char *end;
  errno = 0;
  (void)strtoll(text, &end, 10);
  return *text && !*end && !errno;
}

static bool is_truth(const char *text) {
  return strcmp(text, "true") == 0 || strcmp(text, "false") == 0;
}

// Reads `name=value name ...` up to a `}` or the end. With `check`, each must have a default.
static bool read_options(Reader *r, OxStep *step, bool check) {
  OxContext *ctx = r->pipeline->ctx;
  for (const char *name; *(name = word(r, "= \t\r\n}"));) {
    const char *value = accept(r, '=') ? (*r->at == ' ' ? "" : word(r, " \t\r\n}")) : "true";
    const char *usual = ox_attr_bytes(ox_attr_find(step->options, name));
    if (check && !usual)
      return FAULT(r, "the pass '%s' has no option '%s'; it has: %s", step->def->name, name,
                   step->def->options ? step->def->options : "none");
    if (check &&
        ((is_integer(usual) && !is_integer(value)) || (is_truth(usual) && !is_truth(value))))
      return FAULT(r, "the option '%s' takes a value like '%s', not '%s'", name, usual, value);
    step->options = ox_dict_with(ctx, step->options, name, ox_string_attr(ctx, value));
  }
  return true;
}

typedef struct PassCursor {
  OxContext *ctx;
  size_t index;
} PassCursor;

static const char *next_pass(void *data) {
  PassCursor *at = data;
  const OxPassDef *def = ox_pass_at(at->ctx, at->index++);
  return def ? def->name : NULL;
}

static bool read_pass(Reader *r, const char *name) {
  OxStep step = r->step;
  if (!(step.def = find_pass(r->pipeline->ctx, name)))
    return FAULT(
        r, "unknown pass '%s'%s", name,
        ox_did_you_mean(r->pipeline->ctx, name, next_pass, &(PassCursor){r->pipeline->ctx, 0}));
  read_options(&(Reader){.pipeline = r->pipeline, .at = step.def->options ? step.def->options : ""},
               &step, false);
  const char *options = r->at;
  if (accept(r, '{') &&
      (!read_options(r, &step, true) ||
       (!accept(r, '}') && !FAULT(r, "expected '}' after the options of '%s'", name))))
    return false;
  OxArena *arena = r->pipeline->arena;
  step.text = ox_arena_format(arena, "%s%.*s", name, (int)(r->at - options), options);
  for (size_t i = step.depth; i--;)
    step.text = ox_arena_format(arena, "%s(%s)", step.anchors[i], step.text);
  if (step.depth && strcmp(step.anchors[0], "builtin.module") == 0)
    step.text = ox_arena_format(arena, "builtin.module(%s)", step.text);
  OX_PUSH(arena, r->pipeline->steps, step);
  return true;
}

static bool read_list(Reader *r, bool outermost) {
  do {
    const char *name = word(r, ",(){} \t\r\n");
    if (!*name)
      continue;
    if (!accept(r, '(')) {
      if (!read_pass(r, name))
        return false;
      continue;
    }
    // An outermost `builtin.module(...)` stands for the root itself, as it does in MLIR.
    bool root = outermost && strcmp(name, "builtin.module") == 0;
    const OxOpKind *kind = ox_find_op(r->pipeline->ctx, name);
    if (strcmp(name, "any") != 0 && !(kind && kind->def.traits & OX_ISOLATED))
      return FAULT(r, "passes can nest under 'any' or an isolated op, and '%s' is neither", name);
    if (r->step.depth == OX_MAX_PIPELINE_DEPTH)
      return FAULT(r, "the pipeline nests deeper than the limit of %d", OX_MAX_PIPELINE_DEPTH);
    r->step.anchors[r->step.depth] = name;
    r->step.depth += !root;
    if (!read_list(r, false))
      return false;
    r->step.depth -= !root;
    if (!accept(r, ')'))
      return FAULT(r, "expected ')' in the pipeline at '%.20s'", r->at);
  } while (accept(r, ','));
  return true;
}

static bool read_pipeline(void *data) {
  Reader *r = data;
  return read_list(r, true) && (!*r->at || FAULT(r, "unexpected '%.20s' in the pipeline", r->at));
}

bool ox_pipeline_add(OxPipeline *pipeline, const char *text) {
  if (!pipeline)
    return false;
  size_t count = pipeline->steps.count;
  bool ok = ox_protect(pipeline->ctx, read_pipeline, &(Reader){pipeline, text ? text : "", {0}});
  if (!ok)
    pipeline->steps.count = count;
  return ok;
}
