"""interface.py BUILD: lists what a compiled program relies on, one fact to a line.

Functions come with their types, constants with their values, and fields with their positions.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def value_of(node: dict[str, Any]) -> int | None:
    if node.get("kind") == "ConstantExpr":
        return int(node["value"])
    return value_of(node["inner"][0]) if "inner" in node else None


def facts(declaration: dict[str, Any]) -> Iterator[str]:
    name, kind = declaration.get("name", ""), declaration["kind"]
    parts = [part for part in declaration.get("inner", []) if "name" in part]
    if kind in ("FunctionDecl", "TypedefDecl") and "(" in declaration["type"]["qualType"]:
        yield f"{name}: {declaration['type']['qualType']}"
    elif kind == "RecordDecl":
        for i, field in enumerate(parts):
            yield f"{name} {i} {field['name']}: {field['type']['qualType']}"
    elif kind == "EnumDecl":
        value = -1
        for constant in parts:
            given = value_of(constant)
            value = value + 1 if given is None else given
            yield f"{constant['name']} = {value}"


roots = [Path(sys.argv[1]) / folder for folder in ("include", "generated")]
headers = [header for root in roots for header in (root / "ox").resolve().rglob("*.h")]
command = ["clang-22", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "/dev/null"]
command += [f"-I{root}" for root in roots] + [f"-include{header}" for header in headers]
unit = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
lines = {line for each in unit["inner"] for line in facts(each) if line.lower().startswith("ox")}
print(*sorted(lines), sep="\n")
