// Faults in the use of copies, wgmma, clusters and function pointers. Each kernel is right unless
// `bug` is set. FAULT marks what only --check finds, and STOPS what fails the launch without it
// too. The map is of a matrix of 8 by 32 words, with one box. A cluster has two blocks of 128
// threads.
#include "device.h"

#define CASE(name) KERNEL name(const char *map, u32 *out, u32 bug)
#define INLINE DEVICE static inline __attribute__((always_inline))
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define NUMBER(pointer) ((u32)(u64)AS(3, char, pointer))
#define RANK SREG(cluster_ctarank)

SHARED __attribute__((aligned(1024))) u32 tile[1024];
SHARED u64 barrier;

#define LOAD(map, to, x)                                                                           \
  PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"                \
      " [%0], [%1, {%2, 0}], [%3];",                                                               \
      "r"(NUMBER(to)), "l"(map), "r"(x), "r"(NUMBER(&barrier)))
#define MULTICAST(map, mask)                                                                       \
  PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"                \
      ".multicast::cluster [%0], [%1, {0, 0}], [%2], %3;",                                         \
      "r"(NUMBER(tile)), "l"(map), "r"(NUMBER(&barrier)), "h"((short)(mask)))
#define STORE(to, bytes)                                                                           \
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;",   \
      "l"(to), "r"(NUMBER(tile)), "r"(bytes))
#define PRODUCT(d, descriptor)                                                                     \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8"         \
               " {%0, %1, %2, %3}, %4, %4, 1; wgmma.commit_group.sync.aligned;"                    \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                    \
               : "l"(descriptor)                                                                   \
               : "memory")
#define WAIT_FOR_PRODUCTS(left) PTX("wgmma.wait_group.sync.aligned " #left ";")
#define WAIT(parity) while (!has_ended(parity))

INLINE bool has_ended(u32 parity) {
  u32 ended;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
               " selp.u32 %0, 1, 0, p; }"
               : "=r"(ended)
               : "r"(NUMBER(&barrier)), "r"(parity)
               : "memory");
  return ended;
}

INLINE void sync_cluster() { PTX("barrier.cluster.arrive; barrier.cluster.wait;"); }

INLINE void expect(u32 bytes) {
  if (!TID)
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(NUMBER(&barrier)), "r"(bytes));
}

INLINE void begin(u32 bytes = 1024) {
  if (!TID)
    PTX("mbarrier.init.shared.b64 [%0], 1;", "r"(NUMBER(&barrier)));
  expect(bytes);
  sync_cluster();
}

// Gives the descriptor of the tile.
INLINE u64 fill() {
  for (u32 i = TID; i < 1024; i += 128)
    tile[i] = i;
  __syncthreads();
  return NUMBER(tile) / 16 | 8 << 16 | 16ULL << 32;
}

INLINE u32 *theirs() { return (u32 *)__nvvm_mapa(tile, RANK ^ 1); }

// ---- Copies ----

CASE(read_before_the_copy_is_waited_for) {
  begin();
  if (!TID)
    LOAD(map, tile, 0); // OTHER
  __syncthreads();
  if (!bug)
    WAIT(0);
  out[GLOBAL_ID] = tile[TID]; // FAULT: not ordered after a copy
}

CASE(only_one_thread_waits) {
  begin();
  if (!TID)
    LOAD(map, tile, 0); // OTHER
  if (!bug || !TID)
    WAIT(0);
  out[GLOBAL_ID] = tile[TID]; // FAULT: data race
}

CASE(stage_is_filled_again_too_soon) {
  begin();
  if (!TID)
    LOAD(map, tile, 0);
  WAIT(0);
  out[GLOBAL_ID] = tile[TID]; // OTHER
  if (!bug)
    __syncthreads();
  if (TID == 127) {
    PTX("mbarrier.expect_tx.shared.b64 [%0], 1024;", "r"(NUMBER(&barrier)));
    LOAD(map, tile, 0); // FAULT: data race
  }
}

CASE(source_of_a_store_is_overwritten) {
  fill();
  if (!TID)
    STORE(out + 128 * BLOCK, 512); // OTHER
  if (!bug)
    PTX("cp.async.bulk.wait_group.read 0;");
  __syncthreads();
  tile[TID] = 0; // FAULT: has not been waited for
}

CASE(small_copy_is_read_before_its_barrier) {
  if (!TID)
    PTX("mbarrier.init.shared.b64 [%0], 128;", "r"(NUMBER(&barrier)));
  __syncthreads();
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(NUMBER(tile + TID)), "l"(map)); // OTHER
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(NUMBER(&barrier)));
  if (!bug)
    WAIT(0);
  out[GLOBAL_ID] = tile[TID]; // FAULT: not ordered after a copy
}

CASE(small_copy_is_waited_for_by_its_group_first) {
  if (!TID)
    PTX("mbarrier.init.shared.b64 [%0], 128;", "r"(NUMBER(&barrier)));
  __syncthreads();
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(NUMBER(tile + TID)), "l"(map));
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(NUMBER(&barrier)));
  PTX("cp.async.wait_all;");
  if (!bug)
    WAIT(0);
  out[GLOBAL_ID] = tile[TID & 31]; // FAULT: not ordered after a
}

CASE(small_copy_is_waited_for_by_its_barrier_first) {
  if (!TID)
    PTX("mbarrier.init.shared.b64 [%0], 128;", "r"(NUMBER(&barrier)));
  __syncthreads();
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(NUMBER(tile + TID)), "l"(map));
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(NUMBER(&barrier)));
  // The last thread completes the barrier and sees that, before the others of its warp go on.
  if (TID == 127)
    WAIT(0);
  else if (TID >= 96)
    PTX("bar.warp.sync 0x7fffffff;");
  if (!bug)
    PTX("cp.async.wait_all;");
  out[GLOBAL_ID] = tile[TID]; // FAULT: not ordered after a
}

CASE(too_many_bytes_are_expected) {
  begin(1024 + 16 * bug);
  if (!TID)
    LOAD(map, tile, 0);
  WAIT(0); // STOPS: deadlock
}

CASE(not_a_tensor_map) {
  begin();
  if (!TID)
    LOAD(bug ? (char *)out : map, tile, 0); // STOPS: no valid tensor map
}

CASE(wild_tensor_map) {
  begin();
  if (!TID)
    LOAD(bug ? (char *)64 : map, tile, 0); // STOPS: out-of-bounds read
}

CASE(box_beyond_shared_memory) {
  begin();
  if (!TID)
    LOAD(map, tile + 4096 * bug, 0); // STOPS: out-of-bounds write
}

CASE(misaligned_box) {
  begin();
  if (!TID)
    LOAD(map, tile, bug); // STOPS: misaligned box
}

CASE(store_beyond_the_buffer) {
  fill();
  if (GLOBAL_ID < 32)              // all store the same bytes, which is no race
    STORE(out, bug ? 4096 : 1024); // STOPS: out-of-bounds write
}

// ---- wgmma ----

CASE(sums_are_read_before_the_wait) {
  u32 sums[4] = {};
  u64 descriptor = fill();
  for (u32 i = 0; i <= out[GLOBAL_ID]; i++) {
    PRODUCT(sums, descriptor); // OTHER
    WAIT_FOR_PRODUCTS(1);
  }
  if (!bug)
    WAIT_FOR_PRODUCTS(0);
  out[GLOBAL_ID] = sums[2]; // FAULT: before its wait
}

CASE(operand_is_overwritten) {
  u32 sums[4] = {};
  u64 descriptor = fill();
  PRODUCT(sums, descriptor); // OTHER
  if (!bug)
    WAIT_FOR_PRODUCTS(0);
  __syncthreads();
  tile[TID] = 0; // FAULT: has not been waited for
}

CASE(operand_is_not_there_yet) {
  u32 sums[4] = {};
  u64 descriptor = fill();
  tile[TID] = 1; // OTHER
  if (!bug)
    __syncthreads();
  PRODUCT(sums, descriptor); // FAULT: data race
}

CASE(wild_descriptor) {
  u32 sums[4] = {};
  u64 descriptor = fill() + 0x3000 * bug;
  PRODUCT(sums, descriptor); // STOPS: out-of-bounds read
}

// ---- Clusters ----

CASE(neighbour_is_read_too_soon) {
  sync_cluster();
  tile[TID] = TID;
  if (!bug)
    sync_cluster();
  out[GLOBAL_ID] = theirs()[TID]; // FAULT: of the block of rank
  sync_cluster();
}

CASE(neighbours_write_is_not_waited_for) {
  fill();
  sync_cluster();
  if (!RANK)
    theirs()[TID] = 1; // FAULT: data race
  if (!bug)
    sync_cluster();
  out[GLOBAL_ID] = tile[TID]; // OTHER
  sync_cluster();
}

CASE(neighbours_write_is_not_acquired) {
  if (!RANK)
    theirs()[TID] = 1; // OTHER
  PTX("barrier.cluster.arrive;");
  if (!bug)
    PTX("barrier.cluster.wait;");
  if (RANK)
    out[GLOBAL_ID] = tile[TID]; // FAULT: another block of the cluster
  if (bug)
    PTX("barrier.cluster.wait;");
}

CASE(multicast_overwrites_what_is_read) {
  fill();
  begin();
  if (RANK)
    out[GLOBAL_ID] = tile[TID]; // OTHER
  if (!bug)
    sync_cluster();
  if (!GLOBAL_ID)
    MULTICAST(map, 3); // FAULT: data race
  WAIT(0);
  sync_cluster();
}

CASE(neighbour_has_exited) {
  fill();
  sync_cluster();
  if (RANK)
    out[GLOBAL_ID] = theirs()[TID]; // FAULT: has exited
  if (!bug || RANK)
    sync_cluster();
}

CASE(multicast_beyond_the_cluster) {
  begin();
  if (!GLOBAL_ID)
    MULTICAST(map, 3 + 4 * bug); // STOPS: multicast mask
  sync_cluster();
}

// ---- Function pointers ----

DEVICE NOINLINE u32 count(u32 value) { return __nvvm_bar0_popc(value); }
DEVICE u32 (*volatile counter)(u32) = count;

CASE(wild_function_pointer) {
  out[GLOBAL_ID] = (bug ? (u32(*)(u32))out : counter)(1); // STOPS: call through a pointer
}
