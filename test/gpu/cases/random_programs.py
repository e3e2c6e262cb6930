"""Random programs as kernels, against rustc. OX_RANDOM_KERNELS says how many (default 10)."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from suite import ROOT, Case, Launch, Out

sys.path.insert(0, str(ROOT / "test/random"))
from twins import programs, rustc

COUNT = int(os.environ.get("OX_RANDOM_KERNELS", "10"))
PER_MODULE = 25


def batch_case(seeds):
    batch = programs.generate(seeds)

    def launches(_rng):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "twins.rs"
            source.write_text(batch.rust)
            rows = [line.split()[1:] for line in rustc.run_rust(source).splitlines()]
        args = [np.array(programs.INPUTS, np.uint64), Out(np.array(rows, np.uint64))]
        yield Launch("programs", grid=len(seeds), block=len(programs.INPUTS), args=args)

    return Case(launches, text=batch.with_kernel, flags=["--fmad=false"])


for first in range(0, COUNT, PER_MODULE):
    globals()[f"from_{first}"] = batch_case(range(first, min(first + PER_MODULE, COUNT)))
