"""The devices that work is split over, on one host or several. The only module that applies `pmap`."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.experimental import multihost_utils

from tfjax.errors import InputError, require_count
from tfjax.runtime.batching import Batch, pad_clips, plan_batches
from tfjax.runtime.programs import kept
from tfjax.runtime.threads import has_room

AXIS = "devices"
ITEMS_AHEAD = 3

Tree = Any


@dataclasses.dataclass(frozen=True)
class Devices:
    """The first `limit` devices of every process, or all of them.

    Args:
        limit: How many devices to use on each host. None takes all that JAX sees.
        alone: Whether to leave out the other hosts' devices, for work that this process does by itself.
    """

    limit: int | None = None
    alone: bool = False

    def __post_init__(self) -> None:
        if self.limit is not None:
            require_count(devices=self.limit)
            if self.limit > jax.local_device_count():
                raise InputError(f"devices={self.limit}, but this host has {jax.local_device_count()}")

    @property
    def local_count(self) -> int:
        return self.limit or jax.local_device_count()

    @property
    def count(self) -> int:
        """The devices of all processes."""
        return self.local_count * self._hosts

    @property
    def _hosts(self) -> int:
        return 1 if self.alone else jax.process_count()

    def pmap(self, function: Callable[..., Tree], **options: Any) -> Callable[..., Tree]:
        """`jax.pmap` over these devices, with the axis named `AXIS`."""
        processes = [jax.process_index()] if self.alone else range(jax.process_count())
        devices = [d for p in processes for d in jax.local_devices(p)[: self.local_count]]
        return jax.pmap(function, AXIS, devices=devices, **options)

    def replicate(self, tree: Tree) -> Tree:
        """Puts a copy on each device, along a new leading axis."""
        copies = jax.tree.map(lambda x: np.stack([np.asarray(x)] * self.local_count), tree)
        mesh = jax.sharding.Mesh(jax.local_devices()[: self.local_count], (AXIS,))
        return jax.device_put(copies, jax.NamedSharding(mesh, jax.P(AXIS)))

    def local_share(self, rows: np.ndarray) -> np.ndarray:
        """This process's part of a global batch, as `(local devices, rows for each, ...)`."""
        return rows.reshape(self._hosts, self.local_count, -1, *rows.shape[1:])[jax.process_index() % self._hosts]

    def map_rows(self, function: Callable[..., Tree], config: Hashable, *batch: Tree, shared: Tree = ()) -> Tree:
        """`function(config, *shared, *batch)`, with the batch's rows split over the devices.

        `shared` comes from `replicate`. Every process gives the whole batch and gets the whole result.
        """
        result = _mapper(self)(function, config, shared, jax.tree.map(self.local_share, batch))
        result = first_copy(result) if self._hosts > 1 else jax.device_get(result)
        return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), result)

    def map_batches(self, function: Callable[[Batch], Tree], clips: Sequence[np.ndarray]) -> list[Tree]:
        """Calls `function` on each bucketed batch of the clips, and returns each clip's row of its result."""
        batches = plan_batches([len(clip) for clip in clips], self.count)
        rows: list[Tree] = [None] * len(clips)
        for batch, result in zip(batches, self.overlap(function, batches), strict=True):
            leaves, structure = jax.tree.flatten(result)
            for row, index in enumerate(batch.indices):
                rows[index] = jax.tree.unflatten(structure, [leaf[row] for leaf in leaves])
        return rows

    def map_clips(
        self, function: Callable[..., Tree], config: Hashable, clips: Sequence[np.ndarray], shared: Tree = ()
    ) -> list[Tree]:
        """Runs a pure function on clips of any lengths, in padded batches, and gives each clip's row of its result.

        Args:
            function: `function(config, *shared, audio, lengths)`. It is compiled once for each size of batch.
            config: Static and hashable, as a recipe is.
            clips: Mono sounds.
            shared: A tuple of arguments that every device gets whole, from `replicate`.
        """
        return self.map_batches(lambda b: self.map_rows(function, config, *pad_clips(clips, b), shared=shared), clips)

    def overlap(self, function: Callable[[Any], Tree], items: Iterable[Any]) -> Iterator[Tree]:
        """A lazy `map`, a few items ahead, so that reading, compiling and copying overlap with computing."""
        if self._hosts > 1:  # They must enter collectives in one order.
            yield from map(function, items)
            return
        if not has_room(2 * self.local_count):
            yield from _one_at_a_time(function, items)
            return
        pending = collections.deque[Future]()
        with ThreadPoolExecutor(2) as pool:
            for item in items:
                pending.append(pool.submit(function, item))
                while pending and (len(pending) > ITEMS_AHEAD or pending[0].done()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def _one_at_a_time(function: Callable[[Any], Tree], items: Iterable[Any]) -> Iterator[Tree]:
    """Reads the next item during each call. None runs while the caller has a result, since it may compute too."""
    running: Future | None = None
    with ThreadPoolExecutor(1) as pool:
        for item in items:
            if running:
                yield running.result()
            running = pool.submit(function, item)
        if running:
            yield running.result()


def first_copy(tree: Tree) -> Tree:
    """The value, on the host, of a tree that is the same on every device."""
    return jax.tree.map(lambda x: np.array(x.addressable_data(0)).reshape(x.shape[1:]), tree)


def is_first_process() -> bool:
    return jax.process_index() == 0


def from_first_process(tree: Tree) -> Tree:
    """The first process's value of a tree, in every process."""
    return multihost_utils.broadcast_one_to_all(tree) if jax.process_count() > 1 else tree


@functools.cache
def _mapper(devices: Devices) -> Callable[..., Tree]:
    def call(function: Callable[..., Tree], config: Hashable, shared: Tree, batch: Tree) -> Tree:
        result = function(config, *shared, *batch)
        return lax.all_gather(result, AXIS) if devices._hosts > 1 else result

    return kept(devices.pmap(call, static_broadcasted_argnums=(0, 1)), "map_rows", statics=2, devices=devices.count)
