#!/usr/bin/env python3
"""Times kernels of CUB, Thrust, cuRAND and CUTLASS, compiled by clang and ox, beside nvcc's."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

HERE = Path(__file__).resolve().parent
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def build(source: Path, folder: Path, ox: Path, backends: list[str]) -> None:
    """Makes NAME.COMPILER.so for nvcc and for each back end: the whole program, host code too."""

    def run(*words: str | Path) -> None:
        subprocess.run(words, check=True, cwd=folder)

    name = source.stem
    common: list[str | Path] = [source, "-O3", "-std=c++17", "-DNDEBUG", "-w"]
    uses_cutlass = "<cutlass/" in source.read_text()
    if uses_cutlass:
        headers = distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")
        common.append(f"-I{headers}")
    nvcc = ["-arch=sm_90", "-shared", "-cudart=shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
    run(CUDA / "bin/nvcc", *nvcc, *common, "-o", f"{name}.nvcc.so")
    clang = ["clang++-22", "--cuda-gpu-arch=sm_90", f"--cuda-path={CUDA}", f"-I{CUDA}/include/cccl"]
    if uses_cutlass:  # it asks nvcc's version whether there are tensor cores
        clang += ["-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"]
    run(*clang, *common, "--cuda-device-only", "-S", "-emit-llvm", "-o", f"{name}.ll")
    ways = {backend: [f"--backend={backend}"] for backend in backends}
    if " seq_cst" in (folder / f"{name}.ll").read_text():
        ways |= {f"{way}-relaxed": [*flags, "--relaxed-atomics"] for way, flags in ways.items()}
    for way, flags in ways.items():
        stem = f"{name}.{way}"
        options = ["--to-cubin", "--arch=sm_90", *flags]
        run(ox / "bin/ox-translate", *options, f"{name}.ll", "-o", f"{stem}.cubin")
        image = f"--image3=kind=elf,sm=90,file={stem}.cubin"
        run(CUDA / "bin/fatbinary", f"--create={stem}.fatbin", image)
        host = ["--cuda-host-only", "-c", "-fPIC", "-fvisibility=hidden", "-o", f"{stem}.o"]
        embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", f"{stem}.fatbin"]
        run(*clang, *common, *host, *embed)
        run("g++", "-shared", f"{stem}.o", f"-L{CUDA}/lib64", "-lcudart", "-o", f"{stem}.so")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="only the programs that match")
    add("--build", type=Path, default=HERE.parents[1] / "build", help="ox's build folder")
    add("--backends", default="llvm", help="default: %(default)s")
    add("--export", type=Path, metavar="DIR", help="only compile; run DIR/calls.py elsewhere")
    options = parser.parse_args()
    folder = (options.export or options.build / "bench-libraries").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for script in ("calls.py", "measure.py", "workloads.py", "driver.py"):
        shutil.copy(HERE / script, folder)
    sources = [s for s in HERE.glob("libraries/*.cu") if re.search(options.pattern, s.stem)]
    settings = folder, options.build.resolve(), options.backends.split(",")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source: build(source, *settings), sources))
    if options.export:
        return 0
    return subprocess.call([sys.executable, folder / "calls.py", options.pattern])


if __name__ == "__main__":
    sys.exit(main())
