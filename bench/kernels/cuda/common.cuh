// What the CUDA C++ twins share. The collectives use the algorithms that mir's expand to.
// A twin takes each slice as a pointer and a length, and checks no index.
#pragma once
#include <cstdint>

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define IN(type, name) const type *__restrict__ name, size_t name##_len
#define OUT(type, name) type *__restrict__ name, size_t name##_len

constexpr unsigned all_lanes = ~0u;
constexpr unsigned warps = 8;

template <typename Combine> __device__ float block_reduce(float x, Combine combine) {
  __shared__ alignas(16) float partial[warps];
  for (int step = 16; step; step /= 2)
    x = combine(x, __shfl_xor_sync(all_lanes, x, step));
  if (threadIdx.x % 32 == 0)
    partial[threadIdx.x / 32] = x;
  __syncthreads();
  x = partial[0];
  for (unsigned warp = 1; warp < warps; warp++)
    x = combine(x, partial[warp]);
  __syncthreads();
  return x;
}

__device__ inline float block_sum(float x) {
  return block_reduce(x, [](float a, float b) { return a + b; });
}

__device__ inline float block_max(float x) {
  return block_reduce(x, [](float a, float b) { return fmaxf(a, b); });
}

__device__ inline unsigned block_scan(unsigned x) {
  __shared__ alignas(16) unsigned partial[warps];
  unsigned lane = threadIdx.x % 32, mine = threadIdx.x / 32;
  for (unsigned step = 1; step < 32; step *= 2) {
    unsigned lower = __shfl_up_sync(all_lanes, x, step);
    if (lane >= step)
      x += lower;
  }
  if (lane == 31)
    partial[mine] = x;
  __syncthreads();
  for (unsigned warp = 0; warp < warps; warp++)
    x += warp < mine ? partial[warp] : 0;
  __syncthreads();
  return x;
}
