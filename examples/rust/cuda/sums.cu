// Rust calls this function, and it calls Rust.
extern "C" __device__ float weight(float x, const int *power);

extern "C" __device__ float weighted_warp_sum(float x, signed char power) {
  int wide = power;
  x = weight(x, &wide);
  for (int step = 16; step; step /= 2)
    x += __shfl_xor_sync(~0u, x, step);
  return x;
}
