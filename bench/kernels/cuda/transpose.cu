// Transposes a square matrix through padded 32 by 32 tiles in shared memory.
#include "common.cuh"

KERNEL(256) transpose(IN(float, in), OUT(float, out), size_t n) {
  __shared__ float tile[32][33];
  size_t left = size_t(blockIdx.x) * 32, top = size_t(blockIdx.y) * 32;
  size_t x = threadIdx.x, y = threadIdx.y;
#pragma unroll
  for (size_t j = 0; j < 32; j += 8)
    tile[y + j][x] = in[(top + y + j) * n + left + x];
  __syncthreads();
#pragma unroll
  for (size_t j = 0; j < 32; j += 8)
    out[(left + y + j) * n + top + x] = tile[x][y + j];
}
