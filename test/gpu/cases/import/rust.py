"""The Rust example, compiled by stock rustc and imported."""

import os
import shutil
from pathlib import Path

import numpy as np
from suite import Launch, Out, case

EXAMPLE = Path(__file__).resolve().parents[4] / "examples" / "rust"
CACHE = Path(shutil.which("ox-translate") or ".").parent.parent / "test-output" / "rust-core"
# The test packages bring Debian's compiler with its sources.
RUSTC = os.environ.get("RUSTC", "/usr/bin/rustc")


def imported(flags):
    script = f'{EXAMPLE}/compile.sh {flags} "$0" | ox-translate --import-llvm'
    settings = [f"RUSTC={RUSTC}", f"OX_RUST_CACHE={CACHE}"]
    return ["env", *settings, "bash", "-o", "pipefail", "-c", script]


def launches(rng):
    rows, width, threshold = 300, 5, np.float32(10)
    samples = rng.integers(0, 16, (rows, width)).astype(np.float32)
    kept = np.where(samples > threshold, samples, np.float32(0))
    count = (kept > 0).sum(1)
    assert {0, 1, 2} <= set(count)
    scores = np.where(count == 0, -1, (kept * kept).sum(1) / np.maximum(kept.max(1), 1))

    def arguments(given):
        out = Out(scores.astype(np.float32))
        lengths = np.uint64(given.size), np.uint64(rows), np.uint64(width)
        return [given, lengths[0], out, *lengths[1:], threshold]

    yield Launch("score", grid=3, block=128, args=arguments(samples))
    yield Launch(
        "score", grid=3, block=128, args=arguments(samples[:-1]), fails="trap|illegal|fail"
    )


@case(EXAMPLE / "kernel.rs", command=imported(""), ptx=[r"trap;"], no_ptx=[r"\.extern \.func"])
def optimised(rng):
    yield from launches(rng)


@case(EXAMPLE / "kernel.rs", command=imported("-g"))
def with_debug_info(rng):
    yield from launches(rng)
