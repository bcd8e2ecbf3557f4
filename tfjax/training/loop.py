"""The one loop that trains every network."""

import contextlib
import functools
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import jax
import numpy as np

from tfjax.errors import InputError
from tfjax.progress import progress
from tfjax.runtime.checkpoints import Journal
from tfjax.runtime.devices import Devices, Tree, first_copy, from_first_process
from tfjax.runtime.hosts import largest_of_processes, on_first_process
from tfjax.runtime.runs import Run
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Minibatch, Objective, State, train_steps

STEPS_PER_CALL = 12


class Examples(NamedTuple):
    """Training data. `fetch(indices, draws)` gives a tree of arrays whose leading axes are those of `indices`.

    `draws` holds a uniform number for each example, for choices made on the host, such as where to crop.
    `constants` is put on every device once.
    """

    size: int
    fetch: Callable[[np.ndarray, np.ndarray], Tree]
    constants: Tree = ()

    @classmethod
    def of(cls, *arrays: np.ndarray, constants: Tree = ()) -> "Examples":
        return cls(len(arrays[0]), lambda indices, _: tuple(array[indices] for array in arrays), constants)


class Interrupted(KeyboardInterrupt):
    """Training stopped on a signal, after it had saved a checkpoint."""

    def __init__(self, number: int, step: int) -> None:
        super().__init__(f"stopped at step {step}; --resume goes on from there")
        self.number = number


def fit(
    objective: Objective,
    variables: Tree,
    examples: Examples,
    epochs: int,
    seed: int,
    run: Run,
    stage: str = "loss",
) -> Tree:
    """Trains `variables["params"]`, and returns the variables as NumPy arrays."""
    devices, journal = run.devices, run.journal(stage)
    steps = epochs * objective.optimiser.steps_per_epoch(examples.size)
    state = initial_state(objective, variables, seed)
    if run.resume:
        state = from_first_process(on_first_process(lambda: journal and journal.restore(state)) or state)
    step = int(state.step)
    if journal:
        journal.start_log(step)
    state, constants = devices.replicate(state), devices.replicate(examples.constants)
    batches = _batches(examples, objective.optimiser, step, steps, seed, devices)
    saved_at = time.monotonic()

    with _deferred_signals(run.folder is not None) as signals, progress("Training", steps, step) as advance:
        upcoming = next(batches, None)
        while upcoming:
            batch, count = upcoming
            scalars = (np.full(devices.local_count, n, np.int32) for n in (count, steps, max(signals, default=0)))
            state, *report = compiled_steps(devices)(objective, state, constants, batch, *scalars)
            upcoming = next(batches, None)  # While the devices work.
            history, stop = first_copy(report)
            if journal:
                journal.append_log((step + 1 + i, *row) for i, row in enumerate(history[:count]))
            if len(broken := np.flatnonzero(~np.isfinite(history[:count, 0]))):
                raise _diverged(step + 1 + broken[0], journal)
            step += count
            advance(count)
            if journal and (stop or step == steps or time.monotonic() - saved_at >= run.checkpoint_seconds):
                journal.save(_finite(first_copy(state), step, journal), step)
                saved_at = time.monotonic()
            if stop:
                break
        # A signal during the last steps has reached only its own process. This also waits for the last checkpoint.
        agreed = largest_of_processes(max(signals, default=0))
    if number := agreed or max(signals, default=0):
        raise Interrupted(number, step)
    return _finite(first_copy(state.variables), step, journal)


def initial_state(objective: Objective, variables: Tree, seed: int) -> State:
    moments = jax.jit(objective.optimiser.at(0.0).init)(variables["params"])
    key = np.random.SeedSequence([seed, 2]).generate_state(2)
    return jax.device_get(State(variables, moments, np.zeros((), np.int32), key))  # type: ignore[arg-type]


@functools.cache
def compiled_steps(devices: Devices) -> Callable[..., Tree]:
    return devices.pmap(train_steps, static_broadcasted_argnums=0, donate_argnums=1)


def _batches(
    examples: Examples, optimiser: Optimiser, start: int, steps: int, seed: int, devices: Devices
) -> Iterator[tuple[Minibatch, int]]:
    """This process's share of `STEPS_PER_CALL` batches at a time, and how many of them are wanted.

    An epoch's examples are dealt evenly over its batches, so that batch norm never meets a tiny last one.
    """
    per_epoch = optimiser.steps_per_epoch(examples.size)
    width = -(-min(optimiser.batch_size, examples.size) // devices.count) * devices.count

    @functools.lru_cache(maxsize=1)
    def deal(epoch: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([seed, 3, epoch])
        order = np.full(per_epoch * width, -1, np.int32)
        order[: examples.size] = rng.permutation(examples.size)
        return order.reshape(width, per_epoch), rng.random(examples.size)[order].reshape(width, per_epoch)

    for first in range(start, steps, STEPS_PER_CALL):
        columns = [[x[:, s % per_epoch] for x in deal(s // per_epoch)] for s in range(first, first + STEPS_PER_CALL)]
        indices, draws = (devices.local_share(np.stack(x, 1)).swapaxes(1, 2) for x in zip(*columns, strict=True))
        yield (
            Minibatch(examples.fetch(np.maximum(indices, 0), draws), indices),
            min(STEPS_PER_CALL, steps - first),
        )


def _finite(tree: Tree, step: int, journal: Journal | None) -> Tree:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
        raise _diverged(step, journal)
    return tree


def _diverged(step: int, journal: Journal | None) -> InputError:
    kept = "; checkpoints from before it are kept" if journal else ""
    return InputError(f"training diverged: the loss or the weights became NaN or infinite at step {step}{kept}")


@contextlib.contextmanager
def _deferred_signals(wanted: bool) -> Iterator[list[int]]:
    """Collects SIGTERM and Ctrl-C, so that the loop can stop between steps. A second Ctrl-C acts at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    numbers = (
        (signal.SIGTERM, signal.SIGINT) if wanted and threading.current_thread() is threading.main_thread() else ()
    )
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
