// Checks that an access is aligned and lies within one allocation or variable. Where the compiler
// saw what the address is based on, it must lie within that very one.
#include "runtime/cpu/run/checker.h"
#include "runtime/cpu/run/guards.h"

#include <inttypes.h>

// An address this near an object is described by it.
enum { NEARBY = 4096 };

static bool holds(OxRange range, uint64_t address, uint64_t size) {
  return address - range.start <= range.size && size <= range.size - (address - range.start);
}

static uint64_t distance(OxRange range, uint64_t address) {
  if (address < range.start)
    return range.start - address;
  return address - range.start < range.size ? 0 : address - range.start - range.size + 1;
}

static const char *verb(const OxAccess *a) {
  return a->mode & OX_ACCESS_ATOMIC  ? "atomic access"
         : a->mode & OX_ACCESS_WRITE ? "write"
                                     : "read";
}

// Whether the access lies in the range, or is an atomic on a word that has some bytes there.
static bool fits(OxRange range, const OxAccess *a) {
  return holds(range, a->address, a->size) ||
         (a->mode & OX_ACCESS_ATOMIC && ox_is_whole_word(a->address, a->size) && range.size &&
          a->address < range.start + range.size && a->address + a->size > range.start);
}

static void check_alignment(const OxAccess *a, const char *space, OxRange range) {
  if (a->address & (a->site->align - 1))
    OX_FATAL(a->block, a->site, a->thread,
             "misaligned %s of %" PRIu64 " bytes in %s memory: offset %" PRIu64
             " is not aligned to %u",
             verb(a), a->size, space, a->address - range.start, a->site->align);
}

// Compiled code looks at this before it calls. The access is aligned, and fits the range.
static OxReach reach_of(const OxAccess *a, OxRange range) {
  if (!holds(range, a->address, a->size))
    return (OxReach){0};
  uint64_t start = ox_align_up(range.start, a->site->align);
  return (OxReach){
      start, ((range.start + range.size - a->size - start) >> __builtin_ctz(a->site->align)) + 1};
}

// ---- Shared memory ----

static OxRange range_of(const OxCpuBlock *block, const OxSharedVariable *variable) {
  return (OxRange){(uintptr_t)block->thread.shared + variable->offset,
                   variable->dynamic ? block->thread.dynamic_shared : variable->size};
}

static const OxSharedVariable *nearest_variable(const OxAccess *a) {
  const OxSharedVariable *all = a->block->kernel->shared.items, *best = NULL;
  if (a->site->variable)
    return &all[a->site->variable - 1];
  for (size_t i = 0; i < a->block->kernel->shared.count; i++)
    if (!best || distance(range_of(a->block, &all[i]), a->address) <
                     distance(range_of(a->block, best), a->address))
      best = &all[i];
  return best;
}

static OxReach check_shared(const OxAccess *a) {
  const OxSharedVariable *variable = nearest_variable(a);
  if (!variable)
    OX_FATAL(a->block, a->site, a->thread,
             "out-of-bounds %s in shared memory, of which the kernel has none", verb(a));
  OxRange range = range_of(a->block, variable);
  if (!fits(range, a))
    OX_FATAL(a->block, a->site, a->thread,
             "out-of-bounds %s of %" PRIu64 " bytes in shared memory: offset %" PRId64
             " of @%.60s, which has %" PRIu64 "%s bytes",
             verb(a), a->size, (int64_t)(a->address - range.start), variable->name, range.size,
             variable->dynamic ? " dynamic" : "");
  check_alignment(a, "shared", range);
  if (!(a->mode & OX_ACCESS_LATER) && holds(range, a->address, a->size))
    ox_note_shared(a);
  return reach_of(a, range);
}

// ---- Global memory ----

static void consider(OxObject *best, uint64_t address, OxObject object) {
  if (!best->range.start || distance(object.range, address) < distance(best->range, address))
    *best = object;
}

OxObject ox_find_object(const OxCpuBlock *block, uint64_t address) {
  OxObject best = {0};
  const OxDevice *device = block->launch->program->device;
  const OxResource *below = ox_resource_below(device, ox_address(address));
  size_t next = below ? (size_t)(below - device->resources) + 1 : 0;
  for (size_t i = below ? next - 1 : 0; i <= next && i < device->resource_count; i++)
    consider(&best, address,
             (OxObject){{(uintptr_t)device->resources[i].handle, device->resources[i].size},
                        OX_OBJECT_RESOURCE,
                        i});
  if (best.range.start && !distance(best.range, address))
    return best;
  for (size_t i = 0; i < block->kernel->global_count; i++)
    consider(&best, address, (OxObject){block->kernel->globals[i], OX_OBJECT_VARIABLE, i});
  OxRange workspace = {(uintptr_t)block->launch->workspace, sizeof block->launch->workspace};
  consider(&best, address, (OxObject){workspace, OX_OBJECT_WORKSPACE});
  OxRange chunk = ox_heap_chunk(block->launch->program->state, address);
  if (chunk.start)
    consider(&best, address, (OxObject){chunk, OX_OBJECT_HEAP});
  return best;
}

OxRange ox_local_range(const OxCpuBlock *block, uint64_t address) {
  const OxRange ranges[] = {
      block->worker->stack,
      {(uintptr_t)block->thread.locals, block->kernel->local_bytes * block->threads},
      {(uintptr_t)block->launch->args, block->kernel->arg_bytes}};
  for (size_t i = 0; i < OX_COUNT(ranges); i++)
    if (holds(ranges[i], address, 1))
      return ranges[i];
  return (OxRange){0};
}

static void note_global(OxAccess *a, const OxReach *reach) {
  if (a->mode & OX_ACCESS_VOLATILE)
    a->mode |= OX_ACCESS_ATOMIC;
  if (a->mode & OX_ACCESS_LISTENS)
    ox_watcher(a->block->races)->listened = true;
  if (reach->writes && !(a->mode & OX_ACCESS_LATER))
    ox_note_global(a, reach);
}

static OxReach check_global(OxAccess *a, uint64_t base) {
  OxObject object = ox_find_object(a->block, base ? base : a->address);
  bool based = base && holds(object.range, base, 0);
  if (base && !based)
    object = ox_find_object(a->block, a->address);
  OxRange range = object.range;
  if (!fits(range, a)) {
    if (!based && a->block->launch->program->options.host_memory &&
        ox_may_reach(a->block, a->address, a->size, a->mode & OX_ACCESS_WRITE))
      return (OxReach){0};
    if (based || distance(range, a->address) <= NEARBY)
      OX_FATAL(a->block, a->site, a->thread,
               "out-of-bounds %s of %" PRIu64 " bytes in global memory: offset %" PRId64
               " of a buffer of %" PRIu64 " bytes",
               verb(a), a->size, (int64_t)(a->address - range.start), range.size);
    OX_FATAL(a->block, a->site, a->thread,
             "out-of-bounds %s of %" PRIu64 " bytes in global memory: %s0x%" PRIx64
             " is in no buffer",
             verb(a), a->size, a->address < NEARBY ? "null + " : "", a->address);
  }
  check_alignment(a, "global", range);
  if (a->mode & OX_ACCESS_WRITE && object.kind == OX_OBJECT_RESOURCE &&
      a->block->launch->program->device->resources[object.index].read_only)
    OX_FATAL(a->block, a->site, a->thread, "%s to host memory that is read-only", verb(a));
  OxReach reach = reach_of(a, range);
  if (reach.count)
    ox_find_stamps(a, object, &reach);
  note_global(a, &reach);
  // What is on the heap may be freed before the next access.
  return object.kind == OX_OBJECT_HEAP ? (OxReach){0} : reach;
}

// ---- Any access ----

static bool is_shared(const OxAccess *a) {
  const OxCpuThread *thread = &a->block->thread;
  return a->mode & OX_ACCESS_SHARED ||
         (!(a->mode & OX_ACCESS_GLOBAL) &&
          a->address - (uintptr_t)thread->shared < thread->shared_window);
}

// Gives what the site may remember of the object.
static OX_NOINLINE OxReach check_fully(OxAccess *a, uint64_t base) {
  const OxCpuBlock *owner =
      a->block->cluster->size > 1 ? ox_cluster_owner(a->block, a->address) : NULL;
  if (owner && owner != a->block && !(a->mode & (OX_ACCESS_SHARED | OX_ACCESS_GLOBAL))) {
    ox_check_remote(a->block, a->thread, a->site, a->mode, a->address, a->size);
    return (OxReach){0};
  }
  if (is_shared(a)) {
    OxReach reach = check_shared(a);
    return a->mode & OX_ACCESS_SHARED ? reach : (OxReach){0};
  }
  OxRange local = ox_local_range(a->block, a->address);
  if (a->mode & OX_ACCESS_GLOBAL || base || !holds(local, a->address, a->size))
    return check_global(a, base);
  check_alignment(a, "local", (OxRange){0});
  return reach_of(a, local);
}

void ox_check_access(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint64_t address, uint64_t size, const void *data) {
  OxAccess a = {block, site, thread, mode, address, size, data};
  if (!size)
    return;
  check_fully(&a, 0);
  if (mode & OX_ACCESS_LATER || is_shared(&a))
    return;
  if (mode & OX_ACCESS_WRITE)
    ox_keep_blanks(&a, true);
  else
    ox_check_blank(&a, 0, OX_FATE_PART);
}

// ---- What compiled code calls ----

#define SERVICE(name, ...)                                                                         \
  static uint64_t name(OxCpuBlock *block, uint32_t thread, uint32_t index, __VA_ARGS__)
#define SITE (&block->kernel->sites.items[index])
#define ACCESS(address, size) ((OxAccess){block, SITE, thread, SITE->mode, address, size})

// For an access of the site's own size, which is what the site's OxReach is for.
static inline void check_quickly(OxAccess *a, uint32_t site, uint64_t base) {
  OxReach *reach = &a->block->thread.checks->reaches[site];
  uint64_t offset = a->address - reach->start;
  if (offset & (a->site->align - 1) || offset >> __builtin_ctz(a->site->align) >= reach->count)
    *reach = check_fully(a, base);
  else if (a->mode & OX_ACCESS_SHARED)
    ox_note_shared(a);
  else
    note_global(a, reach);
}

SERVICE(check, uint64_t address, uint64_t base) {
  OxAccess a = ACCESS(address, SITE->size);
  if (!(a.mode & OX_ACCESS_READ) && a.size <= OX_MOST_STAGED)
    a.data = block->thread.checks->staged;
  check_quickly(&a, index, base);
  return 0;
}

// One side of a copy or a fill. `data` is the source or the byte, as far as the site writes.
SERVICE(check_bulk, uint64_t address, uint64_t size, uint64_t base, uint64_t data) {
  OxAccess a = ACCESS(address, size);
  a.data = a.mode & OX_ACCESS_FILL ? memset(block->thread.checks->staged, (int)data, OX_MOST_STAGED)
                                   : ox_address(data);
  if (size && size == a.site->size)
    check_quickly(&a, index, base);
  else if (size)
    check_fully(&a, base);
  return 0;
}

// These two come after an access that may have moved OX_BLANK.

SERVICE(loaded, uint64_t address, uint64_t size, uint64_t used, uint64_t fate) {
  ox_check_blank(&ACCESS(address, size), used, (OxFate)fate);
  return 0;
}

SERVICE(stored, uint64_t address, uint64_t size) {
  ox_keep_blanks(&ACCESS(address, size), false);
  return 0;
}

SERVICE(fill_blanks, uint64_t address, uint64_t size) {
  ox_fill_blanks(ox_address(address), size);
  return 0;
}

// A fault after which the thread can go on. The site's mode says whether it is a division.
SERVICE(complain, uint64_t unused) {
  ox_fault(block, SITE, NULL, thread, SITE->mode ? OX_FAULT_DIVISION : OX_FAULT_UNINITIALISED, "%s",
           SITE->name);
  return 0;
}

// In place of a site, it gets whether to acquire or else to release.
SERVICE(order, uint64_t address) {
  uint32_t base = thread & -OX_WARP, lane = 1U << thread % OX_WARP;
  if (address - (uintptr_t)block->thread.shared < block->thread.shared_window)
    (index ? ox_races_acquire : ox_races_release)(block->races, base, lane, address / 4);
  else
    (index ? ox_acquire_globally : ox_release_globally)(block->races, base, lane);
  return 0;
}

const OxHostFunction ox_cpu_checks[] = {
    OX_HOST(check),       OX_HOST(check_bulk), OX_HOST(loaded), OX_HOST(stored),
    OX_HOST(fill_blanks), OX_HOST(complain),   OX_HOST(order),  {0},
};
