// CUB's block reduce, scan and radix sort, for clang to compile and ox to import.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

constexpr int threads = 128, items = 4, tile = threads * items;

template <typename T> __device__ void load(const T *in, T (&values)[items]) {
  for (int i = 0; i < items; i++)
    values[i] = in[blockIdx.x * tile + threadIdx.x * items + i];
}

template <typename T> __device__ void store(T *out, const T (&values)[items]) {
  for (int i = 0; i < items; i++)
    out[blockIdx.x * tile + threadIdx.x * items + i] = values[i];
}

extern "C" __global__ void __launch_bounds__(threads)
    reduce(const int *in, int *sums, const float *reals, float *largest) {
  using Sum = cub::BlockReduce<int, threads>;
  using Max = cub::BlockReduce<float, threads, cub::BLOCK_REDUCE_RAKING>;
  __shared__ Sum::TempStorage sum_storage;
  __shared__ Max::TempStorage max_storage;
  int values[items];
  float more[items];
  load(in, values);
  load(reals, more);
  int sum = Sum(sum_storage).Sum(values);
  float most = Max(max_storage).Reduce(more, [](float a, float b) { return a > b ? a : b; });
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    largest[blockIdx.x] = most;
  }
}

extern "C" __global__ void scan(const long long *in, long long *out) {
  using Scan = cub::BlockScan<long long, threads>;
  __shared__ Scan::TempStorage storage;
  long long values[items];
  load(in, values);
  Scan(storage).ExclusiveSum(values, values);
  store(out, values);
}

extern "C" __global__ void sort(const float *in, float *keys_out, int *places_out) {
  using Sort = cub::BlockRadixSort<float, threads, items, int>;
  __shared__ Sort::TempStorage storage;
  float keys[items];
  int places[items];
  load(in, keys);
  for (int i = 0; i < items; i++)
    places[i] = threadIdx.x * items + i;
  Sort(storage).Sort(keys, places);
  store(keys_out, keys);
  store(places_out, places);
}
