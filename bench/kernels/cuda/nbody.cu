// The pull of all bodies on each, with tiles of 256 bodies in shared memory.
#include "common.cuh"

struct alignas(16) Body {
  float x, y, z, mass;
};

struct Vec3 {
  float x, y, z;
};

__device__ Vec3 attract(Body me, Body other, Vec3 pull) {
  float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
  float inverse = rsqrtf(dx * dx + 0.01f + dy * dy + dz * dz);
  float force = other.mass * inverse * (inverse * inverse);
  return {pull.x + dx * force, pull.y + dy * force, pull.z + dz * force};
}

KERNEL(256) nbody(IN(Body, bodies), OUT(Vec3, pulls)) {
  __shared__ Body tile[256];
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  Body me = bodies[i];
  Vec3 pull = {};
  for (size_t base = 0; base < bodies_len; base += 256) {
    tile[threadIdx.x] = bodies[base + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (unsigned j = 0; j < 256; j++)
      pull = attract(me, tile[j], pull);
    __syncthreads();
  }
  pulls[i] = pull;
}
