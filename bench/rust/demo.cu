// The program of `cargo ox new` in CUDA C++, for timing a rebuild.
#include <cassert>
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sums, size_t count) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count)
    sums[i] = a[i] + b[i];
}

int main() {
  std::vector<float> a(1000), b(1000), sums(1000);
  for (int i = 0; i < 1000; i++)
    a[i] = i, b[i] = i * i;
  float *on_device;
  cudaMalloc(&on_device, 3 * 4000);
  cudaMemcpy(on_device, a.data(), 4000, cudaMemcpyHostToDevice);
  cudaMemcpy(on_device + 1000, b.data(), 4000, cudaMemcpyHostToDevice);
  add<<<4, 256>>>(on_device, on_device + 1000, on_device + 2000, 1000);
  cudaMemcpy(sums.data(), on_device + 2000, 4000, cudaMemcpyDeviceToHost);
  for (int i = 0; i < 1000; i++)
    assert(sums[i] == a[i] + b[i]);
  printf("all 1000 sums are right\n");
}
