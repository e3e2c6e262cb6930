// The heap, arenas and the pool for IR. Every allocation hangs on the context, so abandoning work
// when memory runs out leaks nothing.
#include "ir/internal.h"

#include <sys/mman.h>

// ---- Running out ----

enum { RAN_OUT = 2 };

_Thread_local OxGuard *ox_guard;
size_t ox_guarded_threads;

void ox_guard_enter(OxGuard *guard, OxWorker *w) {
  guard->outer = ox_guard;
  guard->worker = w;
  guard->lock_depth = w ? w->lock_depth : 0;
  guard->failed = false;
  if (!ox_guard)
    __atomic_fetch_add(&ox_guarded_threads, 1, __ATOMIC_RELAXED);
  ox_guard = guard;
}

void ox_guard_leave(OxGuard *guard) {
  assert(ox_guard == guard);
  while (guard->worker && guard->worker->lock_depth > guard->lock_depth)
    ox_unlock(guard->worker->ctx);
  if (!(ox_guard = guard->outer))
    __atomic_fetch_sub(&ox_guarded_threads, 1, __ATOMIC_RELAXED);
}

static void unwind(OxWorker *w) {
  w->lost_memory = true;
  if (ox_guard)
    longjmp(ox_guard->landing, 1);
}

void *ox_out_of_memory(OxContext *ctx) {
  OxWorker *w = ox_worker(ctx);
  OX_RELEASE(ctx->ran_out, true);
  // While threads run, ox_parallel_for() reports it when they have ended.
  if (!ctx->parallel && !ctx->reporting_no_memory) {
    ctx->reporting_no_memory = true;
    ox_report(ctx, OX_ERROR, OX_UNKNOWN_LOC, "out of memory");
    ctx->reporting_no_memory = false;
  }
  unwind(w);
  return NULL;
}

static int guarded(OxContext *ctx, bool (*body)(void *), void *data) {
  OxGuard guard;
  ox_guard_enter(&guard, ox_worker(ctx));
  if (setjmp(guard.landing)) {
    ox_guard_leave(&guard);
    return RAN_OUT;
  }
  bool ok = body(data);
  ox_guard_leave(&guard);
  return guard.failed ? RAN_OUT : ok;
}

bool ox_protect(OxContext *ctx, bool (*body)(void *data), void *data) {
  return guarded(ctx, body, data) == true;
}

bool ox_protect_step(OxContext *ctx, bool (*body)(void *data), void *data) {
  int result = guarded(ctx, body, data);
  if (result == RAN_OUT)
    unwind(ox_worker(ctx));
  return result == true;
}

// ---- The heap ----

enum { HUGE_PAGE = 2 << 20 };

static void link_block(OxContext *ctx, OxHeapBlock *block) {
  block->prev = &ctx->heap;
  block->next = ctx->heap.next;
  block->next->prev = ctx->heap.next = block;
}

static void *resize(OxContext *ctx, void *memory, size_t size) {
  if (size > PTRDIFF_MAX / 2)
    return NULL;
  OxHeapBlock *old = memory ? (OxHeapBlock *)memory - 1 : NULL;
  ox_lock(ctx);
  if (old) {
    old->prev->next = old->next;
    old->next->prev = old->prev;
  }
  OxHeapBlock *block = ctx->allocator(ctx->allocator_data, old, size ? size + sizeof *old : 0);
  if (block || (old && size))
    link_block(ctx, block ? block : old);
  ox_unlock(ctx);
  return block ? block + 1 : NULL;
}

void *ox_try_alloc(OxContext *ctx, size_t size) { return resize(ctx, NULL, size + !size); }

void *ox_realloc(OxContext *ctx, void *memory, size_t size) {
  memory = resize(ctx, memory, size + !size);
  return memory ? memory : ox_out_of_memory(ctx);
}

void *ox_alloc(OxContext *ctx, size_t size) {
  char *memory = ox_realloc(ctx, NULL, size);
  // Page faults would be a fifth of the work on a large module, so ask for huge pages where they
  // fit.
  size_t skip = -(uintptr_t)memory % HUGE_PAGE;
  if (memory && size >= skip + HUGE_PAGE)
    madvise(memory + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return memory;
}

void ox_free(OxContext *ctx, void *memory) {
  if (memory)
    resize(ctx, memory, 0);
}

void ox_heap_destroy(OxContext *ctx) {
  while (ctx->heap.next != &ctx->heap)
    resize(ctx, ctx->heap.next + 1, 0);
}

// ---- Arenas ----

// Chunks are cut from slabs, of which only the part in use takes memory. The C library also keeps a
// slab for the next context, where it would hand many small pieces back to the system.
enum { CHUNK_SIZE = 32 << 10, SLAB_CHUNKS = 48 };

typedef struct OxChunk {
  struct OxChunk *next;
  size_t size;
} OxChunk;

struct OxArena {
  OxContext *ctx;
  OxChunk *chunks; // the arena itself lies in the last
  char *at, *end;
};

static OxChunk *cut_chunk(OxWorker *w) {
  size_t size = sizeof(OxChunk) + CHUNK_SIZE;
  if (!w->slab_chunks && !(w->slab = ox_alloc(w->ctx, SLAB_CHUNKS * size)))
    return NULL;
  w->slab_chunks = (w->slab_chunks ? w->slab_chunks : SLAB_CHUNKS) - 1;
  return (OxChunk *)(void *)(w->slab + w->slab_chunks * size);
}

static OxChunk *take_chunk(OxContext *ctx, size_t size) {
  OxWorker *w = ox_worker(ctx);
  OxChunk *chunk = size == CHUNK_SIZE ? w->spare_chunks : NULL;
  if (chunk)
    w->spare_chunks = chunk->next;
  else if (!(chunk = size == CHUNK_SIZE ? cut_chunk(w) : ox_alloc(ctx, sizeof *chunk + size)))
    return NULL;
  *chunk = (OxChunk){NULL, size};
  OX_POISON(chunk + 1, size);
  return chunk;
}

OxArena *ox_arena_create(OxContext *ctx) {
  OxChunk *chunk = take_chunk(ctx, CHUNK_SIZE);
  if (!chunk)
    return NULL;
  OxArena *arena = (OxArena *)(chunk + 1);
  OX_UNPOISON(arena, sizeof *arena);
  *arena = (OxArena){ctx, chunk, (char *)(arena + 1), (char *)arena + CHUNK_SIZE};
  return arena;
}

OxContext *ox_arena_context(const OxArena *arena) { return arena->ctx; }

void ox_arena_destroy(OxArena *arena) {
  if (!arena)
    return;
  OxContext *ctx = arena->ctx;
  OxWorker *w = ox_worker(ctx);
  for (OxChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    if (chunk->size != CHUNK_SIZE) {
      ox_free(ctx, chunk);
      continue;
    }
    OX_POISON(chunk + 1, chunk->size);
    chunk->next = w->spare_chunks;
    w->spare_chunks = chunk;
  }
}

static void *arena_take(OxArena *arena, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2)
    return ox_out_of_memory(arena->ctx);
  size_t rounded = ox_align_up(size, 16);
  char *memory = arena->at;
  if (OX_LIKELY(rounded <= (size_t)(arena->end - memory))) {
    arena->at += rounded;
  } else {
    bool alone = rounded > CHUNK_SIZE / 2;
    OxChunk *chunk = take_chunk(arena->ctx, alone ? OX_MAX(rounded, CHUNK_SIZE) : CHUNK_SIZE);
    if (!chunk)
      return NULL;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    memory = (char *)(chunk + 1);
    if (!alone) {
      arena->at = memory + rounded;
      arena->end = memory + CHUNK_SIZE;
    }
  }
  OX_UNPOISON(memory, size);
  return memory;
}

void *ox_arena_alloc(OxArena *arena, size_t count, size_t size) {
  void *memory = arena_take(arena, count, size);
  return memory ? memset(memory, 0, count * size) : NULL;
}

char *ox_arena_string(OxArena *arena, const char *text, size_t size) {
  char *copy = ox_arena_alloc(arena, size + 1, 1);
  return copy && size ? memcpy(copy, text, size) : copy;
}

char *ox_arena_format(OxArena *arena, const char *format, ...) {
  OxBuffer text = {.ctx = arena->ctx};
  va_list args;
  va_start(args, format);
  bool ok = ox_buffer_vformat(&text, format, args);
  va_end(args);
  char *copy = ok ? ox_arena_string(arena, text.data, text.size) : NULL;
  ox_buffer_free(&text);
  return copy;
}

void *ox_vec_grow(OxArena *arena, void *items, size_t *capacity, size_t item_size) {
  size_t larger = *capacity ? *capacity * 2 : 16;
  void *moved = arena_take(arena, larger, item_size);
  if (!moved)
    return NULL;
  if (items)
    memcpy(moved, items, *capacity * item_size);
  *capacity = larger;
  return moved;
}

// ---- The pool ----

void *ox_pool_refill(OxWorker *w, size_t size) {
  OxContext *ctx = w->ctx;
  ox_lock(ctx);
  OxFreeList *shared = &ctx->shared_free[size / 8];
  w->free[size / 8] = *shared;
  __atomic_store_n(&shared->first, NULL, __ATOMIC_RELAXED);
  ox_unlock(ctx);
  if (!w->free[size / 8].first && (size_t)(w->bump_end - w->bump) < size) {
    bool huge = w->pooled >= HUGE_PAGE / 4;
    size_t chunk_size = huge ? 4 * HUGE_PAGE : OX_MAX(w->pooled, CHUNK_SIZE);
    char *chunk = ox_alloc(ctx, chunk_size + (huge ? HUGE_PAGE : 0));
    if (!chunk)
      return NULL;
    if (huge)
      chunk += -(uintptr_t)chunk % HUGE_PAGE;
    OX_POISON(chunk, chunk_size);
    w->bump = chunk;
    w->bump_end = chunk + chunk_size;
    w->pooled += chunk_size;
  }
  return ox_pool_alloc(ctx, size);
}

void ox_pool_free(OxContext *ctx, void *memory, size_t size) {
  if (size > OX_POOL_LIMIT) {
    ox_free(ctx, memory);
    return;
  }
  OxFreeList *list = &ox_worker(ctx)->free[size / 8];
  *(void **)memory = list->first;
  if (!list->first)
    list->last = memory;
  list->first = memory;
  OX_POISON(memory, size);
}

void ox_pool_share(OxWorker *w) {
  for (size_t i = 0; i < OX_POOL_CLASSES; i++) {
    OxFreeList *own = &w->free[i], *shared = &w->ctx->shared_free[i];
    if (!own->first)
      continue;
    OX_UNPOISON(own->last, sizeof(void *));
    *(void **)own->last = shared->first;
    OX_POISON(own->last, sizeof(void *));
    if (!shared->first)
      shared->last = own->last;
    shared->first = own->first;
    own->first = NULL;
  }
}
