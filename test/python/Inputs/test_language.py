"""The example language gives what Python itself does, and points at what it refuses."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import oxir

sys.path.append(str(Path(__file__).resolve().parents[3] / "examples/python"))
import kernels  # noqa: E402
import language  # noqa: E402


def arithmetic(x: Any, out: Any) -> None:
    for i in range(len(x) - 1, -1, -1):
        for j in range(len(x)):
            a, b = x[i], x[j]
            if b == 0 or (a > 6 and not b < 0):
                continue
            out[i, j, 0], out[i, j, 1] = a // b, a % b
            out[i, j, 2] = a / b + min(a, b) - abs(-a) * math.sqrt(abs(b))
            total = 0
            for k in range(int(a), -int(a), int(b)):
                total += k << 1 | 1
            while True:
                total -= 7
                if total < 0:
                    break
            out[i, j, 3] = total
        if i == 1:
            return


@pytest.mark.parametrize("dtype", ["i4", "f8"])
def test_it_computes_as_python_does(dtype: str) -> None:
    x = np.array([1, -7, -2, 0, 3, 7], dtype)
    wanted, got = np.zeros((2, 6, 6, 4))
    arithmetic(x, wanted)
    language.kernel(arithmetic)[1, 1](x, got, check=True)
    np.testing.assert_allclose(got, wanted)


def test_the_examples_agree_with_numpy() -> None:
    kernels.main(on_gpu=False)
    assert len(Path(language.__file__).read_text().splitlines()) < 400


def test_it_takes_the_arrays_of_a_device() -> None:
    x, y = (oxir.device("cpu").array(np.full(3, n, "f4")) for n in (1, 2))
    kernels.saxpy[1, 4](3.0, x, y)
    assert y.numpy().tolist() == [5] * 3


def test_a_mistake_has_its_line() -> None:
    @language.kernel
    def truncates(x: Any) -> None:
        total = 0
        total += x[0]

    with pytest.raises(oxir.Error, match=r"test_language.py:\d+:9: .*holds si64.*\n +total \+= x"):
        truncates[1, 1](np.zeros(1))


def test_what_would_differ_from_python_is_refused() -> None:
    def chooses(x: Any) -> None:
        x[0] = x[0] or 5

    def counts_back(x: Any) -> None:
        x[-1] = 0

    def overflows(x: Any) -> None:
        x[0] = x[0] + 2**8

    for function, words in ((chooses, "truths"), (counts_back, "negative"), (overflows, "ui8")):
        with pytest.raises(oxir.Error, match=f"test_language.py.*{words}"):
            language.kernel(function).module(np.zeros(1, "u1"))
