"""A small kernel language: `@kernel` compiles a Python function for the arguments that it gets.

It has numbers, arrays of any rank and strides, `if`, `for`, `while` and shared memory. The compiler
walks the function's syntax tree and builds ops as it goes. An expression gives an `oxir.Value` if
it is known only at run time, and otherwise an ordinary Python object.
docs/python-tutorial.md explains each step.
"""

import ast
import inspect
import math
import operator
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import oxir
from oxir import Type, Value
from oxir.dialects import arith, memref, mir, nvvm

Array = Any  # for annotations: an array of NumPy, PyTorch, CuPy or JAX

# ---- Types ----

TYPES = {"bool": oxir.i1, "bfloat16": oxir.bf16}
TYPES |= {f"float{bits}": Type(f"f{bits}") for bits in (16, 32, 64)}
TYPES |= {f"int{bits}": Type(f"si{bits}") for bits in (8, 16, 32, 64)}
TYPES |= {f"uint{bits}": Type(f"ui{bits}") for bits in (8, 16, 32, 64)}
PYTHON_TYPES = {bool: oxir.i1, int: oxir.si64, float: oxir.f64}


def type_of(argument: Any) -> Type:
    if type(argument) in PYTHON_TYPES:
        return PYTHON_TYPES[type(argument)]
    element = TYPES.get(str(getattr(argument, "dtype", "")).removeprefix("torch."))
    if element is None:
        raise TypeError(f"a kernel takes numbers and arrays of numbers, not {type(argument)}")
    unknown = [None] * len(argument.shape)
    return Type.memref(unknown, element, strides=unknown) if unknown else element


def fail(message: str) -> NoReturn:
    raise oxir.Location.current().error(message)


def is_array(x: Any) -> bool:
    return isinstance(x, Value) and x.type.kind == "memref"


def number_type(x: Any) -> Type:
    if type(x) in PYTHON_TYPES:
        return PYTHON_TYPES[type(x)]
    return x.type if isinstance(x, Value) and not is_array(x) else fail("expected a number")


def convert(x: Any, to: Type) -> Value:
    """The number as a value of that type."""
    own = number_type(x)
    if not isinstance(x, Value):
        return mir.const(x if to.is_float else bool(x) if to.width == 1 else int(x), to)
    if to.width == 1 and own != to:
        return mir.cmp(x, mir.const(0, own), "ne")
    return x if own == to else mir.cast(x, to)


def common_type(*numbers: Any) -> Type:
    """Floats win over integers, then the wider type. A constant yields to a value of its sort."""

    def rank(x: Any) -> tuple[bool, bool, bool, int]:
        own = number_type(x)
        return own.is_float, own.width > 1, isinstance(x, Value), own.width

    best = number_type(max(numbers, key=rank))
    if best.is_integer and {"s", "u"} <= {str(x.type)[0] for x in numbers if isinstance(x, Value)}:
        return oxir.si64
    return best


def promote(x: Any, y: Any) -> tuple[Value, Value]:
    both = common_type(x, y)
    return convert(x, both), convert(y, both)


# ---- What a kernel can call. These run while it is compiled, and build its ops. ----


def register(name: str, axis: int) -> Any:
    read = getattr(nvvm, f"read_ptx_sreg_{name}_{'xyz'[axis]}")
    return mir.cast(read(oxir.ui32), oxir.si64)


def thread_index(axis: int = 0) -> Any:
    return register("tid", axis)


def block_index(axis: int = 0) -> Any:
    return register("ctaid", axis)


def block_size(axis: int = 0) -> Any:
    return register("ntid", axis)


def grid_size(axis: int = 0) -> Any:
    return register("nctaid", axis)


def global_index(axis: int = 0) -> Any:
    return mir.add(mir.mul(block_index(axis), block_size(axis)), thread_index(axis))


def barrier() -> None:
    nvvm.barrier()


def shared(shape: int | tuple[int, ...], dtype: Type) -> Array:
    """An array that the threads of a block share. Its shape must be constant."""
    sizes = shape if isinstance(shape, tuple) else (shape,)
    if not all(isinstance(size, int) for size in sizes):
        fail("the shape of a shared array must be constant")
    return memref.alloca(type=Type.memref(sizes, dtype, space=3))


def cast(x: Any, dtype: Type) -> Any:
    return convert(x, dtype)


def atomic_add(array: Array, index: Any, x: Any) -> Any:
    """Adds to an element of an array of floats, and gives what was there."""
    element = array.type.element
    return memref.atomic_rmw(convert(x, element), array, "addf", indices(array, index), element)


def indices(array: Any, index: Any) -> list[Value]:
    numbers = index if isinstance(index, tuple) else (index,)
    if not is_array(array) or len(numbers) != len(array.type.shape):
        fail("this needs an array, and an index for each of its dimensions")
    if any(number_type(i).is_float or (isinstance(i, int) and i < 0) for i in numbers):
        fail("an index must be an integer, and not negative")
    return [
        arith.index_cast(mir.cast(convert(i, oxir.si64), oxir.i64), oxir.index) for i in numbers
    ]


def shape_of(array: Value) -> tuple[Any, ...]:
    def size(axis: int) -> Value:
        dim = memref.dim(array, arith.constant(axis, oxir.index))
        return mir.cast(arith.index_cast(dim, oxir.i64), oxir.si64)

    return tuple(known or size(axis) for axis, known in enumerate(array.type.shape))


def as_float(x: Any) -> Value:
    return convert(x, number_type(x) if number_type(x).is_float else oxir.f64)


def maths(build: Callable[[Value], Value]) -> Callable[[Any], Value]:
    return lambda x: build(as_float(x))


BUILTINS: dict[Any, Callable[..., Any]] = {
    min: lambda x, y: mir.min(*promote(x, y)),
    max: lambda x, y: mir.max(*promote(x, y)),
    abs: lambda x: x if x.type.is_unsigned else mir.abs(x),
    len: lambda array: shape_of(array)[0],
    int: lambda x: convert(x, oxir.si64),
    float: lambda x: convert(x, oxir.f64),
}
BUILTINS |= {
    getattr(math, n): maths(getattr(mir, n)) for n in ["sqrt", "exp", "log", "sin", "cos", "tanh"]
}

# ---- Operators: what Python does with constants, and what to build for values ----


def modulo(x: Value, y: Value) -> Value:
    """Python's remainder has the divisor's sign, where the machine's has the dividend's."""
    rest, zero = mir.rem(x, y), mir.const(0, x.type)
    signs_differ = mir.xor(mir.cmp(rest, zero, "lt"), mir.cmp(y, zero, "lt"))
    return mir.select(mir.and_(mir.cmp(rest, zero, "ne"), signs_differ), mir.add(rest, y), rest)


def floor_divide(x: Value, y: Value) -> Value:
    quotient = mir.div(mir.sub(x, modulo(x, y)), y)
    return mir.round(quotient) if x.type.is_float else quotient


def comparison(predicate: Any) -> Callable[[Value, Value], Value]:
    return lambda x, y: mir.cmp(x, y, predicate)


OPERATORS: dict[type, tuple[Callable[[Any, Any], Any], Callable[[Value, Value], Value]]] = {
    ast.Add: (operator.add, mir.add),
    ast.Sub: (operator.sub, mir.sub),
    ast.Mult: (operator.mul, mir.mul),
    ast.Div: (operator.truediv, lambda x, y: mir.div(as_float(x), as_float(y))),
    ast.Pow: (operator.pow, lambda x, y: mir.pow(as_float(x), as_float(y))),
    ast.FloorDiv: (operator.floordiv, floor_divide),
    ast.Mod: (operator.mod, modulo),
    ast.BitAnd: (operator.and_, mir.and_),
    ast.BitOr: (operator.or_, mir.or_),
    ast.BitXor: (operator.xor, mir.xor),
    ast.LShift: (operator.lshift, mir.shl),
    ast.RShift: (operator.rshift, mir.shr),
    ast.Eq: (operator.eq, comparison("eq")),
    ast.NotEq: (operator.ne, comparison("ne")),
    ast.Lt: (operator.lt, comparison("lt")),
    ast.LtE: (operator.le, comparison("le")),
    ast.Gt: (operator.gt, comparison("gt")),
    ast.GtE: (operator.ge, comparison("ge")),
}


def apply(op: ast.AST, x: Any, y: Any) -> Any:
    fold, build = OPERATORS.get(type(op)) or fail("a kernel cannot use this operator")
    return build(*promote(x, y)) if isinstance(x, Value) or isinstance(y, Value) else fold(x, y)


# ---- The compiler ----


class Compiler:
    def __init__(self, function: Callable[..., None], types: Sequence[Type]) -> None:
        lines, self.first_line = inspect.getsourcelines(function)
        self.file = function.__code__.co_filename
        self.indent = len(lines[0]) - len(lines[0].lstrip())
        tree = ast.parse(textwrap.dedent("".join(lines))).body[0]
        assert isinstance(tree, ast.FunctionDef)
        names = [parameter.arg for parameter in tree.args.args]
        if len(names) != len(types):
            raise TypeError(f"{tree.name}() takes {len(names)} arguments, but got {len(types)}")
        outer = inspect.getclosurevars(function)
        self.outer = {**outer.builtins, **outer.globals, **outer.nonlocals}
        self.variables: dict[str, Value] = {}  # the address of each number that has a name
        self.arrays: dict[str, Value] = {}
        with self.locate(tree), oxir.Module() as module, mir.kernel(tree.name, types) as arguments:
            self.module, self.entry = module, oxir.InsertionPoint.current().block
            for name, argument in zip(names, arguments, strict=True):
                self.bind(name, argument)
            self.run(tree.body)

    def locate(self, node: ast.stmt | ast.expr) -> oxir.Location:
        line, column = self.first_line + node.lineno - 1, self.indent + node.col_offset + 1
        return oxir.Location(self.file, line, column)

    def bind(self, name: str, x: Any) -> None:
        if name in self.arrays or (is_array(x) and name in self.variables):
            fail(f"'{name}' is an array, or would become one, so it cannot change")
        if is_array(x):
            self.arrays[name] = x
            return
        if name not in self.variables:
            with self.entry.start:
                self.variables[name] = mir.alloca(mir.ptr(number_type(x), mutable=True))
        held = self.variables[name].type.element
        if number_type(x) != held and common_type(mir.undef(held), x) != held:
            fail(f"'{name}' holds {held}, so it cannot take {number_type(x)}; use cast()")
        mir.store(convert(x, held), self.variables[name])

    def assign(self, target: ast.expr, x: Any) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, x)
            case ast.Tuple(parts) if isinstance(x, tuple) and len(x) == len(parts):
                for part, item in zip(parts, x, strict=True):
                    self.assign(part, item)
            case ast.Subscript(base, index):
                array = self.evaluate(base)
                at = indices(array, self.evaluate(index))
                memref.store(convert(x, array.type.element), array, at)
            case _:
                fail("this cannot be assigned to")

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            with self.locate(statement):
                self.statement(statement)
            if isinstance(statement, ast.Return | ast.Break | ast.Continue):
                break

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([target], value):
                self.assign(target, self.evaluate(value))
            case ast.AugAssign(target, op, value):
                self.assign(target, apply(op, self.evaluate(target), self.evaluate(value)))
            case ast.If(test, body, otherwise):
                with mir.if_(self.truth(test)):
                    self.run(body)
                if otherwise:
                    with mir.else_():
                        self.run(otherwise)
            case ast.For(target, ast.Call(ast.Name("range"), [_, *_] as bounds, []), body, []):
                given = [self.evaluate(bound) for bound in bounds]
                if len(given) > 3 or common_type(*given).is_float:
                    fail("range() takes up to three integers")
                numbers = [convert(n, oxir.si64) if isinstance(n, Value) else n for n in given]
                with mir.for_(*(numbers if given[1:] else [0, *numbers])) as counter:
                    self.assign(target, counter)
                    self.run(body)
            case ast.While(test, body, []):
                with mir.while_(lambda: self.truth(test)):
                    self.run(body)
            case ast.Break():
                mir.break_()
            case ast.Continue():
                mir.continue_()
            case ast.Return(None):
                mir.return_()
            case ast.Assert(test, None):
                mir.assert_(self.truth(test))
            case ast.Expr(value):
                self.evaluate(value)
            case _ if not isinstance(node, ast.Pass):
                fail("a kernel cannot have this statement")

    def truth(self, node: ast.expr, is_value: bool = False) -> Value:
        if not isinstance(node, ast.BoolOp):
            if number_type(x := self.evaluate(node)) != oxir.i1 and is_value:
                fail("outside a condition, `and` and `or` take only truths")
            return convert(x, oxir.i1)
        # Each part is worked out only if those before it have not settled the answer.
        answer = mir.variable(self.truth(node.values[0], is_value))
        for part in node.values[1:]:
            so_far = mir.load(answer)
            with mir.if_(so_far if isinstance(node.op, ast.And) else mir.not_(so_far)):
                mir.store(self.truth(part, is_value), answer)
        return mir.load(answer)

    def evaluate(self, node: ast.expr) -> Any:
        with self.locate(node):
            try:
                return self.expression(node)
            except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
                fail(str(error))

    def expression(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name) if name in self.variables:
                return mir.load(self.variables[name])
            case ast.Name(name):
                known = self.outer | self.arrays
                return known[name] if name in known else fail(f"'{name}' has no value here")
            case ast.Tuple(parts):
                return tuple(self.evaluate(part) for part in parts)
            case ast.Attribute(base, name):
                if not is_array(x := self.evaluate(base)):
                    return getattr(x, name)
                parts_of = {"shape": shape_of(x), "dtype": x.type.element}
                return parts_of.get(name) or fail("an array has only `shape` and `dtype`")
            case ast.Subscript(base, index):
                x, at = self.evaluate(base), self.evaluate(index)
                if isinstance(x, tuple) and isinstance(at, int):
                    return x[at]
                return memref.load(x, indices(x, at))
            case ast.BinOp(left, op, right):
                return apply(op, self.evaluate(left), self.evaluate(right))
            case ast.Compare(left, [comparing], [right]):
                return apply(comparing, self.evaluate(left), self.evaluate(right))
            case ast.UnaryOp(ast.USub(), operand):
                return mir.neg(x) if isinstance(x := self.evaluate(operand), Value) else -x
            case ast.UnaryOp(ast.Not(), operand):
                return mir.not_(self.truth(operand))
            case ast.BoolOp():
                return self.truth(node, is_value=True)
            case ast.Call(callee, arguments, []):
                function, values = self.evaluate(callee), [self.evaluate(a) for a in arguments]
                if function in BUILTINS and any(isinstance(x, Value) for x in values):
                    return BUILTINS[function](*values)
                if function in BUILTINS or getattr(function, "__module__", "") == __name__:
                    return function(*values)
                fail("a kernel cannot call this function")
        fail("a kernel cannot have this expression")


class kernel:
    """Makes a function a kernel. `function[grid, block](x, y)` launches it where its arrays are."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.compiled: dict[tuple[Any, ...], oxir.Kernel] = {}

    def module(self, *arguments: Any) -> oxir.Module:
        """The IR for arguments like these."""
        return Compiler(self.function, [type_of(x) for x in arguments]).module

    def __getitem__(self, shape: tuple[Any, ...]) -> Callable[..., None]:
        def launch(*arguments: Any, **options: Any) -> None:
            key = tuple([(x.dtype, x.ndim) if hasattr(x, "ndim") else type(x) for x in arguments])
            if not (compiled := self.compiled.get(key)):
                compiled = self.compiled[key] = oxir.load(self.module(*arguments)).kernel()
            compiled[shape](*arguments, **options)

        return launch
