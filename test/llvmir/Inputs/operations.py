#!/usr/bin/env python3
"""Prints a module that applies each operation that is rewritten for libNVVM to hard values.

`@apply(i, out)` takes the i-th pair of values and stores 16 bytes for each operation. With `host`,
`@main` writes them all to its output; `portable` also leaves out what becomes PTX. With `gpu`,
the kernel `@all` stores them, a pair a block. `names` lists the operations. A second
argument, `atomics`, leaves out all others.
"""

import math
import sys

import numpy as np

COUNT = 24
MODE = sys.argv[1]
INTS = ["i8", "i16", "i32", "i48", "i64", "i128"]
FLOATS = {"f16": "i16", "f32": "i32", "f64": "i64"} | (
    {} if MODE == "portable" else {"bf16": "i16"}
)
REALS = [0.0, -0.0, 0.5, -0.5, 0.49999997, 1.5, 2.5, -2.5, 127.5, -128.5, 255.5, 65504.0, 3e-8]
REALS += [2.0**31, -(2.0**31), 2.0**32, 2.0**63, -1e30, 1 + 2**-8 + 2**-40, 1e-40, 1 / 3]
REALS += [math.inf, -math.inf, math.nan]

body: list[str] = []
names: list[str] = []


def width(kind: str) -> int:
    return int(kind.lstrip("ibf"))


def emit(text: str) -> str:
    body.append(f"  %v{len(body)} = {text}")
    return f"%v{len(body) - 1}"


def table(kind: str) -> str:
    bits = width(kind)
    if kind in INTS:
        top = 1 << bits - 1
        edges = [0, 1, 2, 3, 7, -1, -2, top, top - 1, top + 1, top >> 1, 1 << bits // 2, 257]
        edges += [(top >> 1) + (top >> 9) + 1 if bits > 9 else 9]
        values = edges + [0x9E3779B97F4A7C15F39CC0605CEDC835 * k >> 9 * k for k in range(1, 11)]
    else:
        with np.errstate(over="ignore"):
            floats = np.array(REALS).astype("f4" if kind == "bf16" else f"f{bits // 8}")
        shift = 16 if kind == "bf16" else 0
        values = [int(x) >> shift for x in floats.view(f"u{floats.itemsize}")]
    items = ", ".join(str(value % (1 << bits)) for value in values)
    return (
        f"llvm.mlir.global internal constant @{kind}(dense<[{items}]> : tensor<{COUNT}xi128>)"
        f" {{alignment = 16 : i64}} : !llvm.array<{COUNT} x i128>"
    )


def operand(kind: str, index: str) -> str:
    base = emit(f"llvm.mlir.addressof @{kind} : !llvm.ptr")
    at = emit(f"llvm.getelementptr {base}[{index}] : (!llvm.ptr, i32) -> !llvm.ptr, i128")
    return emit(f"llvm.load {at} : !llvm.ptr -> {kind}")


def record(name: str, value: str, kind: str) -> None:
    if kind in FLOATS:  # any NaN will do
        nan = emit(f'llvm.fcmp "uno" {value}, {value} : {kind}')
        value = emit(f"llvm.bitcast {value} : {kind} to {FLOATS[kind]}")
        kind = FLOATS[kind]
        value = emit(f"llvm.select {nan}, {constant(-1, kind)}, {value} : i1, {kind}")
    if kind != "i128":
        value = emit(f"llvm.zext {value} : {kind} to i128")
    at = emit(f"llvm.getelementptr %out[{len(names)}] : (!llvm.ptr) -> !llvm.ptr, i128")
    body.append(f"  llvm.store {value}, {at} : i128, !llvm.ptr")
    names.append(name)


def constant(value: int, kind: str) -> str:
    return emit(f"llvm.mlir.constant({value} : {kind}) : {kind}")


def call(name: str, result: str, *arguments: tuple[str, str]) -> str:
    values, kinds = (", ".join(parts) for parts in zip(*arguments, strict=True))
    return emit(f'llvm.call_intrinsic "llvm.{name}"({values}) : ({kinds}) -> {result}')


def intrinsic(name: str, result: str, *arguments: tuple[str, str]) -> None:
    record(name, call(name, result, *arguments), result)


def integers(t: str) -> None:
    a, b, no = (operand(t, "%i"), t), (operand(t, "%j"), t), (constant(0, "i1"), "i1")
    for name in "ctpop", "bitreverse", *(["bswap"] if t != "i8" else []):
        intrinsic(f"{name}.{t}", t, a)
    for name in "ctlz", "cttz", "abs":
        intrinsic(f"{name}.{t}", t, a, no)
    amount = emit(f"llvm.urem {b[0]}, {constant(width(t) // 2, t)} : {t}"), t
    for sign in "su":
        for name in "min", "max", "add.sat", "sub.sat":
            intrinsic(f"{sign}{name}.{t}", t, a, b)
        intrinsic(f"{sign}shl.sat.{t}", t, a, amount)
        intrinsic(f"{sign}cmp.i8.{t}", "i8", a, b)
        for name in "add", "sub", "mul":
            pair = f"!llvm.struct<({t}, i1)>"
            both = call(f"{sign}{name}.with.overflow.{t}", pair, a, b)
            for index, kind in enumerate((t, "i1")):
                part = emit(f"llvm.extractvalue {both}[{index}] : {pair}")
                record(f"{sign}{name}.with.overflow.{t}.{index}", part, kind)
        for f in (f for f in FLOATS if f != "bf16" or width(t) < 64):
            # The host's own conversion to bf16 rounds twice, so there it goes by an exact double.
            step = "f64" if f == "bf16" and MODE == "host" else f
            value = emit(f"llvm.{sign}itofp {a[0]} : {t} to {step}")
            if step != f:
                value = emit(f"llvm.fptrunc {value} : {step} to {f}")
            record(f"{sign}itofp.{t}.{f}", value, f)
    for name in "fshl", "fshr":
        intrinsic(f"{name}.{t}", t, a, b, b)


def floats(t: str) -> None:
    a, b = (operand(t, "%i"), t), (operand(t, "%j"), t)
    record(f"fneg.{t}", emit(f"llvm.fneg {a[0]} : {t}"), t)
    for name in "fadd", "fsub", "fmul", "fdiv":
        record(f"{name}.{t}", emit(f"llvm.{name} {a[0]}, {b[0]} : {t}"), t)
    record(f"fcmp.{t}", emit(f'llvm.fcmp "ult" {a[0]}, {b[0]} : {t}'), "i1")
    for name in "fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint", "roundeven":
        intrinsic(f"{name}.{t}", t, a)
    for name in "copysign", "minimum", "maximum":
        intrinsic(f"{name}.{t}", t, a, b)
    for kind in "i8", "i32", "i64", "i128":
        intrinsic(f"fptosi.sat.{kind}.{t}", kind, a)
        intrinsic(f"fptoui.sat.{kind}.{t}", kind, a)
    for mask in (3, 0x44, 0x88, 0x110, 0x220) if t != "bf16" else ():
        intrinsic(f"is.fpclass.{t}", "i1", a, (constant(mask, "i32"), "i32"))
    for other in (f for f in FLOATS if width(f) != width(t)):
        name = "fpext" if width(other) > width(t) else "fptrunc"
        record(f"{name}.{t}.{other}", emit(f"llvm.{name} {a[0]} : {t} to {other}"), other)


def vectors() -> None:
    v = "vector<4xi32>"
    a, b = ((emit(f"llvm.bitcast {operand('i128', i)} : i128 to {v}"), v) for i in ("%i", "%j"))
    record("smax.v4i32", emit(f"llvm.bitcast {call('smax.v4i32', v, a, b)} : {v} to i128"), "i128")
    for name in "add", "xor", "umin":
        intrinsic(f"vector.reduce.{name}.v4i32", "i32", a)


def atomics(t: str) -> None:
    """Each updates a cell that is not at the start of its word, and leaves its neighbour alone."""
    a, b = operand(t, "%i"), operand(t, "%j")
    updates = "xchg add sub _and nand _or _xor max min umax umin uinc_wrap udec_wrap usub_sat"
    for index, name in enumerate(updates.split() if t in INTS else ["fsub", "fmaximum"]):
        record(f"atomic {name}.{t}", operand("i128", "%j"), "i128")
        cell = emit(f"llvm.getelementptr %v{len(body) - 2}[1] : (!llvm.ptr) -> !llvm.ptr, {t}")
        order = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")[index % 5]
        aligned = f"{{alignment = {width(t) // 8} : i64}}"
        scope = 'syncscope("device")' if MODE == "gpu" and index % 3 != 2 else ""
        body.append(f"  llvm.store {a}, {cell} atomic {scope} release {aligned} : {t}, !llvm.ptr")
        old = emit(f"llvm.atomicrmw {name} {cell}, {b} {scope} {order} : !llvm.ptr, {t}")
        record(f"atomic {name}.{t} old", old, t)
        if t in INTS:
            both = emit(f"llvm.cmpxchg {cell}, {b}, {a} {scope} {order} acquire : !llvm.ptr, {t}")
            flag = emit(f"llvm.extractvalue {both}[1] : !llvm.struct<({t}, i1)>")
            record(f"atomic {name}.{t} swapped", flag, "i1")
        now = emit(f"llvm.load {cell} atomic {scope} seq_cst {aligned} : !llvm.ptr -> {t}")
        record(f"atomic {name}.{t} new", now, t)
        if t in FLOATS:
            body.append(f"  llvm.store {a}, {cell} : {t}, !llvm.ptr")


DRIVERS = {
    "gpu": """
llvm.func @all(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %n = nvvm.read.ptx.sreg.ctaid.x : i32
  %at = llvm.getelementptr %out[%n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<SIZE x i128>
  llvm.call @apply(%n, %at) : (i32, !llvm.ptr) -> ()
  llvm.return
}""",
    "host": """
llvm.mlir.global internal @out(#llvm.zero) {alignment = 16 : i64} : !llvm.array<SIZE x i128>
llvm.func @write(i32, !llvm.ptr, i64) -> i64
llvm.func @main() -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %pairs = llvm.mlir.constant(PAIRS : i32) : i32
  %bytes = llvm.mlir.constant(BYTES : i64) : i64
  %out = llvm.mlir.addressof @out : !llvm.ptr
  llvm.br ^loop(%zero : i32)
^loop(%n: i32):
  llvm.call @apply(%n, %out) : (i32, !llvm.ptr) -> ()
  %written = llvm.call @write(%one, %out, %bytes) : (i32, !llvm.ptr, i64) -> i64
  %next = llvm.add %n, %one : i32
  %more = llvm.icmp "ult" %next, %pairs : i32
  llvm.cond_br %more, ^loop(%next : i32), ^done
^done:
  llvm.return %zero : i32
}""",
}


def main() -> None:
    if "atomics" not in sys.argv:
        for kind in INTS:
            integers(kind)
        for kind in FLOATS:
            floats(kind)
        vectors()
    for kind in () if MODE == "portable" else ("i8", "i16", "i32", "i64", "f16", "f32", "f64"):
        atomics(kind)
    if MODE == "names":
        print("\n".join(names))
        return
    print("\n".join(table(kind) for kind in [*INTS, *FLOATS]))
    print("llvm.func internal @apply(%n: i32, %out: !llvm.ptr) {")
    print(f"  %count = llvm.mlir.constant({COUNT} : i32) : i32")
    print("  %i = llvm.udiv %n, %count : i32\n  %j = llvm.urem %n, %count : i32")
    print("\n".join(body), "  llvm.return\n}", sep="\n")
    driver = DRIVERS.get(MODE, DRIVERS["host"])
    for word, number in ("SIZE", len(names)), ("BYTES", 16 * len(names)), ("PAIRS", COUNT**2):
        driver = driver.replace(word, str(number))
    print(driver)


if __name__ == "__main__":
    main()
