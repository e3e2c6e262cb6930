// Kernels that instantiate CUB's block-wide algorithms for several key types.
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

constexpr int threads = 128, items = 4;

struct Less {
  template <class T> __device__ bool operator()(T a, T b) const { return a < b; }
};

template <class T> __global__ void algorithms(T *data, T *total) {
  T keys[items];
  cub::BlockLoad<T, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(data, keys);
  __syncthreads();
  cub::BlockRadixSort<T, threads, items>().Sort(keys);
  __syncthreads();
  cub::BlockScan<T, threads>().InclusiveSum(keys, keys);
  __syncthreads();
  cub::BlockMergeSort<T, threads, items>().Sort(keys, Less());
  __syncthreads();
  total[threadIdx.x] = cub::BlockReduce<T, threads>().Sum(keys);
  cub::BlockStore<T, threads, items, cub::BLOCK_STORE_TRANSPOSE>().Store(data, keys);
}

template __global__ void algorithms(short *, short *);
template __global__ void algorithms(int *, int *);
template __global__ void algorithms(unsigned long long *, unsigned long long *);
template __global__ void algorithms(float *, float *);
template __global__ void algorithms(double *, double *);
