// Each block sums a tile of 4096 elements.
#include "common.cuh"

KERNEL(256) reduction(IN(float, in), OUT(float, sums)) {
  size_t first = size_t(blockIdx.x) * 4096 + threadIdx.x;
  float sum = 0;
#pragma unroll
  for (size_t step = 0; step < 4096; step += 256)
    if (first + step < in_len)
      sum += in[first + step];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}
