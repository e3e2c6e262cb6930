"""The builders of `gpu`."""

from __future__ import annotations

from .._ir import Operation
from .._ops import gpu as ops
from .._ops.gpu import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .._attributes import TypeLike


def func(
    sym_name: str,
    function_type: TypeLike | Iterable[TypeLike],
    *,
    kernel: bool = False,
    attributes: dict[str, object] | None = None,
    **declared: Any,
) -> Operation:
    """A function or a kernel of a `gpu.module`. Its row's optional attributes are keywords too."""
    own: dict[str, object] = {"sym_name": sym_name} | ({"gpu.kernel": None} if kernel else {})
    return ops.func(function_type, attributes=own | (attributes or {}), **declared)
