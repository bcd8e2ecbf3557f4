"""Builds an ONNX graph whose sizes may be expressions of its input's sizes."""

import ast
import contextlib
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tfjax.signal.arrays import is_open

OPSET, IR_VERSION = 18, 8  # The first in which every reduction takes its axes as an input.
ARITHMETIC: dict[type, str] = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Pow: "Pow"}
FUNCTIONS = {"mod": "Mod", "max": "Max", "min": "Min"}

Value = str  # The name of a tensor.


class Untranslatable(Exception):
    """A step for which there is no ONNX form here."""


def declared(name: Value, dtype: Any, shape: Sequence[int | str | None] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


class Graph:
    """Nodes in the order in which they are added. Constants and sizes lie outermost, where every loop sees them."""

    def __init__(self, source: Value, axes: Sequence[str]) -> None:
        """`axes` names the sizes of the input `source`."""
        self._scopes: list[list[onnx.NodeProto]] = [[]]
        self._constants: dict[Value, np.ndarray] = {}
        self._used: set[Value] = set()
        self._numbers = itertools.count()
        self._sizes = {axis: self("Shape", source, start=k, end=k + 1) for k, axis in enumerate(axes)}

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Adds a node, and gives its output. An input is a value, or an array that becomes a constant."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[Value]:
        """Adds a node with so many outputs."""
        names, outputs = [x if isinstance(x, Value) else self.constant(x) for x in inputs], self.names(count)
        self._used.update(names)
        self._scopes[-1].append(helper.make_node(operator, names, outputs, outputs[0], **attributes))
        return outputs

    def names(self, count: int) -> list[Value]:
        return [f"v{next(self._numbers)}" for _ in range(count)]

    def constant(self, content: Any) -> Value:
        """Equal arrays are stored once. Python's whole numbers are int64, as ONNX wants its sizes and axes."""
        array = np.asarray(content)
        name = "c" + hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()[:16]
        self._constants[name] = array
        return name

    def cast(self, x: Value, dtype: Any) -> Value:
        return self("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reshape(self, x: Value, shape: Sequence[Any]) -> Value:
        return self("Reshape", x, self.sizes(shape), allowzero=1)

    def iota(self, shape: Sequence[Any], axis: int) -> Value:
        """The int64 positions along one axis, which broadcast against `shape`."""
        positions = self("Range", 0, self.size(shape[axis]), 1)
        return self.reshape(positions, [size if k == axis else 1 for k, size in enumerate(shape)])

    def size(self, size: Any) -> Value:
        """A number, or one of JAX's symbolic sizes, as an int64 scalar."""
        return self.reshape(self.sizes([size]), []) if is_open(size) else self.constant(np.int64(size))

    def sizes(self, sizes: Sequence[Any]) -> Value:
        """Several of them, as a vector."""
        if not any(map(is_open, sizes)):
            return self.constant(np.array(sizes, np.int64))
        inner, self._scopes = self._scopes, self._scopes[:1]
        parts = [self._evaluate(ast.parse(str(size).replace("^", "**"), mode="eval").body) for size in sizes]
        vector, self._scopes = self("Concat", *parts, axis=0), inner
        return vector

    @contextlib.contextmanager
    def body(self, inputs: Sequence[onnx.ValueInfoProto], dtypes: Sequence[Any]) -> Iterator["Body"]:
        """A context whose nodes form the graph of a loop or a branch. `dtypes` are those of its results."""
        self._scopes.append([])
        yield (body := Body())
        outputs = [declared(self("Identity", x), dtype) for x, dtype in zip(body.results, dtypes, strict=True)]
        body.graph = helper.make_graph(self._scopes.pop(), self.names(1)[0], inputs, outputs)

    def stored_bytes(self) -> int:
        return sum(array.nbytes for name, array in self._constants.items() if name in self._used)

    def model(
        self, source: onnx.ValueInfoProto, outputs: Sequence[tuple[Value, onnx.ValueInfoProto]]
    ) -> onnx.ModelProto:
        """The finished model, in which each of the values is the output that is declared beside it."""
        nodes = [*self._scopes[0], *(helper.make_node("Identity", [x], [output.name]) for x, output in outputs)]
        stored = [numpy_helper.from_array(a, name) for name, a in self._constants.items() if name in self._used]
        graph = helper.make_graph(nodes, "tfjax", [source], [output for _, output in outputs], stored)
        return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])

    def _evaluate(self, node: ast.expr) -> Value:
        """A size in JAX's notation, such as `2*floordiv(samples, 128) + 1`, as a vector of one."""
        if (text := ast.unparse(node)) not in self._sizes:
            self._sizes[text] = self._compute(node)
        return self._sizes[text]

    def _compute(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(number):
                return self.constant(np.array([number], np.int64))
            case ast.UnaryOp(ast.USub(), operand):
                return self("Neg", self._evaluate(operand))
            case ast.BinOp(left, operator, right):
                return self(ARITHMETIC[type(operator)], self._evaluate(left), self._evaluate(right))
            case ast.Call(ast.Name("floordiv"), arguments):  # Div rounds towards zero, and Mod downwards.
                top, bottom = map(self._evaluate, arguments)
                return self("Div", self("Sub", top, self("Mod", top, bottom)), bottom)
            case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
                return self(FUNCTIONS[name], *map(self._evaluate, arguments))
        raise Untranslatable(f"the size {ast.unparse(node)}")


class Body:
    """A loop's or a branch's `results`, which its maker sets, and then its `graph`."""

    results: Sequence[Value]
    graph: onnx.GraphProto
