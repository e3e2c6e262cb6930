"""random_calls.py FIRST_SEED SEEDS CALLS: uses the API at random, mostly wrongly.

Calls pick their arguments among all that earlier ones gave, alive or erased, of two contexts.
Hooks, patterns, passes, finalisers and a second thread make such calls too. Any call may raise, but
none may crash, and a module that verifies must read back from its own text.
"""

import array
import contextlib
import faulthandler
import gc
import importlib
import inspect
import random
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import oxir

TEXTS = [
    """mir.global mut @g : ui32 = 0
    mir.func private @twice(%x: ui32) -> ui32 { %y = mir.add %x, %x : ui32  mir.return %y }
    mir.kernel @k(%s: !mir.slice<mut ui32>, %n: ui32) {
      %p = mir.alloca : !mir.ptr<mut ui32>
      %zero = mir.const 0 : ui32
      %one = mir.const 1 : ui32
      mir.store %n, %p
      mir.br ^test(%zero)
    ^test(%i: ui32):
      %c = mir.cmp lt %i, %one : ui32
      mir.cond_br %c, ^body, ^done
    ^body:
      %v = mir.load %p : ui32
      %w = mir.call @twice(%v) : ui32
      %m = "wild.mix"(%w, %one) : (ui32, ui32) -> ui32
      %at = mir.elem_addr %s[%i] : !mir.ptr<mut ui32>
      mir.store %m, %at
      %next = mir.add %i, %one : ui32
      mir.br ^test(%next)
    ^done:
      mir.return
    }""",
    """gpu.module @m { gpu.func @k(%m: memref<?xi32>, %n: i32) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %n) -> i32 {
        %x = memref.load %m[%i] : memref<?xi32>
        %c = arith.cmpi slt, %x, %a : i32
        %y = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %a : i32 }
        scf.yield %y : i32
      }
      memref.store %r, %m[%c0] : memref<?xi32>
      gpu.return
    } }""",
]
PASSES = [
    "canonicalize",
    "cse",
    "dce",
    "sccp",
    "mem2reg",
    "sroa",
    "inline",
    "licm",
    "prune-branches",
    "symbol-dce",
    "lower-to-llvm",
    "convert-scf-to-cf",
    "convert-to-llvm",
    "any(cse,wild)",
    "wild",
    "nonsense",
    "unroll",
]
TYPES = (
    "i1 i32 ui32 f32 index !mir.ptr<mut~ui32> memref<?xi32> vector<4xf32> !wild.box<i32> !llvm.ptr"
)
ODD = [None, 0, 1, -1, 2**70, 1.5, True, "", "k", "lt", "value", "\0", b"x", (), [1, 2], {"a": 1}]
# These would start programs, touch files, or leave a `with` block unbalanced.
LEFT_OUT = {"load_plugin", "take_over"}


class Run:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pools: dict[str, list[Any]] = defaultdict(list)
        self.contexts = [oxir.Context(allow_unregistered=bool(i)) for i in range(2)]
        self.nesting = self.successes = 0
        self.builders = [
            getattr(module, name)
            for dialect in oxir.current_context().dialects
            if dialect != "dlti"
            for module in [importlib.import_module(f"oxir._ops.{dialect}")]
            for name in vars(module)
            if not name.startswith("_")
        ]
        run = self

        class Mix(oxir.Op, name="wild.mix", traits=oxir.Trait.PURE):
            lhs, rhs, mixed = oxir.operand(), oxir.operand(), oxir.result("same(lhs)")

            def check(self) -> None:
                run.meddle(self)

            def fold(self, *constants: Any) -> Any:
                return run.meddle(self) or run.random.choice([None, 3, self.lhs])

        class Box(oxir.DialectType, name="wild.box"):
            inner = oxir.parameter("type")

            @classmethod
            def stored_as(cls, *parameters: Any) -> Any:
                return run.meddle(parameters) or parameters[0]

        oxir.register_pass("wild", per_function=True)(self.meddle)
        lower = oxir.pattern(Mix)(lambda op: self.meddle(op) or op.lhs)
        with self.contexts[0]:
            self.contexts[1].register(oxir.Dialect("wild", [Mix, Box], lowering=lower))
        self.builders += [Mix, Box]

    def keep(self, thing: Any) -> None:
        if isinstance(thing, (tuple, list, filter)):
            for item in thing:
                self.keep(item)
        for cls in type(thing).__mro__:
            if cls.__module__.startswith("oxir.") and cls.__name__[0] != "_":
                pool = self.pools[cls.__name__]
                pool.append(thing)
                del pool[:-60]

    def pick(self, name: str) -> Any:
        pool = self.pools[name]
        return pool[-1 - int(len(pool) * self.random.random() ** 2)] if pool else None

    def argument(self, hint: str) -> Any:
        """Usually something of the kind that the hint suggests, and sometimes anything."""
        choose = self.random.choice
        if self.random.random() < 0.1:
            return choose([*ODD, self.pick(choose(list(self.pools) or [""])), Meddler(self)])
        kinds = [k for k in ("Operation", "Block", "Region", "Location") if k in hint]
        if "Successor" in hint or "a block" in hint:
            return choose([self.pick("Block"), (self.pick("Block"), [self.pick("Value")])])
        if "Type" in hint or hint.startswith("type"):
            return choose([choose(TYPES.split()).replace("~", " "), self.pick("Type")])
        if "one of " in hint:
            return choose(hint.partition("one of ")[2].split(", "))
        if "Passes" in hint:
            rule = oxir.pattern()(lambda op, *_: self.meddle(op))
            change = oxir.Conversion([rule][: choose([0, 1])], lambda type: self.meddle(type))
            return choose([*PASSES, *PASSES, rule, change, self.meddle])
        if kinds or hint.endswith("int"):
            return self.pick(choose(kinds)) if kinds else choose([0, 0, 1, 2, -1])
        if "any number" in hint or "Iterable" in hint:
            return [self.pick("Value") for _ in range(choose([0, 1, 1, 2]))]
        return choose([self.pick("Value")] * 5 + [self.pick("Attribute"), choose(ODD)])

    def build(self) -> Any:
        builder = self.random.choice(self.builders)
        hints = (builder.__doc__ or "").split("\n\n")[1:2] or ["lhs\nrhs"]
        lines = hints[0].split("\n")[: self.random.choice([1, 2, 3, 3, 4, 5])]
        point = self.random.choice([self.pick("Block"), self.pick("InsertionPoint"), None])
        with point or self.random.choice(self.contexts):
            return builder(*map(self.argument, lines))

    def member(self) -> Any:
        kinds = ["Operation"] * 4 + ["Module", "Value", "Block", *self.pools]
        subject = self.pick(self.random.choice(kinds))
        names = [name for name in dir(type(subject)) if name[0] != "_" and name not in LEFT_OUT]
        name = self.random.choice([*names, "__repr__", "__str__", "__iter__"])
        found = getattr(type(subject), name, None)
        if isinstance(found, property) and found.fset and self.random.random() < 0.5:
            return setattr(subject, name, self.argument(name))
        if not callable(found):
            return getattr(subject, name)
        if name.startswith("__"):
            return found(subject)
        parameters = inspect.signature(getattr(subject, name)).parameters.values()
        wanted = [p for p in parameters if p.kind != p.KEYWORD_ONLY and p.kind != p.VAR_KEYWORD]
        return getattr(subject, name)(*(self.argument(str(p.annotation)) for p in wanted))

    def edit(self) -> None:
        op, value = self.pick("Operation"), self.argument("")
        if self.random.random() < 0.5:
            op.operands[self.random.randrange(3)] = value
        elif self.random.random() < 0.5:
            del op.attributes[self.random.choice(list(op.attributes))]
        else:
            op.attributes[self.random.choice([*op.attributes, "x"])] = value

    def start(self) -> Any:
        with self.random.choice(self.contexts):
            module = oxir.parse(self.random.choice(TEXTS), verify=False)
        ops = list(module.walk())
        blocks = [op.block for op in ops]
        return [module, ops, blocks, [op.results for op in ops], [op.before for op in ops[1:]]]

    def passes(self) -> None:
        self.pick("Module").run_passes(self.argument("Passes"))

    def launch(self) -> Any:
        module, choice = self.pick("Module"), self.random.random()
        if choice < 0.6:
            return oxir.compile(module, arch="sm_90", backend="direct", cache=False)
        if choice < 0.7:
            with module.context:
                on = oxir.Device("cpu")
            return on, oxir.load(module, on, cache=False, opt_level=0).kernel()
        # An edit may have made the kernel's loop endless.
        kernel = self.pick("Kernel")
        timer = threading.Timer(1, kernel.program.device.cancel)
        timer.start()
        try:
            return kernel[1, 1](array.array("I", [0]), self.random.choice([7, self.argument("")]))
        finally:
            timer.cancel()

    def drop(self) -> None:
        for pool in self.pools.values():
            self.random.shuffle(pool)
            del pool[self.random.randrange(60) :]
        cycle: list[Any] = [Meddler(self)]
        cycle.append(cycle)

    def read_back(self) -> None:
        module = self.pick("Module")
        module.verify()
        self.nesting += 100
        try:
            with module.context:
                text = module.text(generic=True)
                again = oxir.parse(text, verify=False).text(generic=True)
        finally:
            self.nesting -= 100
        # The parser gives an empty table of symbols its block.
        lines = [
            [line for line in t.splitlines() if line.strip() != "^bb0:"] for t in (text, again)
        ]
        assert lines[0] == lines[1] or module.parent, text + again

    def step(self) -> Any:
        actions: list[Callable[[], Any]] = [self.member, self.build, self.edit, self.start]
        actions += [self.passes, self.launch, self.drop, self.read_back]
        result = self.random.choices(actions, [50, 14, 4, 3, 12, 1, 1, 2])[0]()
        self.keep(result)
        self.successes += 1
        return result

    def meddle(self, subject: Any = None) -> Any:
        """What every callback does: usually nothing, else more random calls, which may raise."""
        self.keep(subject)
        if self.nesting > 1 or self.random.random() < 0.8:
            return None
        self.nesting += 1
        try:
            self.steps(3)
            return self.step() if self.random.random() < 0.2 else None
        finally:
            self.nesting -= 1

    def steps(self, count: int) -> None:
        expected = (oxir.Error, TypeError, ValueError, ReferenceError, RuntimeError, LookupError)
        for _ in range(count):
            with contextlib.suppress(*expected, AttributeError, OverflowError, ImportError):
                self.step()


class Meddler:
    """An argument that calls the API while it is being read, and when it is collected."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def __index__(self) -> int:
        self.run.meddle()
        return 0

    def __iter__(self) -> Any:
        return iter([self.run.meddle()])

    def __del__(self) -> None:
        with contextlib.suppress(Exception):
            self.run.pick("Operation").erase()


def main(first: int, seeds: int, calls: int) -> None:
    faulthandler.enable()
    warnings.simplefilter("ignore")
    gc.set_threshold(50)
    sys.setswitchinterval(1e-5)
    failed: list[object] = []
    threading.excepthook = failed.append
    successes = 0
    for seed in range(first, first + seeds):
        print("seed", seed, flush=True)
        run = Run(seed)
        # Two threads in hooks of two contexts could wait for each other, so they share one.
        threads = [threading.Thread(target=run.steps, args=[calls])] * (seed % 4 == 3)
        del run.contexts[2 - len(threads) :]
        for thread in threads:
            thread.start()
        run.steps(calls)
        for thread in threads:
            thread.join()
        successes += run.successes
    assert not failed and successes > seeds * calls // 4, failed
    print(f"{successes} calls succeeded")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
