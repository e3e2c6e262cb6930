"""Launches on a GPU with the arrays of PyTorch, CuPy and JAX: streams, graphs and types."""

import gc
from collections.abc import Callable
from typing import Any

import cupy
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import oxir

# `add` sleeps before it reads, so a launch that is out of order gives a wrong result.
TEXT = """
mir.kernel @add(%x: !mir.slice<f32>, %y: !mir.slice<mut f32>, %turns: ui32) {
  %i = nvvm.read.ptx.sreg.tid.x : ui32
  mir.asm "{ .reg .b32 n; .reg .pred p; mov.b32 n, %0; again: nanosleep.u32 1000; \
sub.s32 n, n, 1; setp.gt.s32 p, n, 0; @p bra again; }" ("r" %turns)
  %from = mir.elem_addr checked %x[%i] : !mir.ptr<f32>
  %to = mir.elem_addr checked %y[%i] : !mir.ptr<mut f32>
  %a = mir.load %from : f32
  %b = mir.load %to : f32
  %sum = mir.add %a, %b : f32
  mir.store %sum, %to
  mir.return
}
mir.kernel @copy(%x: memref<?x?xELEMENT, strided<[?, ?]>>, %y: memref<?x?xELEMENT>) {
  %i = gpu.block_id x
  %j = gpu.thread_id x
  %v = memref.load %x[%i, %j] : memref<?x?xELEMENT, strided<[?, ?]>>
  memref.store %v, %y[%i, %j] : memref<?x?xELEMENT>
  mir.return
}
"""
SLOW = 20000


def load(element: str = "f32") -> oxir.Program:
    return oxir.load(TEXT.replace("ELEMENT", element), cache=False)


add = load().add[1, 32]


def tensors() -> tuple[Any, Any]:
    pair = torch.arange(32.0, device="cuda"), torch.zeros(32, device="cuda")
    torch.cuda.synchronize()
    return pair


class Interface:
    def __init__(self, tensor: Any) -> None:
        self.__cuda_array_interface__ = tensor.__cuda_array_interface__


class Capsule:
    def __init__(self, tensor: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize(
    "wrap", [torch.as_tensor, torch.nn.Parameter, cupy.asarray, Interface, Capsule, oxir.unchecked]
)
def test_arrays_are_not_copied(wrap: Callable[[Any], object]) -> None:
    x, y = tensors()
    add(wrap(x), wrap(y), 0)
    assert torch.equal(y, x)


def test_wrong_arrays_are_refused() -> None:
    x, y = tensors()
    for words, first, second in (
        ("must hold f32, but holds float64", x.double(), y),
        ("must hold f32, but holds int32", cupy.zeros(32, "i4"), y),
        ("contiguous", x.repeat(2)[::2], y),
        ("contiguous", cupy.asarray(x)[::-1], y),
        ("different devices", x.cpu(), y),
        ("resolve_neg", torch.complex(x, x).conj().imag[:1], y),
        ("read-only", x, jnp.zeros(32)),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            add(first, second, 0)
    with pytest.raises(ValueError, match="host's memory"):
        add(x, y, 0, check=True)


def test_strides_and_types() -> None:
    matrix = torch.randn(5, 7, device="cuda").bfloat16()
    out = torch.empty(7, 5, device="cuda", dtype=torch.bfloat16)
    copy = load("bf16").copy[7, 5]
    copy(matrix.T, out)
    assert torch.equal(out, matrix.T)
    copy(jnp.full((7, 5), 3, jnp.bfloat16), out)
    assert (out == 3).all()
    view, other = cupy.arange(140).reshape(14, 10)[::-2, 1::2], cupy.zeros((7, 5), "i8")
    load("si64").copy[7, 5](view, other)
    assert (view == other).all()


@pytest.mark.parametrize("is_given", [False, True])
def test_the_stream_of_pytorch(is_given: bool) -> None:
    (x, y), side = tensors(), torch.cuda.Stream()
    with torch.cuda.stream(None if is_given else side):
        add(x, y, SLOW, stream=side if is_given else None)
    assert not side.query()
    with torch.cuda.stream(side):
        assert torch.equal(y, x)


def test_the_stream_of_cupy() -> None:
    x, y = map(cupy.asarray, tensors())
    with cupy.cuda.Stream(non_blocking=True) as side:
        add(x, y, SLOW)
        assert not side.done and (x == y).all()


def test_two_libraries_with_a_stream_each() -> None:
    (x, y), (_, z) = tensors(), tensors()
    middle, last = cupy.asarray(y), cupy.asarray(z)
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        add(cupy.asarray(x), middle, SLOW)
        add(y, last, SLOW // 2)
        assert (last == cupy.arange(32)).all()


def test_jax_may_free_its_array_at_once() -> None:
    out = oxir.device("gpu").array(np.zeros(32, np.float32))
    for _ in range(3):
        add(jnp.arange(32.0) + 1, out, SLOW)
        (jnp.arange(32.0) - 100).block_until_ready()
    assert jnp.asarray(out).tolist() == [3 * n for n in range(1, 33)]


def test_pinned_memory_goes_with_either_device() -> None:
    x, y = tensors()
    pinned = y.cpu().pin_memory()
    add(x, pinned, SLOW)
    assert torch.equal(pinned, x.cpu())


def test_a_graph_outlives_its_programs() -> None:
    (x, y), graph, unused = tensors(), torch.cuda.CUDAGraph(), load()
    unused.add[1, 32](x, y, SLOW)
    with torch.cuda.graph(graph):
        add(x, y, 0)
        load().add[1, 32](x, y, 0, specialise=True)
        del unused
        gc.collect()
    load("f64").add[1, 32](x, y, SLOW)
    gc.collect()
    for _ in range(3):
        graph.replay()
    assert torch.equal(y, 8 * x)


def test_a_graph_of_cupy() -> None:
    x, y = map(cupy.asarray, tensors())
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        add(x, y, 0)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert (y == 2 * x).all()


def test_ptx_and_cubins() -> None:
    ptx = oxir.load(oxir.compile(oxir.parse(TEXT.replace("ELEMENT", "f32"))), "gpu")
    for program in (ptx, oxir.load(ptx.cubin())):
        x, y = tensors()
        program.add[1, 32](x, 32, y, 32, 0)
        assert torch.equal(y, x) and program.add.properties["registers"] > 0
