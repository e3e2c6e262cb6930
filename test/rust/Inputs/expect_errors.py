"""expect_errors.py FILE: compares rustc's short messages on the input with FILE's comments."""

import re
import sys
from pathlib import Path

source = Path(sys.argv[1])
wanted = {
    number: found[1]
    for number, line in enumerate(source.read_text().splitlines(), 1)
    if (found := re.search(r"\S +// (.*)", line))
}
errors = re.findall(rf"{source.name}:(\d+):\d+: error(.*)", sys.stdin.read())
problems = [f"line {line} gave{text}" for line, text in errors if int(line) not in wanted]
problems += [
    f"line {number} gave no error with {text!r}, but {[t for n, t in errors if int(n) == number]}"
    for number, text in wanted.items()
    if not any(int(line) == number and text in message for line, message in errors)
]
sys.exit("\n".join(problems) or not wanted)
