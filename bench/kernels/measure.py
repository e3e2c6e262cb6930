#!/usr/bin/env python3
"""Checks and times the cubins in this folder, and prints a Markdown table. Needs PyTorch."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import driver
import torch
from workloads import WORKLOADS, Workload

HERE = Path(__file__).resolve().parent
ROUNDS, LAUNCHES = 11, 8
Launch = Callable[[], object]


def error_of(launch: Launch, load: Workload) -> float:
    """The relative error of one launch's output, in the Euclidean norm."""
    if load.initial is None:
        load.output.fill_(math.nan if load.output.is_floating_point() else -1)
    else:
        load.output.copy_(load.initial)
    launch()
    expected = load.expected.double()
    return float((load.output - expected).norm() / expected.norm())


def time_in_turns(launches: dict[str, Launch]) -> dict[str, float]:
    """The median seconds of a launch of each. They take turns, so all see the same clocks."""
    events = defaultdict(list)
    names = list(launches)
    for turn in range(ROUNDS):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            launches[name]()
            start.record()
            for _ in range(LAUNCHES):
                launches[name]()
            end.record()
            events[name].append((start, end))
    torch.cuda.synchronize()
    return {n: median(a.elapsed_time(b) for a, b in events[n]) / 1e3 / LAUNCHES for n in names}


def measure(name: str, ratios: dict[str, list[float]]) -> bool:
    """Prints a row for each of ox's builds of a kernel. Returns whether all values were right."""
    load, right = WORKLOADS[name](), True
    launches: dict[str, Launch] = {}
    kernel, shape = name.split()[0], (load.grid, load.block, load.shared, load.args)
    for cubin in sorted(HERE.glob(f"{kernel}.*.cubin")):
        build = cubin.suffixes[0][1:]
        launches[build] = driver.prepare(cubin, *shape)
        if build != "nvcc" and (HERE / "libox.so").exists():
            source = HERE / f"{kernel}.oxir"
            launches[f"{build}, specialised"] = driver.specialise(source, build, *shape)
    for build, launch in launches.items():
        error = error_of(launch, load)
        if not error <= load.tolerance:
            print(f"WRONG: {name} from {build} is off by {error:.2g}")
            right = False
    peer, peer_work = (load.peer.name, load.peer.work) if load.peer else ("nvcc", load.work)
    seconds = time_in_turns(launches | ({peer: load.peer.run} if load.peer else {}))
    peer_rate = peer_work / seconds.pop(peer) / 1e12
    for build, taken in seconds.items():
        rate = load.work / taken / 1e12
        cells = [name, build, f"{taken * 1e6:.0f}", f"{rate:.4g} {load.unit}"]
        print("|", " | ".join([*cells, f"{peer} {peer_rate:.4g}", f"{rate / peer_rate:.3f}"]), "|")
        if not load.peer:
            ratios[build].append(rate / peer_rate)
    return right


def print_means(ratios: dict[str, list[float]]) -> None:
    print()
    for build, each in ratios.items():
        print(
            f"{build} beside nvcc: geometric mean {geometric_mean(each):.3f}, least {min(each):.3f}"
        )


def main() -> int:
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    torch.set_default_device("cuda")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Kernel | Back end | µs | Rate | Peer's rate | Ratio |\n" + "| --- " * 6 + "|")
    ratios: dict[str, list[float]] = defaultdict(list)
    right = [measure(name, ratios) for name in WORKLOADS if re.search(pattern, name)]
    print_means(ratios)
    return int(not all(right))


if __name__ == "__main__":
    sys.exit(main())
