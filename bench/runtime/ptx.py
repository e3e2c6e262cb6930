#!/usr/bin/env python3
"""Times the kernels of bench/kernels on one thread of the CPU executor: from their IR, from the PTX
that each back end makes of it, and with --check.

Each figure is the least time of a launch, without that for compiling.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from check import HERE, milliseconds

M = 1 << 20
# The grid, the block and the arguments. A slice is how it is filled, its type, its number of
# words, and how many of them make an item.
Slice = tuple[str, str, int, int]
IN: Slice = "random", "f32", M, 1
OUT: Slice = "zeros", "f32", M, 1
ROW: Slice = "random", "f32", 4096, 1
LAUNCHES: dict[str, tuple[str, str, list[Slice | str]]] = {
    "saxpy": ("4096", "256", ["f32=0.5", IN, OUT]),
    "reduction": ("256", "256", [IN, ("zeros", "f32", 256, 1)]),
    "scan": ("128", "256", [("iota", "u32", M, 4), ("zeros", "u32", M, 4), "u32=2048"]),
    "transpose": ("32,32", "32,8", [IN, OUT, "u64=1024"]),
    "histogram": ("64", "256", [("iota", "u32", M, 1), ("zeros", "u32", 256, 1)]),
    "stencil": ("16,256", "64,4", [IN, OUT, "u32=1024"]),
    "softmax": ("256", "256", [IN, OUT, "u64=4096"]),
    "layer_norm": ("256", "256", [IN, ROW, ROW, OUT]),
    "nbody": ("8", "256", [("random", "f32", 8192, 4), ("zeros", "f32", 6144, 3)]),
    "sgemm": ("2,2", "256", [*[("random", "f32", 65536, 4)] * 3, "u64=256"]),
    "raycast": ("16,16", "16,16", [("zeros", "u32", 256, 8), OUT, "u32=256"]),
}


def spell(arg: Slice | str, ptx: bool) -> list[str]:
    """In PTX a slice is a pointer and a length."""
    if isinstance(arg, str):
        return [f"--arg={arg}"]
    fill, element, words, group = arg
    return [f"--arg={fill}={element},{words}", *[f"--arg=u64={words // group}"] * ptx]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", default=HERE.parents[1] / "build", help="ox's build folder")
    parser.add_argument("kernels", nargs="*", default=LAUNCHES, help="the default is all")
    options = parser.parse_args()
    tools = Path(options.build, "bin")

    def time(name: str, code: Path, *flags: str) -> float:
        grid, block, args = LAUNCHES[name]
        command = [str(tools / "ox-run"), str(code), "--device=cpu", "--threads=1", "--bench"]
        command += ["--quiet", f"--grid={grid}", f"--block={block}", *flags]
        return milliseconds(command + [w for a in args for w in spell(a, code.suffix == ".ptx")])

    print("| Kernel | From IR, ms | LLVM's PTX | The direct back end's PTX | IR with `--check` |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.kernels:
            source, ptx = HERE.parent / f"kernels/mir/{name}.oxir", Path(folder, "k.ptx")
            base, times = time(name, source), []
            for backend in "llvm", "direct":
                flags = ["--to-ptx", "--arch=sm_90", f"--backend={backend}"]
                subprocess.run([tools / "ox-translate", *flags, source, "-o", ptx], check=True)
                times.append(time(name, ptx))
            ratios = [f"{each / base:.2f}" for each in [*times, time(name, source, "--check")]]
            print(f"| `{name}` | {base:.2f} |", " | ".join(ratios), "|", flush=True)


if __name__ == "__main__":
    main()
