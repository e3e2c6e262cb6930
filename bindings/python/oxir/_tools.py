"""The commands that pip installs. Each starts the tool of its name."""

import os
import signal
import sys

FOLDER = os.path.join(os.path.dirname(__file__), "bin")


def main() -> None:
    # Python ignores these, and a tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    name = os.path.basename(sys.argv[0])
    os.execv(os.path.join(FOLDER, name), [name, *sys.argv[1:]])
