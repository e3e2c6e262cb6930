"""Counted loops in the shapes that an unroller must handle, with and without hints."""

from collections.abc import Callable
from dataclasses import dataclass

from . import datatypes as dt
from .expressions import below, expression
from .function import Function, Place, Value

HINTS = ["", "", '"full"', '"full"', "2", "3", "4", "4", "8"]
SWAPPED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "ne": "ne"}
NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "ne": "eq"}
SLACK = 4


@dataclass
class Loop:
    """`counter` is a slot, or the argument of the header block."""

    name: str
    header: str
    latch: str
    exit: str
    hint: str
    counter: Value | Place
    bound: Value
    relation: str
    step: int
    tests_first: bool


def limits(f: Function, kind: dt.Int, step: int, relation: str) -> tuple[Value, Value]:
    """A start and a bound a few steps apart, often at the edge of the type's range."""
    trips = f.rng.choice([0, 1, 2, 3, 4, 5, 5, 7, 8, 9]) + (relation == "ne")
    span, sign = abs(step) * trips, 1 if step > 0 else -1
    varies = f.chance(0.45)
    if relation == "ne":
        # It may wrap on its way, but must hit the bound exactly.
        start = expression(f, kind, 0) if varies else f.number(kind, kind.sample(f.rng))
        start = f.bind(start)
        return start, f.infix(start, "add", kind.wrap(sign * span))
    overshoot = abs(step) - (relation in ("lt", "gt") and trips > 0)
    room = span + overshoot + SLACK * varies
    near, far = (kind.least, kind.most) if step > 0 else (kind.most, kind.least)
    distance = f.rng.choice([0, 1, abs(near) - 3, abs(near), abs(far - near), abs(far - near)])
    first = near + sign * max(0, min(distance, abs(far - near) - room))
    ends = [f.number(kind, first), f.number(kind, first + sign * span)]
    for index in f.rng.choice([[0], [1], [1], [0, 1]]) if varies else []:
        shift = f.cast(below(f, SLACK + 1), kind)
        ends[index] = f.infix(ends[index], "add" if step > 0 else "sub", shift)
    return ends[0], ends[1]


def advanced(f: Function, loop: Loop) -> Value:
    counter = f.load(loop.counter)
    assert isinstance(counter.type, dt.Int)
    if loop.step < 0 and f.chance(0.6):
        return f.infix(counter, "sub", -loop.step)
    return f.infix(counter, "add", counter.type.wrap(loop.step))


def carried(f: Function, loop: Loop, counter: Value) -> str:
    """Hands the counter to the next block: in its slot, or as the returned argument list."""
    if isinstance(loop.counter, Value):
        return f"({counter.ir})"
    f.emit(f"mir.store {counter.ir}, {loop.counter.ir}")
    return ""


def leave(f: Function, loop: Loop) -> None:
    """Branches to the loop's exit with the counter as it is."""
    argument = f"({loop.counter.ir})" if isinstance(loop.counter, Value) else ""
    f.emit(f"mir.br {loop.exit}{argument}")


def test(f: Function, loop: Loop, counter: Value, targets: tuple[str, str], hint: str = "") -> None:
    """Branches to the first target while the loop goes on, in one of three spellings."""
    form = f.rng.randrange(3)
    if form == 0:
        condition = f.infix(counter, loop.relation, loop.bound)
    elif form == 1:
        condition = f.infix(loop.bound, SWAPPED[loop.relation], counter)
    else:
        condition, targets = f.infix(counter, NEGATED[loop.relation], loop.bound), targets[::-1]
    f.emit(f"mir.cond_br {condition.ir}, {', '.join(targets)}{hint}")


def back_edge(f: Function, loop: Loop) -> None:
    """Steps the counter and goes round again. A loop may have several of these."""
    counter = advanced(f, loop)
    argument = carried(f, loop, counter)
    if loop.tests_first:
        f.emit(f"mir.br {loop.header}{argument}{loop.hint}")
    else:
        test(f, loop, counter, (loop.header + argument, loop.exit + argument), loop.hint)


def rust_exit_test(loop: Loop) -> str:
    symbols = {"lt": ">=", "le": ">", "gt": "<=", "ge": "<", "ne": "=="}
    return f"if {loop.counter.rust} {symbols[loop.relation]} {loop.bound.rust} {{ break; }}"


def open_loop(f: Function) -> Loop:
    """Emits the entry edge and the header, and starts the first block of the body."""
    kind = f.rng.choice([*dt.INTS, dt.U8, dt.I8, dt.U32, dt.I32, dt.U64])
    step = f.rng.choice([1, 1, 1, 1, 2, 3, 5, -1, -1, -2, -3])
    relation = f.rng.choice(["lt", "lt", "le", "ne"] if step > 0 else ["gt", "gt", "ge", "ne"])
    tests_first = f.chance(0.65)
    # A loop that tests last takes one step before it looks, which needs the room of `le` or `ge`.
    start, bound = limits(f, kind, step, relation if tests_first else relation.replace("t", "e"))
    bound, factor = f.bind(bound), f.rng.choice(HINTS)
    hint = f" {{unroll = {factor}}}" if factor else ""
    in_slot, on_entry = f.chance(0.5), f.chance(0.5)
    counter: Value | Place = f.local(start)._replace(writable=False) if in_slot else start
    labels = f.label(), f.label(), f.label()
    name = f.fresh("'l")
    loop = Loop(name, *labels, hint * (not on_entry), counter, bound, relation, step, tests_first)
    f.emit(f"mir.br {loop.header}{f'({start.ir})' * (not in_slot)}{hint * on_entry}")
    argument = f.block(loop.header, None if in_slot else kind)
    if not in_slot:
        loop.counter = Value(kind, f.fresh(), argument)
        f.rust.append(f"let mut {loop.counter.rust} = {start.rust};")
    if tests_first:
        body = f.label()
        test(f, loop, f.load(loop.counter), (body, loop.exit + f"({argument})" * (not in_slot)))
        f.block(body)
    return loop


def counted_loop(f: Function, body: Callable[[Loop], None]) -> None:
    """Emits a loop around `body`. The counter stays in scope after it."""
    loop = open_loop(f)
    counter = loop.counter
    assert isinstance(counter.type, dt.Int)
    with f.scope(f"{loop.name}: loop"):
        f.rust.append(rust_exit_test(loop) * loop.tests_first)
        with f.scope(f"{loop.name}_body:"):
            f.variables.append(counter)
            body(loop)
        f.rust.append(f"{counter.rust} += {counter.type.spell(counter.type.wrap(loop.step)).rust};")
        f.rust.append(rust_exit_test(loop) * (not loop.tests_first))
    f.fall_into(loop.latch)
    back_edge(f, loop)
    if isinstance(counter, Place):
        f.block(loop.exit)
        f.variables.append(counter)
    else:
        f.variables.append(counter._replace(ir=f.block(loop.exit, counter.type)))
