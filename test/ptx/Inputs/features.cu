// What makes nvcc write calls, prototypes, initialisers with addresses, and the driver's functions.
#include <cassert>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cuda/atomic>

struct Triple {
  int at[3];
};

struct Shape {
  __device__ virtual int area() const = 0;
};

struct Square : Shape {
  int side;
  __device__ Square(int side) : side(side) {}
  __device__ __noinline__ int area() const override { return side * side; }
};

__device__ __noinline__ int area_of(const Shape &shape) { return shape.area(); }
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ Triple grown(Triple t, signed char by) { return t.at[by & 1] += by, t; }
__device__ Triple (*growers[])(Triple, signed char) = {nullptr, grown};

__constant__ int primes[] = {2, 3, 5, 7, 11, 13, 17};
__device__ int counters[4] = {10, 20, 30};
__device__ int *third = counters + 2;
__device__ const char *names[] = {"one", "two"};

extern "C" __global__ void features(int *out, int six, Triple t) {
  assert(six == 6);
  out[0] = area_of(Square(six));
  out[1] = fibonacci(six);
  out[2] = primes[six - 1];
  out[3] = growers[six - 5](t, 25).at[1];
  out[4] = t.at[six - 5];
  out[5] = *third;
  out[6] = names[six & 1][0];
  volatile int *products = (int *)malloc(sizeof(int) * (six + 1));
  for (int i = 0; i <= six; i++)
    products[i] = i ? i * products[i - 1] : 1;
  out[7] = products[six];
  free((void *)products);
  printf("%s %d %.2f\n", names[1], six, six / 4.0);
}

extern "C" __global__ void wide_tiles(int *sums) {
  namespace cg = cooperative_groups;
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  sums[threadIdx.x] = cg::reduce(tile, (int)threadIdx.x, cg::plus<int>());
}

// PTX has no such atomic, so this swaps the whole word.
extern "C" __global__ void last_byte(unsigned char *bytes) {
  __shared__ unsigned char lone;
  lone = 0;
  __syncthreads();
  cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(bytes[4])++;
  cuda::atomic_ref<unsigned char, cuda::thread_scope_block> { lone }
  ++;
  __syncthreads();
  bytes[0] = lone;
}

__device__ __forceinline__ void put(int *p, int i) {
  p[i] = i; // blamed
}

extern "C" __global__ void overrun(int *p) {
  put(p, threadIdx.x); // blamed
}
