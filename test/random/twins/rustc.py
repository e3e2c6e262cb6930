"""Asks rustc for layouts, and for the results of the Rust programs."""

import functools
import os
import re
import subprocess
from pathlib import Path

from . import datatypes as dt

PRELUDE = "use std::{mem::transmute, num::NonZero, ptr::{self, NonNull}};\n"
RUSTC = ["rustc", "--edition=2021", "--cap-lints=allow"]
RANGE = r"(\d+)\.\.=(\d+)"


def numbers(pattern: str, text: str) -> list[int]:
    found = re.search(pattern, text)
    if not found:
        raise ValueError(f"rustc printed a layout without /{pattern}/: {text}")
    return [int(group) for group in found.groups()]


def field_offsets(text: str) -> list[int]:
    found = re.search(r"offsets:\[(.*?)\]", text)
    return [int(n) for n in re.findall(r"\d+", found[1])] if found else []


def parse_tag(head: str) -> dt.Int:
    found = re.search(r"tag:\w+\{value:(?:Int\(I(\d+),(\w+)|Pointer)", head)
    if not found:
        raise ValueError(f"rustc printed an unknown tag: {head}")
    return dt.Int(int(found[1] or 64), found[2] == "true" and "tag_encoding:Direct" in head)


def parse_layout(text: str) -> dt.Layout:
    """Reads rustc's debug form of a layout, with the white space taken out."""
    head, *variants = text.split("Layout{")[1:]
    size, align = numbers(r"size:Size\((\d+).*?abi:Align\((\d+)", head)
    layout = dt.Layout(size, align)
    if not variants:
        single = re.search(r"Single\{index:(\d+)", head)
        layout.offsets[int(single[1]) if single else 0] = field_offsets(head)
        return layout
    layout.offsets = {index: field_offsets(variant) for index, variant in enumerate(variants)}
    layout.tag, layout.tag_offset = parse_tag(head), field_offsets(head)[0]
    if "tag_encoding:Niche" in head:
        encoding = rf"untagged_variant:(\d+),niche_variants:{RANGE},niche_start:(\d+)"
        untagged, first, last, start = numbers(encoding, head)
        tagged = [index for index in range(first, last + 1) if index != untagged]
        layout.niches = {index: layout.tag.wrap(start + index - first) for index in tagged}
    return layout


@functools.cache
def layout_attribute() -> str:
    version = subprocess.run(["rustc", "--version"], capture_output=True, text=True, check=True)
    renamed = numbers(r"(\d+)\.(\d+)", version.stdout) >= [1, 96]
    return "#[rustc_dump_layout(debug)]" if renamed else "#[rustc_layout(debug)]"


def fill_layouts(types: list[dt.Declared]) -> None:
    """Sets each type's layout. rustc reports them as errors, under an unstable attribute."""
    source = "#![feature(rustc_attrs)]\n" + PRELUDE
    source += "".join(f"{layout_attribute()} {t.rust_definition()}\n" for t in types)
    report = subprocess.run(
        [*RUSTC, "--crate-type=lib", "--emit=metadata=-", "--error-format=short", "-"],
        input=source,
        env={**os.environ, "RUSTC_BOOTSTRAP": "1"},
        capture_output=True,
        text=True,
        check=False,
    ).stderr
    pieces = re.split(r"<anon>:(\d+):\d+: error: layout_of", report)
    by_line = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if len(by_line) != len(types):
        raise ValueError(f"rustc did not print the layouts:\n{report[:2000]}")
    for line, declared in enumerate(types, 3):
        layout = declared.layout = parse_layout("".join(by_line[str(line)].split()))
        # rustc may call a tag unsigned although it holds a negative discriminant; mir does not.
        variants = declared.variants if isinstance(declared, dt.Enum) else []
        if layout.tag and any(variant.discriminant < 0 for variant in variants):
            layout.tag = dt.Int(layout.tag.bits, True)


def run_rust(source: Path) -> str:
    """Compiles a Rust program and returns what it prints."""
    program = source.with_suffix(".rust.exe")
    options = ["-Copt-level=0", "-Cdebug-assertions=off", "-Cpanic=abort", "-Ccodegen-units=1"]
    subprocess.run([*RUSTC, *options, source, "-o", program], check=True)
    return subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
