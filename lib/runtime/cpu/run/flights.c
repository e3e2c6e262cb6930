// The checker's record of asynchronous work that is *in flight*: done on the CPU, but not yet
// waited for, so that on a GPU it may still be going on.
//
// A read belongs to a group of its thread or warpgroup, and ends with the wait for that group. A
// write belongs to an mbarrier. It *lands* when the barrier's phase ends, and the first thread that
// sees this *claims* it: the write then counts as that thread's, and is released to the barrier.
//
// An ordinary access to another block's memory is a *visit*, and is in flight too. It lands when
// the visitor's block next releases something to the cluster, and the next acquire claims it. Each
// of these rules may find more order than there is, but never less.
#include "runtime/cpu/run/hardware.h"

typedef struct Flight {
  const OxSite *site; // NULL for a thread's cp.async copies, the first `size` that it started
  uint32_t thread, mode, offset, size;
  uint32_t until; // the group of a read, the barrier of a write, or the releases before a visit
  bool landed;
} Flight;

typedef OX_VEC(Flight) Flights;

typedef struct Queue {
  Flights reads;
  uint32_t groups, ended; // how many are committed, and how many of those waited for
  const OxSite *product;  // the latest, which is in `group`
  uint32_t group;
} Queue;

struct OxFlights {
  Flights writes, visits[OX_MAX_CLUSTER]; // these by the visitor's rank
  uint32_t releases;                      // to other blocks
  // For each rank, the time on that block's clock up to which it has told this one, and up to which
  // this one has listened.
  int32_t told[OX_MAX_CLUSTER], known[OX_MAX_CLUSTER];
  Queue *queues; // one for each thread, then one for each warpgroup
};

// The race checker's key for what is released to a barrier.
static uint64_t key_of(const OxCpuBlock *block, uint32_t barrier) {
  return ((uintptr_t)block->thread.shared + barrier) / 4;
}

static uint32_t lane_of(OxActor a) { return 1U << a.thread % OX_WARP; }

static size_t queue_count(const OxCpuBlock *block) {
  return block->threads + OX_MAX_THREADS / OX_WARPGROUP;
}

static OxFlights *flights_of(OxCpuBlock *block) {
  if (!block->flights) {
    block->flights = OX_NEW(block->worker->arena, OxFlights, 1);
    block->flights->queues = OX_NEW(block->worker->arena, Queue, queue_count(block));
  }
  return block->flights;
}

static void end(OxCpuBlock *block, const Flight *f, uint32_t claimer) {
  if (f->site)
    ox_races_let_go(block->races, f->site, f->mode, f->offset, f->size, f->thread, claimer);
  else
    ox_races_claim_copies(block->races, f->thread, f->size, claimer);
}

// Ends those from before `limit`, which are the first of the list. False if there were none.
static bool end_before(OxCpuBlock *block, Flights *list, uint32_t limit, uint32_t claimer) {
  size_t count = 0;
  for (; count < list->count && list->items[count].until < limit; count++)
    end(block, &list->items[count], claimer);
  list->count -= count;
  if (count)
    memmove(list->items, list->items + count, list->count * sizeof(Flight));
  return count;
}

// Ends what the block that last had this memory left in flight.
void ox_flights_begin(OxCpuBlock *block) {
  OxFlights *f = block->flights;
  if (!f)
    return;
  end_before(block, &f->writes, UINT32_MAX, 0);
  for (uint32_t rank = 0; rank < block->cluster->size; rank++)
    end_before(block, &f->visits[rank], UINT32_MAX, 0);
  for (Queue *q = f->queues; q != f->queues + queue_count(block); q++) {
    end_before(block, &q->reads, UINT32_MAX, 0);
    q->groups = q->ended = 0;
  }
  f->releases = 0;
  memset(f->told, 0, sizeof f->told);
  memset(f->known, 0, sizeof f->known);
}

// ---- Reads ----

static Queue *queue_of(OxActor a, OxQueue queue) {
  return &flights_of(a.block)
              ->queues[queue == OX_QUEUE_BULK ? a.thread
                                              : a.block->threads + a.thread / OX_WARPGROUP];
}

void ox_flight_read(OxActor a, OxQueue queue, uint32_t offset, uint32_t size) {
  Queue *q = queue_of(a, queue);
  Flight flight = {a.site, a.thread, OX_ACCESS_READ | OX_ACCESS_PADDED, offset, size, q->groups};
  ox_races_hold(a.block->races, a.thread, a.site, flight.mode, offset, size);
  OX_PUSH(a.block->worker->arena, q->reads, flight);
}

void ox_flights_commit(OxActor a, OxQueue queue) { queue_of(a, queue)->groups++; }

void ox_flights_wait(OxActor a, OxQueue queue, uint32_t pending) {
  Queue *q = queue_of(a, queue);
  q->ended = OX_MAX(q->ended, q->groups - OX_MIN(pending, q->groups));
  end_before(a.block, &q->reads, q->ended, a.thread);
}

// ---- The results of products ----

void ox_flight_product(OxActor a) {
  Queue *q = queue_of(a, OX_QUEUE_PRODUCTS);
  q->product = a.site;
  q->group = q->groups;
}

// Each thread of the warpgroup comes here, and the first counts for all.
OX_UNIT_SERVICE(commit_products, uint64_t unused) {
  if (thread % OX_WARPGROUP == 0)
    ox_flights_commit(OX_ACTOR, OX_QUEUE_PRODUCTS);
  return 0;
}

// The product's site, and one more than its group. The first thread may have committed that by now.
OX_UNIT_SERVICE(ticket, uint64_t unused) {
  const Queue *q = queue_of(OX_ACTOR, OX_QUEUE_PRODUCTS);
  return (uint64_t)(q->product - block->kernel->sites.items) << 32 | (q->group + 1);
}

OX_UNIT_SERVICE(redeem, uint64_t ticket) {
  OxActor a = OX_ACTOR;
  if ((uint32_t)ticket > queue_of(a, OX_QUEUE_PRODUCTS)->ended &&
      ticket >> 32 < block->kernel->sites.count)
    ox_fault_note(ox_fault(block, a.site, &block->kernel->sites.items[ticket >> 32], thread,
                           OX_FAULT_RACE, "use of the result of wgmma before its wait"),
                  "the product starts here");
  return 0;
}

const OxHostFunction ox_cpu_flights[] = {
    OX_HOST(commit_products), OX_HOST(ticket), OX_HOST(redeem), {0}};

// ---- Writes and visits ----

static bool visit(OxActor a, uint32_t mode, OxShared place, uint32_t size) {
  return ox_races_visit(place.owner->races, a.block, a.thread, a.site, mode, place.offset, size,
                        flights_of(a.block)->known[place.owner->thread.rank]);
}

void ox_flight_visit(OxActor a, uint32_t mode, OxShared place, uint32_t size) {
  Flight flight = {a.site, OX_ANY_THREAD, mode, place.offset, size, flights_of(a.block)->releases};
  Flights *list = &flights_of(place.owner)->visits[a.block->thread.rank];
  if (visit(a, mode, place, size))
    OX_PUSH(a.block->worker->arena, *list, flight);
}

void ox_flight_write(OxActor a, uint32_t mode, OxShared to, uint32_t size, OxShared barrier) {
  if (to.owner == a.block)
    ox_races_hold(a.block->races, a.thread, a.site, mode, to.offset, size);
  else
    visit(a, mode, to, size);
  Flight flight = {a.site, OX_ANY_THREAD, mode, to.offset, size, barrier.offset};
  OxFlights *f = flights_of(to.owner);
  OX_PUSH(a.block->worker->arena, f->writes, flight);
  ox_flights_release(a, lane_of(a), barrier);
}

void ox_flight_copies(OxActor a, OxShared barrier) {
  Flight flight = {
      .thread = a.thread,
      .size = ox_races_promise_copies(a.block->races, a.thread, key_of(a.block, barrier.offset)),
      .until = barrier.offset};
  OxFlights *f = flights_of(a.block);
  OX_PUSH(a.block->worker->arena, f->writes, flight);
}

void ox_flights_land(OxShared barrier) {
  Flights *writes = &flights_of(barrier.owner)->writes;
  for (size_t i = 0; i < writes->count; i++)
    writes->items[i].landed |= writes->items[i].until == barrier.offset;
}

void ox_flights_tell(OxCpuBlock *from, OxCpuBlock *to) {
  OxFlights *theirs = flights_of(to);
  for (uint32_t rank = 0; rank < from->cluster->size; rank++)
    theirs->told[rank] = OX_MAX(theirs->told[rank], flights_of(from)->known[rank]);
  theirs->told[from->thread.rank] = ox_races_now(from->races);
}

// What goes to another block may come back by any way, so it is released to all of them.
void ox_flights_release(OxActor a, uint32_t lanes, OxShared barrier) {
  if (barrier.owner == a.block && barrier.offset != OX_CLUSTER_BARRIER) {
    ox_races_release(a.block->races, a.thread & -OX_WARP, lanes, key_of(a.block, barrier.offset));
    return;
  }
  ox_release_globally(a.block->races, a.thread & -OX_WARP, lanes);
  flights_of(a.block)->releases++;
  ox_flights_tell(a.block, barrier.owner);
}

static void claim_writes(OxActor a, uint32_t barrier) {
  Flights *writes = &flights_of(a.block)->writes;
  size_t kept = 0;
  for (size_t i = 0; i < writes->count; i++)
    if (writes->items[i].landed && writes->items[i].until == barrier)
      end(a.block, &writes->items[i], a.thread);
    else
      writes->items[kept++] = writes->items[i];
  if (kept != writes->count)
    ox_races_release(a.block->races, a.thread & -OX_WARP, lane_of(a), key_of(a.block, barrier));
  writes->count = kept;
}

static void claim_visits(OxActor a) {
  const OxCluster *cluster = a.block->cluster;
  OxFlights *own = flights_of(a.block);
  memcpy(own->known, own->told, sizeof own->known);
  bool claimed = false;
  for (uint32_t rank = 0; rank < cluster->size; rank++)
    claimed |= end_before(a.block, &own->visits[rank], flights_of(cluster->blocks[rank])->releases,
                          a.thread);
  if (claimed)
    ox_races_pass_on(a.block->races, a.thread);
}

void ox_flights_acquire(OxActor a, uint32_t lanes, uint32_t barrier) {
  uint32_t base = a.thread & -OX_WARP;
  if (barrier != OX_CLUSTER_BARRIER) {
    claim_writes(a, barrier);
    ox_races_acquire(a.block->races, base, lanes, key_of(a.block, barrier));
  }
  if (barrier == OX_CLUSTER_BARRIER || a.block->cluster->size > 1) {
    claim_visits(a);
    ox_acquire_globally(a.block->races, base, lanes);
  }
}
