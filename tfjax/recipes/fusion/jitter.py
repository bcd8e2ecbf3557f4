"""Random changes to a training window, so that the network does not lean on any bin's exact level."""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import divide

Window = Float[Array, "frames bins features"]


def jittered(key: Array, window: Window, gain: float, offset: float) -> Window:
    """The window with a random gain and offset on each bin, and each channel scaled to a peak of 1 again."""
    bins = (1, *window.shape[1:])
    window = _scaled(window * jnp.exp(jax.random.uniform(key, bins, None, -gain, gain)))
    if not offset:
        return window
    shared, each = jax.random.split(jax.random.fold_in(key, 1))
    strength, drop = jax.random.uniform(shared, (2,))
    errors = jax.random.uniform(each, bins, None, -1, 1)
    # The powers leave most windows and bins nearly as they are. Subtraction tends to take too much, hence the drop.
    return _scaled(jnp.maximum(window + offset * strength**4 * (errors * jnp.abs(errors) - 0.3 * drop), 0))


def _scaled(window: Window) -> Window:
    return divide(window, window.max(axis=(0, 1)))
