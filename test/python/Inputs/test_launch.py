"""Compiling, loading and launching, on the CPU and on the mock of the driver."""

import array
import ctypes
import itertools
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import oxir
from oxir.dialects import mir, nvvm

ROOT = Path(__file__).resolve().parents[3]
VECADD = ROOT / "examples/vecadd.oxir"
COPY = """mir.kernel @copy(%x: {0}, %y: memref<?x?xf32>) {{
  %i = gpu.block_id x
  %j = gpu.thread_id x
  %v = memref.load %x[%i, %j] : {0}
  memref.store %v, %y[%i, %j] : memref<?x?xf32>
  mir.return
}}"""
SPIN = """mir.kernel @spin(%flags: !mir.ptr<mut ui32>) {
  %one = mir.const 1 : ui32
  mir.br ^again
^again:
  %old = mir.atomic_rmw add relaxed device %flags, %one : ui32
  mir.br ^again
}"""


class Capsule:
    """An array that has only DLPack."""

    def __init__(self, values: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def frozen(values: Any) -> Any:
    view = values.view()
    view.flags.writeable = False
    return view


def store_of(type: str) -> oxir.Kernel:
    text = (
        f"mir.kernel @k(%x: {type}, %to: !mir.ptr<mut {type}>) {{ mir.store %x, %to  mir.return }}"
    )
    return oxir.load(text, opt_level=0).kernel()


@pytest.fixture(scope="module")
def vecadd() -> Any:
    return oxir.load(VECADD).vecadd[1, 32]


@pytest.mark.parametrize("wrap", [np.asarray, Capsule, memoryview, oxir.unchecked])
def test_arrays_are_not_copied(vecadd: Any, wrap: Callable[[Any], object]) -> None:
    x, out = np.arange(5, dtype="f4"), np.zeros(9, "f4")
    vecadd(wrap(frozen(x)), wrap(x), wrap(out[2:7]))
    assert out.tolist() == [0, 0, 0, 2, 4, 6, 8, 0, 0]


def test_other_kinds_of_array(vecadd: Any) -> None:
    x, out = array.array("f", [1, 2]), oxir.device("cpu").array(np.zeros(2, "f4"))
    vecadd(x, (ctypes.c_float * 2)(10, 20), out, check=True)
    vecadd(x, x, x, check=True)
    vecadd(*np.zeros((3, 0), "f4"))
    assert out.numpy().tolist() == [11, 22] and x.tolist() == [2, 4]


@pytest.mark.parametrize("wrap", [np.asarray, Capsule])
def test_wrong_arrays_are_refused(vecadd: Any, wrap: Callable[[Any], object]) -> None:
    x = np.zeros(8, "f4")
    for error, words, last in (
        (TypeError, "argument 2 .* must hold f32, but holds float64", x.astype("f8")),
        (TypeError, "holds int32", x.view("i4")),
        (ValueError, "contiguous", x[::2]),
        (ValueError, "contiguous", x.reshape(2, 4).T),
        (ValueError, "read-only", frozen(x)),
        (ValueError, "aligned", x.view("u1")[1:-3].view("f4")),
    ):
        with pytest.raises(error, match=words):
            vecadd(x, x, wrap(last))
    odd: Any
    for odd in (
        None,
        1234,
        1.5,
        "x",
        [1.0],
        b"12345678",
        x.astype(">f4"),
        x.astype(object),
        x.view([("field", "i4")]),
        (x, x),
    ):
        with pytest.raises(TypeError):
            vecadd(x, x, odd)
    with pytest.raises(TypeError, match="takes 3 arguments, but got 2"):
        vecadd(x, x)
    with pytest.raises(TypeError, match="argument 0 is empty"):
        vecadd((), x, x, x)
    with pytest.raises(ValueError, match="block cannot have a size of 0"):
        vecadd(x, x, x, block=(8, 0))


def test_a_memref_takes_shapes_and_strides() -> None:
    x, out = np.arange(48, dtype="f4").reshape(6, 8), np.zeros((4, 3), "f4")
    any_strides = oxir.load(COPY.format("memref<?x?xf32, strided<[?, ?], offset: 5>>")).copy[4, 3]
    for view in (x[::-2, 1::2].T, x[:4, :3], np.broadcast_to(x[0, :3], (4, 3))):
        any_strides(view, out, check=True)
        assert (out == view).all()
    rows = oxir.load(COPY.format("memref<4x?xf32, strided<[?, 1]>>")).copy[4, 3]
    for words, first, second in (
        ("size 4 in dimension 0", x, out),
        ("stride 1 in dimension 1", x[:4, ::2], out),
        ("2 dimensions", x[0], out),
        ("contiguous", x[:4], x[:4, :3]),
        ("read-only", x[:4], frozen(out)),
    ):
        with pytest.raises(ValueError, match=words):
            rows(first, second)
    with pytest.raises(oxir.Error, match="index 2 is out of bounds for dimension 1"):
        rows(x[:4, :2], out, check=True)


def test_numbers_and_structs() -> None:
    for type, dtype, good, bad in (
        ("ui8", "u1", 255, (256, -1, 1.0)),
        ("si64", "i8", -(2**63), (2**63, None)),
        ("f16", "f2", 0.1, ("1",)),
        ("i1", "?", True, (2,)),
    ):
        kernel, out = store_of(type)[1, 1], np.zeros(1, dtype)
        for value in (good, np.dtype(dtype).type(good)):
            out[0] = 0
            kernel(value, out)
            assert out[0] == np.dtype(dtype).type(good)
        for wrong in bad:
            with pytest.raises((TypeError, OverflowError)):
                kernel(wrong, out)
    record = np.dtype([("a", "u1"), ("b", "f8", 2)], align=True)
    kernel, records = store_of("!mir.tuple<ui8, array<2 x f64>>")[1, 1], np.zeros(2, record)
    kernel((7, (1.5, 2)), records)
    kernel(records[0], records[1:])
    assert records["a"].tolist() == [7, 7] and records["b"].tolist() == [[1.5, 2]] * 2
    with pytest.raises(TypeError, match="3 fields, but has 2"):
        kernel((7, 1.5), records)


def test_loops_count_as_range_does() -> None:
    cases: Any = [
        (250, 255, 4),
        (0, np.int64(5), 1),
        (9, 0, -4),
        (3, 3, 1),
        (255, 250, -1),
        (0, 255, 254),
    ]
    with oxir.Module() as module, mir.kernel("k", ["!mir.slice<mut ui8>"]) as (out,):
        count = mir.variable(mir.const(0, "ui8"))
        for start, stop, step in cases:
            with mir.for_(mir.const(start, "ui8"), stop, step) as i:
                with mir.if_(mir.cmp(i, mir.const(2, "ui8"), "eq")):
                    mir.continue_()
                with mir.else_():
                    mir.store(i, mir.elem_addr(out, mir.load(count), checked=True))
                mir.store(mir.add(mir.load(count), mir.const(1, "ui8")), count)
        done, other = oxir.Block(), oxir.Block()
        mir.switch(mir.load(count), other, {16: done})
        with other:
            mir.trap()
        done.end.take_over()
    wanted = [i for case in cases for i in range(*case) if i != 2]
    values = np.zeros(len(wanted), np.uint8)
    oxir.load(module).k(values, grid=1, block=1)
    assert values.tolist() == wanted


def test_a_race_points_at_the_python_line(capsys: pytest.CaptureFixture[str]) -> None:
    with oxir.Module() as module, mir.kernel("k", ["!mir.ptr<mut ui32>"]) as (out,):
        thread = nvvm.read_ptx_sreg_tid_x("ui32")
        mir.printf("<%u>", thread)
        mir.store(thread, out)
    kernel, values = oxir.load(module).k[1, 2], np.zeros(1, np.uint32)
    module.erase()
    kernel(values)
    assert capsys.readouterr().out == "<0><1>"
    with pytest.raises(
        oxir.Error, match=r"(?s)test_launch.py.*data race.*mir.store\(thread, out\)"
    ):
        kernel(values, check=True)


def test_ptx_runs_and_stays_inside_its_arrays(tmp_path: Path) -> None:
    module = oxir.parse_file(VECADD)
    ptx = oxir.compile(module, arch="sm_80", backend="direct", cache=tmp_path / "cache")
    assert any((tmp_path / "cache").iterdir()) and "llvm.func" in str(oxir.import_ptx(ptx))
    kernel, x = oxir.load(ptx).kernel()[1, 32], np.ones(4, "f4")
    kernel(x, 4, oxir.unchecked(frozen(x)), 4, x, 4)
    assert x.tolist() == [2] * 4
    with pytest.raises(oxir.Error, match="out-of-bounds"):
        kernel(x, 9, x, 9, x, 9)
    with pytest.raises(ValueError, match="read-only"):
        kernel(x, 4, frozen(x), 4, x, 4)
    with pytest.raises(TypeError, match="no option 'arc'"):
        oxir.compile(module, arc="sm_80")  # type: ignore[call-overload]
    with pytest.raises(oxir.Error, match="sm_9"):
        oxir.compile(module, arch="sm_9")


def test_a_specialised_launch_compiles_a_variant(tmp_path: Path) -> None:
    kernel = oxir.load(VECADD, cache=tmp_path).vecadd[1, 32]
    files = []
    for size, specialise in ((4, False), (5, False), (5, True), (5, True), (6, True)):
        x = np.ones(size, "f4")
        kernel(x, x, x, specialise=specialise)
        assert x.tolist() == [2] * size
        files.append(sum(path.is_file() for path in tmp_path.rglob("*")))
    assert files[0] == files[1] < files[2] == files[3] < files[4]


def test_any_source_loads(tmp_path: Path) -> None:
    text = """mir.kernel @k(%to: !mir.ptr<mut ui8>) {
      %x = mir.const 7 : ui8  mir.store %x, %to  mir.return
    }"""
    for suffix, code in (
        ("oxir", text),
        ("ptx", oxir.compile(oxir.parse(text), backend="direct")),
        ("ll", oxir.compile(oxir.parse(text), "llvmir")),
    ):
        odd, path = "\ufeff" + code.replace("\n", "\r\n").rstrip(), tmp_path / f"k.{suffix}"
        path.write_bytes(odd.encode())
        for source in [path] if suffix == "ll" else [str(path), odd, odd.encode()]:
            out = np.zeros(1, "u1")
            oxir.load(source, opt_level=0).k[1, 1](out)  # type: ignore[arg-type]
            assert out[0] == 7
    with pytest.raises(FileNotFoundError):
        oxir.load("nothing.cu")


def test_ptx_does_not_say_which_half_it_takes() -> None:
    kernel = oxir.load(""".version 8.0\n.target sm_80\n.address_size 64
        .entry k(.param .b16 x, .param .u64 to) { .reg .b16 h; .reg .b64 p;
          ld.param.b16 h, [x]; ld.param.u64 p, [to]; st.b16 [p], h; ret; }""").k[1, 1]
    out = np.zeros(1, "f2")
    kernel(np.float16(1.5), out)
    assert out[0] == 1.5
    with pytest.raises(TypeError, match="f16 or a bf16"):
        kernel(1.5, out)


def test_formats_links_and_globals() -> None:
    module = oxir.parse_file(VECADD)
    assert oxir.compile(module, "cubin", arch="sm_90").startswith(b"\x7fELF")
    assert oxir.compile(module, "ltoir", arch="sm_90").startswith(b"\xed\x43\x4e\x7f")
    library = oxir.parse("mir.func @f(%x: f32) -> f32 { %y = mir.mul %x, %x : f32  mir.return %y }")
    text = """mir.global mut @g : f32 = 0.0
    mir.func @f(f32) -> f32
    mir.kernel @k() { %p = mir.addr_of @g : !mir.ptr<mut f32>  %x = mir.load %p : f32
      %y = mir.call @f(%x) : f32  mir.store %y, %p  mir.return }"""
    program = oxir.load(text, "cpu", link=[library])
    program.write_global("g", np.float32(3))
    program.k[1, 1]()
    assert program.read_global("g") == np.float32(9).tobytes()


def test_a_closed_device_raises() -> None:
    with oxir.Device("cpu") as device:
        kernel, x = oxir.load(VECADD, device).vecadd[1, 1], device.array(np.ones(1, "f4"))
        kernel(x, x, x)
    host = np.ones(1, "f4")
    for use in (lambda: kernel(host, host, host), x.numpy, lambda: device.name):
        with pytest.raises(ValueError, match="closed"):
            use()


def when_running(flags: Any, action: Callable[[], object]) -> threading.Thread:
    """Only a thread that has the GIL while the kernel runs can see the flag and act."""

    def wait() -> None:
        while not flags[0]:
            pass
        action()

    thread = threading.Thread(target=wait)
    thread.start()
    return thread


def test_a_launch_can_be_stopped() -> None:
    # A job in a shell's background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    spin, flags = oxir.load(SPIN).spin[1, 1], np.zeros(2, np.uint32)
    thread = when_running(flags, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        spin(flags)
    thread.join()
    thread = when_running(flags[1:], oxir.device("cpu").cancel)
    with pytest.raises(oxir.Error, match="cancelled"):
        spin(flags[1:])
    thread.join()


def test_threads_share_a_context(vecadd: Any) -> None:
    def work(x: Any) -> None:
        for _ in range(20):
            oxir.compile(oxir.parse_file(VECADD), backend="direct", arch="sm_90")
            vecadd(x, x, x)

    arrays = np.ones((4, 8), "f4")
    threads = [threading.Thread(target=work, args=[x]) for x in arrays]
    for method, thread in itertools.product(("start", "join"), threads):
        getattr(thread, method)()
    assert (arrays == 2**20).all()


def test_the_mock_of_the_driver() -> None:
    driver = Path(oxir.__file__).parents[2] / "lib/mock-cuda.so"
    script = [sys.executable, str(Path(__file__).with_name("with_mock.py")), str(VECADD)]
    environment = os.environ | {"OX_CUDA_DRIVER": str(driver)}
    printed = subprocess.check_output(script, env=environment, text=True)
    assert "launch vecadd grid=2,3,1 block=32,1,1 shared=64 cluster=2,1,1" in printed
