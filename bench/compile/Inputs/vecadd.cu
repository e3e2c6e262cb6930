// The CUDA C++ twin of examples/vecadd.oxir.
using usize = unsigned long long;

extern "C" __global__ void vecadd(const float *__restrict__ a, usize a_size,
                                  const float *__restrict__ b, usize b_size, float *__restrict__ c,
                                  usize c_size) {
  usize i = usize(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < c_size) {
    if (i >= a_size || i >= b_size)
      __trap();
    c[i] = a[i] + b[i];
  }
}
