"""A function under construction in both languages, and its values and places."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from . import datatypes as dt
from .datatypes import Text, Type


class Value(NamedTuple):
    """A Rust expression without side effects, and the SSA value that holds its result."""

    type: Type
    rust: str
    ir: str


class Place(NamedTuple):
    """A Rust place expression, and the SSA value that holds its address."""

    type: Type
    rust: str
    ir: str
    writable: bool = True
    lasting: bool = False  # It lives as long as the function, so a pointer to it may be kept.
    aligned: bool = True


class Signature(NamedTuple):
    name: str
    parameters: list[Type]
    result: Type


@dataclass
class Module:
    """What the functions of one program share."""

    name: str
    rng: Random
    declared: list[dt.Declared]
    items: list[Text] = field(default_factory=list)
    helpers: list[Signature] = field(default_factory=list)
    hashers: dict[Type, str] = field(default_factory=dict)

    def any_type(self) -> Type:
        kind = self.rng.random()
        base = self.rng.choice(self.declared if kind < 0.45 else dt.SCALARS)
        wrapper = self.rng.random()
        if wrapper < 0.15 and base.weight <= 4:
            return dt.Array(base, self.rng.randint(2, 5))
        if wrapper < 0.25 and not base.has_pointer:
            return dt.Pointer(base) if wrapper < 0.21 else dt.Slice(base)
        return base


class Function:
    def __init__(self, module: Module) -> None:
        self.module, self.rng = module, module.rng
        self.rust: list[str] = []
        self.ir: list[str] = []
        self.rust_entry: list[str] = []
        self.ir_entry: list[str] = []
        self.variables: list[Value | Place] = []
        self.anchors: list[Place] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fresh(self, prefix: str = "v") -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def emit(self, text: str) -> None:
        self.ir.append(f"  {text}")

    def define(self, text: str) -> str:
        name = self.fresh("%")
        self.emit(f"{name} = {text}")
        return name

    def op(self, result: Type, rust: str, text: str) -> Value:
        """Emits an op that ends with its result type."""
        return Value(result, rust, self.define(f"mir.{text} : {result.ir}"))

    def label(self) -> str:
        return self.fresh("^b")

    def block(self, label: str, argument: Type | None = None) -> str:
        """Starts a block, and returns the name of its argument."""
        name = self.fresh("%") if argument else ""
        self.ir.append(f"{label}({name}: {argument.ir}):" if argument else f"{label}:")
        return name

    def branch(self, condition: Value, otherwise: str) -> None:
        """Goes on in a new block if the condition holds."""
        then = self.label()
        self.emit(f"mir.cond_br {condition.ir}, {then}, {otherwise}")
        self.block(then)

    def fall_into(self, label: str) -> None:
        self.emit(f"mir.br {label}")
        self.block(label)

    def constant(self, kind: Type, text: Text) -> Value:
        if kind == dt.BOOL:
            return Value(kind, text.rust, self.define(f"mir.const {text.ir}"))
        if isinstance(kind, (dt.Int, dt.Float, dt.Restricted)):
            return self.op(kind, text.rust, f"const {text.ir}")
        return Value(kind, text.rust, self.define(f"mir.const {kind.ir} = {text.ir}"))

    def number(self, kind: dt.Int, number: int) -> Value:
        return self.constant(kind, kind.spell(number))

    def cast(self, value: Value, to: Type) -> Value:
        if value.type == to:
            return value
        return self.op(to, f"({value.rust} as {to.rust})", f"cast {value.ir}")

    def infix(self, a: Value, name: str, b: Value | int) -> Value:
        """An operator that both languages have. Rust's wrap, as overflow checks are off."""
        if isinstance(b, int):
            assert isinstance(a.type, dt.Int)
            b = self.number(a.type, b)
        rust = f"({a.rust} {OPERATORS[name]} {b.rust})"
        if name in COMPARISONS:
            return Value(dt.BOOL, rust, self.define(f"mir.cmp {name} {a.ir}, {b.ir} : {a.type.ir}"))
        return self.op(a.type, rust, f"{name} {a.ir}, {b.ir}")

    def load(self, source: Value | Place) -> Value:
        if isinstance(source, Value):
            return source
        return self.op(source.type, source.rust, f"load {source.ir}")

    def assign(self, place: Place, value: Value) -> None:
        self.emit(f"mir.store {value.ir}, {place.ir}")
        self.rust.append(f"{place.rust} = {value.rust};")

    def bind(self, value: Value) -> Value:
        """Names a value in Rust, so that later statements do not change it."""
        name = self.fresh()
        self.rust.append(f"let {name}: {value.type.rust} = {value.rust};")
        return value._replace(rust=name)

    def slot(self, kind: Type) -> Place:
        name = self.fresh()
        self.ir_entry.append(f"  %{name} = mir.alloca : {dt.Pointer(kind).ir}")
        return Place(kind, name, f"%{name}")

    def local(self, value: Value, marked: bool = False) -> Place:
        place = self.slot(value.type)
        if marked:
            self.emit(f"mir.storage_live {place.ir}")
        self.emit(f"mir.store {value.ir}, {place.ir}")
        self.rust.append(f"let mut {place.rust}: {value.type.rust} = {value.rust};")
        return place

    def anchor(self, kind: Type) -> Place:
        """A new variable at the top of the function, for pointers to point at."""
        body, self.ir, text, self.rust = self.ir, self.ir_entry, self.rust, self.rust_entry
        place = self.local(self.constant(kind, kind.literal(self.rng)))._replace(lasting=True)
        self.ir, self.rust = body, text
        self.anchors.append(place)
        return place

    @contextmanager
    def scope(self, opening: str) -> Iterator[None]:
        count = len(self.variables)
        self.rust.append(f"{opening} {{")
        yield
        self.rust.append("}")
        del self.variables[count:]

    def parameter(self, kind: Type) -> Value:
        name = self.fresh()
        return Value(kind, name, f"%{name}")

    def finish(self, name: str, parameters: Sequence[Value], result: Type, keywords: str) -> None:
        """Adds the function to its module."""
        rust = ", ".join(f"{p.rust}: {p.type.rust}" for p in parameters)
        ir = ", ".join(f"{p.ir}: {p.type.ir}" for p in parameters)
        rust_lines = [f"unsafe fn {name}({rust}) -> {result.rust} {{", *self.rust_entry, *self.rust]
        ir_lines = [
            f"mir.func {keywords} @{name}({ir}) -> {result.ir} {{",
            *self.ir_entry,
            *self.ir,
        ]
        self.module.items.append(Text("\n".join([*rust_lines, "}"]), "\n".join([*ir_lines, "}"])))


COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%"}
OPERATORS |= {"and": "&", "or": "|", "xor": "^", "shr": ">>", **COMPARISONS}
