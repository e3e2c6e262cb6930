"""Folds a value of any type into the hash that a program returns."""

import math

from . import datatypes as dt
from .datatypes import U64, Text, Type
from .function import Function, Module, Place, Value

MULTIPLIER = 0x9E3779B97F4A7C15
MIX = Text(
    f"fn mix(h: u64, x: u64) -> u64 {{ let m = (h ^ x) * {MULTIPLIER}; (m ^ (m >> 29)) + 1 }}",
    f"""mir.func private @mix(%h: ui64, %x: ui64) -> ui64 {{
  %multiplier = mir.const {MULTIPLIER} : ui64
  %shift = mir.const 29 : ui64
  %one = mir.const 1 : ui64
  %both = mir.xor %h, %x : ui64
  %m = mir.mul %both, %multiplier : ui64
  %high = mir.shr %m, %shift : ui64
  %folded = mir.xor %m, %high : ui64
  %result = mir.add %folded, %one : ui64
  mir.return %result
}}""",
)


def canonical(f: Function, x: Value) -> Value:
    """Replaces every NaN with one, as neither language says which NaN an operation gives."""
    assert isinstance(x.type, dt.Float)
    nan = f.constant(x.type, x.type.spell(math.nan))
    rust = f"(match {{ {x.rust} }} {{ x if x != x => {nan.rust}, x => x }})"
    return f.op(x.type, rust, f"select {f.infix(x, 'ne', x).ir}, {nan.ir}, {x.ir}")


def transmute(f: Function, value: Value, to: Type) -> Value:
    return f.op(to, f"transmute::<_, {to.rust}>({value.rust})", f"transmute {value.ir}")


def dereference(pointer: Value) -> Place:
    kind = pointer.type
    assert isinstance(kind, dt.Pointer)
    raw = f"{pointer.rust}.as_ptr()" if kind.non_null else pointer.rust
    return Place(kind.pointee, f"(*{raw})", pointer.ir, lasting=True)


def member(base: Value | Place, index: int) -> str:
    """The Rust spelling of a field or an element."""
    if isinstance(base.type, dt.Array):
        return f"{base.rust}[{index}]"
    return f"({base.rust}).{'f' if isinstance(base.type, dt.Union) else ''}{index}"


def extract(f: Function, value: Value, index: int) -> Value:
    return f.op(value.type.held[index], member(value, index), f"extract {value.ir}[{index}]")


def length(f: Function, value: Value) -> Value:
    return Value(U64, f"({value.rust}.len() as u64)", f.define(f"mir.len {value.ir}"))


def switch_on_variant(f: Function, value: Value) -> list[tuple[dt.Variant, str]]:
    """Ends the block with a switch. Returns each variant with the label to start for it."""
    assert isinstance(value.type, dt.Enum)
    arms = [(variant, f.label()) for variant in value.type.inhabited]
    discriminant, default = f.define(f"mir.discriminant {value.ir} : si64"), f.label()
    cases = ", ".join(f"{variant.discriminant}: {label}" for variant, label in arms)
    f.emit(f"mir.switch {discriminant} : si64, {default} [{cases}]")
    f.block(default)
    f.emit(f.rng.choice(["mir.unreachable", "mir.trap"]))
    return arms


def unpack(f: Function, value: Value, variant: dt.Variant) -> tuple[str, list[Value]]:
    """Reads a variant's fields. Returns the Rust pattern that binds them, and the fields."""
    assert isinstance(value.type, dt.Enum)
    fields = [
        f.op(kind, f.fresh(), f"payload {value.ir}[{variant.position}, {index}]")
        for index, kind in enumerate(variant.fields)
    ]
    return value.type.construct(variant, ", ".join(x.rust for x in fields)), fields


def leaves(f: Function, value: Value) -> list[Value]:
    """The values one step inside a value that is not an enum."""
    kind = value.type
    if isinstance(kind, dt.Int):
        return [f.cast(value, U64), f.cast(f.infix(value, "shr", 64), U64)]
    if isinstance(kind, dt.Float):
        return [transmute(f, canonical(f, value), dt.Int(kind.bits, False))]
    if isinstance(kind, dt.Restricted):
        return [transmute(f, value, kind.base)]
    if isinstance(kind, dt.Pointer):
        return [f.load(dereference(value))]
    if isinstance(kind, dt.Slice):
        first = f.cast(value, dt.Pointer(kind.element))
        return [length(f, value), f.load(dereference(first))]
    count = kind.count if isinstance(kind, dt.Array) else len(kind.held)
    return [extract(f, value, index) for index in range(count)]


def return_hash(f: Function, state: Value, values: list[Value]) -> None:
    for value in values:
        state = fold(f, state, value)
    f.emit(f"mir.return {state.ir}")
    f.rust.append(state.rust)


def define_hasher(module: Module, kind: Type) -> str:
    f = Function(module)
    state, value = f.parameter(U64), f.parameter(kind)
    if isinstance(kind, dt.Enum):
        with f.scope(f"match {value.rust}"):
            for variant, label in switch_on_variant(f, value):
                f.block(label)
                pattern, fields = unpack(f, value, variant)
                known = dt.I64.spell(variant.discriminant).rust
                discriminant = f.op(dt.I64, known, f"discriminant {value.ir}")
                with f.scope(f"{pattern} =>"):
                    return_hash(f, state, [discriminant, *fields])
    else:
        return_hash(f, state, leaves(f, value))
    name = module.hashers[kind] = f"{module.name}_hash{len(module.hashers)}"
    f.finish(name, [state, value], U64, "private")
    return name


def fold(f: Function, state: Value, value: Value) -> Value:
    kind = value.type
    if kind == dt.BOOL or (isinstance(kind, dt.Int) and kind.bits <= 64):
        name, value = "mix", f.cast(value, U64)
    else:
        name = f.module.hashers.get(kind) or define_hasher(f.module, kind)
    return f.op(U64, f"{name}({state.rust}, {value.rust})", f"call @{name}({state.ir}, {value.ir})")
