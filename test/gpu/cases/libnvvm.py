"""What the writer makes of the operations that libNVVM lacks, against LLVM's code for the host."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from suite import ROOT, Launch, Out, case

INPUTS = ROOT / "test/llvmir/Inputs"
PAIRS = 24 * 24


def run(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def module(*modes):
    return run(sys.executable, INPUTS / "operations.py", *modes)


def launch(*modes):
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=module("host", *modes))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "host"
        run("clang-22", "-w", INPUTS / "bf16.c", "-x", "ir", "-", "-lm", "-o", program, stdin=ir)
        expected = np.frombuffer(run(program), np.uint64)
    return Launch("all", grid=PAIRS, args=[Out(expected)])


@case(text=lambda: module("gpu").decode(), backends=["nvvm"], cpu=False, no_ptx=[r"\.extern"])
def operations(_rng):
    yield launch()


@case(text=lambda: module("gpu", "atomics").decode(), backends=["llvm"], cpu=False)
def atomics_through_llvm(_rng):
    yield launch("atomics")
