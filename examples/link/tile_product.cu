// A 32x32x32 matrix product from cuBLASDx, for product.oxir to call.
#include <cublasdx.hpp>

using namespace cublasdx;
using Product = decltype(Size<32, 32, 32>() + Precision<float>() + Type<type::real>() +
                         Arrangement<row_major, row_major, row_major>() + Function<function::MM>() +
                         SM<900>() + Block() + BlockDim<128>());

// c = a * b, for row-major matrices. All 128 threads of a block call this.
extern "C" __device__ void tile_product(const float *a, const float *b, float *c) {
  __shared__ __align__(16) float tiles[3][32 * 32];
  for (int i = threadIdx.x; i < 32 * 32; i += 128) {
    tiles[0][i] = a[i];
    tiles[1][i] = b[i];
    tiles[2][i] = 0;
  }
  __syncthreads();
  Product().execute(1.0f, tiles[0], tiles[1], 0.0f, tiles[2]);
  __syncthreads();
  for (int i = threadIdx.x; i < 32 * 32; i += 128)
    c[i] = tiles[2][i];
}
