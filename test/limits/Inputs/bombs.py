"""Writes small modules that would grow enormously if they were expanded naively."""

from pathlib import Path

HUGE = 10**10


def calls(keyword: str, callees: list[list[int]]) -> str:
    return "".join(
        f"mir.func {keyword} @f{i}(%p: !mir.ptr<mut ui8>) {{\n"
        + "".join(f"mir.call @f{callee}(%p)\n" for callee in each)
        + "%x = mir.load volatile %p : ui8\nmir.return }\n"
        for i, each in enumerate(callees)
    )


def loops(depth: int, trips: int, hint: str) -> str:
    heads = "".join(
        f"mir.br ^h{d}(%zero) {{unroll = {hint}}}\n^h{d}(%i{d}: ui64):\n"
        f"%c{d} = mir.cmp lt %i{d}, %n : ui64\nmir.cond_br %c{d}, ^b{d}, ^e{d}\n^b{d}:\n"
        for d in range(depth)
    )
    tails = "".join(
        f"%j{d} = mir.add %i{d}, %one : ui64\nmir.br ^h{d}(%j{d})\n^e{d}:\n"
        for d in reversed(range(depth))
    )
    return (
        "mir.func @f(%p: !mir.ptr<mut ui64>) {\n%zero = mir.const 0 : ui64\n"
        f"%one = mir.const 1 : ui64\n%n = mir.const {trips} : ui64\n"
        f"{heads}mir.store volatile %i0, %p\n{tails}mir.return }}"
    )


def doubling(first: str, pattern: str, levels: int) -> str:
    """Aliases up to !T, each of which holds the one before it twice."""
    lines = [f"!t{i + 1} = {pattern.format(f'!t{i}', i)}\n" for i in range(levels)]
    return f"!t0 = {first}\n{''.join(lines)}!T = !t{levels}\n"


MIR_COPY = """mir.func @f(%p: !mir.ptr<mut !T>) {
%slot = mir.alloca : !mir.ptr<mut !T>
%x = mir.load %p : !T
mir.store %x, %slot
%y = mir.load %slot : !T
mir.store %y, %p
mir.return }"""
MIR_KERNEL = "mir.kernel @k(%x: !T, %p: !mir.ptr<mut !T>) { mir.store %x, %p mir.return }"
LLVM_COPY = """llvm.func @f(%p: !llvm.ptr) {
%one = llvm.mlir.constant(1 : i32) : i32
%slot = llvm.alloca %one x !T : (i32) -> !llvm.ptr
%x = llvm.load %p : !llvm.ptr -> !T
llvm.store %x, %slot : !T, !llvm.ptr
%y = llvm.load %slot : !llvm.ptr -> !T
llvm.store %y, %p : !T, !llvm.ptr
llvm.return }"""
ARRAY = f"!T = !mir.array<{HUGE} x ui8>\n"
STRUCTS = doubling("ui8", '!mir.struct<"s{1}", ({0}, {0})>', 40)
TREE = [[i + 1, i + 1] for i in range(60)] + [[]]

FILES = {
    "call-tree": calls("always_inline", TREE),
    "small-call-tree": calls("", TREE),
    "mutual-calls": calls("always_inline", [list(range(12))] * 12),
    "nested-full-unroll": loops(12, 64, '"full"'),
    "nested-unroll": loops(12, HUGE, "64"),
    "long-full-unroll": loops(1, HUGE, '"full"'),
    "large-unroll": loops(1, HUGE, str(2**30)),
    "array-copy": ARRAY + MIR_COPY,
    "array-parameter": ARRAY + MIR_KERNEL,
    "array-global": ARRAY + "mir.global @g : !T = repeat(1)",
    "array-zero": ARRAY + "mir.global @g : !T = zero",
    "array-constant": ARRAY + "mir.func @f() -> !T { %x = mir.const !T = repeat(1) mir.return %x }",
    "array-repeat": ARRAY + "mir.func @f(%a: ui8) -> !T { %x = mir.repeat %a : !T mir.return %x }",
    "nested-repeat": doubling("ui8", "!mir.array<8 x {0}>", 11)
    + f"mir.global @g : !T = {'repeat(' * 11}1{')' * 11}",
    "struct-tree": STRUCTS + MIR_COPY,
    "struct-tree-parameter": STRUCTS + MIR_KERNEL,
    "struct-tree-zero": STRUCTS + "mir.global @g : !T = zero",
    "tuple-tree": doubling("ui8", "!mir.tuple<{0}, {0}>", 20) + MIR_COPY,
    "enum-tree": doubling("ui8", '!mir.enum<"e{1}", [A({0}), B({0}, ui8)]>', 40) + MIR_COPY,
    "llvm-array": f"!T = !llvm.array<{HUGE} x i8>\n" + LLVM_COPY,
    "llvm-struct-tree": doubling("i8", '!llvm.struct<"s{1}", ({0}, {0})>', 40) + LLVM_COPY,
    "llvm-splat": f"llvm.mlir.global @g(dense<1> : tensor<{HUGE}xi32>) : !llvm.array<{HUGE} x i32>",
    "llvm-vector": "!T = vector<2000000000xi8>\nllvm.func @f() -> !T {\n"
    "%x = llvm.mlir.constant(dense<1> : !T) : !T\n%y = llvm.add %x, %x : !T\nllvm.return %y : !T }",
    "llvm-wide": "!T = i8388608\nllvm.func @f() -> !T {\n%x = llvm.mlir.constant(-3 : !T) : !T\n"
    "%y = llvm.lshr %x, %x : !T\n%z = llvm.udiv %x, %y : !T\nllvm.return %z : !T }",
}

for name, text in FILES.items():
    Path(f"{name}.oxir").write_text(text)
