// CUB's sum of floats.
#include "call.h"

#include <cub/device/device_reduce.cuh>

RUN {
  return cub::DeviceReduce::Sum(c.scratch, c.scratch_size, (const float *)c.in, (float *)c.out,
                                c.n);
}
