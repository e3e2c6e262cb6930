"""Prints pipelines, one a line: each pass alone, then COUNT seeded random orders of them all."""

import random
import sys

PASSES = [
    "sroa",
    "mem2reg",
    "canonicalize",
    "cse",
    "dce",
    "sccp",
    "licm",
    "inline",
    "symbol-dce",
    "unroll",
]

seed, count = map(int, sys.argv[1:])
rng = random.Random(seed)
for name in PASSES:
    print(f"--{name}")
for _ in range(count):
    print(*(f"--{name}" for name in rng.choices(PASSES, k=4) + rng.sample(PASSES, len(PASSES))))
