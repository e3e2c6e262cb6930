"""Random values and places of a wanted type. None has a side effect or undefined behaviour."""

from . import arithmetic
from . import datatypes as dt
from .arithmetic import Operand, Rule
from .datatypes import BOOL, U64, Text, Type
from .function import Function, Place, Value
from .hashing import dereference, extract, length, member, unpack

INDEX_TYPES = [dt.U8, dt.U16, dt.U32, dt.U32, U64, U64]


def below(f: Function, limit: int) -> Value:
    """A run-time number under `limit`."""
    index = f.infix(expression(f, f.rng.choice(INDEX_TYPES), 0), "rem", limit)
    return f.cast(index, f.rng.choice([dt.I8, dt.I32, dt.I64])) if f.chance(0.2) else index


def element(f: Function, base: Value | Place, index: Value) -> Value | Place:
    kind, rust = base.type.parts[0], f"{base.rust}[{index.rust} as usize]"
    if isinstance(base, Value):
        return f.op(kind, rust, f"extract_at {base.ir}[{index.ir}]")
    pointer = f"!mir.ptr<{'mut ' * base.writable}{kind.ir}>"
    address = f"mir.elem_addr {'checked ' * f.chance(0.5)}{base.ir}[{index.ir}] : {pointer}"
    return base._replace(type=kind, rust=rust, ir=f.define(address))


def project(f: Function, base: Value | Place, wanted: Type) -> Value | Place:
    """Takes one step from `base` toward a part of the wanted type."""
    kind = base.type
    if isinstance(kind, dt.Pointer):
        return dereference(f.load(base))
    if isinstance(kind, dt.Slice):
        whole = f.load(base)
        index = f.infix(expression(f, U64, 0), "rem", length(f, whole))
        return element(f, Place(kind, f"(*{whole.rust})", whole.ir, lasting=True), index)
    if isinstance(kind, dt.Array) and f.chance(0.5):
        return element(f, base, below(f, kind.count))
    position = f.rng.choice([i for i, part in enumerate(kind.held) if wanted in part.reach])
    if isinstance(base, Value):
        return extract(f, base, position)
    part = kind.held[position]
    pointer = f"!mir.ptr<{'mut ' * base.writable}{part.ir}>"
    address = f.define(f"mir.field_addr {base.ir}[{position}] : {pointer}")
    aligned = base.aligned and not (isinstance(kind, dt.Declared) and kind.packed)
    return base._replace(type=part, rust=member(base, position), ir=address, aligned=aligned)


def read(f: Function, wanted: Type) -> Value | None:
    """Reads a variable or a part of one, by address or by value."""
    roots = [root for root in (*f.variables, *f.anchors) if wanted in root.type.reach]
    if not roots:
        return None
    source = f.rng.choice(roots)
    while source.type != wanted:
        source = project(f, f.load(source) if f.chance(0.2) else source, wanted)
    return f.load(source)


def find_place(f: Function, wanted: Type) -> Place | None:
    """A writable place, which may be unaligned."""
    roots = [root for root in (*f.variables, *f.anchors) if wanted in root.type.reach]
    if not roots:
        return None
    found = f.rng.choice(roots)
    while found.type != wanted:
        found = project(f, found, wanted)
    return found if isinstance(found, Place) and found.writable else None


def lasting_place(f: Function, wanted: Type) -> Place:
    found = find_place(f, wanted)
    return found if found and found.lasting and found.aligned else f.anchor(wanted)


def address(place: Place) -> Value:
    return Value(dt.Pointer(place.type), f"(&raw mut {place.rust})", place.ir)


def lasting_array(f: Function, kind: Type) -> tuple[Value, int]:
    """A pointer to an array of this element type, and its length."""
    known = [root.type for root in (*f.variables, *f.anchors)]
    counts = [t.count for t in known if isinstance(t, dt.Array) and t.parts == (kind,)]
    count = f.rng.choice(counts) if counts else f.rng.randint(2, 4)
    return address(lasting_place(f, dt.Array(kind, count))), count


def offset(f: Function, pointer: Value, count: Value, wrapping: bool = False) -> Value:
    rust = f"{pointer.rust}.{'wrapping_' * wrapping}offset({count.rust} as isize)"
    return f.op(pointer.type, rust, f"offset {'wrapping ' * wrapping}{pointer.ir}, {count.ir}")


def pointer_value(f: Function, kind: dt.Pointer, _operand: Operand) -> Value:
    raw, way = dt.Pointer(kind.pointee), f.rng.random()
    if way < 0.25:
        array, count = lasting_array(f, kind.pointee)
        pointer = offset(f, f.cast(array, raw), below(f, count))
    else:
        pointer = address(lasting_place(f, kind.pointee))
    if way > 0.9:
        away = f.cast(expression(f, dt.I8, 0), dt.I32)
        pointer = offset(f, pointer, away, wrapping=True)
        pointer = offset(f, pointer, f.infix(f.number(dt.I32, 0), "sub", away), wrapping=True)
    elif way > 0.85:
        pointer = f.cast(f.cast(pointer, U64), raw)
    rust = f"NonNull::new_unchecked({pointer.rust})" if kind.non_null else pointer.rust
    return Value(kind, rust, pointer.ir)


def slice_value(f: Function, kind: dt.Slice, _operand: Operand) -> Value:
    array, count = lasting_array(f, kind.element)
    whole = f.cast(array, kind)
    if f.chance(0.3):
        return whole
    end = f.rng.randint(1, count)
    start, stop = f.cast(below(f, end), U64), f.number(U64, end)
    first = f"({array.rust} as *mut {kind.element.rust}).add({start.rust} as usize)"
    rust = f"ptr::slice_from_raw_parts_mut({first}, {end} - {start.rust} as usize)"
    checked = "checked " * f.chance(0.5)
    return f.op(kind, rust, f"subslice {checked}{whole.ir}[{start.ir}, {stop.ir}]")


def listed(values: list[Value]) -> Text:
    return dt.join([Text(value.rust, value.ir) for value in values])


def array_value(f: Function, kind: dt.Array, operand: Operand) -> Value:
    if kind.count == 0 or f.chance(0.3):
        one = operand(kind.element)
        return f.op(kind, f"[{one.rust}; {kind.count}]", f"repeat {one.ir}")
    items = listed([operand(part) for part in kind.held])
    return f.op(kind, f"[{items.rust}]", f"aggregate ({items.ir})")


def struct_value(f: Function, kind: dt.Struct, operand: Operand) -> Value:
    items = listed([operand(part) for part in kind.parts])
    return f.op(kind, kind.construct(items.rust), f"aggregate ({items.ir})")


def union_value(f: Function, kind: dt.Union, operand: Operand) -> Value:
    index = f.rng.randrange(len(kind.parts))
    item = operand(kind.parts[index])
    return f.op(kind, f"({kind.rust} {{ f{index}: {item.rust} }})", f"variant {index}({item.ir})")


def enum_value(f: Function, kind: dt.Enum, operand: Operand) -> Value:
    variant = f.rng.choice(kind.inhabited)
    items = listed([operand(part) for part in variant.fields])
    return f.op(
        kind, kind.construct(variant, items.rust), f"variant {variant.position}({items.ir})"
    )


def updated(f: Function, kind: Type, operand: Operand) -> Value:
    """An aggregate with one part replaced."""
    old, copy = operand(kind), Value(kind, f.fresh(), "")
    if not kind.parts:
        return old
    position = f.rng.randrange(len(kind.held))
    new = operand(kind.held[position])
    target, text = member(copy, position), f"insert {new.ir}, {old.ir}[{position}]"
    if isinstance(kind, dt.Array) and f.chance(0.5):
        index = below(f, kind.count)
        target = f"{copy.rust}[{index.rust} as usize]"
        text = f"insert_at {new.ir}, {old.ir}[{index.ir}]"
    rust = f"({{ let mut {copy.rust} = {old.rust}; {target} = {new.rust}; {copy.rust} }})"
    return f.op(kind, rust, text)


def choice(f: Function, kind: Type, operand: Operand) -> Value:
    """One of two values: by a select, by two edges to one block, or by a diamond."""
    condition, form, merge = operand(BOOL), f.rng.randrange(3), f.label()
    if form == 0:
        otherwise = f.label()
        f.branch(condition, otherwise)
        a = operand(kind)
        f.emit(f"mir.br {merge}({a.ir})")
        f.block(otherwise)
        b = operand(kind)
        f.emit(f"mir.br {merge}({b.ir})")
    else:
        a, b = operand(kind), operand(kind)
    rust = f"(if {condition.rust} {{ {a.rust} }} else {{ {b.rust} }})"
    if form == 1:
        return f.op(kind, rust, f"select {condition.ir}, {a.ir}, {b.ir}")
    if form == 2:
        f.emit(f"mir.cond_br {condition.ir}, {merge}({a.ir}), {merge}({b.ir})")
    return Value(kind, rust, f.block(merge, kind))


def is_variant(f: Function, source: Value | Place, variant: dt.Variant) -> Value:
    discriminant = f.op(dt.I64, "", f"discriminant {source.ir}")
    return f.infix(discriminant, "eq", variant.discriminant)


def payload_or(f: Function, kind: Type, operand: Operand) -> Value:
    """A field of an enum's variant, or another value if the enum holds another variant."""
    enums = [t for t in f.module.declared if isinstance(t, dt.Enum)]
    holders = [(t, v) for t in enums for v in t.inhabited if kind in v.fields]
    if not holders:
        return operand(kind)
    holder, variant = f.rng.choice(holders)
    value, other, merge = operand(holder), operand(kind), f.label()
    f.branch(is_variant(f, value, variant), f"{merge}({other.ir})")
    pattern, fields = unpack(f, value, variant)
    found = fields[variant.fields.index(kind)]
    f.emit(f"mir.br {merge}({found.ir})")
    rust = f"(match {value.rust} {{ {pattern} => {found.rust}, _ => {other.rust} }})"
    return Value(kind, rust, f.block(merge, kind))


RULES: dict[type, list[Rule]] = {
    **arithmetic.RULES,
    dt.Pointer: [pointer_value],
    dt.Slice: [slice_value],
    dt.Array: [array_value, array_value, updated],
    dt.Struct: [struct_value, struct_value, updated],
    dt.Tuple: [struct_value, struct_value, updated],
    dt.Union: [union_value],
    dt.Enum: [enum_value],
}


def leaf(f: Function, kind: Type) -> Value:
    value = read(f, kind) if f.chance(0.8) else None
    if value:
        return value
    if isinstance(kind, (dt.Int, dt.Float)) and f.chance(0.55):
        sources = [v for v in f.variables if isinstance(v.type, dt.Int)]
        return f.cast(f.load(f.rng.choice(sources)), kind)
    if kind.has_pointer or f.chance(0.3):
        return RULES[type(kind)][0](f, kind, lambda part: leaf(f, part))
    return f.constant(kind, kind.literal(f.rng))


def expression(f: Function, kind: Type, depth: int = 2) -> Value:
    if depth <= 0 or f.chance(0.12):
        return leaf(f, kind)
    general: list[Rule] = [choice, choice, payload_or]
    share = 0.5 if isinstance(kind, dt.Enum) else 0.15
    rule = f.rng.choice(general if f.chance(share) else RULES[type(kind)])
    return rule(f, kind, lambda part: expression(f, part, depth - 1 - (kind.weight > 2)))
