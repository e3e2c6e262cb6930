"""Planted faults, in CUDA C++ and in the examples."""

import re
import unittest
from pathlib import Path

from harness import INPUTS, ROOT, Case


def planted():
    """For each kernel of faults.cu, its marks as {kind: (line, message)}."""
    cases: dict[str, dict[str, tuple[int, str]]] = {}
    current = None
    for number, line in enumerate((INPUTS / "faults.cu").read_text().splitlines(), 1):
        if start := re.match(r"CASE\((\w+)\)", line):
            current = start[1]
        if current and (mark := re.search(r"// (FAULT|OTHER)(?:\((\w+)\))?:? ?(.*)", line)):
            cases.setdefault(mark[2] or current, {})[mark[1]] = (number, mark[3])
    return cases


class Faults(Case):
    def test_cuda(self):
        module = self.cuda(INPUTS / "faults.cu", "-O0", "-gline-tables-only")
        self.assertGreaterEqual(len(planted()), 39)
        for name, marks in planted().items():
            with self.subTest(name):
                flags = f"--kernel={name} --grid=2 --block=64 --shared=256 --check --cache=cache"
                buffers = "zeros=u32,128 zeros=u32,128"
                out = self.ox_run(module, f"{buffers} u32=1", flags, status=1)
                line, message = marks["FAULT"]
                first = re.findall(r"((\S*) error: .*)", out)[0]
                self.assertRegex(first[1], rf"faults\.cu:{line}:", out)
                self.assertIn(message, first[0])
                self.assertRegex(first[0], r"in block \(\d,0,0\), thread \(\d+,0,0\)")
                if "OTHER" in marks:
                    self.assertRegex(out, rf"faults\.cu:{marks['OTHER'][0]}:\d+: note: .*thread")
                self.assertIn("no faults found", self.ox_run(module, f"{buffers} u32=0", flags))

    def test_each_barrier_of_the_examples_is_missed(self):
        launches = {
            "reduce": ("iota=f32,1000 zeros=f32,2", "--grid=2 --block=256"),
            "matmul": (
                "iota=f32,1024 iota=f32,1024 zeros=f32,1024 u32=32 u32=32 u32=32",
                "--grid=2,2 --block=16,16",
            ),
        }
        for name, (args, flags) in launches.items():
            lines = (ROOT / f"examples/{name}.oxir").read_text().splitlines()
            barriers = [
                i for i, line in enumerate(lines) if line.strip().startswith("nvvm.barrier")
            ]
            self.assertTrue(barriers)
            for i in barriers:
                Path("k.oxir").write_text("\n".join([*lines[:i], "", *lines[i + 1 :]]))
                out = self.ox_run("k.oxir", args, f"{flags} --check", status=1)
                line = re.findall(r"k\.oxir:(\d+):\d+: error: data race", out)[0]
                self.assertRegex(lines[int(line) - 1], r"mir\.(load|store)")

    def test_the_report_is_the_same_at_any_thread_count(self):
        module = self.cuda(INPUTS / "faults.cu", "-O2", "-gline-tables-only")
        flags = "--kernel=global_write_past_end --grid=4000 --block=256 --check --quiet --threads="
        args = "zeros=u32,500000 null u32=0"
        reports = {self.ox_run(module, args, flags + n, status=1) for n in "137"}
        self.assertEqual(len(reports), 1)
        self.assertIn("in block (1953,0,0), thread (32,0,0)", reports.pop())


if __name__ == "__main__":
    unittest.main()
