"""Chooses how much an encoder counts beside the network."""

import jax
import numpy as np
from jax import Array

from tfjax.recipes.base import Weights
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.crops import Crop, Crops
from tfjax.recipes.robust.encoding import blend, hear_encoded
from tfjax.recipes.robust.examples import make_examples, make_sounds
from tfjax.recipes.robust.losses import Step, losses

EVEN = np.full(2, 0.5, np.float32)
SHARES = np.linspace(0, 1, 11, dtype=np.float32)
BATCHES, BATCH_SIZE = 12, 32
TOLERANCE = 0.05  # The share of the least loss that is no evidence.


def choose_shares(step: Step, weights: Weights, tables: Tables, held_out: Crops, seed: int) -> np.ndarray:
    """The encoder's shares of the logits and of the marks: the nearest to even that are about as good as the best.

    Held-out clips often share their sources with the training clips, which flatters the network.
    """
    rng, (weights, tables) = np.random.default_rng([seed, 17]), jax.device_put((weights, tables))
    total = np.zeros((len(SHARES), 2))
    for key in jax.random.split(jax.random.key(seed), BATCHES):
        crops = held_out.draw(rng.integers(held_out.size, size=BATCH_SIZE), rng.random(BATCH_SIZE))
        total += np.asarray(_losses(step, weights, tables, crops, key))
    good = total <= (1 + TOLERANCE) * total.min(0)
    return SHARES[np.where(good, abs(SHARES - 0.5)[:, None], 1).argmin(0)]


@jax.jit(static_argnums=0)
def _losses(step: Step, weights: Weights, tables: Tables, crops: Crop, key: Array) -> Array:
    (settings, classes), keys = step, jax.random.split(key, BATCH_SIZE)
    (inputs, truth), (hops, _) = (make(settings, classes, tables, crops, keys) for make in (make_examples, make_sounds))
    network = settings.network(classes).apply(weights["network"], inputs, truth.mask)[:2]
    encoder = hear_encoded(settings, classes, weights["encoder"], weights["head"], hops, truth.mask)[:2]
    return jax.vmap(lambda share: losses(settings, *blend(share.repeat(2), network, encoder), truth).mean(1))(SHARES)  # type: ignore[arg-type]
