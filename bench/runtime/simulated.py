"""The reduction and the matrix product of the examples, for Numba's CUDA simulator."""

import importlib
from typing import Any

import numpy as np

cuda: Any = importlib.import_module("numba.cuda")


def tree_sum(values: Any, sums: Any, n: int) -> None:
    partial = cuda.shared.array(256, np.float32)
    thread = cuda.threadIdx.x
    partial[thread] = sum(values[i] for i in range(cuda.grid(1), n, cuda.gridsize(1)))
    active = 128
    while active:
        cuda.syncthreads()
        if thread < active:
            partial[thread] += partial[thread + active]
        active //= 2
    if thread == 0:
        sums[cuda.blockIdx.x] = partial[0]


def tiled_product(a: Any, b: Any, c: Any, *sizes: int) -> None:
    m, n, k = sizes
    a_tile = cuda.shared.array((16, 16), np.float32)
    b_tile = cuda.shared.array((16, 16), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = 0.0
    for depth in range(0, k, 16):
        a_tile[y, x] = a[row, depth + x] if row < m and depth + x < k else 0
        b_tile[y, x] = b[depth + y, col] if depth + y < k and col < n else 0
        cuda.syncthreads()
        for i in range(16):
            total += a_tile[y, i] * b_tile[i, x]
        cuda.syncthreads()
    if row < m and col < n:
        c[row, col] = total


reduce = cuda.jit(tree_sum)
matmul = cuda.jit(tiled_product)
