"""The bar chart of docs/performance.md, as SVG."""

import math
from html import escape

COLOURS = ["#1f6fb2", "#e08a1e", "#3a9a5c", "#8a5fb5", "#c8493f"]
WIDTH, LEFT, TOP, BAR, GAP = 760, 200, 64, 16, 18


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def draw(ratios: dict[str, dict[str, float]]) -> str:
    """`ratios` maps each kind of work to each module's speed-up."""
    modules = list(next(iter(ratios.values())))
    colours = {name: COLOURS[i % len(COLOURS)] for i, name in enumerate(modules)}
    most = 5 * math.ceil(max(max(each.values()) for each in ratios.values()) / 5)
    unit, group = (WIDTH - LEFT - 50) / most, BAR * len(modules) + GAP
    bottom = TOP + group * len(ratios) - GAP / 2
    parts = [box(0, 0, WIDTH, bottom + 28, "white")]
    parts.append(text(LEFT, 22, "Times as fast as MLIR 22, whole process, verification on"))
    for i, name in enumerate(modules):
        parts += [
            box(LEFT + 110 * i, 34, 12, 12, colours[name]),
            text(LEFT + 110 * i + 17, 45, name),
        ]
    for tick in range(0, most + 1, 5):
        parts.append(box(LEFT + tick * unit, TOP - GAP / 2, 1, bottom - TOP + GAP / 2, "#ddd"))
        parts.append(text(LEFT + tick * unit, bottom + 17, str(tick), "middle"))
    for row, (work, each) in enumerate(ratios.items()):
        top = TOP + row * group
        parts.append(text(LEFT - 10, top + (group - GAP) / 2 + 4, work, "end"))
        for i, (name, ratio) in enumerate(each.items()):
            parts.append(box(LEFT, top + i * BAR, ratio * unit, BAR - 2, colours[name]))
            parts.append(text(LEFT + ratio * unit + 5, top + i * BAR + 12, f"{ratio:.1f}"))
    size = f'width="{WIDTH}" height="{bottom + 28:.0f}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
