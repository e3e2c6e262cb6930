// CUTLASS's product A B^T of square f16 matrices, on tensor cores.
#include "call.h"

#include <cutlass/gemm/device/gemm.h>

RUN {
  using Gemm =
      cutlass::gemm::device::Gemm<cutlass::half_t, cutlass::layout::RowMajor, cutlass::half_t,
                                  cutlass::layout::ColumnMajor, float, cutlass::layout::RowMajor,
                                  float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;
  const auto *a = (const cutlass::half_t *)c.in, *b = a + c.n * c.n;
  float *out = (float *)c.out;
  return (int)Gemm()({{c.n, c.n, c.n}, {a, c.n}, {b, c.n}, {out, c.n}, {out, c.n}, {1, 0}});
}
