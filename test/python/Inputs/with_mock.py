"""Launches on the mock of the driver, whose memory is the host's, with arrays that say "GPU"."""

import ctypes
import gc
import os
import sys
import types
import weakref
from typing import Any

import numpy as np
import pytest

import oxir

last_stream, captured_stream, waits = (
    ctypes.c_size_t.in_dll(ctypes.CDLL(os.environ["OX_CUDA_DRIVER"]), f"mock_{name}")
    for name in ("last_stream", "captured_stream", "waits")
)
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


class Interface:
    def __init__(self, values: Any, stream: int | None = None) -> None:
        self.__cuda_array_interface__ = values.__array_interface__ | {"stream": stream}


class Capsule:
    """An export of an older DLPack, which has no keyword but `stream`."""

    def __init__(self, values: Any, gpu: int = 0) -> None:
        self.values, self.gpu, self.asked = values, gpu, 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.gpu

    def __dlpack__(self, stream: int) -> object:
        self.asked, capsule = stream, self.values.__dlpack__()
        place = (ctypes.c_int32 * 2).from_address(pointer_of(capsule, b"dltensor") + 8)
        place[0], place[1] = 2, self.gpu
        return capsule


class Stream:
    cuda_stream = 0x70000


kernel = oxir.load(sys.argv[1], backend="direct").vecadd
x, out = np.arange(4, dtype="f4"), np.zeros(4, "f4")
own, exported = oxir.device().array(x), Capsule(out)
kernel[(2, 3), 32, 64](Interface(x), own, exported, cluster=2)
assert (out == 2 * x).all() and (exported.asked, last_stream.value) == (1, 0)
kernel[1, 32](Interface(x, 0x50000), exported, own)
assert (own.numpy() == 3 * x).all() and exported.asked == last_stream.value == 0x50000
kernel[1, 32](Interface(x, 0x50000), exported, own, stream=Stream())
assert exported.asked == last_stream.value == 0x70000

# Only an array whose library does not work in the launch's stream makes the launch wait.
first, second = Interface(x, 0x50000), Interface(x, 0x60000)
given: tuple[object, ...]
for wanted, captured, stream, given in (
    (0, 0, None, (first, first, own)),
    (1, 0, None, (first, first, exported)),
    (2, 0, None, (first, second, own)),
    (1, 0, 0x50000, (first, second, exported)),
    (0, 0x50000, None, (first, second, exported)),
):
    waits.value, captured_stream.value = 0, captured
    kernel[1, 32](*given, stream=stream)
    assert (waits.value, last_stream.value) == (wanted, 0x50000)

# CuPy tells its current stream in Python, and PyTorch through DLPack's table.
Export = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_void_p))
Current = ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_void_p)
)
capsule_of = ctypes.pythonapi.PyCapsule_New
capsule_of.restype = ctypes.py_object
capsule_of.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]


def export(tensor: Any, out: Any) -> int:
    capsule = tensor.values.__dlpack__(max_version=(1, 0))
    out[0] = pointer_of(capsule, b"dltensor_versioned")
    ctypes.c_int32.from_address(out[0] + 40).value = 2
    ctypes.pythonapi.PyCapsule_SetDestructor(ctypes.py_object(capsule), None)
    return 0


def current(place: int, gpu: int, out: Any) -> int:
    out[0] = 0x80000
    return 0


exporting, asking = Export(export), Current(current)
table = (ctypes.c_void_p * 7)(1)
table[3], table[6] = (ctypes.cast(f, ctypes.c_void_p) for f in (exporting, asking))


class Tensor(Capsule):
    __dlpack_c_exchange_api__ = capsule_of(table, b"dlpack_exchange_api", None)


class OfCupy(Capsule):
    pass


Fake: Any = types.SimpleNamespace
sys.modules["torch"] = Fake(Tensor=Tensor)
sys.modules["cupy"] = Fake(
    ndarray=OfCupy, cuda=Fake(get_current_stream=lambda _: Fake(ptr=0x90000))
)
tensor, of_cupy, references = Tensor(x), OfCupy(x), sys.getrefcount(x)
for wanted, in_stream, stream, given in (
    (0, 0x80000, None, (tensor, tensor, Tensor(out))),
    (0, 0x90000, None, (of_cupy, oxir.unchecked(of_cupy), OfCupy(out))),
    (2, 0x90000, None, (of_cupy, tensor, Tensor(out))),
    (1, 0x80000, None, (Capsule(x[:]), tensor, Tensor(out))),
    (0, 0x70000, 0x70000, (of_cupy, tensor, Tensor(out))),
):
    waits.value, out[:] = 0, 0
    kernel[1, 32](*given, stream=stream)
    assert (waits.value, last_stream.value) == (wanted, in_stream) and (out == 2 * x).all()
del given
assert sys.getrefcount(x) == references

# A graph keeps the program that it has captured, and with it the context.
for array, is_kept in ((first, True), (second, False)):
    with oxir.Context() as context:
        oxir.load(sys.argv[1], backend="direct").vecadd[1, 32](array, array, Interface(out))
    alive = weakref.ref(context)
    del context
    gc.collect()
    assert bool(alive()) == is_kept

hollow = Interface(x)
hollow.__cuda_array_interface__["data"] = 0, False
for words, arrays in (
    ("no memory", (hollow, own, own)),
    ("different devices", (own, own, out)),
    ("different devices", (own, Capsule(x, 1), exported)),
    ("read-only", (own, own, Interface(np.broadcast_to(x, 4)))),
):
    with pytest.raises(ValueError, match=words):
        kernel[1, 32](*arrays)
with pytest.raises(ValueError, match="host's memory"):
    kernel[1, 32](own, own, own, check=True)
with pytest.raises(ValueError, match="program is on gpu:0, but the arrays are on cpu"):
    oxir.load(sys.argv[1], "gpu", backend="direct").vecadd[1, 32](x, x, x)
with pytest.raises(oxir.Error, match="no GPU 1"):
    kernel[1, 32](*[Capsule(x, 1)] * 3)
