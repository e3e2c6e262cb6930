// CUB's radix sort of integers.
#include "call.h"

#include <cub/device/device_radix_sort.cuh>

RUN {
  return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_size, (const int *)c.in, (int *)c.out,
                                        c.n);
}
