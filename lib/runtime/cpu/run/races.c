// Finds data races and reads of uninitialised bytes in a block's shared memory.
//
// The block has one clock, which ticks at each synchronisation. Each granule of memory remembers
// its last write and two reads, with their threads and times. An earlier access happens before the
// present one if its time is below one of three bounds: the last barrier of the whole block, the
// last meeting of the whole warp, or the entry for its thread in the present thread's vector clock.
// The first two make the usual kernels cheap; the vectors serve masks, named barriers, mbarriers
// and atomics. With two reads kept, a race can be missed, but none is invented.
//
// A granule is *settled* once two threads have read it that no writer can be ordered after before
// the next barrier. More reads would tell nothing new, so compiled code lets them pass.
//
// A write of the value that an unordered write has just put there is no race. A later read need
// follow only one of the two, and as only the last is remembered, it is not checked against them.
#include "runtime/cpu/run/checker.h"

typedef int32_t Time;
enum { PENDING = INT32_MAX, LAST_TIME = PENDING - 1, KEYS = 61 };

typedef OxStamp Stamp;
typedef OxCell Cell;
enum { THREAD_MASK = OX_WHO_THREAD, ATOMIC = OX_WHO_ATOMIC };

typedef struct Copy {
  uint32_t offset, size, group, serial;
} Copy;

typedef struct Copies {
  OX_VEC(Copy) pending;
  uint32_t groups, serial; // how many groups are committed, and how many copies started
  uint64_t keys;           // a bit for the key of each mbarrier that is to hear of them
  bool claimed;            // some were ended by a wait for one of those
} Copies;

struct OxRaces {
  OxCpuBlock *block;
  OxChecks *checks;
  OxWatcher watcher;
  Cell *cells;
  size_t cell_count;
  uint32_t granule_log;
  Time now, born, joined; // `born`: when this block began; older stamps are another block's
  Time warp_joined[OX_MAX_WARPS];
  Time warp_learned[OX_MAX_WARPS]; // when a lane last acquired
  // When a lane last released to global memory, and last acquired from it.
  Time warp_released[OX_MAX_WARPS], warp_informed[OX_MAX_WARPS];
  Time informed;  // when the block first acquired from another, or 0
  uint32_t width; // of a vector: the warp, or all threads if the kernel needs that
  Time *vectors;  // one for each thread, then one for each of the KEYS
  Time exported;  // what lies before this is released to other blocks
  bool *visitors; // the sites from which other blocks have reached this one
  Copies *copies;
};

OxRaces *ox_races_create(OxCpuBlock *block, size_t shared_bytes) {
  OxArena *arena = block->worker->arena;
  OxRaces *r = OX_NEW(arena, OxRaces, 1);
  r->block = block;
  r->granule_log = block->kernel->granule_log;
  r->cell_count = (shared_bytes >> r->granule_log) + 1;
  r->checks = block->thread.checks =
      ox_arena_alloc(arena, 1, sizeof(OxChecks) + block->kernel->sites.count * sizeof(OxReach));
  r->cells = r->checks->cells = OX_NEW(arena, Cell, r->cell_count);
  r->width = block->kernel->synchronises_widely ? block->warp_count * OX_WARP : OX_WARP;
  r->vectors = OX_NEW(arena, Time, (size_t)(block->threads + KEYS) * r->width);
  r->visitors = OX_NEW(arena, bool, block->kernel->sites.count);
  r->copies = OX_NEW(arena, Copies, block->threads);
  r->checks->settled = OX_NEW(arena, uint8_t, r->cell_count + 64);
  if (!block->kernel->synchronises_widely)
    r->checks->apart = block->kernel->synchronises_warps ? THREAD_MASK & -OX_WARP : THREAD_MASK;
  return r;
}

OxWatcher *ox_watcher(OxRaces *r) { return &r->watcher; }

static void show_time(OxRaces *r) {
  OxChecks *checks = r->checks;
  checks->now = (uint64_t)r->now << 32;
  checks->joined = (uint64_t)r->joined << 32;
  checks->born = (uint64_t)r->born << 32;
  checks->age = checks->joined - checks->born;
  ox_shadow_set_time(r->block, (uint32_t)(r->now - r->born), (uint32_t)(r->joined - r->born));
}

static Time tick(OxRaces *r) {
  if (r->now == LAST_TIME)
    OX_FATAL(r->block, r->block->kernel->sites.items, 0,
             "too many synchronisations in one block to check for races");
  r->now++;
  show_time(r);
  return r->now;
}

void ox_races_begin(OxRaces *r) {
  bool stale = r->now > LAST_TIME / 2;
  for (uint32_t thread = 0; r->block->kernel->synchronises_widely && thread < r->block->threads;
       thread++)
    ox_races_finish_copies(r, thread, -1);
  if (stale) {
    memset(r->cells, 0, r->cell_count * sizeof(Cell));
    memset(r->vectors, 0, (size_t)(r->block->threads + KEYS) * r->width * sizeof(Time));
    memset(r->warp_joined, 0, sizeof r->warp_joined);
    memset(r->warp_learned, 0, sizeof r->warp_learned);
    memset(r->warp_released, 0, sizeof r->warp_released);
    memset(r->warp_informed, 0, sizeof r->warp_informed);
    r->now = 0;
  }
  r->born = r->exported = r->now + 1;
  r->informed = 0;
  r->checks->depth = 0;
  ox_shadow_begin_block(r->block);
  if (r->block->cluster->size > 1) // leaves an instant that all threads are ordered after
    tick(r);
  ox_races_join_block(r);
}

// ---- Order ----

static Time *vector_of(const OxRaces *r, uint32_t index) {
  return r->vectors + (size_t)index * r->width;
}

static Time *vector_for_key(const OxRaces *r, uint64_t key) {
  return vector_of(r, r->block->threads + (uint32_t)(key % KEYS));
}

// Where a vector has lane 0 of a thread's warp.
static uint32_t warp_column(const OxRaces *r, uint32_t thread) {
  return r->width == OX_WARP ? 0 : thread / OX_WARP * OX_WARP;
}

static void merge(Time *restrict to, const Time *restrict from, uint32_t count) {
  for (const Time *end = from + count; from != end; to += OX_WARP, from += OX_WARP)
    for (uint32_t i = 0; i < OX_WARP; i++)
      to[i] = OX_MAX(to[i], from[i]);
}

static bool has_learned(const OxRaces *r, uint32_t base) {
  return r->warp_learned[base / OX_WARP] >= r->joined;
}

// Adds all that the lanes know, and their own accesses so far, to a vector.
static void publish(OxRaces *r, Time *vector, uint32_t base, uint32_t lanes) {
  uint32_t column = warp_column(r, base);
  bool wide = has_learned(r, base);
  OX_EACH_LANE(lane, lanes)
  merge(vector + (wide ? 0 : column), vector_of(r, base + lane) + (wide ? 0 : column),
        wide ? r->width : OX_WARP);
  Time now = tick(r), joined = r->warp_joined[base / OX_WARP];
  for (uint32_t lane = 0; lane < OX_WARP; lane++)
    vector[column + lane] = OX_MAX(vector[column + lane], joined);
  OX_EACH_LANE(lane, lanes)
  vector[column + lane] = now;
}

void ox_races_join_block(OxRaces *r) {
  r->joined = r->now + 1;
  tick(r);
  OxChecks *checks = r->checks;
  if (checks->mark == UINT64_MAX) {
    memset(checks->settled, 0, r->cell_count);
    checks->mark = 0;
  }
  checks->mark += 0x0101010101010101;
}

void ox_races_join_lanes(OxRaces *r, uint32_t base, uint32_t lanes) {
  bool wide = has_learned(r, base);
  if (lanes == r->block->warps[base / OX_WARP].lanes && !wide) {
    r->warp_joined[base / OX_WARP] = tick(r);
    return;
  }
  Time common[OX_MAX_THREADS];
  uint32_t first = wide ? 0 : warp_column(r, base), count = wide ? r->width : OX_WARP;
  memset(common + first, 0, count * sizeof *common);
  publish(r, common, base, lanes);
  OX_EACH_LANE(lane, lanes)
  memcpy(vector_of(r, base + lane) + first, common + first, count * sizeof *common);
}

void ox_races_release(OxRaces *r, uint32_t base, uint32_t lanes, uint64_t key) {
  publish(r, vector_for_key(r, key), base, lanes);
}

void ox_races_acquire(OxRaces *r, uint32_t base, uint32_t lanes, uint64_t key) {
  r->warp_learned[base / OX_WARP] = r->now;
  OX_EACH_LANE(lane, lanes)
  merge(vector_of(r, base + lane), vector_for_key(r, key), r->width);
}

// All of global memory is one key, since an order may pass through other blocks and other words.
// Each thread may well use an atomic there, so outside clusters a whole warp counts as doing so,
// which needs no vectors.
enum { GLOBAL_KEY = KEYS - 1 };

void ox_release_globally(OxRaces *r, uint32_t base, uint32_t lanes) {
  if (r->block->cluster->size > 1) {
    ox_races_release(r, base, lanes, GLOBAL_KEY);
  } else {
    r->warp_released[base / OX_WARP] = tick(r);
    for (uint32_t warp = 0; has_learned(r, base) && warp < r->block->warp_count; warp++)
      r->warp_released[warp] = r->now;
  }
  ox_shadow_release(r->block);
  r->exported = r->joined;
}

void ox_acquire_globally(OxRaces *r, uint32_t base, uint32_t lanes) {
  if (r->block->cluster->size > 1)
    ox_races_acquire(r, base, lanes, GLOBAL_KEY);
  r->warp_informed[base / OX_WARP] = r->now;
  r->informed = r->informed ? r->informed : r->now;
}

// When the thread may last have learned of an acquire from global memory, but for barriers.
static Time last_informed(const OxRaces *r, uint32_t thread) {
  uint32_t warp = thread / OX_WARP;
  return r->informed ? OX_MAX(r->warp_informed[warp], r->warp_learned[warp]) : 0;
}

void ox_races_arrive_at_grid(OxRaces *r) {
  tick(r);
  ox_shadow_arrive(r->block);
}

bool ox_is_informed(const OxRaces *r, uint32_t thread) {
  return r->informed && (r->informed < r->joined || last_informed(r, thread) >= r->informed);
}

// ---- Accesses ----

static bool conflicts_since_barrier(const OxRaces *r, Stamp earlier, uint32_t who) {
  uint32_t thread = who & THREAD_MASK, other = earlier.who & THREAD_MASK;
  if (earlier.who & who & ATOMIC)
    return false;
  if (earlier.time == PENDING || other == thread)
    return earlier.time == PENDING;
  if (earlier.time < r->warp_released[other / OX_WARP] && earlier.time < last_informed(r, thread))
    return false;
  if (other / OX_WARP == thread / OX_WARP) {
    if (earlier.time < r->warp_joined[thread / OX_WARP])
      return false;
  } else if (r->width == OX_WARP) {
    return true;
  }
  return earlier.time >= vector_of(r, thread)[warp_column(r, other) + other % OX_WARP];
}

static inline bool conflicts(const OxRaces *r, Stamp earlier, uint32_t who) {
  return earlier.time >= r->joined && conflicts_since_barrier(r, earlier, who);
}

bool ox_is_ordered(const OxRaces *r, uint32_t other, uint32_t age, uint32_t thread) {
  return !conflicts(r, (Stamp){other, r->born + (Time)age}, thread);
}

static const OxSite *site_of(const OxRaces *r, uint32_t who) {
  return &r->block->kernel->sites.items[who >> OX_SITE_SHIFT];
}

// The variable that holds an offset, which becomes the offset in it.
static const char *locate(const OxRaces *r, uint32_t *offset) {
  const OxSharedVariable *variable = r->block->kernel->shared.items;
  while (*offset < variable->offset ||
         (!variable->dynamic && *offset - variable->offset >= variable->size))
    variable++;
  *offset -= variable->offset;
  return variable->name;
}

static OX_NOINLINE void report_race(OxRaces *r, const Cell *cell, const Stamp *earlier,
                                    uint32_t who, bool writes) {
  const OxSite *site = site_of(r, who), *other = site_of(r, earlier->who);
  if (ox_is_known(r->block, site, other, OX_FAULT_RACE))
    return;
  uint32_t offset = (uint32_t)(cell - r->cells) << r->granule_log;
  const char *name = locate(r, &offset);
  bool foreign = r->visitors[earlier->who >> OX_SITE_SHIFT] && !other->name;
  const char *what = earlier != &cell->write                ? "read"
                     : earlier->time == PENDING && !foreign ? "copy"
                                                            : "write";
  OxFault *fault = ox_fault(r->block, site, other, who & THREAD_MASK, OX_FAULT_RACE,
                            "data race in shared memory: this %s at offset %u of @%.60s is not "
                            "ordered after a %s",
                            writes ? "write" : "read", offset, name, what);
  if (foreign)
    ox_fault_note(fault, "the %s is here, in another block of the cluster", what);
  else
    ox_fault_note(fault, "the %s is here, in thread %s%s", what,
                  ox_thread_name(r->block, earlier->who & THREAD_MASK).text,
                  earlier->time == PENDING ? ", and has not been waited for" : "");
}

static OX_NOINLINE void report_uninitialised(OxRaces *r, const Cell *cell, uint32_t who) {
  uint32_t offset = (uint32_t)(cell - r->cells) << r->granule_log;
  const char *name = locate(r, &offset);
  ox_fault(r->block, site_of(r, who), NULL, who & THREAD_MASK, OX_FAULT_UNINITIALISED,
           "read of uninitialised shared memory at offset %u of @%.60s", offset, name);
}

// Keeps the first reader since the last barrier, and the last other one.
static inline void note_read(OxRaces *r, Cell *cell, Stamp stamp) {
  bool taken = cell->reads[0].time >= r->joined && (cell->reads[0].who ^ stamp.who) & THREAD_MASK;
  cell->reads[taken] = stamp;
  if (taken && (cell->reads[0].who ^ stamp.who) & r->checks->apart &&
      cell->write.time < r->joined && cell->write.time >= r->born &&
      !((cell->reads[0].who | stamp.who) & ATOMIC))
    r->checks->settled[cell - r->cells] = (uint8_t)r->checks->mark;
}

static inline void read_cell(OxRaces *r, Cell *cell, Stamp stamp) {
  if (OX_UNLIKELY(conflicts(r, cell->write, stamp.who)) &&
      (!(cell->write.who & OX_WHO_SEVERAL) || cell->write.time == PENDING))
    report_race(r, cell, &cell->write, stamp.who, false);
  note_read(r, cell, stamp);
}

static OX_NOINLINE void write_cell(OxRaces *r, Cell *cell, Stamp stamp, const OxAccess *a) {
  const Stamp *earlier = conflicts(r, cell->write, stamp.who)      ? &cell->write
                         : conflicts(r, cell->reads[0], stamp.who) ? &cell->reads[0]
                         : conflicts(r, cell->reads[1], stamp.who) ? &cell->reads[1]
                                                                   : NULL;
  uint64_t address =
      (uintptr_t)r->block->thread.shared + ((uint64_t)(cell - r->cells) << r->granule_log);
  if (earlier == &cell->write && ox_changes_nothing(a, address, 1U << r->granule_log))
    stamp.who |= OX_WHO_SEVERAL;
  else if (earlier)
    report_race(r, cell, earlier, stamp.who, true);
  cell->write = stamp;
}

void ox_note_shared(const OxAccess *a) {
  OxRaces *r = a->block->races;
  uint64_t offset = a->address - (uintptr_t)a->block->thread.shared;
  Stamp stamp = {ox_who(a), r->now};
  Cell *first = r->cells + (offset >> r->granule_log), *blank = NULL;
  Cell *last = r->cells + ((offset + a->size - 1) >> r->granule_log);
  bool any_written = false;
  for (Cell *cell = first; cell <= last; cell++) {
    if (cell->write.time >= r->born)
      any_written = true;
    else if (!blank)
      blank = cell;
    if (!(a->mode & OX_ACCESS_WRITE))
      read_cell(r, cell, stamp);
    else if (cell->write.time < r->joined && cell->reads[0].time < r->joined)
      cell->write = stamp;
    else
      write_cell(r, cell, stamp, a);
  }
  if (blank && (a->mode & (OX_ACCESS_READ | OX_ACCESS_IDLE)) == OX_ACCESS_READ &&
      !(any_written && a->mode & OX_ACCESS_PADDED))
    report_uninitialised(r, blank, stamp.who);
}

void ox_races_access(OxRaces *r, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint32_t offset, uint32_t size) {
  ox_note_shared(
      &(OxAccess){r->block, site, thread, mode, (uintptr_t)r->block->thread.shared + offset, size});
}

// ---- cp.async ----

static void set_write_time(OxRaces *r, Copy copy, Time time) {
  for (uint32_t at = copy.offset; at < copy.offset + copy.size; at += 1U << r->granule_log)
    r->cells[at >> r->granule_log].write.time = time;
}

void ox_races_start_copy(OxRaces *r, uint32_t thread, const OxSite *site, uint32_t offset,
                         uint32_t size, const void *data) {
  Copies *copies = &r->copies[thread];
  Copy copy = {offset, size, copies->groups, copies->serial++};
  ox_note_shared(&(OxAccess){r->block, site, thread, OX_ACCESS_WRITE,
                             (uintptr_t)r->block->thread.shared + offset, size, data});
  set_write_time(r, copy, PENDING);
  OX_PUSH(r->block->worker->arena, copies->pending, copy);
}

void ox_races_commit_copies(OxRaces *r, uint32_t thread) { r->copies[thread].groups++; }

// A copy ends once, but may be waited for in several ways: by its group, and through any mbarrier
// at which its thread has arrived since.
static void tell_barriers(OxRaces *r, const Copies *copies, uint32_t thread) {
  for (uint64_t keys = copies->keys; keys; keys &= keys - 1)
    ox_races_release(r, thread & -OX_WARP, 1U << thread % OX_WARP, (uint64_t)__builtin_ctzll(keys));
}

void ox_races_finish_copies(OxRaces *r, uint32_t thread, int32_t pending) {
  Copies *copies = &r->copies[thread];
  size_t kept = 0;
  for (size_t i = 0; i < copies->pending.count; i++) {
    Copy copy = copies->pending.items[i];
    if ((int64_t)copies->groups - copy.group > pending)
      set_write_time(r, copy, r->now);
    else
      copies->pending.items[kept++] = copy;
  }
  bool ended = kept != copies->pending.count;
  copies->pending.count = kept;
  copies->keys = pending < 0 ? 0 : copies->keys;
  for (uint64_t keys = copies->claimed ? copies->keys : 0; keys; keys &= keys - 1)
    ox_races_acquire(r, thread & -OX_WARP, 1U << thread % OX_WARP, (uint64_t)__builtin_ctzll(keys));
  copies->claimed = false;
  if (ended)
    tell_barriers(r, copies, thread);
}

uint32_t ox_races_promise_copies(OxRaces *r, uint32_t thread, uint64_t key) {
  r->copies[thread].keys |= 1ULL << key % KEYS;
  return r->copies[thread].serial;
}

void ox_races_claim_copies(OxRaces *r, uint32_t thread, uint32_t count, uint32_t claimer) {
  Copies *copies = &r->copies[thread];
  size_t kept = 0;
  for (size_t i = 0; i < copies->pending.count; i++) {
    Copy copy = copies->pending.items[i];
    if ((int32_t)(count - copy.serial) > 0)
      ox_races_let_go(r, site_of(r, r->cells[copy.offset >> r->granule_log].write.who),
                      OX_ACCESS_WRITE, copy.offset, copy.size, OX_ANY_THREAD, claimer);
    else
      copies->pending.items[kept++] = copy;
  }
  if (kept != copies->pending.count) {
    copies->claimed = true;
    tell_barriers(r, copies, claimer);
  }
  copies->pending.count = kept;
}

// ---- Other accesses that last, and those of other blocks ----

#define EACH_CELL(cell, r, offset, size)                                                           \
  for (Cell *cell = (r)->cells + ((offset) >> (r)->granule_log),                                   \
            *last = (r)->cells + (((offset) + (size)-1) >> (r)->granule_log);                      \
       (cell) <= last; (cell)++)

// A read that lasts is kept in the first place, which is the one that compiled code looks at.
static void hold(Cell *cell, uint32_t mode, uint32_t who) {
  if (mode & OX_ACCESS_WRITE) {
    cell->write = (Stamp){who, PENDING};
    return;
  }
  if (cell->reads[0].who != who)
    cell->reads[1] = cell->reads[0];
  cell->reads[0] = (Stamp){who, PENDING};
}

void ox_races_hold(OxRaces *r, uint32_t thread, const OxSite *site, uint32_t mode, uint32_t offset,
                   uint32_t size) {
  OxAccess a = {r->block, site, thread, mode, (uintptr_t)r->block->thread.shared + offset, size};
  ox_note_shared(&a);
  EACH_CELL(cell, r, offset, size)
  hold(cell, mode, ox_who(&a));
}

void ox_races_let_go(OxRaces *r, const OxSite *site, uint32_t mode, uint32_t offset, uint32_t size,
                     uint32_t holder, uint32_t claimer) {
  EACH_CELL(cell, r, offset, size) {
    Stamp *stamps = mode & OX_ACCESS_WRITE ? &cell->write : cell->reads;
    for (Stamp *s = stamps; s != stamps + (mode & OX_ACCESS_WRITE ? 1 : 2); s++)
      if (s->time == PENDING && site_of(r, s->who) == site &&
          (holder == OX_ANY_THREAD || (s->who & THREAD_MASK) == holder))
        *s = (Stamp){(s->who & ~(uint32_t)THREAD_MASK) | claimer, r->now};
    Stamp first = cell->reads[0];
    if (cell->reads[1].time == PENDING && first.time != PENDING) {
      cell->reads[0] = cell->reads[1];
      cell->reads[1] = first;
    }
  }
}

int32_t ox_races_now(const OxRaces *r) { return r->now; }

void ox_races_pass_on(OxRaces *r, uint32_t thread) {
  ox_races_release(r, thread & -OX_WARP, 1U << thread % OX_WARP, GLOBAL_KEY);
}

// Accesses of other blocks are not held against each other.
static bool is_private(const OxRaces *r, Stamp earlier, Stamp visit) {
  if (earlier.time < r->born || r->visitors[earlier.who >> OX_SITE_SHIFT] ||
      earlier.who & visit.who & ATOMIC)
    return false;
  return earlier.time >= visit.time ||
         (earlier.time >= r->exported &&
          earlier.time >= vector_for_key(r, GLOBAL_KEY)[earlier.who & THREAD_MASK]);
}

static OX_NOINLINE void report_visit(const OxRaces *r, const OxAccess *a, const Cell *cell,
                                     const Stamp *earlier) {
  uint32_t offset = (uint32_t)(cell - r->cells) << r->granule_log, rank = r->block->thread.rank;
  const char *name = locate(r, &offset), *what = earlier == &cell->write ? "write" : "read";
  if (!earlier) {
    ox_fault(a->block, a->site, NULL, a->thread, OX_FAULT_UNINITIALISED,
             "read of uninitialised shared memory at offset %u of @%.60s of the block of rank %u",
             offset, name, rank);
    return;
  }
  OxFault *fault = ox_fault(a->block, a->site, site_of(r, earlier->who), a->thread, OX_FAULT_RACE,
                            "data race in shared memory: this %s at offset %u of @%.60s of the "
                            "block of rank %u is not ordered after a %s there",
                            a->mode & OX_ACCESS_WRITE ? "write" : "read", offset, name, rank, what);
  ox_fault_note(fault, "the %s is here, in thread %s", what,
                ox_thread_name(r->block, earlier->who & THREAD_MASK).text);
}

bool ox_races_visit(OxRaces *r, OxCpuBlock *visitor, uint32_t thread, const OxSite *site,
                    uint32_t mode, uint32_t offset, uint32_t size, int32_t known) {
  OxAccess a = {visitor, site, thread, mode};
  uint32_t who = ox_who(&a);
  Stamp visit = {who, known};
  bool writes = mode & OX_ACCESS_WRITE, is_new = false;
  r->visitors[who >> OX_SITE_SHIFT] = true;
  EACH_CELL(cell, r, offset, size) {
    // The order that atomics and the grid's barrier make between blocks is not followed here.
    if (visitor->kernel->acquires || visitor->launch->request->shape.cooperative) {
      if (writes && cell->write.time < r->born)
        cell->write = (Stamp){who, r->born};
      continue;
    }
    const Stamp *earlier = is_private(r, cell->write, visit)                ? &cell->write
                           : writes && is_private(r, cell->reads[0], visit) ? &cell->reads[0]
                           : writes && is_private(r, cell->reads[1], visit) ? &cell->reads[1]
                                                                            : NULL;
    bool uses = (mode & (OX_ACCESS_READ | OX_ACCESS_IDLE | OX_ACCESS_PADDED)) == OX_ACCESS_READ;
    if (earlier || (uses && cell->write.time < r->born))
      report_visit(r, &a, cell, earlier);
    const Stamp *own = writes ? &cell->write : cell->reads;
    if (own->time != PENDING || site_of(r, own->who) != site) {
      hold(cell, mode, who);
      is_new = true;
    }
  }
  return is_new;
}
