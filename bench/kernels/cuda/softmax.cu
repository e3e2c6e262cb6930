// Softmax of each row, one block to a row, in three passes.
#include "common.cuh"

KERNEL(256) softmax(IN(float, in), OUT(float, out), size_t cols) {
  const float *x = in + blockIdx.x * cols;
  float *y = out + blockIdx.x * cols;
  float most = -INFINITY, sum = 0;
  for (size_t i = threadIdx.x; i < cols; i += 256)
    most = fmaxf(most, x[i]);
  most = block_max(most);
  for (size_t i = threadIdx.x; i < cols; i += 256)
    sum += expf(x[i] - most);
  float scale = 1 / block_sum(sum);
  for (size_t i = threadIdx.x; i < cols; i += 256)
    y[i] = expf(x[i] - most) * scale;
}
