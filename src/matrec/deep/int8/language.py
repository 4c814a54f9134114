"""A small language for vector kernels: Python that, when run, writes LLVM's IR.

A `for` over `Code.loop` becomes a loop, and any other is unrolled. No arithmetic is ever reordered, so a
kernel gives the same bits at every vector width.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

F32, I8, I16, I32, I64 = ir.FloatType(), ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64)


def vector(element: ir.Type, lanes: int) -> ir.Type:
    return ir.VectorType(element, lanes) if lanes > 1 else element


def _operator(for_integers: str, for_floats: str = "") -> Callable[["Value", Any], "Value"]:
    def apply(self: "Value", other: Any) -> "Value":
        build = getattr(self.code.builder, for_floats if self.element == F32 else for_integers)
        return Value(self.code, build(self.raw, self.like(other).raw))

    return apply


@dataclass(frozen=True)
class Value:
    """A number or a vector. A number on the right of a vector is spread over its lanes."""

    code: "Code"
    raw: Any

    __add__, __sub__ = _operator("add", "fadd"), _operator("sub", "fsub")
    __mul__, __truediv__ = _operator("mul", "fmul"), _operator("", "fdiv")
    __floordiv__, __mod__ = _operator("udiv"), _operator("urem")
    __and__, __lshift__, __rshift__ = _operator("and_"), _operator("shl"), _operator("ashr")

    @property
    def element(self) -> ir.Type:
        return getattr(self.raw.type, "element", self.raw.type)

    @property
    def lanes(self) -> int:
        return getattr(self.raw.type, "count", 1)

    def like(self, other: Any) -> "Value":
        value = other if isinstance(other, Value) else self.code.constant(other, self.element)
        return value if value.lanes == self.lanes else value.spread(self.lanes)

    def spread(self, lanes: int) -> "Value":
        empty = ir.Constant(ir.VectorType(self.element, 1), None)
        return Value(self.code, self.code.builder.insert_element(empty, self.raw, I32(0))).pick([0] * lanes)

    def pick(self, lanes: Sequence[int]) -> "Value":
        if len(lanes) == 1:
            return Value(self.code, self.code.builder.extract_element(self.raw, I32(lanes[0])))
        order = ir.VectorType(I32, len(lanes))(list(lanes))
        return Value(self.code, self.code.builder.shuffle_vector(self.raw, self.raw, order))

    def reduce(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        if (lanes := self.lanes) == 1:
            return self
        return combine(self.pick(range(lanes // 2)), self.pick(range(lanes // 2, lanes))).reduce(combine)

    def convert(self, instruction: str, element: ir.Type) -> "Value":
        return Value(
            self.code, getattr(self.code.builder, instruction)(self.raw, vector(element, self.lanes))
        )

    def view(self, element: ir.Type, lanes: int) -> "Value":
        return Value(self.code, self.code.builder.bitcast(self.raw, vector(element, lanes)))

    def minimum(self, other: Any) -> "Value":
        return self._choose("<", self.like(other))

    def maximum(self, other: Any) -> "Value":
        return self._choose(">", self.like(other))

    def times_plus(self, factor: Any, term: Any) -> "Value":
        """Rounded once, on any processor that has the instruction."""
        return self.apply("fmuladd", factor, term)

    def apply(self, function: str, *others: Any) -> "Value":
        """One of LLVM's functions of floats, such as `sqrt`."""
        name = f"llvm.{function}.{f'v{self.lanes}' if self.lanes > 1 else ''}f32"
        return self.code.call(name, self.raw.type, self, *map(self.like, others))

    def _choose(self, relation: str, other: "Value") -> "Value":
        builder = self.code.builder
        compare = builder.fcmp_ordered if self.element == F32 else builder.icmp_signed
        return Value(self.code, builder.select(compare(relation, self.raw, other.raw), self.raw, other.raw))


@dataclass(frozen=True)
class Pointer:
    """An address, which `+` moves by whole elements."""

    code: "Code"
    raw: Any

    def __add__(self, count: Value | int) -> "Pointer":
        return Pointer(self.code, self.code.builder.gep(self.raw, [self.code.index(count).raw]))

    def to(self, element: ir.Type) -> "Pointer":
        return Pointer(self.code, self.code.builder.bitcast(self.raw, element.as_pointer()))

    def load(self, lanes: int = 1) -> Value:
        return Value(
            self.code, self.code.builder.load(self.to(vector(self.raw.type.pointee, lanes)).raw, align=1)
        )

    def store(self, value: Value) -> None:
        self.code.builder.store(value.raw, self.to(value.raw.type).raw, align=1)

    def prefetch(self) -> None:
        """Ask for this line in the second-level cache. Any address is safe."""
        read, second_level, data = (self.code.constant(flag, I32) for flag in (0, 2, 1))
        self.code.call("llvm.prefetch.p0", ir.VoidType(), self.to(I8), read, second_level, data)


class Floats(Pointer):
    """As an annotation, a kernel's argument that points to float32."""


class Bytes(Pointer):
    """As an annotation, a kernel's argument that points to bytes."""


class Variable:
    """A register that keeps its `value` from one turn of a loop to the next."""

    def __init__(self, first: Value) -> None:
        self.code = first.code
        with self.code.builder.goto_entry_block():
            self.slot = self.code.builder.alloca(first.raw.type)
        self.value = first

    @property
    def value(self) -> Value:
        return Value(self.code, self.code.builder.load(self.slot))

    @value.setter
    def value(self, value: Value) -> None:
        self.code.builder.store(value.raw, self.slot)


class Code:
    """The body of one kernel, as it is being written, for a processor with these `features`."""

    def __init__(self, function: ir.Function, features: frozenset[str]) -> None:
        self.builder, self.features = ir.IRBuilder(function.append_basic_block()), features
        self.lanes = 16 if "avx512bw" in features else 8 if "avx2" in features else 4  # floats in a register

    def constant(self, number: float, element: ir.Type = F32, lanes: int = 1) -> Value:
        value = Value(self, element(number))
        return value.spread(lanes) if lanes > 1 else value

    def index(self, number: Value | int) -> Value:
        return number if isinstance(number, Value) else self.constant(number, I64)

    def loop(self, stop: Value | int, step: Value | int = 1, start: Value | int = 0) -> Iterator[Value]:
        counter = Variable(self.index(start))
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        index = counter.value
        self.builder.cbranch(self.builder.icmp_signed("<", index.raw, self.index(stop).raw), body, after)
        self.builder.position_at_end(body)
        yield index
        counter.value = index + step
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def call(self, name: str, result: ir.Type, *arguments: Value | Pointer) -> Value:
        module, raw = self.builder.module, [argument.raw for argument in arguments]
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result, [each.type for each in raw]), name)
        return Value(self, self.builder.call(module.globals[name], raw))

    def call_address(self, address: Value, *numbers: Value) -> None:
        """C's conventions pass pointers as they do integers, and let a function ignore further arguments."""
        signature = ir.FunctionType(ir.VoidType(), [I64] * len(numbers))
        self.builder.call(
            self.builder.inttoptr(address.raw, signature.as_pointer()), [n.raw for n in numbers]
        )

    def run(self, kernel: Callable[..., None], *arguments: Value | Pointer | int) -> None:
        """Call another kernel, whose code then exists once."""
        function = define(kernel, self.builder.module, self.features)
        self.builder.call(function, [(a if isinstance(a, Pointer) else self.index(a)).raw for a in arguments])


def define(kernel: Callable[..., None], module: ir.Module, features: frozenset[str]) -> ir.Function:
    """`kernel` in `module`. After its `Code`, it takes `Floats`, `Bytes`, and whole numbers as `Value`."""
    if kernel.__name__ not in module.globals:
        kinds = [parameter.annotation for parameter in inspect.signature(kernel).parameters.values()][1:]
        types = {Floats: F32.as_pointer(), Bytes: I8.as_pointer(), Value: I64}
        signature = ir.FunctionType(ir.VoidType(), [types[kind] for kind in kinds])
        function = ir.Function(module, signature, kernel.__name__)
        code = Code(function, features)
        kernel(code, *(kind(code, raw) for kind, raw in zip(kinds, function.args, strict=True)))
        code.builder.ret_void()
    return module.globals[kernel.__name__]
