"""Training the robust recipe. Using a model needs none of this, nor the libraries behind it."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.models.layers import Training
from tfjax.progress import log
from tfjax.recipes.base import Weights
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop, Crops
from tfjax.recipes.robust.examples import make_examples
from tfjax.recipes.robust.takes import Takes
from tfjax.recipes.robust.tape import Tape
from tfjax.runtime.devices import Tree
from tfjax.runtime.runs import Run
from tfjax.training.loop import Examples, fit
from tfjax.training.step import Objective

EPOCHS, LEAST_STEPS, MOST_STEPS = 190, 1000, 7500
MARKED_STEPS, STEPS_PER_CLASS = 1400, 180  # For annotated recordings.


def train(recipe: RobustSettings, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
    assert recipe.window_frames and recipe.decoding and recipe.optimiser
    log.info(
        "Hearing %g to %g Hz at a rate of %d Hz, with a frame every %.3g ms and %.2f s of context",
        *(recipe.front_end.fmin, round(recipe.front_end.top_of_band * recipe.sample_rate / 2), recipe.sample_rate),
        *(1000 * recipe.hop / recipe.sample_rate, recipe.window_frames * recipe.hop / recipe.sample_rate),
    )
    classes, augmentation = len(corpus.labels), recipe.augmentation
    quiet = [r.samples for r in corpus.recordings if r.is_clip and r.label in recipe.decoding.background]
    recorded = [*(noises.audio if noises else []), *(x for x in quiet if x is not None)]
    shape = (1, recipe.stride, 2, len(recipe.front_end.frequencies()))
    variables = jax.jit(recipe.network(classes).init)(jax.random.key(seed), np.zeros(shape), np.ones(shape[:2], bool))
    with Tape.blank() as tape:
        takes = Takes(tape, corpus, recipe.sample_rate)
        if augmentation.variety is None:
            # Where a class is one object, its exact pitch marks it. So the events vary more where the classes do.
            variety = round(float(np.interp(takes.diversity(), (0.33, 0.5), (1, 2.5))), 1)
            augmentation = dataclasses.replace(augmentation, variety=variety)
        settings = dataclasses.replace(recipe, augmentation=augmentation)
        crops, tables = Crops(settings, takes, classes, seed), Tables.of(recipe, recorded, takes.pitches(), seed)
        # Runs that differ only in their length or their decoding share a compiled step.
        step = dataclasses.replace(settings, epochs=None, decoding=None)
        objective, examples = (
            Objective(_loss, (step, classes), recipe.optimiser),
            Examples(crops.size, crops.draw, tables),
        )
        return {"network": fit(objective, variables, examples, _epochs(recipe, crops.size, corpus), seed, run)}


def _epochs(recipe: RobustSettings, examples: int, corpus: Corpus) -> int:
    assert recipe.optimiser
    per_epoch = recipe.optimiser.steps_per_epoch(examples)
    wanted = EPOCHS * per_epoch if corpus.of_clips else MARKED_STEPS + STEPS_PER_CLASS * len(corpus.labels)
    return recipe.epochs or -(-int(np.clip(wanted, LEAST_STEPS, MOST_STEPS)) // per_epoch)


def _loss(
    config: tuple[RobustSettings, int], variables: Tree, tables: Tables, crops: Crop, training: Training
) -> tuple[Array, Tree]:
    settings, classes = config
    inputs, truth = make_examples(settings, classes, tables, crops, training.draw(100))
    logits, marks, _ = settings.network(classes).apply(variables, inputs, truth.mask, training)  # type: ignore[misc]
    present = truth.active.any(1)
    targets = jnp.hstack([present, ~present.any(1, keepdims=True)]).astype(logits.dtype)
    targets = optax.smooth_labels(targets / targets.sum(1, keepdims=True), settings.label_smoothing)
    weights = np.repeat([settings.frame_weight, settings.onset_weight], classes).astype(np.float32)
    errors = weights * optax.sigmoid_binary_cross_entropy(marks, jnp.concatenate([truth.active, truth.onsets], -1))
    return optax.softmax_cross_entropy(logits, targets) + (errors.sum(2) * truth.marked).mean(1), {}
