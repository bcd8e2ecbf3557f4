"""Training data, and how it is dealt into batches."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfjax.runtime.devices import Devices, Tree
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Minibatch

STEPS_PER_CALL = 12

Fetch = Callable[[np.ndarray, np.ndarray], Tree]


class Examples(NamedTuple):
    """Training data. `fetch(indices, draws)` gives a tree of arrays whose leading axes are those of `indices`.

    `draws` holds a uniform number for each example, for choices made on the host, such as where to crop.
    `constants` is put on every device once.
    """

    size: int
    fetch: Fetch
    constants: Tree = ()

    @classmethod
    def of(cls, *arrays: np.ndarray, constants: Tree = ()) -> "Examples":
        return cls(len(arrays[0]), lambda indices, _: tuple(array[indices] for array in arrays), constants)


def dealer(size: int, optimiser: Optimiser, seed: int, devices: Devices) -> Callable[[int, Fetch], Minibatch]:
    """A function that gives this process's share of the `STEPS_PER_CALL` batches from a step on.

    An epoch's examples are dealt evenly over its batches, so that batch norm never meets a tiny last one.
    """
    per_epoch = optimiser.steps_per_epoch(size)
    width = -(-min(optimiser.batch_size, size) // devices.count) * devices.count

    @functools.lru_cache(maxsize=1)
    def deal(epoch: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([seed, 3, epoch])
        order = np.full(per_epoch * width, -1, np.int32)
        order[:size] = rng.permutation(size)
        return order.reshape(width, per_epoch), rng.random(size)[order].reshape(width, per_epoch)

    def batches(first: int, fetch: Fetch) -> Minibatch:
        columns = [[x[:, s % per_epoch] for x in deal(s // per_epoch)] for s in range(first, first + STEPS_PER_CALL)]
        indices, draws = (devices.local_share(np.stack(x, 1)).swapaxes(1, 2) for x in zip(*columns, strict=True))
        return Minibatch(fetch(np.maximum(indices, 0), draws), indices)

    return batches
