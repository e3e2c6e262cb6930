// A device function for block_sums.oxir to call. Link-time optimisation inlines it.
#include <cub/block/block_reduce.cuh>

// All 128 threads of a block call this, and thread 0 gets their sum.
extern "C" __device__ int block_sum(int value) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  return Reduce(storage).Sum(value);
}
