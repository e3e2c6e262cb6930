#!/usr/bin/env python3
"""Checks that LLVM reads the same module from ox's export of a file as from MLIR's.

Names of local values, the order of lines and the numbers of nodes may differ, so each line is
compared with its attribute groups and, to some depth, its metadata written in place.
"""

import functools
import hashlib
import re
import subprocess
import sys
from collections import Counter

IGNORED = (";", "source_filename", "target datalayout", "attributes #", "!llvm.module.flags")


def run(*command: str, stdin: bytes | None = None) -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def lines_of(ir: bytes) -> Counter[str]:
    text = run("opt-22", "-S", stdin=ir).decode()
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.MULTILINE))
    nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))

    @functools.cache
    def expand(line: str, depth: int) -> str:
        line = re.sub(r"!\d+", lambda m: expand(nodes[m[0]], depth - 1) if depth else "!", line)
        if depth < 2 and len(line) > 200:
            return hashlib.sha256(line.encode()).hexdigest()[:8]
        return line

    result: Counter[str] = Counter()
    for line in text.splitlines():
        if not line or line.startswith(IGNORED) or re.match(r"!\d+ =|[\w.]+:", line):
            continue
        plain = re.sub(r"%b?\d+(\.\d+)?\b", "%_", line)
        plain = re.sub(r"#\d+\b", lambda m: groups.get(m[0], m[0]), plain)
        if " = phi " in plain:
            head, *incoming = re.split(r",? \[ ", plain)
            plain = " [ ".join([head, *sorted(incoming)])
        result[expand(plain, 5)] += 1
    return result


def main() -> None:
    ours = lines_of(run("ox-translate", "--to-llvmir", sys.argv[1]))
    theirs = lines_of(run("mlir-translate-22", "--mlir-to-llvmir", sys.argv[1]))
    for name, lines in ("ox  ", ours - theirs), ("MLIR", theirs - ours):
        for line in sorted(lines):
            print(f"only {name}: {line}")
    sys.exit(ours != theirs)


if __name__ == "__main__":
    main()
