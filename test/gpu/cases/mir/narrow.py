"""Every pair of 8-bit operands, and a sample of 16-bit ones, for the ops that a GPU does in wider
registers. A result is also compared with the type's limits, which assemblers fuse with clamping."""

from typing import Any

import numpy as np
from suite import Launch, Out, case

TYPES: dict[str, Any] = {"ui8": np.uint8, "si8": np.int8, "ui16": np.uint16, "si16": np.int16}
OPS = {
    "saturating_add": np.add,
    "saturating_sub": np.subtract,
    "saturating_mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}
KERNEL = """
mir.kernel @{op}_{t}(%x: !mir.ptr<{t}>, %y: !mir.ptr<{t}>, %out: !mir.ptr<mut array<3 x {t}>>) {{
  %column = nvvm.read.ptx.sreg.tid.x : ui32
  %row = nvvm.read.ptx.sreg.ctaid.x : ui32
  %p = mir.offset %x, %row : !mir.ptr<{t}>
  %q = mir.offset %y, %column : !mir.ptr<{t}>
  %width = mir.const 256 : ui32
  %start = mir.mul %row, %width : ui32
  %i = mir.add %start, %column : ui32
  %to = mir.offset %out, %i : !mir.ptr<mut array<3 x {t}>>
{parts}  %all = mir.aggregate (%r0, %is1, %is2) : !mir.array<3 x {t}>
  mir.store %all, %to
  mir.return
}}"""
# Each result comes from loads of its own, so that it has one use.
PART = """  %a{k} = mir.load volatile %p : {t}
  %b{k} = mir.load volatile %q : {t}
  %r{k} = mir.{op} %a{k}, %b{k} : {t}
  %limit{k} = mir.const {limit} : {t}
  %equal{k} = mir.cmp eq %r{k}, %limit{k} : {t}
  %is{k} = mir.cast %equal{k} : {t}
"""


def kernel(op, t):
    limits = (0, np.iinfo(TYPES[t]).min, np.iinfo(TYPES[t]).max)
    parts = "".join(PART.format(k=k, t=t, op=op, limit=limit) for k, limit in enumerate(limits))
    return KERNEL.format(op=op, t=t, parts=parts)


def launches(rng):
    for t, dtype in TYPES.items():
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        y = np.linspace(least, most, 256).astype(np.int64)
        x = y if most < 256 else y[::15]
        for op, function in OPS.items():
            r = function(x[:, None], y).clip(least, most)
            expected = np.stack([r, r == least, r == most], -1).astype(dtype)
            args = [x.astype(dtype), y.astype(dtype), Out(expected)]
            yield Launch(f"{op}_{t}", grid=len(x), block=256, args=args)


MODULE = "".join(kernel(op, t) for op in OPS for t in TYPES)
optimised = case(text=MODULE, cpu=False)(launches)
unoptimised = case(text=MODULE, cpu=False, flags=["-O0"])(launches)
