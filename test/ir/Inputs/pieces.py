"""Large modules that tempt the parser to cut or remember wrongly. At any thread count, ox-opt must
give what it gives for the same text on a single line, which it can neither cut nor remember."""

import re
import subprocess
import sys
from pathlib import Path

COUNT = 6000


def function(n, indent="  ", inner="    ", extra=""):
    return f"""{indent}llvm.func @f{n}(%a: i32, %b: i32) -> i32 {{
{inner}%x = llvm.add %a, %b : i32 loc(#later{n % 3})
{inner}%y = llvm.add %x, %x : i32
{extra}{inner}llvm.return %y : i32
{indent}}}
"""


def module(make, wrap=True):
    body = "".join(make(n) for n in range(COUNT))
    aliases = "".join(f'#later{n} = loc("a.c":{n + 1}:1)\n' for n in range(3))
    return (f"module {{\n{body}}}\n" if wrap else body) + aliases


def among(special):
    return module(lambda n: special.get(n, "") + function(n))


# The same line twice, then again with more of the op on the next.
CONTINUED = """    %p = llvm.mlir.zero : !llvm.ptr
    llvm.store %a, %p : i32, !llvm.ptr
    llvm.store %b, %p : i32, !llvm.ptr
    llvm.store %a, %p : i32, !llvm.ptr
      loc("b.c":1:1)
    llvm.inline_asm has_side_effects "%a ^bb1", "r" %a : (i32) -> ()
    llvm.inline_asm has_side_effects "%b ^bb2", "r" %a : (i32) -> ()
"""
CASES = {
    "plain": module(function),
    "no module": module(lambda n: function(n, "", "  "), wrap=False),
    "no indent": module(lambda n: function(n, "", "")),
    "flat": module(lambda n: function(n, "  ", "  ")),
    "continued": module(lambda n: function(n, extra=CONTINUED)),
    "named types": among(
        {
            1000: '  mir.func @early(!mir.ptr<struct<"S">>)\n',
            3000: '  mir.func @defines(!mir.struct<"S", (si32)>)\n',
            5000: '  mir.func @holds(!mir.tuple<struct<"S">>)\n',
        }
    ),
    "values": among(
        {1000: "  %v = llvm.mlir.zero : i32\n", 5000: "  %w = llvm.add %v, %v : i32\n"}
    ),
    "many aliases": module(lambda n: function(n).replace(f"#later{n % 3}", f'"a.c":{n}:2')),
    "distinct": among(
        {n: f"  llvm.func @d{n}() attributes {{a = distinct[7]<>}}\n" for n in (10, 3000, 5000)}
    ),
}
FAULTS = {
    "'llvm.ad'": among({3000: "  llvm.ad\n", 5000: "  llvm.su\n"}),
    "redefinition of the value": among(dict.fromkeys((10, 5000), "  %v = llvm.mlir.zero : i32\n")),
    "'#never' is not defined": among({4000: "  llvm.func @g() loc(#never)\n"}),
    "is used here as i32": module(
        lambda n: function(n).replace("%b: i32", "%b: i64") if n == 4000 else function(n)
    ),
    "another body": among(
        {
            2000: '  mir.func @first(!mir.struct<"S", (f32)>)\n',
            2900: '  mir.func @defines(!mir.struct<"S", (si32)>)\n',
        }
    ),
}


def run(text, threads):
    path = Path(sys.argv[1])
    path.write_text(text)
    done = subprocess.run(
        ["ox-opt", f"--threads={threads}", path], capture_output=True, check=False
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


for name, text in CASES.items():
    wanted = run(re.sub(r"\s+", " ", text), 1)
    assert wanted[0] == 0, (name, wanted[2][:500])
    for threads in (1, 2, 7):
        assert run(text, threads) == wanted, (name, threads)
for message, text in FAULTS.items():
    wanted = run(text, 1)
    assert wanted[0] == 1 and wanted[2].count("error:") == 1, (message, wanted[2])
    assert message in wanted[2], (message, wanted[2])
    for threads in (2, 7):
        assert run(text, threads) == wanted, (message, threads)
