"""nvcc's PTX for the benchmark's kernels, for CUB and for CUDA C++'s features, against NumPy."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from runs import HERE, ROOT, Array, Runs, layer_norm, softmax

u32, u64 = np.uint32, np.uint64


class Compiled(Runs):
    """`ptx` is what nvcc makes of `source`."""

    source = ""
    ptx: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        source, cls.ptx = Path(folder.name, "k.cu"), Path(folder.name, "k.ptx")
        source.write_text(cls.source)
        command = ["nvcc", "-arch=sm_90", "-lineinfo", "-ptx", str(source), "-o", str(cls.ptx)]
        subprocess.run(command, check=True, cwd=folder.name)

    def run_kernel(self, name: str, shape: str, *args: Array | np.generic | str) -> str:
        return self.launch(self.ptx, f"--kernel={name} {shape}", *args)


def slices(*arrays: Array, group: int = 1) -> list[Array | np.generic]:
    return [word for array in arrays for word in (array, u64(array.size // group))]


class Twins(Compiled):
    folder = ROOT / "bench/kernels/cuda"
    source = f'#include "{folder}/common.cuh"\n' + "".join(
        f'namespace of_{file.stem} {{\n#include "{file}"\n}}\n' for file in folder.glob("*.cu")
    )

    def test_saxpy(self) -> None:
        x, y = self.floats(2, 500)
        expected = 1.5 * x + y
        self.run_kernel("saxpy", "--grid=2 --block=256", np.float32(1.5), *slices(x, y))
        self.assert_close(y, expected)

    def test_reduction(self) -> None:
        x, sums = self.floats(3, 4096), self.floats(3)
        self.run_kernel("reduction", "--grid=3 --block=256", *slices(x, sums))
        self.assert_close(sums, x.sum(1, np.float64))

    def test_scan(self) -> None:
        x, out = self.rng.integers(1000, size=(2, 2, 2048), dtype=u32)
        self.run_kernel("scan", "--grid=2 --block=256", *slices(x, out, group=4), u32(512))
        np.testing.assert_array_equal(out, x.cumsum(1))

    def test_transpose(self) -> None:
        x, out = self.floats(2, 64, 64)
        self.run_kernel("transpose", "--grid=2,2 --block=32,8", *slices(x, out), u64(64))
        np.testing.assert_array_equal(out, x.T)

    def test_histogram(self) -> None:
        data, bins = self.rng.integers(256, size=8192, dtype=np.uint8), np.zeros(256, u32)
        self.run_kernel("histogram", "--grid=3 --block=256", *slices(data, group=4), *slices(bins))
        np.testing.assert_array_equal(bins, np.bincount(data))

    def test_stencil(self) -> None:
        x, out = self.floats(2, 64, 64)
        expected = out.copy()
        around = x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1]
        expected[1:-1, 1:-1] = 0.5 * x[1:-1, 1:-1] + 0.125 * around
        self.run_kernel("stencil", "--grid=1,16 --block=64,4", *slices(x, out), u32(64))
        self.assert_close(out, expected)

    def test_softmax(self) -> None:
        x, out = self.floats(2, 2, 4096)
        self.run_kernel("softmax", "--grid=2 --block=256", *slices(x, out), u64(4096))
        self.assert_close(out, softmax(x))

    def test_layer_norm(self) -> None:
        (x, out), (gain, bias) = self.floats(2, 2, 4096), self.floats(2, 4096)
        self.run_kernel("layer_norm", "--grid=2 --block=256", *slices(x, gain, bias, out))
        self.assert_close(out, layer_norm(x, gain, bias))

    def test_nbody(self) -> None:
        bodies, pulls = self.rng.random((512, 4), np.float32), self.floats(512, 3)
        args = *slices(bodies, group=4), *slices(pulls, group=3)
        self.run_kernel("nbody", "--grid=2 --block=256", *args)
        apart = bodies[None, :, :3].astype(np.float64) - bodies[:, None, :3]
        force = bodies[:, 3] * (np.square(apart).sum(2) + 0.01) ** -1.5
        self.assert_close(pulls, (apart * force[..., None]).sum(1), 1e-4)

    def test_sgemm(self) -> None:
        a, b, c = self.floats(3, 128, 128)
        self.run_kernel("sgemm", "--block=256", *slices(a, b, c, group=4), u64(128))
        self.assert_close(c, a.astype(np.float64) @ b)

    def test_raycast(self) -> None:
        """A ball and a disc in front of a wall."""
        scene = np.zeros((3, 8), np.float32)
        scene[:, 1:] = np.array(
            [
                [-1, 0, 6, 0.9, 0, 0, 0],
                [0, 0, 1, 20, 0, 0, 0],
                [1, 0, 5, 0, 0.6, 0.8, 0.7],
            ]
        )
        scene.view(u32)[:, 0] = [0, 1, 2]
        image = self.floats(32, 32)
        args = *slices(scene, group=8), *slices(image), u32(32)
        self.run_kernel("raycast", "--grid=2,2 --block=16,16", *args)
        y, x = np.mgrid[:32, :32] / 32 - 0.5
        rays = np.stack([x, y, np.ones_like(x)], -1)
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        ball, disc, normal = scene[0, 1:4], scene[2, 1:4], scene[2, 4:7]
        square = (rays @ ball) ** 2 - ball @ ball + 0.9**2
        away = rays * (disc @ normal / (rays @ normal))[..., None] - disc
        behind = np.where(np.linalg.norm(away, axis=-1) < 0.7, rays @ normal, rays[..., 2])
        self.assert_close(image, np.where(square > 0, np.abs(square) ** 0.5 / 0.9, behind), 1e-3)


class Cub(Compiled):
    source = f'#include "{HERE}/cub.cu"\n#include "{HERE}/features.cu"'
    shape = "--grid=2 --block=64"

    def test_radix_sort(self) -> None:
        keys, values = self.floats(2, 256), np.tile(np.arange(256, dtype=np.int32), (2, 1))
        order, expected = keys.argsort(1, kind="stable"), np.sort(keys, 1)
        self.run_kernel("radix_sort", self.shape, keys, values)
        np.testing.assert_array_equal(keys, expected)
        np.testing.assert_array_equal(values, order)

    def test_merge_sort(self) -> None:
        keys = self.rng.integers(-99, 99, (2, 256), np.int32)
        expected = np.sort(keys, 1)
        self.run_kernel("merge_sort", self.shape, keys)
        np.testing.assert_array_equal(keys, expected)

    def test_scans(self) -> None:
        start = self.rng.integers(-99, 99, (2, 256), np.int32)
        ints, doubles = start.copy(), start.astype(np.float64)
        self.run_kernel("scans", self.shape, ints, doubles)
        np.testing.assert_array_equal(ints, start.cumsum(1) - start)
        np.testing.assert_array_equal(doubles, start.cumsum(1))

    def find_kernel(self, pattern: str) -> tuple[str, int]:
        """The first kernel whose name matches, and the most threads that it takes."""
        found = re.search(
            rf"\.entry (\w*{pattern}\w*)\(.*?maxntid (\d+)", self.ptx.read_text(), re.S
        )
        assert found
        return found[1], int(found[2])

    def test_device_sum(self) -> None:
        """The two launches that DeviceReduce::Sum makes for a long array."""
        count, blocks = 30_011, 3
        x = self.rng.integers(9, size=count).astype(np.float32)
        parts, total, empty = self.floats(blocks), self.floats(1), "bytes=00"
        name, threads = self.find_kernel("DeviceReduceKernel")
        share = [0, 0, 0, 0, 0, count, blocks, 0, 0, 0]  # GridEvenShare
        even = "struct=" + ",".join(f"u32:{field}" for field in share)
        shape = f"--grid={blocks} --block={threads}"
        self.run_kernel(name, shape, x, parts, u32(count), even, empty, empty)
        name, threads = self.find_kernel(r"DeviceReduceSingleTileKernel\w*?EPfS\w_i")
        args = parts, total, np.int32(blocks), empty, np.float32(0), empty
        self.run_kernel(name, f"--block={threads}", *args)
        self.assertEqual(total[0], x.sum())

    def test_calls_and_variables(self) -> None:
        out = np.zeros(8, np.int32)
        printed = self.run_kernel("features", "", out, np.int32(6), "struct=i32:3,i32:-4,i32:5")
        self.assertEqual(out.tolist(), [36, 8, 13, 21, -4, 30, ord("o"), 720])
        self.assertEqual(printed, "two 6 1.50\n")

    def test_tiles_of_two_warps(self) -> None:
        sums = np.zeros(128, np.int32)
        self.run_kernel("wide_tiles", "--block=128", sums)
        np.testing.assert_array_equal(sums, np.arange(128).reshape(2, 64).sum(1).repeat(64))

    def test_an_atomic_on_the_last_byte(self) -> None:
        counts = np.zeros(5, np.uint8)
        self.run_kernel("last_byte", "--block=40", counts)
        self.assertEqual(counts.tolist(), [40, 0, 0, 0, 40])
        printed = self.ox_run(self.ptx, "zeros=u8,5", "--kernel=last_byte --block=40")
        self.assertIn("40 0 0 0 40", printed)

    def test_a_fault_is_at_its_source_line(self) -> None:
        if self.device != "cpu":
            self.skipTest("needs the checker")
        lines = (HERE / "features.cu").read_text().splitlines()
        inner, outer = (i + 1 for i, line in enumerate(lines) if "// blamed" in line)
        printed = self.ox_run(
            self.ptx, "zeros=i32,4", "--kernel=overrun --block=5 --check", status=1
        )
        self.assertRegex(printed, rf"features.cu:{inner}:\d+: error: out-of-bounds write")
        self.assertRegex(printed, rf"features.cu:{outer}:\d+: note: ")


class Own(Runs):
    def test_gemm(self) -> None:
        """ox's own product for Hopper, with TMA, wgmma and clusters, from each back end."""
        m, n, k = 264, 40, 136
        a, b = self.rng.integers(-1, 2, (m, k)), self.rng.integers(-1, 2, (n, k))
        for name, values in ("a", a), ("b", b), ("c", np.zeros((m, n))), ("expected", a @ b.T):
            np.save(name, (values.astype(np.float32).view(u32) >> 16).astype(np.uint16))
        maps = [
            f"tma={name}.npy,type=bf16,box={rows}x64,swizzle=128,save={name}_after.npy"
            for name, rows in (("a", 128), ("b", 128), ("c", 64))
        ]
        for backend in "llvm", "direct", "nvvm":
            words = "--to-ptx", "--arch=sm_90a", f"--backend={backend}", "-o", "k.ptx"
            self.tool("ox-translate", *words, ROOT / "examples/gemm_bf16.oxir")
            self.launch(
                "k.ptx", "--grid=2 --block=384 --shared=229440", *maps, *map(u32, (m, n, k))
            )
            np.testing.assert_array_equal(np.load("c_after.npy"), np.load("expected.npy"))


if __name__ == "__main__":
    unittest.main()
