"""Build, transform, compile and launch GPU kernels with ox.

The classes of the IR are loaded at once. Everything else, and each module of `oxir.dialects`, is
loaded when it is first used.
"""

from __future__ import annotations

from . import _ox
from ._attributes import Attribute as Attribute
from ._attributes import Type as Type
from ._attributes import convert_attribute
from ._blocks import Block as Block
from ._blocks import InsertionPoint as InsertionPoint
from ._blocks import Region as Region
from ._context import Context as Context
from ._context import Diagnostic as Diagnostic
from ._context import DiagnosticWarning as DiagnosticWarning
from ._context import Error as Error
from ._context import Location as Location
from ._context import current_context as current_context
from ._context import report
from ._ir import Module as Module
from ._ir import Operation as Operation
from ._ir import Value as Value
from ._ir import create as create
from ._ir import import_llvm as import_llvm
from ._ir import import_ptx as import_ptx
from ._ir import parse as parse
from ._ir import parse_file as parse_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._arrays import unchecked as unchecked
    from ._compile import CompileOptions as CompileOptions
    from ._compile import compile as compile
    from ._compile import doctor as doctor
    from ._define import Dialect as Dialect
    from ._define import DialectAttribute as DialectAttribute
    from ._define import DialectType as DialectType
    from ._define import Op as Op
    from ._define import Trait as Trait
    from ._fields import attribute as attribute
    from ._fields import operand as operand
    from ._fields import operands as operands
    from ._fields import parameter as parameter
    from ._fields import region as region
    from ._fields import result as result
    from ._fields import results as results
    from ._fields import successor as successor
    from ._notebook import explore as explore
    from ._passes import register_pass as register_pass
    from ._rewrite import Conversion as Conversion
    from ._rewrite import Pattern as Pattern
    from ._rewrite import apply_patterns as apply_patterns
    from ._rewrite import pattern as pattern
    from ._runtime import Array as Array
    from ._runtime import Device as Device
    from ._runtime import Kernel as Kernel
    from ._runtime import Program as Program
    from ._runtime import device as device
    from ._runtime import gpu_count as gpu_count
    from ._runtime import load as load

_LAZY = {
    "_arrays": "unchecked",
    "_compile": "CompileOptions compile doctor",
    "_define": "Dialect DialectAttribute DialectType Op Trait",
    "_fields": "attribute operand operands parameter region result results successor",
    "_notebook": "explore",
    "_passes": "register_pass",
    "_rewrite": "Conversion Pattern apply_patterns pattern",
    "_runtime": "Array Device Kernel Program device gpu_count load",
}

__version__: str = _ox.version

_ox.connect_ir(
    *(Operation, Module, Value, Block, Region, Type, Attribute, Location),
    *(report, convert_attribute, __path__[0] + "/"),
)

i1, i8, i16, i32, i64 = (Type(f"i{width}") for width in (1, 8, 16, 32, 64))
si8, si16, si32, si64 = (Type(f"si{width}") for width in (8, 16, 32, 64))
ui8, ui16, ui32, ui64 = (Type(f"ui{width}") for width in (8, 16, 32, 64))
f16, bf16, f32, f64, index = (Type(name) for name in ("f16", "bf16", "f32", "f64", "index"))

if not TYPE_CHECKING:
    __all__ = [name for name in globals() if name[0] != "_"] + " ".join(_LAZY.values()).split()
    for _name in ("TYPE_CHECKING", "annotations", "compile", "convert_attribute", "report"):
        __all__.remove(_name)

    def __getattr__(name):
        for module, names in _LAZY.items():
            if name in names.split():
                value = getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
                globals()[name] = value
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "compile"]
