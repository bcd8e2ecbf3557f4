"""Runs public functions on a sharded batch, and prints what goes wrong. It needs a process with four devices.

python -m tests.signal.sharded LAYOUT,... [NAME...]
"""

import functools
import inspect
import os
import re
import sys

import jax
import numpy as np
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import tfjax
from tests.calls import ARGUMENTS, AUDIO, IMAGE
from tests.helpers import STORED
from tfjax.recipes.base import RECIPES
from tfjax.signal import tiling

LAYOUTS = ("explicit", "automatic", "shard_map", "eager")
SPLIT = PartitionSpec("data")


def calls():
    for name, arguments in ARGUMENTS.items():
        function = getattr(tfjax, name)
        size = arguments[0].shape[1]
        ragged = {"lengths": np.array([size, size // 2, 9, size - 1])}
        yield name, function, arguments, ragged if "lengths" in inspect.signature(function).parameters else {}
    key, lengths = jax.random.key(0), {"lengths": np.array([30, 20, 9, 29])}
    for name in ("add_noise", "random_speed", "random_equaliser", "random_low_pass", "random_band_stop"):
        yield name, functools.partial(getattr(tfjax, name), key), (AUDIO,), {}
    for name in ("time_mask", "frequency_mask"):
        yield name, functools.partial(getattr(tfjax, name), key), (IMAGE,), lengths
    for name in ("random_noise", "coloured_noise", "random_tone", "mains_hum"):
        yield name, functools.partial(_noise, name), (np.arange(8, dtype=np.uint32).reshape(4, 2),), {}
    for name, x in (("TrainableGammatone", AUDIO), ("TrainablePCEN", IMAGE)):
        yield name, functools.partial(_module, name), (x,), {}
    for name in RECIPES.built_in:
        yield name, functools.partial(_apply, name), (AUDIO,), {"lengths": np.array([900, 450, 9, 899])}


def _noise(name, keys):
    return getattr(tfjax, name)(keys, (len(keys), 900))


def _module(name, x):
    return getattr(tfjax, name)().init_with_output(jax.random.key(0), x)[0]


def _apply(name, audio, lengths):
    classifier = tfjax.load(STORED.with_name("format-2") / name)
    return classifier.apply(classifier.weights, audio, lengths)


def faults(function, arguments, keywords, expected, layout):
    kind = AxisType.Explicit if layout in ("explicit", "eager") else AxisType.Auto
    mesh = jax.make_mesh((2, 2), ("data", "model"), axis_types=(kind, kind))
    sharding = NamedSharding(mesh, SPLIT)

    def call(arguments, keywords):
        return function(*arguments, **keywords)

    if layout == "eager":  # Only the first argument is placed.
        results = call((jax.device_put(arguments[0], sharding), *arguments[1:]), keywords)
    else:
        inputs = jax.device_put((arguments, keywords), sharding)
        if layout == "shard_map":
            call = jax.shard_map(call, mesh=mesh, in_specs=SPLIT, out_specs=SPLIT)
        compiled = jax.jit(call).lower(*inputs).compile()
        yield from set(re.findall("all-gather|all-reduce|all-to-all|collective-permute", compiled.as_text()))
        results = compiled(*inputs)
    for actual, wanted in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        if not actual.sharding.is_equivalent_to(sharding, actual.ndim):
            yield f"sharded as {actual.sharding}"
        if not np.linalg.norm(np.asarray(actual) * 1.0 - wanted) <= 1e-4 * np.linalg.norm(np.asarray(wanted) * 1.0):
            yield "other values"


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 4)
    os.environ["PJRT_NPROC"] = "9"  # See tfjax/runtime/threads.py.
    tiling.CPU_TILE = 20_000  # So that tiles are looped over.
    for name, function, arguments, keywords in calls():
        if name in (sys.argv[2:] or [name]):
            expected = function(*arguments, **keywords)
            for layout in sys.argv[1].split(","):
                try:
                    found = list(faults(function, arguments, keywords, expected, layout))
                except Exception as error:
                    found = [repr(error)[:300]]
                print(name, layout, *found or ["ok"], sep=": ", flush=True)
