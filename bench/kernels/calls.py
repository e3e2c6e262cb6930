#!/usr/bin/env python3
"""Checks and times the programs that libraries.py has put in this folder. Needs PyTorch."""

import ctypes
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import torch
from measure import HERE, Launch, error_of, print_means, time_in_turns
from torch import Tensor
from workloads import Workload


class Call(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_void_p) for name in ("input", "output", "scratch")],
        ("scratch_size", ctypes.c_size_t),
        ("n", ctypes.c_int),
    ]


def cases() -> Iterator[tuple[str, int, Tensor, Tensor | None, float]]:
    """Each program's name, size, input, expected output and tolerance. None stands for nvcc's."""
    n = 2**26
    floats, small = torch.rand(n), torch.randint(16, (n,), dtype=torch.int32)
    wide = torch.randint(2**31 - 1, (n,), dtype=torch.int32)
    yield "reduce", n, floats, floats.double().sum().float()[None], 1e-5
    yield "scan", n, small, small.cumsum(0).int(), 0
    yield "radix_sort", n, wide, wide.sort().values, 0
    yield "merge_sort", n, floats, floats.sort().values, 0
    kept, expected = small.unique_consecutive(), torch.full_like(small, -1)
    expected[: len(kept)], expected[-1] = kept, len(kept)
    yield "unique", n, small, expected, 0
    data = wide.view(torch.uint8)
    yield "histogram", len(data), data, data.bincount().int(), 0
    keys, wanted = wide[: 2**23].sort().values, wide[-(2**23) :]
    yield "search", 2**23, torch.cat([keys, wanted]), torch.searchsorted(keys, wanted).int(), 0
    yield "normals", 2**20, floats, None, 1e-5
    for name, both in (
        ("sgemm", torch.randn(2, 4096, 4096)),
        ("hgemm", torch.randn(2, 4096, 4096).half()),
    ):
        yield name, 4096, both, (both[0].double() @ both[1].double().T).float(), 1e-4


def main() -> int:
    torch.set_default_device("cuda")
    print(f"{torch.cuda.get_device_name()}\n")
    print("| Program | Back end | µs | nvcc's µs | Ratio |\n" + "| --- " * 5 + "|")
    scratch, right = torch.empty(2**30, dtype=torch.uint8), True
    ratios: dict[str, list[float]] = defaultdict(list)
    for name, n, data, expected, tolerance in cases():
        if not re.search(sys.argv[1] if len(sys.argv) > 1 else "", name):
            continue
        output = torch.empty(n) if expected is None else torch.empty_like(expected)
        call = Call(data.data_ptr(), output.data_ptr(), scratch.data_ptr(), len(scratch), n)
        launches: dict[str, Launch] = {
            path.suffixes[0][1:]: partial(ctypes.CDLL(str(path)).run, call)
            for path in sorted(HERE.glob(f"{name}.*.so"))
        }
        if expected is None:
            launches["nvcc"]()
            expected = output.clone()
        for build, launch in launches.items():
            error = error_of(launch, Workload([], [], [], [data], output, expected, 0))
            if not error <= tolerance:
                print(f"WRONG: {name} from {build} is off by {error:.2g}")
                right = False
        seconds = time_in_turns(launches)
        peer = seconds.pop("nvcc")
        for build, taken in seconds.items():
            print(
                f"| {name} | {build} | {taken * 1e6:.0f} | {peer * 1e6:.0f} | {peer / taken:.3f} |"
            )
            if not build.endswith("-relaxed"):  # which counts in place of the same build without it
                ratios[build].append(peer / taken)
                ratios[f"{build}-relaxed"].append(peer / seconds.get(f"{build}-relaxed", taken))
    print_means(ratios)
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
