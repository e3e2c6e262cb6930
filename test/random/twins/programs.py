"""Whole programs, and batches of them as one Rust file and one mir module.

Program N is a function `pN` from a u64 to a u64 hash. It depends only on N and the size.
"""

from dataclasses import dataclass
from random import Random

from . import datatypes as dt
from .datatypes import U64, Text
from .declarations import declare_types
from .expressions import expression
from .function import Module, Place, Signature, Value
from .hashing import MIX, MULTIPLIER
from .rustc import PRELUDE, fill_layouts
from .statements import Body, declare

DEFAULT_SIZE = 20
INPUTS = [0, 2**64 - 1, *(n * n * MULTIPLIER % 2**64 >> n % 3 * 16 for n in range(1, 31))]


def fill_body(f: Body) -> None:
    for _ in range(f.budget // 5 + 1):
        declare(f)
    known = list(f.variables)
    f.statements(f.budget)
    for variable in [*known[1:], *f.anchors]:
        f.observe(f.load(variable))
    f.leave()


def add_helper(module: Module, size: int) -> None:
    """A function of any types. Its caller's hash comes and goes through the first parameter."""
    name, rng = f"{module.name}_f{len(module.helpers)}", module.rng
    types = [module.any_type() for _ in range(rng.randint(1, 3))]
    result = next(t for t in iter(module.any_type, None) if not t.has_pointer)
    parameters = [Value(t, f"a{i}", f"%a{i}") for i, t in enumerate([dt.Pointer(U64), *types])]
    state = Place(U64, "(*a0)", "%a0")
    f = Body(module, state, size)
    f.variables += parameters[1:]

    def leave() -> None:
        f.assign(state, f.load(f.hash))
        f.give(expression(f, result))

    f.leave = leave
    fill_body(f)
    f.finish(name, parameters, result, "private " + rng.choice(["", "always_inline", "no_inline"]))
    module.helpers.append(Signature(name, types, result))


def fill_module(module: Module, size: int) -> None:
    for _ in range(module.rng.choice([0, 1, 1, 2]) if size >= 8 else 0):
        add_helper(module, size // 5)
    seed = Value(U64, "seed", "%seed")
    f = Body(module, seed, size)
    fill_body(f)
    f.finish(module.name, [seed], U64, "")


def rust_main(names: list[str]) -> str:
    table = ", ".join(f'("{name}", {name})' for name in names)
    return f"""fn main() {{
    let programs: [(&str, unsafe fn(u64) -> u64); {len(names)}] = [{table}];
    let inputs: [u64; {len(INPUTS)}] = {INPUTS};
    for (name, program) in programs {{
        print!("{{name}}");
        for input in inputs {{ print!(" {{}}", unsafe {{ program(input) }}); }}
        println!();
    }}
}}"""


def kernel(name: str) -> str:
    return f"""mir.kernel @{name}(%inputs: !mir.slice<ui64>, %results: !mir.slice<mut ui64>) {{
  %thread = nvvm.read.ptx.sreg.tid.x : ui32
  %block = nvvm.read.ptx.sreg.ctaid.x : ui32
  %at = mir.elem_addr checked %inputs[%thread] : !mir.ptr<ui64>
  %input = mir.load %at : ui64
  %width = mir.const {len(INPUTS)} : ui32
  %first = mir.mul %block, %width : ui32
  %index = mir.add %first, %thread : ui32
  %out = mir.elem_addr checked %results[%index] : !mir.ptr<mut ui64>"""


@dataclass
class Batch:
    names: list[str]
    rust: str
    ir: str

    def with_kernel(self) -> str:
        """The module with a kernel `programs`: block B runs program B, thread T on input T."""
        cases = ", ".join(f"{index}: ^{name}" for index, name in enumerate(self.names))
        lines = [self.ir, kernel("programs"), f"  mir.switch %block : ui32, ^none [{cases}]"]
        for name in self.names:
            lines += [f"^{name}:", f"  %{name} = mir.call @{name}(%input) : ui64"]
            lines += [f"  mir.store %{name}, %out", "  mir.return"]
        return "\n".join([*lines, "^none:", "  mir.trap", "}", ""])


def generate(seeds: range, size: int = DEFAULT_SIZE) -> Batch:
    modules = []
    for seed in seeds:
        rng = Random(seed)
        modules.append(Module(f"p{seed}", rng, declare_types(rng, f"P{seed}")))
    types = [dt.UNIT, dt.NEVER, *(t for module in modules for t in module.declared)]
    fill_layouts(types)
    for module in modules:
        fill_module(module, size)
    items = [Text(t.rust_definition(), f"{t.ir} = {t.ir_definition()}") for t in types]
    items += [MIX, *(item for module in modules for item in module.items)]
    names = [module.name for module in modules]
    rust = "\n".join([PRELUDE, *(item.rust for item in items), rust_main(names), ""])
    return Batch(names, rust, "\n".join([*(item.ir for item in items), ""]))
