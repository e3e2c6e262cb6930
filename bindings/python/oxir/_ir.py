"""Ops, values and modules: reading, walking, changing, printing and parsing them."""

from __future__ import annotations

import os
from _collections_abc import MutableMapping, Sequence  # `collections` takes longer to import

from . import _ox
from ._attributes import Attribute, Type, read_as
from ._blocks import Block, InsertionPoint, Part, Region
from ._context import Error, Location, current_context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

    from typing_extensions import Self

    from ._attributes import TypeLike
    from ._define import Op, Trait
    from ._passes import Passes

    Operand: TypeAlias = "Value | Operation"
    Operands: TypeAlias = "Operand | Iterable[Operand]"
    Successor: TypeAlias = "Block | tuple[Block, Iterable[Operand]]"
    AnOp = TypeVar("AnOp", bound=Op)

OPERAND, RESULT, ATTRIBUTE, SUCCESSOR, REGION = range(5)


class Value(Part):
    """The result of an op, or the argument of a block."""

    __slots__ = ()

    @property
    def type(self) -> Type:
        return _ox.value_type(self)

    @type.setter
    def type(self, type: TypeLike) -> None:
        _ox.value_set_type(self, type)

    @property
    def op(self) -> Operation | None:
        """The op that gives it, or None for a block's argument."""
        return _ox.value_op(self)

    @property
    def block(self) -> Block | None:
        return _ox.value_block(self)

    @property
    def index(self) -> int:
        """Its position among its op's results or its block's arguments."""
        return _ox.value_index(self)

    @property
    def location(self) -> Location:
        return _ox.value_loc(self)

    @property
    def constant(self) -> Attribute | None:
        """The constant that it is known to be."""
        constant: Attribute | None = _ox.value_constant(self)
        return constant

    @property
    def uses(self) -> list[tuple[Operation, int]]:
        """Each op that uses it, and as which operand, in no particular order."""
        uses: list[tuple[Operation, int]] = _ox.uses(self)
        return uses

    @property
    def users(self) -> list[Operation]:
        return list(dict.fromkeys(op for op, _ in self.uses))

    def replace_uses(self, replacement: Operand) -> None:
        _ox.value_replace_uses(self, replacement)

    def _summary(self) -> str:
        origin = (
            f"result {self.index} of {op.name}" if (op := self.op) else f"argument {self.index}"
        )
        return f" {self.type}, {origin}"


class OperandList(Sequence[Value]):
    """An op's operands, which may be assigned to."""

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __len__(self) -> int:
        return _ox.op_operand_count(self._op)

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> Value: ...
        @overload
        def __getitem__(self, index: slice) -> list[Value]: ...

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[i] for i in at]
        value = _ox.op_operand(self._op, at)
        if value is None:
            raise ReferenceError(f"operand {at} of '{self._op.name}' was erased")
        return value

    def __setitem__(self, index: int, value: Operand) -> None:
        _ox.op_set_operand(self._op, range(len(self))[index], value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class AttributeMap(MutableMapping[str, "Any"]):
    """An op's attributes. Its values are attributes or types, and it takes Python values too."""

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __getitem__(self, name: str) -> Any:
        value = _ox.op_attr(self._op, name)
        if value is None:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: object) -> None:
        _ox.set_attribute(self._op, name, value)

    def __delitem__(self, name: str) -> None:
        self[name]
        _ox.op_set_attr(self._op, name, None)

    def clear(self) -> None:
        """Removes the attributes. One that has a default goes back to that."""
        for name in self:
            del self[name]

    def __len__(self) -> int:
        return _ox.attr_count(_ox.op_attrs(self._op))

    def __iter__(self) -> Iterator[str]:
        every = _ox.op_attrs(self._op)
        return (_ox.dict_name(every, i).value for i in range(_ox.attr_count(every)))

    def __repr__(self) -> str:
        return str(_ox.op_attrs(self._op))


class Operation(Part):
    """An op of any dialect. One with a single result serves as that value.

    What its row declares can be read by name, such as `op.lhs` or `op.predicate`. `with op:` is
    `with op.regions[0]:`.
    """

    __slots__ = ()

    @property
    def name(self) -> str:
        return _ox.op_name(self)

    @property
    def location(self) -> Location:
        return _ox.op_loc(self)

    @location.setter
    def location(self, location: Location) -> None:
        _ox.op_set_loc(self, location)

    @property
    def operands(self) -> OperandList:
        """The operands. The values that it passes to its successors come last."""
        return OperandList(self)

    @operands.setter
    def operands(self, values: Iterable[Operand]) -> None:
        _ox.set_operands(self, tuple(values))

    @property
    def results(self) -> tuple[Value, ...]:
        return tuple(_ox.op_result(self, i) for i in range(_ox.op_result_count(self)))

    @property
    def result(self) -> Value:
        """The only result, or the one that the row calls `result`."""
        value = _ox.op_result(self, 0) if _ox.op_result_count(self) == 1 else self._part("result")
        if not isinstance(value, Value):
            raise ValueError(f"'{self.name}' has {len(self.results)} results")
        return value

    @property
    def attributes(self) -> AttributeMap:
        return AttributeMap(self)

    @property
    def regions(self) -> tuple[Region, ...]:
        return tuple(_ox.op_region(self, i) for i in range(_ox.op_region_count(self)))

    @property
    def body(self) -> Block:
        """The first block of the first region."""
        block = _ox.op_region_count(self) and _ox.region_first(_ox.op_region(self, 0))
        if not block:
            raise ValueError(f"'{self.name}' has no body")
        return block

    @property
    def successors(self) -> tuple[Block, ...]:
        blocks = [_ox.op_successor(self, i) for i in range(_ox.op_successor_count(self))]
        if not all(blocks):
            raise ReferenceError(f"a successor of '{self.name}' was erased")
        return tuple(filter(None, blocks))

    def successor_arguments(self, index: int) -> list[Value]:
        first, count = _ox.successor_args(self, range(_ox.op_successor_count(self))[index])
        return self.operands[first : first + count]

    def set_successor(self, index: int, target: Successor) -> None:
        """Points a branch at `block(x, y)`, or at a block with the values that it passes now."""
        index = range(_ox.op_successor_count(self))[index]
        if isinstance(target, tuple):
            _ox.op_set_successor_args(self, index, tuple(target[1]))
        _ox.op_set_successor(self, index, target[0] if isinstance(target, tuple) else target)

    @property
    def block(self) -> Block | None:
        return _ox.op_block(self)

    @property
    def parent(self) -> Operation | None:
        return _ox.op_parent(self)

    @property
    def next(self) -> Operation | None:
        return _ox.op_next(self)

    @property
    def previous(self) -> Operation | None:
        return _ox.op_prev(self)

    def has_trait(self, traits: Trait) -> bool:
        return _ox.op_traits(self) & traits == traits

    @property
    def is_dead(self) -> bool:
        """Whether it has no use, and erasing it would change nothing."""
        return _ox.op_is_dead(self)

    if TYPE_CHECKING:

        @overload
        def walk(self, kind: type[AnOp], /) -> Iterator[AnOp]: ...
        @overload
        def walk(self, *kinds: str | type[Op]) -> Iterator[Operation]: ...

    def walk(self, *kinds: Any) -> Any:
        """This op and all inside it, outer ones first, or only those of these names or classes.

        The loop may change the IR. It then skips what was erased, and does not meet what is new.
        """
        names = [getattr(kind, "op_name", kind) for kind in kinds]
        return filter(_ox.is_alive, _ox.walk(self, names))

    def _part(self, name: str) -> Any:
        """What the row declares under this name, or NotImplemented."""
        try:
            items = self.context._describe(self.name)[2]
        except ValueError:
            return NotImplemented
        for index, (own, role, optional, variadic, form, enumeration, *_) in enumerate(items):
            if name not in (own, own + "_"):
                continue
            if role == ATTRIBUTE:
                return read_as(_ox.op_attr(self, own), form, enumeration)
            parts: Sequence[object]
            if role == OPERAND:
                first, count = _ox.operand_group(self, index)
                parts = self.operands[first : first + count]
            else:
                every = {RESULT: "results", SUCCESSOR: "successors", REGION: "regions"}[role]
                parts = getattr(self, every)
                spare = len(parts) - sum(i[1] == role and not (i[2] or i[3]) for i in items)
                sizes = [spare if i[2] or i[3] else 1 for i in items[:index] if i[1] == role]
                parts = parts[sum(sizes) :][: spare if optional or variadic else 1]
            return tuple(parts) if variadic else parts[0] if parts else None
        return NotImplemented

    def __getattr__(self, name: str) -> Any:
        part = NotImplemented if name.startswith("_") else self._part(name)
        if part is NotImplemented and name == "sym_name" and name in self.attributes:
            return self.attributes[name].value
        if part is NotImplemented:
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        return part

    # ---- Changing ----

    def _point(self, op: Operation | None) -> InsertionPoint:
        if not (block := self.block):
            raise ValueError(f"'{self.name}' is in no block")
        return InsertionPoint(block, op)

    @property
    def before(self) -> InsertionPoint:
        return self._point(self)

    @property
    def after(self) -> InsertionPoint:
        return self._point(self.next)

    def move_before(self, other: Operation) -> None:
        other.before.insert(self)

    def move_after(self, other: Operation) -> None:
        other.after.insert(self)

    def split_block(self) -> Block:
        """Moves this op and all after it to a new block, which follows the old one."""
        self._point(None)
        return _ox.block_split(self)

    def detach(self) -> Self:
        """Takes the op out of its block. It lives as long as you refer to it."""
        _ox.detach_op(self)
        return self

    def erase(self) -> None:
        """Erases the op and all in it. Its results must have no uses."""
        _ox.erase_op(self)

    def replace(self, replacement: Operands) -> None:
        """Gives the uses of its results to these values, or to another op's, and erases it."""
        values = as_values(replacement)
        if len(values) != len(self.results) or any(value.op is self for value in values):
            raise ValueError(f"'{self.name}' needs {len(self.results)} other values in its place")
        if isinstance(replacement, Operation) and self.block and not replacement.block:
            replacement.move_before(self)
        for result, value in zip(self.results, values, strict=True):
            result.replace_uses(value)
        self.erase()

    def clone(self, values: Mapping[Value, Value] | None = None) -> Self:
        """A copy that is in no block. `values` replaces those from outside that it uses."""
        pairs = [value for pair in (values or {}).items() for value in pair]
        copy: Self = _ox.clone_op(self, pairs)
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    def __enter__(self) -> tuple[Value, ...]:
        if not _ox.op_region_count(self):
            raise TypeError(f"'{self.name}' has no region to enter")
        return self.regions[0].__enter__()

    def __exit__(self, *exception: object) -> None:
        if self.is_alive:
            self.regions[0].__exit__(*exception)
        else:
            InsertionPoint.__exit__()

    # ---- The whole ----

    def error(self, message: str) -> Error:
        """An exception that points at this op, for the caller to raise."""
        return self.location.error(f"'{self.name}' op {message}")

    def verify(self) -> None:
        """Checks the whole module that the op is in, and raises Error if that is not valid."""
        _ox.verify(self)

    def run_passes(self, *passes: Passes) -> None:
        """Runs pipelines such as "mem2reg,cse", functions, patterns and conversions, in order."""
        from ._passes import run_passes

        run_passes(self, passes)

    def text(self, *, generic: bool = False, locations: bool = False) -> str:
        """The op as text. In a module that is not valid, it always has the generic form."""
        return _ox.print(self, generic | (2 if locations else 4))

    def __str__(self) -> str:
        return self.text().rstrip("\n")

    def _summary(self) -> str:
        return f" {self.name}"

    def _repr_html_(self) -> str:
        from ._notebook import highlight

        return highlight(str(self))


def as_value(operand: Operand) -> Value:
    return operand.result if isinstance(operand, Operation) else operand


def as_bounds(*bounds: Operand | SupportsIndex) -> list[Value | int]:
    """A loop's bounds as values and as Python's own integers, which NumPy's are not."""
    from operator import index

    return [as_value(n) if isinstance(n, (Value, Operation)) else index(n) for n in bounds]


def as_values(values: Operands) -> list[Value]:
    if isinstance(values, Operation):
        return list(values.results)
    items = [values] if isinstance(values, Value) else list(values)
    if not all(isinstance(item, (Value, Operation)) for item in items):
        raise TypeError("expected values")
    return [as_value(item) for item in items]


class Module(Operation):
    """The op that holds functions and globals. Inside `with module:`, builders insert into it."""

    __slots__ = ()

    def __new__(cls, name: str | None = None) -> Module:
        context = current_context()
        module: Module = _ox.module_create(context, _ox.caller_location(context))
        if name is not None:
            module.attributes["sym_name"] = name
        return module

    def __enter__(self) -> Self:  # type: ignore[override]
        super().__enter__()
        return self

    def __getitem__(self, name: str) -> Operation:
        """The function or global of this name."""
        wanted = _ox.bytes_attr(self.context, name.encode())
        for op in self.body:
            if _ox.op_attr(op, "sym_name") == wanted:
                return op
        raise KeyError(name)

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.body)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.text(locations=True),)


def create(
    name: str,
    operands: Iterable[Operands] = (),
    types: Iterable[TypeLike] = (),
    attributes: Mapping[str, object] | None = None,
    successors: Iterable[Successor] = (),
    regions: int = 0,
    *,
    loc: Location | None = None,
) -> Operation:
    """Builds an op by its name, as for a plug-in's or an unregistered dialect.

    A list among `operands` is a whole declared group. `regions` counts those that the row leaves
    open.
    """
    groups = [o if isinstance(o, (Value, Operation)) else tuple(o) for o in operands]
    parts = (groups, tuple(types), dict(attributes or {}), tuple(successors), regions, loc)
    op: Operation = _ox.create_op(current_context(), name, parts)
    return op


def _bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def parse(text: str | bytes, name: str = "<text>", *, verify: bool = True) -> Module:
    """Reads a module in ox's or MLIR's text format. Diagnostics call it `name`."""
    module: Module = _ox.parse_text(current_context(), name, _bytes(text))
    if verify:
        module.verify()
    return module


def _unpickle(text: str) -> Module:
    return parse(text, verify=False)


def import_ptx(text: str | bytes, name: str = "<ptx>") -> Module:
    """Reads PTX as `llvm` and `nvvm` ops."""
    module: Module = _ox.import_ptx(current_context(), name, _bytes(text))
    return module


def import_llvm(text: str | bytes, name: str = "<llvm>") -> Module:
    """Reads LLVM IR, as text or as bitcode. It needs LLVM."""
    module: Module = _ox.import_llvm(current_context(), name, _bytes(text))
    return module


def parse_file(path: str | os.PathLike[str], *, verify: bool = True) -> Module:
    """Reads a module from a file. A name that ends in .ptx, .ll or .bc is imported."""
    with open(path, "rb") as file:
        text = file.read()
    name = os.fspath(path).encode(errors="backslashreplace").decode()
    if name.endswith((".ptx", ".ll", ".bc")):
        return (import_ptx if name.endswith(".ptx") else import_llvm)(text, name)
    return parse(text, name, verify=verify)
