#!/usr/bin/env python3
"""Times ox's kernels beside nvcc's, a copy and cuBLAS. See docs/kernel-performance.md."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ARCH = "sm_90a"
SOURCES = [*HERE.glob("mir/*.oxir"), ROOT / "examples/gemm_bf16.oxir"]


def compile_commands(build: Path, folder: Path, backends: list[str]) -> list[list[str | Path]]:
    """Each makes a file NAME.COMPILER.cubin."""
    commands: list[list[str | Path]] = []
    for source in SOURCES:
        for backend in backends:
            options = ["--to-cubin", f"--arch={ARCH}", f"--backend={backend}"]
            cubin = folder / f"{source.stem}.{backend}.cubin"
            commands.append([build / "bin/ox-translate", *options, source, "-o", cubin])
    for source in HERE.glob("cuda/*.cu"):
        cubin = folder / f"{source.stem}.nvcc.cubin"
        commands.append(["nvcc", "-O3", f"-arch={ARCH}", "-cubin", source, "-o", cubin])
    return commands


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="only the kernels that match")
    add("--build", type=Path, default=ROOT / "build", help="ox's build folder")
    add("--backends", default="llvm,nvvm,direct", help="default: %(default)s")
    add("--specialise", action="store_true", help="also time launches that compile a variant")
    add("--export", type=Path, metavar="DIR", help="only compile; run DIR/measure.py elsewhere")
    options = parser.parse_args()
    os.environ["PATH"] += os.pathsep + "/usr/local/cuda/bin"
    folder = options.export or options.build / "bench-kernels"
    folder.mkdir(parents=True, exist_ok=True)
    files = [HERE / script for script in ("measure.py", "workloads.py", "driver.py")]
    (folder / "libox.so").unlink(missing_ok=True)
    for file in files + [*SOURCES, options.build / "lib/libox.so"] * options.specialise:
        shutil.copy(file, folder)
    commands = compile_commands(options.build, folder, options.backends.split(","))
    commands = [each for each in commands if re.search(options.pattern, Path(each[-1]).name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if any(list(pool.map(subprocess.call, commands))):
            return 1
    if options.export:
        return 0
    return subprocess.call([sys.executable, folder / "measure.py", options.pattern])


if __name__ == "__main__":
    sys.exit(main())
