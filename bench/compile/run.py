#!/usr/bin/env python3
"""Times ox beside MLIR 22 and NVRTC, and prints the tables of docs/performance.md."""

import argparse
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import chart
import modules
import warm
from measure import Command, Timer, million_instructions, output, peak_megabytes, pipeline

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
KERNEL = ROOT / "examples/vecadd.oxir"
LLVM = Path("/usr/lib/llvm-22")
WORK = {
    "parse, verify, print": [],
    "mem2reg": ["--mem2reg"],
    "mem2reg, canonicalize, cse": ["--mem2reg", "--canonicalize", "--cse"],
}
# A step's input in `scaling`. The first pattern that fits gives the generator, and the passes
# that usually run before.
INPUTS = {
    "parse|verify|print|sroa|lower-to-llvm": (modules.mir, ""),
    "mem2reg": (modules.mir, "sroa"),
    "canonicalize|cse|(symbol-)?dce|sccp|licm|inline|unroll|keep-variables|hoist-checks"
    "|expand-collectives|prune-branches": (modules.mir, "sroa,mem2reg"),
    "free-locals|convert-nvvm-to-llvm": (modules.mir, "lower-to-llvm"),
    "raise-to-nvvm": (modules.mir, "lower-to-llvm,convert-nvvm-to-llvm"),
    "reconcile-unrealized-casts": (modules.standard, "convert-arith-to-llvm"),
    "convert-cf-to-llvm": (modules.standard, "convert-scf-to-cf"),
    ".*(to-llvm|to-cf|memref|gpu|expand-).*": (modules.standard, ""),
    ".*": (modules.mir, "sroa,mem2reg,lower-to-llvm"),
}
Row = list[str]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def versus(ours: float, theirs: float) -> Row:
    return [number(ours), number(theirs), f"**{theirs / ours:.1f}**"]


class Benchmark:
    """Each method in SECTIONS gives a table: its heading row, then the others."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build: Path = options.build.resolve()
        self.opt = self.build / "bin/ox-opt"
        self.translate = self.build / "bin/ox-translate"
        self.timer = Timer(options.rounds)
        self.folder = self.build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.ratios: dict[str, dict[str, float]] = {}
        self.made: set[Path] = set()

    def sized(self, count: int) -> int:
        return max(1, round(count * self.options.scale))

    def generated(self) -> Path:
        return modules.mir(self.folder, self.sized(1000), 8)

    def module(self, name: str) -> Path:
        if name in modules.REAL:
            return modules.real(name, self.folder)
        if name != "generated":
            return Path(name)
        return self.after("lower-to-llvm", self.generated())  # MLIR has no `mir`

    def after(self, passes: str, module: Path) -> Path:
        result = self.folder / f"{module.stem}.{passes}.oxir"
        if result not in self.made:
            output(self.opt, "--pass-pipeline", passes, module, "-o", result)
            self.made.add(result)
        return result

    def count_ops(self, module: Path) -> int:
        generic = output(self.opt, "--print-generic", module)
        return len(re.findall(r'^ *(%\S+ = )?"', generic, re.MULTILINE))

    def compare(self, ours: Command, theirs: Command) -> tuple[float, Row]:
        jobs = [ours, theirs]
        if not self.options.no_single:
            jobs += [[*ours, "--threads=1"], [*theirs, "--mlir-disable-threading"]]
        times = self.timer.race(*map(pipeline, jobs))
        single = versus(*times[2:]) if times[2:] else [""] * 3
        memory = versus(peak_megabytes(ours), peak_megabytes(theirs))
        return times[1] / times[0], versus(*times[:2]) + single + memory

    def tools(self) -> Iterator[Row]:
        """Whole modules beside mlir-opt and mlir-translate"""
        yield ["Module", "Work", "ox, ms", "MLIR, ms", "Ratio"] + [
            *("ox, 1 thread", "MLIR, 1 thread", "Ratio", "ox, MB", "MLIR, MB", "Ratio")
        ]
        for name in self.options.modules.split(","):
            module = self.module(name)
            title = f"{name}: {self.count_ops(module):,} ops, {module.stat().st_size / 1e6:.1f} MB"
            peer = ["mlir-opt-22", *modules.location_flags(name)]
            pairs: dict[str, tuple[Command, Command]] = {
                work: ([self.opt, *flags, module], [*peer, *flags, module])
                for work, flags in WORK.items()
            }
            pairs["export to LLVM IR"] = (
                [self.translate, "--to-llvmir", module],
                ["mlir-translate-22", "--mlir-to-llvmir", module],
            )
            for work, commands in pairs.items():
                if re.search(self.options.work, work):
                    ratio, cells = self.compare(*commands)
                    self.ratios.setdefault(work, {})[name] = ratio
                    yield [title, work, *cells]
                    title = ""

    def small(self) -> Iterator[Row]:
        """Start-up and one small kernel"""
        yield ["Work", "Peer", "ox, ms", "Peer, ms", "Ratio"]
        empty = self.folder / "empty.oxir"
        empty.write_text("module {}\n")
        jobs = pipeline([self.opt, empty]), pipeline(["mlir-opt-22", empty])
        yield ["An empty module", "`mlir-opt`", *versus(*self.timer.race(*jobs, scale=8))]

        # Both start from `llvm` and `nvvm` ops with their locals in memory.
        lowered = self.after("lower-to-llvm", KERNEL)
        target = ["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90", "-O3"]
        ours = pipeline(
            [self.opt, "--mem2reg", lowered], [self.translate, "--to-ptx", "--arch=sm_90"]
        )
        theirs = pipeline(
            ["mlir-opt-22", "--mem2reg", lowered],
            ["mlir-translate-22", "--mlir-to-llvmir"],
            ["opt-22", *target],
            ["llc-22", *target],
        )
        direct = pipeline([self.translate, "--to-ptx", "--arch=sm_90", "--backend=direct", lowered])
        through_llvm, directly, peer = self.timer.race(ours, direct, theirs, scale=4)
        chain = r"`mlir-opt \| mlir-translate \| opt -O3 \| llc`"
        yield ["`vecadd` to PTX from the shell", chain, *versus(through_llvm, peer)]
        yield ["The same with the direct back end", chain, *versus(directly, peer)]

        twin = (modules.INPUTS / "vecadd.cu").read_bytes()
        ours = warm.with_ox(self.build / "lib/libox.so", KERNEL.read_bytes())
        theirs = warm.with_nvrtc(modules.CUDA / "lib64/libnvrtc.so", twin)
        times = self.timer.race(ours, theirs, scale=8)
        yield ["`vecadd` to PTX in a warm process", "NVRTC", *versus(*times)]

    def direct(self) -> Iterator[Row]:
        """The benchmark's kernels from text to PTX in a warm process"""
        yield ["Kernel", "Direct, ms", "NVRTC, ms", "Ratio", "LLVM back end, ms", "Ratio"] + [
            *("Direct in a kept context, ms", "Ratio to NVRTC")
        ]
        library, kernels = self.build / "lib/libox.so", ROOT / "bench/kernels"
        rows: dict[str, list[float]] = {}
        for twin in sorted(kernels.glob("cuda/*.cu")):
            source = (kernels / f"mir/{twin.stem}.oxir").read_bytes()
            rows[twin.stem] = self.timer.race(
                warm.with_ox(library, source, warm.DIRECT),
                warm.with_nvrtc(modules.CUDA / "lib64/libnvrtc.so", warm.with_header(twin)),
                warm.with_ox(library, source),
                warm.with_ox(library, source, warm.DIRECT, keep=True),
                scale=3,
            )
        rows["**Geometric mean**"] = list(map(geometric_mean, zip(*rows.values(), strict=True)))
        for name, (own, nvrtc, llvm, kept) in rows.items():
            yield [name, *versus(own, nvrtc), *versus(own, llvm)[1:], *versus(kept, nvrtc)[::2]]

    def standard(self) -> Iterator[Row]:
        """MLIR's standard dialects beside mlir-opt"""
        yield ["Work", "ox, ms", "MLIR, ms", "Ratio"] + [
            *("ox, 1 thread", "MLIR, 1 thread", "Ratio", "ox, MB", "MLIR, MB", "Ratio")
        ]
        module = modules.standard(self.folder, self.sized(400), 8)
        passes = ["--canonicalize", "--cse"]
        ours = [*passes, "--convert-to-llvm"]
        theirs = [
            *passes,
            "--convert-scf-to-cf",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
        ]
        _, cells = self.compare([self.opt, *ours, module], ["mlir-opt-22", *theirs, module])
        yield [f"{self.count_ops(module):,} ops: parse, canonicalize, cse, lower, print", *cells]

        kernel = modules.INPUTS / "softmax.mlir"
        os.environ.setdefault("CUDA_ROOT", str(modules.CUDA))  # where MLIR finds libdevice
        backend = f"--backend={self.options.backend}"
        target = "cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa"
        _, cells = self.compare(
            [self.translate, "--to-ptx", "--arch=sm_90", backend, kernel],
            ["mlir-opt-22", f"--gpu-lower-to-nvvm-pipeline={target}", kernel],
        )
        yield ["One kernel to PTX from the shell", *cells]

    def api(self) -> Iterator[Row]:
        """Building and verifying a million ops through the C API"""
        yield ["ox, ms", "MLIR, ms", "Ratio", "ox, MB", "MLIR, MB", "Ratio"]
        libraries = {
            "ox": [f"-I{self.build}/include", f"-L{self.build}/lib", "-lox"]
            + [f"-Wl,-rpath,{self.build}/lib"],
            "mlir": [f"-I{LLVM}/include", f"-L{LLVM}/lib", "-lMLIRCAPILLVM", "-lMLIRCAPIIR"]
            + ["-lMLIR", "-lLLVM", "-lstdc++", f"-Wl,-rpath,{LLVM}/lib"],
        }
        programs = [self.folder / f"build_ops_{name}" for name in libraries]
        for program, flags in zip(programs, libraries.values(), strict=True):
            output("cc", "-O2", HERE / f"{program.name}.c", "-o", program, *flags)
        texts = [output(program, "print").strip() for program in programs]
        assert texts[0] == texts[1], "the two programs build different modules"
        times = self.timer.race(*(pipeline([program]) for program in programs))
        yield versus(*times) + versus(*(peak_megabytes([program]) for program in programs))

    def lowering(self) -> Iterator[Row]:
        """Lowering beside parsing, on one thread"""
        yield ["Step", "ms", "Million `mir` ops a second"]
        module = self.generated()
        ops, steps = self.count_ops(module), self.timer.steps(self.opt, "--lower-to-llvm", module)
        for step in ("parse", "lower-to-llvm"):
            yield [step, number(steps[step]), number(ops / steps[step] / 1e3)]

    def stages(self) -> Iterator[Row]:
        """From .oxir to a cubin, in milliseconds"""
        yield ["Kernel", "ox", "LLVM, with loading it", "ptxas"]
        for name in ("vecadd", "reduce", "matmul"):
            start: Command = [self.translate, "--arch=sm_90", ROOT / f"examples/{name}.oxir"]
            jobs = [pipeline([*start, f"--to-{form}"]) for form in ("llvmir", "ptx", "cubin")]
            ir, ptx, cubin = self.timer.race(*jobs, scale=2)
            yield [name, number(ir), number(ptx - ir), number(cubin - ptx)]

    def slots(self) -> Iterator[Row]:
        """mem2reg on one function whose slots are each merged in an if-then"""
        yield ["Slots", "The pass, ms", "Whole process, ms", "MLIR, whole process, ms"]
        for count in map(self.sized, (1000, 10_000, 100_000)):
            module = modules.slots(self.folder, count)
            assert "alloca" not in output(self.opt, "--mem2reg", module)
            tools: list[str | Path] = [self.opt]
            if count <= self.options.mlir_slots:
                tools.append("mlir-opt-22")
            times = self.timer.race(*(pipeline([tool, "--mem2reg", module]) for tool in tools))
            in_pass = self.timer.steps(self.opt, "--mem2reg", module)["mem2reg"]
            yield [f"{count:,}", number(in_pass), *map(number, times), "not run"][:4]

    def scaling(self) -> Iterator[Row]:
        """Each step on ten times the input, in millions of instructions"""
        yield ["Step", "Many functions", "Ten times as many", "Ratio"] + [
            *("One function", "Ten times as long", "Ratio")
        ]
        size = self.sized(200)
        shapes = [(size, 1), (10 * size, 1), (1, size), (1, 10 * size)]
        passes = output(self.opt, "--help").partition("\nPasses")[2]
        for step in ["parse", "verify", "print", *re.findall(r"^  --(\S+)", passes, re.MULTILINE)]:
            if re.search(self.options.work, step):
                make, before = next(row for key, row in INPUTS.items() if re.fullmatch(key, step))
                inputs = [self.after(before, make(self.folder, *shape)) for shape in shapes]
                with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                    a, b, c, d = pool.map(partial(million_instructions, self.opt, step), inputs)
                yield [step, *versus(a, b), *versus(c, d)]


SECTIONS = ["tools", "small", "direct", "standard", "api", "lowering", "stages", "slots", "scaling"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", default=SECTIONS, help=f"any of {', '.join(SECTIONS)}")
    add("--build", type=Path, default=ROOT / "build", help="a Release build of ox")
    add("--modules", default="stb,stb-g,libdevice,cub,generated", help="these, or your own files")
    add("--work", default="", help="a pattern that picks rows of `tools` and `scaling`")
    add("--backend", default="direct", help="ox's back end for the kernel of `standard`")
    add("--rounds", type=int, default=5, help="runs to take the median of")
    add("--scale", type=float, default=1, help="multiplies the sizes of generated modules")
    add("--no-single", action="store_true", help="leave out the single-thread runs")
    add("--mlir-slots", type=int, default=1000, help="the most slots to give MLIR")
    add("--update", action="store_true", help="rewrite the tables and chart in docs/")
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.sections) <= set(SECTIONS):
        parser.error(f"it takes at least one round, and the sections {', '.join(SECTIONS)}")
    return options


def update_page(section: str, table: str) -> None:
    page = ROOT / "docs/performance.md"
    before, marker, rest = page.read_text().partition(f"<!-- {section} -->\n")
    page.write_text(before + marker + table + "\n" + rest[rest.index("<!-- end -->") :])


def main() -> None:
    options = parse_options()
    benchmark = Benchmark(options)
    print(f"{len(os.sched_getaffinity(0))} cores; medians of at least {options.rounds} runs.")
    for section in options.sections:
        method = getattr(benchmark, section)
        print(f"\n## {method.__doc__}\n")
        table = ""
        for row in method():
            line = f"| {' | '.join(row)} |\n" + ("" if table else "| --- " * len(row) + "|\n")
            print(line, end="", flush=True)
            table += line
        if options.update:
            update_page(section, table)
    if options.update and benchmark.ratios:
        (ROOT / "docs/compile-time.svg").write_text(chart.draw(benchmark.ratios))


if __name__ == "__main__":
    main()
