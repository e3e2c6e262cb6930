"""Dialects, patterns, conversions and passes that are written in Python."""

import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import oxir
from oxir import Trait, Value
from oxir.dialects import mir


class Range(oxir.DialectType, name="flow.range"):
    element = oxir.parameter("int")

    @classmethod
    def check(cls, *parameters: Any) -> None:
        if parameters[0].width == 1:
            raise ValueError("a range of truths")

    @classmethod
    def stored_as(cls, *parameters: Any) -> oxir.Type:
        return mir.tuple(parameters[0], parameters[0])


class Tag(oxir.DialectAttribute, name="flow.tag"):
    side = oxir.parameter("flow.side")
    weight = oxir.parameter("i32", default=1)


class Const(oxir.Op, name="flow.const", traits=Trait.CONSTANT | Trait.PURE):
    value = oxir.attribute("int_attr")
    result = oxir.result("int")


class Mean(
    oxir.Op, name="flow.mean", traits=Trait.PURE, syntax="operands attr-dict `:` type($mean)"
):
    """The mean, rounded down."""

    lhs = oxir.operand("same(mean)")
    rhs = oxir.operand("same(mean)")
    mean = oxir.result("int")

    def check(self) -> None:
        if self.mean.type.is_signed:
            raise self.error("needs unsigned numbers")

    def fold(self, *constants: Any) -> Value | int | None:
        if None not in constants:
            return int(sum(constants)) // 2
        return self.lhs if self.lhs is self.rhs else None


class Make(oxir.Op, name="flow.make", traits=Trait.PURE):
    bounds = oxir.operands("int")
    range = oxir.result(Range)

    @staticmethod
    def infer(*args: Any, **keywords: Any) -> oxir.Type:
        return Range(args[0][0].type)


class Bound(oxir.Op, name="flow.bound", traits=Trait.PURE):
    range = oxir.operand(Range)
    side = oxir.attribute("flow.side", default="low")
    bound = oxir.result("int")

    def simplify(self) -> Value | None:
        made = self.range.op
        return made.bounds[self.side == "high"] if isinstance(made, Make) else None


class End(oxir.Op, name="flow.end", traits=Trait.TERMINATOR):
    pass


class Twice(oxir.Op, name="flow.twice", terminator=End):
    inside = oxir.region()


@oxir.pattern(Mean)
def lower_mean(op: Mean) -> Value:
    half = mir.shr(mir.xor(op.lhs, op.rhs), mir.const(1, op.mean.type))
    return mir.add(mir.and_(op.lhs, op.rhs), half)


@oxir.pattern(Twice)
def lower_twice(op: Twice) -> None:
    with mir.for_(0, 2):
        for inner in op.body.operations[:-1]:
            oxir.InsertionPoint.current().insert(inner)
    op.erase()


def as_tuple(type: oxir.Type) -> oxir.Type | None:
    return mir.tuple(type.element, type.element) if isinstance(type, Range) else None


RULES = [
    oxir.pattern(Const)(lambda op, _: mir.const(op.value, op.result.type)),
    oxir.pattern(Make)(lambda op, bounds: mir.aggregate(bounds, as_tuple(op.range.type) or "")),
    oxir.pattern(Bound)(lambda op, new: mir.extract(new[0], int(op.side == "high"))),
]
CLASSES: Any = [Range, Tag, Const, Mean, Make, Bound, End, Twice]
ENUMS = {"side": ["low", "high"]}


@pytest.fixture(autouse=True)
def flow() -> Iterator[None]:
    lowering = [lower_mean, lower_twice, oxir.Conversion(RULES, as_tuple, forbid=["flow"])]
    with oxir.Context():
        oxir.Dialect("flow", CLASSES, lowering=lowering, enums=ENUMS)
        yield


def function(body: str) -> oxir.Module:
    return oxir.parse(f"mir.func @f(%x: ui8, %y: ui8) -> ui8 {{\n{body}\nmir.return %r }}")


def test_a_dialect_compiles_and_runs() -> None:
    with oxir.Module() as module:
        with mir.func("middle", oxir.Type.function([Range("ui8")], ["ui8"])) as (range,):
            mir.return_(Mean(Bound(range, "ui8"), Bound(range, "ui8", side="high")))
        with mir.kernel("k", [Range("ui8"), "!mir.ptr<mut ui8>"]) as (range, out), Twice():
            again = Make([mir.load(out), mir.call("middle", range, "ui8").result])
            mir.store(mir.call("middle", again, "ui8"), out)
    text, values = str(module), np.array([255], np.uint8)
    oxir.load(module).k[1, 1]((250, 101), values)
    assert values[0] == ((255 + 175) // 2 + 175) // 2
    assert "flow.mean %0, %1 : ui8" in text and str(oxir.parse(text)) == text == str(module)


def test_classes_read_their_parts() -> None:
    match next(function("%r = flow.mean %x, %y : ui8").walk(Mean)):
        case Mean(lhs, rhs):
            assert (lhs.index, rhs.index) == (0, 1)
        case _:
            raise AssertionError
    tag = oxir.Attribute.parse("#flow.tag<high, 3>")
    assert isinstance(tag, Tag) and (tag.side, tag.weight) == ("high", 3) and tag == Tag("high", 3)
    assert Tag(side="low").weight == 1 and oxir.Type("!flow.range<ui8>") == Range(oxir.ui8)


def test_generic_passes_use_the_hooks() -> None:
    module = function(
        '%a = "flow.const"() {value = 250 : ui8} : () -> ui8\n%b = mir.const 101 : ui8\n'
        "%c = flow.mean %a, %b : ui8\n%d = flow.mean %x, %x : ui8\n"
        '%e = "flow.make"(%c, %d) : (ui8, ui8) -> !flow.range<ui8>\n'
        '%f = "flow.bound"(%e) : (!flow.range<ui8>) -> ui8\n%r = flow.mean %f, %b : ui8'
    )
    module.run_passes("canonicalize")
    constant, _ = module["f"].body
    assert isinstance(constant, Const) and constant.value.value == (175 + 101) // 2


def test_checks_raise_through_the_parser_and_the_verifier() -> None:
    with pytest.raises(oxir.Error, match="2:6: error: 'flow.mean' op needs unsigned"):
        oxir.parse("mir.func @f(%x: si8) {\n%r = flow.mean %x, %x : si8\nmir.return }")
    with pytest.raises(oxir.Error, match="must be an integer, not f32"):
        oxir.parse("mir.func @f(%x: f32) {\n%r = flow.mean %x, %x : f32\nmir.return }")
    with pytest.raises(ValueError, match="a range of truths"):
        oxir.parse("mir.func @f(!flow.range<i1>)")


def test_an_exception_keeps_its_traceback(monkeypatch: pytest.MonkeyPatch) -> None:
    def broken(*args: Any) -> None:
        raise KeyError("mine")

    module = function("%r = flow.mean %x, %y : ui8")
    text, rule = str(module), oxir.pattern(Mean)(broken)
    monkeypatch.setattr(Mean, "fold", broken)
    for passes in ("sccp", broken, rule, oxir.Conversion([rule])):
        with pytest.raises(KeyError, match="mine") as failure:
            module.run_passes(passes)
        assert traceback.extract_tb(failure.tb)[-1].name == "broken" and str(module) == text
    monkeypatch.setattr(Mean, "fold", lambda op, *_: op.parent.erase())
    with pytest.raises(RuntimeError, match="can only read"):
        module.run_passes("canonicalize")
    monkeypatch.setattr(Mean, "fold", lambda op, *_: op.mean)
    with pytest.raises(oxir.Error, match="does not feed"):
        module.run_passes("canonicalize")


def test_passes_have_names_and_options() -> None:
    seen = []

    @oxir.register_pass("count", per_function=True)
    def count(op: oxir.Operation, scale: int = 1, loud: bool = False) -> None:
        seen.append((op.sym_name, scale * len(op.body.operations), loud))

    module = function("%d = mir.add %x, %y : ui8\n%r = mir.add %x, %y : ui8")
    module.run_passes(
        "count, builtin.module(mir.func(cse, count{scale=10 loud}), gpu.module(count))"
    )
    assert seen == [("f", 3, False), ("f", 20, True)]
    with pytest.raises(ValueError, match="no option 'size'"):
        module.run_passes("count{size=1}")
    with pytest.raises(oxir.Error, match="'<lambda>' left this invalid"):
        module.run_passes(lambda op: op["f"].body.last.erase())


def test_faulty_rewrites_are_refused() -> None:
    module = function("%r = flow.mean %x, %y : ui8")
    with pytest.raises(oxir.Error, match="never settles"):
        module.run_passes(oxir.pattern(Mean)(lambda op: Mean(op.rhs, op.lhs)))
    with pytest.raises(oxir.Error, match="has no rule"):
        module.run_passes(oxir.Conversion([], forbid=["flow"]))
    with pytest.raises(ValueError, match="no op 'mir.ad'"):
        module.run_passes(oxir.pattern("mir.ad")(print))
    with pytest.raises(oxir.Error, match="gave f32 for ui8"):
        module.run_passes(oxir.Conversion([oxir.pattern(Mean)(lambda *_: mir.undef("f32"))]))


def test_a_conversion_changes_each_type_once() -> None:
    module = oxir.parse(
        "mir.func @f(%x: f64, %y: f32) -> f64 {\nmir.br ^b(%x)\n^b(%z: f64):\n"
        "%n = mir.neg %z : f64\n%r = mir.add %n, %n : f64\nmir.return %r }"
    )
    rule = oxir.pattern("mir.neg")(lambda op, new: mir.neg(mir.abs(new[0])))
    module.run_passes(oxir.Conversion([rule], lambda t: {"f64": "f32", "f32": "f16"}.get(str(t))))
    assert "@f(%arg0: f32, %arg1: f16) -> f32" in str(module) and "f64" not in str(module)
    assert [op.name for op in module.walk()][3:] == ["mir.abs", "mir.neg", "mir.add", "mir.return"]


def test_a_rule_may_leave_an_op_to_the_next() -> None:
    module = oxir.parse(
        'mir.kernel @k() { mir.printf "a"  mir.printf "b"  mir.printf "c"  mir.return }'
    )

    @oxir.pattern("mir.printf")
    def rename(op: oxir.Operation, _: object) -> None:
        if op.format == "a":
            mir.printf("A")

    drop = oxir.pattern("mir.printf")(lambda op, _: () if op.format == "b" else None)
    module.run_passes(oxir.Conversion([rename, drop]))
    assert [op.format for op in module.walk("mir.printf")] == ["A", "c"]


def test_a_type_without_parameters_is_inferred() -> None:
    class Token(oxir.DialectType, name="mine.token"):
        pass

    class Start(oxir.Op, name="mine.start"):
        earlier = oxir.operands(Token)
        token = oxir.result(Token)

    oxir.Dialect("mine", [Token, Start])
    assert Start(Start()).token.type == Token()


def test_a_new_lowering_takes_effect_despite_the_cache(tmp_path: Path) -> None:
    module = function("%r = flow.mean %x, %y : ui8")
    for build, instruction in ((mir.xor, "xor."), (mir.or_, "\tor.")):
        rule = oxir.pattern(Mean)(lambda op, build=build: build(op.lhs, op.rhs))
        oxir.Dialect("flow", CLASSES, lowering=rule, enums=ENUMS)
        assert instruction in oxir.compile(module, backend="direct", cache=tmp_path)
    with pytest.raises(ValueError, match="other definitions"):
        oxir.Dialect("flow", CLASSES[1:], enums=ENUMS)


def test_a_faulty_row_does_not_spoil_the_name() -> None:
    class Bad(oxir.Op, name="mine.op"):
        x = oxir.operand("integer?!")

    class Good(oxir.Op, name="mine.op"):
        x = oxir.operand("flow.range?")

    with pytest.raises(oxir.Error, match="definition of 'mine.op'"):
        oxir.Dialect("mine", [Bad])
    oxir.Dialect("mine", [Good])
    assert Good().x is None
