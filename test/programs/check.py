#!/usr/bin/env python3
"""Takes C or C++ programs through ox and compares their output with clang's own build.

    check.py --work DIR --passes='--mem2reg --cse' --cflags='-O2 -g' program.c ...

The route is clang, `mlir-translate --import-llvm` (or ox's importer, with --direct), ox-opt,
`ox-translate --to-llvmir`, and clang again. What the other tools make is kept in DIR under a hash
of its input, so tests that share a DIR share that work.
"""

import argparse
import fcntl
import hashlib
import shlex
import subprocess
import sys
from pathlib import Path


def run(*command: str | Path, stdin: bytes | None = None) -> bytes:
    """Returns a command's output, and ends the check if the command fails."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False, timeout=600)
    if done.returncode:
        sys.stderr.buffer.write(done.stderr[-4000:])
        sys.exit(f"status {done.returncode} from: {shlex.join(map(str, command))}")
    return done.stdout


def cached(work: Path, source: Path, suffix: str, *command: str) -> Path:
    """Runs `command source -o result`, unless that has been done for the same text."""
    digest = hashlib.sha256(repr(command).encode() + source.read_bytes()).hexdigest()[:12]
    result = work / f"{source.name.split('.')[0]}.{digest}{suffix}"
    with Path(f"{result}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            partial = result.with_suffix(".partial")
            run(*command, source, "-o", partial)
            partial.rename(result)
    return result


def output_of(work: Path, ir: Path, level: str) -> bytes:
    """Builds a program from LLVM IR and runs it."""
    libraries = ("-Wl,--no-as-needed", "-lm", "-latomic", "-pthread")
    return run(cached(work, ir, ".exe", "clang++-22", level, "-w", *libraries))


def require(condition: bool, message: str) -> None:
    if not condition:
        sys.exit(message)


def check_text(work: Path, module: Path) -> None:
    """MLIR reads both our forms and we read both of its, and printing is a fixed point."""
    ours = run("ox-opt", module)
    require(run("ox-opt", stdin=ours) == ours, f"{module}: printing is not a fixed point")
    generic = run("ox-opt", "--print-generic", module)
    require(run("ox-opt", stdin=generic) == ours, f"{module}: the generic form loses something")
    plain = ("ox-opt", "--print-generic")
    theirs = run("mlir-opt-22", stdin=generic)
    theirs_generic = run("mlir-opt-22", "--mlir-print-op-generic", stdin=ours)
    require(
        run(*plain, stdin=theirs) == run(*plain, stdin=theirs_generic),
        f"{module}: MLIR reads our two forms differently, or we read its two differently",
    )
    reference = cached(work, module, ".generic.oxir", "mlir-opt-22", "--mlir-print-op-generic")
    require(theirs_generic == reference.read_bytes(), f"{module}: our text changed the module")


def check_slots(work: Path, module: Path) -> None:
    """mem2reg leaves no more slots than MLIR's does."""
    slot = b"= llvm.alloca "
    ours = run("ox-opt", "--mem2reg", module).count(slot)
    theirs = cached(work, module, ".ssa.oxir", "mlir-opt-22", "--mem2reg").read_bytes().count(slot)
    print(f"{module.name}: {ours} slots left; MLIR leaves {theirs}")
    require(ours <= theirs, "mem2reg left too many slots")


def check(source: Path, options: argparse.Namespace) -> None:
    work: Path = options.work
    clang = ("clang-22", "-w", "-fno-exceptions", "-S", "-emit-llvm")
    unoptimised = ("-O0", "-Xclang", "-disable-O0-optnone")
    flags = shlex.split(options.cflags)
    ir = cached(work, source, ".ll", *clang, *(flags or unoptimised))
    expected = output_of(work, cached(work, source, ".ll", *clang, *unoptimised), "-O0")
    require(bool(expected), f"{source} prints nothing")

    name = hashlib.sha256(repr(options).encode()).hexdigest()[:12]
    optimised, exported = (work / f"{source.stem}.{name}.out{kind}" for kind in (".oxir", ".ll"))
    if options.direct:
        module = work / f"{source.stem}.{name}.in.oxir"
        run("ox-translate", "--import-llvm", ir, "-o", module)
    else:
        locations = ["--mlir-print-debuginfo"] if "-g" in flags else []
        module = cached(work, ir, ".oxir", "mlir-translate-22", "--import-llvm", *locations)
    run("ox-opt", *shlex.split(options.passes), module, "-o", optimised)
    run("ox-translate", "--to-llvmir", optimised, "-o", exported)
    # LLVM only warns about faulty debug info, and then drops it.
    verdict = subprocess.run(
        ["llvm-as-22", "-disable-output", exported], capture_output=True, check=False
    )
    require(not verdict.returncode and not verdict.stderr, verdict.stderr[:4000].decode())
    if "-g" in flags:
        require("DILocation(" in exported.read_text(), f"{exported} has lost its debug info")

    actual = output_of(work, exported, options.final)
    for got, wanted in zip(actual.splitlines(), expected.splitlines(), strict=False):
        require(got == wanted, f"{exported} printed {got!r}, not {wanted!r}")
    require(actual == expected, f"{exported} printed too much or too little")
    print(f"{source.name}: {len(expected.splitlines())} lines agree")
    if options.text:
        check_text(work, optimised)
    if options.slots:
        check_slots(work, module)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="the folder for all files made")
    parser.add_argument("--passes", default="--mem2reg", help="ox-opt's options")
    parser.add_argument("--cflags", default="", help="how clang makes the input; by default -O0")
    parser.add_argument("--final", default="-O0", help="how clang optimises our output")
    parser.add_argument("--direct", action="store_true", help="import with ox-translate")
    parser.add_argument("--text", action="store_true", help="exchange the text with MLIR too")
    parser.add_argument("--slots", action="store_true", help="compare mem2reg with MLIR's too")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for source in options.sources:
        check(source, options)


if __name__ == "__main__":
    main()
