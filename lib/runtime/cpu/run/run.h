// The state of a running launch on the CPU. Each worker thread owns the blocks that it has begun.
#ifndef OX_RUNTIME_CPU_RUN_RUN_H
#define OX_RUNTIME_CPU_RUN_RUN_H

#include "runtime/cpu/cpu.h"

#include <sched.h>
#include <setjmp.h>

enum { OX_BARRIERS = 16, OX_MOST_FAULTS = 8, OX_SHOWN_CALLS = 16 };

/// One fault is kept for each kind and pair of sites.
typedef enum OxFaultKind {
  OX_FAULT_FATAL,
  OX_FAULT_RACE,
  OX_FAULT_UNINITIALISED,
  OX_FAULT_DIVERGENCE,
  OX_FAULT_DIVISION
} OxFaultKind;

typedef struct OxFault {
  const OxSite *site, *other; // `other`, which may be NULL, gets the note
  uint32_t thread;
  OxFaultKind kind;
  char text[256], note[160];
  uint32_t depth, calls[OX_SHOWN_CALLS]; // the sites of the calls that led there, innermost first
} OxFault;

/// Each lane of a warp is in at most one of the last four sets.
typedef struct OxWarp {
  uint32_t lanes;    // that exist
  uint32_t live;     // that have not exited
  uint32_t ready;    // to run
  uint32_t waiting;  // for other lanes
  uint32_t spinning; // until the next round
  uint32_t parked;   // at `barrier`, for other warps
  uint32_t barrier;
} OxWarp;

/// The block's part in a grid-wide barrier is one more of these, and so is each warpgroup's
/// meeting.
typedef struct OxBarrier {
  uint32_t arrivals; // of warps
  uint32_t count;    // of threads, or 0 for all
  uint32_t threads, true_predicates;
  uint32_t first; // the thread that came first
  uint32_t place; // where it did
  uint32_t warps; // the set of those that have come
} OxBarrier;

typedef struct OxCpuLaunch OxCpuLaunch;
typedef struct OxCpuWorker OxCpuWorker;
typedef struct OxForeign OxForeign;
typedef struct OxRaces OxRaces;
typedef struct OxFlights OxFlights;

typedef struct OxCluster {
  struct OxCpuBlock
      *blocks[OX_MAX_CLUSTER]; // by rank; the first stands for all in a worker's lists
  uint32_t size;
  uint64_t events; // how often one of its mbarriers or its own barrier has opened
  bool moved;      // as for a block
} OxCluster;
typedef struct OxShadow OxShadow;

typedef struct OxCpuBlock {
  OxCpuThread thread;
  OxCpuWorker *worker;
  OxCpuLaunch *launch;
  const OxCpuKernel *kernel;
  struct OxCpuBlock *next;
  OxCluster *cluster;
  uint64_t number; // in the grid, with x fastest; the blocks of a cluster are neighbours
  uint32_t threads, warp_count, live_warps;
  uint32_t *rows;
  uint32_t together; // the place from which all threads are ready to run, or OX_AT_SEVERAL
  bool moved;        // in this round, by more than idle spinning
  bool at_grid;      // it waits for the grid's barrier to leave `grid_phase`
  uint64_t grid_phase;
  OxRaces *races; // NULL unless checking
  OxFlights *flights;
  bool ended;
  uint32_t lingering;            // the warpgroups that have all come to a wait for their products
  uint32_t arrived, let_through; // sets of warps, before and after the cluster's barrier opens
  OxWarp warps[OX_MAX_WARPS];
  OxBarrier barriers[OX_BARRIERS + 1 + OX_MAX_THREADS / OX_WARPGROUP];
  size_t fault_count;
  OxFault faults[OX_MOST_FAULTS];
} OxCpuBlock;

/// Precedes the text of each printf in a worker's output.
typedef struct OxPrinted {
  uint64_t block, size;
} OxPrinted;

struct OxCpuWorker {
  OxCpuLaunch *launch;
  OxArena *arena;
  OxCpuBlock *running, *spare, *failed;
  uint64_t next, end; // blocks that it has claimed
  uint64_t idle_at;   // the launch's `progress` when it last found nothing to do, or a state below
  OxRange stack;      // the data stack, on which all locals lie that a pointer may reach
  char *stack_limit;
  double *matrix;     // room for wgmma's B
  OxForeign *foreign; // what guards.c has learnt of the host's memory
  OxBuffer output;
  size_t printed; // its bytes up to the end of the last printf that did not fail
  jmp_buf landing;
};
enum { OX_WORKER_ABSENT, OX_WORKER_BUSY, OX_FIRST_PROGRESS };

struct OxCpuLaunch {
  OxContext *ctx;
  const OxLaunch *request;
  OxProgram *program;
  const OxCpuKernel *kernel;
  char *args;
  uint32_t coords[OX_MAX_THREADS];
  uint32_t threads, worker_count;
  uint32_t cluster[3], cluster_size; // 1 without clusters
  uint64_t blocks, chunk;
  OxCpuWorker *workers;
  OxShadow *shadow; // NULL unless checking
  // What the workers share.
  _Alignas(16) uint64_t next_block;
  uint64_t resident, progress, grid_arrivals;
  uint64_t first_failure; // the lowest block that has failed, or UINT64_MAX
  uint32_t workspace[2];
};

/// The words that the thread leaves or gets at a stop; the next one is OX_ROW further on.
static inline uint32_t *ox_mail(const OxCpuBlock *block, uint32_t word, uint32_t thread) {
  return block->rows + (size_t)(1 + word) * OX_ROW + thread;
}

static inline const OxSite *ox_stop_of(const OxCpuBlock *block, uint32_t thread) {
  return &block->kernel->sites.items[block->rows[thread]];
}

static inline uint32_t ox_first_lane(uint32_t lanes) { return (uint32_t)__builtin_ctz(lanes); }

#define OX_EACH_LANE(lane, lanes)                                                                  \
  for (uint32_t rest_##lane = (lanes), lane;                                                       \
       rest_##lane && ((lane) = ox_first_lane(rest_##lane), true); rest_##lane &= rest_##lane - 1)

/// Compilers make an atomic on one or two bytes from a load and a swap of the aligned word around
/// them. That word may reach past the end of the object, and its other bytes do not change.
static inline bool ox_is_whole_word(uint64_t address, uint64_t size) {
  return size == 4 && address % 4 == 0;
}

// ---- faults.c ----

typedef struct OxName {
  char text[40];
} OxName;

/// "(x,y,z)".
OxName ox_thread_name(const OxCpuBlock *block, uint32_t thread);
/// The same for the block with this number.
OxName ox_block_name(const OxCpuBlock *block, uint64_t number);
/// Whether such a fault is recorded already, or would be one too many.
bool ox_is_known(const OxCpuBlock *block, const OxSite *site, const OxSite *other,
                 OxFaultKind kind);
/// Records a fault, and lets the block go on. NULL if it is known.
OxFault *ox_fault(OxCpuBlock *block, const OxSite *site, const OxSite *other, uint32_t thread,
                  OxFaultKind kind, const char *format, ...) OX_PRINTF(6);
/// Gives a fault, which may be NULL, the note for its other site.
void ox_fault_note(OxFault *fault, const char *format, ...) OX_PRINTF(2);
/// Ends the block and its worker, after a fault.
_Noreturn void ox_abandon(OxCpuBlock *block);
#define OX_FATAL(block, site, thread, ...)                                                         \
  (ox_fault(block, site, NULL, thread, OX_FAULT_FATAL, __VA_ARGS__), ox_abandon(block))
/// Reports where the threads of a block wait for ever, and abandons it.
_Noreturn void ox_deadlock(OxCpuBlock *block);
/// Sends a failed block's faults to the context.
void ox_report_faults(const OxCpuBlock *block);

// ---- block.c ----

/// Makes all threads ready at the start of the kernel.
void ox_block_begin(OxCpuBlock *block);
/// Runs until each thread has exited, spins or waits. True if all have exited.
bool ox_block_advance(OxCpuBlock *block);
/// Lets the lingering warpgroups go on. False if there are none.
bool ox_block_end_waits(OxCpuBlock *block);

// ---- cluster.c ----

/// The index in the grid of the block with this number.
void ox_block_index(const OxCpuLaunch *launch, uint64_t number, uint32_t *index);
/// Runs its blocks until they have ended or wait for something else. True if all have ended.
bool ox_cluster_advance(OxCluster *cluster);
/// A block that has not ended.
OxCpuBlock *ox_cluster_waiter(const OxCluster *cluster);
/// The block of the cluster in whose shared memory the address lies, or NULL.
OxCpuBlock *ox_cluster_owner(OxCpuBlock *block, uint64_t address);
/// The address that a 32-bit number stands for in the cluster's shared memory.
uint64_t ox_cluster_pointer(const OxCpuBlock *block, uint32_t number);
/// ox_check_access() for an address in another block's shared memory.
void ox_check_remote(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint64_t address, uint64_t size);

// ---- warp.c, matrices.c ----

/// Does the collective at `stop` for some lanes of the warp whose lane 0 is the thread `base`.
void ox_warp_collective(OxCpuBlock *block, const OxSite *stop, uint32_t base, uint32_t lanes);
/// The same for the stops that take all 32 lanes.
void ox_matrix_collective(OxCpuBlock *block, const OxSite *stop, uint32_t base);

// ---- numbers.c ----

/// The value in the low bits. Not for OX_NUMBER_F64.
double ox_decode(uint32_t bits, OxNumber type);
/// The bits of a float of at most 32, rounded as the OX_ROUND bits of `mode` say.
uint32_t ox_encode(double value, OxNumber type, uint32_t mode);

// ---- The checker: bounds.c, races.c, shadow.c ----

/// Comes before each launch, also one without checks.
bool ox_checker_begin(OxCpuLaunch *launch, OxArena *arena);
/// Checks one access, and abandons the block if it must not happen. `site` gives the place and the
/// alignment. `data` is what a write will store, or NULL.
void ox_check_access(OxCpuBlock *block, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint64_t address, uint64_t size, const void *data);
/// The stack, the locals or the arguments, whichever holds the address; else an empty range.
OxRange ox_local_range(const OxCpuBlock *block, uint64_t address);
OxRaces *ox_races_create(OxCpuBlock *block, size_t shared_bytes);
void ox_races_begin(OxRaces *races);
/// Notes an access to shared memory that is in bounds.
void ox_races_access(OxRaces *races, uint32_t thread, const OxSite *site, uint32_t mode,
                     uint32_t offset, uint32_t size);
/// Orders all earlier accesses of the block before all later ones.
void ox_races_join_block(OxRaces *races);
/// The same among some lanes of one warp.
void ox_races_join_lanes(OxRaces *races, uint32_t base, uint32_t lanes);
/// Orders the lanes' earlier accesses before those that follow a later acquire of `key`.
void ox_races_release(OxRaces *races, uint32_t base, uint32_t lanes, uint64_t key);
void ox_races_acquire(OxRaces *races, uint32_t base, uint32_t lanes, uint64_t key);
/// The same for all of global memory, which orders other blocks' accesses too.
void ox_release_globally(OxRaces *races, uint32_t base, uint32_t lanes);
void ox_acquire_globally(OxRaces *races, uint32_t base, uint32_t lanes);
/// Orders the block's earlier accesses before those of any block after the grid's next barrier.
void ox_races_arrive_at_grid(OxRaces *races);
/// Notes the write of a cp.async, which has no end until ox_races_finish_copies(). `data` is what
/// it will write, or NULL.
void ox_races_start_copy(OxRaces *races, uint32_t thread, const OxSite *site, uint32_t offset,
                         uint32_t size, const void *data);
void ox_races_commit_copies(OxRaces *races, uint32_t thread);
/// Ends the thread's copies, but for its `pending` latest groups; -1 ends uncommitted ones too.
void ox_races_finish_copies(OxRaces *races, uint32_t thread, int32_t pending);
/// Notes that the mbarrier with this key is to hear of the thread's copies, and gives their number.
uint32_t ox_races_promise_copies(OxRaces *races, uint32_t thread, uint64_t key);
/// Ends the first so many, as another's writes.
void ox_races_claim_copies(OxRaces *races, uint32_t thread, uint32_t count, uint32_t claimer);
/// Notes an access that has no end until ox_races_let_go().
void ox_races_hold(OxRaces *races, uint32_t thread, const OxSite *site, uint32_t mode,
                   uint32_t offset, uint32_t size);
/// The same for a thread of another block of the cluster. It is ordered after what this block has
/// done before the time `known` and released globally. False if there is nothing new to let go of.
bool ox_races_visit(OxRaces *races, OxCpuBlock *visitor, uint32_t thread, const OxSite *site,
                    uint32_t mode, uint32_t offset, uint32_t size, int32_t known);
int32_t ox_races_now(const OxRaces *races);
/// Ends what the holder began at this site, as if the claimer made the access now.
void ox_races_let_go(OxRaces *races, const OxSite *site, uint32_t mode, uint32_t offset,
                     uint32_t size, uint32_t holder, uint32_t claimer);
enum { OX_ANY_THREAD = OX_MAX_THREADS };
/// Orders the thread's accesses before those of its own block that follow a global acquire.
void ox_races_pass_on(OxRaces *races, uint32_t thread);

#endif
