"""Pipelines that mix ox's passes with Python's, and the lowering of dialects defined in Python.

ox's own passes run in C, as many in one go as stand together. The module is verified after each
pass of Python's.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

from . import _ox
from ._context import Diagnostic, Error
from ._define import Trait
from ._ir import Module, Operation
from ._rewrite import Pattern, apply_patterns

Passes: TypeAlias = "str | Pattern | Callable[[Any], object] | Iterable[Any]"
Function = TypeVar("Function", bound=Callable[..., object])

_registered: dict[str, tuple[Callable[..., object], bool]] = {}


def register_pass(name: str, *, per_function: bool = False) -> Callable[[Function], Function]:
    """Gives a function of an op a name for pipelines, in every context.

    Its parameters with defaults are the pass's options, as in "my-pass{limit=8}". With
    `per_function` it runs on each function of a module.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name):
        raise ValueError("a pass needs a name, as in @register_pass('my-pass')")

    def register(function: Function) -> Function:
        _registered[name] = function, per_function
        return function

    return register


def _flatten(passes: Passes) -> Iterator[Any]:
    if isinstance(passes, str) or callable(passes):
        yield passes
    else:
        for inner in passes:
            yield from _flatten(inner)


def run_passes(root: Operation, passes: Passes) -> None:
    steps: list[Any] = []
    for step in _flatten(passes):
        if isinstance(step, Pattern) and steps and isinstance(steps[-1], list):
            steps[-1].append(step)
        else:
            steps.append([step] if isinstance(step, Pattern) else step)
    root.verify()
    for step in steps:
        if isinstance(step, str):
            _run_text(root, step)
        elif isinstance(step, list):
            _run_python(root, [root], lambda op, own=step: apply_patterns(op, own), "its patterns")  # type: ignore[misc]
        else:
            _run_python(root, [root], step, f"'{getattr(step, '__name__', type(step).__name__)}'")


def _run_python(
    root: Operation, ops: list[Operation], function: Callable[[Operation], object], name: str
) -> None:
    with root.context:
        for op in (op for op in ops if op.is_alive):
            function(op)
    try:
        root.verify()
    except Error as error:
        error.diagnostics.append(Diagnostic("note", "", 0, 0, f"{name} left this invalid"))
        raise


def _steps(text: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Each pass of a pipeline: the ops that it nests under, its name, and its options."""
    anchors: list[str] = []
    for token in re.finditer(r"([^,(){}\s]+)\s*(\(|\{[^}]*\})?|(\S)", text):
        name, more, mark = token.groups()
        if more == "(":
            anchors.append(name)
        elif name:
            yield tuple(anchors), name, more or ""
        elif mark == ")" and anchors:
            anchors.pop()
        elif mark != ",":
            raise ValueError(f"unexpected '{mark}' in the pipeline")
    if anchors:
        raise ValueError("expected ')' at the end of the pipeline")


def _functions(ops: list[Operation], anchor: str) -> list[Operation]:
    inner = (op for outer in ops for region in outer.regions for block in region for op in block)
    isolated = (op for op in inner if op.has_trait(Trait.ISOLATED) and op.regions)
    return [op for op in isolated if op.regions[0].blocks and anchor in ("any", op.name)]


def _leaves(op: Operation) -> list[Operation]:
    if not op.has_trait(Trait.SYMBOL_TABLE):
        return [op]
    return [leaf for inner in _functions([op], "any") for leaf in _leaves(inner)]


def _read_options(name: str, function: Callable[..., object], text: str) -> dict[str, object]:
    parameters = inspect.signature(function).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    options: dict[str, object] = {}
    for option in text.strip("{}").split():
        key, equals, value = option.partition("=")
        if (key := key.replace("-", "_")) not in defaults:
            raise ValueError(
                f"the pass '{name}' has no option '{key}'; it has: {', '.join(defaults)}"
            )
        usual = defaults[key]
        if isinstance(usual, bool) and equals and value not in ("true", "false"):
            raise ValueError(f"the option '{key}' takes true or false, not '{value}'")
        if isinstance(usual, bool):
            options[key] = value != "false"
        else:
            options[key] = type(usual)(value) if isinstance(usual, (int, float)) else value
    return options


def _run_text(root: Operation, text: str) -> None:
    classes = [cls for d in root.context._dialects.values() for cls in d._simplifiers]
    simplifiers = [Pattern(cls.simplify, [cls]) for cls in classes]
    own = {*_registered, *(["canonicalize"] if simplifiers else [])}
    if own.isdisjoint(re.findall(r"[\w.-]+", text)):
        _ox.run_passes(root, text)
        return
    waiting: list[str] = []
    for anchors, name, options in [*_steps(text), ((), "", "")]:
        if name and name not in _registered:
            waiting.append("".join(f"{a}(" for a in anchors) + name + options + ")" * len(anchors))
        if name and name not in own:
            continue
        if waiting:
            _ox.run_passes(root, ",".join(waiting))
        ops = [root]
        for anchor in anchors[anchors[:1] == ("builtin.module",) :]:
            ops = _functions(ops, anchor)
        if name in _registered:
            function, per_function = _registered[name]
            keywords = _read_options(name, function, options)
            ops = [leaf for op in ops for leaf in _leaves(op)] if per_function else ops
            _run_python(root, ops, lambda op: function(op, **keywords), f"'{name}'")  # noqa: B023
        for _ in range(64 if name and name not in _registered else 0):
            if not any([apply_patterns(op, simplifiers) for op in ops]):  # noqa: C419
                break
            _ox.run_passes(root, waiting[-1])
        waiting.clear()


def lowered(module: Module) -> Module:
    """The module without the ops of Python's dialects, which is a copy if it had any.

    This comes before ox's cache is asked, so a change to a lowering never meets a stale entry.
    """
    original = module
    dialects = [d for d in reversed(module.context._dialects.values()) if d.ops and d.lowering]
    for round in range(65):
        found = ((d, op) for d in dialects for op in module.walk(*d.ops))
        dialect, op = next(found, (None, module))
        if not dialect:
            break
        if round == 64:
            raise op.error("is still there after its dialect has been lowered")
        module = module.clone() if module is original else module
        run_passes(module, dialect.lowering)
    return module
