"""Types and attributes, and converting between attributes and Python's own values."""

from __future__ import annotations

from . import _ox
from ._context import Context, Location, current_context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, TypeAlias

    TypeLike: TypeAlias = "Type | str"

# By the numbers of OxClass.
_KINDS = dict(
    enumerate(
        [
            "none",
            "integer",
            "float",
            "index",
            "none",
            "function",
            "vector",
            "tensor",
            "tuple",
            "complex",
            "opaque",
            "dialect",
            "memref",
            "unranked_memref",
        ]
    )
) | dict(
    enumerate(
        [
            "unit",
            "integer",
            "float",
            "string",
            "array",
            "dict",
            "symbol",
            "dense",
            "dense_array",
            "distinct",
            "opaque",
            "dialect",
            "strided",
            "affine_map",
        ],
        32,
    )
)
# The numbers of OxAttrForm.
ANY, UNIT, BOOL, INTEGER, FLOAT, STRING, SYMBOL, TYPE, ENUM, INTEGERS = range(10)


class _Interned(_ox.Handle):
    """Equal types or attributes of a context are one, and none ever changes."""

    __slots__ = ()

    @property
    def kind(self) -> str:
        """Such as "integer", "float", "vector", "string" or "dialect"."""
        return _KINDS.get(_ox.attr_class(self), "location")

    @property
    def name(self) -> str | None:
        """The full name of a dialect's own, such as "mir.ptr"."""
        return _ox.attr_name(self)

    def parameter(self, name: str) -> Attribute | Type | None:
        """A parameter of a dialect's own, by the name in its row."""
        part: Attribute | Type | None = _ox.attr_find(self, name)
        return part

    def __str__(self) -> str:
        return _ox.buffer_attr(self)

    def __copy__(self) -> _Interned:
        return self

    def __deepcopy__(self, memo: object) -> _Interned:
        return self


def context_among(things: Iterable[object]) -> Context:
    """The context that new things made of these must be in. Numbers' types serve in any."""
    for thing in things:
        if isinstance(thing, Attribute) or (isinstance(thing, Type) and not _ox.type_width(thing)):
            return thing.context
    return current_context()


class Type(_Interned):
    """A type, made from its text: `Type("!mir.ptr<mut f32>")`.

    Wherever a type is expected, its text will do.
    """

    __slots__ = ()

    def __new__(cls, text: TypeLike) -> Type:
        return _ox.as_type(context_among([text]), text)

    @staticmethod
    def get(name: str, *parameters: object) -> Type:
        """A dialect's type from its parameters in declared order. None takes the default."""
        context = context_among(parameters)
        parts = [None if p is None else convert_attribute(context, p) for p in parameters]
        return _ox.type_get(context, name, parts)

    @staticmethod
    def function(inputs: Iterable[TypeLike], results: Iterable[TypeLike] = ()) -> Type:
        inputs, results = tuple(inputs), tuple(results)
        return _ox.function_type(context_among(inputs + results), inputs, results)

    @staticmethod
    def vector(shape: int | Sequence[int], element: TypeLike) -> Type:
        sizes = [shape] if isinstance(shape, int) else shape
        return _ox.shaped_type(context_among([element]), 6, element, sizes)

    @staticmethod
    def memref(
        shape: Sequence[int | None],
        element: TypeLike,
        *,
        strides: Sequence[int | None] | None = None,
        offset: int | None = 0,
        space: Attribute | int | None = None,
    ) -> Type:
        """None stands for a size, a stride or an offset that is known only at run time."""
        context, layout = context_among([element, space]), None
        if strides is not None:
            *steps, start = (-(2**63) if n is None else n for n in (*strides, offset))
            layout = _ox.strided_attr(context, steps, start)
        elif offset != 0:
            raise ValueError("a memref with an offset needs strides")
        sizes = [-1 if n is None else n for n in shape]
        place = None if space is None else convert_attribute(context, space)
        return _ox.memref_type(context, element, sizes, layout, place)

    @property
    def width(self) -> int:
        """The bits of an integer, a float or an index, and 0 for any other type."""
        return _ox.type_width(self)

    @property
    def is_integer(self) -> bool:
        return self.kind == "integer"

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_signed(self) -> bool:
        return _ox.type_sign(self) == 1

    @property
    def is_unsigned(self) -> bool:
        return _ox.type_sign(self) == 2

    @property
    def element(self) -> Type:
        """What a vector, memref, complex number, array, slice or pointer holds."""
        element = _ox.type_element(self) or _ox.mir_element(self)
        if element is None:
            raise TypeError(f"{self} has no element type")
        return element

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The sizes of a vector, tensor or memref. None is one that is known only at run time."""
        sizes = (_ox.type_dim(self, i) for i in range(_ox.type_rank(self)))
        return tuple(None if size < 0 else size for size in sizes)

    @property
    def inputs(self) -> tuple[Type, ...]:
        """The parameters of a function type."""
        return tuple(_ox.type_input(self, i) for i in range(_ox.type_input_count(self)))

    @property
    def results(self) -> tuple[Type, ...]:
        """The results of a function type."""
        return tuple(_ox.type_result(self, i) for i in range(_ox.type_result_count(self)))

    def __repr__(self) -> str:
        return f"Type({str(self)!r})"


class Attribute(_Interned):
    """A constant of the IR, made from a number, a truth, a string, bytes, a list or a dict.

    None gives `unit`. Numbers have the `type`, or else i64 or f64. With a vector or tensor type,
    a number or a flat list of them gives dense data. Wherever an attribute is expected, such a
    Python value will do.
    """

    __slots__ = ()

    def __new__(cls, value: object, type: TypeLike | None = None) -> Attribute:
        context = context_among([value, type])
        made = convert_attribute(context, value, type and _ox.as_type(context, type) or None)
        if not isinstance(made, Attribute):
            raise TypeError("a type serves as an attribute as it is")
        return made

    @staticmethod
    def parse(text: str) -> Attribute:
        made: Attribute = _ox.attr_from_text(current_context(), text)
        return made

    @staticmethod
    def symbol(name: str) -> Attribute:
        """`@name`."""
        made: Attribute = _ox.symbol_named(current_context(), name)
        return made

    @staticmethod
    def enum(name: str, keyword: str) -> Attribute:
        """A case of an enumeration, such as `Attribute.enum("gpu.address_space", "workgroup")`."""
        return _enum(current_context(), name, keyword)

    @staticmethod
    def dense_array(element: TypeLike, numbers: Iterable[float]) -> Attribute:
        """`array<element: ...>`."""
        return _dense_array(current_context(), Type(element), numbers)

    @property
    def type(self) -> Type | None:
        """The type of a number or of dense data."""
        return _ox.attr_type(self)

    @property
    def value(self) -> Any:
        """The Python value that it stands for. One that has none gives itself."""
        kind, count = self.kind, _ox.attr_count(self)
        if kind == "integer":
            width = _ox.type_width(self.type or "")
            if width > 64:
                return int(str(self).split(" :")[0], 0)
            number = _ox.attr_int(self)
            unsigned = _ox.type_sign(self.type or "") == 2
            return bool(number) if width == 1 else number % 2**64 if unsigned else number
        if kind == "float":
            return _ox.attr_float(self)
        if kind in ("string", "symbol"):
            return _ox.attr_bytes(self).decode(errors="surrogateescape")
        if kind in ("array", "dense", "dense_array"):
            return [plain(_ox.attr_at(self, i)) for i in range(count)]
        if kind == "dict":
            return {_ox.dict_name(self, i).value: plain(_ox.attr_at(self, i)) for i in range(count)}
        return None if kind == "unit" else self

    def __repr__(self) -> str:
        return f"Attribute.parse({str(self)!r})"


def plain(part: Attribute | Type | None) -> Any:
    return part.value if isinstance(part, Attribute) else part


def read_as(part: Attribute | Type | None, form: int, enumeration: str | None) -> Any:
    """A declared attribute as the Python value that its builder takes."""
    if form == UNIT:
        return part is not None
    if form != ENUM or part is None:
        return part if form == ANY else plain(part)
    number, cases = _ox.attr_int(part), enum_cases(part.context, enumeration or "")
    exact = [keyword for keyword, value in cases.items() if value == number]
    bits = [k for k, value in cases.items() if value & number and not value & (value - 1)]
    return exact[0] if exact else "|".join(bits)


def enum_cases(context: Context, name: str) -> dict[str, int]:
    cases: list[tuple[str, int]] = []
    while case := _ox.enum_case(context, name, len(cases)):
        cases.append(case)
    return dict(cases)


def _enum(context: Context, name: str, value: object) -> Attribute:
    if isinstance(value, str):
        value = value.replace(",", "|").split("|")
    if isinstance(value, (list, tuple, set, frozenset)):
        cases = [_ox.enum_attr_named(context, name, str(keyword).strip()) for keyword in value]
        if len(cases) == 1:
            return cases[0]  # type: ignore[no-any-return]
        value = 0
        for case in cases:
            value |= _ox.attr_int(case)
    if not isinstance(value, int):
        raise TypeError(f"expected a keyword of {name}, not {type(value)}")
    made: Attribute = _ox.enum_attr(context, name, value)
    return made


def _pack(context: Context, element: Type, numbers: Iterable[Any]) -> bytes:
    size = (element.width + 7) // 8
    parts = (_ox.to_number(context, element, number) for number in numbers)
    words = (_ox.attr_word(part, 0) | _ox.attr_word(part, 1) << 64 for part in parts)
    return b"".join((word % 2**element.width).to_bytes(size, "little") for word in words)


def _dense_array(context: Context, element: Type, numbers: Iterable[Any]) -> Attribute:
    made: Attribute = _ox.dense_array_attr(context, element, _pack(context, element, numbers))
    return made


def convert_attribute(
    context: Context,
    value: Any,
    type: Type | None = None,
    form: int = ANY,
    enumeration: str | None = None,
) -> Any:
    """Makes the attribute, or the type, that a Python value stands for in a row's item."""
    if isinstance(value, Type) or (form == TYPE and isinstance(value, str)):
        return _ox.as_type(context, value)
    if isinstance(value, Attribute):
        return value
    if isinstance(value, Location):
        return _ox.loc_attr(context, value)
    if form == ENUM:
        return _enum(context, enumeration or "", value)
    if form == TYPE:
        return _ox.function_type(context, value, ())
    if form == SYMBOL:
        return _ox.symbol_named(context, getattr(value, "sym_name", value))
    if form == INTEGERS and type:
        return _dense_array(context, type, [value] if isinstance(value, int) else value)
    if form == STRING and not isinstance(value, (str, bytes)):
        raise TypeError(f"expected a string, not {value.__class__}")
    if form == UNIT or value is None:
        return _ox.unit_attr(context)
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        return _ox.bytes_attr(context, value)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        value = value.ravel().tolist() if type and type.shape else value.tolist()
    many = isinstance(value, (list, tuple))
    if type and type.kind in ("vector", "tensor"):
        numbers = _pack(context, type.element, value if many else [value])
        return _ox.dense_attr(context, type, numbers)
    if many:
        return _ox.array_attr(context, [convert_attribute(context, v, type) for v in value])
    if isinstance(value, dict):
        pairs = [convert_attribute(context, part) for pair in value.items() for part in pair]
        return _ox.dict_attr(context, pairs)
    if not isinstance(value, (int, float)):
        raise TypeError(f"no attribute stands for a {value.__class__}")
    if type and type.width > 128 and type.is_integer:
        return _ox.attr_from_text(context, f"{value:d} : {type}")
    usual = "i1" if isinstance(value, bool) else "i64" if isinstance(value, int) else "f64"
    return _ox.to_number(context, type if type and type.width else usual, value)
