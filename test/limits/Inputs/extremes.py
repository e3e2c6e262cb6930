"""Writes inputs that are very deep, very long or that expand, into the current folder."""

from pathlib import Path

N = 50_000


def attribute(text: str) -> str:
    return f'"t.a"() {{a = {text}}} : () -> ()'


def nest(opening: str, middle: str, closing: str, depth: int = N) -> str:
    return opening * depth + middle + closing * depth


def aliases(body: str, count: int) -> str:
    lines = [f"#a{i + 1} = {body.format(f'#a{i}')}\n" for i in range(count)]
    return "#a0 = 1\n" + "".join(lines) + attribute(f"#a{count}")


def function(body: str) -> str:
    return f"test.func @f(%v0: i32) {{\n{body}\ntest.return\n}}"


FILES = {
    "refused-regions": nest('"t.a"() ({', "", "}) : () -> ()"),
    "refused-modules": nest("module {", "", "}"),
    "refused-arrays": attribute(nest("[", "", "]")),
    "refused-dictionaries": attribute(nest("{a = ", "1", "}")),
    "refused-tuples": attribute(nest("tuple<", "", ">")),
    "refused-functions": attribute(nest("(", "i1", ") -> i1")),
    "refused-dialect-types": attribute(nest("!test.grid<1 x ", "i1", ">")),
    "refused-locations": attribute("loc(" + nest('"a"(', "unknown", ")") + ")"),
    "refused-alias-chain": aliases("[{0}]", N),
    "refused-alias-doubling": aliases("[{0}, {0}]", 60),
    "refused-digits": attribute("9" * N + " : i1000000"),
    "accepted-regions": nest('"t.a"() ({', "", "}) : () -> ()", 100),
    "accepted-opaque": attribute("#t.a" + nest("<", "", ">")),
    "accepted-splat": attribute("dense<1> : tensor<1000000000000xi64>"),
    "accepted-blocks": function("".join(f"test.br ^b{i}\n^b{i}:\n" for i in range(N))),
    "accepted-ops": function("".join(f"%v{i + 1} = test.add %v{i}, %v0 : i32\n" for i in range(N))),
    "accepted-attributes": attribute("{" + ", ".join(f"k{N - i}" for i in range(N)) + "}"),
}

for name, text in FILES.items():
    Path(name).write_text(text)
