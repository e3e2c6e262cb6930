"""Runs loops of many shapes after --unroll, and compares them with Python's own loops."""

import ctypes
import operator
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PREDICATES = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "ne", "eq")}
OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "ne": "eq", "eq": "ne"}
MIRROR = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "ne": "ne", "eq": "eq"}
MASK = 2**64 - 1


@dataclass
class Loop:
    type: str
    predicate: str
    step: int
    hint: str
    bottom: bool  # the test follows the body
    spelling: int  # bit 0: the branch is inverted; bit 1: the operands are swapped
    skips: bool  # some iterations `continue` along a back edge of their own
    breaks: bool
    inner: str | None  # the hint of a loop inside
    fixed: tuple | None  # a constant start and bound

    def wrap(self, value):
        width = int(self.type[2:])
        value %= 2**width
        return value - 2**width if self.type[0] == "s" and value >> (width - 1) else value

    def run(self, i, bound):
        """The result, and the number of times that the header ran; None if that is too often."""
        total = 1
        for headers in range(1, 301):
            if not self.bottom and not PREDICATES[self.predicate](i, bound):
                return (total * 7 + i) & MASK, headers
            total = (total * 31 + i) & MASK
            for k in range(3 if self.inner else 0):
                total = (total * 3 + k) & MASK
            if self.breaks and total % 11 == 0:
                return (total + i) & MASK, headers
            if not (self.skips and total % 3 == 0):
                total ^= 0x55
            last, i = i, self.wrap(i + self.step)
            if self.bottom and not PREDICATES[self.predicate](i, bound):
                return (total * 7 + last) & MASK, headers
        return None

    def test(self, value, stay, leave):
        predicate, operands = self.predicate, [value, "%bound"]
        if self.spelling & 1:
            predicate, stay, leave = OPPOSITE[predicate], leave, stay
        if self.spelling & 2:
            predicate, operands = MIRROR[predicate], operands[::-1]
        return f"""%go = mir.cmp {predicate} {", ".join(operands)} : {self.type}
  mir.cond_br %go, {stay}, {leave}"""

    def text(self, name):
        t = self.type
        start, bound = (
            (f"mir.const {value}" for value in self.fixed)
            if self.fixed
            else ("mir.cast %a", "mir.cast %b")
        )
        step = f"mir.{'add' if self.step > 0 else 'sub'} %i, %step : {t}"
        numbers = "".join(f"  %c{n} = mir.const {n} : ui64\n" for n in (0, 1, 3, 7, 11, 31, 85))
        inner = f"""mir.br ^inner(%c0, %mixed) {{unroll = {self.inner}}}
^inner(%k: ui64, %part: ui64):
  %tripled = mir.mul %part, %c3 : ui64
  %summed = mir.add %tripled, %k : ui64
  %k1 = mir.add %k, %c1 : ui64
  %again = mir.cmp lt %k1, %c3 : ui64
  mir.cond_br %again, ^inner(%k1, %summed), ^after(%summed)"""
        again = "^head(%next, %kept)"
        skip = "^latch(%now)" if self.bottom else "^head(%early, %now)"
        return f"""
mir.func @{name}(%a: si64, %b: si64, %runs: !mir.ptr<mut ui64>) -> ui64 {{
{numbers}  %start = {start} : {t}
  %bound = {bound} : {t}
  %step = mir.const {abs(self.step)} : {t}
  %never = mir.const false
  mir.br ^head(%start, %c1) {{unroll = {self.hint}}}
^head(%i: {t}, %total: ui64):
  %count = mir.load %runs : ui64
  %count1 = mir.add %count, %c1 : ui64
  mir.store %count1, %runs
  %wide = mir.cast %i : ui64
  {"mir.br ^body" if self.bottom else self.test("%i", "^body", "^done")}
^body:
  %scaled = mir.mul %total, %c31 : ui64
  %mixed = mir.add %scaled, %wide : ui64
  {inner if self.inner else "mir.br ^after(%mixed)"}
^after(%now: ui64):
  %by11 = mir.rem %now, %c11 : ui64
  %stop = mir.cmp eq %by11, %c0 : ui64
  mir.cond_br {"%stop" if self.breaks else "%never"}, ^broken, ^rest
^rest:
  %by3 = mir.rem %now, %c3 : ui64
  %skip = mir.cmp eq %by3, %c0 : ui64
  %early = {step}
  %flipped = mir.xor %now, %c85 : ui64
  mir.cond_br {"%skip" if self.skips else "%never"}, {skip}, ^latch(%flipped)
^latch(%kept: ui64):
  %next = {step}
  {self.test("%next", again, "^done") if self.bottom else "mir.br " + again}
^done:
  %sevenfold = mir.mul {"%kept" if self.bottom else "%total"}, %c7 : ui64
  mir.br ^end(%sevenfold)
^broken:
  mir.br ^end(%now)
^end(%last: ui64):
  %result = mir.add %last, %wide : ui64
  mir.return %result
}}"""


def bounds(rng, loop):
    """A start and a bound, often near the ends of the type's range."""
    edge = rng.choice([0, 2 ** (int(loop.type[2:]) - 1), 100])
    start = edge + rng.randint(-12, 12)
    return loop.wrap(start), loop.wrap(start + loop.step * rng.randint(-1, 9) + rng.randint(-1, 1))


def make(rng):
    step = rng.choice([1, 1, 2, 3, 50]) * rng.choice([1, -1])
    usual = ["lt", "le"] if step > 0 else ["gt", "ge"]
    loop = Loop(
        rng.choice(["ui8", "si8", "si32", "ui64"]),
        rng.choice([*usual, *usual, "ne", *PREDICATES]),
        step,
        rng.choice(["2", "3", "4", "8", '"full"', '"full"']),
        rng.random() < 0.4,
        rng.randrange(4),
        rng.random() < 0.4,
        False,
        rng.choice([None, None, "2", '"full"']),
        None,
    )
    while (loop.hint == '"full"' or rng.random() < 0.1) and not loop.fixed:
        pair = bounds(rng, loop)
        outcome = loop.run(*pair)
        loop.fixed = pair if outcome and outcome[1] < 20 else None
    loop.breaks = rng.random() < 0.4
    return loop


def main(work, seed, count, *passes):
    rng = random.Random(int(seed))
    loops = [make(rng) for _ in range(int(count))]
    text = "".join(loop.text(f"f{n}") for n, loop in enumerate(loops))
    Path(f"{work}.oxir").write_text(text)
    unrolled = subprocess.run(["ox-opt", *passes, f"{work}.oxir"], capture_output=True, check=False)
    assert unrolled.returncode == 0 and not unrolled.stderr, unrolled.stderr.decode()[:2000]
    assert b"unroll =" not in unrolled.stdout and len(unrolled.stdout) > len(text)
    ir = subprocess.check_output(["ox-translate", "--to-llvmir"], input=unrolled.stdout)
    clang = ["clang-22", "-w", "--target=" + machine(), "-shared", "-fPIC", "-x", "ir", "-"]
    subprocess.run([*clang, "-o", f"{work}.so"], input=ir, check=True)
    library, checked = ctypes.CDLL(f"{work}.so"), 0
    for n, loop in enumerate(loops):
        function = library[f"f{n}"]
        function.restype = ctypes.c_uint64
        for pair in [loop.fixed] if loop.fixed else [bounds(rng, loop) for _ in range(60)]:
            if wanted := loop.run(*pair):
                runs = ctypes.c_uint64()
                result = function(*map(ctypes.c_int64, pair), ctypes.byref(runs))
                assert (result, runs.value) == wanted, (n, loop, pair, result, runs, wanted)
                checked += 1
    assert checked > len(loops)
    print(checked, "runs agree")


def machine():
    return subprocess.check_output(["clang-22", "-dumpmachine"], text=True).strip()


if __name__ == "__main__":
    main(*sys.argv[1:])
