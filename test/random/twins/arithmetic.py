"""Random operations on scalars. `operand` makes a random value of a given type."""

from collections.abc import Callable
from typing import Any

from . import datatypes as dt
from .datatypes import BOOL, Float, Int, Type
from .function import COMPARISONS, Function, Value
from .hashing import canonical, transmute

Operand = Callable[[Type], Value]
Rule = Callable[[Function, Any, Operand], Value]

INT_METHODS = ["min", "max", "saturating_add", "saturating_sub", "saturating_mul"]
SHIFTS = {
    "shl": "wrapping_shl",
    "shr": "wrapping_shr",
    "rotl": "rotate_left",
    "rotr": "rotate_right",
}
BIT_METHODS = ["count_ones", "leading_zeros", "trailing_zeros", "swap_bytes", "reverse_bits"]
FLOAT_METHODS = ["abs", "sqrt", "floor", "ceil", "trunc", "round", "round_even"]


def method(f: Function, name: str, rust: str, a: Value, *others: Value) -> Value:
    call = f"{a.rust}.{rust}({', '.join(x.rust for x in others)})"
    return f.op(a.type, call, f"{name} {', '.join(x.ir for x in (a, *others))}")


def int_infix(f: Function, kind: Int, operand: Operand) -> Value:
    name = f.rng.choice(["add", "add", "sub", "sub", "mul", "and", "or", "xor", "xor"])
    return f.infix(operand(kind), name, operand(kind))


def int_division(f: Function, kind: Int, operand: Operand) -> Value:
    if f.chance(0.4):
        divisor = f.number(kind, kind.wrap(f.rng.choice([1, 2, 3, 4, 7, 8, 10, 64, -2, -4, -5])))
    else:
        # With bit 0 set and bit 1 clear, it is neither 0 nor -1.
        divisor = f.infix(f.infix(operand(kind), "and", kind.wrap(~2)), "or", 1)
    return f.infix(operand(kind), f.rng.choice(["div", "rem"]), divisor)


def int_method(f: Function, kind: Int, operand: Operand) -> Value:
    name = f.rng.choice(INT_METHODS)
    return method(f, name, name, operand(kind), operand(kind))


def shift(f: Function, kind: Int, operand: Operand) -> Value:
    name, amount = f.rng.choice(list(SHIFTS)), operand(f.rng.choice(dt.INTS))
    return method(
        f, name, SHIFTS[name], operand(kind), amount._replace(rust=f"{amount.rust} as u32")
    )


def int_unary(f: Function, kind: Int, operand: Operand) -> Value:
    name = f.rng.choice([*BIT_METHODS, "not", *(["neg", "abs"] if kind.signed else [])])
    x = operand(kind)
    call = f"{x.rust}.{name if name in BIT_METHODS else f'wrapping_{name}'}() as {kind.rust}"
    return f.op(kind, f"(!{x.rust})" if name == "not" else f"({call})", f"{name} {x.ir}")


def mul_high(f: Function, kind: Int, operand: Operand) -> Value:
    if kind.bits == 128:
        return int_infix(f, kind, operand)
    a, b, wide = operand(kind), operand(kind), Int(128, kind.signed).rust
    rust = f"((({a.rust} as {wide} * {b.rust} as {wide}) >> {kind.bits}) as {kind.rust})"
    return f.op(kind, rust, f"mul_high {a.ir}, {b.ir}")


def checked(f: Function, wanted: Type, operand: Operand) -> Value:
    """The result of a checked operation, or its flag if a bool is wanted."""
    kind = f.rng.choice(dt.INTS) if wanted == BOOL else wanted
    name = f.rng.choice(["add", "sub", "mul", "div", "rem", "shl", "shr"])
    a, b = operand(kind), operand(dt.U32 if name in SHIFTS else kind)
    results = f.fresh("%"), f.fresh("%")
    f.emit(f"{', '.join(results)} = mir.checked_{name} {a.ir}, {b.ir} : {kind.ir}")
    rust = f"{a.rust}.overflowing_{name}({b.rust})"
    if name in ("div", "rem"):
        arms = f"0 => (0{kind.rust}, true), d => {a.rust}.overflowing_{name}(d)"
        rust = f"match {b.rust} {{ {arms} }}"
    index = int(wanted == BOOL)
    return Value(wanted, f"({rust}).{index}", results[index])


def three_way(f: Function, kind: Int, operand: Operand) -> Value:
    compared = f.rng.choice([*dt.INTS, BOOL])
    a, b = operand(compared), operand(compared)
    rust = f"(Ord::cmp(&{{ {a.rust} }}, &{{ {b.rust} }}) as i8)"
    order = f.define(f"mir.three_way {a.ir}, {b.ir} : {compared.ir}")
    return f.cast(Value(dt.I8, rust, order), kind)


def conversion(f: Function, kind: Type, operand: Operand) -> Value:
    sources = [t for t in dt.SCALARS if t != BOOL or isinstance(kind, Int)]
    return f.cast(operand(f.rng.choice(sources)), kind)


def int_from_bytes(f: Function, kind: Int, operand: Operand) -> Value:
    floats = [t for t in (dt.F32, dt.F64) if t.size == kind.size]
    source = operand(f.rng.choice([*dt.plain_types(kind.size), *floats, *floats]))
    return transmute(f, canonical(f, source) if source.type in floats else source, kind)


def float_infix(f: Function, kind: Float, operand: Operand) -> Value:
    name = f.rng.choice(["add", "add", "sub", "sub", "mul", "mul", "div", "div", "rem"])
    return f.infix(operand(kind), name, operand(kind))


def float_unary(f: Function, kind: Float, operand: Operand) -> Value:
    name, x = f.rng.choice([*FLOAT_METHODS, "neg"]), operand(kind)
    if name == "neg":
        return f.op(kind, f"(-{x.rust})", f"neg {x.ir}")
    return method(f, name, name.replace("round_even", "round_ties_even"), x)


def float_method(f: Function, kind: Float, operand: Operand) -> Value:
    name, a, b = f.rng.choice(["min", "max", "copysign", "fma"]), operand(kind), operand(kind)
    if name == "fma":
        return method(f, name, "mul_add", a, b, operand(kind))
    if name == "copysign":
        return method(f, name, name, a, canonical(f, b))
    # Either zero may come back from a pair of them; adding zero makes it the positive one.
    return f.infix(method(f, name, name, a, b), "add", f.constant(kind, kind.spell(0.0)))


def float_from_bits(f: Function, kind: Float, operand: Operand) -> Value:
    return canonical(f, transmute(f, operand(Int(kind.bits, f.chance(0.5))), kind))


def comparison(f: Function, _kind: Type, operand: Operand) -> Value:
    compared = f.rng.choice(dt.SCALARS)
    return f.infix(operand(compared), f.rng.choice(list(COMPARISONS)), operand(compared))


def bit_test(f: Function, _kind: Type, operand: Operand) -> Value:
    bit = f.infix(operand(dt.U64), "and", 1 << f.rng.randrange(8))
    return f.infix(bit, f.rng.choice(["eq", "ne"]), 0)


def logic(f: Function, kind: Type, operand: Operand) -> Value:
    name, a = f.rng.choice(["and", "or", "xor", "not"]), operand(kind)
    if name == "not":
        return f.op(kind, f"(!{a.rust})", f"not {a.ir}")
    return f.infix(a, name, operand(kind))


def restricted(f: Function, kind: dt.Restricted, operand: Operand) -> Value:
    return transmute(f, f.infix(f.infix(operand(kind.base), "and", kind.keep), "or", 1), kind)


INT_RULES: list[Rule] = [int_division, int_method, shift, int_unary, mul_high, checked, three_way]
INT_RULES += [int_from_bytes, *[int_infix] * 4, *[conversion] * 3]
FLOAT_RULES: list[Rule] = [float_unary, float_method, float_from_bits]
FLOAT_RULES += [*[float_infix] * 3, *[conversion] * 2]
RULES: dict[type, list[Rule]] = {
    Int: INT_RULES,
    Float: FLOAT_RULES,
    dt.Bool: [comparison, comparison, comparison, bit_test, bit_test, logic, checked],
    dt.Restricted: [restricted],
}
