"""The fields with which a class declares an op's parts, or a type's parameters.

A constraint is written as in a row of C, which docs/dialects.md describes: "int", "same(lhs)",
"f32|f64". A type stands for itself, and the class of a dialect's type for any type of that class.
"""

from __future__ import annotations

from typing import Any, Generic, TypeVar, overload

from ._attributes import Type
from ._blocks import Block, Region
from ._ir import Operation, Value

Part = TypeVar("Part")
Constraint = str | Type | type


class Field(Generic[Part]):
    """Declares one part of a row, and reads it from an instance."""

    def __init__(self, role: str, constraint: Constraint, mark: str = "") -> None:
        name = getattr(constraint, "_name", None) if isinstance(constraint, type) else constraint
        if not name:
            raise TypeError(f"{constraint} is no constraint")
        # Without parameters the class has one type, which a builder then need not be told.
        if isinstance(constraint, type) and issubclass(constraint, Type):
            name = name if vars(constraint)["__match_args__"] else f"!{name}"
        self.role, self.constraint, self.name = role, f"{name}{mark}", ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Field[Part]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Part: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self
        if isinstance(instance, Operation):
            return instance._part(self.name)
        return instance._read(self, instance.parameter(self.name))

    def __set__(self, instance: Any, value: object) -> None:
        if self.role != "attributes":
            raise AttributeError(f"'{self.name}' cannot be assigned to")
        instance.attributes[self.name] = value

    def row(self) -> str:
        listed = self.role in ("regions", "successors")
        return self.name + self.constraint[3:] if listed else f"{self.name}: {self.constraint}"


def operand(constraint: Constraint = "any") -> Field[Value]:
    """An operand. With a `?` after the constraint it is optional, and reads as None if absent."""
    return Field("operands", constraint)


def operands(constraint: Constraint = "any") -> Field[tuple[Value, ...]]:
    """Any number of operands."""
    return Field("operands", constraint, "*")


def result(constraint: Constraint = "any") -> Field[Value]:
    return Field("results", constraint)


def results(constraint: Constraint = "any") -> Field[tuple[Value, ...]]:
    """Any number of results."""
    return Field("results", constraint, "*")


def attribute(constraint: Constraint = "any", default: object = None) -> Field[Any]:
    """An attribute, such as "i64", "string" or "unit?".

    It reads as a Python value if the constraint settles its type, and otherwise as an Attribute.
    """
    return Field("attributes", constraint, _default(default))


def parameter(constraint: Constraint = "any", default: object = None) -> Field[Any]:
    """A parameter of a type or of an attribute."""
    return Field("parameters", constraint, _default(default))


def region(*, variadic: bool = False) -> Field[Region]:
    return Field("regions", "any", "*" * variadic)


def successor(*, variadic: bool = False) -> Field[Block]:
    return Field("successors", "any", "*" * variadic)


def _default(value: object) -> str:
    """A string is the default as the op's syntax spells it, such as an enumeration's keyword."""
    return "" if value is None else f" = {str(value).lower() if isinstance(value, bool) else value}"
