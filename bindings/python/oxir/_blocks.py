"""Blocks, regions and insertion points: where ops lie, and where new ones go."""

from __future__ import annotations

from . import _ox
from ._context import CONTEXT, POINT, Location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from typing_extensions import Self

    from ._attributes import Type, TypeLike
    from ._ir import Operand, Operation, Value

TERMINATOR = 1

# The op that a `with` block adds if its last block has no terminator.
TERMINATORS = {
    "mir.func": "mir.return",
    "mir.kernel": "mir.return",
    "func.func": "func.return",
    "llvm.func": "llvm.return",
    "gpu.func": "gpu.return",
    "gpu.launch": "gpu.terminator",
    "memref.alloca_scope": "memref.alloca_scope.return",
    "scf.execute_region": "scf.yield",
    "scf.for": "scf.yield",
    "scf.if": "scf.yield",
    "scf.index_switch": "scf.yield",
    "scf.while": "scf.yield",
    "scf.parallel": "scf.reduce",
    "scf.forall": "scf.forall.in_parallel",
}


class Part(_ox.Handle):
    """A piece of IR. It keeps its module alive, and raises ReferenceError once it is erased."""

    __slots__ = ()

    @property
    def is_alive(self) -> bool:
        """False once it has been erased, by you or by a pass."""
        return _ox.is_alive(self)

    def _summary(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}{self._summary() if self.is_alive else ', erased'}>"


def here(part: _ox.Handle) -> Location:
    return _ox.caller_location(part.context)


class InsertionPoint:
    """A place for new ops: before `op`, or else at the end of `block`.

    Inside `with point:`, builders insert there. Outside any, they make ops that are in no block.
    """

    def __init__(self, block: Block, op: Operation | None = None) -> None:
        self._block, self.op = block, op

    @property
    def block(self) -> Block:
        return (self.op and self.op.block) or self._block

    @staticmethod
    def current() -> InsertionPoint:
        point = _ox.read_scope(POINT)
        if point is None:
            raise RuntimeError("there is no insertion point: use `with` on an op or a block")
        return InsertionPoint(*point)

    def take_over(self) -> None:
        """Makes this the point of the innermost `with` block, as when code goes on elsewhere."""
        if self.block.context is not InsertionPoint.current().block.context:
            raise ValueError("the block belongs to another context")
        _ox.leave_scope(POINT)
        _ox.enter_scope(POINT, (self._block, self.op))

    def insert(self, op: Operation) -> Operation:
        """Moves an op here, and returns it."""
        _ox.move_op(op, self.block, self.op)
        return op

    def __enter__(self) -> Self:
        _ox.enter_scope(CONTEXT, self._block.context)
        _ox.enter_scope(POINT, (self._block, self.op))
        return self

    @staticmethod
    def __exit__(*exception: object) -> None:
        _ox.leave_scope(CONTEXT)
        _ox.leave_scope(POINT)


class Block(Part):
    """A list of ops, with arguments. Inside `with block:`, builders insert at its end.

    As a builder's successor, `block(x, y)` is the block with values for its arguments.
    """

    __slots__ = ()

    def __new__(cls, *types: TypeLike) -> Block:
        """Makes a block with these arguments, at the end of the current point's region."""
        return InsertionPoint.current().block.region.add_block(*types)

    @property
    def region(self) -> Region:
        return _ox.block_region(self)

    @property
    def parent(self) -> Operation:
        return self.region.parent

    @property
    def next(self) -> Block | None:
        return _ox.block_next(self)

    @property
    def arguments(self) -> tuple[Value, ...]:
        return tuple(_ox.block_arg(self, i) for i in range(_ox.block_arg_count(self)))

    @property
    def operations(self) -> list[Operation]:
        """The ops as they are now. The list does not follow later changes."""
        ops: list[Operation] = _ox.block_ops(self)
        return ops

    @property
    def first(self) -> Operation | None:
        return _ox.block_first(self)

    @property
    def last(self) -> Operation | None:
        return _ox.block_last(self)

    @property
    def terminator(self) -> Operation | None:
        """The last op, if it is one that ends a block."""
        last = self.last
        return last if last and _ox.op_traits(last) & TERMINATOR else None

    @property
    def predecessors(self) -> list[Block]:
        """The block of each branch to this one, in no particular order."""
        blocks: list[Block] = _ox.predecessors(self)
        return blocks

    @property
    def start(self) -> InsertionPoint:
        return InsertionPoint(self, self.first)

    @property
    def end(self) -> InsertionPoint:
        return InsertionPoint(self)

    def add_argument(self, type: TypeLike) -> Value:
        return _ox.block_add_arg(self, type, here(self))

    def erase_argument(self, index: int) -> None:
        """Erases an argument that has no uses. The branches to the block are yours to mend."""
        _ox.erase_argument(self.arguments[index])

    def append(self, op: Operation) -> Operation:
        """Moves an op to the end, and returns it."""
        return self.end.insert(op)

    def move(self, region: Region, before: Block | None = None) -> None:
        _ox.move_block(self, region, before)

    def erase(self) -> None:
        """Erases the block and all in it. Any use that is left makes the module invalid."""
        _ox.block_erase(self)

    def __call__(self, *arguments: Operand) -> tuple[Block, tuple[Operand, ...]]:
        return self, arguments

    def __iter__(self) -> Iterator[Operation]:
        return (op for op in self.operations if op.is_alive)

    def __enter__(self) -> tuple[Value, ...]:
        arguments = self.arguments
        self.end.__enter__()
        return arguments

    def __exit__(self, *exception: object) -> None:
        InsertionPoint.__exit__()

    def _summary(self) -> str:
        return f"({', '.join(str(a.type) for a in self.arguments)}) of {self.parent.name}"


class Region(Part):
    """A list of blocks that belongs to an op.

    `with region as arguments:` makes its first block if there is none, inserts at the end of that
    or before its terminator, and at last adds the usual terminator if it is missing.
    """

    __slots__ = ()

    @property
    def parent(self) -> Operation:
        return _ox.region_op(self)

    @property
    def blocks(self) -> list[Block]:
        blocks, block = [], _ox.region_first(self)
        while block:
            blocks.append(block)
            block = block.next
        return blocks

    def add_block(self, *types: TypeLike, before: Block | None = None) -> Block:
        """Makes a block with these arguments."""
        if before and before.region is not self:
            raise ValueError("the block to insert before is not in this region")
        checked = [_ox.as_type(self.context, type) for type in types]
        block = _ox.block_create(self, before)
        for type in checked:
            block.add_argument(type)
        return block

    def take(self, other: Region, before: Block | None = None) -> None:
        """Moves all the blocks of another region here."""
        for block in other.blocks:
            block.move(self, before)

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def _entry_types(self) -> Iterable[TypeLike]:
        op = self.parent
        name, types = op.name, [value.type for value in op.operands]
        signature: Type | None = _ox.op_attr(op, "function_type")
        if signature and name == "llvm.func":
            return getattr(signature.parameter("params"), "value", ())
        if signature:
            return signature.inputs
        if name == "scf.for":
            return types[2:]
        if name == "scf.while":
            return types if self is op.regions[0] else [value.type for value in op.results]
        if name in ("scf.parallel", "scf.forall"):
            return ["index"] * len(op.lowerBound if name == "scf.parallel" else op.staticStep)
        if name == "gpu.launch":
            return ["index"] * (18 if op.clusterSizeX else 12)
        return ()

    def __enter__(self) -> tuple[Value, ...]:
        block = _ox.region_first(self) or self.add_block(*self._entry_types())
        InsertionPoint(block, block.terminator).__enter__()
        return block.arguments

    def _end(self, block: Block) -> None:
        if block.region is not self:
            raise RuntimeError(
                "the insertion point has left this `with` block's region; "
                "a coroutine or a generator must not pause inside such a block"
            )
        op = self.parent
        name = getattr(type(op), "_terminator", None) or TERMINATORS.get(op.name)
        if not name or block.terminator:
            return
        # If both arms of a branch return, what follows has no value to give, and never runs.
        is_dead = block is not op.body and not block.predecessors
        if is_dead and op.name == "mir.func" and op.function_type.results:
            name = "mir.unreachable"
        _ox.create_op(op.context, name, ((), (), None, (), 0, None))

    def __exit__(self, failure: object, *exception: object) -> None:
        try:
            if failure is None:
                self._end(InsertionPoint.current().block)
        finally:
            InsertionPoint.__exit__()

    def _summary(self) -> str:
        return f" of {self.parent.name}"
