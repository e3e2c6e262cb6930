"""Wild kernels, registered memory and cancelling, through the library in this very process."""

import ctypes
import os
import random
import re
import signal
import subprocess
import threading
import time
import unittest
from collections.abc import Callable
from ctypes import byref, c_bool, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from harness import INPUTS, ROOT
from numpy.typing import NDArray

Array = NDArray[Any]
SOURCE = INPUTS / "wild.cu"
PLANTED = [
    (number, found[1], found[2])
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (found := re.search(r"[;}] // (\w+): (.*)", line))
]
ox = ctypes.CDLL(os.environ["LIBOX"])
MAKERS = "context_create parse_text device_open device_alloc program_load program_kernel"
for name in *MAKERS.split(), "program_load_image_with":
    getattr(ox, f"ox_{name}").restype = type("Handle", (c_void_p,), {})
for name in "kernel_launch", "device_register", "device_unregister", "device_cancel":
    getattr(ox, f"ox_{name}").restype = c_bool
ox.ox_context_take_diagnostics.restype = ctypes.c_char_p


def struct(**types: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(types.items())})


Three = c_uint32 * 3
Shape = struct(size=c_size_t, grid=Three, block=Three, cluster=Three, together=c_bool, at=c_size_t)
Options = struct(
    size=c_size_t,
    compile=c_void_p,
    cache=c_void_p,
    check=c_bool,
    output=c_void_p,
    output_data=c_void_p,
    host_memory=c_bool,
)
Argument = struct(data=c_void_p, size=c_size_t)


def address(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data)


class RandomStores:
    """A kernel that stores at a random index under random tests, and the same in NumPy."""

    BINARY = ("add", "add", "sub", "mul", "shl", "lshr", "and", "or", "urem")
    TESTS = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")

    def __init__(self, seed: int) -> None:
        draw = random.Random(seed)
        self.names, self.steps = ["%t", "%b", "%n", "%m"], []
        for i in range(draw.randint(1, 4)):
            op, left = draw.choice(self.BINARY), draw.choice(self.names[-3:] + ["%t"])
            constant = str(draw.randint(1, 6))
            plain = op in ("add", "sub", "mul")
            self.steps.append((op, left, draw.choice([*self.names, "-3"]) if plain else constant))
            self.names.append(f"%v{i}")
        self.tests = [
            (draw.choice(self.TESTS), draw.choice(self.names[-2:] + ["%t"]), bound)
            for bound in draw.sample(["%n", "%m", "5", "0"], draw.randint(0, 2))
        ]
        self.sides = [draw.random() < 0.5 for _ in self.tests]
        self.extend, self.shared = draw.choice(["zext", "sext"]), seed % 3 == 0

    def text(self, name: str) -> str:
        lines = [f"define ptx_kernel void @{name}(ptr %out, i64 %wide.n, i64 %wide.m) {{"]
        lines += [f"%{x} = trunc i64 %wide.{x} to i32" for x in "nm"]
        lines += ["%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"]
        lines += ["%b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()"]
        lines += [f"%v{i} = {op} i32 {a}, {b}" for i, (op, a, b) in enumerate(self.steps)]
        for i, (test, a, b) in enumerate(self.tests):
            targets = [f"label %in{i}", "label %end"][:: 1 if self.sides[i] else -1]
            lines += [f"%c{i} = icmp {test} i32 {a}, {b}", f"br i1 %c{i}, {', '.join(targets)}"]
            lines += [f"in{i}:"]
        kind, base = ("ptr addrspace(3)", "@tile") if self.shared else ("ptr", "%out")
        lines += [f"%i = {self.extend} i32 {self.names[-1]} to i64"]
        lines += [f"%at = getelementptr i32, {kind} {base}, i64 %i", f"store i32 1, {kind} %at"]
        return "\n".join([*lines, "br label %end", "end:", "ret void", "}\n"])

    def indices(self, n: int, m: int) -> Array:
        """Those of 3 blocks of 8 threads."""
        t, b = (each.ravel().astype(np.uint32) for each in np.mgrid[:8, :3])
        values = {"%t": t, "%b": b}

        def get(name: str) -> Array:
            number = {"%n": n, "%m": m}.get(name, name)
            return values[name] if name in values else np.full(24, int(number)).astype(np.uint32)

        functions: list[Any] = [np.add, np.add, np.subtract, np.multiply, np.left_shift]
        functions += [np.right_shift, np.bitwise_and, np.bitwise_or, np.remainder]
        for i, (op, left, right) in enumerate(self.steps):
            values[f"%v{i}"] = functions[self.BINARY.index(op)](get(left), get(right))
        active = np.full(24, True)
        for (test, left, right), side in zip(self.tests, self.sides, strict=True):
            method = f"__{test[-2:]}__"
            kind = np.int32 if test[0] == "s" else np.uint32
            active &= getattr(get(left).view(kind), method)(get(right).view(kind)) == side
        return get(self.names[-1]).view(np.int32 if self.extend == "sext" else np.uint32)[active]


class Guards(unittest.TestCase):
    text: bytes

    @classmethod
    def setUpClass(cls) -> None:
        script = ROOT / "test/gpu/cases/executor/compile.sh"
        cls.text = subprocess.check_output([script, "-O2", "-gline-tables-only", SOURCE])

    def setUp(self) -> None:
        self.ctx = ox.ox_context_create()
        ox.ox_register_all(self.ctx)
        self.device = ox.ox_device_open(self.ctx, b"cpu")
        self.addCleanup(ox.ox_context_destroy, self.ctx)
        self.addCleanup(ox.ox_device_close, self.device)
        self.program = self.load(self.text)

    def load(self, text: bytes, check: bool = False, host_memory: bool = False) -> Any:
        options = byref(Options(ctypes.sizeof(Options), check=check, host_memory=host_memory))
        size = c_size_t(len(text))
        if b".entry" in text:
            return ox.ox_program_load_image_with(self.device, b"k.ptx", text, size, options)
        module = ox.ox_parse_text(self.ctx, b"k.oxir", text, size)
        return ox.ox_program_load(self.device, module, options)

    def allocate(self, count: int) -> Array:
        memory = ox.ox_device_alloc(self.device, c_size_t(4 * count), 0)
        array = np.ctypeslib.as_array((ctypes.c_int * count).from_address(memory.value))
        array[:] = 0
        return array

    def register(self, array: Array) -> Any:
        return ox.ox_device_register(self.device, address(array), c_size_t(array.nbytes))

    def errors(self) -> Any:
        return ox.ox_context_take_diagnostics(self.ctx).decode()

    def launch(self, name: str, *values: Any, grid: int = 2, block: Any = (8,)) -> Any:
        """Gives the errors, of which there are none if and only if the launch succeeds."""
        words = [address(v) if isinstance(v, np.ndarray) else ctypes.c_int64(v) for v in values]
        args = (Argument * len(words))(*(Argument(ctypes.addressof(word), 8) for word in words))
        shape = Shape(ctypes.sizeof(Shape), (grid,), block)
        kernel = ox.ox_program_kernel(self.program, name.encode())
        ok = ox.ox_kernel_launch(kernel, byref(shape), args, c_size_t(len(words)), None)
        errors = self.errors()
        self.assertEqual(ok, not errors, errors)
        return errors

    def try_wild_kernels(self) -> None:
        out, victim = self.allocate(16), np.full(1 << 20, 9, np.int32)
        distance = (victim.ctypes.data + 4096 - out.ctypes.data) // 4
        self.assertEqual(len(PLANTED), 16)
        for line, name, message in PLANTED:
            with self.subTest(name):
                n = distance if name in ("store", "load", "atomic", "text") else (1 << 40) - 4
                self.assertRegex(
                    self.launch(name, out, n),
                    rf"wild.cu:{line}:\d+: error: {message}.* block \(1,0,0\), thread \(3,0,0\)",
                )
                self.assertEqual(self.launch(name, out, 0, grid=1, block=(1,)), "")
        self.assertTrue((victim == 9).all())

    def test_wild_kernels(self) -> None:
        self.try_wild_kernels()

    def test_wild_kernels_from_ptx(self) -> None:
        command = ["ox-translate", "--to-ptx", "--arch=sm_90"]
        self.program = self.load(subprocess.check_output(command, input=self.text))
        self.try_wild_kernels()

    def test_wild_kernels_while_checking(self) -> None:
        self.program = self.load(self.text, check=True)
        for _, name, message in PLANTED:
            errors = self.launch(name, self.allocate(16), (1 << 40) - 4, block=(4,))
            self.assertIn("error", errors, name)
            self.assertEqual("stack overflow" in errors, message == "stack overflow", errors)

    def test_a_local_that_is_missed_by_less_than_the_stack(self) -> None:
        for n in 100_000, -100_000:
            self.assertIn("out-of-bounds write", self.launch("callee", self.allocate(1), n))

    def test_whoever_writes_memory_initialises_it(self) -> None:
        text = b""".version 8.0\n.target sm_80\n.address_size 64
            .entry add_one(.param .u64 from, .param .u64 to) {
              .reg .b64 p, q; .reg .b32 x;
              ld.param.u64 p, [from]; ld.global.u32 x, [p]; add.u32 x, x, 1;
              ld.param.u64 q, [to]; st.global.u32 [q], x;
            }"""
        self.program = self.load(text, check=True)
        memory = ox.ox_device_alloc(self.device, c_size_t(32), 0)
        new = np.ctypeslib.as_array((ctypes.c_int * 8).from_address(memory.value))
        blank, out, word = new[:1].copy(), self.allocate(1), c_size_t(4)
        new[1] = 5
        ox.ox_device_fill(self.device, address(new[2:]), 0, word, None)
        ox.ox_device_copy(self.device, address(new[3:]), address(blank), word, None)
        self.assertEqual(self.launch("add_one", out, new[4:], grid=1, block=(1,)), "")
        for i in range(6):
            errors = self.launch("add_one", new[i:], out, grid=1, block=(1,))
            self.assertEqual(
                f"uninitialised global memory at offset {4 * i}" in errors, i in (0, 5)
            )
        self.assertTrue(self.register(blank))
        self.assertEqual(self.launch("add_one", blank, out, grid=1, block=(1,)), "")

    def test_a_bound_that_is_too_high(self) -> None:
        out = self.allocate(12)
        self.assertEqual(self.launch("bounded", out, 12), "")
        self.assertRegex(self.launch("bounded", out, 13), r"offset 48 of .* thread \(4,0,0\)")
        out[:] = -1
        self.assertEqual(self.launch("bounded", out, 1000, grid=1), "")
        self.assertEqual(list(out), [*range(8), -1, -1, -1, -1])

    def test_a_launch_fails_if_and_only_if_a_store_is_wild(self) -> None:
        kernels = [RandomStores(seed) for seed in range(int(os.environ.get("KERNELS", "40")))]
        text = "@tile = internal addrspace(3) global [32 x i32] undef\n"
        text += "".join(f"declare i32 @llvm.nvvm.read.ptx.sreg.{r}.x()\n" for r in ("tid", "ctaid"))
        text += "".join(kernel.text(f"k{i}") for i, kernel in enumerate(kernels))
        command = ["ox-translate", "--import-llvm"]
        self.program = self.load(subprocess.check_output(command, input=text.encode()))
        out, outcomes = self.allocate(32), set()
        for i, kernel in enumerate(kernels):
            # Shared memory begins 1 KB before the variable, and ends 1 KB after the next KB.
            low, high = (-256, 512) if kernel.shared else (0, 32)
            for n, m in (0, 1), (3, 7), (32, 31), (33, 2), (-1, 5), (600, -300), (1 << 30, 4):
                indices, out[:] = kernel.indices(n, m), 0
                wild = any(not low <= index < high for index in indices.tolist())
                errors = self.launch(f"k{i}", out, n, m, grid=3)
                self.assertEqual("out-of-bounds" in errors, wild, (kernel.text("k"), n, m, errors))
                if not wild and not kernel.shared:
                    self.assertEqual(set(out.nonzero()[0]), set(indices))
                outcomes.add((wild, kernel.shared))
        self.assertEqual(len(outcomes), 4)

    def test_hundreds_of_guards(self) -> None:
        out = self.allocate(400)
        out[:] = np.arange(1, 401)
        self.assertEqual((self.launch("chase", out, 100, grid=1), out[0]), ("", 400))
        self.assertIn("offset 1600 of a buffer of 1600", self.launch("chase", out, 101, grid=1))

    def test_a_small_overrun_of_shared_memory(self) -> None:
        out = self.allocate(1)
        self.assertEqual(self.launch("nearby", out, 16, block=(4,)), "")
        self.assertEqual(out[0], 1)
        self.assertRegex(self.launch("nearby", out, 0, block=(999,)), r"shared .* \(32,0,0\)")

    def test_misalignment_does_no_harm_and_constants_stay(self) -> None:
        out = self.allocate(8)
        self.assertEqual(self.launch("unaligned", out, 4), "")
        self.assertEqual(list(out), [0, 1, 2, 3, 4, 0, 0, 0])
        self.assertIn("write to a constant", self.launch("overwrite", out, 0))

    def test_a_large_array_on_a_small_thread(self) -> None:
        out, errors = self.allocate(8), []
        self.addCleanup(threading.stack_size, threading.stack_size(128 << 10))
        thread = threading.Thread(target=lambda: errors.append(self.launch("large", out, 99_000)))
        thread.start()
        thread.join()
        self.assertEqual((errors, list(out)), ([""], list(range(99_000, 99_008))))

    def test_a_size_that_varies_across_a_barrier(self) -> None:
        out = self.allocate(8)
        self.assertEqual((self.launch("sized", out, 4096), list(out)), ("", list(range(8))))
        self.assertIn("stack overflow", self.launch("sized", out, 4097))

    def test_memory_that_is_not_registered(self) -> None:
        host = np.zeros(16, np.int32)
        self.assertEqual(self.launch("bounded", host, 16), "")
        self.assertEqual(list(host), list(range(16)))
        self.assertIn("out-of-bounds", self.launch("store", host, 1 << 44))
        for holder in self.allocate(2).view(np.uint64), np.zeros(1, np.uint64):
            holder[0], host[2] = host.ctypes.data, 0
            self.assertEqual((self.launch("follow", holder, 2), host[2]), ("", 5))

    def test_a_slice_that_is_not_registered(self) -> None:
        self.program = self.load(b"""mir.kernel @k(%s: !mir.slice<mut ui64>, %i: ui64) {
          %at = mir.elem_addr %s[%i] : !mir.ptr<mut ui64>
          mir.store %i, %at
          mir.return
        }""")
        host = np.zeros(8, np.uint64)
        self.assertEqual(self.launch("k", host, 4, 3), "")
        self.assertIn("out-of-bounds write", self.launch("k", host, 4, 4))
        self.assertEqual(list(host), [0, 0, 0, 3, 0, 0, 0, 0])

    def test_registered_memory(self) -> None:
        host = np.zeros(32, np.int32)
        plain, checked = self.program, self.load(self.text, check=True)
        self.assertTrue(self.register(host[:12]))
        for self.program in plain, checked:
            host[:] = 0
            self.assertEqual(self.launch("bounded", host, 12), "")
            self.assertIn("offset 48 of a buffer of 48 bytes", self.launch("bounded", host, 13))
            self.assertEqual(list(host), [*range(12)] + [0] * 20)
        self.assertFalse(self.register(host[11:]))
        self.assertIn("overlap", self.errors())
        self.assertFalse(ox.ox_device_register(self.device, c_void_p(4096), c_size_t(8)))
        self.assertIn("not all mapped", self.errors())
        self.assertTrue(ox.ox_device_unregister(self.device, address(host)))
        self.assertIn("in no buffer", self.launch("bounded", host, 12))
        self.assertFalse(ox.ox_device_unregister(self.device, address(host)))

    def test_the_checker_may_allow_host_memory(self) -> None:
        host, own = np.zeros(12, np.int32), self.allocate(12)
        self.program = self.load(self.text, check=True, host_memory=True)
        self.assertEqual(self.launch("bounded", host, 12), "")
        self.assertEqual(list(host), [*range(12)])
        self.assertIn("offset 48 of a buffer of 48 bytes", self.launch("bounded", own, 13))

    def test_a_file_that_is_mapped_for_reading(self) -> None:
        mapped = np.memmap(SOURCE, np.int32, "r", shape=16)
        self.assertIn("read-only", self.launch("bounded", mapped, 16))
        self.assertTrue(self.register(mapped))
        self.assertIn("read-only", self.launch("bounded", mapped, 16))
        self.program = self.load(self.text, check=True)
        self.assertIn("write", self.launch("bounded", mapped, 16))

    def stop_with(self, name: str, action: Callable[[], object]) -> Any:
        out = self.allocate(1)

        def wait_and_act() -> None:
            while not out[0]:
                time.sleep(0.001)
            action()

        thread = threading.Thread(target=wait_and_act, daemon=True)
        thread.start()
        errors = self.launch(name, out, 1)
        thread.join()
        self.assertEqual(self.launch(name, out, 2), "")
        return errors

    def test_cancelling(self) -> None:
        self.assertFalse(ox.ox_device_cancel(self.device))
        for name in "endless", "barriers":
            errors = self.stop_with(name, lambda: ox.ox_device_cancel(self.device))
            self.assertRegex(errors, r"wild.cu:\d+:\d+: error: the launch was cancelled, in block")

    def test_interrupting(self) -> None:
        seen = []
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        for handler in signal.SIG_DFL, lambda *_: seen.append(1):
            signal.signal(signal.SIGINT, handler)
            errors = self.stop_with("endless", lambda: os.kill(os.getpid(), signal.SIGINT))
            self.assertIn("the launch was interrupted", errors)
        signal.raise_signal(signal.SIGINT)
        self.assertEqual(seen, [1, 1])

    def test_idle_threads(self) -> None:
        x = np.tile(np.arange(40), 3)
        for limits in np.full(120, 24), np.random.default_rng(1).integers(0, 3, 120) * 19:
            out = self.allocate(120)
            out[:] = limits
            self.assertEqual(self.launch("idle", out, 6, grid=1, block=(40, 3)), "")
            busy = sum(x < limits >> i for i in range(6))
            self.assertEqual(list(out), list(limits + busy * (1000 + x) + 18))

    @unittest.skipIf(os.environ["SANITIZED"], "a sanitizer keeps freed memory")
    def test_programs_are_small_and_apart(self) -> None:
        def resident() -> int:
            return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

        out, before, programs = self.allocate(1), 0, []
        for i in range(45):
            before = resident() if i == 5 else before
            self.program = self.load(
                b"""mir.kernel @k(%%out: !mir.ptr<mut ui32>) {
              %%value = mir.const %d : ui32
              mir.store %%value, %%out
              mir.return
            }"""
                % i
            )
            self.assertEqual((self.launch("k", out), out[0]), ("", i))
            programs.append(self.program)
            if i % 9 == 8:
                ox.ox_program_destroy(programs.pop())
        self.assertLess(resident() - before, 35 * 300_000)
        self.program = programs[3]
        self.assertEqual((self.launch("k", out), out[0]), ("", 3))


if __name__ == "__main__":
    unittest.main()
