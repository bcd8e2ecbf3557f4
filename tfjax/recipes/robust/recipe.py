"""The default recipe: a network over band powers, trained in noise that it synthesises as it goes."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.errors import InputError, require_choice
from tfjax.models.layers import Training
from tfjax.progress import log
from tfjax.recipes.base import Outputs, Recipe, Weights, Windowing
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop, Crops
from tfjax.recipes.robust.examples import make_examples
from tfjax.recipes.robust.scoring import score
from tfjax.recipes.robust.survey import settle
from tfjax.recipes.robust.takes import Takes
from tfjax.recipes.robust.tape import Tape
from tfjax.runtime.devices import Tree
from tfjax.runtime.runs import Run
from tfjax.training.loop import Examples, fit
from tfjax.training.step import Objective

EPOCHS, LEAST_STEPS, MOST_STEPS = 190, 1000, 7500
MARKED_STEPS, STEPS_PER_CLASS = 1400, 180  # For annotated recordings.


@dataclasses.dataclass(frozen=True)
class RobustRecipe(RobustSettings, Recipe):
    """The default recipe: a residual network over band powers, trained in synthetic noise. It also detects.

    Args:
        front_end: The features and the sample rate.
        epochs: Passes over the data. None takes 1,000 to 7,500 steps, by the number of clips or of classes.
        optimiser: The batch size and the learning rate. None takes Muon, on 64 clips or 32 windows of recordings.
        augmentation: The noise and variation that it trains under.
        width: The channels of the residual layers.
        dilations: One residual layer for each.
        dropout: The share of the embedding that is dropped in training.
        label_smoothing: The share of each target that is spread over all classes.
        sharpness: Scales the logits, so that the probabilities are calibrated.
        stride: The frames in each step of the network.
        patch: The bins that the first layer sees at once.
        patch_maps: What it makes of them.
        frame_weight: The weight of the frames' loss, beside the label's.
        onset_weight: The weight of the onsets' loss.
        onset_frames: The width of an onset's mark.
        window_frames: The length of a training example. None follows the data.
        label_frames: The longest window that is labelled whole. A longer clip's label is a mean over such windows.
        fade_share: The share of two windows' overlap in which one's frames give way to the other's.
        background: The label of a class that is background, and is never detected. None takes "background" in any case.
        exclusive: Whether only one label sounds at a time. None follows the data.
        shortest_event: In seconds. None follows each class's events.
        longest_pause: The silence that ends an event, in seconds. None follows each class's events.
        decoding: How frames become events. Training replaces it from the data, unless its `tune` is False.
        segmentation: Set only in a model of format 1, whose network marks no classes.
    """

    name = "robust"
    trains_in_noise = streams = True
    least_classes = 1

    @property
    def windowing(self) -> Windowing | None:
        if self.window_frames is None or self.segmentation:
            return None
        half = self.window_frames // 2
        return Windowing(self.window_frames, half, int(half * (1 - self.fade_share) / 2))

    def settled(self, corpus: Corpus) -> Self:
        if self.background is not None:
            require_choice("background", self.background, corpus.labels)
        background = tuple(x for x in corpus.labels if x == self.background or x.casefold() == "background")
        if len(background) == len(corpus.labels):
            raise InputError("training needs a class that is not background")
        # The recipe of a trained model, of any format, trains again as a new one does.
        given = self.decoding if self.decoding and not (self.decoding.tune or self.segmentation) else None
        if given and len(given.rules) not in (1, len(corpus.labels)):
            raise InputError(f"decoding has rules for {len(given.rules)} labels, and the data has {len(corpus.labels)}")
        return settle(dataclasses.replace(self, segmentation=None, decoding=given), corpus, background)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        assert self.window_frames and self.decoding and self.optimiser
        log.info(
            "Hearing %g to %g Hz at a rate of %d Hz, with a frame every %.3g ms and %.2f s of context",
            *(self.front_end.fmin, round(self.front_end.top_of_band * self.sample_rate / 2), self.sample_rate),
            *(1000 * self.hop / self.sample_rate, self.window_frames * self.hop / self.sample_rate),
        )
        classes, augmentation = len(corpus.labels), self.augmentation
        quiet = [r.samples for r in corpus.recordings if r.is_clip and r.label in self.decoding.background]
        recorded = [*(noises.audio if noises else []), *(x for x in quiet if x is not None)]
        shape = (1, self.stride, 2, len(self.front_end.frequencies()))
        variables = jax.jit(self.network(classes).init)(jax.random.key(seed), np.zeros(shape), np.ones(shape[:2], bool))
        with Tape.blank() as tape:
            takes = Takes(tape, corpus, self.sample_rate)
            if augmentation.variety is None:
                # Where a class is one object, its exact pitch marks it. So the events vary more where the classes do.
                variety = round(float(np.interp(takes.diversity(), (0.33, 0.5), (1, 2.5))), 1)
                augmentation = dataclasses.replace(augmentation, variety=variety)
            settings = dataclasses.replace(self, augmentation=augmentation)
            crops, tables = Crops(settings, takes, classes, seed), Tables.of(self, recorded, takes.pitches(), seed)
            # Runs that differ only in their length or their decoding share a compiled step.
            step = dataclasses.replace(settings, epochs=None, decoding=None)
            objective, examples = (
                Objective(_loss, (step, classes), self.optimiser),
                Examples(crops.size, crops.draw, tables),
            )
            return {"network": fit(objective, variables, examples, self._epochs(crops.size, corpus), seed, run)}

    def _epochs(self, examples: int, corpus: Corpus) -> int:
        assert self.optimiser
        per_epoch = self.optimiser.steps_per_epoch(examples)
        wanted = EPOCHS * per_epoch if corpus.of_clips else MARKED_STEPS + STEPS_PER_CLASS * len(corpus.labels)
        return self.epochs or -(-int(np.clip(wanted, LEAST_STEPS, MOST_STEPS)) // per_epoch)

    def _for_clips(self) -> Self:
        return dataclasses.replace(self, window_frames=None)

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        return score(self, classes, weights["network"], audio, lengths)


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
