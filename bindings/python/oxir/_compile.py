"""Compiling a module to PTX, a cubin or another format."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from . import _ox
from ._context import Context, current_context
from ._ir import Module

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]

# In the order of OxFormat, OxBackend and OxCompileFlag. A flag is set where it is not as usual.
_FORMATS = ("ptx", "cubin", "llvmir", "optimized-llvmir", "nvvmir", "ltoir", "sass")
_BACKENDS = ("auto", "llvm", "nvvm", "direct")
_FLAGS = {
    "fmad": True,
    "ftz": False,
    "prec_div": True,
    "prec_sqrt": True,
    "line_info": False,
    "debug": False,
    "": False,
    "kernels_only": False,
    "relocatable": False,
    "report_checks": False,
    "bare_pointers": False,
    "check_indices": False,
}


class CompileOptions(TypedDict, total=False):
    """The keywords of `compile` and `load`. They mean what ox-translate's flags do."""

    arch: str | None
    backend: Literal["auto", "llvm", "nvvm", "direct"]
    opt_level: int
    ptx_version: str
    link: Iterable[Module | Path | bytes]
    cache: bool | Path
    cuda_path: Path
    llvm_path: Path
    fmad: bool
    ftz: bool
    prec_div: bool
    prec_sqrt: bool
    line_info: bool
    debug: bool
    kernels_only: bool
    relocatable: bool
    report_checks: bool
    bare_pointers: bool
    check_indices: bool


def prepared(module: Module) -> Module:
    """The module, verified, and with Python's dialects lowered."""
    if not isinstance(module, Module):
        raise TypeError(f"expected a Module, not {type(module)}")
    module.verify()
    if not module.context._dialects:
        return module
    from ._passes import lowered

    return lowered(module)


def _position(what: str, value: object, choices: tuple[object, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def _link(index: int, source: Module | Path | bytes) -> tuple[str, bytes | None]:
    if isinstance(source, Module):
        return f"<link {index}>", prepared(source).text(locations=True).encode()
    return (f"<link {index}>", source) if isinstance(source, bytes) else (os.fspath(source), None)


def pack_options(context: Context, to: str, options: CompileOptions) -> tuple[Any, ...]:
    """The options as the extension takes them."""
    if unknown := options.keys() - CompileOptions.__annotations__.keys():
        known = ", ".join(CompileOptions.__annotations__)
        raise TypeError(f"there is no option '{min(unknown)}'; there are: {known}")
    cache: Any = options.get("cache", True)
    # The cache's key holds a type's text, but not the Python code that says how it is stored.
    if any(dialect._stores for dialect in context._dialects.values()):
        cache = False
    cache = _ox.default_cache(context) if cache is True else cache
    for name in ("arch", "ptx_version"):
        if not isinstance(options.get(name) or "", str):
            raise TypeError(f'{name} must be a string, as in arch="sm_90", ptx_version="8.3"')
    major, _, minor = (options.get("ptx_version") or "0.0").partition(".")
    if not (major.isdecimal() and minor.isdecimal() and len(major) < 3 and len(minor) == 1):
        raise ValueError(f'ptx_version must look like "8.3", not {options["ptx_version"]!r}')
    links = options.get("link", ())
    if isinstance(links, (str, bytes, Module, os.PathLike)):
        links = [links]
    flags = enumerate(_FLAGS.items())
    return (
        _position("the format", to, _FORMATS),
        _position("backend", options.get("backend", "auto"), _BACKENDS),
        _position("opt_level", options.get("opt_level"), (None, 0, 1, 2, 3)),
        10 * int(major) + int(minor),
        sum((bool(options.get(name, usual)) != usual) << bit for bit, (name, usual) in flags),
        options.get("arch"),
        *(
            os.fspath(path) if path else None
            for path in (options.get("cuda_path"), options.get("llvm_path"), cache)
        ),
        tuple(_link(index, source) for index, source in enumerate(links)),
    )


@overload
def compile(
    module: Module, to: Literal["cubin", "ltoir"], **options: Unpack[CompileOptions]
) -> bytes: ...
@overload
def compile(
    module: Module,
    to: Literal["ptx", "llvmir", "optimized-llvmir", "nvvmir", "sass"] = "ptx",
    **options: Unpack[CompileOptions],
) -> str: ...
def compile(module: Module, to: str = "ptx", **options: Unpack[CompileOptions]) -> str | bytes:
    """Compiles a module, which stays as it is. Results are kept in ox's cache unless `cache=False`.

    PTX needs nothing but this package. A cubin, LTOIR and maths functions need `oxir[cuda]` or
    the CUDA toolkit.
    """
    code = _ox.compile(prepared(module), pack_options(module.context, to, options))
    return code if to in ("cubin", "ltoir") else code.decode(errors="surrogateescape")


def doctor() -> str:
    """A report of the parts of LLVM and CUDA that ox finds, and of how to get the others."""
    return _ox.report_toolchain(current_context())
