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
from tfjax.progress import log, progress
from tfjax.runtime.checkpoints import Journal
from tfjax.runtime.devices import Devices, Tree, first_copy, from_first_process
from tfjax.runtime.hosts import largest_of_processes, on_first_process
from tfjax.runtime.runs import Run
from tfjax.training.course import UNKNOWN, Course
from tfjax.training.examples import STEPS_PER_CALL, Examples, Fetch, dealer
from tfjax.training.step import Minibatch, Objective, State, train_steps

VALIDATION_BATCHES = 8
PACING_SHARE, MOST_PACING_SECONDS = 0.15, 30  # Of a timed run, over which its pace is measured.
TIMED_WARMUP = 48


class Plan(NamedTuple):
    """How long a run with a `Course` lasts.

    Held-out data can end the run early, and is then learnt too, in the cool-down.
    """

    steps: int | None  # The most. With None, the run ends at `deadline`.
    deadline: float | None = None  # As `time.monotonic` counts.
    held_out: Fetch | None = None  # Gives the examples to validate on.
    everything: Fetch | None = None  # Gives the examples of the cool-down.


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
    course = Course.of(plan.steps) if plan.steps else Course(TIMED_WARMUP, UNKNOWN, UNKNOWN)
    state = initial_state(objective, variables, seed)
    state = state._replace(average=state.variables["params"], course=course.as_arrays())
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
    deal, pace = dealer(examples.size, objective.optimiser, seed, devices), _Pace(plan.deadline)

    def batches(first: int) -> Minibatch:
        return deal(
            first, plan.everything if plan.everything and course and first >= course.cooling else examples.fetch
        )

    def call(state: State, batch: Minibatch, count: int) -> tuple[State, Tree, Tree]:
        scalars = (np.full(devices.local_count, n, np.int32) for n in (count, steps, max(signals, default=0)))
        return compiled_steps(devices)(objective, state, constants, batch, *scalars)

    def validation_error(fetch: Fetch) -> float:
        """Steps past the end have a learning rate of 0, so the compiled step also validates, on a copy."""
        copy = first_copy(state)
        copy = copy._replace(variables={**copy.variables, "params": copy.average}, step=np.int32(UNKNOWN))
        _, history, _ = call(devices.replicate(copy), deal(0, fetch), VALIDATION_BATCHES)
        return float(first_copy(history)[:VALIDATION_BATCHES, 2].mean())

    saved_at = time.monotonic()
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
                raise _diverged(step + 1 + broken[0], journal)
            step += count

            # A new course takes effect after the batches that have been fetched, as it does in a resumed run.
            before, soonest = course, step + STEPS_PER_CALL
            if course and steps == UNKNOWN and (budget := pace.budget(step, bool(stop))):
                course = course.lasting(budget, soonest)
            elif course and plan.held_out and course.is_due(step, STEPS_PER_CALL):
                error = validation_error(plan.held_out)
                log.debug("Validation error at step %d: %.4f", step, error)
                course = course.after(step, error, soonest)
            if course and course is not before:
                course = course.as_arrays()
                state = state._replace(course=devices.replicate(course))
                if course.steps < steps != UNKNOWN:
                    log.info("Validation has stopped improving, so training ends at step %d", course.steps)
            was_open, steps = steps == UNKNOWN, int(course.steps) if course else steps

            advance(step / steps - shown)
            shown, is_due = step / steps, was_open or time.monotonic() - saved_at >= run.checkpoint_seconds
            if journal and (stop or step == steps or (is_due and steps != UNKNOWN)):
                journal.save(_finite(first_copy(state), step, journal), step)
                saved_at = time.monotonic()
            if stop:
                break
        # A signal during the last steps has reached only its own process. This also waits for the last checkpoint.
        agreed = largest_of_processes(max(signals, default=0))
    if number := agreed or max(signals, default=0):
        raise Interrupted(number, step)
    return _finite(first_copy(state), step, journal)


class _Pace:
    """Turns a deadline into steps. The first call is not timed, since it compiles."""

    def __init__(self, deadline: float | None) -> None:
        self.deadline = deadline or 0.0
        self.first: tuple[int, float] | None = None

    def budget(self, step: int, now_or_never: bool) -> int:
        """The steps that fit, by the first process's clock, or 0 while it is too soon to tell."""
        now, steps = time.monotonic(), 0
        start, then = self.first = self.first or (step, now)
        if now >= self.deadline:
            steps = step
        elif step > start and (
            now_or_never or now - then >= min(PACING_SHARE * (self.deadline - then), MOST_PACING_SECONDS)
        ):
            steps = min(step + int((self.deadline - now) * (step - start) / (now - then)), UNKNOWN - 1)
        return int(from_first_process(np.int32(steps)))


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

    numbers = (
        (signal.SIGTERM, signal.SIGINT) if wanted and threading.current_thread() is threading.main_thread() else ()
    )
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
