"""Contexts, locations and errors, and what each thread's `with` blocks have made current."""

from __future__ import annotations

import os
import sys

from . import _ox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from typing_extensions import Self

    from ._attributes import Attribute
    from ._define import Dialect, Op

# The extension keeps a stack of each for every thread.
CONTEXT, POINT, PLACE, DEFAULT = range(4)


class Diagnostic:
    """An error, warning, note or remark. `file` is empty if it has no place."""

    def __init__(
        self, severity: str, file: str, line: int, column: int, message: str, text: str = ""
    ) -> None:
        self.severity, self.message = severity, message
        self.file, self.line, self.column = file, line, column
        place = f"{file}:{line}:{column}: " if file else ""
        self._text = text.rstrip("\n") or f"{place}{severity}: {message}"
        if file and self._text.count("\n") == message.count("\n"):
            self._text += _quote(file, line)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Diagnostic {self._text.splitlines()[0]}>"


def _quote(file: str, line: int) -> str:
    """A line of Python. A location may name any file, so only such as Python has run are read."""
    import linecache

    if not file.endswith(".py") and file not in linecache.cache:
        return ""
    text = linecache.getline(file, line).strip()
    return f"\n    {text}" if text else ""


class Error(Exception):
    """A failure that ox has reported. Its text is that of all its `diagnostics`."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class DiagnosticWarning(UserWarning):
    """A warning or a remark from work that has succeeded."""


Error.__module__ = DiagnosticWarning.__module__ = "oxir"


def report(notes: list[tuple[int, str, int, int, str, str]], failed: bool) -> Error | None:
    """Ends a call that has failed or has something to say. The extension raises what it gives."""
    severities = ("error", "warning", "note", "remark")
    if printed := "".join(note[4] for note in notes if note[0] == len(severities)):
        print(printed, end="")
    diagnostics = [Diagnostic(severities[n[0]], *n[1:]) for n in notes if n[0] < len(severities)]
    if failed:
        return Error(diagnostics or [Diagnostic("error", "", 0, 0, "ox could not do this")])
    if diagnostics:
        import warnings

        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn("\n".join(map(str, diagnostics)), DiagnosticWarning, stacklevel=level)
    return None


class Context(_ox.Context):
    """Owns IR, types and devices, and lives as long as any of them.

    Outside `with context:` a default one serves. Threads take turns at a context, so those that
    are to compile or run at the same time need one each. `threads` limits ox's own threads, of
    which there is one for each core by default.
    """

    def __init__(self, *, allow_unregistered: bool = False, threads: int = 0) -> None:
        _ox.context_allow_unregistered(self, allow_unregistered)
        if not 0 <= threads <= 64:
            raise ValueError("a context has at most 64 threads")
        if threads:
            _ox.set_threads(self, threads)
        self._dialects: dict[str, Dialect] = {}
        self._classes: dict[str, Any] = {}
        self._descriptions: dict[str, Any] = {}
        self._plugins: list[str] = []
        self._devices: Any = None

    def __enter__(self) -> Self:
        _ox.enter_scope(CONTEXT, self)
        _ox.enter_scope(POINT, None)
        return self

    def __exit__(self, *exception: object) -> None:
        _ox.leave_scope(CONTEXT)
        _ox.leave_scope(POINT)

    @property
    def dialects(self) -> list[str]:
        """The names of the dialects that it knows, in the order of their registration."""
        names: list[str] = []
        while name := _ox.dialect_name(self, len(names)):
            names.append(name)
        return names

    def register(self, dialect: Dialect) -> None:
        """Adds a dialect that was defined while another context was current."""
        dialect._register(self)

    def load_plugin(self, path: str | os.PathLike[str]) -> None:
        """Adds the dialects and passes of a plug-in that is written in C."""
        _ox.load_plugin(self, os.path.abspath(path))
        self._plugins.append(os.path.abspath(path))

    def _describe(self, name: str) -> Any:
        if name not in self._descriptions:
            self._descriptions[name] = _ox.describe_op(self, name)
        return self._descriptions[name]

    # The extension calls these three for the hooks of dialects that are defined in Python.

    def _check_op(self, op: Op, unused: object) -> None:
        with self:
            op.check()

    def _fold_op(self, op: Op, constants: list[Attribute | None]) -> object:
        with self:
            return op._fold(constants)

    def _start_type(self, name: str, parameters: list[Attribute | None]) -> object:
        with self:
            return self._classes[name]._start(parameters)


def current_context() -> Context:
    """The context of the innermost `with` block of this thread, or else the default one."""
    context: Context = _ox.read_scope(CONTEXT)
    return context


default_context = Context()
_ox.enter_scope(DEFAULT, default_context)


class Location(_ox.Handle):
    """A place in a source. Inside `with location:`, new ops get it instead of the Python line."""

    __slots__ = ()

    def __new__(cls, file: str, line: int, column: int = 1) -> Location:
        if not (0 <= line < 2**32 and 0 <= column < 2**32):
            raise ValueError("a line or a column is out of range")
        return _ox.loc_file(current_context(), file, line, column)

    @staticmethod
    def current() -> Location:
        """The location that an op would get here."""
        return _ox.caller_location(current_context())

    def named(self, name: str) -> Location:
        """This place with a name attached."""
        return _ox.loc_named(self.context, name, self)

    def called_from(self, caller: Location) -> Location:
        """This place, in a function that was inlined at `caller`."""
        return _ox.loc_call_site(self.context, self, caller)

    def fused(self, *others: Location) -> Location:
        """This place and others at once."""
        return _ox.loc_fused(self.context, (self, *others), None)

    def _position(self) -> tuple[str, int, int]:
        return _ox.position(self) or ("", 0, 0)

    @property
    def file(self) -> str:
        """The file's name, which is empty if the place is unknown."""
        return self._position()[0]

    @property
    def line(self) -> int:
        return self._position()[1]

    @property
    def column(self) -> int:
        return self._position()[2]

    def error(self, message: str) -> Error:
        """An exception that points here, for the caller to raise."""
        return Error([Diagnostic("error", *self._position(), message)])

    def __enter__(self) -> Self:
        _ox.enter_scope(PLACE, self)
        return self

    def __exit__(self, *exception: object) -> None:
        _ox.leave_scope(PLACE)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Location) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(self._position())

    def __str__(self) -> str:
        return "{}:{}:{}".format(*self._position()) if self.file else "unknown"

    def __repr__(self) -> str:
        return _ox.buffer_attr(_ox.loc_attr(self.context, self))
