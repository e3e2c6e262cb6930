"""Cases for runner.test, of which some must fail."""

import numpy as np
from suite import ROOT, Case, Launch, Out

A = np.array([1, 2, np.nan, 0], np.float32)


def adding_zero(expected, zeros=4, fails=None, **comparison):
    args = [A, np.zeros(zeros, np.float32), Out(np.array(expected, np.float32), **comparison)]
    launch = Launch("vecadd", block=4, args=args, fails=fails)
    return Case(lambda _: [launch], ROOT / "examples/vecadd.oxir")


exact = adding_zero([1, 2, -np.nan, 0])
off_by_a_bit = adding_zero([1.0000001, 2, np.nan, 0])
other_zero = adding_zero([1, 2, np.nan, -0.0])
within = adding_zero([1.001, 2, np.nan, 0], rtol=0.01)
not_a_number = adding_zero([1, 2, 3, 0], rtol=1e9)
masked = adding_zero([0, 1, 9, 2], mask=np.array([1, 1, 0, 1]), sort=True)
traps = adding_zero(A, zeros=3)
should_trap = adding_zero(A, fails="trap")
