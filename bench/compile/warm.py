"""Compiling a kernel from text to PTX inside this process, with libox and with NVRTC."""

from collections.abc import Callable
from ctypes import CDLL, Structure, byref, c_char_p, c_size_t, c_uint, c_uint64, c_void_p, sizeof
from ctypes import create_string_buffer as make_bytes
from pathlib import Path


class Buffer(Structure):
    _fields_ = [("ctx", c_void_p), ("data", c_char_p), ("size", c_size_t), ("capacity", c_size_t)]


class Options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("defaults", c_uint * 4),
        ("flags", c_uint64),
        ("arch", c_char_p),
    ]


def with_ox(library: Path, source: bytes) -> Callable[[], None]:
    ox = CDLL(str(library))
    ox.ox_context_create.restype = ox.ox_parse_text.restype = c_void_p

    def job() -> None:
        ctx = c_void_p(ox.ox_context_create())
        ox.ox_register_all(ctx)
        module = c_void_p(ox.ox_parse_text(ctx, b"kernel.oxir", source, c_size_t(len(source))))
        ptx = Buffer(ctx)
        ox.ox_verify(module)
        ox.ox_compile(module, byref(Options(sizeof(Options), arch=b"sm_90")), byref(ptx))
        assert ptx.size, "ox made no PTX"
        ox.ox_context_destroy(ctx)

    return job


def with_nvrtc(library: Path, source: bytes) -> Callable[[], None]:
    nvrtc = CDLL(str(library))
    # With its cache on, NVRTC would not compile the same text twice.
    flags = (c_char_p * 2)(b"--gpu-architecture=compute_90", b"--no-cache")

    def job() -> None:
        program, size = c_void_p(), c_size_t()
        nvrtc.nvrtcCreateProgram(byref(program), source, b"kernel.cu", 0, None, None)
        assert nvrtc.nvrtcCompileProgram(program, len(flags), flags) == 0, "NVRTC made no PTX"
        nvrtc.nvrtcGetPTXSize(program, byref(size))
        nvrtc.nvrtcGetPTX(program, make_bytes(size.value))
        nvrtc.nvrtcDestroyProgram(byref(program))

    return job
