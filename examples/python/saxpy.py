"""Builds y = a * x + y through ox's C API, and runs it on NumPy arrays, on a GPU or the CPU.

Usage: python3 saxpy.py [path/to/libox.so]
"""

import sys
from ctypes import CDLL, Structure, c_bool, c_char_p, c_size_t, c_uint32, c_void_p, pointer, sizeof
from typing import Any

import numpy as np

library = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libox.so.0")
library.ox_context_create.restype = c_void_p
library.ox_context_take_diagnostics.restype = c_char_p
ctx = c_void_p(library.ox_context_create())


def ox(name: str, *args: Any) -> c_void_p:
    """Calls ox_NAME with strings, lists of handles and 64-bit integers. Errors are raised."""
    converted: list[Any] = []
    for arg in args:
        if isinstance(arg, list):
            arg = (c_void_p * len(arg))(*arg)
        elif isinstance(arg, int):
            arg = c_size_t(arg)
        converted.append(arg.encode() if isinstance(arg, str) else arg)
    function = getattr(library, f"ox_{name}")
    function.restype = c_void_p
    result = c_void_p(function(*converted))
    if errors := library.ox_context_take_diagnostics(ctx):
        raise RuntimeError(errors.decode())
    return result


def build() -> c_void_p:
    def parse(text: str) -> c_void_p:
        return ox("type_from_text", ctx, text)

    module, b = ox("module_create", ctx, 0), ox("builder_create", ctx)
    ox("builder_set_point", b, ox("op_body", module), None)
    signature = parse("(f32, !mir.slice<f32>, !mir.slice<mut f32>) -> ()")
    region = ox("op_region", ox("build_mir_kernel", b, "saxpy", signature), 0)
    entry, work, done = (ox("block_create", region, None) for _ in range(3))
    a, x, y = (ox("block_add_arg", entry, ox("type_input", signature, i), 0) for i in range(3))

    ox("builder_set_point", b, entry, None)
    block, width, thread = (
        ox(f"build_nvvm_read_ptx_sreg_{name}_x", b, parse("ui32"))
        for name in ("ctaid", "ntid", "tid")
    )
    i = ox("build_mir_add", b, ox("build_mir_mul", b, block, width), thread)
    inside = ox("build_mir_in_bounds", b, y, [i], 1)
    ox("build_mir_cond_br", b, inside, work, None, 0, done, None, 0)

    ox("builder_set_point", b, work, None)
    x_at = ox("build_mir_elem_addr", b, parse("!mir.ptr<f32>"), x, [i], 1)
    y_at = ox("build_mir_elem_addr", b, parse("!mir.ptr<mut f32>"), y, [i], 1)
    result = ox("build_mir_fma", b, a, ox("build_mir_load", b, x_at), ox("build_mir_load", b, y_at))
    ox("build_mir_store", b, result, y_at)
    ox("build_mir_br", b, done, None, 0)

    ox("builder_set_point", b, done, None)
    ox("build_mir_return", b, None)
    ox("verify", module)
    return module


class LaunchOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("cluster", c_uint32 * 3),
        ("cooperative", c_bool),
        ("shared", c_size_t),
    ]


def saxpy(device: c_void_p, kernel: c_void_p, a: float, x: np.ndarray, y: np.ndarray) -> None:
    values = [np.array(a, np.float32)]
    for array in (x, y):
        copy = ox("device_alloc", device, array.nbytes, 0)
        ox("device_copy", device, copy, array.ctypes.data, array.nbytes, None)
        values += [np.array(copy.value, np.uint64), np.array(array.size, np.uint64)]
    # Each OxArgument is a pointer and a size.
    arguments = [word for value in values for word in (value.ctypes.data, value.nbytes)]
    shape = LaunchOptions(sizeof(LaunchOptions), (-(-y.size // 128),), (128,))
    ox("kernel_launch", kernel, pointer(shape), arguments, len(values), None)
    ox("device_copy", device, y.ctypes.data, copy, y.nbytes, None)


ox("register_all", ctx)
device = ox("device_open", ctx, "auto")
kernel = ox("program_kernel", ox("program_load", device, build(), None), "saxpy")
x, y = np.random.default_rng(1).random((2, 1000), np.float32)
wanted = 2.5 * x + y
saxpy(device, kernel, 2.5, x, y)
np.testing.assert_allclose(y, wanted, rtol=1e-6)
print(f"{y.size} values are correct")
ox("device_close", device)
library.ox_context_destroy(ctx)
