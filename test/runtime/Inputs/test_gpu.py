"""What only a real driver can show. It needs compute capability 9.0."""

import ctypes as c
import importlib.util
import os
import shutil
import unittest
from pathlib import Path

from harness import INPUTS, ROOT, Case

FEATURES = INPUTS / "features.ptx"


class Tool(Case):
    device = "gpu"

    def test_ir_is_compiled_and_cached(self):
        for _ in range(2):
            self.ox_run(
                ROOT / "examples/vecadd.oxir",
                "iota=f32,4 fill=f32,4,0.5 zeros=f32,4",
                "--block=32 --expect=2=0.5,1.5,2.5,3.5 --cache=cache",
            )
            self.assertEqual(len(list(Path("cache").glob("*/*"))), 1)

    def test_launch_attributes(self):
        self.tool("ptxas", "-arch=sm_90", FEATURES, "-o", "f.cubin")
        for file, flags, values in [
            (FEATURES, "--shared=200000", "200000,1,0"),
            (FEATURES, "--shared=4 --grid=4 --cooperative", "4,1,1"),
            ("f.cubin", "--shared=4 --grid=16 --cluster=16", "4,16,0"),
        ]:
            self.ox_run(file, "zeros=u32,3", f"--kernel=describe {flags} --expect=0={values}")

    def test_a_fault_comes_by_name(self):
        out = self.ox_run(FEATURES, "null", "--kernel=bump", status=1)
        self.assertIn("CUDA_ERROR_ILLEGAL_ADDRESS", out)
        self.assertEqual(out.count("error:"), 1)

    @unittest.skipUnless(shutil.which("compute-sanitizer"), "needs compute-sanitizer")
    def test_check(self):
        self.ox_run(FEATURES, "zeros=u32,4", "--kernel=bump --block=4 --check --expect=0=7")
        out = self.ox_run(FEATURES, "zeros=u32,4", "--kernel=bump --block=5 --check", status=1)
        self.assertIn("out of bounds", out)


class Shape(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("sizes", c.c_uint32 * 9),
        ("cooperative", c.c_bool),
        ("shared", c.c_size_t),
    )


class Library(unittest.TestCase):
    def call(self, name, *args, result=c.c_void_p):
        function = getattr(c.CDLL(os.environ["LIBOX"]), "ox_" + name)
        function.restype = result
        value = function(*(c.c_void_p(a) if isinstance(a, int) else a for a in args))
        self.assertTrue(value, name)
        return value

    def setUp(self):
        self.gpu = self.call("device_open", self.call("context_create"), b"gpu")
        text = FEATURES.read_bytes()
        self.program = self.call("program_load_image", self.gpu, b"features", text, len(text))

    def bump(self, address, threads, stream):
        kernel = self.call("program_kernel", self.program, b"bump")
        shape = Shape(c.sizeof(Shape), (1, 0, 0, threads))
        pointer = c.c_void_p(address)
        args = (c.c_size_t * 2)(c.addressof(pointer), 8)
        self.call("kernel_launch", kernel, c.byref(shape), args, 1, stream, result=c.c_bool)

    def test_host_visible_memory_and_globals(self):
        stream = self.call("stream_create", self.gpu)
        counter = self.call("program_global", self.program, b"counter", None)
        self.call("device_copy", self.gpu, counter, b"\5\0\0\0", 4, None, result=c.c_bool)
        for kind in (1, 2):
            address = self.call("device_alloc", self.gpu, 8, kind)
            values = (c.c_uint32 * 2).from_address(address)
            values[:] = [1, 2]
            self.bump(address, 2, stream)
            self.call("device_wait", self.gpu, stream, result=c.c_bool)
            self.assertEqual(values[:], [6, 7])

    def test_registered_memory(self):
        stream = self.call("stream_create", self.gpu)
        values = (c.c_uint32 * 2)(1, 2)
        address = c.addressof(values)
        for expected in ([8, 9], [15, 16]):
            self.call("device_register", self.gpu, address, 8, result=c.c_bool)
            self.bump(address, 2, stream)
            self.call("device_wait", self.gpu, stream, result=c.c_bool)
            self.call("device_unregister", self.gpu, address, result=c.c_bool)
            self.assertEqual(values[:], expected)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_a_pytorch_tensor_and_stream(self):
        torch = importlib.import_module("torch")
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            tensor = torch.arange(4, dtype=torch.int32, device="cuda")
            self.bump(tensor.data_ptr(), 4, stream.cuda_stream)
            self.assertEqual((tensor * 2).tolist(), [14, 16, 18, 20])


if __name__ == "__main__":
    unittest.main()
