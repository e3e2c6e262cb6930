"""Kernels in the language of language.py, checked against NumPy.

With `--gpu` they run on the GPU, and otherwise on the CPU under the checker.
"""

import sys
from typing import Any

import numpy as np
from language import Array, atomic_add, barrier, cast, global_index, kernel, shared, thread_index

import oxir

TILE = 16


@kernel
def saxpy(a: float, x: Array, y: Array) -> None:
    i = global_index()
    if i < len(y):
        y[i] += a * x[i]


@kernel
def matmul(a: Array, b: Array, c: Array) -> None:
    a_tile = shared((TILE, TILE), a.dtype)
    b_tile = shared((TILE, TILE), b.dtype)
    x, y = thread_index(0), thread_index(1)
    row, column = global_index(1), global_index(0)
    total = cast(0, c.dtype)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = 0
        b_tile[y, x] = 0
        if row < a.shape[0] and start + x < a.shape[1]:
            a_tile[y, x] = a[row, start + x]
        if start + y < b.shape[0] and column < b.shape[1]:
            b_tile[y, x] = b[start + y, column]
        barrier()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        barrier()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


@kernel
def sum_planes(x: Array, sums: Array) -> None:
    """Adds up each plane of a three-dimensional array, with a row of 64 threads for each."""
    partial = shared(64, x.dtype)
    thread, plane = thread_index(), global_index(1)
    partial[thread] = 0
    for row in range(x.shape[1]):
        for column in range(thread, x.shape[2], 64):
            partial[thread] += x[plane, row, column]
    half = 32
    while half > 0:
        barrier()
        if thread < half:
            partial[thread] += partial[thread + half]
        half //= 2
    if thread == 0:
        atomic_add(sums, plane, partial[0])


def main(on_gpu: bool) -> None:
    def put(array: Any) -> Any:
        return oxir.device("gpu").array(array) if on_gpu else array

    random = np.random.default_rng(1)
    x, y = random.random((2, 1000), np.float32)
    wanted, out = 2.5 * x + y, put(y)
    saxpy[4, 256](2.5, put(x), out, check=not on_gpu)
    np.testing.assert_allclose(out, wanted, rtol=1e-6)

    a, b = random.random((40, 50), np.float32), random.random((30, 50), np.float32).T
    out = put(np.zeros((40, 30), np.float32))
    matmul[(2, 3), (TILE, TILE)](put(a), put(b), out, check=not on_gpu)
    np.testing.assert_allclose(out, a @ b, rtol=1e-5)

    cube, out = random.random((5, 7, 200))[:, ::-1, ::2], put(np.zeros(5))
    sum_planes[(1, 5), 64](put(cube), out, check=not on_gpu)
    np.testing.assert_allclose(out, cube.sum(axis=(1, 2)))
    print("3 kernels agree with NumPy")


if __name__ == "__main__":
    main("--gpu" in sys.argv)
