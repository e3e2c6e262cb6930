"""The builders of `scf`. `with` on one of its ops enters the first region, and ends that."""

from __future__ import annotations

from .._blocks import InsertionPoint, Region
from .._context import Location
from .._ir import Operation, as_bounds, as_values
from .._ops import arith
from .._ops import scf as ops
from .._ops.scf import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._ir import Operand, Operands


def for_(
    lowerBound: Operand | int,
    upperBound: Operand | int,
    step: Operand | int = 1,
    initArgs: Operands = (),
    *,
    unsignedCmp: bool = False,
    attributes: dict[str, object] | None = None,
    loc: Location | None = None,
) -> Operation:
    """A counted loop: `with scf.for_(0, n, 1, [zero]) as (i, total): scf.yield_(...)`.

    Numbers take the type of the values beside them, or else `index`. The op's results are the
    last of the values that it carries.
    """
    given = as_bounds(lowerBound, upperBound, step)
    if isinstance(given[2], int) and given[2] <= 0:
        raise ValueError("the step of an scf.for must be positive")
    type = next((n.type for n in given if not isinstance(n, int)), "index")
    low, high, by = (arith.constant(n, type, loc=loc) if isinstance(n, int) else n for n in given)
    carried = as_values(initArgs)
    types = [value.type for value in carried]
    return ops.for_(
        low, high, by, carried, types, unsignedCmp=unsignedCmp, attributes=attributes, loc=loc
    )


def else_() -> Region:
    """`with scf.else_():` enters the second region of the `scf.if` that was just built."""
    point = InsertionPoint.current()
    last = point.op.previous if point.op else point.block.last
    if not last or last.name != "scf.if":
        raise RuntimeError("else_() must come straight after an scf.if")
    return last.regions[1]
