// One step of five-point diffusion on the inside of a square grid.
#include "common.cuh"

KERNEL(256) stencil(IN(float, in), OUT(float, out), unsigned n) {
  unsigned x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1)
    return;
  size_t i = size_t(y) * n + x;
  out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}
