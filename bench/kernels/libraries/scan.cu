// CUB's running sums of integers.
#include "call.h"

#include <cub/device/device_scan.cuh>

RUN {
  return cub::DeviceScan::InclusiveSum(c.scratch, c.scratch_size, (const int *)c.in, (int *)c.out,
                                       c.n);
}
