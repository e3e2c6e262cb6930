#!/usr/bin/env python3
"""Compiles random programs with ox and their twins with rustc, and compares the results."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from twins import programs, rustc

ROOT = Path(__file__).resolve().parents[2]
PIPELINES = ["", "--mem2reg", "--unroll", "--mem2reg --unroll"]
TIMEOUT = 600


def c_main(names: list[str]) -> str:
    """Prints what the Rust program prints."""
    return f"""#include <stdio.h>
typedef unsigned long long Program(unsigned long long);
Program {", ".join(names)};
static void run(const char *name, Program *program) {{
  static const unsigned long long inputs[] = {{{", ".join(f"{n}u" for n in programs.INPUTS)}}};
  printf("%s", name);
  for (int i = 0; i < {len(programs.INPUTS)}; i++) printf(" %llu", program(inputs[i]));
  puts("");
  fflush(stdout);
}}
int main(void) {{ {" ".join(f'run("{name}", {name});' for name in names)} }}
"""


def expected_results(source: Path, cache: Path | None) -> str:
    if not cache:
        return rustc.run_rust(source)
    entry = cache / hashlib.sha256(source.read_bytes()).hexdigest()
    if not entry.exists():
        cache.mkdir(parents=True, exist_ok=True)
        entry.write_text(rustc.run_rust(source))
    return entry.read_text()


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=False)


def check_pipeline(stem: Path, passes: str, want: str, options: argparse.Namespace) -> list[str]:
    """Compiles and runs the batch beside `stem`. Returns what went wrong."""
    folder, tools = stem.parent, options.build / "bin"
    lowered, text, program = (stem.with_suffix(end) for end in (".oxir", ".ll", ".exe"))
    clang = ["clang-22", f"-O{options.opt}", "-w", "-ffp-contract=off"]
    steps: list[list[str | Path]] = [
        [tools / "ox-opt", *passes.split(), "--lower-to-llvm", folder / "in.oxir", "-o", lowered],
        [tools / "ox-translate", "--to-llvmir", lowered, "-o", text],
        [*clang, text, folder / "main.c", "-lm", "-o", program],
    ]
    for step in steps:
        done = run(*step)
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if "warning:" not in line]
            shown = [line for line in errors if "error" in line][:4] or errors[-10:]
            return [f"{Path(step[0]).name} ended with status {done.returncode}", *shown]
    done = run(program)
    got, wanted = done.stdout.splitlines(), want.splitlines()
    faults = [f"{b.split()[0]} differs" for a, b in zip(got, wanted, strict=False) if a != b]
    if len(got) < len(wanted):
        faults.append(f"{wanted[len(got)].split()[0]} ended with status {done.returncode}")
    return faults


def check_batch(seeds: range, options: argparse.Namespace) -> bool:
    """Keeps the batch's files only if it fails."""
    folder = Path(tempfile.mkdtemp(prefix=f"ox-random-{seeds.start}-"))
    batch = programs.generate(seeds, options.size)
    (folder / "in.oxir").write_text(batch.ir)
    (folder / "in.rs").write_text(batch.rust)
    (folder / "main.c").write_text(c_main(batch.names))
    want = expected_results(folder / "in.rs", options.cache)
    agreed = True
    for number, passes in enumerate(options.passes or PIPELINES):
        stem = folder / f"pipeline{number}"
        try:
            faults = check_pipeline(stem, passes, want, options)
        except subprocess.TimeoutExpired as timeout:
            faults = [str(timeout)]
        if faults:
            print("\n  ".join([f"FAIL with passes '{passes}', see {stem}.*", *faults]), flush=True)
            agreed = False
    if agreed:
        shutil.rmtree(folder)
    return agreed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the first seed")
    add("--count", type=int, default=100, help="how many programs")
    add("--size", type=int, default=programs.DEFAULT_SIZE, help="statements in each")
    add("--passes", action="append", help="as in --passes='--mem2reg --cse'; may be repeated")
    add("--opt", default="0", help="clang's optimisation level for ox's output")
    add("--emit", choices=["oxir", "rust", "kernel"], help="print the programs and stop")
    add("--cache", type=Path, help="a folder that keeps rustc's results between runs")
    add("--build", type=Path, default=ROOT / "build", help="ox's build folder")
    add("--batch", type=int, default=100, help="programs in each run of a compiler")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    seeds = range(options.first, options.first + options.count)
    if options.emit:
        batch = programs.generate(seeds, options.size)
        print({"oxir": batch.ir, "rust": batch.rust, "kernel": batch.with_kernel()}[options.emit])
        return 0
    batches = [seeds[at : at + options.batch] for at in range(0, len(seeds), options.batch)]
    with ProcessPoolExecutor(options.jobs) as pool:
        failed = list(pool.map(partial(check_batch, options=options), batches)).count(False)
    if failed:
        print(f"{failed} of {len(batches)} batches failed")
    else:
        pipelines = len(options.passes or PIPELINES)
        print(f"{len(seeds)} programs agree with rustc through {pipelines} pipelines")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
