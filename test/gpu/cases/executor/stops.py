"""Random programs with collectives strewn through them, which must change no result.

Each makes the executor cut the kernel there, and carry every live value across. OX_RANDOM_STOPS
says how many modules to try (default 1).
"""

import os
import random
import re
import runpy
from dataclasses import replace
from pathlib import Path

batch_case = runpy.run_path(str(Path(__file__).parents[1] / "random_programs.py"))["batch_case"]


def strew(text, seed):
    rng = random.Random(seed)
    functions = re.split(r"(?m)^(?=mir\.(?:func|kernel) )", text)
    names = [re.findall(r"@[\w.]+", function) for function in functions[1:]]
    # The executor cannot stop in what a pointer or a recursion leads to.
    barred = set(re.findall(r"addr_of (@[\w.]+)", text)) | {n[0] for n in names if n[0] in n[1:]}
    for _ in names:
        barred |= {callee for n in names if n[0] in barred for callee in n}
    stops = iter(range(10**9))

    def stop(line):
        wanted = rng.random() < 0.04
        return f"  %stop{next(stops)} = nvvm.activemask : ui32\n" * wanted + line[0]

    for i, function in enumerate(functions[1:], 1):
        if names[i - 1][0] not in barred:
            functions[i] = re.sub(r"(?m)^  %[\w.]+ = mir\.", stop, function)
    assert next(stops) > 10
    return "".join(functions)


def with_stops(number):
    plain = batch_case(range(1000 + 4 * number, 1004 + 4 * number))
    return replace(plain, text=lambda: strew(plain.text(), number), gpu=False)


for number in range(int(os.environ.get("OX_RANDOM_STOPS", "1"))):
    globals()[f"module_{number}"] = with_stops(number)
