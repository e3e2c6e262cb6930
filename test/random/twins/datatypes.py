"""The types of random programs, each with its spelling in Rust and in mir."""

import math
import struct
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import NamedTuple


class Text(NamedTuple):
    """One thing, spelled in both languages."""

    rust: str
    ir: str


@dataclass
class Layout:
    """What rustc chose. `offsets` has a list for each variant; a record has one."""

    size: int = 0
    align: int = 1
    offsets: dict[int, list[int]] = field(default_factory=dict)
    tag: "Int | None" = None
    tag_offset: int = 0
    niches: dict[int, int] = field(default_factory=dict)


class Type:
    """`parts` are the types one projection away; `held` are those stored inside."""

    def __init__(self, rust: str, ir: str, parts: tuple["Type", ...] = ()) -> None:
        self.rust, self.ir, self.parts, self.held = rust, ir, parts, parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.rust == other.rust

    def __hash__(self) -> int:
        return hash(self.rust)

    @cached_property
    def reach(self) -> frozenset["Type"]:
        return frozenset([self]).union(*(part.reach for part in self.parts))

    @cached_property
    def weight(self) -> int:
        return sum(part.weight for part in self.held) or 1

    @cached_property
    def contents(self) -> list["Type"]:
        return [self] + [inner for part in self.held for inner in part.contents]

    @cached_property
    def has_pointer(self) -> bool:
        return any(isinstance(t, (Pointer, Slice)) for t in self.contents)

    @property
    def size(self) -> int:
        raise NotImplementedError

    def literal(self, rng: Random) -> Text:
        """A random constant. Types that hold a pointer have none."""
        raise NotImplementedError


class Int(Type):
    def __init__(self, bits: int, signed: bool) -> None:
        super().__init__(f"{'i' if signed else 'u'}{bits}", f"{'si' if signed else 'ui'}{bits}")
        self.bits, self.signed = bits, signed
        self.least = -(1 << bits - 1) if signed else 0
        self.most = self.least + (1 << bits) - 1

    @property
    def size(self) -> int:
        return self.bits // 8

    def wrap(self, number: int) -> int:
        return (number - self.least) % (1 << self.bits) + self.least

    def spell(self, number: int) -> Text:
        return Text(f"({number}{self.rust})", str(number))

    def sample(self, rng: Random) -> int:
        power = 1 << rng.randrange(self.bits)
        base = rng.choice([0, 0, 0, self.least, self.most, power, rng.getrandbits(self.bits)])
        return self.wrap(base + rng.choice([0, 0, 0, 1, -1, 2, rng.randrange(-9, 40)]))

    def literal(self, rng: Random) -> Text:
        return self.spell(self.sample(rng))


class Float(Type):
    def __init__(self, bits: int) -> None:
        super().__init__(f"f{bits}", f"f{bits}")
        self.bits = bits

    @property
    def size(self) -> int:
        return self.bits // 8

    def spell(self, number: float) -> Text:
        code = ">f" if self.bits == 32 else ">d"
        raw = struct.pack(code, number)
        names = {"nan": "NAN", "inf": "INFINITY", "-inf": "NEG_INFINITY"}
        exact = repr(struct.unpack(code, raw)[0])
        rust = f"{self.rust}::{names[exact]}" if exact in names else f"({exact}{self.rust})"
        return Text(rust, f"0x{raw.hex().upper()}")

    def literal(self, rng: Random) -> Text:
        edge = rng.choice([0.0, 0.5, 1.0, 2.5, 255.5, 1e-40, 1e20, math.inf])
        limit = 2.0 ** rng.choice([7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127])
        number = rng.choice([edge, edge, limit, rng.uniform(0, 4), rng.uniform(0, 1000)])
        return self.spell(math.nan if rng.random() < 0.03 else number * rng.choice([1, 1, -1]))


class Bool(Type):
    @property
    def size(self) -> int:
        return 1

    def literal(self, rng: Random) -> Text:
        word = rng.choice(["true", "false"])
        return Text(word, word)


class Restricted(Type):
    """An integer with a niche, such as `char`. Its values are `x & keep | 1`."""

    def __init__(self, rust: str, base: Int, keep: int) -> None:
        super().__init__(rust, base.ir)
        self.base, self.keep = base, keep

    @property
    def size(self) -> int:
        return self.base.size

    def literal(self, rng: Random) -> Text:
        number = self.base.spell(self.base.sample(rng) & self.keep | 1)
        return Text(f"transmute::<_, {self.rust}>({number.rust})", number.ir)


class Pointer(Type):
    def __init__(self, pointee: Type, non_null: bool = False) -> None:
        rust = f"NonNull<{pointee.rust}>" if non_null else f"*mut {pointee.rust}"
        super().__init__(rust, f"!mir.ptr<mut {pointee.ir}>", (pointee,))
        self.pointee, self.non_null, self.held = pointee, non_null, ()

    @property
    def size(self) -> int:
        return 8


class Slice(Type):
    """Never empty."""

    def __init__(self, element: Type) -> None:
        super().__init__(f"*mut [{element.rust}]", f"!mir.slice<mut {element.ir}>", (element,))
        self.element, self.held = element, ()

    @property
    def size(self) -> int:
        return 16


class Array(Type):
    def __init__(self, element: Type, count: int) -> None:
        rust, ir = f"[{element.rust}; {count}]", f"!mir.array<{count} x {element.ir}>"
        super().__init__(rust, ir, (element,) if count else ())
        self.element, self.count, self.held = element, count, (element,) * max(count, 1)

    @property
    def size(self) -> int:
        return self.count * self.element.size

    def literal(self, rng: Random) -> Text:
        if self.count == 0 or rng.random() < 0.2:
            one = self.element.literal(rng)
            return Text(f"[{one.rust}; {self.count}]", f"repeat({one.ir})")
        items = join([self.element.literal(rng) for _ in range(self.count)])
        return Text(f"[{items.rust}]", f"[{items.ir}]")


class Declared(Type):
    """A type with a name in both languages, and a layout that rustc decides."""

    def __init__(self, name: str, fields: tuple[Type, ...], representation: str = "Rust") -> None:
        super().__init__(name, f"!{name}", fields)
        self.representation, self.layout = representation, Layout()

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def packed(self) -> bool:
        return "packed" in self.representation

    def attributes(self) -> str:
        given = "" if self.representation == "Rust" else f" #[repr({self.representation})]"
        return f"#[derive(Clone, Copy)]{given}"

    def placed(self, fields: tuple[Type, ...], variant: int = 0) -> str:
        offsets = self.layout.offsets.get(variant) or [0] * len(fields)
        return ", ".join(f"{t.ir} at {at}" for t, at in zip(fields, offsets, strict=True))

    def extent(self) -> str:
        return f"size = {self.layout.size}, align = {self.layout.align}"

    def rust_definition(self) -> str:
        raise NotImplementedError

    def ir_definition(self) -> str:
        raise NotImplementedError


class Struct(Declared):
    def rust_definition(self) -> str:
        return f"{self.attributes()} struct {self.rust}({rust_list(self.parts)});"

    def ir_definition(self) -> str:
        packing = f", {self.representation.split(', ')[-1]}" if self.packed else ""
        return f'!mir.struct<"{self.rust}", ({self.placed(self.parts)}), {self.extent()}{packing}>'

    def construct(self, fields: str) -> str:
        return f"{self.rust}({fields})"

    def literal(self, rng: Random) -> Text:
        items = join([part.literal(rng) for part in self.parts])
        return Text(self.construct(items.rust), f"[{items.ir}]")


class Tuple(Struct):
    def rust_definition(self) -> str:
        return f"type {self.rust} = ({rust_list(self.parts)});"

    def ir_definition(self) -> str:
        return f"!mir.tuple<({self.placed(self.parts)}), {self.extent()}>"

    def construct(self, fields: str) -> str:
        return f"({fields})"


class Union(Declared):
    """Its fields have one size and no invalid bit patterns, so any of them can be read."""

    def rust_definition(self) -> str:
        fields = ", ".join(f"f{i}: {part.rust}" for i, part in enumerate(self.parts))
        return f"{self.attributes()} union {self.rust} {{ {fields} }}"

    def ir_definition(self) -> str:
        fields = ", ".join(part.ir for part in self.parts)
        return f'!mir.union<"{self.rust}", ({fields}), {self.extent()}>'

    def literal(self, rng: Random) -> Text:
        index = rng.randrange(len(self.parts))
        item = self.parts[index].literal(rng)
        return Text(f"({self.rust} {{ f{index}: {item.rust} }})", f"variant {index}({item.ir})")


class Variant(NamedTuple):
    position: int
    discriminant: int
    fields: tuple[Type, ...]


class Enum(Declared):
    def __init__(self, name: str, variants: list[Variant], representation: str = "Rust") -> None:
        super().__init__(name, (), representation)
        self.variants = variants
        self.held = tuple(t for variant in variants for t in variant.fields)
        self.inhabited = [v for v in variants if all(t.rust != "Never" for t in v.fields)]

    def rust_definition(self) -> str:
        numbered = any(v.position != v.discriminant for v in self.variants)
        variants = [
            f"V{v.position}"
            + (f"({rust_list(v.fields)})" if v.fields else "")
            + (f" = {v.discriminant}" if numbered else "")
            for v in self.variants
        ]
        return f"{self.attributes()} enum {self.rust} {{ {', '.join(variants)} }}"

    def ir_definition(self) -> str:
        layout = self.layout
        variants = [
            f"V{v.position}"
            + (f"({self.placed(v.fields, v.position)})" if v.fields else "")
            + f" = {v.discriminant}"
            + (f" niche {layout.niches[v.position]}" if v.position in layout.niches else "")
            for v in self.variants
        ]
        tag = f", tag = {layout.tag.ir} at {layout.tag_offset}" if layout.tag else ""
        return f'!mir.enum<"{self.rust}", [{", ".join(variants)}]{tag}, {self.extent()}>'

    def construct(self, variant: Variant, fields: str) -> str:
        """The Rust expression or pattern for a variant."""
        return f"{self.rust}::V{variant.position}" + (f"({fields})" if variant.fields else "")

    def literal(self, rng: Random) -> Text:
        variant = rng.choice(self.inhabited)
        items = join([t.literal(rng) for t in variant.fields])
        ir = f"V{variant.position}" + (f"({items.ir})" if variant.fields else "")
        return Text(self.construct(variant, items.rust), ir)


def join(items: list[Text]) -> Text:
    return Text("".join(f"{item.rust}, " for item in items), ", ".join(item.ir for item in items))


def rust_list(types: tuple[Type, ...]) -> str:
    return "".join(f"{t.rust}, " for t in types)


INTS = [Int(bits, signed) for bits in (8, 16, 32, 64, 128) for signed in (False, True)]
U8, I8, U16, I16, U32, I32, U64, I64, U128, I128 = INTS
F32, F64 = Float(32), Float(64)
BOOL = Bool("bool", "i1")
UNIT = Tuple("Unit", ())
NEVER = Enum("Never", [])
SCALARS: list[Type] = [*INTS, *INTS[:8], U32, I32, F32, F32, F64, BOOL, BOOL]
RESTRICTED = [Restricted(f"NonZero<{t.rust}>", t, t.most) for t in (U8, U16, U32, U64)]
RESTRICTED.append(Restricted("char", U32, 0x107FFF))


def plain_types(size: int) -> list[Type]:
    """The types of this size for which every bit pattern is a value."""
    arrays = [Array(t, size // t.size) for t in INTS if 1 < size // t.size <= 4]
    return [*(t for t in INTS if t.size == size), *arrays]
