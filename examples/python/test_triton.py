"""Tests Triton kernels without a GPU: `pytest test_triton.py`.

Triton compiles each kernel to PTX, and ox runs that on NumPy arrays under its checker.
"""

from typing import Any

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import oxir

POINTEES = {"float16": "fp16", "float32": "fp32", "int32": "i32", "int64": "i64"}


def run_checked(function: Any, grid: int, *arguments: Any, **constants: int) -> None:
    """Does what `function[(grid,)](*arguments, **constants)` would, for arrays and integers."""
    types = [f"*{POINTEES[x.dtype.name]}" if hasattr(x, "dtype") else "i32" for x in arguments]
    signature = dict(zip(function.arg_names, types + ["constexpr"] * len(constants), strict=True))
    source = ASTSource(function, signature, constants)
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    kernel = oxir.load(compiled.asm["ptx"], check=True).kernel()
    # Triton adds two pointers to scratch memory, which these kernels do not use.
    threads, shared = 32 * compiled.metadata.num_warps, compiled.metadata.shared
    kernel(*arguments, None, None, grid=grid, block=threads, shared=shared)


@triton.jit  # type: ignore[untyped-decorator]
def total(
    x: tl.tensor, out: tl.tensor, n: tl.tensor, width: tl.constexpr, atomic: tl.constexpr
) -> None:
    at = tl.program_id(0) * width + tl.arange(0, width)
    part = tl.sum(tl.load(x + at, mask=at < n, other=0))
    if atomic:
        tl.atomic_add(out, part)
    else:
        tl.store(out, tl.load(out) + part)


def test_the_sum_is_right() -> None:
    x, out = np.arange(1000, dtype=np.int32), np.zeros(1, np.int32)
    run_checked(total, 4, x, out, x.size, width=256, atomic=True)
    assert out[0] == x.sum()


def test_without_an_atomic_the_programs_race() -> None:
    x, out = np.arange(1000, dtype=np.int32), np.zeros(1, np.int32)
    with pytest.raises(oxir.Error, match="data race") as failure:
        run_checked(total, 4, x, out, x.size, width=256, atomic=False)
    assert failure.value.diagnostics[0].file.endswith("test_triton.py")
    assert "tl.store(out, tl.load(out) + part)" in str(failure.value)


def test_a_wrong_length_reads_past_the_array() -> None:
    x, out = np.arange(1000, dtype=np.int32), np.zeros(1, np.int32)
    with pytest.raises(oxir.Error, match="out-of-bounds read"):
        run_checked(total, 4, x, out, x.size + 1, width=256, atomic=True)
