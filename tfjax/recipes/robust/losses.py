"""What each branch of the robust recipe is trained to lessen."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from tfjax.models.layers import Training
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop
from tfjax.recipes.robust.encoding import hear_encoded
from tfjax.recipes.robust.examples import Truth, make_examples, make_sounds
from tfjax.runtime.devices import Tree
from tfjax.training.step import ERRORS

Step = tuple[RobustSettings, int]  # With the number of labels.
EXAMPLES = 100  # The purpose of the keys that make them.


def network_loss(step: Step, variables: Tree, tables: Tables, crops: Crop, training: Training) -> tuple[Array, Tree]:
    settings, classes = step
    inputs, truth = make_examples(settings, classes, tables, crops, training.draw(EXAMPLES))
    logits, marks, _ = settings.network(classes).apply(variables, inputs, truth.mask, training)  # type: ignore[misc]
    return _scored(settings, logits, marks, truth)


def encoder_loss(
    step: Step, variables: Tree, constants: tuple[Tables, Tree, Tree], crops: Crop, training: Training
) -> tuple[Array, Tree]:
    (settings, classes), (tables, frozen, pretrained), params = step, constants, variables["params"]
    hops, truth = make_sounds(settings, classes, tables, crops, training.draw(EXAMPLES))
    encoder, head = frozen | tuned(settings, pretrained, params["changes"]), {"params": params["head"]}
    logits, marks, _ = hear_encoded(settings, classes, encoder, head, hops, truth.mask, training)
    return _scored(settings, logits, marks, truth)


def tuned(settings: RobustSettings, pretrained: Tree, changes: Tree) -> Tree:
    """The encoder's tuned weights.

    Training moves flat arrays of changes. Their scale gives them a lower rate, and Muon leaves them to Adam.
    """
    rate = settings.encoder_head.tuning_rate
    return jax.tree.map(lambda weight, change: weight + rate * change.reshape(weight.shape), pretrained, changes)


def losses(settings: RobustSettings, logits: Array, marks: Array, truth: Truth) -> Array:
    """`(2, batch)`: each example's loss on its label, and on its marks."""
    targets = _right_labels(truth).astype(logits.dtype)
    targets = optax.smooth_labels(targets / targets.sum(1, keepdims=True), settings.label_smoothing)
    weights = np.repeat([settings.frame_weight, settings.onset_weight], truth.active.shape[2]).astype(np.float32)
    wrong = weights * optax.sigmoid_binary_cross_entropy(marks, jnp.concatenate([truth.active, truth.onsets], -1))
    return jnp.stack(
        [optax.softmax_cross_entropy(logits, targets) * truth.labelled, (wrong.sum(2) * truth.marked).mean(1)]
    )


def errors(logits: Array, marks: Array, truth: Truth) -> Array:
    """Like `losses`, but from 0 to 1: the probability that is given to wrong labels, and one minus a soft F1.

    On unseen sounds, a loss soon stops falling because of a few confident mistakes, while the answers still improve.
    """
    active = truth.active * truth.marked[..., None]
    right = (jax.nn.softmax(logits) * _right_labels(truth)).sum(1)
    found = jax.nn.sigmoid(marks[..., : active.shape[2]]) * truth.marked[..., None]
    overlap = (2 * (found * active).sum((1, 2)) + 1) / ((found + active).sum((1, 2)) + 1)
    return jnp.stack([(1 - right) * truth.labelled, 1 - overlap])


def _scored(settings: RobustSettings, logits: Array, marks: Array, truth: Truth) -> tuple[Array, Tree]:
    return losses(settings, logits, marks, truth).sum(0), {ERRORS: errors(logits, marks, truth).sum(0)}


def _right_labels(truth: Truth) -> Array:
    """The classes that sound in each window, and last whether none does."""
    present = truth.active.any(1)
    return jnp.hstack([present, ~present.any(1, keepdims=True)])
