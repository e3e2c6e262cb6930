"""What a notebook shows: IR with colours, and the explorer's page."""

from __future__ import annotations

import html
import re
import subprocess
import tempfile
from pathlib import Path

from ._compile import prepared
from ._context import Diagnostic, Error
from ._ir import Module
from ._tools import FOLDER

# The colours can be read on a light and on a dark page.
_COLOURS = {
    r'"[a-z_]\w*\.[\w.]+"(?=\()': "#a45ad6",
    r'"(?:[^"\\]|\\.)*"': "#3d9a50",
    r"%[\w$.#-]+": "#3b82d9",
    r"[@^][\w$.-]+": "#d1761f",
    r"[!#][\w$.-]+|(?<![\w.])(?:[su]?i\d+|b?f\d\w*|index|memref|vector|tensor)\b(?!\.)": "#1a9a9a",
    r"\b(?:[a-z_]\w*(?:\.\w+)+|module)\b": "#a45ad6",
    r"-?\b\d[\w.]*": "#d9534f",
}
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _COLOURS) + "|[<>&]")
_MOST_LINES = 2000


def highlight(text: str) -> str:
    colours = list(_COLOURS.values())

    def paint(token: re.Match[str]) -> str:
        escaped = html.escape(token[0])
        if not token.lastindex:
            return escaped
        return f'<span style="color:{colours[token.lastindex - 1]}">{escaped}</span>'

    lines = text.split("\n")
    rest = f"\n... and {len(lines) - _MOST_LINES} more lines" if len(lines) > _MOST_LINES else ""
    return "<pre>" + _TOKEN.sub(paint, "\n".join(lines[:_MOST_LINES])) + rest + "</pre>"


class Exploration:
    """The explorer's page. A notebook shows it inline."""

    def __init__(self, page: str, height: int) -> None:
        self.page, self.height = page, height

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.page, encoding="utf-8")

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{self.height:d}px;border:0"
        # The page keeps its state in its address, which an inline frame cannot change.
        stateless = "<head><script>history.replaceState = () => {}</script>"
        source = html.escape(self.page.replace("<head>", stateless, 1))
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


def explore(
    module: Module,
    *flags: str,
    arch: str | None = None,
    backend: str | None = None,
    height: int = 640,
) -> Exploration:
    """Shows each stage of a module's compilation side by side. `flags` go to ox-explore.

    Python's dialects are lowered first. If compiling fails, the page shows where.
    """
    options = [
        f"--{name}={value}" for name, value in (("arch", arch), ("backend", backend)) if value
    ]
    options += (f"--load-plugin={path}" for path in module.context._plugins)
    with tempfile.TemporaryDirectory() as folder:
        source, page = Path(folder, "module.oxir"), Path(folder, "page.html")
        source.write_text(prepared(module).text(locations=True), "utf-8", "surrogateescape")
        command = [f"{FOLDER}/ox-explore", *options, *flags, str(source), "-o", str(page)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not page.exists():
            raise Error([Diagnostic("error", "", 0, 0, done.stderr.strip())])
        return Exploration(page.read_text("utf-8", "replace"), height)
