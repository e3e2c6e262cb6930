"""Building, reading and changing IR."""

import contextlib
import copy
import gc
import importlib
import inspect
import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path

import pytest

import oxir
from oxir import Attribute, Type
from oxir.dialects import arith, func, gpu, llvm, mir, nvvm, scf

ROOT = Path(__file__).resolve().parents[3]
TEXT = """module {
  mir.func @f(%arg0: ui32) -> ui32 {
    %0 = mir.const 2 : ui32
    %1 = mir.mul %arg0, %0 : ui32
    %2 = mir.cmp lt %1, %arg0 : ui32
    mir.cond_br %2, ^bb1(%1 : ui32), ^bb1(%arg0 : ui32)
  ^bb1(%3: ui32):
    mir.return %3
  }
}"""


def line() -> int:
    return sys._getframe(1).f_lineno


def find(module: oxir.Module, name: str) -> oxir.Operation:
    return next(module.walk(name))


def test_builders_make_what_the_parser_does() -> None:
    with oxir.Module() as module, mir.func("f", "(ui32) -> ui32") as (x,):
        twice = mir.mul(x, mir.const(2, oxir.ui32))
        done = oxir.Block(oxir.ui32)
        mir.cond_br(mir.cmp(twice, x, "lt"), done(twice), else_=done(x))
        with done as (answer,):
            mir.return_(answer)
    assert str(module) == TEXT == str(oxir.parse(TEXT))
    assert str(pickle.loads(pickle.dumps(module))) == str(copy.deepcopy(module)) == TEXT


def test_parts_have_the_names_of_the_row() -> None:
    module = oxir.parse(TEXT, "f.oxir")
    compare, branch = find(module, "mir.cmp"), find(module, "mir.cond_br")
    assert compare.predicate == "lt" and compare.rhs is module["f"].body.arguments[0]
    assert compare.lhs.op.rhs.constant.value == 2 and compare.result.users == [branch]
    assert branch.then is branch.else_ and branch.successor_arguments(0) == [compare.lhs]
    assert branch.then.predecessors == [compare.block] * 2
    assert str(compare) == "%2 = mir.cmp lt %1, %arg0 : ui32"
    assert str(compare.location) == "f.oxir:5:10" and not hasattr(compare, "lsh")


def test_edits_show_in_the_text() -> None:
    module = oxir.parse(TEXT)
    product, compare = find(module, "mir.mul"), find(module, "mir.cmp")
    two = product.rhs.op
    with product.before:
        product.replace(mir.add(product.lhs, product.lhs))
    two.erase()
    compare.attributes["predicate"] = "ge"
    compare.attributes["my.note"] = [1, "a"]
    compare.operands[0] = compare.rhs
    assert str(compare) == '%1 = mir.cmp ge %arg0, %arg0 {my.note = [1, "a"]} : ui32'
    module.run_passes("canonicalize,dce")
    assert "mir.mul" not in str(module) and not product.is_alive


def test_attributes_and_types_go_both_ways() -> None:
    for value in (5, -(2**63), 1.5, True, "é\n", None, [1, ["x"]], {"a": 1.0, "b": None}):
        assert Attribute(value).value == value
        assert Attribute.parse(str(Attribute(value))) == Attribute(value)
    for number, type in ((2**64 - 1, "ui64"), (-(2**127), "si128"), (2**200, "ui256"), (-3, "si8")):
        assert Attribute(number, type).value == number
    assert str(Attribute([1, -2], "vector<2xi8>")) == "dense<[1, -2]> : vector<2xi8>"
    assert Attribute.dense_array("f32", [0.5, 2]).value == [0.5, 2]
    assert len(str(Attribute("x" * 5000))) == 5002
    for number, type in ((256, "ui8"), (-1, "ui8"), (128, "si8"), (2**64, "i64"), (2, "i1")):
        with pytest.raises(OverflowError):
            Attribute(number, type)
    view = Type.memref([None, 4], oxir.f32, strides=[None, 1], space=3)
    assert view == Type("memref<?x4xf32, strided<[?, 1]>, 3>") and view.shape == (None, 4)
    assert Type.vector(4, "f16") == Type("vector<4xf16>") and view.element == oxir.f32
    pair = mir.struct("Pair", {"a": oxir.ui8, "b": mir.array(2, "f64")})
    assert (mir.size_of(pair), mir.offset_of(pair, 1)) == (24, 8)
    assert str(mir.ptr("f32", mutable=True, space="shared")) == "!mir.ptr<mut f32, shared>"


def test_the_standard_dialects_nest() -> None:
    with oxir.Module() as module, gpu.module("m"), gpu.func("k", [oxir.f32], kernel=True) as (x,):
        loop = scf.for_(0, gpu.thread_id("x"), 1, [x])
        with loop as (_, total):
            scf.yield_(arith.addf(total, x, fastmath="nnan|ninf"))
        with scf.if_(arith.cmpf(loop, x, "olt")):
            gpu.printf("less")
        with scf.else_():
            gpu.barrier()
    assert find(module, "arith.addf").fastmath == "nnan|ninf"
    assert ".entry k(" in oxir.compile(module, arch="sm_90", backend="direct")
    with oxir.Module() as module, llvm.func("f", "!llvm.func<void (ptr)>") as (address,):
        llvm.store(llvm.mlir_constant(7, oxir.i32), address, alignment=2, volatile_=True)
    assert "store volatile i32 7, ptr %0, align 2" in oxir.compile(module, "llvmir").replace(
        "%arg", "%"
    )


def test_a_with_block_ends_its_region() -> None:
    with oxir.Module() as module, mir.func("f", "(i1) -> i1") as (truth,):
        with mir.if_(truth):
            mir.return_(truth)
        with mir.else_():
            mir.return_(mir.not_(truth))
    with module["f"]:
        mir.printf("later")
    module.verify()
    assert [op.name for op in module["f"].body] == ["mir.printf", "mir.cond_br"]

    def paused() -> Iterator[None]:
        with mir.kernel("k", []):
            yield

    first, second = paused(), paused()
    next(first), next(second)
    for builder in (first, second):
        with pytest.raises(RuntimeError, match="must not pause"):
            next(builder)


def test_an_error_points_at_the_python_line() -> None:
    with oxir.Module() as module, func.func("f", [oxir.i32, oxir.f32]) as (n, x):
        _, wrong = arith.addi(n, x), line()
    with pytest.raises(oxir.Error, match=r"arith.addi\(n, x\), line") as failure:
        module.verify()
    first = failure.value.diagnostics[0]
    assert (first.severity, first.file, first.line) == ("error", __file__, wrong)
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
    assert '"arith.addi"(' in str(module)
    with oxir.Location("my.lang", 3, 4):
        assert str(mir.const(1.0, "f32").location) == "my.lang:3:4"
        assert mir.const(1.0, "f32", loc=oxir.Location("b", 1).named("x")).location.file == "b"
    with pytest.raises(oxir.Error, match=r"<text>:1:1: .*did you mean 'mir.add'"):
        oxir.parse("mir.ad")


def test_wrong_arguments_build_nothing() -> None:
    with oxir.Module() as module, mir.func("f", [oxir.f32]) as (x,):
        for error, words, call in (
            (TypeError, "needs the argument 'rhs'", lambda: mir.add(x)),  # type: ignore[call-arg]
            (TypeError, "no parameter 'volatil'", lambda: mir.load(x, volatil=True)),  # type: ignore[call-arg]
            (TypeError, "expected a value", lambda: mir.add(x, 1)),  # type: ignore[arg-type]
            (TypeError, "integer", lambda: mir.const(1.5, "ui32")),
            (oxir.Error, "'less' is not a case", lambda: mir.cmp(x, x, "less")),  # type: ignore[arg-type]
            (oxir.Error, "type must be given", lambda: oxir.create("mir.undef")),
        ):
            with pytest.raises(error, match=words):
                call()
        mir.aggregate((mir.const(n, "f32") for n in (1, 2)), "vector<2xf32>")
    assert len(module["f"].body.operations) == 4


def test_what_is_erased_raises() -> None:
    module = oxir.parse(TEXT)
    product = find(module, "mir.mul")
    value, region = product.result, module["f"].regions[0]
    with pytest.raises(ValueError, match="still uses"):
        product.erase()
    module.run_passes("lower-to-llvm")
    others = [mir.const(n, "ui32") for n in range(100)]  # these take the freed memory
    for use in (lambda: product.name, lambda: mir.add(value, others[0]), lambda: region.blocks):
        with pytest.raises(ReferenceError, match="erased"):
            use()
    assert repr(product) == "<Operation, erased>"


def test_a_failed_pass_leaves_the_module_as_it_was() -> None:
    with oxir.Context(allow_unregistered=True):
        module = oxir.parse(
            'mir.func @f(%x: !mir.tuple<ui8, f32>) { "my.op"(%x) : (!mir.tuple<ui8, f32>) -> ()\n'
            "mir.return }"
        )
    before = str(module)
    with pytest.raises(oxir.Error, match="my.op"):
        module.run_passes("lower-to-llvm")
    assert str(module) == before
    stray = find(module, "my.op").clone()
    with pytest.raises(ValueError, match="outside the module"):
        module.run_passes("dce")
    stray.erase()
    module.run_passes("dce")


def test_objects_keep_their_context_and_module_alive() -> None:
    with oxir.Context() as context:
        value = find(oxir.parse(TEXT), "mir.mul").result
        assert value.type == oxir.ui32 and Type.vector(2, oxir.f32).context is context
    with pytest.raises(ValueError, match="another context"):
        mir.add(value, value)
    gone = weakref.ref(context)
    del context
    gc.collect()
    assert value.op and value.op.parent and str(value.op.parent.parent) == TEXT
    moved = value.op.parent.detach()
    del value
    assert "mir.mul" in str(moved) and gone()
    del moved
    assert not gone()


def test_modules_that_nobody_holds_are_freed() -> None:
    def resident() -> int:
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    module = oxir.parse("".join(TEXT[9:-1].replace("@f", f"@f{n}") for n in range(1000)))
    before = resident()
    for _ in range(100):
        module.clone()
    assert resident() - before < 20 << 20


def test_an_op_cannot_hold_itself_and_depth_is_limited() -> None:
    module = oxir.parse(TEXT)
    with pytest.raises(ValueError, match="into itself"):
        module["f"].body.append(module)
    block = module["f"].body
    for _ in range(5000):
        with block:
            block = scf.execute_region().regions[0].add_block()
    with pytest.raises(oxir.Error, match="nests deeper"):
        str(module)


def test_every_op_has_a_builder_and_may_be_built_wrongly() -> None:
    built = 0
    for dialect in set(oxir.current_context().dialects) - {"dlti"}:
        builders = importlib.import_module(f"oxir._ops.{dialect}")
        for builder in (b for name, b in vars(builders).items() if name[0] != "_"):
            assert list(inspect.signature(builder).parameters)[-1] == "loc"
            name = builder.__doc__.split("`")[1]
            for count in range(6):
                with oxir.Module() as module, func.func("f", ["i32", "!mir.ptr<f32>"]) as values:
                    operands = values[: count // 2]
                    with contextlib.suppress(oxir.Error):
                        op = oxir.create(name, operands, ["i32"][: count % 2])
                        assert op.is_dead in (True, False) and name in op.text(generic=True)
                        assert not any(value.constant and value.uses for value in op.results)
                        built += 1
                assert "func.func" in str(module)
    assert built > 2500
    assert "ui32" in str(nvvm.read_ptx_sreg_tid_x("ui32").type)


def test_importing_loads_little() -> None:
    code = "import sys; before = set(sys.modules); import oxir; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if not name.startswith("oxir")} <= {"__future__"}
    assert len(loaded) < 10 and all(hasattr(oxir, name) for name in dir(oxir))


def test_a_plug_in_adds_its_dialect() -> None:
    with oxir.Context() as context:
        context.load_plugin(Path(oxir.__file__).parents[2] / "lib/test-dialect.so")
        assert context.dialects[-1] == "test"
        with pytest.raises(OSError, match="nothing.so"):
            context.load_plugin("nothing.so")


def test_a_notebook_shows_text_as_text() -> None:
    module = oxir.parse_file(ROOT / "examples/vecadd.oxir")
    module.attributes["my.note"] = '<script>"&'
    page = module._repr_html_()
    assert ">mir.kernel</span>" in page and "&lt;script&gt;" in page and "<script" not in page
    shown = oxir.explore(module, arch="sm_90", backend="direct")
    assert ".visible .entry vecadd" in shown.page and shown._repr_html_().count("<") == 2
