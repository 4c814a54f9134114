"""Writes an ONNX graph as one writes numpy: `g.MatMul(x - mean, weights)`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

OPSET = 18
IR_VERSION = 8  # the oldest that has this opset, for older runtimes
FLOAT, INT = TensorProto.FLOAT, TensorProto.INT64


def _operator(name: str, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda value, other: getattr(value.graph, name)(*(value, other)[:: -1 if reflected else 1])


@dataclass(frozen=True)
class Value:
    """A tensor in a graph. ONNX converts no types, so give 2.0 to a float tensor and 2 to an integer one."""

    graph: "Graph"
    name: str

    __add__, __sub__, __mul__ = _operator("Add"), _operator("Sub"), _operator("Mul")
    __truediv__, __matmul__, __rsub__ = _operator("Div"), _operator("MatMul"), _operator("Sub", True)

    def to(self, kind: int) -> "Value":
        return self.graph.Cast(self, to=kind)


class Graph:
    """Each ONNX operator is a method. Numbers and arrays become float32 or int64 constants."""

    def __init__(self) -> None:
        self.proto = onnx.GraphProto(name="matrec")
        self.numbers = count()

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [f"{operator}_{next(self.numbers)}" for _ in range(outputs)]
            sources = [self.value(each).name for each in inputs]
            self.proto.node.append(helper.make_node(operator, sources, names, **attributes))
            return Value(self, names[0]) if outputs == 1 else [Value(self, name) for name in names]

        return add

    def value(self, thing: Any) -> Value:
        if isinstance(thing, Value):
            return thing
        array, name = np.asarray(thing), f"constant_{len(self.proto.initializer)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> Value:
        self.proto.input.append(helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def output(self, name: str, value: Value, shape: Sequence[int | str]) -> None:
        self.proto.node.append(helper.make_node("Identity", [value.name], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, FLOAT, shape))

    def only_if(self, condition: Value, change: Callable[[Value], Value], value: Value) -> Value:
        """`change(value)`, which is computed only if `condition` holds, or else `value`."""
        branches = {}
        for name, function in ("then_branch", change), ("else_branch", self.Identity):
            start = len(self.proto.node)
            result = onnx.ValueInfoProto(name=function(value).name)
            branches[name] = helper.make_graph(self.proto.node[start:], name, [], [result])
            del self.proto.node[start:]
        return self.If(condition, **branches)

    def inline(self, model: onnx.ModelProto, inputs: Mapping[str, Value]) -> Value:
        """The one output of another model, whose inputs are named in `inputs`."""
        prefix = f"part_{next(self.numbers)}/"
        graph = compose.add_prefix_graph(model.graph, prefix, inplace=True)
        for name, value in inputs.items():
            self.proto.node.append(helper.make_node("Identity", [value.name], [prefix + name]))
        for node in graph.node:
            node.ClearField("metadata_props")  # torch's exporter notes the paths of this machine there
            node.ClearField("doc_string")
        self.proto.node.extend(graph.node)
        self.proto.initializer.extend(graph.initializer)
        return Value(self, graph.output[0].name)

    def model(self) -> onnx.ModelProto:
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(self.proto, opset_imports=opsets, ir_version=IR_VERSION)
