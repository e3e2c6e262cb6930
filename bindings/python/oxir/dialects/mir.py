"""The builders of `mir`, its types, and `with` blocks for branches and loops.

`mir` has no structured control flow, so those blocks make basic blocks and branches. A value that
changes in one lives in a `variable`.
"""

from __future__ import annotations

from _thread import _local

from .. import _ox
from .._attributes import Attribute, Type, context_among
from .._blocks import Block, InsertionPoint
from .._ir import Operation, Value, as_bounds, as_value
from .._ops import mir as ops
from .._ops.mir import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins
    from collections.abc import Callable, Iterable, Mapping
    from typing import Literal, TypeAlias

    from .._attributes import TypeLike
    from .._ir import Operand

    Space: TypeAlias = Literal["generic", "global", "shared", "constant", "local", "cluster"]

# ---- Types ----


def _pointing(name: str, element: TypeLike, mutable: bool, space: str) -> Type:
    with context_among([element]):
        flag = Attribute(None) if mutable else None
        return Type.get(name, Type(element), flag, Attribute.enum("mir.space", space))


def ptr(element: TypeLike, *, mutable: bool = False, space: Space = "generic") -> Type:
    return _pointing("mir.ptr", element, mutable, space)


def slice(element: TypeLike, *, mutable: bool = False, space: Space = "generic") -> Type:
    return _pointing("mir.slice", element, mutable, space)


def array(length: int, element: TypeLike) -> Type:
    return Type.get("mir.array", Type(element), length)


def _record(
    kind: int, name: str | None, fields: list[builtins.tuple[str | None, TypeLike]]
) -> Type:
    context = context_among(type for _, type in fields)
    return _ox.mir_record(context, kind, name, [_ox.mir_field(context, *f, -1) for f in fields])


def tuple(*fields: TypeLike) -> Type:
    return _record(0, None, [(None, type) for type in fields])


def struct(name: str | None, fields: Mapping[str, TypeLike]) -> Type:
    """A struct with C's layout. Write any other layout, and an enum, as text."""
    return _record(1, name, list(fields.items()))


def union(name: str | None, fields: Mapping[str, TypeLike]) -> Type:
    return _record(2, name, list(fields.items()))


def _measured(number: int, type: TypeLike) -> int:
    if number < 0:
        raise ValueError(f"mir has no such layout for {type}")
    return number


def size_of(type: TypeLike) -> int:
    return _measured(_ox.mir_size_of(Type(type)), type)


def align_of(type: TypeLike) -> int:
    return _measured(_ox.mir_align_of(Type(type)), type)


def offset_of(type: TypeLike, field: int) -> int:
    return _measured(_ox.mir_offset_of(Type(type), field), type)


# ---- Builders that do more ----


def variable(initial: Operand, name: str | None = None) -> Value:
    """The address of a new local variable, for `load` and `store`."""
    address = ops.alloca(ptr(as_value(initial).type, mutable=True), variable=name)
    ops.store(initial, address)
    return address


def switch(
    value: Operand,
    default: Block | builtins.tuple[Block, Iterable[Operand]],
    cases: Mapping[int, Block | builtins.tuple[Block, Iterable[Operand]]],
) -> Operation:
    """Goes to the successor that `cases` has for the value, or else to `default`."""
    numbers = [Attribute(number, as_value(value).type) for number in cases]
    return ops.switch(value, numbers, default, list(cases.values()))


# ---- Branches and loops ----


class _Loops(_local):
    def __init__(self) -> None:
        self.stack: list[builtins.tuple[Block, Block]] = []


_loops = _Loops()


class _Body:
    """A `with` block that fills `block`, and then goes on to `onward` unless it has ended."""

    def __init__(self, block: Block, onward: Block, exit: Block | None = None) -> None:
        self.block, self.onward, self.exit = block, onward, exit

    def __enter__(self) -> None:
        self.block.__enter__()
        if self.exit:
            _loops.stack.append((self.onward, self.exit))

    def __exit__(self, failure: object, *exception: object) -> None:
        try:
            if failure is None and not InsertionPoint.current().block.terminator:
                ops.br(self.onward)
        finally:
            InsertionPoint.__exit__()
            if self.exit:
                _loops.stack.pop()


class _Counted(_Body):
    index: Value

    def __enter__(self) -> Value:  # type: ignore[override]
        super().__enter__()
        return self.index


def _fork(count: int) -> list[Block]:
    """Ends the current block here. Gives it, `count` new ones, and the one where code goes on."""
    point = InsertionPoint.current()
    head = point.block
    tail = point.op.split_block() if point.op else head.region.add_block(before=head.next)
    InsertionPoint(tail, point.op).take_over()
    return [head, *(head.region.add_block(before=tail) for _ in range(count)), tail]


def if_(condition: Operand) -> _Body:
    """`with mir.if_(condition):` builds code that runs if the condition holds."""
    head, then, tail = _fork(1)
    with head:
        ops.cond_br(condition, then, tail)
    return _Body(then, tail)


def else_() -> _Body:
    """`with mir.else_():` must come straight after a `with mir.if_(...)` block."""
    point = InsertionPoint.current()
    tail = point.block
    branches = [b.last for b in tail.predecessors if b.last and b.last.name == "mir.cond_br"]
    if tail.first is not point.op or branches[1:] or not branches:
        raise RuntimeError("else_() must come straight after the block of an if_()")
    otherwise = tail.region.add_block(before=tail)
    branches[0].set_successor(1, otherwise)
    return _Body(otherwise, tail)


def while_(condition: Callable[[], Operand]) -> _Body:
    """`with mir.while_(lambda: ...):` builds a loop. The function builds its test."""
    head, test, body, tail = _fork(2)
    with head:
        ops.br(test)
    with test:
        ops.cond_br(condition(), body, tail)
    return _Body(body, test, tail)


def for_(start: Operand | int, stop: Operand | int, step: Operand | int = 1) -> _Counted:
    """`with mir.for_(start, stop) as i:` builds a loop that counts as `range` does.

    Numbers take the type of the values beside them, or else si64. The counter never wraps.
    """
    *limits, by = as_bounds(start, stop, step)
    type = next((n.type for n in (*limits, by) if isinstance(n, Value)), Type("si64"))
    if by == 0:
        raise ValueError("a loop's step must not be 0")
    down = isinstance(by, int) and by < 0
    given = (*limits, -by if isinstance(by, int) and down else by)
    first, end, stride = (ops.const(n, type) if isinstance(n, int) else n for n in given)
    head, test, body, latch, tail = _fork(3)
    index = test.add_argument(type)
    with head:
        ops.br(test(first))
    with test:
        goes_on = ops.cmp(index, end, "gt" if down else "lt")
        if type.is_signed and isinstance(by, Value):
            backward = ops.cmp(stride, ops.const(0, type), "lt")
            goes_on = ops.select(backward, ops.cmp(index, end, "gt"), goes_on)
        ops.cond_br(goes_on, body, tail)
    with latch:
        # A step of 1 reaches the end before it can wrap.
        add, sub = (ops.add, ops.sub) if by in (1, -1) else (ops.saturating_add, ops.saturating_sub)
        ops.br(test(sub(index, stride) if down else add(index, stride)))
    loop = _Counted(body, latch, tail)
    loop.index = index
    return loop


def _leave(which: int) -> None:
    if not _loops.stack:
        raise RuntimeError("this is not inside `with mir.for_(...)` or `with mir.while_(...)`")
    ops.br(_loops.stack[-1][which])


def continue_() -> None:
    """Goes on to the next turn of the innermost loop. It ends the current block."""
    _leave(0)


def break_() -> None:
    """Leaves the innermost loop. It ends the current block."""
    _leave(1)
