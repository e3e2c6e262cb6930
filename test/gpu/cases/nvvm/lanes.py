"""Ops on one thread's or one warp's registers, against NumPy."""

from typing import Any

import numpy as np
from _kernels import LANE, lanewise, launch_together, together
from suite import Out, case

H2, B2, BYTES = "vector<2xf16>", "vector<2xbf16>", "vector<4xi8>"


def warp(name, *arrays, **options):
    return name, [*arrays[:-1], Out(np.ascontiguousarray(arrays[-1]), **options)]


def in_one_launch(kernels, **options):
    """Makes a case of a function that yields each kernel's `warp`."""

    def decorate(function):
        def launches(rng):
            yield launch_together(kernels, dict(function(rng)))

        launches.__name__ = function.__name__
        return case(text=together(kernels), **options)(launches)

    return decorate


def shuffle(kind, element, checked=False):
    clamp = f"%clamp = llvm.mlir.constant({0 if kind == 'up' else 31} : i32) : i32"
    op = f"{clamp}\n  %s = nvvm.shfl.sync {kind} %all, %a, %b, %clamp"
    if not checked:
        return lanewise(
            f"{kind}_{element}",
            [element, "i32"],
            f"{op} : {element} -> {element}".replace("%s", "%r"),
            element,
        )
    pair = f"!llvm.struct<({element}, i1)>"
    body = f"""{op} {{return_value_and_is_valid}} : {element} -> {pair}
  %value = llvm.extractvalue %s[0] : {pair}
  %valid = llvm.extractvalue %s[1] : {pair}
  %none = llvm.mlir.zero : {element}
  %r = llvm.select %valid, %value, %none : i1, {element}"""
    return lanewise(f"{kind}_{element}_checked", [element, "i32"], body, element)


SHUFFLES = [("bfly", "f64"), ("idx", "i64"), ("up", "f32"), ("down", "i32")]
CHECKED = [("down", "i64"), ("up", "f32")]


@in_one_launch([shuffle(*s) for s in SHUFFLES] + [shuffle(*s, True) for s in CHECKED])
def shuffles(rng):
    offsets = rng.integers(0, 32, 32, np.int32)
    sources = {"bfly": LANE ^ offsets, "idx": offsets, "up": LANE - offsets, "down": LANE + offsets}
    for i, (kind, element) in enumerate(SHUFFLES + CHECKED):
        a = rng.integers(-(1 << 62), 1 << 62, 32).astype(f"{element[0]}{int(element[1:]) // 8}")
        checked, valid = i >= len(SHUFFLES), (sources[kind] >= 0) & (sources[kind] < 32)
        expected = np.where(valid, a[sources[kind] % 32], 0 if checked else a).astype(a.dtype)
        yield warp(f"{kind}_{element}{'_checked' * checked}", a, offsets, expected)


ODD = "%p = llvm.trunc %a : i32 to i1\n  "
WIDEN = "\n  %r = llvm.zext %v : i1 to i32"
REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "umin": np.minimum,
    "umax": np.maximum,
}
REDUCTIONS |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
COLLECTIVES = {
    "ballot": ODD + "%r = nvvm.vote.sync ballot %all, %p -> i32",
    **{k: f"{ODD}%v = nvvm.vote.sync {k} %all, %p -> i1{WIDEN}" for k in ("any", "all", "uni")},
    **{f"redux_{k}": f"%r = nvvm.redux.sync {k} %a, %all : i32 -> i32" for k in REDUCTIONS},
    "match_any": "%r = nvvm.match.sync any %all, %a : i32 -> i32",
    "match_all": """%w = llvm.zext %a : i32 to i64
  %m = nvvm.match.sync all %all, %w : i64 -> !llvm.struct<(i32, i1)>
  %r = llvm.extractvalue %m[0] : !llvm.struct<(i32, i1)>""",
    "active": "%r = nvvm.activemask : i32",
    "below": "%r = nvvm.read.ptx.sreg.lanemask.lt : i32",
    **{
        f"block_{k}": f"%r = nvvm.barrier #nvvm.reduction<{k}> %a -> i32"
        for k in ("popc", "and", "or")
    },
}


@in_one_launch(
    [lanewise(f"{k}{i}", ["i32"], op, "i32") for i in (0, 1) for k, op in COLLECTIVES.items()]
)
def collectives(rng):
    def everywhere(value):
        return (np.zeros(32, np.int64) + value).astype(np.int32)

    def mask(flags):
        return (flags.astype(np.int64) << LANE).sum(-1)

    mixed = rng.choice(rng.integers(-(1 << 31), 1 << 31, 6, np.int32) | 0x500, 32)
    mixed[[3, 4]] = 0, 1
    for i, a in enumerate([mixed, everywhere(3)]):
        odd = a & 1
        answers: dict[str, Any] = {
            f"redux_{k}": int(f.reduce(a.view("u4") if k[0] == "u" else a))
            for k, f in REDUCTIONS.items()
        }
        answers |= {
            "ballot": mask(odd),
            "any": odd.any(),
            "all": odd.all(),
            "uni": odd.min() == odd.max(),
        }
        answers |= {"match_any": mask(a == a[:, None]), "match_all": -int(a.min() == a.max())}
        answers |= {"block_popc": np.count_nonzero(a), "block_and": a.all(), "block_or": a.any()}
        answers |= {"active": -1, "below": (1 << LANE) - 1}
        yield from (warp(f"{name}{i}", a, everywhere(answer)) for name, answer in answers.items())


def rounding(mode, more=""):
    return f"{{rnd = #nvvm.fp_rnd_mode<{mode}>{more}}}"


PACKED = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}
SATURATING = rounding("rn", ", sat = #nvvm.sat_mode<satfinite>")
ARITHMETIC = [
    ("prmt", ["i32"] * 3, "%r = nvvm.prmt <default> %c, %a, %b : i32", "i32"),
    (
        "dot4",
        [BYTES, BYTES, "i32"],
        f"%r = nvvm.dot.accumulate.4way %a <signed>, %b <unsigned>, %c : {BYTES}, {BYTES}",
        "i32",
    ),
    (
        "dot2",
        ["vector<2xi16>", BYTES, "i32"],
        f"%r = nvvm.dot.accumulate.2way %a <unsigned>, %b <signed>, %c"
        f" {{b_hi = true}} : vector<2xi16>, {BYTES}",
        "i32",
    ),
    *(
        (f"{k}_{t[9:-1]}", [t, t], f"%r = nvvm.packed.{k} %a, %b : {t}", t)
        for k in PACKED
        for t in (H2, B2)
    ),
    ("fma_relu", [H2] * 3, f"%r = nvvm.packed.fma %a, %b, %c {{relu}} : {H2}", H2),
    ("tf32", ["f32"], f"%r = nvvm.convert.float.to.tf32 %a {rounding('rna')}", "i32"),
    ("halves", ["f32"] * 2, f"%r = nvvm.convert.f32x2.to.f16x2 %a, %b {rounding('rn')} : {H2}", H2),
    (
        "brains",
        ["f32"] * 2,
        f"%r = nvvm.convert.f32x2.to.bf16x2 %a, %b {rounding('rz')} : {B2}",
        B2,
    ),
    (
        "fp8",
        ["f32"] * 2,
        f"""%n = nvvm.convert.f32x2.to.f8x2 %a, %b {SATURATING} : vector<2xi8> (f8E4M3FN)
  %r = nvvm.convert.f8x2.to.f16x2 %n : vector<2xi8> (f8E4M3FN) -> {H2}""",
        H2,
    ),
    ("elect", [], f"%v = nvvm.elect.sync -> i1{WIDEN}", "i32"),
]
INLINE_PTX = [
    (
        "updated",
        ["i32"] * 2,
        f"""{ODD}nvvm.inline_ptx "add.s32 {{$rw0}}, {{$rw0}}, {{$r0}}; shl.b32 $0, $0, 1;"
      ro(%tid : i32) rw(%b : i32), predicate = %p
  %lane = nvvm.inline_ptx "mov.u32 %0, %laneid;" -> i32
  %r = llvm.sub %b, %lane : i32""",
        "i32",
    ),
]


@in_one_launch([lanewise(*each) for each in ARITHMETIC], arch="sm_90")
def arithmetic(rng):
    a, b, c = rng.integers(0, 256, (3, 32, 4), np.uint8)
    picks = np.take_along_axis(np.hstack([a, b]), c & 7, 1)
    yield warp("prmt", a, b, ((c & 7).astype("i4") << [0, 4, 8, 12]).sum(1, "i4"), picks)
    base = c.view(np.int32).ravel()
    yield warp("dot4", a, b, base, (a.view("i1").astype("i4") * b).sum(1, "i4") + base)
    yield warp(
        "dot2", a, b, base, (a.view("u2").astype("i4") * b.view("i1")[:, 2:]).sum(1, "i4") + base
    )

    def brain(values):
        return (np.ascontiguousarray(values, np.float32).view("u4") >> 16).astype("u2")

    x, y, z = (rng.choice([-7, -3, -2, 1, 5, 6], (3, 32, 2)) / 4).astype(np.float16)
    for name, function in PACKED.items():
        yield warp(f"{name}_f16", x, y, function(x, y))
        yield warp(f"{name}_bf16", brain(x), brain(y), brain(function(x, y)))
    yield warp("fma_relu", x, y, z, np.maximum(x * y + z, 0))

    high, low = (rng.uniform(1, 600, (2, 32)) * rng.choice([-1, 1], (2, 32))).astype(np.float32)
    pairs = np.stack([low, high], 1)
    yield warp("tf32", high, high.view("u4") + 0x1000 & 0xFFFFE000)
    yield warp("halves", high, low, pairs.astype(np.float16))
    yield warp("brains", high, low, brain(pairs))
    fraction, exponent = np.frexp(pairs)
    fp8 = np.clip(np.ldexp(np.round(fraction * 16) / 16, exponent), -448, 448)
    yield warp("fp8", high, low, fp8.astype(np.float16))
    yield warp("elect", (LANE == 31).astype(np.int32), sort=True)


@in_one_launch([lanewise(*each) for each in INLINE_PTX], cpu=False)
def inline_ptx(rng):
    lanes, base = LANE.astype(np.int32), rng.integers(-(2**20), 2**20, 32, np.int32)
    yield warp("updated", lanes, base, np.where(lanes & 1, (base + lanes) * 2, base) - lanes)
