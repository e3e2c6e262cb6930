// CUB's removal of repeated integers. The last word of the output gets their count.
#include "call.h"

#include <cub/device/device_select.cuh>

RUN {
  int *out = (int *)c.out;
  return cub::DeviceSelect::Unique(c.scratch, c.scratch_size, (const int *)c.in, out, out + c.n - 1,
                                   c.n);
}
