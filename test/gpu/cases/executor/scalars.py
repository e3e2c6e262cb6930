"""libdevice and NVVM's scalar intrinsics, against Python's maths and exact fractions."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from suite import Launch, Out, case

COUNT = 32
TYPES: dict[str, tuple[str, Any]] = {
    "f": ("f32", np.float32),
    "d": ("f64", np.float64),
    "i": ("i32", np.int32),
    "u": ("i32", np.uint32),
    "l": ("i64", np.int64),
    "q": ("i64", np.uint64),
    "s": ("i16", np.uint16),
}
WHOLE: dict[str, Any] = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}


def rounded(exact, way, bits, least=-1074):
    """A fraction rounded to a float with this many significant bits and this least exponent."""
    exact = Fraction(exact)
    if not exact:
        return 0.0
    exponent = math.frexp(abs(exact))[1]
    exponent -= abs(exact) < Fraction(2) ** (exponent - 1)
    unit = Fraction(2) ** max(exponent - bits, least)
    return float(WHOLE[way](exact / unit) * unit)


def inverse(function, low, high):
    def solve(y):
        a, b = low, high
        for _ in range(80):
            a, b = ((a + b) / 2, b) if function((a + b) / 2) < y else (a, (a + b) / 2)
        return a

    return solve


def bessel(order, sign):
    terms = [(k, math.factorial(k) * math.factorial(k + order)) for k in range(25)]
    return lambda x: sum(sign**k * (x / 2) ** (2 * k + order) / d for k, d in terms)


def normcdf(x):
    return math.erfc(-x / math.sqrt(2)) / 2


def inexact():
    """Rows of a name, the number of operands, and the oracle. All are defined on (0, 1)."""
    own = {
        "exp2": lambda x: 2**x,
        "exp10": lambda x: 10**x,
        "rsqrt": lambda x: x**-0.5,
        "rcbrt": lambda x: x ** (-1 / 3),
        "tgamma": math.gamma,
        "sinpi": lambda x: math.sin(math.pi * x),
        "cospi": lambda x: math.sin(math.pi * (0.5 - x)),
        "erfcx": lambda x: math.exp(x * x) * math.erfc(x),
        "erfinv": inverse(math.erf, 0, 9),
        "erfcinv": lambda y: -inverse(lambda x: math.erfc(-x), -9, 9)(y),
        "normcdf": normcdf,
        "normcdfinv": inverse(normcdf, -9, 9),
        "j0": bessel(0, -1),
        "j1": bessel(1, -1),
        "cyl_bessel_i0": bessel(0, 1),
        "cyl_bessel_i1": bessel(1, 1),
        "logb": lambda x: math.frexp(x)[1] - 1,
    }
    names = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log log2 log10 log1p"
    names += " cbrt erf erfc lgamma sqrt fabs floor ceil trunc"
    yield from ((name, 1, getattr(math, name)) for name in names.split())
    yield from ((name, 1, oracle) for name, oracle in own.items())
    yield from ((n, 2, getattr(math, n)) for n in ("atan2", "hypot", "pow", "fmod", "remainder"))
    yield from (("fmin", 2, min), ("fmax", 2, max), ("fdim", 2, lambda x, y: max(x - y, 0)))
    yield from (("rhypot", 2, lambda x, y: 1 / math.hypot(x, y)), ("norm3d", 3, math.hypot))


def approximate(letter):
    suffix = "f" * (letter == "f")
    return [(f"__nv_{n}{suffix}", letter * (1 + count), f) for n, count, f in inexact()]


def directed():
    arithmetic = {"add": Fraction.__add__, "mul": Fraction.__mul__, "div": Fraction.__truediv__}
    for way, whole in WHOLE.items():
        for t, name, bits in (("f", "float", 24), ("d", "double", 53)):

            def exact(function, way=way, bits=bits):
                return lambda *xs: rounded(function(*map(Fraction, xs)), way, bits)

            yield from ((f"__nv_{t}{op}_{way}", t * 3, exact(f)) for op, f in arithmetic.items())
            yield f"__nv_fma{'f' * (t == 'f')}_{way}", t * 4, exact(lambda a, b, c: a * b + c)
            yield f"__nv_{t}rcp_{way}", t * 2, exact(lambda a: 1 / a)
            yield f"__nv_ll2{name}_{way}", t + "l", exact(lambda a: a)
            yield f"__nv_ull2{name}_{way}", t + "q", exact(lambda a: a)
            for letter, integer in (("i", "int"), ("u", "uint"), ("l", "ll")):
                r = np.iinfo(TYPES[letter][1])
                yield (
                    f"__nv_{name}2{integer}_{way}",
                    letter + t,
                    lambda x, r=r, whole=whole: min(max(whole(x), r.min), r.max),
                )
        yield f"__nv_double2float_{way}", "fd", lambda x, way=way: rounded(x, way, 24)


def permute(a, b, selector):
    source = (a | b << 32).to_bytes(8, "little")
    return int.from_bytes(bytes(source[selector >> 4 * i & 7] for i in range(4)), "little")


def signed(x, bits):
    return (x % 2**bits ^ 2**bits // 2) - 2**bits // 2


EXACT = [
    ("__nv_clz", "iu", lambda x: 32 - x.bit_length()),
    ("__nv_clzll", "iq", lambda x: 64 - x.bit_length()),
    ("__nv_ffs", "iu", lambda x: (x & -x).bit_length()),
    ("__nv_popcll", "iq", int.bit_count),
    ("__nv_brev", "uu", lambda x: int(f"{x:032b}"[::-1], 2)),
    ("__nv_byte_perm", "uuuu", permute),
    ("__nv_mulhi", "iii", lambda a, b: a * b >> 32),
    ("__nv_umul64hi", "qqq", lambda a, b: a * b >> 64),
    ("__nv_mul24", "uuu", lambda a, b: signed(a, 24) * signed(b, 24) % 2**32),
    ("__nv_sad", "uiiu", lambda a, b, c: (abs(a - b) + c) % 2**32),
    ("__nv_rhadd", "iii", lambda a, b: a + b + 1 >> 1),
    ("__nv_uhadd", "uuu", lambda a, b: a + b >> 1),
    ("__nv_ullmin", "qqq", min),
    ("__nv_max", "iii", max),
    ("__nv_llrint", "ld", round),
    ("__nv_roundf", "ff", lambda x: math.copysign(math.floor(abs(x) + 0.5), x)),
    ("__nv_saturatef", "ff", lambda x: min(max(x, 0), 1)),
    ("__nv_ilogb", "id", lambda x: math.frexp(x)[1] - 1),
    ("__nv_copysignf", "fff", math.copysign),
    ("__nv_nextafter", "ddd", math.nextafter),
    ("__nv_double2hiint", "ud", lambda x: int(np.float64(x).view(np.uint64)) >> 32),
    ("__nv_float_as_uint", "uf", lambda x: np.float32(x).view(np.uint32)),
    ("__nv_float2half_rn", "sf", lambda x: np.float16(x).view(np.uint16)),
    ("llvm.nvvm.add.rp.f", "fff", lambda a, b: rounded(Fraction(a) + Fraction(b), "ru", 24)),
    ("llvm.nvvm.mul.rm.d", "ddd", lambda a, b: rounded(Fraction(a) * Fraction(b), "rd", 53)),
    ("llvm.nvvm.mulhi.ui", "uuu", lambda a, b: a * b >> 32),
    ("llvm.nvvm.ui2f.rz", "fu", lambda a: rounded(a, "rz", 24)),
    ("llvm.nvvm.d2ull.rp", "qd", lambda x: max(math.ceil(x), 0)),
    ("llvm.nvvm.fmax.ftz.f", "fff", max),
    ("llvm.nvvm.round.f", "ff", lambda x: math.copysign(round(x), x)),
    ("llvm.nvvm.zext.clamp", "uuu", lambda a, n: a % 2 ** min(n, 32)),
    ("llvm.nvvm.sext.wrap", "iuu", lambda a, n: signed(a, n % 32)),
    ("llvm.nvvm.bmsk.wrap", "uuu", lambda a, n: (2 ** (n % 32) - 1 << a % 32) % 2**32),
    ("llvm.nvvm.fshr.clamp.i32", "uuuu", lambda a, b, n: ((a << 32 | b) >> min(n, 32)) % 2**32),
    ("llvm.nvvm.prmt.rc8", "uuu", lambda a, n: (a >> n % 4 * 8 & 255) * 0x01010101),
    (
        "llvm.nvvm.idp4a.s.u",
        "uuuu",
        lambda a, b, c: (
            sum((signed(a >> i, 8) * (b >> i & 255) for i in (0, 8, 16, 24)), c) % 2**32
        ),
    ),
    ("llvm.nvvm.f2tf32.rz", "uf", lambda x: np.float32(rounded(x, "rz", 11)).view(np.uint32)),
]


def module(rows):
    """A kernel in which each thread calls each function. Every value has eight bytes."""
    heads, body = [], []
    for r, (name, letters, _) in enumerate(rows):
        result, *params = (TYPES[letter][0] for letter in letters)
        for k, kind in enumerate([result, *params]):
            base = "%inputs" if k else "%outputs"
            body.append(f"%p{r}_{k} = llvm.getelementptr {base}[{(4 * r + k if k else r) * COUNT}]")
            body.append("    : (!llvm.ptr) -> !llvm.ptr, i64")
            body += [f"%v{r}_{k} = llvm.load %p{r}_{k} : !llvm.ptr -> {kind}"] * bool(k)
        call = f'call_intrinsic "{name}"' if "." in name else f"call @{name}"
        args = ", ".join(f"%v{r}_{k + 1}" for k in range(len(params)))
        body.append(f"%r{r} = llvm.{call}({args}) : ({', '.join(params)}) -> {result}")
        body.append(f"llvm.store %r{r}, %p{r}_0 : {result}, !llvm.ptr")
        heads += [f"llvm.func @{name}({', '.join(params)}) -> {result}"] * ("." not in name)
    head = """llvm.func @all(%in: !llvm.ptr, %out: !llvm.ptr) attributes {nvvm.kernel} {
      %t = nvvm.read.ptx.sreg.tid.x : i32
      %inputs = llvm.getelementptr %in[%t] : (!llvm.ptr, i32) -> !llvm.ptr, i64
      %outputs = llvm.getelementptr %out[%t] : (!llvm.ptr, i32) -> !llvm.ptr, i64"""
    return "\n".join([*heads, head, *body, "llvm.return", "}"])


def draw(rng, letter, in_unit):
    kind = TYPES[letter][1]
    if in_unit:
        return rng.uniform(0.02, 0.98, COUNT).astype(kind)
    if letter in "fd":
        values = rng.normal(size=COUNT) * 2.0 ** rng.integers(-8, 36, COUNT)
        return np.where(np.arange(COUNT) < 6, np.arange(COUNT) - 2.5, values).astype(kind)
    values = rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, COUNT, kind)
    return values >> (np.arange(COUNT) % 4 * 9).astype(kind)


def tested(rows, letter=None, **tolerance):
    def launches(rng):
        inputs = np.zeros((len(rows), 4, COUNT), np.uint64)
        wanted = np.full((len(rows), COUNT), 0xA5A5A5A5A5A5A5A5, np.uint64)
        for r, (_, letters, oracle) in enumerate(rows):
            columns = [draw(rng, each, letter) for each in letters[1:]]
            results = [
                oracle(*values) for values in zip(*(c.tolist() for c in columns), strict=True)
            ]
            places = [wanted[r], *inputs[r, 1:]]
            for place, values in zip(
                places, [np.array(results, TYPES[letters[0]][1]), *columns], strict=False
            ):
                place.view(values.dtype)[:: 8 // values.itemsize] = values
        outputs = Out(wanted.view(TYPES[letter or "q"][1]), **tolerance)
        yield Launch("all", 1, COUNT, [inputs, outputs])

    return case(text=lambda: module(rows), arch="sm_90", backends=["llvm"])(launches)


singles = tested(approximate("f"), "f", rtol=2e-6, atol=1e-7)
doubles = tested(approximate("d"), "d", rtol=1e-13, atol=1e-14)
roundings = tested(list(directed()))
exact = tested(EXACT)
