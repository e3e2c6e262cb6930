extern "C" __device__ float weight(float x, const int *power);

extern "C" __global__ void weigh(float *x) {
  int power = int(threadIdx.x) - 1;
  x[threadIdx.x] = weight(x[threadIdx.x], &power);
}
