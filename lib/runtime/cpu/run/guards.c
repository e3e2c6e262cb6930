// Decides which memory a kernel may reach. That is what the device owns or was told of, the block's
// own memory, and unless checking, the host's memory as far as the launch was given pointers to it.
#include "runtime/cpu/run/guards.h"
#include "dialects/mir.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Access {
  uint64_t address, size;
  uint32_t mode;
  uint64_t base; // the argument that the address is known to be computed from, or 0
  uint64_t top;  // of the data stack, or 0 if that is not known
} Access;

static bool covers(OxArea area, const Access *a) {
  return ox_range_holds(area.range, a->address, a->size);
}

// ---- What the device knows ----

// Another program's variable may have been passed as an argument.
static OxArea find_owned(const OxCpuLaunch *launch, const Access *a) {
  const OxDevice *device = launch->program->device;
  const OxResource *below = ox_resource_below(device, ox_address(a->address));
  OxArea area = {0};
  if (below)
    area = (OxArea){{(uintptr_t)below->handle, below->size}, !below->read_only};
  for (const OxProgram *p = device->programs; p && !covers(area, a); p = p->next) {
    const OxCpuProgram *state = p->state;
    if (state && !covers(area = ox_area_below(&state->variables, a->address), a))
      area = (OxArea){ox_heap_range(state), true};
  }
  return covers(area, a) ? area
                         : (OxArea){{(uintptr_t)launch->workspace, sizeof launch->workspace}, true};
}

static bool is_owned(const OxCpuLaunch *launch, uint64_t pointer) {
  Access a = {pointer};
  return covers(find_owned(launch, &a), &a);
}

// ---- Memory of the host's that is not registered ----

struct OxForeign {
  OxAreas mappings;
  OxAreas slices; // among the arguments
  OxAreas given;  // mappings that the launch has a pointer into
  bool is_open;   // an argument is such a pointer, and what it points to may hold more
};

static OxArea mapping_of(const OxForeign *f, uint64_t address) {
  OxArea area = ox_area_below(&f->mappings, address);
  return ox_range_holds(area.range, address, 1) ? area : (OxArea){0};
}

static OxArea find_among(const OxAreas *areas, const Access *a) {
  for (size_t i = 0; i < areas->count; i++)
    if (covers(areas->items[i], a))
      return areas->items[i];
  return (OxArea){0};
}

static void note_slice(OxCpuWorker *worker, const OxParam *param, uint64_t start, uint64_t count) {
  OxArea mapping = mapping_of(worker->foreign, start);
  OxU128 size = (OxU128)count * (uint64_t)OX_MAX(ox_mir_size_of(param->element), 0);
  if (!mapping.range.size)
    return;
  uint64_t room = mapping.range.start + mapping.range.size - start;
  OX_PUSH(worker->arena, worker->foreign->slices,
          (OxArea){{start, (uint64_t)OX_MIN(size, room)}, mapping.writable});
}

// Any word of an array, a union or an enum may be a pointer. `next` has the next parameter's bytes.
static void note_param(OxCpuWorker *worker, const OxParam *param, bool is_last, const char *bytes,
                       const char *next) {
  OxForeign *f = worker->foreign;
  if (!is_last && param[1].kind == OX_PARAM_LENGTH) {
    note_slice(worker, param, ox_load64(bytes), ox_load64(next));
    return;
  }
  for (size_t at = 0; param->kind != OX_PARAM_LENGTH && at + 8 <= param->bytes; at += 8) {
    uint64_t pointer = ox_load64(bytes + at);
    f->is_open |= mapping_of(f, pointer).range.size && !is_owned(worker->launch, pointer);
  }
}

static OxForeign *survey(OxCpuWorker *worker) {
  if (worker->foreign)
    return worker->foreign;
  worker->foreign = OX_NEW(worker->arena, OxForeign, 1);
  worker->foreign->mappings = ox_host_mappings(worker->arena);
  const OxLaunch *request = worker->launch->request;
  const OxKernel *kernel = request->kernel;
  for (size_t i = 0; i < kernel->param_count; i++) {
    const char *bytes = request->args[i];
    bool is_last = i + 1 == kernel->param_count;
    if (kernel->params[i].kind == OX_PARAM_POINTER)
      note_param(worker, &kernel->params[i], is_last, bytes, is_last ? NULL : request->args[i + 1]);
    for (size_t k = 0, count = kernel->fields ? kernel->fields[i].count : 0; k < count; k++) {
      const OxParam *field = &kernel->fields[i].items[k];
      if (field->kind != OX_PARAM_FLOAT)
        note_param(worker, field, k + 1 == count, bytes + field->offset, bytes + field->offset + 8);
    }
  }
  return worker->foreign;
}

// Other workers may be writing there, which can only hide a pointer that they have just made.
__attribute__((no_sanitize("address", "thread"))) static bool
points_into(const OxCpuLaunch *launch, OxRange memory, OxRange mapping) {
  for (uint64_t at = ox_align_up(memory.start, 8); at + 8 <= memory.start + memory.size; at += 8) {
    uint64_t pointer = *(const volatile uint64_t *)ox_address(at);
    if (pointer - mapping.start < mapping.size && !is_owned(launch, pointer))
      return true;
  }
  return false;
}

// Looks for a pointer that the host has stored where the kernel could load it.
static bool is_stored(const OxCpuLaunch *launch, const OxForeign *f, OxRange mapping) {
  const OxDevice *device = launch->program->device;
  const OxAreas *lists[] = {&f->slices, &((OxCpuProgram *)launch->program->state)->variables};
  for (size_t i = 0; i < OX_COUNT(lists); i++)
    for (size_t k = 0; k < lists[i]->count; k++)
      if (points_into(launch, lists[i]->items[k].range, mapping))
        return true;
  for (size_t i = 0; i < device->resource_count; i++) {
    OxRange memory = {(uintptr_t)device->resources[i].handle, device->resources[i].size};
    // The host may have unmapped what it registered.
    if (ox_range_holds(mapping_of(f, memory.start).range, memory.start, memory.size) &&
        points_into(launch, memory, mapping))
      return true;
  }
  return false;
}

static OxArea find_foreign(OxCpuWorker *worker, const Access *a) {
  OxForeign *f = survey(worker);
  OxArea area = find_among(&f->slices, a), mapping = mapping_of(f, a->address);
  if (covers(area, a) || !covers(mapping, a))
    return area;
  if (a->base) {
    bool is_bounded =
        is_owned(worker->launch, a->base) || find_among(&f->slices, &(Access){a->base}).range.start;
    return !is_bounded && ox_range_holds(mapping.range, a->base, 0) ? mapping : area;
  }
  if (f->is_open || find_among(&f->given, a).range.start)
    return mapping;
  if (!is_stored(worker->launch, f, mapping.range))
    return area;
  OX_PUSH(worker->arena, f->given, mapping);
  return mapping;
}

// ---- Any memory ----

static OxArea find_global(OxCpuBlock *block, const Access *a) {
  OxArea area = find_owned(block->launch, a);
  bool owned_only = block->races && !block->launch->program->options.host_memory;
  return covers(area, a) || owned_only ? area : find_foreign(block->worker, a);
}

bool ox_may_reach(OxCpuBlock *block, uint64_t address, uint64_t size, bool writes) {
  Access a = {address, size};
  OxArea area = find_global(block, &a);
  return !size || (covers(area, &a) && (area.writable || !writes));
}

bool ox_was_given(OxCpuWorker *worker, OxRange range, uint64_t base, bool writes) {
  Access a = {range.start, range.size, .base = base};
  OxArea area = find_owned(worker->launch, &a);
  if (!covers(area, &a) && base)
    area = find_foreign(worker, &a);
  return covers(area, &a) && (area.writable || !writes);
}

static OxArea shared_area(const OxCpuBlock *block) {
  return (OxArea){{(uintptr_t)block->thread.shared, block->thread.shared_window}, true};
}

static OxArea find_area(OxCpuBlock *block, const Access *a) {
  OxArea area = shared_area(block);
  if (a->mode & OX_ACCESS_SHARED || covers(area, a))
    return area;
  const OxCpuBlock *owner = ox_cluster_owner(block, a->address);
  area.range = owner ? shared_area(owner).range : ox_local_range(block, a->address);
  if (!covers(area, a))
    return find_global(block, a);
  // Only the two ends of the data stack are in use.
  uint64_t start = area.range.start, fixed = (uintptr_t)block->thread.data_end;
  if (a->top && start == block->worker->stack.start)
    area.range = a->address < fixed ? (OxRange){start, a->top - start}
                                    : (OxRange){fixed, block->kernel->frame_bytes};
  return area;
}

static _Noreturn void fail(OxCpuBlock *block, uint32_t thread, const OxSite *site,
                           const Access *a) {
  enum { NEARBY = 1 << 20 };
  const char *verb = a->mode & OX_ACCESS_ATOMIC  ? "atomic access"
                     : a->mode & OX_ACCESS_WRITE ? "write"
                                                 : "read";
  char what[64];
  snprintf(what, sizeof what, "out-of-bounds %s of %" PRIu64 " bytes", verb, a->size);
  uint64_t offset = a->address - (uintptr_t)block->thread.shared;
  if (a->mode & OX_ACCESS_SHARED || offset < block->thread.shared_window)
    OX_FATAL(block, site, thread, "%s in shared memory: offset %" PRId64 " of %u bytes", what,
             (int64_t)offset - OX_SHARED_START, block->thread.shared_window - 2 * OX_SHARED_START);
  if (ox_local_range(block, a->address).size)
    OX_FATAL(block, site, thread, "%s in local memory", what);
  const OxResource *buffer =
      ox_resource_below(block->launch->program->device, ox_address(a->base ? a->base : a->address));
  offset = buffer ? a->address - (uintptr_t)buffer->handle : 0;
  if (buffer && (a->base ? a->base - (uintptr_t)buffer->handle <= buffer->size
                         : buffer->size && offset < buffer->size + NEARBY))
    OX_FATAL(block, site, thread,
             "%s in global memory: offset %" PRId64 " of a buffer of %zu bytes", what,
             (int64_t)offset, buffer->size);
  OX_FATAL(block, site, thread, "%s: %s0x%" PRIx64 " is in no buffer that the kernel was given",
           what, a->address < NEARBY ? "null + " : "", a->address);
}

static OxArea require(OxCpuBlock *block, uint32_t thread, const OxSite *site, const Access *a) {
  OxArea area = find_area(block, a);
  if (!covers(area, a) && ox_is_whole_word(a->address, a->size) &&
      (a->mode & OX_ACCESS_ATOMIC || !(a->mode & OX_ACCESS_WRITE)))
    for (Access byte = {a->address, 1, a->mode, a->base, a->top};
         byte.address < a->address + a->size; byte.address++)
      if (covers(area = find_area(block, &byte), &byte) && area.writable)
        return area;
  if (!covers(area, a))
    fail(block, thread, site, a);
  if (a->mode & OX_ACCESS_WRITE && !area.writable)
    OX_FATAL(block, site, thread, "write to a constant, or to memory that is read-only");
  return area;
}

void ox_guard_access(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint64_t address, uint64_t size) {
  if (block->races)
    ox_check_access(block, thread, site, mode, address, size, NULL);
  else if (size)
    require(block, thread, site, &(Access){address, size, mode});
}

void ox_guard_read(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint64_t address,
                   uint64_t size) {
  require(block, thread, site, &(Access){address, size, OX_ACCESS_READ});
}

size_t ox_guard_text(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint64_t address,
                     size_t most) {
  size_t length = 0;
  while (length < most) {
    Access a = {address + length, 1, OX_ACCESS_READ};
    OxRange range = require(block, thread, site, &a).range;
    size_t room = OX_MIN(most - length, range.start + range.size - a.address);
    size_t found = strnlen(ox_address(a.address), room);
    length += found;
    if (found < room)
      break;
  }
  return length;
}

// ---- What compiled code calls ----

static Access access_at(const OxCpuBlock *block, const OxSite *site, uint64_t start, uint64_t top) {
  uint32_t argument = site->guard.argument;
  return (Access){start + (uint64_t)site->guard.offset, site->size, site->mode,
                  argument ? ox_load64(block->launch->args + argument - 1) : 0, top};
}

// A group of accesses from `start` on has missed the area that it reached last.
static uint64_t guard(OxCpuBlock *block, uint32_t thread, uint32_t index, uint64_t start,
                      uint64_t top) {
  const OxSite *first = &block->kernel->sites.items[index];
  OxArea area = {0};
  uint64_t span = 0;
  bool writes = false;
  for (const OxSite *site = first; site != first + first->guard.members; site++) {
    Access a = access_at(block, site, start, top);
    area = require(block, thread, site, &a);
    if (a.mode & OX_ACCESS_ATOMIC && a.address & (a.size - 1))
      OX_FATAL(block, site, thread, "misaligned atomic access of %" PRIu64 " bytes", a.size);
    span = OX_MAX(span, a.address - start + a.size);
    writes |= a.mode & OX_ACCESS_WRITE;
  }
  if (area.range.size >= span && (area.writable || !writes))
    block->thread.reached[first->guard.number] =
        (OxRange){area.range.start, area.range.size - span + 1};
  return 0;
}

static uint64_t guard_unless_known(OxCpuBlock *block, uint32_t thread, uint32_t index,
                                   uint64_t start, uint64_t top) {
  const OxSite *site = &block->kernel->sites.items[index];
  OxRange known = block->thread.reached[site->guard.number];
  bool is_aligned = !(site->mode & OX_ACCESS_ATOMIC) || !(start & (site->size - 1));
  return start - known.start < known.size && is_aligned ? 0
                                                        : guard(block, thread, index, start, top);
}

static uint64_t guard_bytes(OxCpuBlock *block, uint32_t thread, uint32_t index, uint64_t address,
                            uint64_t top, uint64_t size) {
  const OxSite *site = &block->kernel->sites.items[index];
  Access a = access_at(block, site, address, top);
  a.size = size;
  if (size)
    require(block, thread, site, &a);
  return 0;
}

// `who` is thread | site << OX_SITE_SHIFT.
static void strayed(OxCpuBlock *block, uint32_t who) {
  const OxSite *site = &block->kernel->sites.items[who >> OX_SITE_SHIFT];
  OX_FATAL(block, site, who % (1U << OX_SITE_SHIFT),
           "out-of-bounds %s of %u bytes in shared memory: it lies past the block's %u bytes",
           site->mode & OX_ACCESS_WRITE ? "write" : "read", site->size, block->thread.total_shared);
}

static uint64_t cancelled(OxCpuBlock *block, uint32_t thread, uint32_t index, uint64_t unused) {
  OX_FATAL(block, &block->kernel->sites.items[index], thread, "%s",
           ox_cancel_message(__atomic_load_n(block->thread.cancel, __ATOMIC_RELAXED)));
}

// The text of loops.c cannot know whether the module declares a name, so it has its own.
const OxHostFunction ox_cpu_guards[] = {
    OX_HOST(guard),
    OX_HOST(guard_unless_known),
    OX_HOST(guard_bytes),
    OX_HOST(strayed),
    OX_HOST(cancelled),
    {"cancelled_at", (void (*)(void))cancelled},
    {0},
};
