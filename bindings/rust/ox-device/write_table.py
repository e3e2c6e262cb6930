#!/usr/bin/env python3
"""Prints src/raw/table.rs, the `nvvm` ops as Rust, from the op table in the given libox.so."""

import re
import sys
from collections.abc import Iterator
from ctypes import CDLL, POINTER, Structure, byref, c_bool, c_char_p, c_int, c_int64, c_void_p
from itertools import count, takewhile
from typing import Any

OPERAND, RESULT, ATTRIBUTE = range(3)  # OxRole
FORMS = {1: "bool", 2: "bool", 3: "i64", 5: "&'static str"}  # OxAttrForm
UNIT = 1
TYPES = {
    "i1": "bool",
    "i8": "u8",
    "i16": "u16",
    "i32": "u32",
    "i64": "u64",
    "i128": "u128",
    "f32": "f32",
    "f64": "f64",
    "vector<2xf16>": "F16x2",
    "vector<2xbf16>": "Bf16x2",
    "!llvm.ptr": "*const ()",
    "!llvm.ptr<1>": "GlobalPtr",
    "!llvm.ptr<3>": "SharedPtr",
    "!llvm.ptr<6>": "TensorPtr",
    "!llvm.ptr<7>": "ClusterPtr",
}


# The leading fields of OxOpDef, OxEnumDef and OxRowItem.
class Row(Structure):
    _fields_ = [("name", c_char_p), ("summary", c_char_p)]


class Item(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("role", c_int),
        *[(flag, c_bool) for flag in ("optional", "variadic", "implied")],
        ("form", c_int),
        ("type", c_void_p),
        ("enumeration", POINTER(Row)),
        ("fallback", c_void_p),
    ]


ox = CDLL(sys.argv[1])
ox.ox_context_create.restype = ox.ox_find_op.restype = c_void_p
ox.ox_type_str.restype = ox.ox_enum_case_at.restype = c_char_p
ox.ox_dialect_op_at.restype = ox.ox_dialect_enum_at.restype = POINTER(Row)
ox.ox_kind_item.restype = POINTER(Item)
ctx = c_void_p(ox.ox_context_create())
ox.ox_register_all(ctx)


def listed(at: Any, *args: object) -> list[Any]:
    return [each.contents for each in takewhile(bool, (at(*args, i) for i in count()))]


def snake(name: bytes) -> str:
    words = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name.decode().removeprefix("nvvm."))
    return re.sub("^type$", "r#type", words.replace(".", "_").lower())


def camel(name: bytes) -> str:
    return "".join(word.capitalize() for word in snake(name).split("_"))


def rust_type(item: Item) -> str:
    if item.role != ATTRIBUTE:
        known = item.type and not item.variadic and ox.ox_type_str(c_void_p(item.type)).decode()
        return TYPES.get(known or "", "impl Value")
    if item.enumeration:
        return camel(item.enumeration.contents.name)
    return FORMS.get(item.form, "impl Attribute")


def declared(item: Item) -> str:
    method = "operand" if item.role == OPERAND else "attribute"
    return f'{snake(item.name)}: {rust_type(item)} = {method} "{item.name.decode()}"'


def op_row(row: Row) -> str:
    items = listed(ox.ox_kind_item, c_void_p(ox.ox_find_op(ctx, row.name)))
    given: list[list[str]] = [[], []]
    returns = "[] ()"
    for item in items:
        optional = bool(item.optional or item.variadic or item.fallback or item.form == UNIT)
        if item.role != RESULT:
            given[optional].append(declared(item))
        elif optional or rust_type(item) == "impl Value":
            returns = "[R] R"
        else:
            returns = f"[] {rust_type(item)}"
    needed, optional_items = (", ".join(each) for each in given)
    summary = re.sub(r"([\[\]<])", r"\\\1", row.summary.decode())
    return (
        f'    /// {summary}\n    "{row.name.decode()}" {camel(row.name)}Op {snake(row.name)}'
        f"({needed}) {{{optional_items}}} -> {returns};"
    )


def cases(row: Row) -> Iterator[str]:
    value = c_int64()
    for i in count():
        if not (keyword := ox.ox_enum_case_at(ctx, row.name, i, byref(value))):
            return
        yield f"{camel(keyword)} = {value.value}"


print("// write_table.py made this file from the op table of the `nvvm` dialect.\n\nenums! {")
for row in sorted(listed(ox.ox_dialect_enum_at, ctx, b"nvvm"), key=lambda row: row.name):
    print(f'    "{row.name.decode()}" {camel(row.name)} {{ {", ".join(cases(row))} }}')
print("}\n\nops! {")
for row in sorted(listed(ox.ox_dialect_op_at, ctx, b"nvvm"), key=lambda row: row.name):
    print(op_row(row))
print("}")
