"""Launches on PyTorch's tensors on a GPU: streams, graphs, types, and Triton's own PTX."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import oxir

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
mir.kernel @copy(%x: memref<?x?xbf16, strided<[?, ?]>>, %y: memref<?x?xbf16>) {
  %i = gpu.block_id x
  %j = gpu.thread_id x
  %v = memref.load %x[%i, %j] : memref<?x?xbf16, strided<[?, ?]>>
  memref.store %v, %y[%i, %j] : memref<?x?xbf16>
  mir.return
}
"""


def refuses(words: str, work: Callable[[], object]) -> None:
    try:
        work()
    except (TypeError, ValueError) as error:
        assert words in str(error), error
    else:
        raise AssertionError(words)


class Interface:
    def __init__(self, tensor: Any, stream: int | None = None) -> None:
        self.__cuda_array_interface__ = tensor.__cuda_array_interface__ | {"stream": stream}


class Capsule:
    def __init__(self, tensor: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


program = oxir.load(TEXT)
add = program.add[1, 32]
x, y = torch.arange(32.0, device="cuda"), torch.zeros(32, device="cuda")
for wrap in (lambda tensor: tensor, Interface, Capsule, oxir.unchecked):
    add(wrap(x), wrap(y), 0)
assert torch.equal(y, 4 * x)

refuses("must hold f32, but holds float64", lambda: add(x.double(), y, 0))
refuses("contiguous", lambda: add(x.repeat(2)[::2], y, 0))
refuses("different devices", lambda: add(x.cpu(), y, 0))
refuses("host's memory", lambda: add(x, y, 0, check=True))

matrix = torch.randn(5, 7, device="cuda").bfloat16()
out = torch.empty(7, 5, device="cuda", dtype=torch.bfloat16)
program.copy[7, 5](matrix.T, out)
assert torch.equal(out, matrix.T)

# A slow kernel in any other stream would not have ended when the clone reads its result.
side = torch.cuda.Stream()
for explicit in (False, True):
    y.zero_()
    torch.cuda.synchronize()
    if explicit:
        add(x, y, 20000, stream=side)
    with torch.cuda.stream(side):
        if not explicit:
            add(x, y, 20000)
        seen = y.clone()
    side.synchronize()
    assert torch.equal(seen, x)

# The second program is first loaded during the capture.
y.zero_()
graph, fresh = torch.cuda.CUDAGraph(), oxir.load(TEXT, cache=False)
with torch.cuda.graph(graph):
    add(x, y, 0)
    fresh.add[1, 32](x, y, 0)
assert not y.any()
for _ in range(3):
    graph.replay()
assert torch.equal(y, 6 * x)

own = oxir.device("gpu").array(np.ones(32, np.float32))
pinned = x.cpu().pin_memory()
add(pinned, own, 0)
assert torch.equal(torch.as_tensor(own, device="cuda"), x + 1)

ptx = oxir.load(oxir.compile(oxir.parse(TEXT)), "gpu")
for loaded in (ptx, oxir.load(ptx.cubin())):
    y.zero_()
    loaded.add[1, 32](x, 32, y, 32, 0)
    assert torch.equal(y, x) and loaded.add.properties["registers"] > 0
print("PyTorch's tensors work")
