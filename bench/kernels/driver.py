"""Launches cubins on PyTorch's tensors. Both compilers' kernels go through this same code."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
TENSOR_MAP_BFLOAT16, SWIZZLE_128B, L2_PROMOTION_256B = 9, 3, 3


@cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *args: object) -> None:
    status = getattr(library(), name)(*args)
    if status:
        raise RuntimeError(f"{name} failed with CUDA error {status}")


def pointer(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def as_slice(tensor: torch.Tensor, group: int = 1) -> list[Any]:
    """The two parameters of a slice, each of whose elements is `group` of the tensor's."""
    return [pointer(tensor), ctypes.c_uint64(tensor.numel() // group)]


def tensor_map(matrix: torch.Tensor, box_rows: int, box_cols: int) -> Any:
    """A TMA descriptor for swizzled boxes of a row-major bf16 matrix."""
    storage = ctypes.create_string_buffer(256)
    descriptor = (ctypes.c_char * 128).from_buffer(storage, -ctypes.addressof(storage) % 128)
    rows, cols = matrix.shape
    sizes, strides = (ctypes.c_uint64 * 2)(cols, rows), (ctypes.c_uint64 * 1)(cols * 2)
    box, steps = (ctypes.c_uint32 * 2)(box_cols, box_rows), (ctypes.c_uint32 * 2)(1, 1)
    shape = (TENSOR_MAP_BFLOAT16, 2, pointer(matrix), sizes, strides, box, steps)
    call("cuTensorMapEncodeTiled", descriptor, *shape, 0, SWIZZLE_128B, L2_PROMOTION_256B, 0)
    return descriptor


def prepare(
    cubin: Path, grid: Sequence[int], block: Sequence[int], shared: int, args: list[Any]
) -> Callable[[], None]:
    """Loads the kernel that is named as the file is, and returns a function that launches it."""
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), cubin.read_bytes())
    call("cuModuleGetFunction", ctypes.byref(kernel), module, cubin.name.split(".")[0].encode())
    if shared:
        call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
    shape = [*[*grid, 1, 1][:3], *[*block, 1, 1][:3]]
    addresses = (ctypes.c_void_p * len(args))(*map(ctypes.addressof, args))
    return lambda: call("cuLaunchKernel", kernel, *shape, shared, None, addresses, None)


class Handle(ctypes.c_void_p):
    """As a result, ctypes keeps a subclass as it is, and does not turn it into an int."""


class LaunchOptions(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_size_t),
        *[(name, ctypes.c_uint32 * 3) for name in ("grid", "block", "cluster")],
        ("cooperative", ctypes.c_bool),
        ("shared", ctypes.c_size_t),
        ("specialise", ctypes.c_bool),
    ]


def specialise(
    source: Path,
    backend: str,
    grid: Sequence[int],
    block: Sequence[int],
    shared: int,
    args: list[Any],
) -> Callable[[], object]:
    """The same through the libox.so beside the source, which compiles for these arguments."""
    ox = ctypes.CDLL(str(source.with_name("libox.so")))
    ox.ox_context_create.restype, ox.ox_context_take_diagnostics.restype = Handle, ctypes.c_char_p
    context = ox.ox_context_create()

    def need(function: str, *given: object, result: Any = Handle) -> Any:
        getattr(ox, function).restype = result
        made = getattr(ox, function)(*given)
        if not made:
            raise RuntimeError(f"{function}: {ox.ox_context_take_diagnostics(context).decode()}")
        return made

    need("ox_register_all", context, result=ctypes.c_bool)
    # The first fields of OxCompileOptions and of OxProgramOptions.
    compiling = (ctypes.c_uint32 * 4)(16, 0, 0, ["llvm", "nvvm", "direct"].index(backend) + 1)
    loading = (ctypes.c_size_t * 2)(16, ctypes.addressof(compiling))
    module = need("ox_parse_file", context, bytes(source))
    program = need("ox_program_load", need("ox_device_open", context, b"gpu"), module, loading)
    kernel = need("ox_program_kernel", program, source.stem.encode())
    shape = LaunchOptions(
        ctypes.sizeof(LaunchOptions), (*grid,), (*block,), (), False, shared, True
    )
    words = [word for arg in args for word in (ctypes.addressof(arg), ctypes.sizeof(arg))]
    listed, count = (ctypes.c_size_t * len(words))(*words), ctypes.c_size_t(len(args))
    launch = need("ox_launch_create", kernel, ctypes.byref(shape), listed, count)
    need("ox_launch_is_specialised", launch, result=ctypes.c_bool)
    return lambda: need("ox_launch_run", launch, None, result=ctypes.c_bool)
