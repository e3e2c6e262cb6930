"""How each class of a launch's arguments is read. native/arrays.c describes the answers.

Nothing here imports a library of arrays: it only looks at those that are loaded already.
"""

from __future__ import annotations

import operator
import struct
import sys
from collections.abc import Callable
from typing import Any

from . import _ox

Answer = tuple[object, int, int | None]

_READ_ONLY, _UNCHECKED, _FOREIGN = 1, 4, 8
_HALVES = {"float16": 16, "bfloat16": 32}
_HOST, _GPU, _MANAGED = 1, 2, 13
# DLPack's codes, by the letters of NumPy's array interface and by the names of ml_dtypes.
_CODES = {"i": 0, "u": 1, "f": 2, "V": 3, "bfloat16": 4, "c": 5, "b": 6} | {
    f"float8_{name}": 7 + index
    for index, name in enumerate(
        ["e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]
    )
}


class unchecked:  # noqa: N801
    """Passes an array whose strides or read-only flag a launch would refuse.

    A pointer gets the address of its first element, whatever it holds. A slice and a memref still
    check the shape and the type.
    """

    def __init__(self, array: object) -> None:
        self.array = array


def stream_handle(stream: Any) -> int:
    """The CUstream of a stream of PyTorch, CuPy, Numba or cuda.core, or the number itself."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 2**64:
        raise TypeError(f"expected a stream, not {stream!r}")
    if 2 < handle < 65536:
        raise ValueError(f"{handle} is not the address of a stream")
    return 0 if handle == 1 else handle  # both name the default stream


def _is(cls: type, library: str, name: str) -> bool:
    base = getattr(sys.modules.get(library), name, None)
    return isinstance(base, type) and issubclass(cls, base)


def _with_streams(cls: type) -> tuple[Callable[..., Any], Callable[[int], int]] | None:
    """For a library with a current stream: how to export without waiting, and get that stream."""
    if _is(cls, "torch", "Tensor"):
        inside = sys.modules["torch"]._C
        return inside._to_dlpack, getattr(inside, "_cuda_getCurrentRawStream", int)
    if _is(cls, "cupy", "ndarray"):
        current = sys.modules["cupy"].cuda.get_current_stream
        return lambda array: array.__dlpack__(stream=-1), lambda gpu: current(gpu).ptr
    return None


def _read_dlpack(array: Any, stream: int | None) -> Answer:
    place, gpu = array.__dlpack_device__()
    on_gpu = place in (_GPU, _MANAGED)
    if own := _with_streams(type(array)):
        if hasattr(array, "is_conj") and (array.is_conj() or array.is_neg()):
            raise ValueError("call resolve_conj() or resolve_neg() on the tensor first")
        return own[0](array), 0, own[1](gpu) if on_gpu and stream is None else None
    # The producer makes the launch's stream wait for its own. DLPack calls the default stream 1.
    keywords = {"stream": stream or 1} if on_gpu else {}
    try:
        capsule = array.__dlpack__(max_version=(1, 0), copy=False, **keywords)
    except TypeError:
        capsule = array.__dlpack__(**keywords)
    frozen = isinstance(array, getattr(sys.modules.get("jax"), "Array", ()))
    return capsule, _READ_ONLY * frozen | _FOREIGN * on_gpu, (stream or 0) if on_gpu else None


def _describe(array: Any, interface: dict[str, Any], place: int) -> tuple[object, int]:
    typestr, shape, (address, read_only) = (interface[key] for key in ("typestr", "shape", "data"))
    dtype = getattr(array, "dtype", None)
    code = _CODES.get(getattr(dtype, "name", ""), _CODES.get(typestr[1]))
    if code is None or typestr[0] == ">" or getattr(dtype, "hasobject", False):
        raise TypeError(f"a kernel cannot take an array of {dtype or typestr}")
    if interface.get("mask") is not None or _is(type(array), "numpy.ma", "MaskedArray"):
        raise TypeError("a kernel cannot take an array with a mask")
    item, strides = int(typestr[2:]), interface.get("strides")
    if strides is None:
        strides = [item]
        for size in shape[:0:-1]:
            strides.insert(0, strides[0] * size)
    pairs = list(zip(shape, strides[: len(shape)], strict=True))
    if not item or any(stride % item and size > 1 for size, stride in pairs):
        raise ValueError("an array's strides must be whole elements")
    numbers = struct.pack(f"{2 * len(pairs)}q", *shape, *(stride // item for _, stride in pairs))
    return [array, address or 0, place, -1, code, item, numbers], _READ_ONLY * bool(read_only)


def _read_host(array: Any, stream: int | None) -> Answer:
    return *_describe(array, array.__array_interface__, _HOST), None


def _read_cuda(array: Any, stream: int | None) -> Answer:
    interface = array.__cuda_array_interface__
    own = interface.get("stream")
    return *_describe(array, interface, _GPU), None if own is None else stream_handle(own)


def _read_buffer(array: Any, stream: int | None) -> Answer:
    import ctypes

    if isinstance(array, (ctypes.Structure, ctypes.Union)):
        return bytes(array), 0, None
    view = memoryview(array)
    letters = {"i": "bhilqn", "u": "BHILQNc", "f": "efd", "b": "?"}
    kinds = [kind for kind in letters if view.format.lstrip("<=@") in tuple(letters[kind])]
    if not kinds or not view.c_contiguous:
        raise TypeError(f"a kernel takes a {type(array)} only if it holds numbers without gaps")
    bytes_type = ctypes.c_char * view.nbytes
    memory = (bytes_type.from_buffer_copy if view.readonly else bytes_type.from_buffer)(view)
    interface = {"typestr": f"<{kinds[0]}{view.itemsize}", "shape": view.shape}
    interface["data"] = ctypes.addressof(memory), view.readonly
    return *_describe(memory, interface, _HOST), None


def _read_any(value: Any, stream: int | None) -> Answer:
    cls = type(value)
    if isinstance(value, unchecked):
        array, flags, stream = _read_any(value.array, stream)
        return array, flags | _UNCHECKED, stream
    if _is(cls, "numpy", "ndarray"):
        return _read_host(value, stream)
    if _is(cls, "numpy", "generic"):
        number, flags = value.item(), _HALVES.get(value.dtype.name, 0)
        return number if isinstance(number, (int, float)) else value.tobytes(), flags, None
    if isinstance(value, (int, float, bytes)):
        return value, 0, None
    for name, read in (
        ("__dlpack__", _read_dlpack),
        ("__cuda_array_interface__", _read_cuda),
        ("__array_interface__", _read_host),
    ):
        if hasattr(value, name):
            return read(value, stream)
    if hasattr(cls, "__index__"):
        return operator.index(value), 0, None
    try:
        memoryview(value).release()
    except TypeError:
        raise TypeError(f"a kernel takes numbers, arrays and tuples, but no {cls}") from None
    return _read_buffer(value, stream)


class _Readers(dict[type, object]):
    def __missing__(self, cls: type) -> object:
        table = getattr(cls, "__dlpack_c_exchange_api__", None)
        quick = _is(cls, "torch", "Tensor") and type(table).__name__ == "PyCapsule"
        self[cls] = table if quick else _with_streams(cls) or _read_any
        return self[cls]


_ox.connect_arrays(_Readers(), stream_handle)
