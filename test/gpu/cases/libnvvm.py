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


def module(mode):
    return run(sys.executable, INPUTS / "operations.py", mode)


@case(text=lambda: module("gpu").decode(), backends=["nvvm"], cpu=False, no_ptx=[r"\.extern"])
def operations(rng):
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=module("host"))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "host"
        run("clang-22", "-w", INPUTS / "bf16.c", "-x", "ir", "-", "-lm", "-o", program, stdin=ir)
        expected = np.frombuffer(run(program), np.uint64)
    yield Launch("all", grid=PAIRS, args=[Out(expected)])
