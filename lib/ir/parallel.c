// Running jobs on several threads, with the diagnostics that one thread would give.
#include "ir/internal.h"

_Thread_local OxWorker *ox_thread_worker;

// The lock is held for far less time than it takes to sleep and be woken.
void ox_take_lock(OxContext *ctx) {
  for (unsigned tries = 0; tries < 200; tries++) {
    if (pthread_mutex_trylock(&ctx->lock) == 0)
      return;
    for (volatile unsigned wait = 0; wait < 20 + tries; wait++)
      continue;
  }
  pthread_mutex_lock(&ctx->lock);
}

typedef struct Batch {
  OxContext *ctx;
  bool (*job)(void *data, size_t index, unsigned worker);
  void *data;
  size_t count, next;
  unsigned threads;
  OxHeldDiagnostic **held; // for each job
  bool failed;
} Batch;

typedef struct Runner {
  Batch *batch;
  unsigned worker;
  size_t index;
} Runner;

static bool run_job(void *data) {
  Runner *r = data;
  return r->batch->job(r->batch->data, r->index, r->worker);
}

// Each thread starts the next while jobs remain, so a short batch starts few.
static void *work(void *data) {
  Runner *r = data;
  Batch *batch = r->batch;
  OxWorker *w = batch->ctx->workers[r->worker], *outer = ox_thread_worker;
  ox_thread_worker = w;
  Runner helper = {batch, r->worker + 1, 0};
  pthread_t thread;
  bool started = helper.worker < batch->threads &&
                 __atomic_load_n(&batch->next, __ATOMIC_RELAXED) + 1 < batch->count &&
                 pthread_create(&thread, NULL, work, &helper) == 0;
  while (!w->lost_memory &&
         (r->index = __atomic_fetch_add(&batch->next, 1, __ATOMIC_RELAXED)) < batch->count) {
    w->held_end = &batch->held[r->index];
    if (!ox_protect(batch->ctx, run_job, r))
      __atomic_store_n(&batch->failed, true, __ATOMIC_RELAXED);
  }
  if (started)
    pthread_join(thread, NULL);
  ox_thread_worker = outer;
  return NULL;
}

static bool run_on_threads(void *data) {
  Batch *batch = data;
  OxContext *ctx = batch->ctx;
  for (unsigned i = 0; i < batch->threads; i++) {
    if (!ctx->workers[i]) {
      OxWorker *w = ox_alloc(ctx, sizeof *w);
      *w = (OxWorker){.ctx = ctx};
      ctx->workers[i] = w;
    }
    ctx->workers[i]->lost_memory = false;
  }
  OxArena *arena = ox_arena_create(ctx);
  batch->held = OX_NEW(arena, OxHeldDiagnostic *, batch->count);
  ox_pool_share(&ctx->main);
  ctx->parallel = true;
  work(&(Runner){batch, 0, 0});
  ctx->parallel = false;
  bool lost_memory = false;
  for (unsigned i = 0; i < batch->threads; i++) {
    ox_pool_share(ctx->workers[i]);
    lost_memory |= ctx->workers[i]->lost_memory;
  }
  for (size_t i = 0; i < batch->count; i++)
    for (OxHeldDiagnostic *held = batch->held[i], *next; held; held = next) {
      next = held->next;
      ox_report(ctx, held->severity, held->loc, held->message);
      ox_free(ctx, held);
    }
  ox_arena_destroy(arena);
  if (lost_memory)
    ox_out_of_memory(ctx);
  return !batch->failed;
}

static bool run_in_turn(void *data) {
  Batch *batch = data;
  bool ok = true;
  for (size_t i = 0; i < batch->count; i++)
    ok &= batch->job(batch->data, i, 0);
  return ok;
}

static bool run(OxContext *ctx, unsigned threads, size_t count,
                bool (*job)(void *, size_t, unsigned), void *data) {
  Batch batch = {.ctx = ctx, .job = job, .data = data, .count = count};
  batch.threads = (unsigned)OX_MIN(threads, count);
  bool alone = ctx->parallel || batch.threads < 2;
  return ox_protect_step(ctx, alone ? run_in_turn : run_on_threads, &batch);
}

bool ox_parallel_for(OxContext *ctx, size_t count, bool (*job)(void *, size_t, unsigned),
                     void *data) {
  return run(ctx, ctx->threads, count, job, data);
}

bool ox_parallel_ir(OxContext *ctx, size_t count, bool (*job)(void *, size_t, unsigned),
                    void *data) {
  // Starting a thread costs as much as working on a thousand ops.
  bool small = ctx->parallel || ctx->main.pooled <= 128 << 10;
  return run(ctx, small ? 1 : ctx->threads, count, job, data);
}
