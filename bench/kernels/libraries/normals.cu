// cuRAND's normal deviates from Philox. cuRAND leaves the kernel to its user: each thread adds up
// 256 squares.
#include "call.h"

#include <curand_kernel.h>

__global__ void squares(float *out) {
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(1, id, 0, &state);
  float sum = 0;
  for (int i = 0; i < 256; i++) {
    float x = curand_normal(&state);
    sum += x * x;
  }
  out[id] = sum;
}

RUN {
  squares<<<c.n / 256, 256>>>((float *)c.out);
  return cudaGetLastError();
}
