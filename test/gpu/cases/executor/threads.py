"""The CPU executor's threads against a GPU's: both must give what NumPy does, from CUDA C++."""

import numpy as np
from suite import InOut, Launch, Out, case

u32 = np.uint32


def indices():
    lane = np.tile(np.arange(5 * 3 * 7, dtype=np.uint64) % 32, 2 * 3 * 2)
    bit = np.uint64(1) << lane
    columns = [lane, bit - 1, 2 * bit - 1, ~(2 * bit - 1), ~(bit - 1), bit]
    return Launch("indices", (2, 3, 2), (5, 3, 7), [Out(np.stack(columns, 1).astype(u32))])


def rotate(rng):
    start = rng.integers(0, 1000, (3, 100)).astype(u32)
    value, history = start.copy(), np.zeros((3, 100, 4), u32)
    for i in range(7):
        history += (value[..., None] % 4 == np.arange(4)) * u32(i)
        value = np.roll(value, -1, 1) + (np.arange(100) % 3 == 0) * u32(i)
    value += np.take_along_axis(history, value[..., None] % 4, 2)[..., 0] * u32(1000)
    return Launch("rotate", 3, 100, [InOut(start, value), u32(7)], shared=400)


def shuffles():
    t = np.arange(64)
    lane, base, v = t % 32, t // 32 * 32, t * 3
    summed = v + v[t ^ 2]
    mirrored = base + 31 - lane + 100 * (31 - lane >= 10)
    columns = [
        v[np.where(t % 8 >= 3, t - 3, t)],
        v[np.where(t % 16 < 11, t + 5, t)],
        v[np.where((t ^ 9) <= (t | 7), t ^ 9, t)],
        v[t // 4 * 4 + lane * 7 % 4],
        np.where(t % 2, summed + summed[t ^ 4], summed),
        np.where(lane < 10, mirrored, 2),
        np.where(lane < 10, 1, mirrored),
        np.where(lane % 3, 0, 11 * base + sum(range(0, 32, 3))),
    ]
    return Launch("shuffles", 1, 64, [Out(np.stack(columns, 1).astype(u32))])


def votes(rng):
    x = rng.integers(-3, 4, 64).astype(np.int32)
    x[16:32] = x[16:32].clip(-2, 2)
    rows = []
    for t in range(64):
        half, warp = x[t // 16 * 16 :][:16], x[t // 32 * 32 :][:32]
        mask = 0xFFFF << (t & 16)
        equal = sum(1 << i for i in range(32) if warp[i] == x[t])
        agree = t // 16 != 2
        rows.append(
            [any(half > 2), all(half > -3), all(half > 2) or not any(half > 2), equal, equal & mask]
            + [mask * agree, agree, min(half), max(warp.view(u32)), sum(x > 0), all(x > -3) + 2]
            + [np.bitwise_xor.reduce(half)]
        )
    return Launch("votes", 1, 64, [x, Out(np.array(rows, np.int64).astype(u32))])


def pipeline(rng):
    data = rng.integers(0, 1000, (5, 256)).astype(u32)
    kept = np.where(np.arange(256) < 254, data, 0)
    sums = kept[:, ::-1].reshape(20, 64).sum(0).astype(u32)
    return Launch("pipeline", 1, 64, [data, Out(sums), u32(5)])


def calls():
    def fibonacci(n, t):
        return n + t if n < 2 else fibonacci(n - 1, t) + fibonacci(n - 2, t)

    rows = [
        [(5 + t % 4) * 3 if t % 2 else fibonacci(t, t), 2 * [10 + t, 20, 30][t % 3] + 4, 1 << t % 3]
        for t in range(12)
    ]
    return Launch(
        "calls", 1, 12, ["struct=i8:4,u64:10,u64:20,u64:30", Out(np.array(rows, np.uint64))]
    )


def launches(rng):
    yield from (indices(), rotate(rng), shuffles(), votes(rng), pipeline(rng), calls())
    handed = np.outer(np.arange(5), np.arange(32)[::-1]).astype(u32)
    yield Launch("named_barriers", 1, 96, [Out(handed)])
    words = InOut(np.zeros(9, np.int32), np.array([0] + [256] * 8, np.int32))
    yield Launch(
        "locks", 8, 128, [words, InOut(np.zeros(1, u32), np.full(1, 16 * sum(range(128)), u32))]
    )
    counts = np.arange(1280, 0, -1).astype(u32)
    yield Launch("chain", 32, 40, [InOut(np.zeros_like(counts), counts), u32(1280)])
    data = np.arange(96).astype(u32) * 5
    yield Launch("mbarriers", 1, 96, [InOut(data, np.roll(data, -3 * 37) + 3)])
    line = r"-1\|    7\|ff  \|-1099511627776\|0.12\|1e-07\|z\|text\|  5\|%\n"
    yield Launch("speak", 2, 4, [u32(99)], stdout=line * 2)
    yield Launch("speak", 2, 4, [u32(6)], fails="x < 3")


def compiled(level):
    command = ["./compile.sh", level]
    return case("threads.cu", command=command, arch="sm_90", backends=["llvm"])(launches)


unoptimised = compiled("-O0")
optimised = compiled("-O2")
