// CUB's histogram of bytes.
#include "call.h"

#include <cub/device/device_histogram.cuh>

RUN {
  return cub::DeviceHistogram::HistogramEven(c.scratch, c.scratch_size, (const unsigned char *)c.in,
                                             (int *)c.out, 257, 0, 256, c.n);
}
