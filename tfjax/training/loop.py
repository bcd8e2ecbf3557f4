"""The one loop that trains every network."""

import contextlib
import functools
import signal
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
from tfjax.runtime.runs import Run, StepFigures
from tfjax.runtime.signals import handling_stops
from tfjax.training.course import UNKNOWN
from tfjax.training.examples import STEPS_PER_CALL, Examples, Fetch, dealer
from tfjax.training.steering import Plan, Steering
from tfjax.training.step import Minibatch, Objective, State, train_steps

VALIDATION_BATCHES = 8


class Trained(NamedTuple):
    variables: Tree
    draft: Tree  # An average over the steps before the cool-down, which has never met the held-out data.


class Interrupted(KeyboardInterrupt):
    """Training stopped on a signal, after it had saved a checkpoint."""

    def __init__(self, number: int, step: int) -> None:
        super().__init__(f"stopped at step {step}; --resume goes on from there")
        self.number = number


def fit(
    objective: Objective, variables: Tree, examples: Examples, epochs: int, seed: int, run: Run, stage: str = "loss"
) -> Tree:
    """Trains `variables["params"]` through one cycle of the learning rate. Returns the variables as NumPy arrays."""
    plan = Plan(epochs * objective.optimiser.steps_per_epoch(examples.size))
    return _train(objective, initial_state(objective, variables, seed), examples, plan, seed, run, stage).variables


def fit_to_plan(
    objective: Objective, variables: Tree, examples: Examples, plan: Plan, seed: int, run: Run, stage: str = "loss"
) -> Trained:
    """`fit`, along a `Course`."""
    state = initial_state(objective, variables, seed)
    state = state._replace(average=state.variables["params"], course=plan.first_course())
    state = _train(objective, state, examples, plan, seed, run, stage)
    return Trained(state.variables, {**state.variables, "params": state.average})


def _train(
    objective: Objective, state: State, examples: Examples, plan: Plan, seed: int, run: Run, stage: str
) -> State:
    devices, journal = run.devices, run.journal(stage)
    if run.resume:
        state = from_first_process(on_first_process(lambda: journal and journal.restore(state)) or state)
    step, course = int(state.step), state.course
    steps = int(course.steps if course else plan.steps or 0)
    if journal:
        journal.start_log(step)
    state, constants = devices.replicate(state), devices.replicate(examples.constants)
    deal = dealer(examples.size, objective.optimiser, seed, devices)

    def batches(first: int) -> Minibatch:
        cooling = course and first >= course.cooling
        return deal(first, plan.everything if cooling and plan.everything else examples.fetch)

    def call(state: State, batch: Minibatch, count: int) -> tuple[State, Tree, Tree]:
        scalars = (np.full(devices.local_count, n, np.int32) for n in (count, steps, max(signals, default=0)))
        return compiled_steps(devices)(objective, state, constants, batch, *scalars)

    def validation_error(fetch: Fetch) -> float:
        """Steps past the end have a learning rate of 0, so the compiled step also validates, on a copy."""
        copy = first_copy(state)
        copy = copy._replace(variables={**copy.variables, "params": copy.average}, step=np.int32(UNKNOWN))
        _, history, _ = call(devices.replicate(copy), deal(0, fetch), VALIDATION_BATCHES)
        validations[step] = float(first_copy(history)[:VALIDATION_BATCHES, 2].mean())
        return validations[step]

    def call_back(last: int, rows: np.ndarray) -> None:
        planned, name = None if steps == UNKNOWN else steps, "network" if stage == "loss" else stage
        if run.callback is not None:
            for number, (loss, rate, _) in enumerate(rows.tolist(), last - len(rows) + 1):
                run.callback(StepFigures(number, loss, rate, planned, name, validations.get(number)))

    validations: dict[int, float] = {}
    saved_at, steering = time.monotonic(), Steering(plan, validation_error)
    with _deferred_signals(run.folder is not None) as signals, progress("Training", 1) as advance:
        batch, shown = batches(step) if step < steps else None, 0.0
        while batch and step < steps:
            count = min(STEPS_PER_CALL, steps - step)
            state, *report = call(state, batch, count)
            batch = batches(step + count) if step + count < steps else None  # While the devices work.
            history, stop = first_copy(report)
            if journal:
                journal.append_log((step + 1 + i, *row) for i, row in enumerate(history[:count, :2]))
            if len(broken := np.flatnonzero(~np.isfinite(history[:count, 0]))):
                call_back(step + 1 + int(broken[0]), history[: broken[0] + 1])
                raise _diverged(step + 1 + broken[0], journal)
            step += count

            was_open = steps == UNKNOWN
            if course and (new := steering.revised(course, step, bool(stop))):
                course, steps, state = new, int(new.steps), state._replace(course=devices.replicate(new))

            advance(step / steps - shown)
            shown, is_due = step / steps, was_open or time.monotonic() - saved_at >= run.checkpoint_seconds
            if journal and (stop or step == steps or (is_due and steps != UNKNOWN)):
                journal.save(_finite(first_copy(state), step, journal), step)
                saved_at = time.monotonic()
            call_back(step, history[:count])
            if stop:
                break
        # A signal during the last steps has reached only its own process. This also waits for the last checkpoint.
        agreed = largest_of_processes(max(signals, default=0))
    if number := agreed or max(signals, default=0):
        raise Interrupted(number, step)
    return _finite(first_copy(state), step, journal)


def initial_state(objective: Objective, variables: Tree, seed: int) -> State:
    moments = jax.jit(objective.optimiser.at(0.0).init)(variables["params"])
    key = np.random.SeedSequence([seed, 2]).generate_state(2)
    return jax.device_get(State(variables, moments, np.zeros((), np.int32), key))  # type: ignore[arg-type]


@functools.cache
def compiled_steps(devices: Devices) -> Callable[..., Tree]:
    return devices.pmap(train_steps, static_broadcasted_argnums=0, donate_argnums=1)


def _finite(state: State, step: int, journal: Journal | None) -> State:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((state.variables, state.optimiser))):
        raise _diverged(step, journal)
    return state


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

    with handling_stops(note) if wanted else contextlib.nullcontext():
        yield received
