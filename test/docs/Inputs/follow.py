"""follow.py PAGE ROOT: does what a page of the manual says, in the current folder.

A fenced block after `<!-- file: NAME -->` is added to that file, and one after `<!-- from: PATH -->`
must stand in that file under ROOT. In a `console` block each `$ ` line is run, and the lines after
it must be among its output, in order. A command that is shown to print an error must fail.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(?:^<!-- (\w+): (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run(command: str, shown: list[str]) -> None:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    printed = iter(line.strip() for line in done.stdout.splitlines())
    status = int(any("error:" in line for line in shown))
    if done.returncode != status or not all(line.strip() in printed for line in shown):
        sys.exit(f"$ {command}\nended with status {done.returncode} and printed:\n{done.stdout}")


page, root = map(Path, sys.argv[1:])
commands = 0
for verb, name, language, text in BLOCK.findall(page.read_text()):
    if verb == "file":
        with open(name, "a") as file:
            file.write(text)
    elif verb == "from" and " ".join(text.split()) not in " ".join(
        (root / name).read_text().split()
    ):
        sys.exit(f"{name} does not hold:\n{text}")
    elif language == "console":
        for part in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *lines = part.splitlines()
            run(command, [line for line in lines if line.strip() != "..."])
            commands += 1
if not commands:
    sys.exit(f"{page} has no commands")
