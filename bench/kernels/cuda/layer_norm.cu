// Layer normalisation of each row, one block to a row, in three passes.
#include "common.cuh"

KERNEL(256) layer_norm(IN(float, in), IN(float, gain), IN(float, bias), OUT(float, out)) {
  size_t cols = gain_len;
  const float *x = in + blockIdx.x * cols;
  float *y = out + blockIdx.x * cols;
  float sum = 0, squares = 0;
  for (size_t i = threadIdx.x; i < cols; i += 256)
    sum += x[i];
  float mean = block_sum(sum) / cols;
  for (size_t i = threadIdx.x; i < cols; i += 256)
    squares += (x[i] - mean) * (x[i] - mean);
  float scale = rsqrtf(block_sum(squares) / cols + 1e-5f);
  for (size_t i = threadIdx.x; i < cols; i += 256)
    y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
}
