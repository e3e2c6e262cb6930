"""Dialects that are defined in Python: classes of ops, types and attributes become rows of ox."""

from __future__ import annotations

import enum
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from . import _ox
from ._attributes import ANY, ENUM, TYPE, Attribute, Type, context_among, plain, read_as
from ._attributes import convert_attribute as convert
from ._context import Context, current_context
from ._fields import Field
from ._ir import Operation, Value

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._attributes import TypeLike
    from ._ir import Operands
    from ._passes import Passes


class Trait(enum.IntFlag):
    """Facts about an op, as OxTrait has them. An op that declares no effect may do anything."""

    TERMINATOR = 1 << 0
    ISOLATED = 1 << 1
    SYMBOL = 1 << 2
    SYMBOL_TABLE = 1 << 3
    NO_TERMINATOR = 1 << 4
    GRAPH_REGIONS = 1 << 5
    SINGLE_BLOCK = 1 << 6
    SAME_TYPES = 1 << 7
    COMMUTATIVE = 1 << 8
    CONSTANT = 1 << 9
    RETURNS = 1 << 10
    FUNCTION = 1 << 11
    NO_MEMORY_EFFECT = 1 << 12
    SPECULATABLE = 1 << 13
    READS_MEMORY = 1 << 14
    WRITES_MEMORY = 1 << 15
    ALLOCATES = 1 << 16
    SIDE_EFFECT = 1 << 17
    CONVERGENT = 1 << 18
    RECURSIVE_EFFECTS = 1 << 19
    LOOP = 1 << 20
    DEBUG_RECORD = 1 << 21
    KERNEL = 1 << 22
    ONLY_TRAPS = 1 << 23
    PURE = NO_MEMORY_EFFECT | SPECULATABLE


def _fields(cls: type, role: str | None = None) -> list[Field[Any]]:
    every = {name: v for base in reversed(cls.__mro__) for name, v in vars(base).items()}
    return [f for f in every.values() if isinstance(f, Field) and role in (None, f.role)]


def _row(cls: type, role: str) -> str | None:
    return ", ".join(field.row() for field in _fields(cls, role)) or None


def _summary(cls: type) -> str | None:
    return " ".join((cls.__doc__ or "").split("\n\n")[0].split()) or None


def _overrides(cls: type, base: type, name: str) -> bool:
    return any(name in vars(own) for own in cls.__mro__[: cls.__mro__.index(base)])


class Op(Operation):
    """The base of an op's class, whose fields declare the op's parts. Calling the class builds one.

        class Mean(oxir.Op, name="pixel.mean", traits=oxir.Trait.PURE):
            lhs = oxir.operand("int")
            rhs = oxir.operand("same(lhs)")
            mean = oxir.result("same(lhs)")

    `syntax` is its custom form, and `terminator` the op that a `with` block on it ends with.
    """

    op_name: ClassVar[str] = ""
    _traits: ClassVar[int] = 0
    _syntax: ClassVar[str | None] = None
    _terminator: ClassVar[str | None] = None
    _build: ClassVar[Callable[..., Any]]
    # A field may take these two names.
    result: Any
    body: Any

    def __init_subclass__(
        cls,
        name: str = "",
        traits: int | None = None,
        syntax: str | None = None,
        terminator: str | type[Op] | None = None,
    ) -> None:
        cls.op_name = name
        cls._traits = cls._traits if traits is None else traits
        cls._syntax = syntax or cls._syntax
        ending = terminator.op_name if isinstance(terminator, type) else terminator
        cls._terminator = ending or cls._terminator
        cls._build = _ox.make_builder(cls.__module__, name, cls.__name__, "", True)
        for field in _fields(cls):
            usual = (field.name, field.role) in (("result", "results"), ("body", "regions"))
            if hasattr(Op, field.name) and not usual:
                raise TypeError(f"every op has '{field.name}', so a field needs another name")
        names = (f.name for role in ("operands", "attributes") for f in _fields(cls, role))
        type.__setattr__(cls, "__match_args__", tuple(names))

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        if _overrides(cls, Op, "infer") and not keywords.keys() & {"type", "types"}:
            given = {k: v for k, v in keywords.items() if k not in ("loc", "attributes")}
            many = _row(cls, "results") or ""
            keywords["types" if many.endswith("*") else "type"] = cls.infer(*args, **given)
        op: Self = cls._build(*args, **keywords)
        return op

    @staticmethod
    def infer(*args: Any, **keywords: Any) -> TypeLike | Sequence[TypeLike]:
        """Override it to work out the result's type from the arguments that build the op."""
        raise NotImplementedError

    def check(self) -> None:
        """Override it to check what the fields cannot say: `raise self.error("...")`."""

    def fold(self, *constants: Any) -> Value | Attribute | float | None:
        """Override it to give the one result as a constant, or as a value that the op depends on.

        It gets each operand's constant as a Python value, or None. It may only read the IR.
        """
        return None

    def simplify(self) -> Operands | None:
        """Override it with a pattern that the pass `canonicalize` is to apply."""
        return None

    def _fold(self, constants: list[Attribute | None]) -> object:
        folded: object = self.fold(*map(plain, constants))
        if isinstance(folded, Operation):
            folded = folded.result
        if folded is None:
            return None
        type = self.result.type
        if isinstance(folded, Value):
            if folded.type != type or not _feeds(folded, self):
                raise self.error("folds to a value that has another type, or does not feed the op")
            return folded
        if isinstance(folded, int) and type.kind in ("integer", "index") and type.width:
            folded %= 2**type.width
            folded -= 2**type.width if type.is_signed and folded >> type.width - 1 else 0
        constant = convert(self.context, folded, type)
        if type.kind != "dialect" and getattr(constant, "type", None) != type:
            raise self.error(f"folds to {constant}, which is no {type}")
        return constant

    @classmethod
    def _describe(cls) -> tuple[object, ...]:
        rows = [_row(cls, role) for role in ("operands", "results", "attributes")]
        counts = [(text or "").count(":") for text in rows]
        loose = any(mark in f"{rows[0]}{rows[1]}" for mark in "?*")
        regions = _row(cls, "regions")
        for trait, holds, need in (
            (Trait.COMMUTATIVE, counts[0] == 2 and not loose, "two operands"),
            (
                Trait.CONSTANT,
                counts[:2] == [0, 1] and counts[2] and not loose,
                "a result and a value",
            ),
            (Trait.SYMBOL_TABLE | Trait.FUNCTION, regions and regions[-1] != "*", "a region"),
            (Trait.RETURNS, cls._traits & Trait.TERMINATOR, "the trait TERMINATOR"),
        ):
            if cls._traits & trait and not holds:
                raise TypeError(f"the traits of '{cls.op_name}' need {need}")
        hooks = (_overrides(cls, Op, name) for name in ("check", "fold"))
        parts = (*rows, regions, _row(cls, "successors"), cls._syntax, int(cls._traits), *hooks)
        return cls.op_name, _summary(cls), *parts


def _feeds(value: Value, op: Operation) -> bool:
    """Whether the op uses the value, directly or not, which shows that it may stand in for it."""
    seen, stack = set(), [op]
    while stack:
        for operand in stack.pop().operands:
            if operand is value:
                return True
            if operand.op and operand.op not in seen:
                seen.add(operand.op)
                stack.insert(0, operand.op)
    return False


class _Parameterised:
    """What the classes of a dialect's types and attributes share."""

    _name: ClassVar[str] = ""
    _syntax: ClassVar[str | None] = None
    _enums: ClassVar[set[str]] = set()

    def __init_subclass__(cls, name: str = "", syntax: str | None = None) -> None:
        cls._name, cls._syntax = name, syntax
        for field in _fields(cls):
            if field.name in ("name", "kind", "context", "parameter"):
                raise TypeError(f"every type has '{field.name}', so a field needs another name")
        type.__setattr__(cls, "__match_args__", tuple(field.name for field in _fields(cls)))

    @classmethod
    def check(cls, *parameters: Any) -> None:
        """Override it to raise if the parameters, as Python values, do not fit together."""

    @classmethod
    def _form(cls, field: Field[Any]) -> tuple[str | None, int, str | None]:
        """The type of a parameter's numbers, its form and its enumeration."""
        constraint = re.split(r"[?*= ]", field.constraint)[0]
        if constraint in cls._enums:
            return None, ENUM, constraint
        if constraint in ("type", "int", "signless", "float", "vector", "function"):
            return None, ANY if "*" in field.constraint else TYPE, None
        is_number = re.fullmatch(r"([su]?i|b?f)\d+|index", constraint)
        return constraint if is_number else None, ANY, None

    @classmethod
    def _read(cls, field: Field[Any], part: Attribute | Type | None) -> Any:
        _, form, enumeration = cls._form(field)
        if field.constraint.startswith("unit"):
            return part is not None
        return read_as(part, form, enumeration) if form == ENUM else plain(part)

    @classmethod
    def _make(cls, get: Callable[..., Any], args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        fields = _fields(cls)
        given = dict(zip((field.name for field in fields), args, strict=False))
        if len(given) < len(args) or keywords.keys() - {f.name for f in fields[len(args) :]}:
            raise TypeError(f"the parameters of {cls._name} are {_row(cls, 'parameters')}")
        given |= keywords
        context, parts = context_among(given.values()), []
        for field in fields:
            value, (number, form, enumeration) = given.get(field.name), cls._form(field)
            if field.constraint.startswith("unit"):
                parts.append(_ox.unit_attr(context) if value else None)
            else:
                type = _ox.as_type(context, number) if number else None
                absent = value is None
                parts.append(None if absent else convert(context, value, type, form, enumeration))
        return get(context, cls._name, parts)

    @classmethod
    def _start(cls, parts: list[Attribute | Type | None]) -> object:
        values = [cls._read(field, part) for field, part in zip(_fields(cls), parts, strict=True)]
        cls.check(*values)
        stored = cls.stored_as(*values) if issubclass(cls, DialectType) else None
        return stored and _ox.as_type(current_context(), stored)

    @classmethod
    def _describe(cls) -> tuple[object, ...]:
        base = DialectType if issubclass(cls, DialectType) else DialectAttribute
        hooked = _overrides(cls, base, "check") or _overrides(cls, base, "stored_as")
        parameters = _row(cls, "parameters")
        return cls._name, _summary(cls), parameters, cls._syntax, len(_fields(cls)), hooked


class DialectType(_Parameterised, Type):
    """The base of a type's class, whose fields are its parameters. Calling the class makes one."""

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made: Self = cls._make(_ox.type_get, args, keywords)
        return made

    @classmethod
    def stored_as(cls, *parameters: Any) -> TypeLike | None:
        """Override it to name a type that has its bytes, so that `mir` can store and pass it."""
        return None


class DialectAttribute(_Parameterised, Attribute):
    """The base of an attribute's class, whose fields are its parameters."""

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made: Self = cls._make(_ox.attr_get, args, keywords)
        return made


class Dialect:
    """Classes of ops, types and attributes under one name. It joins the current context.

    `lowering` is the passes that take its ops away, which compiling and loading run on a copy of
    the module. `enums` maps a name, without the dialect's, to its keywords.

    A context keeps a dialect's rows for good. Defining it again, as a notebook's cell does, may
    change only its Python code.
    """

    def __init__(
        self,
        name: str,
        classes: Iterable[type[Op | DialectType | DialectAttribute]],
        *,
        lowering: Passes = (),
        enums: Mapping[str, Iterable[str]] | None = None,
        summary: str | None = None,
    ) -> None:
        self.name, self.lowering, classes = name, lowering, list(classes)
        self.ops = [cls for cls in classes if issubclass(cls, Op)]
        types = [cls for cls in classes if issubclass(cls, DialectType)]
        attributes = [cls for cls in classes if issubclass(cls, DialectAttribute)]
        if len(self.ops) + len(types) + len(attributes) != len(classes):
            raise TypeError("a dialect holds subclasses of Op, DialectType and DialectAttribute")
        cases = tuple((f"{name}.{own}", " ".join(words)) for own, words in (enums or {}).items())
        _Parameterised._enums.update(own for own, _ in cases)
        self._stores = any(_overrides(cls, DialectType, "stored_as") for cls in types)
        self._simplifiers = [cls for cls in self.ops if _overrides(cls, Op, "simplify")]
        self._classes: dict[str, type] = {cls.op_name: cls for cls in self.ops}
        self._classes |= {cls._name: cls for cls in classes if issubclass(cls, _Parameterised)}
        if len(self._classes) != len(classes):
            raise ValueError("two classes of the dialect have the same name")
        tables = (tuple(cls._describe() for cls in own) for own in (self.ops, types, attributes))
        self._description: tuple[Any, ...] = (name, summary, *tables, cases)
        self._register(current_context())

    def _rows(self) -> object:
        """All that ox keeps of the dialect, but for the summaries."""
        *tables, enums = self._description[2:]
        return [[row[:1] + row[2:] for row in rows] for rows in tables], enums

    def _register(self, context: Context) -> None:
        known = context._dialects.get(self.name)
        if known and known._rows() != self._rows():
            raise ValueError(
                f"this context has other definitions for '{self.name}' already; "
                "define the dialect inside `with oxir.Context():`"
            )
        if not known and self.name in context.dialects:
            raise ValueError(f"this context has a dialect '{self.name}' already")
        # A faulty row would spoil the name for good, so a spare context tries them first.
        for target in (context,) if known else (_spare_for(context), context):
            target._classes |= self._classes
            _ox.register_dialect(target, None if known else self._description, self._classes)
            target._dialects[self.name] = self


def _spare_for(context: Context) -> Context:
    spare = Context()
    for path in context._plugins:
        spare.load_plugin(path)
    for dialect in context._dialects.values():
        spare._classes |= dialect._classes
        _ox.register_dialect(spare, dialect._description, dialect._classes)
    return spare
