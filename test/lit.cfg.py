# ruff: noqa: F821
"""The lit suite. `-Dbuild=DIR` names the build to test; by default it is `build/`."""

import os
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()

config.name = "ox"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".oxir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test-output")
config.environment = dict(os.environ)
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), os.environ["PATH"], "/usr/lib/llvm-22/bin", "/usr/local/cuda/bin"]
)
config.substitutions += [("%root", str(root)), ("%build", str(build))]
if Path("/dev/nvidiactl").exists():
    config.available_features.add("gpu")
