"""What changes a run's course as it goes: the clock, and validation."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfjax.progress import log
from tfjax.runtime.devices import from_first_process
from tfjax.training.course import UNKNOWN, Course
from tfjax.training.examples import STEPS_PER_CALL, Fetch

PACING_SHARE, MOST_PACING_SECONDS = 0.15, 30  # Of a timed run, over which its pace is measured.
TIMED_WARMUP = 48


class Plan(NamedTuple):
    """How long a run lasts. Held-out data can end it early, and is then learnt too, in the cool-down."""

    steps: int | None  # The most. With None, the run ends at `deadline`.
    deadline: float = 0.0  # As `time.monotonic` counts.
    held_out: Fetch | None = None  # Gives the examples to validate on.
    everything: Fetch | None = None  # Gives the examples of the cool-down.

    def first_course(self) -> Course:
        return (Course.of(self.steps) if self.steps else Course(TIMED_WARMUP, UNKNOWN, UNKNOWN)).as_arrays()


class Steering:
    """Revises the course between calls of the compiled step. Every process comes to the same one."""

    def __init__(self, plan: Plan, validation_error: Callable[[Fetch], float]) -> None:
        self._plan, self._validation_error = plan, validation_error
        self._first_call: tuple[int, float] | None = None

    def revised(self, course: Course, step: int, stopping: bool) -> Course | None:
        """The new course, if it changes. The next call's batches have been fetched, so no cool-down starts sooner."""
        soonest = step + STEPS_PER_CALL
        if course.steps == UNKNOWN:
            steps = self._steps_in_time(step, stopping)
            return course.lasting(steps, soonest).as_arrays() if steps else None
        if not (self._plan.held_out and course.is_due(step) and soonest < course.cooling):
            return None
        error = self._validation_error(self._plan.held_out)
        log.debug("Validation error at step %d: %.4f", step, error)
        new = course.after(step, error, soonest)
        if new.steps < course.steps:
            log.info("Validation has stopped improving, so training ends at step %d", new.steps)
        return new.as_arrays()

    def _steps_in_time(self, step: int, stopping: bool) -> int:
        """By the first process's clock, or 0 while it is too soon to tell. The first call is not timed."""
        now, deadline, steps = time.monotonic(), self._plan.deadline, 0
        start, then = self._first_call = self._first_call or (step, now)
        if now >= deadline:
            steps = step
        elif step > start and (stopping or now - then >= min(PACING_SHARE * (deadline - then), MOST_PACING_SECONDS)):
            steps = min(step + int((deadline - now) * (step - start) / (now - then)), UNKNOWN - 1)
        return int(from_first_process(np.int32(steps)))
