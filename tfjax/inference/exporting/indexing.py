"""XLA's gather and scatter in ONNX. Each works out every element's place in the flattened operand."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.lax import GatherScatterMode

from tfjax.inference.exporting.graph import Graph, Value
from tfjax.signal.framing import FRAMING


class Windows(NamedTuple):
    """How an array of indices picks windows of an operand, in the terms that gather and scatter share."""

    operand: Sequence[Any]  # The shapes of the operand, of the indices, and of all the windows together.
    indices: Sequence[Any]
    picked: Sequence[Any]
    window_axes: Sequence[int]  # The axes of `picked` that run within a window.
    dropped_axes: Sequence[int]  # The operand's axes along which a window is one element, and has no axis.
    indexed_axes: Sequence[int]  # The operand's axis for each entry of an index.
    batch_axes: dict[int, int]  # The operand's axes that go in step with an axis of the indices.


def dynamic_slice(g: Graph, e: Any, x: Value, *starts: Value) -> Value:
    shape, sizes = e.invars[0].aval.shape, e.params["slice_sizes"]
    first = g("Concat", *(g.reshape(g.cast(start, np.int64), [1]) for start in starts), axis=0)
    first = _clipped(g, first, g.sizes([whole - size for whole, size in zip(shape, sizes, strict=True)]))
    return g("Slice", x, first, g("Add", first, g.sizes(sizes)))


def gather(g: Graph, e: Any, x: Value, indices: Value) -> Value:
    n, result = e.params["dimension_numbers"], e.outvars[0].aval
    if (
        n == FRAMING
        and e.params["slice_sizes"][0] == e.invars[0].aval.shape[0]
        and e.params["mode"] == GatherScatterMode.CLIP
    ):
        size = e.params["slice_sizes"][1]  # The rows share one table of places, which is far smaller.
        first = _clipped(g, g.cast(indices, np.int64), g.size(e.invars[0].aval.shape[1] - size))
        return g("Gather", x, g("Add", first, g.iota([size], 0)), axis=1)
    batch = dict(zip(n.operand_batching_dims, n.start_indices_batching_dims, strict=True))
    shapes = (v.aval.shape for v in (*e.invars, *e.outvars))
    windows = Windows._make([*shapes, n.offset_dims, n.collapsed_slice_dims, n.start_index_map, batch])
    places, inside = _places(g, windows, indices)
    picked = g("Gather", g.reshape(x, [-1]), places)
    if e.params["mode"] != GatherScatterMode.FILL_OR_DROP:
        return picked
    return g("Where", inside, picked, np.array(e.params["fill_value"], result.dtype))


def scatter(reduction: str, g: Graph, e: Any, x: Value, indices: Value, updates: Value) -> Value:
    n, result = e.params["dimension_numbers"], e.outvars[0].aval
    batch = dict(zip(n.operand_batching_dims, n.scatter_indices_batching_dims, strict=True))
    shapes = (v.aval.shape for v in e.invars)
    axes = n.update_window_dims, n.inserted_window_dims, n.scatter_dims_to_operand_dims
    places, inside = _places(g, Windows._make([*shapes, *axes, batch]), indices)
    size = math.prod(result.shape)
    if e.params["mode"] != GatherScatterMode.CLIP:  # What falls outside goes to one more element, which is cut off.
        places = g("Where", inside, places, g.size(size))
    flat, places, updates = (g.reshape(value, [-1]) for value in (x, places, updates))
    flat = g("ScatterElements", g("Pad", flat, [0, 1]), places, updates, reduction=reduction)
    return g.reshape(g("Slice", flat, [0], [-1]), result.shape)


def _places(g: Graph, w: Windows, indices: Value) -> tuple[Value, Value]:
    """Each picked element's place, with its window moved inside the operand, and whether that lay inside already."""
    kept = [axis for axis in range(len(w.operand)) if axis not in (*w.dropped_axes, *w.batch_axes)]
    within = dict(zip(kept, w.window_axes, strict=True))
    across = [axis for axis in range(len(w.picked)) if axis not in w.window_axes]
    strides = [g.size(math.prod(w.operand[axis + 1 :])) for axis in range(len(w.operand))]
    one_each = [size if axis in across else 1 for axis, size in enumerate(w.picked)]

    places, inside, indices = g.constant(np.int64(0)), g.constant(True), g.cast(indices, np.int64)
    for entry, axis in enumerate(w.indexed_axes):
        start = g.reshape(g("Gather", indices, entry, axis=len(w.indices) - 1), one_each)
        moved = _clipped(g, start, g.size(w.operand[axis] - (w.picked[within[axis]] if axis in within else 1)))
        places, inside = g("Add", places, g("Mul", moved, strides[axis])), g("And", inside, g("Equal", start, moved))
    for axis, along in ({axis: across[k] for axis, k in w.batch_axes.items()} | within).items():
        places = g("Add", places, g("Mul", g.iota(w.picked, along), strides[axis]))
    return g("Expand", places, g.sizes(w.picked)), inside


def _clipped(g: Graph, start: Value, last: Value) -> Value:
    return g("Min", g("Max", start, 0), last)
