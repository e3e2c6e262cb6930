"""Random function bodies: variables, branches, loops, calls and work on memory."""

from collections.abc import Callable

from . import datatypes as dt
from . import loops
from .datatypes import BOOL, U64, Text, Type
from .expressions import (
    address,
    below,
    expression,
    find_place,
    is_variant,
    lasting_array,
    lasting_place,
    listed,
    offset,
)
from .function import Function, Module, Place, Value
from .hashing import dereference, fold, switch_on_variant, unpack

DEEPEST = 3


class Body(Function):
    """A function that keeps a hash of what it has observed, and knows how to return."""

    def __init__(self, module: Module, seed: Value | Place, budget: int) -> None:
        super().__init__(module)
        self.budget, self.depth = budget, 0
        self.loops: list[loops.Loop] = []
        self.hash = self.local(self.load(seed))
        self.variables.append(self.hash._replace(writable=False))
        self.leave: Callable[[], None] = lambda: self.give(self.load(self.hash))

    def give(self, result: Value) -> None:
        self.emit(f"mir.return {result.ir}")
        self.rust.append(f"return {result.rust};")

    def observe(self, value: Value) -> None:
        self.assign(self.hash, fold(self, self.load(self.hash), value))

    def statements(self, count: int) -> None:
        """Emits a run of statements, and observes the variables that it declared."""
        known = len(self.variables)
        self.depth += 1
        for _ in range(count):
            if self.budget <= 0:
                break
            self.budget -= 1
            self.rng.choice(SIMPLE if self.depth > DEEPEST else SIMPLE + COMPOUND)(self)
        self.depth -= 1
        for variable in self.variables[known:]:
            self.observe(self.load(variable))
            if isinstance(variable, Place) and variable.writable and not variable.lasting:
                self.emit(f"mir.storage_dead {variable.ir}")

    def arm(self, merge: str) -> None:
        self.statements(self.rng.randint(1, 3))
        self.emit(f"mir.br {merge}")

    def known_type(self, family: type = Type) -> Type | None:
        """The type of a variable, or of a part of one."""
        reachable = {t for root in (*self.variables, *self.anchors) for t in root.type.reach}
        fitting = sorted((t for t in reachable if isinstance(t, family)), key=lambda t: t.rust)
        return self.rng.choice(fitting) if fitting else None

    def known_place(self, family: type = Type) -> Place | None:
        kind = self.known_type(family)
        return find_place(self, kind) if kind else None


def declare(f: Body) -> None:
    value = expression(f, f.module.any_type())
    if f.chance(0.2):
        f.variables.append(f.bind(value))
    else:
        f.variables.append(f.local(value, marked=f.depth > 1)._replace(lasting=f.depth <= 1))


def assign(f: Body) -> None:
    place = f.known_place()
    if place:
        f.assign(place, expression(f, place.type))


def observe(f: Body) -> None:
    f.observe(expression(f, f.rng.choice(dt.SCALARS), 3))


def call(f: Body) -> None:
    if not f.module.helpers or len(f.loops) > 1:
        return
    helper = f.rng.choice(f.module.helpers)
    state = f.local(f.load(f.hash))
    arguments = listed([address(state), *(expression(f, t, 1) for t in helper.parameters)])
    text = f"call @{helper.name}({arguments.ir})"
    if f.chance(0.15):
        types = ", ".join(t.ir for t in (dt.Pointer(U64), *helper.parameters))
        callee = f.define(f"mir.addr_of @{helper.name} : !mir.fn<({types}) -> {helper.result.ir}>")
        text = f"call_indirect {callee}({arguments.ir})"
    f.variables.append(f.bind(f.op(helper.result, f"{helper.name}({arguments.rust})", text)))
    f.assign(f.hash, f.load(state))


def look_up(f: Body) -> None:
    """Reads a constant table at a run-time index."""
    kind = dt.Array(f.module.any_type(), f.rng.randint(2, 6))
    if kind.has_pointer:
        return
    name, table = f"{f.module.name}_table{len(f.module.items)}", kind.literal(f.rng)
    rust = f"static {name}: {kind.rust} = unsafe {{ {table.rust} }};"
    f.module.items.append(Text(rust, f"mir.global private @{name} : {kind.ir} = {table.ir}"))
    pointer, index = f.define(f"mir.addr_of @{name} : !mir.ptr<{kind.ir}>"), below(f, kind.count)
    at = f.define(f"mir.elem_addr {pointer}[{index.ir}] : !mir.ptr<{kind.element.ir}>")
    f.observe(f.load(Place(kind.element, f"{name}[{index.rust} as usize]", at)))


def volatile(f: Body) -> None:
    place = f.known_place()
    if place and place.aligned and place.type.size:
        pointer = f.bind(address(place))
        f.observe(f.op(place.type, f"{pointer.rust}.read_volatile()", f"load volatile {place.ir}"))
        value = expression(f, place.type, 1)
        f.emit(f"mir.store volatile {value.ir}, {place.ir}")
        f.rust.append(f"{pointer.rust}.write_volatile({value.rust});")


def reinterpret(f: Body) -> None:
    """Writes a narrower integer, perhaps unaligned, over some bytes of a wider one."""
    wide = f.rng.choice(dt.INTS[2:])
    narrow = f.rng.choice([t for t in dt.INTS if t.size <= wide.size])
    place = lasting_place(f, wide)
    at = offset(f, f.cast(address(place), dt.Pointer(dt.U8)), below(f, wide.size - narrow.size + 1))
    pointer, value = f.bind(f.cast(at, dt.Pointer(narrow))), f.bind(expression(f, narrow, 1))
    f.observe(f.op(narrow, f"{pointer.rust}.read_unaligned()", f"load {pointer.ir} align 1"))
    f.emit(f"mir.store {value.ir}, {pointer.ir} align 1")
    f.rust.append(f"{pointer.rust}.write_unaligned({value.rust});")


def move_elements(f: Body) -> None:
    """Moves elements within an array or between two, and measures a distance."""
    kind = f.module.any_type()
    if kind.has_pointer or not kind.size or kind.weight > 4:
        return
    (source, has), (target, takes) = lasting_array(f, kind), lasting_array(f, kind)
    most, pointer = f.rng.randint(1, min(has, takes)), dt.Pointer(kind)
    first = f.bind(f.cast(source, pointer))
    start = f.bind(offset(f, first, below(f, has - most + 1)))
    to = offset(f, f.cast(target, pointer), below(f, takes - most + 1))
    count = below(f, most + 1) if f.chance(0.5) else f.number(U64, most)
    if isinstance(kind, dt.Int) and f.chance(0.4):
        byte = expression(f, dt.U8, 0)
        f.emit(f"mir.memset {to.ir}, {byte.ir}, {count.ir}")
        f.rust.append(f"ptr::write_bytes({to.rust}, {byte.rust}, {count.rust} as usize);")
    else:
        f.emit(f"mir.memmove {to.ir}, {start.ir}, {count.ir}")
        f.rust.append(f"ptr::copy({start.rust}, {to.rust}, {count.rust} as usize);")
    distance = f.define(f"mir.distance {first.ir}, {start.ir}")
    f.observe(Value(dt.I64, f"({first.rust}.offset_from({start.rust}) as i64)", distance))


def raw_field(f: Body, place: Place, at: int, kind: Type) -> Value:
    """Reads at a byte offset that rustc gave, which shows that ox put the same thing there."""
    byte = offset(f, f.cast(address(place), dt.Pointer(dt.U8)), f.number(U64, at))
    pointer = f.cast(byte, dt.Pointer(kind))
    return f.op(kind, f"{pointer.rust}.read_unaligned()", f"load {pointer.ir} align 1")


def probe_layout(f: Body) -> None:
    """Reads a field of a struct, or the tag of an enum, from the bytes of a fresh variable."""
    kind = f.rng.choice(f.module.declared)
    place, layout = f.local(expression(f, kind, 1)), kind.layout
    if isinstance(kind, dt.Struct):
        index = f.rng.randrange(len(kind.parts))
        f.observe(raw_field(f, place, layout.offsets[0][index], kind.parts[index]))
    elif isinstance(kind, dt.Enum) and layout.tag:
        variant, merge = f.rng.choice(kind.inhabited), f.label()
        if layout.niches and variant.position not in layout.niches:
            return
        f.branch(is_variant(f, place, variant), merge)
        with f.scope(f"if let {kind.rust}::V{variant.position} {{ .. }} = {place.rust}"):
            f.observe(raw_field(f, place, layout.tag_offset, layout.tag))
        f.fall_into(merge)


def payload_place(f: Body, place: Place, variant: dt.Variant, index: int, name: str) -> Place:
    kind = dt.Pointer(variant.fields[index])
    return dereference(f.op(kind, name, f"payload_addr {place.ir}[{variant.position}, {index}]"))


def set_variant(f: Body) -> None:
    """Builds a variant in place, as rustc does: the fields, then the discriminant."""
    place = f.known_place(dt.Enum)
    if not place or not place.aligned:
        return
    assert isinstance(place.type, dt.Enum)
    variant = f.rng.choice(place.type.inhabited)
    fields = [expression(f, kind, 1) for kind in variant.fields]
    for index, value in enumerate(fields):
        f.emit(f"mir.store {value.ir}, {payload_place(f, place, variant, index, '').ir}")
    f.emit(f"mir.set_discriminant {place.ir}, {variant.position}")
    f.rust.append(f"{place.rust} = {place.type.construct(variant, listed(fields).rust)};")


def change_payload(f: Body) -> None:
    place = f.known_place(dt.Enum)
    if not place or not place.aligned:
        return
    assert isinstance(place.type, dt.Enum)
    variant = f.rng.choice(place.type.inhabited)
    if not variant.fields:
        return
    index, name, merge = f.rng.randrange(len(variant.fields)), f.fresh(), f.label()
    value = f.bind(expression(f, variant.fields[index], 1))
    f.branch(is_variant(f, place, variant), merge)
    pattern = f"{place.type.rust}::V{variant.position} {{ {index}: {name}, .. }}"
    with f.scope(f"if let {pattern} = &mut {place.rust}"):
        field = payload_place(f, place, variant, index, name)
        f.observe(f.load(field))
        f.assign(field, value)
    f.fall_into(merge)


def jump(f: Body) -> None:
    """A break or continue, of any enclosing loop, or an early return."""
    if not f.loops and f.depth < 3:
        return
    condition, merge, way = expression(f, BOOL), f.label(), f.rng.random()
    f.branch(condition, merge)
    with f.scope(f"if {condition.rust}"):
        loop = f.rng.choice([*f.loops, *f.loops[-1:]]) if f.loops and way > 0.04 else None
        if not loop:
            f.leave()
        elif way < 0.45:
            loops.leave(f, loop)
            f.rust.append(f"break {loop.name};")
        else:
            if way < 0.7:
                loops.back_edge(f, loop)
            else:
                f.emit(f"mir.br {loop.latch}")
            f.rust.append(f"break {loop.name}_body;")
    f.block(merge)


def if_else(f: Body) -> None:
    condition, otherwise, merge = expression(f, BOOL), f.label(), f.label()
    has_else = f.chance(0.5)
    f.branch(condition, otherwise if has_else else merge)
    with f.scope(f"if {condition.rust}"):
        f.arm(merge)
    if has_else:
        f.block(otherwise)
        with f.scope("else"):
            f.arm(merge)
    f.block(merge)


def match_number(f: Body) -> None:
    kind = f.rng.choice(dt.INTS)
    base = kind.sample(f.rng)
    value = f.infix(f.cast(below(f, 5), kind), "add", base)
    arms = {kind.wrap(base + n): f.label() for n in f.rng.sample(range(5), f.rng.randint(1, 3))}
    default, merge = f.label(), f.label()
    cases = ", ".join(f"{number}: {label}" for number, label in arms.items())
    f.emit(f"mir.switch {value.ir} : {kind.ir}, {default} [{cases}]")
    with f.scope(f"match {value.rust}"):
        for pattern, label in [*arms.items(), ("_", default)]:
            f.block(label)
            with f.scope(f"{pattern} =>"):
                f.arm(merge)
    f.block(merge)


def match_enum(f: Body) -> None:
    enums = [t for t in f.module.declared if isinstance(t, dt.Enum)]
    if not enums:
        return
    value, merge = expression(f, f.rng.choice(enums)), f.label()
    with f.scope(f"match {{ {value.rust} }}"):
        for variant, label in switch_on_variant(f, value):
            f.block(label)
            pattern, fields = unpack(f, value, variant)
            with f.scope(f"{pattern} =>"):
                f.variables += fields
                f.arm(merge)
    f.block(merge)


def repeat(f: Body) -> None:
    def body(loop: loops.Loop) -> None:
        f.loops.append(loop)
        f.observe(f.load(loop.counter))
        f.statements(f.rng.randint(1, 4))
        f.loops.pop()

    loops.counted_loop(f, body)


Statement = Callable[[Body], None]
SIMPLE: list[Statement] = [look_up, volatile, reinterpret, move_elements, probe_layout]
SIMPLE += [set_variant, change_payload, call, call, *[declare, observe] * 3, *[assign, jump] * 5]
COMPOUND: list[Statement] = [if_else, if_else, match_number, match_enum, match_enum, *[repeat] * 5]
