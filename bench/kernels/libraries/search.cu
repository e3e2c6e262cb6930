// Thrust's binary search for each of n integers among the n sorted ones before them.
#include "call.h"

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

RUN {
  const int *sorted = (const int *)c.in, *wanted = sorted + c.n;
  thrust::lower_bound(thrust::cuda::par_nosync, sorted, wanted, wanted, wanted + c.n, (int *)c.out);
  return cudaGetLastError();
}
