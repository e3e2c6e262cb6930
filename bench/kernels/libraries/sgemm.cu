// CUTLASS's product A B^T of square f32 matrices.
#include "call.h"

#include <cutlass/gemm/device/gemm.h>

RUN {
  using Gemm = cutlass::gemm::device::Gemm<float, cutlass::layout::RowMajor, float,
                                           cutlass::layout::ColumnMajor, float,
                                           cutlass::layout::RowMajor, float>;
  const auto *a = (const float *)c.in, *b = a + c.n * c.n;
  float *out = (float *)c.out;
  return (int)Gemm()({{c.n, c.n, c.n}, {a, c.n}, {b, c.n}, {out, c.n}, {out, c.n}, {1, 0}});
}
