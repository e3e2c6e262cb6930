// How threads meet: barriers, collectives, atomics, waits and asynchronous copies.
#include "device.h"

KERNEL indices(u32 *out) {
  u32 thread = (SREG(tid_z) * SREG(ntid_y) + SREG(tid_y)) * SREG(ntid_x) + TID;
  u32 block = (SREG(ctaid_z) * SREG(nctaid_y) + SREG(ctaid_y)) * SREG(nctaid_x) + BLOCK;
  u32 *own = out + 6 * (block * SREG(ntid_x) * SREG(ntid_y) * SREG(ntid_z) + thread);
  own[0] = LANE, own[1] = SREG(lanemask_lt), own[2] = SREG(lanemask_le);
  own[3] = SREG(lanemask_gt), own[4] = SREG(lanemask_ge), own[5] = SREG(lanemask_eq);
}

extern SHARED u32 dynamic[];

DEVICE NOINLINE u32 from_neighbour(u32 *through, u32 value) {
  through[TID] = value;
  __syncthreads();
  value = through[(TID + 1) % SREG(ntid_x)];
  __syncthreads();
  return value;
}

// Locals, loop counters and a pointer that may be shared or dynamic all live across barriers.
KERNEL rotate(u32 *data, u32 rounds) {
  SHARED u32 fixed[100];
  u32 history[4] = {}, value = data[GLOBAL_ID];
  for (u32 i = 0; i < rounds; i++) {
    history[value % 4] += i;
    value = from_neighbour(i % 2 ? fixed : dynamic, value) + (TID % 3 ? 0 : i);
  }
  data[GLOBAL_ID] = value + history[value % 4] * 1000;
}

KERNEL shuffles(u32 *out) {
  u32 *own = out + 8 * TID, value = TID * 3;
  own[0] = __nvvm_shfl_sync_up_i32(ALL, value, 3, 24 << 8);
  own[1] = __nvvm_shfl_sync_down_i32(ALL, value, 5, 16 << 8 | 31);
  own[2] = __nvvm_shfl_sync_bfly_i32(ALL, value, 9, 24 << 8 | 31);
  own[3] = __nvvm_shfl_sync_idx_i32(ALL, value, LANE * 7, 28 << 8 | 31);
  // Odd and even lanes apart, a different number of times each.
  for (u32 i = 0; i < 1 + LANE % 2; i++)
    value += __nvvm_shfl_sync_bfly_i32(0x55555555u << LANE % 2, value, 2 << i, 31);
  own[4] = value;
  // One shuffle, from two places.
  if (LANE < 10)
    own[5] = __nvvm_shfl_sync_idx_i32(ALL, TID, 31 - LANE, 31), own[6] = 1;
  else
    own[6] = __nvvm_shfl_sync_idx_i32(ALL, TID + 100, 31 - LANE, 31), own[5] = 2;
  u32 active = __nvvm_vote_ballot_sync(ALL, LANE % 3 == 0);
  own[7] = LANE % 3 ? 0 : __nvvm_redux_sync_add(TID, active);
}

KERNEL votes(const int *in, u32 *out) {
  u32 *own = out + 12 * TID, half = LANE < 16 ? 0xffff : 0xffff0000;
  int x = in[TID], same;
  own[0] = __nvvm_vote_any_sync(half, x > 2);
  own[1] = __nvvm_vote_all_sync(half, x > -3);
  own[2] = __nvvm_vote_uni_sync(half, x > 2);
  own[3] = __nvvm_match_any_sync_i32(ALL, x);
  own[4] = __nvvm_match_any_sync_i64(half, (u64)x << 40);
  own[5] = __nvvm_match_all_sync_i32p(half, TID < 40, &same), own[6] = same;
  own[7] = __nvvm_redux_sync_min(x, half);
  own[8] = __nvvm_redux_sync_umax(x, ALL);
  own[9] = __nvvm_bar0_popc(x > 0);
  own[10] = __nvvm_bar0_and(x > -3) + 2 * __nvvm_bar0_or(TID == 50);
  own[11] = __nvvm_redux_sync_xor(x, half);
}

// Warp 0 hands values to warp 1 through named barriers, while warp 2 has left.
KERNEL named_barriers(u32 *out) {
  SHARED u32 slot[32];
  for (u32 i = 0; i < 5 && TID < 64; i++) {
    if (TID < 32) {
      slot[TID] = TID * i;
      __nvvm_barrier_sync_cnt(1, 64);
      __nvvm_barrier_sync_cnt(2, 64);
    } else {
      __nvvm_barrier_sync_cnt(1, 64);
      out[i * 32 + LANE] = slot[31 - LANE];
      __nvvm_barrier_sync_cnt(2, 64);
    }
  }
}

DEVICE void lock(int *word) {
  while (__nvvm_atom_cas_gen_i(word, 0, 1)) {
  }
  __nvvm_membar_gl();
}

DEVICE void unlock(int *word) {
  __nvvm_membar_gl();
  __nvvm_atom_xchg_gen_i(word, 0);
}

// The holder of a lock waits for a collective with a lane that wants it next.
KERNEL locks(int *words, u32 *total) {
  SHARED int word;
  SHARED u32 sum;
  if (!TID)
    word = sum = 0;
  __syncthreads();
  lock(&word);
  sum += TID;
  unlock(&word);
  __syncthreads();
  if (TID < 2) {
    lock(words);
    *(volatile u32 *)total += sum;
    unlock(words);
  }
  __nvvm_atom_cta_add_gen_i(words + 1 + BLOCK, 2);
}

// Each thread waits for the next one, in whatever block that is. The last begins.
KERNEL chain(volatile u32 *values, u32 count) {
  u32 spins = 0;
  if (GLOBAL_ID + 1 < count)
    while (!values[GLOBAL_ID + 1])
      spins += BLOCK % 2;
  values[GLOBAL_ID] = (GLOBAL_ID + 1 < count ? values[GLOBAL_ID + 1] : 0) + 1 + (spins == ~0u);
}

// Two buffers take turns: one fills by cp.async, with a zeroed tail, while the other is summed.
KERNEL pipeline(const u32 *in, u32 *out, u32 tiles) {
  SHARED __attribute__((aligned(16))) u32 buffers[2][256];
  u32 sum = 0;
  for (u32 i = 0; i <= tiles; i++) {
    if (i < tiles)
      __nvvm_cp_async_cg_shared_global_16(AS(3, void, &buffers[i % 2][4 * TID]),
                                          AS(1, void, in + 256 * i + 4 * TID), TID == 63 ? 8 : 16);
    __nvvm_cp_async_commit_group();
    __nvvm_cp_async_wait_group(1);
    __syncthreads();
    for (u32 k = 0; i && k < 4; k++)
      sum += buffers[(i - 1) % 2][255 - TID - 64 * k];
    __syncthreads();
  }
  out[TID] = sum;
}

DEVICE void arrive_and_wait(long *barrier) {
  long state = __nvvm_mbarrier_arrive_shared(AS(3, long, barrier));
  while (!__nvvm_mbarrier_test_wait_shared(AS(3, long, barrier), state)) {
  }
}

KERNEL mbarriers(u32 *data) {
  SHARED long barrier;
  SHARED u32 values[96];
  if (!TID)
    __nvvm_mbarrier_init_shared(AS(3, long, &barrier), 96);
  __syncthreads();
  __nvvm_cp_async_ca_shared_global_4(AS(3, void, values + TID), AS(1, void, data + TID));
  __nvvm_cp_async_mbarrier_arrive_shared(AS(3, long, &barrier));
  for (u32 i = 0; i < 3; i++) {
    arrive_and_wait(&barrier);
    u32 value = values[(TID + 37) % 96] + i;
    arrive_and_wait(&barrier);
    values[TID] = value;
  }
  data[TID] = values[TID];
}

struct Pair {
  char tag;
  u64 values[3];
};
DEVICE u32 table[4] = {5, 6, 7, 8};
__attribute__((constant)) u32 factor = 3;
DEVICE u32 fibonacci(u32 n) { return n < 2 ? n + TID : fibonacci(n - 1) + fibonacci(n - 2); }
DEVICE u32 look_up(u32 n) { return table[n % 4] * factor; }
DEVICE u32 (*functions[])(u32) = {fibonacci, look_up};
DEVICE NOINLINE u64 spoil(Pair copy) { return copy.values[TID % 3] += copy.tag; }

KERNEL calls(Pair pair, u64 *out) {
  SHARED u32 shared;
  u32 local, *heap = (u32 *)malloc(8);
  heap[1] = functions[TID % 2](TID);
  pair.values[0] += TID;
  out[3 * TID] = heap[1];
  out[3 * TID + 1] = spoil(pair) + pair.values[TID % 3];
  void *places[] = {out, &shared, &local}, *place = places[TID % 3];
  out[3 * TID + 2] = __nvvm_isspacep_global(place) + 2 * __nvvm_isspacep_shared(place) +
                     4 * __nvvm_isspacep_local(place);
  free(heap);
}

KERNEL speak(u32 fail_in) {
  if (TID == 1)
    printf("%d|%5u|%-4x|%lld|%.2f|%g|%c|%s|%*d|%%\n", -1, 7u, 255, -(1LL << 40), 0.125f, 1e-7, 'z',
           "text", 3, 5);
  if (GLOBAL_ID == fail_in)
    __assertfail("x < 3", "source.cu", 12, "speak", 1);
}
