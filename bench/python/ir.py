"""Times building ops from Python, and importing, beside MLIR's bindings, xDSL and llvmlite.

    pip install . numba-cuda-mlir xdsl llvmlite && bench/python/ir.py

Each builds one function with a chain of integer additions and multiplications, in the way that its
manual shows. The rounds take turns, and each figure is the median. Only ox records each op's line.
"""

import argparse
import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def with_ox(count: int) -> Callable[[], int]:
    import oxir
    from oxir.dialects import arith, func

    module = oxir.Module()
    with module, func.func("f", [oxir.i32]) as (x,):
        y = x
        for _ in range(count // 2):
            y = arith.muli(arith.addi(y, x), x)
    return lambda: len(module["f"].body.operations) - 1


def with_mlir(count: int) -> Callable[[], int]:
    from numba_cuda_mlir._mlir import ir
    from numba_cuda_mlir._mlir.dialects import arith, func

    with ir.Context(), ir.Location.unknown():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            block = func.FuncOp("f", ([ir.IntegerType.get_signless(32)], [])).add_entry_block()
        with ir.InsertionPoint(block):
            x = y = block.arguments[0]
            for _ in range(count // 2):
                y = arith.muli(arith.addi(y, x), x)
    return lambda: len(module.body.operations[0].regions[0].blocks[0].operations)


def with_xdsl(count: int) -> Callable[[], int]:
    from xdsl.builder import ImplicitBuilder
    from xdsl.dialects import arith, builtin, func

    function = func.FuncOp("f", ([builtin.i32], []))
    with ImplicitBuilder(function.body) as (x,):
        y = x
        for _ in range(count // 2):
            y = arith.MuliOp(arith.AddiOp(y, x), x)
    return lambda: len(function.body.block.ops)


def with_llvmlite(count: int) -> Callable[[], int]:
    from llvmlite import ir

    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [ir.IntType(32)]), "f")
    builder = ir.IRBuilder(function.append_basic_block())
    x = y = function.args[0]
    for _ in range(count // 2):
        y = builder.mul(builder.add(y, x), x)
    return lambda: len(function.blocks[0].instructions)


BUILDERS = {"ox": with_ox, "MLIR": with_mlir, "xDSL": with_xdsl, "llvmlite": with_llvmlite}
MLIR = "numba_cuda_mlir._mlir"
# MLIR's bindings are imported without the package around them, which is Numba's compiler.
BARE = (
    "import importlib.util as u, sys; n = 'numba_cuda_mlir';"
    "sys.modules[n] = u.module_from_spec(u.find_spec(n))"
)
IMPORTS = {
    "the core": {"ox": "import oxir", "MLIR": f"import {MLIR}.ir"},
    "with six dialects": {
        name: f"from {package}.dialects import arith, func, gpu, memref, nvvm, scf"
        for name, package in (("ox", "oxir"), ("MLIR", MLIR))
    },
}


def time_build(name: str, count: int) -> float:
    gc.collect()
    start = time.perf_counter()
    built = BUILDERS[name](count)
    seconds = time.perf_counter() - start
    assert built() == count
    return 1e6 * seconds / count


def time_import(name: str, statement: str) -> float:
    before = BARE if name == "MLIR" else "pass"
    code = f"{before}\nfrom time import perf_counter as f\nt = f()\n{statement}\nprint(f() - t)"
    return 1e3 * float(subprocess.check_output([sys.executable, "-c", code]))


def report(what: str, names: list[str], rounds: int, measure: Callable[[str], float]) -> None:
    rows = [[measure(name) for name in names] for _ in range(rounds + 1)][1:]
    medians = [statistics.median(column) for column in zip(*rows, strict=True)]
    pairs = zip(names, medians, strict=True)
    print(f"{what}: " + ", ".join(f"{n} {m:.3g} ({m / medians[0]:.1f}x)" for n, m in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", nargs="*", default=list(BUILDERS)[1:], choices=BUILDERS)
    options = parser.parse_args()
    names = ["ox", *options.peers]
    report("microseconds an op", names, options.rounds, lambda name: time_build(name, options.ops))
    for what, statements in IMPORTS.items():
        known = [name for name in names if name in statements]
        report(
            f"milliseconds to import {what}",
            known,
            3 * options.rounds,
            lambda name: time_import(name, statements[name]),  # noqa: B023
        )


if __name__ == "__main__":
    main()
