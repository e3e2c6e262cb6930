// CUB's merge sort of floats.
#include "call.h"

#include <cub/device/device_merge_sort.cuh>
#include <cuda/std/functional>

RUN {
  return cub::DeviceMergeSort::SortKeysCopy(c.scratch, c.scratch_size, (const float *)c.in,
                                            (float *)c.out, c.n, cuda::std::less<float>());
}
