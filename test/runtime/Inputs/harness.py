"""What the Python tests of ox-run share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
INPUTS = Path(__file__).resolve().parent


class Case(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    device = "cpu"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def tool(self, *words, status=0, stdin=None, **env):
        """Runs a command and returns all that it printed."""
        done = subprocess.run(
            [str(word) for word in words],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | env,
            timeout=200,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{words}\n{done.stdout[-3000:]}")
        return done.stdout

    def ox_run(self, file, args="", flags="", **options):
        """`args` holds the values of --arg, and `flags` the rest, each between spaces."""
        words = [f"--arg={arg}" for arg in args.split()] + flags.split()
        return self.tool("ox-run", file, f"--device={self.device}", *words, **options)

    def cuda(self, source, *flags):
        """Imports CUDA C++ that uses the GPU suite's device.h, and returns the module's path."""
        script = ROOT / "test/gpu/cases/executor/compile.sh"
        done = subprocess.run([script, *flags, source], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        Path("cuda.oxir").write_text(done.stdout)
        return "cuda.oxir"
