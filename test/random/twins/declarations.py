"""Chooses the structs, tuples, unions and enums of one program."""

from random import Random

from . import datatypes as dt

HEAVIEST_FIELD = 6
STRUCT_REPRESENTATIONS = ["Rust"] * 5 + ["C", "packed", "C, packed(2)", "packed(4)", "align(32)"]


def field_type(rng: Random, earlier: list[dt.Declared]) -> dt.Type:
    light = [t for t in earlier if t.weight <= HEAVIEST_FIELD]
    kind = rng.random()
    if kind < 0.3 and light:
        return rng.choice(light)
    if kind < 0.4:
        return rng.choice([dt.BOOL, *dt.RESTRICTED])
    if kind < 0.43:
        return dt.UNIT
    scalar = rng.choice(dt.SCALARS)
    if kind < 0.55:
        element = rng.choice([scalar, rng.choice([scalar, *(t for t in light if t.weight < 4)])])
        return dt.Array(element, rng.choice([0, 1, 2, 2, 3, 3, 4]))
    if kind < 0.62:
        target = rng.choice([scalar, scalar, *(t for t in light if not t.has_pointer)])
        return rng.choice([dt.Pointer(target), dt.Pointer(target, True), dt.Slice(target)])
    return scalar


def fields(rng: Random, earlier: list[dt.Declared], counts: list[int]) -> tuple[dt.Type, ...]:
    return tuple(field_type(rng, earlier) for _ in range(rng.choice(counts)))


def struct_type(rng: Random, name: str, earlier: list[dt.Declared]) -> dt.Declared:
    parts = fields(rng, earlier, [1, 2, 2, 3, 3, 4])
    if rng.random() < 0.3:
        return dt.Tuple(name, parts)
    inside = [t for part in parts for t in part.contents if isinstance(t, dt.Declared)]
    may_pack = all("align" not in t.representation for t in inside)
    return dt.Struct(name, parts, rng.choice(STRUCT_REPRESENTATIONS) if may_pack else "Rust")


def union_type(rng: Random, name: str, _earlier: list[dt.Declared]) -> dt.Declared:
    return dt.Union(name, tuple(rng.sample(dt.plain_types(rng.choice([2, 4, 8, 16])), 2)), "C")


def tagged_enum(rng: Random, name: str, earlier: list[dt.Declared]) -> dt.Declared:
    """Any discriminants, with a tag that is given or, for a fieldless enum, left to rustc."""
    tag = rng.choice([dt.U8, dt.I8, dt.U16, dt.I16, dt.U32, dt.I32, dt.I64])
    counts = rng.choice([[0], [0, 1, 1, 2]])
    numbers = dict.fromkeys(tag.sample(rng) for _ in range(rng.randint(2, 4)))
    variants = [dt.Variant(i, n, fields(rng, earlier, counts)) for i, n in enumerate(numbers)]
    has_fields = any(variant.fields for variant in variants)
    return dt.Enum(
        name, variants, rng.choice([tag.rust, f"C, {tag.rust}" if has_fields else "Rust"])
    )


def free_enum(rng: Random, name: str, earlier: list[dt.Declared]) -> dt.Declared:
    """An enum that rustc is free to give a niche, and often can."""
    payloads = [fields(rng, earlier, [0, 0, 0, 1, 2]) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
    enums = [t for t in earlier if isinstance(t, dt.Enum) and t.weight <= HEAVIEST_FIELD]
    niches = [dt.BOOL, dt.BOOL, dt.Pointer(dt.U32, True), *dt.RESTRICTED, *enums * 4]
    payloads.append((*fields(rng, earlier, [0, 1, 2]), rng.choice(niches)))
    if rng.random() < 0.12:
        payloads.append((dt.NEVER,))
    rng.shuffle(payloads)
    return dt.Enum(name, [dt.Variant(i, i, payload) for i, payload in enumerate(payloads)])


def declare_types(rng: Random, prefix: str) -> list[dt.Declared]:
    makers = [struct_type] * 5 + [free_enum] * 4 + [tagged_enum] * 2 + [union_type]
    declared: list[dt.Declared] = []
    for index in range(rng.randint(2, 5)):
        declared.append(rng.choice(makers)(rng, f"{prefix}T{index}", declared))
    return declared
