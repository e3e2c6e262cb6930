"""Running and timing whole processes."""

import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def pipeline(*commands: Command) -> Callable[[], object]:
    """A job that runs the commands as a shell's pipeline would, and drops the output."""

    def job() -> None:
        running: list[subprocess.Popen[bytes]] = []
        for i, command in enumerate(commands, 1):
            source = running[-1].stdout if running else None
            sink = subprocess.DEVNULL if i == len(commands) else subprocess.PIPE
            running.append(subprocess.Popen(command, stdin=source, stdout=sink))
            if source:
                source.close()
        for process in running:
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, process.args)

    return job


def peak_megabytes(command: Command) -> float:
    # A child of this process would start with this process's peak.
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command],
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return int(done.stderr.split()[-1]) / 1024


def million_instructions(opt: Path, step: str, module: Path) -> float:
    """What ox-opt spends on parsing, verifying, printing or one pass, as Valgrind counts it."""
    # The tool reads its clock before each of these, which ends a part of the profile.
    parts = ["start", "parse", "verify", "passes", "print"]
    part, flags = (step, []) if step in parts else ("passes", [f"--{step}"])
    with tempfile.TemporaryDirectory() as folder:
        counter = ["valgrind", "-q", "--tool=callgrind", "--dump-before=tool_clock"]
        counter.append(f"--callgrind-out-file={folder}/part")
        output(*counter, opt, "--threads=1", "--verify-each=false", *flags, module)
        profile = Path(f"{folder}/part.{parts.index(part) + 1}").read_text()
    return int(re.findall(r"^totals: (\d+)", profile, re.MULTILINE)[0]) / 1e6


@dataclass
class Timer:
    rounds: int

    def race(self, *jobs: Callable[[], object], scale: int = 1) -> list[float]:
        """Each job's median in milliseconds. They take turns, after a round that is not counted."""
        samples: list[list[float]] = [[] for _ in jobs]
        for _ in range(1 + self.rounds * scale):
            for job, times in zip(jobs, samples, strict=True):
                start = time.perf_counter()
                job()
                times.append((time.perf_counter() - start) * 1e3)
        return [statistics.median(times[1:]) for times in samples]

    def steps(self, *command: str | Path) -> dict[str, float]:
        """The median of each line that a tool prints for --timing, on one thread."""
        samples: dict[str, list[float]] = {}
        for _ in range(self.rounds):
            done = subprocess.run(
                [*command, "--timing", "--threads=1"],
                check=True,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            for line in done.stderr.splitlines():
                number, _, step = line.strip().partition("  ")
                if number[:1].isdigit():
                    samples.setdefault(step.strip().split(",")[0], []).append(float(number))
        return {step: statistics.median(times) for step, times in samples.items()}
