"""Devices, programs and kernels. The launch itself is in the extension."""

from __future__ import annotations

import os
import re
import weakref
from typing import TYPE_CHECKING, Any

from . import _ox
from ._arrays import stream_handle
from ._compile import CompileOptions, Path, pack_options, prepared
from ._context import Context, current_context, default_context
from ._ir import Module, Operation, import_llvm, parse

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# In the order of OxDeviceProperty and OxKernelProperty.
_DEVICE_PROPERTIES = [
    "is_gpu",
    "capability",
    "processors",
    "memory",
    "warp_size",
    "max_threads",
    "max_block_x",
    "max_block_y",
    "max_block_z",
    "max_grid_x",
    "max_grid_y",
    "max_grid_z",
    "max_shared",
    "has_cooperative",
    "has_clusters",
    "has_tensor_maps",
    "driver_version",
]
_KERNEL_PROPERTIES = ["max_threads", "static_shared", "registers", "local_memory"]
# A launch names its target by a GPU's number, or by one of these.
_ANY_GPU, _ANYWHERE, _CPU = -3, -2, -1
_CUBIN, _FATBIN = b"\x7fELF", b"\x50\xed\x55\xba"


def gpu_count() -> int:
    """The number of GPUs, which is 0 if there is no driver."""
    return _ox.gpu_count(current_context())


def _target_of(name: str) -> int:
    found = re.fullmatch(r"auto|cpu|(?:gpu|cuda)(?::(\d{1,5}))?", name)
    if not found:
        raise ValueError(f"unknown device '{name}'; expected auto, cpu, gpu or gpu:N")
    return _CPU if name == "cpu" or (name == "auto" and not gpu_count()) else int(found[1] or 0)


def _name_of(target: int) -> str:
    return "cpu" if target == _CPU else f"gpu:{target}"


class Device:
    """The CPU executor or a GPU, opened anew: "cpu", "gpu", "gpu:N" or "auto".

    Most programs need none, or the shared one from `oxir.device()`. It stays open while anything
    that was made on it lives, or until `close()`.
    """

    def __init__(self, name: str = "auto") -> None:
        self._target = _target_of(name)
        self._handle: _ox.Handle = _ox.open_device(current_context(), _name_of(self._target))

    @property
    def name(self) -> str:
        """The model, such as "NVIDIA H100 80GB HBM3"."""
        return _ox.device_name(self._handle)

    @property
    def is_gpu(self) -> bool:
        return self._target != _CPU

    @property
    def properties(self) -> dict[str, int]:
        """Its limits and features, such as "capability", "processors" and "max_shared"."""
        return {n: _ox.device_property(self._handle, i) for i, n in enumerate(_DEVICE_PROPERTIES)}

    def array(self, host: object) -> Array:
        """A copy on the device of anything that NumPy can make an array of."""
        return Array(self, host)

    def synchronize(self, stream: object = None) -> None:
        """Waits for the work in a stream, or in the default one. A GPU reports failures here."""
        _ox.device_wait(self._handle, 0 if stream is None else stream_handle(stream))

    def cancel(self) -> bool:
        """Makes another thread's launch on the CPU fail. False if none is running."""
        return bool(_ox.cancel(self._handle))

    def close(self) -> None:
        """Frees the device's programs and arrays now. Using one of them then raises ValueError."""
        _ox.close_device(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (
            f"<Device {_name_of(self._target)}{'' if _ox.is_alive(self._handle) else ', closed'}>"
        )


def _shared_device(context: Context, target: int) -> Device:
    # A device keeps its context alive, so only the default context may keep its devices.
    if context._devices is None:
        context._devices = {} if context is default_context else weakref.WeakValueDictionary()
    known: Device | None = context._devices.get(target)
    if not known or not _ox.is_alive(known._handle):
        with context:
            known = context._devices[target] = Device(_name_of(target))
    return known


def device(name: str = "auto") -> Device:
    """The device of this name that the current context's programs share."""
    return _shared_device(current_context(), _target_of(name))


class Array:
    """Memory of a device with a shape, for programs that have NumPy but no library for GPUs."""

    def __init__(self, device: Device, host: object) -> None:
        import numpy

        copy = numpy.array(host, order="C")
        if copy.dtype.hasobject:
            raise TypeError("a device cannot hold Python objects")
        self.device, self._shape, self._dtype = device, copy.shape, copy.dtype
        self._host, self._size = None if device.is_gpu else copy, copy.nbytes
        self._memory = _ox.allocate(device._handle, self._size if device.is_gpu else 0)
        self.set(copy)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> Any:
        return self._dtype

    def set(self, host: object) -> None:
        """Replaces the contents, and waits for the copy."""
        import numpy

        values = numpy.broadcast_to(numpy.asarray(host, self._dtype), self._shape)
        address = _ox.address_of(self._memory)
        if self._host is None:
            _ox.upload(self.device._handle, address, values.tobytes())
        else:
            self._host[...] = values

    def numpy(self) -> Any:
        """A copy on the host, after the work in the default stream."""
        import numpy

        address = _ox.address_of(self._memory)
        if self._host is not None:
            return self._host.copy()
        data = bytearray(_ox.download(self.device._handle, address, self._size))
        return numpy.frombuffer(data, self._dtype).reshape(self._shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("NumPy can have only a copy of an array on a GPU")
        return self.numpy().astype(dtype or self._dtype, copy=False)

    def __repr__(self) -> str:
        return f"<Array {self._shape} of {self._dtype} on {_name_of(self.device._target)}>"

    def __getattr__(self, name: str) -> Any:
        if name not in ("__cuda_array_interface__", "__array_interface__"):
            raise AttributeError(name)
        address = _ox.address_of(self._memory)
        if self.device.is_gpu != name.startswith("__cuda"):
            raise AttributeError(name)
        if self._host is not None:
            return self._host.__array_interface__
        data = (address if self._size else 0, False)
        return {"version": 3, "shape": self._shape, "typestr": self._dtype.str, "data": data}


def _is_kernel(op: Operation) -> bool:
    marked = any(_ox.op_attr(op, name) for name in ("nvvm.kernel", "gpu.kernel"))
    return marked or op.name == "mir.kernel" or getattr(op, "CConv", "") == "ptx_kernelcc"


class Program:
    """Kernels that are ready to launch: `program.saxpy` or `program["saxpy"]`. `load` makes one."""

    def __init__(
        self,
        source: Module | bytes,
        name: str,
        on: Device | str | None,
        check: bool,
        options: CompileOptions,
    ) -> None:
        self._context = on._handle.context if isinstance(on, Device) else current_context()
        if isinstance(source, Module):
            self._context = source.context
        self._source, self._name, self._check = source, name, check
        self._options = pack_options(self._context, "ptx", options)
        self._loaded: dict[tuple[int, bool], tuple[Device, _ox.Handle]] = {}
        self._kernels: dict[str, Kernel] = {}
        if on is None and isinstance(source, bytes) and source.startswith((_CUBIN, _FATBIN)):
            on = "gpu"
        if isinstance(on, str):
            on = _shared_device(self._context, _CPU if check and on == "auto" else _target_of(on))
        self.device: Device | None = on
        self.kernel_names: list[str] = []
        if on:
            handle = self._load(on._target, check)[1]
            while own := _ox.program_kernel_name(handle, len(self.kernel_names)):
                self.kernel_names.append(own)
        elif isinstance(source, Module):
            functions = source.walk("mir.kernel", "llvm.func", "gpu.func", "func.func")
            self.kernel_names = [op.sym_name for op in functions if _is_kernel(op)]
        else:
            code = re.sub(rb'//.*|/\*[\s\S]*?(?:\*/|\Z)|"[^"\n]*"', b"", source)
            entries = re.findall(rb"\.entry\s+([\w$%]+)", code)
            self.kernel_names = list(dict.fromkeys(entry.decode() for entry in entries))

    def _load(self, target: int, check: bool) -> tuple[Device, _ox.Handle]:
        check |= self._check
        if target == _ANY_GPU:
            target = self.device._target if self.device and self.device.is_gpu else 0
        elif target == _ANYWHERE:
            target = self.device._target if self.device else _CPU if check else _target_of("auto")
        if self.device and target != self.device._target:
            raise ValueError(
                f"the program is on {_name_of(self.device._target)}, "
                f"but the arrays are on {_name_of(target)}"
            )
        if check and target != _CPU:
            raise ValueError("check=True runs on the CPU, so it needs arrays in the host's memory")
        if (target, check) not in self._loaded:
            on = self.device or _shared_device(self._context, target)
            handle = _ox.load(on._handle, self._source, self._name, self._options, check)
            self._loaded.setdefault((target, check), (on, handle))
        return self._loaded[target, check]

    def _only(self) -> tuple[Device, _ox.Handle]:
        if len(self._loaded) != 1:
            raise ValueError("this needs a program that is loaded once: give load() its `device`")
        return next(iter(self._loaded.values()))

    def kernel(self, name: str | None = None) -> Kernel:
        """The kernel of this name, or the only one."""
        if name is None and len(self.kernel_names) == 1:
            name = self.kernel_names[0]
        if name is None or name not in self.kernel_names:
            has = ", ".join(self.kernel_names) or "none"
            raise KeyError(f"there is no kernel {name!r}; the program has {has}")
        return self._kernels.get(name) or self._kernels.setdefault(name, Kernel(self, name))

    def __getitem__(self, name: str) -> Kernel:
        return self._kernels.get(name) or self.kernel(name)

    def __getattr__(self, name: str) -> Kernel:
        if name not in vars(self).get("kernel_names", ()):
            raise AttributeError(f"the program has no kernel {name!r}")
        vars(self)[name] = self.kernel(name)
        return self.kernel(name)

    def read_global(self, name: str) -> bytes:
        """The bytes of a global variable."""
        on, handle = self._only()
        return _ox.download(on._handle, *_ox.find_global(handle, name))

    def write_global(self, name: str, data: Any) -> None:
        """Sets a global variable to bytes, or to those of an array on the host."""
        (on, handle), data = self._only(), memoryview(data).tobytes()
        address, size = _ox.find_global(handle, name)
        if len(data) != size:
            raise ValueError(f"'{name}' has {size} bytes, not {len(data)}")
        _ox.upload(on._handle, address, data)

    def cubin(self) -> bytes:
        """The machine code that the driver has made of the program."""
        return _ox.program_cubin(self._only()[1])

    def __repr__(self) -> str:
        return f"<Program of {', '.join(self.kernel_names) or 'no kernels'}>"


class Kernel(_ox.Launcher):
    """A kernel of a program. `kernel[grid, block](x, y)` launches it where its arrays are.

    `grid` and `block` are numbers or tuples, and may be keywords of the call too. Its other
    keywords are `shared` (bytes), `stream`, `cluster`, `cooperative`, `specialise`, which compiles
    a variant for this shape and these integers, and `check`, which runs the CPU's checker. On a
    GPU the launch goes into the current stream of PyTorch or CuPy, and the call does not wait.
    """

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name
        self._writes: dict[int, bool] = {}

    def _load(self, target: int, check: int) -> _ox.Handle:
        handle: _ox.Handle = _ox.find_kernel(self.program._load(target, bool(check))[1], self.name)
        return handle

    @property
    def properties(self) -> dict[str, int]:
        """Its "registers", "max_threads", "static_shared" and "local_memory"."""
        handle = _ox.find_kernel(self.program._only()[1], self.name)
        return {name: _ox.kernel_property(handle, i) for i, name in enumerate(_KERNEL_PROPERTIES)}

    def _may_write(self, index: int) -> bool:
        """False if the module shows that the kernel only reads through an argument."""
        if index not in self._writes:
            self._writes[index] = self._finds_write(index)
        return self._writes[index]

    def _finds_write(self, index: int) -> bool:
        source = self.program._source
        ops = (
            source.walk("mir.kernel", "llvm.func", "gpu.func") if isinstance(source, Module) else ()
        )
        kernels = [op for op in ops if op.sym_name == self.name]
        if len(kernels) != 1 or "byval" in str(kernels[0].attributes):
            return True
        values = [a for a in kernels[0].body.arguments if _ox.mir_size_of(a.type)][
            index : index + 1
        ]
        if not values or not (values[0].type.kind == "memref" or values[0].type.name == "llvm.ptr"):
            return True
        pure, reads = 1 << 12, 1 << 14
        seen = set()
        while values:
            for op in values.pop().users:
                effects = _ox.op_total_effects(op) & (pure | 0b1111 << 14)
                if effects == reads or op in seen or op.name in ("memref.dim", "memref.rank"):
                    continue
                if effects != pure or op.regions or not op.results:
                    return True
                seen.add(op)
                values += op.results
        return False

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"


def _is_image(code: bytes) -> bool:
    """Whether this is PTX or machine code, and not IR."""
    is_ptx = re.search(rb"^[^\w\n]*\.(version|target)\s", code, re.MULTILINE)
    return bool(is_ptx) or code.startswith((_CUBIN, _FATBIN))


def load(
    source: Module | Path | bytes,
    device: Device | str | None = None,
    *,
    check: bool = False,
    **options: Unpack[CompileOptions],
) -> Program:
    """Makes a program of a module, of PTX or IR as text, of a cubin, or of a file with any of them.

    Without a `device`, the program is compiled for the device of the arrays that a launch gets.
    With `check`, each launch runs under the CPU's checker. Later changes to a module do not
    reach the program.
    """
    name = None
    # No text that has a kernel lacks both of these.
    if isinstance(source, os.PathLike) or (isinstance(source, str) and not {*"{\n"} & {*source}):
        name = os.fspath(source).encode(errors="backslashreplace").decode()
        with open(source, "rb") as file:
            source = file.read()
    if isinstance(source, str):
        source = source.encode(errors="surrogateescape")
    if isinstance(source, bytes) and name and name.endswith((".ll", ".bc")):
        source = import_llvm(source, name)
    elif isinstance(source, bytes) and not _is_image(source):
        source = parse(source, name or "<text>")
    if not isinstance(source, bytes):
        lowered = prepared(source)
        source = source.clone() if lowered is source else lowered
    if not (device is None or isinstance(device, (str, Device))):
        raise TypeError(f"expected a device or its name, not {type(device)}")
    return Program(source, name or "<ptx>", device, bool(check), options)
