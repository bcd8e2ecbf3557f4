"""The ONNX form of each JAX primitive that holds no program of its own.

A rule takes the graph, the equation and the values of its operands, and gives its result, or a list of them.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from tfjax.inference.exporting.graph import Graph, Untranslatable, Value, declared
from tfjax.inference.exporting.indexing import dynamic_slice, gather, scatter
from tfjax.signal.arrays import is_open

Equation = Any
Rule = Callable[..., Any]

SAME = {
    **{"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "pow": "Pow", "max": "Max", "min": "Min"},
    **{"neg": "Neg", "abs": "Abs", "sign": "Sign", "floor": "Floor", "ceil": "Ceil", "sqrt": "Sqrt"},
    **{"exp": "Exp", "log": "Log", "sin": "Sin", "cos": "Cos", "tanh": "Tanh", "erf": "Erf", "logistic": "Sigmoid"},
    **{"eq": "Equal", "lt": "Less", "le": "LessOrEqual", "gt": "Greater", "ge": "GreaterOrEqual"},
    **{"and": "And", "or": "Or", "not": "Not", "copy": "Identity", "stop_gradient": "Identity"},
}


def _shape(e: Equation) -> tuple[Any, ...]:
    return e.outvars[0].aval.shape


def _dtype(e: Equation) -> np.dtype:
    return e.outvars[0].aval.dtype


def _number(e: Equation, number: float) -> np.ndarray:
    return np.array(number, _dtype(e))


def _same(operator: str, g: Graph, _: Equation, *operands: Value) -> Value:
    return g(operator, *operands)


def _integer_pow(g: Graph, e: Equation, x: Value) -> Value:
    return g("Mul", x, x) if e.params["y"] == 2 else g("Pow", x, _number(e, e.params["y"]))


def _select(g: Graph, e: Equation, which: Value, *cases: Value) -> Value:
    if e.invars[0].aval.dtype != bool:
        raise Untranslatable("a choice by number")
    if _dtype(e) == np.bool_:  # ONNX Runtime's Where takes no booleans.
        return g("Or", g("And", which, cases[1]), g("And", g("Not", which), cases[0]))
    return g("Where", which, cases[1], cases[0])


def _transposed(g: Graph, x: Value, order: Sequence[int]) -> Value:
    return x if list(order) == sorted(order) else g("Transpose", x, perm=list(order))


def _reshape(g: Graph, e: Equation, x: Value) -> Value:
    return g.reshape(_transposed(g, x, e.params["dimensions"] or ()), _shape(e))


def _broadcast(g: Graph, e: Equation, x: Value) -> Value:
    sizes = dict(zip(e.params["broadcast_dimensions"], e.invars[0].aval.shape, strict=True))
    shape = tuple(sizes.get(axis, 1) for axis in range(len(_shape(e))))
    return g.reshape(x, shape) if shape == _shape(e) else g("Expand", g.reshape(x, shape), g.sizes(_shape(e)))


def _slice(g: Graph, e: Equation, x: Value) -> Value:
    starts, limits = e.params["start_indices"], e.params["limit_indices"]
    steps = e.params["strides"] or [1] * len(starts)
    return g("Slice", x, *map(g.sizes, (starts, limits, range(len(starts)), steps)))


def _reverse(g: Graph, e: Equation, x: Value) -> Value:
    axes = list(e.params["dimensions"])
    return g("Slice", x, [-1] * len(axes), [-(2**62)] * len(axes), axes, [-1] * len(axes))


def _pad(g: Graph, e: Equation, x: Value, filling: Value) -> Value:
    before, after, between = zip(*e.params["padding_config"], strict=True)
    if any(between):
        raise Untranslatable("padding between elements")
    return g("Pad", x, g.sizes([*before, *after]), filling)


def _stack(g: Graph, e: Equation, *parts: Value) -> Value:
    return g("Concat", *(g("Unsqueeze", x, [e.params["axis"]]) for x in parts), axis=e.params["axis"])


def _reduce(operator: str, g: Graph, e: Equation, x: Value) -> Value:
    axes, wider = e.params["axes"], None
    if _dtype(e) == np.bool_:
        wider = "int32"
    elif operator == "ReduceSum" and _dtype(e).kind == "f" and any(is_open(e.invars[0].aval.shape[k]) for k in axes):
        wider = "float64"  # A running float32 sum of a long clip would lose a faint sound beneath an offset.
    result = g(operator, g.cast(x, wider) if wider else x, g.sizes(axes), keepdims=0, noop_with_empty_axes=1)
    return g.cast(result, _dtype(e)) if wider else result


def _argmax(g: Graph, e: Equation, x: Value) -> Value:
    x = g.cast(x, np.int32) if e.invars[0].aval.dtype == bool else x
    return g.cast(g("ArgMax", x, axis=e.params["axes"][0], keepdims=0), _dtype(e))


def _running(operator: str, g: Graph, e: Equation, x: Value) -> Value:
    """The greatest or the least so far, for which ONNX has no operator."""
    axes, backwards, (best, item) = [e.params["axis"]], [int(e.params["reverse"])], g.names(2)
    shape = [None] * (len(_shape(e)) - 1)  # Older versions of ONNX Runtime need the rank.
    with g.body([declared(name, _dtype(e), shape) for name in (best, item)], [_dtype(e)] * 2) as body:
        body.results = [g(operator, best, item)] * 2
    first = g("Gather", x, -backwards[0], axis=axes[0])
    order = {"scan_input_axes": axes, "scan_input_directions": backwards}
    order |= {"scan_output_axes": axes, "scan_output_directions": backwards}
    return g.several(2, "Scan", first, x, body=body.graph, num_scan_inputs=1, **order)[1]


def _dot(g: Graph, e: Equation, *operands: Value) -> Value:
    """As one MatMul, which runtimes do much faster than an Einsum."""
    matrices = []
    for side, (x, summed, batch) in enumerate(zip(operands, *e.params["dimension_numbers"], strict=True)):
        shape = e.invars[side].aval.shape
        free = [axis for axis in range(len(shape)) if axis not in (*summed, *batch)]
        groups = [*([axis] for axis in batch), *((summed, free) if side else (free, summed))]
        x = _transposed(g, x, [axis for group in groups for axis in group])
        is_shaped = all(len(group) == 1 for group in groups)
        matrices.append(x if is_shaped else g.reshape(x, [math.prod(shape[k] for k in group) for group in groups]))
    return g.reshape(g("MatMul", *matrices), _shape(e))


def _convolve(g: Graph, e: Equation, x: Value, kernel: Value) -> Value:
    p = e.params
    if set(p["lhs_dilation"]) != {1} or p["batch_group_count"] != 1:
        raise Untranslatable("a transposed convolution")
    of_x, of_kernel, of_result = p["dimension_numbers"]
    options = {"strides": p["window_strides"], "dilations": p["rhs_dilation"], "group": p["feature_group_count"]}
    pads = np.transpose(p["padding"]).ravel().tolist()
    result = g("Conv", _transposed(g, x, of_x), _transposed(g, kernel, of_kernel), pads=pads, **options)
    return _transposed(g, result, np.argsort(of_result).tolist())


def _moving_sum(g: Graph, e: Equation, x: Value) -> Value:
    p = e.params
    if set(p["base_dilation"]) != {1}:
        raise Untranslatable("a moving sum with gaps")
    ones, pads = np.ones((1, 1, *p["window_dimensions"]), _dtype(e)), np.transpose(p["padding"]).ravel().tolist()
    x = g(
        "Conv", g("Unsqueeze", x, [0, 1]), ones, pads=pads, strides=p["window_strides"], dilations=p["window_dilation"]
    )
    return g.reshape(x, _shape(e))


def _fft(g: Graph, e: Equation, x: Value) -> tuple[Value, Value]:
    """A real DFT as two matrix products, which every runtime has. Only `real` and `imag` can take the pair."""
    size, *more = e.params["fft_lengths"]
    if e.params["fft_type"] != jax.lax.FftType.RFFT or more or is_open(size):
        raise Untranslatable("a Fourier transform other than a real one of a fixed length")
    matrix = np.fft.rfft(np.eye(size))
    return g("MatMul", x, matrix.real.astype(np.float32)), g("MatMul", x, matrix.imag.astype(np.float32))


RULES: dict[str, Rule] = {
    **{name: functools.partial(_same, operator) for name, operator in SAME.items()},
    "ne": lambda g, _, x, y: g("Not", g("Equal", x, y)),
    "rem": lambda g, _, x, y: g("Mod", x, y, fmod=1),
    "square": lambda g, _, x: g("Mul", x, x),
    "rsqrt": lambda g, _, x: g("Reciprocal", g("Sqrt", x)),
    "log1p": lambda g, e, x: g("Log", g("Add", x, _number(e, 1))),
    "log2": lambda g, e, x: g("Div", g("Log", x), _number(e, math.log(2))),
    "exp2": lambda g, e, x: g("Pow", _number(e, 2), x),
    "erfc": lambda g, e, x: g("Sub", _number(e, 1), g("Erf", x)),
    "clamp": lambda g, _, low, x, high: g("Min", g("Max", x, low), high),
    "integer_pow": _integer_pow,
    "select_n": _select,
    "convert_element_type": lambda g, e, x: g.cast(x, _dtype(e)),
    "dim_as_value": lambda g, e: g.cast(g.size(e.params["dim"]), _dtype(e)),
    "iota": lambda g, e: g("Expand", g.cast(g.iota(_shape(e), e.params["dimension"]), _dtype(e)), g.sizes(_shape(e))),
    "reshape": _reshape,
    "squeeze": lambda g, e, x: g.reshape(x, _shape(e)),
    "broadcast_in_dim": _broadcast,
    "transpose": lambda g, e, x: _transposed(g, x, e.params["permutation"]),
    "concatenate": lambda g, e, *parts: g("Concat", *parts, axis=e.params["dimension"]),
    "stack": _stack,
    "unstack": lambda g, e, x: [g("Gather", x, k, axis=e.params["axis"]) for k in range(len(e.outvars))],
    "split": lambda g, e, x: g.several(len(e.outvars), "Split", x, g.sizes(e.params["sizes"]), axis=e.params["axis"]),
    "slice": _slice,
    "rev": _reverse,
    "pad": _pad,
    "dynamic_slice": dynamic_slice,
    "gather": gather,
    "scatter": functools.partial(scatter, "none"),
    "scatter-add": functools.partial(scatter, "add"),
    "reduce_sum": functools.partial(_reduce, "ReduceSum"),
    **dict.fromkeys(("reduce_max", "reduce_or"), functools.partial(_reduce, "ReduceMax")),
    **dict.fromkeys(("reduce_min", "reduce_and"), functools.partial(_reduce, "ReduceMin")),
    "reduce_window_sum": _moving_sum,
    "argmax": _argmax,
    "cumsum": lambda g, e, x: g("CumSum", x, e.params["axis"], reverse=int(e.params["reverse"])),
    "cummax": functools.partial(_running, "Max"),
    "cummin": functools.partial(_running, "Min"),
    "dot_general": _dot,
    "conv_general_dilated": _convolve,
    "fft": _fft,
    "real": lambda _g, _e, pair: pair[0],
    "imag": lambda _g, _e, pair: pair[1],
}
