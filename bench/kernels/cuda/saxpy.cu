// y = a x + y, one element to a thread.
#include "common.cuh"

KERNEL(256) saxpy(float a, IN(float, x), OUT(float, y)) {
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i < y_len)
    y[i] = a * x[i] + y[i];
}
