"""Times a launch on PyTorch's tensors, and a kernel's first result, beside Triton. It needs a GPU.

    pip install . torch && bench/python/launch.py

Both run y += a * x. A launch's time is the host's, as the median of batches that take turns. For
the first result, each round defines a new function in a warm process, with ox's, Triton's and the
driver's caches off, and waits for the GPU.
"""

import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ |= {"OX_CACHE": "", "CUDA_CACHE_DISABLE": "1", "TRITON_ALWAYS_COMPILE": "1"}
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/python"))

import torch  # noqa: E402

import oxir  # noqa: E402

SIZE, BLOCK, BATCH = 1024, 256, 200
SOURCE = """
import triton, triton.language as tl
from language import global_index, kernel

@kernel
def with_ox(a, x, y, n):
    i = global_index()
    if i < n:
        y[i] += a * x[i] + {nonce}

@triton.jit
def with_triton(a, x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(y + i, mask=i < n) + a * tl.load(x + i, mask=i < n) + {nonce}
    tl.store(y + i, value, mask=i < n)
"""


def define(folder: str, nonce: int) -> Any:
    path = Path(folder, f"kernels{nonce}.py")
    path.write_text(SOURCE.format(nonce=nonce))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def seconds(work: Callable[[], object], count: int = 1) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        work()
    return (time.perf_counter() - start) / count


def report(what: str, scale: float, times: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(values[1:]) for name, values in times.items()}
    shown = (f"{n} {scale * m:.3g} ({medians['Triton'] / m:.1f}x)" for n, m in medians.items())
    print(f"{what}: {', '.join(shown)}")


def main(folder: str) -> None:
    x, y, grid = torch.ones(SIZE, device="cuda"), torch.zeros(SIZE, device="cuda"), SIZE // BLOCK
    times: dict[str, list[float]] = {"ox": [], "Triton": []}
    module: Any = None
    launches: dict[str, Callable[[], object]] = {
        "ox": lambda: module.with_ox[grid, BLOCK](2.0, x, y, SIZE),
        "Triton": lambda: module.with_triton[(grid,)](2.0, x, y, SIZE, BLOCK),
    }
    for nonce in range(1, 13):
        module = define(folder, nonce)
        for name, launch in launches.items():
            y.zero_()
            times[name].append(seconds(lambda: (launch(), torch.cuda.synchronize())))  # noqa: B023
            assert (y == 2 + nonce).all()
    print(f"{oxir.device('gpu').name}, PyTorch {torch.__version__}")
    report("milliseconds to the first result", 1e3, times)

    kernel = oxir.load(module.with_ox.module(2.0, x, y, SIZE)).kernel()
    launches["ox, through @kernel"] = launches["ox"]
    launches["ox"] = lambda: kernel[grid, BLOCK](2.0, x, y, SIZE)
    times = {name: [] for name in launches}
    for _ in range(102):
        for name, launch in launches.items():
            times[name].append(seconds(launch, BATCH))
    report("microseconds a launch", 1e6, times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
