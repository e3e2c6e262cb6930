// Counts bytes, in shared memory first. Each thread reads four at a time.
#include "common.cuh"

KERNEL(256) histogram(IN(unsigned, words), OUT(unsigned, bins)) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  size_t stride = size_t(gridDim.x) * 256;
  for (size_t i = size_t(blockIdx.x) * 256 + threadIdx.x; i < words_len; i += stride) {
    unsigned word = words[i];
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += 8)
      atomicAdd(&counts[word >> shift & 255], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
