// The life of a context, and its settings.
#include "ir/internal.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

const char *ox_version(void) { return OX_VERSION; }

static void *system_allocator(void *data, void *memory, size_t size) {
  (void)data;
  if (size)
    return realloc(memory, size);
  free(memory);
  return NULL;
}

static bool populate(void *data) {
  OxContext *ctx = data;
  ctx->arena = ox_arena_create(ctx);
  ctx->source_owners = ox_map_create(ctx->arena);
  ox_set_init(ctx, &ctx->nodes, 256);
  ox_set_init(ctx, &ctx->props, 64);
  ox_set_init(ctx, &ctx->names, 128);
  ctx->unit = ox_intern(ctx, &(OxNodeKey){.cls = OX_ATTR_UNIT});
  ctx->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return ctx->c_locale && ox_register_dialect(ctx, &ox_builtin_dialect);
}

OxContext *ox_context_create(void) {
  return ox_context_create_with_allocator(system_allocator, NULL);
}

OxContext *ox_context_create_with_allocator(OxAllocator allocator, void *data) {
  OxContext *ctx = allocator(data, NULL, sizeof *ctx);
  if (!ctx)
    return NULL;
  *ctx = (OxContext){.allocator = allocator, .allocator_data = data, .threads = 1};
  ctx->heap.prev = ctx->heap.next = &ctx->heap;
  ctx->main.ctx = ctx->collected.ctx = ctx;
  ctx->workers[0] = &ctx->main;
  pthread_mutex_init(&ctx->lock, NULL);
  if (ox_protect(ctx, populate, ctx))
    return ctx;
  ox_context_destroy(ctx);
  return NULL;
}

void ox_context_destroy(OxContext *ctx) {
  if (!ctx)
    return;
  for (size_t i = 0; i < ctx->sources.count; i++)
    if (ctx->sources.items[i]->mapped_size)
      munmap((void *)ctx->sources.items[i]->text, ctx->sources.items[i]->mapped_size);
  if (ctx->c_locale)
    freelocale(ctx->c_locale);
  ox_heap_destroy(ctx);
  pthread_mutex_destroy(&ctx->lock);
  ctx->allocator(ctx->allocator_data, ctx, 0);
}

void ox_context_allow_unregistered(OxContext *ctx, bool allow) { ctx->allow_unregistered = allow; }

void ox_context_watch_erasing(OxContext *ctx, OxEraseWatcher watcher, void *data) {
  ctx->watcher = watcher;
  ctx->watcher_data = data;
}

void ox_context_map_files(OxContext *ctx, bool map) { ctx->maps_files = map; }

void ox_context_set_threads(OxContext *ctx, unsigned threads) {
  cpu_set_t cores;
  if (threads == 0)
    threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
  ctx->threads = OX_MIN(threads, (unsigned)OX_MAX_THREADS);
}

unsigned ox_context_threads(const OxContext *ctx) { return ctx->threads; }
