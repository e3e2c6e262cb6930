"""CUB's block algorithms, compiled by clang and imported."""
# REQUIRES: cuda

import shutil
from pathlib import Path

import numpy as np
from suite import Launch, Out, case

THREADS, TILE, BLOCKS = 128, 512, 3
CUDA = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent


def imported(flags):
    clang = (
        f"clang++-22 -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-path='{CUDA}' "
        f"-Wno-unknown-cuda-version -I'{CUDA}/include/cccl' {flags} -S -emit-llvm -o -"
    )
    return ["bash", "-o", "pipefail", "-c", f'{clang} "$0" | ox-translate --import-llvm']


def launches(rng):
    shape = (BLOCKS, TILE)
    ints = rng.integers(-(10**6), 10**6, shape, np.int32)
    reals = rng.standard_normal(shape, np.float32)
    results = [ints, Out(ints.sum(1, np.int32)), reals, Out(reals.max(1))]
    yield Launch("reduce", grid=BLOCKS, block=THREADS, args=results)

    longs = rng.integers(-(2**50), 2**50, shape, np.int64)
    yield Launch("scan", grid=BLOCKS, block=THREADS, args=[longs, Out(longs.cumsum(1) - longs)])

    keys = (rng.integers(1, 200, shape) * rng.choice([-0.5, 3], shape)).astype(np.float32)
    order = np.argsort(keys, axis=1, kind="stable").astype(np.int32)
    yield Launch("sort", grid=BLOCKS, block=THREADS, args=[keys, Out(np.sort(keys)), Out(order)])


@case("cub.cu", command=imported("-O3"), cpu=False)
def optimised(rng):
    yield from launches(rng)


@case("cub.cu", command=imported("-O0 -g"), cpu=False)
def with_debug_info(rng):
    yield from launches(rng)
