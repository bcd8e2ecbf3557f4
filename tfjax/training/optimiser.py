"""The optimiser's settings. A saved recipe holds them, so optax is imported only when they are put to use."""

import dataclasses
import typing

import jax
import jax.numpy as jnp
from jax import Array

from tfjax.configs import Config, Count, NonNegative, Positive

if typing.TYPE_CHECKING:
    import optax

WARMUP_PERCENT = 15


@dataclasses.dataclass(frozen=True)
class Optimiser(Config):
    """AdamW or Muon under one cycle of the learning rate: a linear rise, then a cosine fall.

    Args:
        batch_size: The examples in a step, over all devices.
        learning_rate: The peak of the cycle.
        weight_decay: The decay of matrices and kernels.
        muon: Whether to orthogonalise each matrix's update. The other weights keep Adam.
    """

    batch_size: Count = 128
    learning_rate: Positive = 1.5e-3
    weight_decay: NonNegative = 0.5
    muon: bool = False

    def steps_per_epoch(self, examples: int) -> int:
        return -(-examples // self.batch_size)

    def rate(self, step: Array, steps: Array) -> Array:
        """The schedule counts percent of the run, so that runs of any length share one compiled step."""
        import optax

        schedule = optax.warmup_cosine_decay_schedule(0.0, self.learning_rate, WARMUP_PERCENT, 100)
        return jnp.asarray(schedule(100 * (step + 0.5) / steps))

    def at(self, rate: Array | float) -> "optax.GradientTransformation":
        """Only matrices and kernels decay."""
        import optax

        if self.muon:
            return optax.contrib.muon(rate, weight_decay=self.weight_decay, consistent_rms=0.2)
        return optax.adamw(rate, weight_decay=self.weight_decay, mask=lambda p: jax.tree.map(lambda x: x.ndim > 1, p))
