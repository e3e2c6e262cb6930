// What libraries.py calls in each program. The work goes to the default stream.
#include <cstddef>
#include <cuda_runtime.h>

struct Call {
  void *in, *out, *scratch;
  size_t scratch_size;
  int n;
};

#define RUN extern "C" __attribute__((visibility("default"))) int run(Call c)
