"""misuse.py BUILD: writes the cases of misuse.c, from every function that the headers declare.

Each case gives one function a NULL for one pointer, or an option struct with a wrong size, and
good values for the rest.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

roots = [Path(sys.argv[1]) / folder for folder in ("include", "generated")]
headers = sorted(h for root in roots for h in (root / "ox").resolve().rglob("*.h"))
headers = [h for h in headers if h.parent.name != "tools"]
command = ["clang-22", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "/dev/null"]
command += [f"-I{root}" for root in roots] + [f"-include{header}" for header in headers]
unit = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

CALLBACKS = "OxAllocator OxAnalysis OxPattern OxConversionRule OxTypeRule OxDiagnosticHandler"
CALLBACKS += " OxPassObserver OxPartsRule OxEraseWatcher"
SIZED = re.compile(r"const (Ox\w+Options|OxDialectDef|OxPassDef) \*$")


def good(name, kind):
    """A value that is right for the parameter, or at least points at something of its type."""
    bare = kind.removeprefix("const ")
    if "(" in kind or kind in CALLBACKS.split():
        return f"({kind})(void (*)(void))nothing"
    if kind == "const char *":
        return {"path": '"/dev/null"', "part": '"LLVM"'}.get(name, '"llvm.add"')
    if "*" not in kind:
        return "0" if kind == "OxLoc" else "1"
    if re.fullmatch(r"Ox\w+ \*const \*", bare):
        return f"&good_{bare.split()[0]}"
    if re.fullmatch(r"Ox\w+ \*", bare):
        return f"good_{bare[:-2]}"
    return f"({kind})zeros"


for function in unit["inner"]:
    if function["kind"] != "FunctionDecl" or not function["name"].startswith("ox_"):
        continue
    params = [p for p in function.get("inner", []) if p["kind"] == "ParmVarDecl"]
    params = [(p["name"], p["type"]["qualType"]) for p in params]
    for i, (name, kind) in enumerate(params):
        args = [good(*param) for param in params]
        call = function["name"] + "(" + ", ".join(args[:i] + ["{}"] + args[i + 1 :]) + ")"
        if "*" in kind or kind in CALLBACKS.split():
            print(f"SURVIVES({call.format('NULL')});")
        for size in ("0", "4", "sizeof(big)") if SIZED.match(kind) and name != "dialect" else ():
            print(f"REFUSES({call.format(f'sized({args[i]}, {size})')});")
