"""generate.py PACKAGE: writes what follows from ox's tables into a built package.

That is `_ops/DIALECT.py` with a builder for each op, its type stub, and the stub of the extension.
`dialects/DIALECT.py` offers the builders, and is written here unless the sources have one.
"""

import importlib
import keyword
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

package = Path(sys.argv[1])
sys.path.insert(0, str(package.parent))
ox = importlib.import_module("oxir._ox")
context = importlib.import_module("oxir").current_context()
enum_cases = importlib.import_module("oxir._attributes").enum_cases

OPERAND, RESULT, ATTRIBUTE, SUCCESSOR, REGION = range(5)
NOTICE = "# Generated from ox's tables.\n"
# What a builder takes for each OxAttrForm, besides an attribute.
FORMS = [
    "object",
    "bool",
    "bool",
    "int",
    "float",
    "str",
    "str|_Operation",
    "_TypeLike|_Iterable[_TypeLike]",
    "str",
]
FORMS.append("_Iterable[int]")
# Ops have names such as `abs`, `int` and `type`, so a stub's own names must be apart from them.
STUB_START = """import builtins as _b
from collections.abc import Iterable as _Iterable
from typing import Literal as _Literal

from .._attributes import Attribute as _Attribute
from .._attributes import TypeLike as _TypeLike
from .._context import Location as _Location
from .._ir import Operand as _Operand
from .._ir import Operands as _Operands
from .._ir import Operation as _Operation
from .._ir import Successor as _Successor
from .._ir import Value as _Value
"""


def annotation(role: int, variadic: bool, form: int, enumeration: str | None) -> str:
    if role == ATTRIBUTE and enumeration:
        cases = enum_cases(context, enumeration)
        is_set = ox.enum_is_set(context, enumeration.partition(".")[0], enumeration)
        return "_b.str | _Attribute" if is_set else f"_Literal{list(cases)} | _Attribute"
    if role == ATTRIBUTE:
        return (
            re.sub(r"(?<!\w)(?=[a-z]+\b)", "_b.", FORMS[form]).replace("|", " | ") + " | _Attribute"
        )
    if role == OPERAND:
        return "_Operands" if variadic else "_Operand"
    one = {RESULT: "_TypeLike", SUCCESSOR: "_Successor", REGION: "_b.int"}[role]
    return f"{one} | _Iterable[{one}]" if variadic and role != REGION else one


def builder(name: str) -> tuple[str, str, str]:
    """The builder's name, the line that makes it, and its stub."""
    summary, example, items, positional, gives_value = ox.describe_op(context, name)
    own = name.partition(".")[2].replace(".", "_")
    own += "_" * keyword.iskeyword(own)
    plain, typed, notes = [], [], []
    for item in sorted((item for item in items if item[7]), key=lambda item: item[8]):
        _, role, _, variadic, form, enumeration, constraint, parameter, _, required = item
        wanted = annotation(role, variadic, form, enumeration)
        plain.append(parameter + ("" if required else "=None"))
        typed.append(f"{parameter}: {wanted}" + ("" if required else " | None = None"))
        if role == REGION:
            constraint = "how many regions of this name it gets"
        elif role == SUCCESSOR:
            constraint = "a block, or block(x, y)"
        elif enumeration:
            constraint = "one of " + ", ".join(enum_cases(context, enumeration))
        elif constraint == "anything" and role != ATTRIBUTE:
            constraint = "a type" if role == RESULT else "a value"
        many = "any number, each " * (variadic and role != REGION)
        notes.append(
            textwrap.fill(f"{parameter}: {many}{constraint}", 96, subsequent_indent="    ")
        )
    taken = {item[7] for item in items}
    for extra, wanted in (("attributes", "_b.dict[_b.str, _b.object]"), ("loc", "_Location")):
        extra += "_" * (extra in taken)
        plain.append(f"{extra}=None")
        typed.append(f"{extra}: {wanted} | None = None")
    plain.insert(positional, "*")
    typed.insert(positional, "*")
    parts = (f"`{name}`: {summary or ''}", "\n".join(notes), textwrap.indent(example or "", "    "))
    doc = "\n\n".join(filter(None, parts))
    signature = f"{own}($module, {', '.join(plain)})\n--\n\n{doc}"
    result = "_Value" if gives_value else "_Operation"
    return (
        own,
        f"{own} = _builder(_home, {name!r}, {own!r}, {signature!r})\n",
        f"def {own}({', '.join(typed)}) -> {result}:\n    {doc!r}\n",
    )


def write_dialect(dialect: str, summary: str | None) -> None:
    names: list[str] = []
    while name := ox.dialect_op(context, dialect, len(names)):
        names.append(name)
    if not names:
        return
    builders = [builder(name) for name in names]
    public = package / "dialects" / f"{dialect}.py"
    written = Path(__file__).parent / "oxir" / "dialects" / public.name
    overridden = re.findall(r"^def (\w+)", written.read_text(), re.M) if written.exists() else []
    exported = f"__all__ = {[own for own, _, _ in builders if own not in overridden]}\n"
    start = f"from .._ox import make_builder as _builder\n_home = 'oxir.dialects.{dialect}'\n"
    code = NOTICE + start + exported + "".join(line for _, line, _ in builders)
    (package / "_ops" / public.name).write_text(code)
    stub = NOTICE + STUB_START + exported + "".join(stub for _, _, stub in builders)
    (package / "_ops" / f"{dialect}.pyi").write_text(stub)
    if not written.exists():
        doc = f"The builders of `{dialect}`. {summary or ''}"
        public.write_text(f"{NOTICE}{doc!r}\nfrom .._ops.{dialect} import *\n")


# By the letters of native/calls.c.
TAKES = {"o": "Operation", "v": "Value | Operation", "b": "Block", "r": "Region", "l": "Location"}
TAKES |= {"a": "Handle", "y": "Type | str", "c": "Context", "i": "int", "q": "int", "?": "bool"}
TAKES |= {"s": "str", "x": "bytes", "@": "object"} | dict.fromkeys("dpkm#", "Handle")
GIVES = TAKES | {"v": "Value", "y": "Type", "u": "int", "f": "float", "+": "None", "": "None"}
GIVES |= dict.fromkeys("an@", "Any")
EXTENSION_START = """from collections.abc import Iterable, Sequence
from typing import Any

from . import _context
from ._attributes import Type
from ._blocks import Block, Region
from ._context import Location
from ._ir import Operation, Value

version: str

class Context: ...
class Handle:
    @property
    def context(self) -> _context.Context: ...
class Launcher:
    def __getitem__(self, shape: tuple[object, ...]) -> Launcher: ...
    def __call__(
        self, *arguments: object, grid: int | Sequence[int] = ..., block: int | Sequence[int] = ...,
        shared: int = ..., stream: object = ..., check: bool = ...,
        cluster: int | Sequence[int] | None = ..., cooperative: bool = ..., specialise: bool = ...
    ) -> None: ...
"""


def spell(letter: str, table: dict[str, str]) -> str:
    return table[letter.lower()] + " | None" * (letter.isupper() and letter != "C")


def extension_stub(name: str, function: Any) -> str:
    if not function.__doc__:
        return f"def {name}(*args: object) -> Any: ...\n"
    takes, gives = function.__doc__.split(":")
    wanted = [
        f"Iterable[{spell(letter, TAKES)}]" if many else spell(letter, TAKES)
        for many, letter in re.findall(r"(\*?)([^!&>*])", takes)
    ]
    parameters = ", ".join(f"a{i}: {type}" for i, type in enumerate(wanted))
    return f"def {name}({parameters}, /) -> {'Any' if gives == 'A' else spell(gives, GIVES)}: ...\n"


(package / "_ops").mkdir(exist_ok=True)
(package / "_ops" / "__init__.py").write_text(NOTICE)
for index, dialect in enumerate(context.dialects):
    write_dialect(dialect, ox.dialect_summary(context, index))
functions = {name: value for name, value in vars(ox).items() if type(value) is type(len)}
stubs = "".join(extension_stub(name, function) for name, function in functions.items())
(package / "_ox.pyi").write_text(NOTICE + EXTENSION_START + stubs)
