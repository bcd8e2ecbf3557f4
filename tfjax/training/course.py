"""The course of a run that fits its data: a warm-up, a steady rate while validation improves, and a cool-down."""

import math
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

WARMUP_SHARE, MOST_WARMUP = 0.15, 100
COOLING_SHARE = 0.4
UNKNOWN = 2**30  # The steps of a timed run, until its pace has been measured.
CHECKS, LEAST_BETWEEN_CHECKS = 20, 144  # The latter is a multiple of the steps in a call.
LEAST_GAIN = 0.003  # The share by which the validation error must fall.
PATIENCE = 0.35  # The share of the run so far that may pass without such a gain.


class Course(NamedTuple):
    """The budget and the state of stopping. It is saved in each checkpoint. All but the error count steps."""

    warmup: Any
    cooling: Any  # The first step of the cool-down.
    steps: Any
    best_step: Any = 0
    best_error: Any = math.inf

    @classmethod
    def of(cls, steps: int) -> Self:
        return cls(min(WARMUP_SHARE * steps, MOST_WARMUP), 0, 0).lasting(steps)

    def lasting(self, steps: int, earliest_cooling: int = 0) -> Self:
        cooling = max(math.ceil((1 - COOLING_SHARE) * steps), earliest_cooling)
        return self._replace(cooling=cooling, steps=max(steps, cooling))

    def as_arrays(self) -> Self:
        kinds = (np.float32, np.int32, np.int32, np.int32, np.float32)
        return type(self)(*map(np.asarray, self, kinds))

    def share_of_rate(self, step: Array) -> Array:
        """The share of the peak learning rate. Past the last step, it is 0."""
        falling = (self.steps - step) / (self.steps - self.cooling + 1)
        return jnp.clip(jnp.minimum((step + 1) / self.warmup, falling), 0, 1)

    def is_due(self, step: int) -> bool:
        """Whether to validate. The checks of a long run thin out as it goes."""
        between = max(min(int(self.cooling), 8 * step), 1) / CHECKS
        return step % (LEAST_BETWEEN_CHECKS << max(round(math.log2(between / LEAST_BETWEEN_CHECKS)), 0)) == 0

    def after(self, step: int, error: float, earliest_cooling: int) -> Self:
        """The course once validation has given `error`. If that has stopped improving, the cool-down begins."""
        if error < (1 - LEAST_GAIN) * self.best_error:
            return self._replace(best_step=step, best_error=error)
        if step - self.best_step < max(PATIENCE * step, 2 * LEAST_BETWEEN_CHECKS):
            return self
        return self.lasting(min(int(earliest_cooling / (1 - COOLING_SHARE)), int(self.steps)), earliest_cooling)
