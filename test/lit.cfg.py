# ruff: noqa: F821
# mypy: disable-error-code="name-defined"
"""The lit suite. `-Dbuild=DIR` names the build to test; by default it is `build/`."""

import os
import shutil
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()
path = os.pathsep.join(
    [str(build / "bin"), os.environ["PATH"], "/usr/lib/llvm-22/bin", "/usr/local/cuda/bin"]
    + [str(tool.parent) for tool in root.glob(".venv/lib/*/site-packages/nvidia/*/bin/nvdisasm")]
)

config.name = "ox"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".oxir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test-output")
# A sanitizer's report must not pass for the exit status 1 that a test expects.
config.environment = os.environ | {
    "PATH": path,
    "OX_CACHE": "",
    "PYTHONPATH": str(build / "python"),
    "ASAN_OPTIONS": "abort_on_error=1:protect_shadow_gap=0",
    "TSAN_OPTIONS": "halt_on_error=1:abort_on_error=1",
    "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
}
config.substitutions += [
    ("%install", "source %root/test/package/Inputs/install.sh %build %t"),
    ("%test-opt", "ox-opt --load-plugin=%build/lib/test-dialect.so"),
    ("%pytest", "python3 -m pytest --quiet -p no:cacheprovider"),
    ("%root", str(root)),
    ("%build", str(build)),
]

cache = (build / "CMakeCache.txt").read_text()
features = {
    "gpu": Path("/dev/nvidiactl").exists(),
    "cuda": shutil.which("ptxas", path=path) is not None,
    "chromium": shutil.which("chromium", path=path) is not None,
    "nvdisasm": shutil.which("nvdisasm", path=path) is not None,
    "sanitizers": "\nOX_SANITIZE:STRING=\n" not in cache,
}
features["release"] = "BUILD_TYPE:STRING=Release\n" in cache and not features["sanitizers"]
config.available_features |= {name for name, present in features.items() if present}

# Python can load a sanitized libox only if the sanitizer's runtime comes first.
preload = 'env LD_PRELOAD="$(gcc -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0 '
config.substitutions.append(("%ffi-python", preload * features["sanitizers"] + "python3"))
