"""Random changes to a training window, so that the network does not lean on any bin's exact level."""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import divide

Window = Float[Array, "frames bins features"]


def jittered(key: Array, window: Window, gain: float, offset: float, power: float) -> Window:
    """The window with a random gain and offset on each bin, and each channel at a peak of 1 and to a random power."""
    bins = (1, *window.shape[1:])
    for_gains, for_strength, for_errors, for_powers = jax.random.split(key, 4)
    window = _scaled(window * jnp.exp(jax.random.uniform(for_gains, bins, None, -gain, gain)))
    strength, drop = jax.random.uniform(for_strength, (2,))
    errors = jax.random.uniform(for_errors, bins, None, -1, 1)
    # The powers leave most windows and bins nearly as they are. Subtraction tends to take too much, hence the drop.
    window = _scaled(jnp.maximum(window + offset * strength**4 * (errors * jnp.abs(errors) - 0.3 * drop), 0))
    exponents = jnp.exp(jax.random.uniform(for_powers, bins[2:], None, -power, power))
    return jnp.exp(exponents * jnp.log(window))  # XLA vectorises these on a CPU, and not a power.


def _scaled(window: Window) -> Window:
    return divide(window, window.max(axis=(0, 1)))
