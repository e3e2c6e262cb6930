// Each block makes the inclusive prefix sums of a row, four elements to a thread at a time.
#include "common.cuh"

KERNEL(256) scan(IN(uint4, in), OUT(uint4, out), unsigned quads) {
  __shared__ unsigned total;
  size_t row = size_t(blockIdx.x) * quads;
  unsigned carry = 0;
  for (unsigned base = 0; base < quads; base += 256) {
    size_t i = row + (base + threadIdx.x);
    uint4 v = in[i];
    v.y += v.x, v.z += v.y, v.w += v.z;
    unsigned through = block_scan(v.w) + carry, before = through - v.w;
    out[i] = {v.x + before, v.y + before, v.z + before, v.w + before};
    if (threadIdx.x == 255)
      total = through;
    __syncthreads();
    carry = total;
  }
}
