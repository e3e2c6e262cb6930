#!/usr/bin/env python3
"""Runs mir programs that check their own values: checks.py FILE.checks...

A .checks file is mir text with two additions, which keep each check to one line:

    `5 : ui32`, `!T = [1, 2]`   an operand that is this constant
    OP => 5                     the op's result is 5, bit for bit; `=> 5 : si8` gives the type if
                                it is not the op's last, and `=> 5, true` checks two results
    OP ~> 0.5                   the same within a few units in the last place
    %x => 5 : ui32              a value's check

Each function named @test_* is called once. The GPU suite runs the same programs as kernels.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

TOLERANCE = {"f16": "2.0e-3", "bf16": "1.6e-2", "f32": "1.0e-6", "f64": "1.0e-14"}
OPTIMISED = "--inline --sroa --mem2reg --canonicalize --sccp --cse --licm --dce"
# Whether constants are hidden from optimisers, the passes, and clang's level.
WAYS = [(True, "", "-O0"), (True, "--mem2reg", "-O2"), (False, OPTIMISED, "-O0")]
# What the host lacks: libdevice, and in older C runtimes the rounding to bf16.
SUPPORT = """
#include <math.h>
#define AS(type, name, g) type name(type x) { return g(x); }
#define ONE(g) AS(double, __nv_##g, g) AS(float, __nv_##g##f, g)
static double rsqrt(double x) { return 1 / sqrt(x); }
ONE(rsqrt) ONE(cbrt) ONE(asinh) ONE(acosh) ONE(atanh) ONE(expm1) ONE(log1p) ONE(erf) ONE(erfc)
double __nv_hypot(double x, double y) { return hypot(x, y); }
float __nv_hypotf(float x, float y) { return hypotf(x, y); }
__bf16 __truncsfbf2(float x) {
  unsigned bits = __builtin_bit_cast(unsigned, x);
  bits = x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return __builtin_bit_cast(__bf16, (unsigned short)(bits >> 16));
}
"""


@dataclass
class Program:
    """The expansion of one file. `checks` has the source line of each byte of @passed."""

    hidden: bool
    lines: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)

    def emit(self, text: str) -> str:
        name = f"%_{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def constant(self, text: str) -> str:
        value = self.emit(f"mir.const {text}")
        if not self.hidden:
            return value
        is_bool = text in ("true", "false")
        kind = "i1" if is_bool else text.rsplit(" = ", 1)[0].rsplit(" : ", 1)[-1]
        slot = self.emit(f"mir.alloca : !mir.ptr<mut {kind}>")
        self.lines.append(f"  mir.store volatile {value}, {slot}")
        return self.emit(f"mir.load volatile {slot} : {kind}")

    def agrees(self, value: str, wanted: str, kind: str, exact: bool) -> str:
        if wanted == "nan":
            return self.emit(f"mir.cmp ne {value}, {value} : {kind}")
        other = self.emit(f"mir.const {kind} = {wanted}")
        if not exact:
            one, limit = (self.emit(f"mir.const {n} : {kind}") for n in ("1.0", TOLERANCE[kind]))
            ratio = self.emit(f"mir.div {value}, {other} : {kind}")
            error = self.emit(f"mir.sub {ratio}, {one} : {kind}")
            return self.emit(
                f"mir.cmp le {self.emit(f'mir.abs {error} : {kind}')}, {limit} : {kind}"
            )
        if kind in TOLERANCE:
            kind = "ui" + kind[-2:]
            value, other = (self.emit(f"mir.transmute {v} : {kind}") for v in (value, other))
        return self.emit(f"mir.cmp eq {value}, {other} : {kind}")

    def check(self, op: str, expectation: str, exact: bool, source: str) -> None:
        values, _, kind = expectation.partition(" : ")
        wanted = values.split(", ")
        names = [f"%_{len(self.lines)}_{i}" for i in range(len(wanted))]
        if op.startswith("%"):
            names = [op]
        else:
            self.lines.append(f"  {', '.join(names)} = {op}")
        for name, each in zip(names, wanted, strict=True):
            own = "i1" if each in ("true", "false") else kind or op.rsplit(" : ", 1)[1]
            ok = self.agrees(name, each, own, exact)
            table = self.emit("mir.addr_of @passed : !mir.ptr<mut !Passed>")
            place = self.emit(f"mir.field_addr {table}[{len(self.checks)}] : !mir.ptr<mut i1>")
            self.lines.append(f"  mir.store {ok}, {place}")
            self.checks.append(source)


def expand(path: Path, *, hidden: bool = True, kernel: bool = False) -> tuple[str, list[str]]:
    """The module, with a @main that prints each check's outcome or a @run that stores them."""
    program, source = Program(hidden), path.read_text()
    for number, line in enumerate(source.splitlines(), 1):
        text = re.sub("`(.*?)`", lambda m: program.constant(m[1]), line.split("//")[0])
        if match := re.fullmatch(r"\s*(.*) ([=~])> (.*?)\s*", text):
            program.check(match[1], match[3], match[2] == "=", f"{path}:{number}: {line.strip()}")
        else:
            program.lines.append(text)
    count = len(program.checks)
    calls = "".join(f"  mir.call @{name}()\n" for name in re.findall(r"@(test_\w+)\(", source))
    calls += "  %table = mir.addr_of @passed : !mir.ptr<mut !Passed>\n"
    if kernel:
        entry = f"""mir.kernel @run(%out: !mir.ptr<mut !Passed>) {{
{calls}  %one = mir.const 1 : ui32
  mir.memcpy %out, %table, %one
  mir.return
}}"""
    else:
        entry = f"""mir.func @write(si32, !mir.ptr<mut !Passed>, ui64) -> si64
mir.func @main() -> si32 {{
{calls}  %one = mir.const 1 : si32
  %size = mir.const {count} : ui64
  %written = mir.call @write(%one, %table, %size) : si64
  %zero = mir.const 0 : si32
  mir.return %zero
}}"""
    head = f"!Passed = !mir.array<{count} x i1>\nmir.global private mut @passed : !Passed = zero"
    return "\n".join([head, *program.lines, entry, ""]), program.checks


def run(command: str, data: bytes = b"") -> bytes:
    done = subprocess.run(command.split(), input=data, capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"`{command}` ended with {done.returncode}:\n{done.stderr.decode()[:4000]}")
    return done.stdout


def failures(path: Path, folder: str) -> list[str]:
    found = []
    for hidden, passes, level in WAYS:
        text, checks = expand(path, hidden=hidden)
        printed = run("ox-opt", text.encode())
        if run("ox-opt", run("ox-opt --print-generic", printed)) != printed:
            found.append(f"{path}: the text changes on its way through the generic form")
        lowered = run(f"ox-opt {passes} --lower-to-llvm", printed)
        run("mlir-opt-22", lowered)
        module = run("ox-translate --to-llvmir", lowered)
        run(f"clang-22 -w {level} {folder}/support.o -x ir - -lm -o {folder}/test", module)
        outcomes = run(f"{folder}/test")
        for check, outcome in zip(checks, outcomes, strict=True):
            if outcome != 1:
                found.append(f"{check}    [{passes or 'no passes'}, {level}]")
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(f"clang-22 -c -x c - -o {folder}/support.o", SUPPORT.encode())
        found = [line for name in sys.argv[1:] for line in failures(Path(name), folder)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
