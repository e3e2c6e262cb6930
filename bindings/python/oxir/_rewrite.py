"""Patterns and conversions that are written in Python.

Their drivers are here and not in C, because ox's own trust a rule to erase and move ops only in
certain ways. These cope with whatever a rule does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from . import _ox
from ._attributes import Type
from ._ir import Operation, Value, as_values, create

if TYPE_CHECKING:
    from ._attributes import TypeLike
    from ._define import Op


class Pattern:
    """A function that rewrites ops of some names. The decorator `pattern` makes one."""

    def __init__(self, function: Callable[..., Any], kinds: Iterable[str | type[Op]]) -> None:
        self.function = function
        self.names: list[str] = [k if isinstance(k, str) else k.op_name for k in kinds]

    def __call__(self, op: Operation, *args: object) -> Any:
        with op.before, op.location:
            return self.function(op, *args)


def pattern(*kinds: str | type[Op]) -> Callable[[Callable[..., Any]], Pattern]:
    """Makes a pattern for the ops of these names or classes, or for all if there are none.

    The function gets the op. What it builds goes before the op, with the op's location. It returns
    the values or the op that replace it, or None to leave it. It may also change or erase the op
    itself.
    """
    if not all(isinstance(kind, str) or getattr(kind, "op_name", "") for kind in kinds):
        raise TypeError("pattern() takes names and classes of ops, as in @pattern('mir.add')")
    return lambda function: Pattern(function, kinds)


def _names(root: Operation, patterns: list[Pattern]) -> list[str]:
    """The names to walk for. A name that its dialect does not have is a mistake."""
    for name in (name for p in patterns for name in p.names):
        if name.split(".")[0] in root.context.dialects:
            root.context._describe(name)
    return [name for p in patterns for name in p.names] if all(p.names for p in patterns) else []


def _is_inside(op: Operation, root: Operation) -> bool:
    parent = op.parent if op.is_alive else None
    while parent and parent is not root:
        parent = parent.parent
    return parent is not None


def _makers(op: Operation) -> list[Operation]:
    values = (_ox.op_operand(op, i) for i in range(_ox.op_operand_count(op)))
    return [value.op for value in values if value and value.op]


def apply_patterns(root: Operation, patterns: Iterable[Pattern]) -> bool:
    """Rewrites the ops inside `root` until no pattern applies, and says whether any did.

    Earlier patterns are tried first. An op without effects is erased once a rewrite has taken its
    last use away.
    """
    patterns, context = list(patterns), root.context
    names, rewrites, limit = _names(root, patterns), 0, 0
    while patterns:
        work, before = list(root.walk(*names))[::-1], rewrites
        limit = limit or 1024 + 64 * len(work)
        while work:
            op = work.pop()
            if not _is_inside(op, root):
                continue
            name = op.name
            for candidate in (p for p in patterns if not p.names or name in p.names):
                makers, edits = _makers(op), _ox.count_edits(context)
                replacement = candidate(op)
                if not any(replacement is same for same in (None, op, True, False)):
                    values = as_values(replacement)
                    op.replace(replacement if isinstance(replacement, Operation) else values)
                    work += (value.op for value in values if value.op)
                if edits == _ox.count_edits(context):
                    continue
                if (rewrites := rewrites + 1) > limit:
                    where = op if op.is_alive else root
                    raise where.error(
                        "never settles: its patterns undo or repeat each other, "
                        "or build ops without replacing it"
                    )
                work += _erase_dead(makers, root)
                break
        if rewrites == before:
            break
    return rewrites > 0


def _erase_dead(ops: list[Operation], root: Operation) -> list[Operation]:
    """Erases those that are dead, and what that leaves dead. Returns the others."""
    kept = []
    while ops:
        if _is_inside(op := ops.pop(), root) and op.is_dead:
            ops += _makers(op)
            op.erase()
        else:
            kept.append(op)
    return kept


class Conversion:
    """A pass that replaces ops by `rules`, and each type by what `types` gives for it.

    A rule is a pattern whose function also gets the op's operands with their new types. The op
    still has its old ones. It returns the new values for the op's results. A rule that builds
    nothing and returns None leaves the op to the next rule. Ops that no rule takes, block arguments
    and signatures change their types in place. `types` may return None for a type that stays. No op
    of a dialect in `forbid` may be left.
    """

    def __init__(
        self,
        rules: Iterable[Pattern],
        types: Callable[[Type], TypeLike | None] = lambda type: None,
        forbid: Iterable[str] = (),
    ) -> None:
        self.rules, self.types = list(rules), types
        self.forbid = [forbid] if isinstance(forbid, str) else list(forbid)

    def __call__(self, root: Operation) -> None:
        with root.context:
            _Run(self, root).convert()


class _Run:
    """Casts stand between old and new values, until every value has its new type."""

    def __init__(self, conversion: Conversion, root: Operation) -> None:
        self.conversion, self.root = conversion, root
        self.types: dict[Type, Type] = {}
        self.casts: dict[Operation, None] = {}
        self.ops = list(root.walk())
        blocks = [block for op in self.ops for region in op.regions for block in region]
        self.old = {value for op in self.ops[1:] for value in op.results}
        self.old.update(value for block in blocks for value in block.arguments)

    def new_type(self, type: Type) -> Type:
        if type not in self.types:
            new = self.conversion.types(type)
            if new is None and type.kind == "function":
                new = Type.function(
                    map(self.new_type, type.inputs), map(self.new_type, type.results)
                )
            self.types[type] = type if new is None else Type(new)
        return self.types[type]

    def cast(self, value: Value, type: Type) -> Value:
        if value.type == type:
            return value
        cast = create("builtin.unrealized_conversion_cast", [value], [type])
        self.casts[cast] = None
        return cast.result

    def new_value(self, value: Value) -> Value:
        if value not in self.old:
            return value
        if value.op in self.casts and value.op:
            return value.op.operands[0]
        return self.cast(value, self.new_type(value.type))

    def apply(self, op: Operation) -> list[Operation]:
        """Tries the op's rules. Gives what is then of its kind, which needs no rule again."""
        name = op.name
        with op.before, op.location:
            operands = [self.new_value(value) for value in op.operands]
        block, previous = op.block, op.previous
        for rule in (r for r in self.conversion.rules if not r.names or name in r.names):
            replacement = rule(op, operands)
            if not op.is_alive:
                return []
            if replacement is op:
                break
            if replacement is not None or (op.block, op.previous) != (block, previous):
                made, at = [], op.previous
                while at and at is not previous:
                    made.append(at)
                    at = at.previous
                self.replace(op, [] if replacement is None else as_values(replacement))
                return [new for new in made if new.name == name]
        return [op]

    def replace(self, op: Operation, values: list[Value]) -> None:
        if len(values) != len(op.results):
            raise op.error(f"has {len(op.results)} results, but its rule gave {len(values)}")
        with op.before, op.location:
            pairs = zip(values, op.results, strict=True)
            stand_ins = [self.cast(new, old.type) for new, old in pairs]
        self.old.update(s for s, new in zip(stand_ins, values, strict=True) if s is not new)
        op.replace(stand_ins)

    def convert(self) -> None:
        rules, root = self.conversion.rules, self.root
        names, settled = _names(root, rules), {root}
        for round in range(33 if rules else 0):
            work = [op for op in root.walk(*names) if op not in settled and op not in self.casts]
            if work and round == 32:
                raise work[0].error("cannot be converted: the rules go round in a circle")
            for op in (op for op in work if _is_inside(op, root)):
                settled.update(self.apply(op))
            if not work:
                break
        self.finish()

    def finish(self) -> None:
        for value in self.old:
            if value.is_alive and value.op not in self.casts:
                value.type = self.new_type(value.type)
        for op in (op for op in self.ops if op.is_alive):
            for name, part in list(op.attributes.items()):
                if isinstance(part, Type) and self.new_type(part) != part:
                    op.attributes[name] = self.new_type(part)
        for cast in (cast for cast in self.casts if cast.is_alive):
            wanted = cast.result.type
            wanted = self.new_type(wanted) if cast.result in self.old else wanted
            if cast.operands[0].type != wanted and cast.result.uses:
                raise cast.location.error(f"a rule gave {cast.operands[0].type} for {wanted}")
            cast.replace(cast.operands[0])
        for op in self.root.walk() if self.conversion.forbid else ():
            if op.name.split(".")[0] in self.conversion.forbid:
                raise op.error("cannot be converted: it has no rule")
