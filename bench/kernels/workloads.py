"""Each kernel's random inputs, launch shape, and expected output from PyTorch in float64."""

import math
from collections.abc import Callable
from ctypes import c_float, c_uint32, c_uint64
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from driver import as_slice, pointer, tensor_map
from torch import Tensor


@dataclass
class Peer:
    """A library routine to measure against, and the work that it does in the workload's unit."""

    name: str
    run: Callable[[], object]
    work: float


@dataclass
class Workload:
    """`inputs` keeps the tensors alive. `output` starts as `initial`, or else as poison."""

    grid: list[int]
    block: list[int]
    args: list[Any]
    inputs: list[Tensor]
    output: Tensor
    expected: Tensor
    work: float
    unit: str = "TB/s"
    tolerance: float = 1e-5
    initial: Tensor | None = None
    shared: int = 0
    peer: Peer | None = None


def slices(*tensors: Tensor, group: int = 1) -> list[Any]:
    return [word for tensor in tensors for word in as_slice(tensor, group)]


def saxpy() -> Workload:
    n = 2**27
    x, y, start = torch.randn(3, n)
    args, expected = [c_float(1.5), *slices(x, y)], 1.5 * x.double() + start
    return Workload([n // 256], [256], args, [x], y, expected, 12 * n, initial=start)


def reduction() -> Workload:
    x, sums = torch.randn(2**15, 4096), torch.empty(2**15)
    return Workload([len(x)], [256], slices(x, sums), [x], sums, x.double().sum(1), x.nbytes)


def scan() -> Workload:
    x, out = torch.randint(1000, (2, 8192, 8192), dtype=torch.int32)
    args = [*slices(x, out, group=4), c_uint32(8192 // 4)]
    return Workload([len(x)], [256], args, [x], out, x.cumsum(1), 2 * x.nbytes, tolerance=0)


def transpose() -> Workload:
    n = 8192
    x, out = torch.randn(2, n, n)
    args = [*slices(x, out), c_uint64(n)]
    return Workload([n // 32] * 2, [32, 8], args, [x], out, x.T, 2 * x.nbytes, tolerance=0)


def histogram() -> Workload:
    data, bins = (
        torch.randint(256, (2**28,), dtype=torch.uint8),
        torch.zeros(256, dtype=torch.int32),
    )
    args, expected = [*as_slice(data, 4), *as_slice(bins)], torch.bincount(data)
    return Workload(
        [2048], [256], args, [data], bins, expected, 2**28, tolerance=0, initial=bins * 0
    )


def stencil() -> Workload:
    n = 8192
    x, out = torch.randn(2, n, n)
    wide, expected = x.double(), out.double()
    around = wide[1:-1, :-2] + wide[1:-1, 2:] + wide[:-2, 1:-1] + wide[2:, 1:-1]
    expected[1:-1, 1:-1] = 0.5 * wide[1:-1, 1:-1] + 0.125 * around
    args, grid = [*slices(x, out), c_uint32(n)], [n // 64, n // 4]
    return Workload(grid, [64, 4], args, [x], out, expected, 2 * x.nbytes, initial=out.clone())


def softmax() -> Workload:
    x, out = torch.randn(2, 16384, 4096)
    args = [*slices(x, out), c_uint64(4096)]
    return Workload([len(x)], [256], args, [x], out, x.double().softmax(1), 2 * x.nbytes)


def layer_norm() -> Workload:
    (x, out), (gain, bias) = torch.randn(2, 16384, 4096), torch.randn(2, 4096)
    expected = torch.nn.functional.layer_norm(x.double(), [4096], gain.double(), bias.double())
    inputs = [x, gain, bias]
    return Workload([len(x)], [256], slices(*inputs, out), inputs, out, expected, 2 * x.nbytes)


def nbody() -> Workload:
    """A pair counts as 20 operations. Every 509th body is checked."""
    n = 132 * 1024
    bodies, pulls = torch.rand(n, 4), torch.empty(n, 3)
    apart = bodies[None, :, :3].double() - bodies[::509, None, :3]
    force = bodies[:, 3] * (apart.square().sum(2) + 0.01) ** -1.5
    expected, args = (apart * force[..., None]).sum(1), [*as_slice(bodies, 4), *as_slice(pulls, 3)]
    work = 20 * n * n
    return Workload(
        [n // 256], [256], args, [bodies], pulls[::509], expected, work, "TFLOP/s", 1e-4
    )


def sgemm() -> Workload:
    n = 4096
    a, b, c = torch.randn(3, n, n)
    args, expected = [*slices(a, b, c, group=4), c_uint64(n)], a.double() @ b.double()
    return Workload([n // 128] * 2, [256], args, [a, b], c, expected, 2 * n**3, "TFLOP/s")


def trace(rays: Tensor, tag: int, data: Tensor) -> tuple[Tensor, Tensor]:
    """Each ray's distance to one shape, infinite for a miss, and its shade there."""
    centre = data[:3]
    if tag == 0:
        along = rays @ centre
        depth = (along**2 - centre @ centre + data[3] ** 2).sqrt()
        return (along - depth).nan_to_num(math.inf), depth / data[3]
    normal = data[:3] if tag == 1 else data[3:6]
    distance = (data[3] if tag == 1 else centre @ normal) / (rays @ normal)
    hits = distance > 0
    if tag == 2:
        hits &= (rays * distance[:, None] - centre).norm(dim=1) < data[6]
    return distance.where(hits, math.inf), (rays @ normal).abs()


def raycast() -> Workload:
    """Rounding moves a few pixels across an edge, hence the tolerance."""
    side, count = 2048, 96
    tags = torch.tensor([1 if i % 16 == 0 else i % 2 * 2 for i in range(count)], dtype=torch.int32)
    centres = (torch.rand(count, 3) - 0.5) * 6 + torch.tensor([0, 0, 8])
    normals = torch.nn.functional.normalize(torch.randn(count, 3))
    radii = torch.rand(count, 1) * 0.4 + 0.2
    forms = [(centres, radii, normals), (normals, radii + 20, normals), (centres, normals, radii)]
    data = torch.stack([torch.cat(form, 1) for form in forms])[tags.long(), torch.arange(count)]
    scene, image = torch.cat([tags[:, None], data.view(torch.int32)], 1), torch.empty(side * side)
    y, x = torch.cartesian_prod(*[torch.arange(side).double() / side - 0.5] * 2).T
    rays = torch.nn.functional.normalize(torch.stack([x, y, torch.ones_like(x)], 1))
    nearest, expected = torch.full_like(x, math.inf), torch.zeros_like(x)
    for tag, shape in zip(tags.tolist(), data.double(), strict=True):
        distance, shade = trace(rays, tag, shape)
        expected, nearest = shade.where(distance < nearest, expected), distance.minimum(nearest)
    args, tests = [*as_slice(scene, 8), *as_slice(image), c_uint32(side)], count * side * side
    return Workload(
        [side // 16] * 2, [16, 16], args, [scene], image, expected, tests, "Ttest/s", 5e-3
    )


def vector_add() -> Workload:
    a, b, c = torch.randn(3, 2**28)
    copy = Peer("copy", partial(c.copy_, a), 2 * a.nbytes)
    args = slices(a, b, c, group=4)
    return Workload([2**18], [256], args, [a, b], c, a + b, 3 * a.nbytes, tolerance=0, peer=copy)


def vector_sum() -> Workload:
    (x, spare), total = torch.rand(2, 2**28), torch.zeros(1)
    copy = Peer("copy", partial(spare.copy_, x), 2 * x.nbytes)
    args, expected = [*as_slice(x, 4), pointer(total)], x.double().sum()
    options: dict[str, Any] = {"tolerance": 1e-4, "initial": total * 0, "peer": copy}
    return Workload([2**15], [256], args, [x], total, expected, x.nbytes, **options)


def gemm_bf16(n: int) -> Workload:
    a, b, c = torch.randn(3, n, n, dtype=torch.bfloat16)
    maps = [tensor_map(a, 128, 64), tensor_map(b, 128, 64), tensor_map(c, 64, 64)]
    args, work = [*maps, c_uint32(n), c_uint32(n), c_uint32(n)], 2 * n**3
    blocks = torch.cuda.get_device_properties().multi_processor_count // 2 * 2
    cublas = Peer("cuBLAS", partial(torch.mm, a, b.T, out=c), work)
    options: dict[str, Any] = {
        "unit": "TFLOP/s",
        "tolerance": 3e-3,
        "shared": 229_440,
        "peer": cublas,
    }
    return Workload([blocks], [384], args, [a, b], c, a.double() @ b.double().T, work, **options)


TWINS = [saxpy, reduction, scan, transpose, histogram, stencil, softmax, layer_norm, nbody, sgemm]
WORKLOADS: dict[str, Callable[[], Workload]] = {
    **{make.__name__: make for make in (*TWINS, raycast, vector_add, vector_sum)},
    **{f"gemm_bf16 {n}": partial(gemm_bf16, n) for n in (4096, 8192)},
}
