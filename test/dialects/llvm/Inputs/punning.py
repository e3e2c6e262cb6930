"""Prints a program whose functions copy, set, read and write two slots as random types."""

import random

SCALARS = {"i8": 1, "i16": 2, "i24": 3, "i32": 4, "i64": 8, "i128": 16, "half": 2, "float": 4}
SCALARS |= {"double": 8, "ptr": 8, "<2 x i32>": 8, "<4 x i8>": 4}
ACCESSED = SCALARS | {"{i32, i32}": 8, "[4 x i16]": 8, "{ptr}": 8}
PADDED = {"{i8, i32}": 8, "{i16, i8}": 4, "[2 x {i8, i16}]": 8, "i24": 4, "x86_fp80": 16, "i1": 1}
SLOTS = ACCESSED | PADDED
FUNCTIONS = 400
rng = random.Random(1)


def source() -> str:
    return f"ptr getelementptr (i8, ptr @source, i64 {rng.randrange(40)})"


def copy(to: str, origin: str, size: int) -> str:
    return f"call void @llvm.memcpy.p0.p0.i64({to}, {origin}, i64 {size}, i1 false)"


def step(number: int, size: int) -> str:
    slot, other = rng.sample(["ptr %a", "ptr %b"], 2)
    kind = rng.choice([name for name, needed in ACCESSED.items() if needed <= size])

    def move(to: str, origin: str) -> str:
        load = f"%v{number} = load {kind}, {origin}, align 1"
        return f"{load}\nstore {kind} %v{number}, {to}, align 1"

    shown = [move("ptr @out", slot), copy("ptr @out", slot, size)]
    hidden = [move(slot, source()), copy(slot, other, size)]
    return rng.choice([*hidden, *(f"{text}\ncall void @show()" for text in shown)])


def function(number: int) -> str:
    first = rng.choice(list(SLOTS))
    size = SLOTS[first]
    second = rng.choice([name for name in SLOTS if SLOTS[name] == size])
    lines = [f"define void @f{number}() {{", f"%a = alloca {first}", f"%b = alloca {second}"]
    for slot in ("ptr %a", "ptr %b"):
        byte = rng.choice([0, 37])
        fill = f"call void @llvm.memset.p0.i64({slot}, i8 {byte}, i64 {size}, i1 false)"
        lines.append(rng.choice([fill, copy(slot, source(), size)]))
    lines += [step(i, size) for i in range(rng.randrange(1, 6))]
    return "\n".join([*lines, "ret void", "}"])


print(f"""target datalayout = "e-i64:64-i128:128-f80:128"
@source = global [64 x i8] [{", ".join(f"i8 {rng.randrange(1, 100)}" for _ in range(64))}]
@out = global [2 x i64] zeroinitializer
@format = constant [9 x i8] c"%lx %lx\\0A\\00"
declare i32 @printf(ptr, ...)
define void @show() {{
  %low = load i64, ptr @out
  %high = load i64, ptr getelementptr (i64, ptr @out, i64 1)
  call i32 (ptr, ...) @printf(ptr @format, i64 %low, i64 %high)
  ret void
}}""")
print(*map(function, range(FUNCTIONS)), sep="\n")
calls = (f"call void @f{number}()" for number in range(FUNCTIONS))
print("define i32 @main() {", *calls, "ret i32 0", "}", sep="\n")
