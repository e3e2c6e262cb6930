"""follow.py PAGE ROOT: does what a page of the manual says, in the current folder.

An `sh` block must succeed. In a `console` block each `$ ` line is run, and the lines after it must
be among its output, in order; a command that is shown to print an error must fail. An `mlir` block
must parse, after the page's earlier aliases. Any other block but `text` needs a comment before it:

  <!-- file: NAME -->    the block is added to that file, which a later command uses
  <!-- from: PATH -->    it stands in that file under ROOT
  <!-- tested: PATH -->  that test under ROOT does the same, with other paths or at a smaller size
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(?:^<!-- (\w+): (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run(command: str, shown: list[str]) -> None:
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    printed = iter(line.strip() for line in done.stdout.splitlines())
    status = int(any("error:" in line for line in shown))
    if done.returncode != status or not all(line.strip() in printed for line in shown):
        sys.exit(f"$ {command}\nended with status {done.returncode} and printed:\n{done.stdout}")


page, root = map(Path, sys.argv[1:])
aliases = ""
for verb, name, language, text in BLOCK.findall(page.read_text()):
    if verb == "file":
        with open(name, "a") as file:
            file.write(text)
    elif verb == "from":
        if " ".join(text.split()) not in " ".join((root / name).read_text().split()):
            sys.exit(f"{name} does not hold:\n{text}")
    elif verb == "tested":
        if not (root / name).is_file():
            sys.exit(f"{page} names the test {name}, which does not exist")
    elif language == "console":
        for part in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *lines = part.splitlines()
            run(command, [line for line in lines if line.strip() != "..."])
    elif language == "sh":
        run(text, [])
    elif language == "mlir":
        if text.startswith("^"):
            text = f"mir.func @blocks() {{ mir.trap\n{text}}}"
        Path("block.oxir").write_text(aliases + text.replace("{ ... }", "{ mir.trap }"))
        aliases += "".join(re.findall(r"^!.*\n", text, re.MULTILINE))
        run(f"'{Path(__file__).parent}/examples.sh' block.oxir", [])
    elif language != "text":
        sys.exit(f"nothing tests this block of {page}:\n{text}")
