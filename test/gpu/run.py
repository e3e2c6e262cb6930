#!/usr/bin/env python3
"""Runs a built GPU suite and checks every value. Needs only Python's standard library."""

import argparse
import ctypes
import json
import math
import os
import re
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DONE = b"ox-run: done\n"
Record = dict[str, Any]


@dataclass
class Job:
    """The launches of one case from one compiled form."""

    name: str
    command: list[str]
    launches: list[Record]


def gpu_capability() -> int:
    """The first GPU's compute capability times ten, or 0 if there is no GPU."""
    major_attribute, minor_attribute = 75, 76
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    major, minor = ctypes.c_int(), ctypes.c_int()
    if cuda.cuInit(0) == 0:
        cuda.cuDeviceGetAttribute(ctypes.byref(major), major_attribute, 0)
        cuda.cuDeviceGetAttribute(ctypes.byref(minor), minor_attribute, 0)
    return major.value * 10 + minor.value


def can_run(image: Record, capability: int) -> bool:
    arch = image["arch"]
    number = int(arch[3:].rstrip("af"))
    if arch.endswith("a"):
        return number == capability
    if arch.endswith("f") or image["file"].endswith(".cubin"):
        return number <= capability and number // 10 == capability // 10
    return number <= capability


def payload(path: Path) -> bytes:
    """The data of a .npy file. Its header ends with the first newline after the fixed part."""
    raw = path.read_bytes()
    return raw[raw.index(b"\n", 12) + 1 :]


def elements(data: bytes, code: str) -> list[Any]:
    return list(struct.unpack(f"{len(data) // struct.calcsize(code)}{code}", data))


def agrees(got: float, want: float, output: Record) -> bool:
    if math.isnan(want):
        return math.isnan(got)
    if math.isinf(want) or not (output["rtol"] or output["atol"]):
        return got == want and math.copysign(1, got) == math.copysign(1, want)
    return bool(abs(got - want) <= output["atol"] + output["rtol"] * abs(want))


def compare(result: Path, output: Record) -> str | None:
    """Says how a result differs from what was expected, if it does."""
    got_bytes, want_bytes = payload(result), payload(HERE / output["expected"])
    if got_bytes == want_bytes:
        return None
    if len(got_bytes) != len(want_bytes):
        return f"{len(got_bytes)} bytes, expected {len(want_bytes)}"
    got, want = elements(got_bytes, output["format"]), elements(want_bytes, output["format"])
    places = list(range(len(want)))
    if output["mask"]:
        mask = payload(HERE / output["mask"])
        places = [i for i in places if mask[i * len(mask) // len(want)]]
        got, want = [got[i] for i in places], [want[i] for i in places]
    if output["sort"]:
        got, want = sorted(got), sorted(want)
    wrong = [k for k in range(len(places)) if not agrees(got[k], want[k], output)]
    first = "; ".join(f"[{places[k]}] is {got[k]}, expected {want[k]}" for k in wrong[:6])
    return f"{len(wrong)} of {len(places)} values differ: {first}" if wrong else None


def launch_words(launch: Record, stem: Path) -> list[str]:
    """The ox-run arguments of a launch. Argument N is left in the file `stem`.N.npy."""
    words = [f"--kernel={launch['kernel']}", "--quiet", *launch["options"]]
    for position, arg in enumerate(launch["args"]):
        if isinstance(arg, str):
            words += ["--arg", arg]
        else:
            copy = shutil.copyfile(HERE / arg["initial"], f"{stem}.{position}.npy")
            words += ["--arg", arg["spelling"].replace("FILE", copy)]
    return words


def judge(launch: Record, stem: Path, status: int, printed: str) -> list[str]:
    """What is wrong with a finished launch."""
    if status != int(launch["fails"] is not None):
        return [f"exit status {status}\n{printed}"]
    patterns = [launch[key] for key in ("stdout", "fails") if launch[key] is not None]
    faults = [f"no /{p}/ in:\n{printed}" for p in patterns if not re.search(p, printed)]
    for position, arg in enumerate(launch["args"]):
        if status == 0 and not isinstance(arg, str):
            difference = compare(Path(f"{stem}.{position}.npy"), arg)
            faults += [f"argument {position}: {difference}"] if difference else []
    return faults


class Launcher(threading.local):
    """Each thread's `ox-run --batch`. A failed launch ends it, and the next starts another."""

    process: "subprocess.Popen[bytes] | None" = None

    def launch(self, words: list[str], timeout: float) -> tuple[int, str]:
        """Returns the launch's exit status and what it printed."""
        process = self.process = self.process or subprocess.Popen(
            [HERE / "bin" / "ox-run", "--batch"],
            cwd=HERE,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        assert process.stdin and process.stdout
        process.stdin.write("\t".join(words).encode() + b"\n")
        printed, deadline = b"", time.monotonic() + timeout
        while not printed.endswith(DONE):
            if not select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                printed += f"no result after {timeout} s".encode()
                process.kill()
            more = process.stdout.read(1 << 16)
            if not more:
                self.process = None
                return process.wait(), printed.decode(errors="replace")
            printed += more
        return 0, printed[: -len(DONE)].decode(errors="replace")


def run_job(job: Job, launcher: Launcher, timeout: float) -> bool:
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, launch in enumerate(job.launches):
            stem = Path(scratch) / str(number)
            status, printed = launcher.launch(job.command + launch_words(launch, stem), timeout)
            where = f"  launch {number} of {launch['kernel']}: "
            faults += [where + fault for fault in judge(launch, stem, status, printed)]
    print(
        "\n".join([f"{'FAIL' if faults else 'pass'} {job.name}", *faults, ""]), end="", flush=True
    )
    return not faults


def plan(cases: list[Record], capability: int, options: argparse.Namespace) -> list[Job]:
    jobs = []
    common = [flag for flag in ("--check", "--specialise") if getattr(options, flag[2:])]
    for case in cases:
        # A variant is compiled from IR, so with --specialise a GPU gets that too.
        varies = options.specialise and any(can_run(i, capability) for i in case["images"])
        if case["cpu"] and (varies or not capability):
            device = "gpu" if capability else "cpu"
            module = [f"modules/{case['cpu']['file']}", f"--device={device}", *case["cpu"]["flags"]]
            jobs.append(Job(f"{case['name']} ({device})", common + module, case["launches"]))
        for image in (i for i in case["images"] if i["backend"] in options.backends.split(",")):
            name, file = f"{case['name']} ({image['backend']})", f"modules/{image['file']}"
            if capability and can_run(image, capability):
                jobs.append(Job(name, [*common, file, "--device=gpu"], case["launches"]))
            elif capability:
                print(f"skip {name}: built for {image['arch']}")
            elif case["cpu"] and file.endswith(".ptx"):
                jobs.append(Job(name, [*common, file, "--device=cpu"], case["launches"]))
    return jobs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the cases that match")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--backends", default="llvm,nvvm,direct", help="default: %(default)s")
    parser.add_argument("--check", action="store_true", help="launch with ox-run --check")
    parser.add_argument("--specialise", action="store_true", help="launch with that flag too")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each launch")
    parser.add_argument("-j", "--jobs", type=int, default=min(os.cpu_count() or 1, 6))
    options = parser.parse_args()
    capability = 0 if options.device == "cpu" else gpu_capability()
    if options.device == "gpu" and not capability:
        sys.exit("error: found no GPU")
    manifest = json.loads((HERE / "manifest.json").read_text())
    cases = [case for case in manifest if re.search(options.pattern, case["name"])]
    if not cases:
        sys.exit("error: no case to run")
    start, launcher = time.monotonic(), Launcher()
    jobs = plan(cases, capability, options)
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(lambda job: run_job(job, launcher, options.timeout), jobs))
    launches = sum(len(job.launches) for job in jobs)
    device = f"an sm_{capability} GPU" if capability else "the CPU executor"
    seconds = time.monotonic() - start
    print(f"{passed} of {len(jobs)} passed ({launches} launches on {device}, {seconds:.1f} s)")
    return int(passed < len(jobs))


if __name__ == "__main__":
    sys.exit(main())
