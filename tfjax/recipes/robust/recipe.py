"""The default recipe: a network over band powers, trained in noise that it synthesises as it goes."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.models.layers import Training
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop, Crops, Tables
from tfjax.recipes.robust.examples import make_examples
from tfjax.recipes.robust.scoring import score
from tfjax.runtime.devices import Tree
from tfjax.runtime.runs import Run
from tfjax.signal.framing import frame_count
from tfjax.training.loop import Examples, fit
from tfjax.training.step import Objective

SHORT_WINDOW, LONG_WINDOW = 96, 192  # In frames. The long one is for corpora whose clips mostly fill it.
EPOCHS, LEAST_STEPS, MOST_STEPS = 190, 1000, 7500
MOST_REPEATS = 32


@dataclasses.dataclass(frozen=True)
class RobustRecipe(RobustSettings, Recipe):
    """The default recipe: a residual network over band powers, trained in synthetic noise. It also detects.

    Args:
        front_end: The features and the sample rate.
        epochs: Passes over the data. None takes 190, within 1,000 to 7,500 steps.
        optimiser: The batch size and the learning rate.
        augmentation: The noise and variation that it trains under.
        width: The channels of the residual layers.
        dilations: One residual layer for each.
        dropout: The share of the embedding that is dropped in training.
        label_smoothing: The share of each target that is spread over all classes.
        sharpness: Scales the logits, so that the probabilities are calibrated.
        stride: The frames in each step of the network.
        patch: The bins that the first layer sees at once.
        patch_maps: What it makes of them.
        activity_weight: The weight of the frames' loss, beside the label's.
        window_frames: The length of a training example. None follows the clips.
        label_frames: The longest window that is labelled whole. A longer clip's label is a mean over such windows.
        segmentation: How frames are gathered into sounds.
        decoding: How sounds become events.
    """

    name = "robust"
    trains_in_noise = True

    def settled(self, corpus: Corpus) -> Self:
        typical = np.median([frame_count(len(clip), self.hop) for clip in corpus.audio])
        frames = LONG_WINDOW if typical >= LONG_WINDOW else SHORT_WINDOW
        return dataclasses.replace(self, window_frames=self.window_frames or frames + -frames % self.frame_multiple)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        assert self.window_frames
        crops = Crops(self.front_end, corpus.audio, corpus.targets, noises.audio if noises else [], seed, run.devices)
        # An epoch draws as many windows as a typical clip holds, and as many from a small class as from a large.
        sizes = np.bincount(corpus.targets)
        repeats = np.maximum(np.median(crops.lengths) / self.window_frames, 1) * sizes.max() / sizes[corpus.targets]
        clips = np.repeat(np.arange(len(repeats)), np.minimum(repeats, MOST_REPEATS).round().astype(int))
        examples = Examples(len(clips), lambda indices, draws: crops.draw(clips[indices], draws), crops.tables)
        per_epoch = self.optimiser.steps_per_epoch(examples.size)
        epochs = self.epochs or -(-int(np.clip(EPOCHS * per_epoch, LEAST_STEPS, MOST_STEPS)) // per_epoch)

        shape = (1, self.stride, 2, len(self.front_end.frequencies()))
        variables = jax.jit(self.network(len(sizes)).init)(
            jax.random.key(seed), np.zeros(shape), np.ones(shape[:2], bool)
        )
        augmentation = self.augmentation
        if augmentation.variety is None:
            # Where a class is one object, its exact pitch marks it. So the clips vary more where the classes do.
            variety = round(float(np.interp(crops.diversity, (0.33, 0.5), (1, 2.5))), 1)
            augmentation = dataclasses.replace(augmentation, variety=variety)
        # Runs that differ only in their length share a compiled step.
        settings = dataclasses.replace(self, epochs=None, augmentation=augmentation)
        objective = Objective(_loss, (settings, len(sizes)), self.optimiser)
        return {"network": fit(objective, variables, examples, epochs, seed, run)}

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        return score(self, classes, weights["network"], audio, lengths)


def _loss(
    config: tuple[RobustSettings, int], variables: Tree, tables: Tables, crops: Crop, training: Training
) -> tuple[Array, Tree]:
    settings, classes = config
    inputs, truth = make_examples(settings, tables, crops, training.draw(100))
    logits, activity, _ = settings.network(classes).apply(variables, inputs, truth.mask, training)  # type: ignore[misc]
    targets = jax.nn.one_hot(jnp.where(truth.is_event, crops.target, classes), classes + 1)
    labelling = optax.softmax_cross_entropy(logits, optax.smooth_labels(targets, settings.label_smoothing))
    marking = (optax.sigmoid_binary_cross_entropy(activity, truth.active) * truth.marked).mean(1)
    return labelling + settings.activity_weight * marking, {}
