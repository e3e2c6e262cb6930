// C = A B for square f32 matrices: 128 by 128 to a block, 8 by 8 to a thread, 8 deep.
#include "common.cuh"

KERNEL(256) sgemm(IN(float4, a), IN(float4, b), OUT(float4, c), size_t n) {
  __shared__ alignas(16) float a_tile[8][128], b_tile[8][128];
  size_t t = threadIdx.x, quads = n / 4, top = size_t(blockIdx.y) * 128;
  size_t left = size_t(blockIdx.x) * 32, x = t % 16, y = t / 16;
  float sums[8][8] = {};
  for (size_t depth = 0; depth < n; depth += 8) {
    float4 from_a = a[(top + t / 2) * quads + depth / 4 + t % 2];
    float4 from_b = b[(depth + t / 32) * quads + left + t % 32];
    const float parts[4] = {from_a.x, from_a.y, from_a.z, from_a.w};
#pragma unroll
    for (size_t j = 0; j < 4; j++)
      a_tile[t % 2 * 4 + j][t / 2] = parts[j];
    reinterpret_cast<float4 *>(b_tile[t / 32])[t % 32] = from_b;
    __syncthreads();
#pragma unroll
    for (size_t k = 0; k < 8; k++)
#pragma unroll
      for (size_t i = 0; i < 8; i++)
#pragma unroll
        for (size_t j = 0; j < 8; j++)
          sums[i][j] += a_tile[k][y * 8 + i] * b_tile[k][j / 4 * 64 + x * 4 + j % 4];
    __syncthreads();
  }
#pragma unroll
  for (size_t i = 0; i < 8; i++)
#pragma unroll
    for (size_t half = 0; half < 2; half++) {
      const float *s = &sums[i][half * 4];
      c[(top + y * 8 + i) * quads + left + half * 16 + x] = {s[0], s[1], s[2], s[3]};
    }
}
