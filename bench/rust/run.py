#!/usr/bin/env python3
"""Times the Rust kernels beside nvcc's and cuBLAS, or a rebuild. See docs/rust-performance.md."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
TWINS = HERE.parent / "kernels"
ARCH = "sm_90a"


def export(folder: Path) -> str:
    """Makes each NAME.rust.cubin and NAME.nvcc.cubin, and gives a pattern for their names."""
    folder.mkdir(parents=True, exist_ok=True)
    for script in ("measure.py", "workloads.py", "driver.py"):
        shutil.copy(TWINS / script, folder)
    twins = sorted(TWINS.glob("cuda/*.cu"))
    names = [*(twin.stem for twin in twins), "gemm_bf16"]
    inspect = ["cargo", "ox", "inspect", "-q", "--release", "--example=kernels", f"--arch={ARCH}"]
    for name in names:
        options = ["--emit=cubin", f"--kernel={name}", "-o", f"{folder}/{name}.rust.cubin"]
        subprocess.run([*inspect, *options], cwd=HERE, check=True)
    for twin in twins:
        cubin = folder / f"{twin.stem}.nvcc.cubin"
        subprocess.run(["nvcc", "-O3", f"-arch={ARCH}", "-cubin", twin, "-o", cubin], check=True)
    return "|".join(names)


def time_rebuilds(rounds: int) -> None:
    """Edits the kernel of `cargo ox new` and of its twin by turns, and builds each."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch) / "demo"
        subprocess.run(["cargo", "ox", "new", "-q", project], check=True)
        twin = Path(shutil.copy(HERE / "demo.cu", project))
        nvcc = ["nvcc", "-arch=sm_80", "demo.cu", "-o", "twin"]
        builds = {
            "cargo ox build": (project / "src/main.rs", ["cargo", "ox", "build", "-q"]),
            "cargo ox build --release": (
                project / "src/main.rs",
                ["cargo", "ox", "build", "-q", "--release"],
            ),
            "nvcc": (twin, nvcc),
            "nvcc -O3": (twin, [*nvcc, "-O3"]),
        }
        for name, (source, command) in builds.items():
            text, seconds = source.read_text(), []
            for turn in range(rounds + 1):
                source.write_text(text.replace(" = a[i", f" = {turn}.5 * a[i", 1))
                start = time.perf_counter()
                subprocess.run(command, cwd=project, check=True)
                seconds.append(time.perf_counter() - start)
            source.write_text(text)
            print(f"| `{name}` | {median(seconds[1:]):.2f} s |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--export", type=Path, metavar="DIR", help="only compile; run DIR/measure.py elsewhere")
    add("--rebuilds", type=int, metavar="N", help="time N rebuilds after an edit to a kernel")
    options = parser.parse_args()
    os.environ["PATH"] += os.pathsep + "/usr/local/cuda/bin"
    if options.rebuilds:
        time_rebuilds(options.rebuilds)
        return 0
    folder = (options.export or HERE / "target/cubins").resolve()
    pattern = export(folder)
    if options.export:
        print(f"python3 {folder}/measure.py '{pattern}'")
        return 0
    return subprocess.call([sys.executable, folder / "measure.py", pattern])


if __name__ == "__main__":
    sys.exit(main())
