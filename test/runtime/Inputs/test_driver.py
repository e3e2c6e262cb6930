"""What reaches the driver, byte for byte, and what becomes of its errors. NumPy is the oracle."""

# ruff: noqa: SIM905
import os
import struct
import unittest
from pathlib import Path

import numpy as np
from harness import ROOT, Case

VECADD = ROOT / "examples/vecadd.oxir"
THREE = "iota=f32,4 fill=f32,4,0.5 zeros=f32,4"


def ptx(params, name="k", directives=""):
    listed = ", ".join(f".param {p.replace('%', f'p{i}')}" for i, p in enumerate(params))
    Path("k.ptx").write_text(
        "// .entry decoy(\n.version 8.0\n.target sm_90\n.address_size 64\n"
        f".visible .entry {name}({listed}) {directives} {{ ret; }}\n"
    )
    return "k.ptx"


def vecadd_ptx():
    return ptx([".u64 %"] * 6, "vecadd")


def mir(params):
    listed = ", ".join(f"%p{i}: {p}" for i, p in enumerate(params))
    Path("k.oxir").write_text(f"mir.kernel @k({listed}) {{ mir.return }}")
    return "k.oxir"


class Gpu(Case):
    device = "gpu"

    def passed(self, file, args, sizes, flags=""):
        out = self.ox_run(file, args, flags, MOCK_PARAMS=sizes)
        return [bytes.fromhex(word) for word in out.split("args=")[1].splitlines()[0].split()]


class Launches(Gpu):
    def test_ir_ptx_and_cubin(self):
        self.tool("ox-translate", "--to-ptx", VECADD, "-o", "v.ptx")
        files = [VECADD, "v.ptx", vecadd_ptx()]
        if os.system("command -v ptxas >/dev/null") == 0:
            self.tool("ox-translate", "--to-cubin", VECADD, "-o", "v.cubin")
            Path("short.cubin").write_bytes(Path("v.cubin").read_bytes()[:900])
            self.assertIn("cut short", self.ox_run("short.cubin", status=1))
            files.append("v.cubin")
        for file in files:
            out = self.ox_run(file, THREE, "--grid=2,3 --block=4,1,2", MOCK_PARAMS="8,8,8,8,8,8")
            self.assertIn("running on the GPU: Mock GPU (sm_90", out)
            self.assertIn("launch vecadd grid=2,3,1 block=4,1,2 shared=0", out)
            self.assertIn("arg2: f32[4] = 0.5 1.5 2.5 3.5", out)

    def test_attributes(self):
        out = self.ox_run(ptx([]), "", "--grid=16 --cluster=16 --shared=100000")
        self.assertIn("shared=100000 cluster=16,1,1", out)
        self.assertIn("cooperative=1", self.ox_run("k.ptx", "", "--cooperative"))
        self.assertIn("median 250.00 us", self.ox_run("k.ptx", "", "--bench"))

    def test_limits(self):
        for flags, message in {
            "--block=513": "at most 512 threads",
            "--block=1,1,65": "block's size in z must be from 1 to 64",
            "--grid=1,65536": "grid's size in y",
            "--shared=232449": "device has 232448",
            "--grid=3 --cluster=2": "not a multiple",
            "--grid=17 --block=512 --cooperative": "holds 16",
            "--kernel=other": "no kernel 'other'; the program has k",
            "--device=gpu:1": "there is no GPU 1",
        }.items():
            self.assertIn(message, self.ox_run(ptx([]), "", flags, status=1))
        out = self.ox_run(ptx([], directives=".reqntid 8, 2"), "", "--block=16", status=1)
        self.assertIn("requires a block of 8,2,1", out)

    def test_driver_errors_leave_files_alone(self):
        Path("c.npy").write_text("old")
        for fail, message in {
            "cuInit=100": "cuInit failed with CUDA_ERROR_NO_DEVICE",
            "cuMemAlloc_v2=2": "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY",
            "cuStreamSynchronize=700": "CUDA_ERROR_ILLEGAL_ADDRESS",
            "cuModuleGetFunction=9999": "CUDA error 9999",
        }.items():
            out = self.ox_run(ptx([".u64 %"]), "out=c.npy,f32,4", status=1, MOCK_FAIL=fail)
            self.assertIn(message, out)
            self.assertEqual(Path("c.npy").read_text(), "old")
        out = self.ox_run(ptx([], directives="not.an.instruction"), status=1)
        self.assertIn("line 7; error", out)
        self.assertIn("OX_CUDA_DRIVER", self.ox_run("k.ptx", status=1, OX_CUDA_DRIVER="/missing"))
        Path("junk.ptx").write_bytes(b"\0\1\2")
        self.assertIn("neither PTX nor a cubin", self.ox_run("junk.ptx", status=1))

    def test_tensor_maps(self):
        np.save("t.npy", np.zeros((32, 64), np.float16))
        file = ptx([".align 64 .b8 %[128]"])
        out = self.ox_run(file, "tma=t.npy,box=8x32,swizzle=64", MOCK_PARAMS="128")
        self.assertIn(
            "type=6 swizzle=2 [size=64 stride=0 box=32 step=1] [size=32 stride=128 box=8 step=1]",
            out,
        )
        self.assertIn("args=" + "ab" * 128, out)
        self.assertIn("type=7", self.ox_run(file, "", "--buffer=zeros=f32,8 --arg=tma=@0,box=4"))
        self.assertIn("multiple of 16", self.ox_run(file, "tma=t.npy,box=8x4", status=1))
        self.assertIn("from 1 to 256", self.ox_run(file, "tma=t.npy,box=257x8", status=1))

    def test_check_runs_each_tool_of_the_sanitizer(self):
        Path("bin").mkdir()
        script = Path("bin/compute-sanitizer")
        script.write_text('#!/bin/sh\necho "saw $1"; [ "$1" != "$BAD" ] && shift 4 && exec "$@"\n')
        script.chmod(0o755)
        text = Path(ptx([".u64 %"])).read_text()
        options = {"stdin": text, "CUDA_HOME": os.getcwd()}
        out = self.ox_run(
            "-", "out=c.npy,u8,1", "--check", status=1, BAD="--tool=racecheck", **options
        )
        self.assertIn("failed under compute-sanitizer --tool=racecheck", out)
        self.assertFalse(Path("c.npy").exists())
        out = self.ox_run("-", "out=c.npy,u8,1", "--check", **options)
        self.assertEqual((out.count("saw --tool"), out.count("launch k")), (3, 4))
        self.assertTrue(Path("c.npy").exists())


class Arguments(Gpu):
    def test_scalars(self):
        values = {
            "bool=true": b"\1",
            "i8=-128": b"\x80",
            "u16=0xBEEF": b"\xef\xbe",
            "i32=0xffffffff": b"\xff" * 4,
            f"u64={2**64 - 1}": b"\xff" * 8,
            f"i128={-(2**127)}": (2**127).to_bytes(16, "little"),
            "f16=6e-8": np.float16(6e-8).tobytes(),
            "f16=65519": np.float16(65504).tobytes(),
            "bf16=1.00390625": b"\x80\x3f",
            "f32=1.00000005960464477539062500001": struct.pack("I", 0x3F800001),
            "f32=-inf": struct.pack("f", -np.inf),
            "f64=0x1.8p1": struct.pack("d", 3),
            "bytes=0102ff": b"\1\2\xff",
            "null": bytes(8),
            "struct=u8:1,f64:2,i16:-3": struct.pack("Bdh0d", 1, 2, -3),
        }
        sizes = [len(value) for value in values.values()]
        file = ptx([f".b8 %[{size}]" for size in sizes])
        got = self.passed(file, " ".join(values), ",".join(map(str, sizes)))
        self.assertEqual(got, list(values.values()))

    def test_wrong_usage(self):
        for arg in (
            "i8=128 u8=-1 u8=256 i32= i32=1.5 f32=1e39 f32=x bool=2 q32=1 zeros=f32 zeros=f32,2y3 "
            "zeros=f32,99999999999x99999999999 zeros=f32,1,2 out=f32,4 fill=f32,4 bytes=1 "
            "struct=@5 values=u8,1,,2 tma=@0 in"
        ).split():
            self.assertIn(arg, self.ox_run(ptx([]), arg, status=2))
        for flag in "--grid=0 --block=1,1,1,1 --grid=-1 --rtol=-1 --device=tpu --print=0".split():
            self.ox_run("k.ptx", "", flag, status=2)

    def test_structs_follow_the_type(self):
        entry = '!mir.struct<"E", (tag: ui8 at 4, key: ui32 at 0), size = 8>'
        view = '!mir.struct<"V", (s: !mir.slice<f32>, k: !mir.array<2 x si16>)>'
        file = mir([entry, "!mir.tuple<>", view])
        flags = "--buffer=zeros=f32,5 --arg=struct=u8:7,u32:9 --arg=struct=@0,i16:1,i16:-1"
        first, second = self.passed(file, "", "8,24", flags)
        self.assertEqual(first, struct.pack("IB0I", 9, 7))
        self.assertEqual(second[8:], struct.pack("Qhh0Q", 5, 1, -1))
        self.assertNotEqual(second[:8], bytes(8))

    def test_mismatches_show_the_signature(self):
        file = mir(["!mir.slice<f32>", "si32", "!mir.tuple<f32, f32>"])
        for args, message in {
            "zeros=f32,4 i32=1": "takes 3 arguments, but got 2",
            "zeros=f64,4 i32=1 struct=f32:1,f32:2": "holds f64",
            "i32=1 i32=1 struct=f32:1,f32:2": "does not fit !mir.slice<f32>",
            "null f32=1 struct=f32:1,f32:2": "does not fit si32",
            "null i32=1 struct=f32:1": "too few fields",
        }.items():
            out = self.ox_run(file, args, status=1)
            self.assertIn(message, out)
            self.assertIn("the kernel is k(!mir.slice<f32>, si32, !mir.tuple<f32, f32>)", out)

    def test_lengths(self):
        triples = mir(["!mir.slice<!mir.array<3 x f32>>"])
        self.assertEqual(self.passed(triples, "zeros=f32,5x3", "8,8")[1], struct.pack("Q", 5))
        self.assertIn("each element", self.ox_run(triples, "zeros=f32,4", status=1))
        file = ptx([".u64 .ptr %", ".u64 .ptr %", ".u64 %", ".u32 %"])
        got = self.passed(file, "zeros=u8,3 zeros=u8,7 u32=1", "8,8,8,4")
        self.assertEqual(got[2], struct.pack("Q", 7))
        out = self.ox_run(ptx([".u64 %"] * 3), "zeros=u8,3 zeros=u8,7", status=1)
        self.assertIn("cannot tell which buffers are slices", out)


class Files(Gpu):
    def test_all_that_numpy_writes_comes_back(self):
        base = np.random.default_rng(1).uniform(0, 100, (2, 3, 4))
        arrays = [base.astype(t) for t in "? i1 u1 i2 >u2 >i4 u4 i8 u8 f2 >f4 f8 c8 >c16".split()]
        arrays += [np.asfortranarray(a) for a in arrays] + [np.zeros((0, 3)), np.array(5)]
        for i, array in enumerate(arrays):
            with open(f"é,{i}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version=(i % 3 + 1, 0))
        args = " ".join(f"inout=é,{i}.npy" for i in range(len(arrays)))
        self.ox_run(ptx([".u64 .ptr %"] * len(arrays)), args)
        for i, array in enumerate(arrays):
            back = np.load(f"é,{i}.npy")
            self.assertEqual((back.shape, back.dtype), (array.shape, array.dtype.newbyteorder("=")))
            np.testing.assert_array_equal(back, array)

    def test_other_files_are_refused_by_name(self):
        np.save("good.npy", np.zeros(9))
        good = Path("good.npy").read_bytes()
        np.save("record.npy", np.zeros(2, [("a", "i4")]))
        np.save("text.npy", np.array(["a"]))
        np.savez("many.npz", a=np.zeros(1))
        Path("short.npy").write_bytes(good[:-1])
        Path("header.npy").write_bytes(good[:40])
        Path("huge.npy").write_bytes(
            good.replace(b"(9,), }" + b" " * 20, b"(" + b"9" * 21 + b",), }")
        )
        Path("empty.npy").touch()
        for file, message in {
            "record.npy": "structured dtypes",
            "text.npy": "dtype '<U1'",
            "many.npz": ".npz archive",
            "short.npy": "needs 72 bytes",
            "header.npy": "cut short",
            "huge.npy": "shape is not valid",
            "empty.npy": "not a .npy file",
            "missing.npy": "missing.npy",
        }.items():
            self.assertIn(message, self.ox_run(ptx([".u64 %"]), f"in={file}", status=1))

    def test_every_f16_prints_and_reads_back(self):
        halves = np.arange(65536, dtype=np.uint16).view(np.float16)[::7]
        np.save("h.npy", halves)
        words = self.ox_run(ptx([".u64 %"]), "in=h.npy", "--print=0").split("] = ")[1].split()
        np.testing.assert_array_equal(np.array([float(w) for w in words], np.float16), halves)

    def test_fills(self):
        args = "iota=u8,2x200 random=f32,1000,7 random=f32,1000,7 random=f32,1000 values=i64,-1,2"
        self.ox_run(ptx([".u64 %"] * 5), args, " ".join(f"--save={i}={i}.npy" for i in range(5)))
        iota, a, b, c, values = (np.load(f"{i}.npy") for i in range(5))
        np.testing.assert_array_equal(iota, np.arange(400).astype(np.uint8).reshape(2, 200))
        self.assertTrue((a == b).all() and (a != c).any() and 0 <= a.min() < a.max() < 1)
        self.assertAlmostEqual(a.mean(), 0.5, delta=0.05)
        self.assertEqual(values.tolist(), [-1, 2])

    def test_expect(self):
        np.save("want.npy", np.arange(4) + 0.5)
        file = vecadd_ptx()
        self.assertIn(
            "all 4 values", self.ox_run(file, THREE, "--expect=2=want.npy --expect=1=0.5")
        )
        self.ox_run(file, THREE, "--expect=2=0.5,1.5,2.5,3.500001")
        self.ox_run(file, THREE, "--expect=2=0.5,1.5,2.5,3.500001 --rtol=0 --atol=0", status=1)
        self.ox_run(file, THREE, "--expect=2=0.5,1.5,2.5,4 --atol=0.5")
        out = self.ox_run(file, THREE, "--expect=2=0.5,1.5,nan,inf", status=1)
        self.assertIn("2 of 4 values", out)
        self.assertIn("[2] is 2.5, expected nan", out)
        self.assertIn("has 2 values", self.ox_run(file, THREE, "--expect=2=1,2", status=1))
        big = f"values=u64,{2**63}"
        self.ox_run(ptx([".u64 %"]), big, f"--expect=0={2**63 + 1}", status=1)


if __name__ == "__main__":
    unittest.main()
