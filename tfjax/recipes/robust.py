"""The default recipe: a network over band powers, trained in noise that it synthesises as it goes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.errors import InputError, require_count
from tfjax.features.powers import BandPowers, network_input
from tfjax.models.layers import Training
from tfjax.models.resnet import PATCH, STRIDE, TimeResNet
from tfjax.recipes.base import Predictor, Recipe, Weights, softmax
from tfjax.runtime.devices import Devices, Tree
from tfjax.runtime.runs import Run
from tfjax.training.augmentation import Augmentation, make_examples
from tfjax.training.crops import Crop, Crops, Tables, clip_powers
from tfjax.training.loop import Examples, fit
from tfjax.training.step import Objective, Optimiser

# In frames:
SHORT_WINDOW, LONG_WINDOW = 96, 192  # To train on. The long one is for corpora whose clips mostly fill it.
LABEL_WINDOW = 256  # To label. A clip that is heard whole is labelled better than one in pieces.
EPOCHS, LEAST_STEPS, MOST_STEPS = 190, 1000, 7500
MOST_REPEATS = 32
WINDOWS_PER_CALL = 32
MARKING_WEIGHT = 0.5  # Of the activity's loss, beside the label's.


@dataclasses.dataclass(frozen=True)
class RobustRecipe(Recipe):
    """The defaults were chosen on validation clips, under noises other than the test noises."""

    name = "robust"
    trains_in_noise = True

    front_end: BandPowers = dataclasses.field(default_factory=BandPowers)
    epochs: int | None = None  # None takes EPOCHS, within LEAST_STEPS and MOST_STEPS.
    optimiser: Optimiser = dataclasses.field(default_factory=lambda: Optimiser(64, 6e-3, 0.2, muon=True))
    augmentation: Augmentation = dataclasses.field(default_factory=Augmentation)
    width: int = TimeResNet.width
    dilations: tuple[int, ...] = TimeResNet.dilations
    dropout: float = 0.1
    label_smoothing: float = 0.1
    sharpness: float = 1.8  # Scales the logits, so that the probabilities are calibrated.

    def __post_init__(self) -> None:
        if self.epochs is not None:
            require_count(epochs=self.epochs)
        if self.front_end.bins % PATCH:
            raise InputError(f"bins={self.front_end.bins} must be a multiple of {PATCH}")

    @property
    def sample_rate(self) -> int:
        return self.front_end.sample_rate

    def network(self, classes: int) -> TimeResNet:
        return TimeResNet(
            classes, self.front_end.bins * len(self.front_end.features), self.width, self.dilations, self.dropout
        )

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        crops = Crops(self.front_end, corpus.audio, corpus.targets, noises.audio if noises else [], seed, run.devices)
        frames = LONG_WINDOW if np.median(crops.lengths) >= LONG_WINDOW else SHORT_WINDOW
        # An epoch draws as many windows as a typical clip holds, and as many from a small class as from a large.
        sizes = np.bincount(corpus.targets)
        repeats = np.maximum(np.median(crops.lengths) / frames, 1) * sizes.max() / sizes[corpus.targets]
        clips = np.repeat(np.arange(len(corpus)), np.minimum(repeats, MOST_REPEATS).round().astype(int))
        examples = Examples(len(clips), lambda indices, draws: crops.draw(clips[indices], draws), crops.tables)

        per_epoch = self.optimiser.steps_per_epoch(examples.size)
        epochs = self.epochs or -(-int(np.clip(EPOCHS * per_epoch, LEAST_STEPS, MOST_STEPS)) // per_epoch)
        network, columns = self.network(len(sizes)), len(self.front_end.frequencies())
        variables = jax.jit(network.init)(
            jax.random.key(seed), np.zeros((1, STRIDE, 2, columns)), np.ones((1, STRIDE), bool)
        )
        # Where a class is one object, its exact pitch marks it. So the clips vary more where the classes do.
        variety = self.augmentation.variety
        variety = round(float(np.interp(crops.diversity, (0.33, 0.5), (1, 2.5))), 1) if variety is None else variety
        settled = dataclasses.replace(
            self, epochs=None, augmentation=dataclasses.replace(self.augmentation, variety=variety)
        )
        objective = Objective(_loss, (settled, len(sizes), frames), self.optimiser)
        return {
            "network": fit(objective, variables, examples, epochs, seed, run),
            "frames": np.array(frames, np.int32),
        }

    def predictor(self, weights: Weights, classes: int, devices: Devices) -> Predictor:
        listener = Listener(self, weights, classes, devices)

        def predict(clips: Sequence[np.ndarray]) -> np.ndarray:
            # A clip is known to hold an event, so the background class is left out.
            return softmax(listener.logits(clip_powers(self.front_end, clips, devices))[:, :-1])

        return predict


class Listener:
    """A trained network on the devices, applied to windows of band powers."""

    def __init__(self, recipe: RobustRecipe, weights: Weights, classes: int, devices: Devices) -> None:
        self.recipe, self.devices, self.frames = recipe, devices, int(weights["frames"])
        self._config = recipe.network(classes), recipe.front_end
        self._shared = devices.replicate((weights["network"],))

    def listen(self, windows: Sequence[np.ndarray], frames: int) -> tuple[np.ndarray, np.ndarray]:
        """For windows of up to `frames` frames: their logits, and the chance that an event sounds in each frame."""
        size = WINDOWS_PER_CALL * self.devices.count

        def call(group: Sequence[np.ndarray]) -> Tree:
            powers = np.zeros((size, frames, group[0].shape[1]), np.float32)
            mask = np.zeros((size, frames), bool)
            for row, window in enumerate(group):
                powers[row, : len(window)], mask[row, : len(window)] = window, True
            return self.devices.map_rows(_listen, self._config, powers, mask, shared=self._shared)

        results = self.devices.overlap(call, [windows[start : start + size] for start in range(0, len(windows), size)])
        logits, activity = (np.concatenate(parts)[: len(windows)] for parts in zip(*results, strict=True))
        return logits * self.recipe.sharpness, activity

    def logits(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """For images of any length, the mean over half-overlapping windows.

        A window counts by its loudness, and by the chance that it is not background alone.
        """
        windows, owners = [], []
        for index, image in enumerate(images):
            slack = max(len(image) - LABEL_WINDOW, 0)
            starts = np.linspace(0, slack, 1 + -(-2 * slack // LABEL_WINDOW)).astype(int)
            windows += [image[start : start + LABEL_WINDOW] for start in starts]
            owners += [index] * len(starts)
        logits, _ = self.listen(windows, LABEL_WINDOW)
        weights = (
            np.sqrt([window.mean(dtype=np.float64) for window in windows]) * softmax(logits)[:, :-1].sum(1) + 1e-30
        )
        firsts = np.searchsorted(owners, np.arange(len(images)))
        return np.add.reduceat(logits * weights[:, None], firsts) / np.add.reduceat(weights, firsts)[:, None]


def _listen(config: Any, variables: Tree, powers: Array, mask: Array) -> tuple[Array, Array]:
    network, front_end = config
    logits, activity = network.apply(variables, network_input(powers, mask, front_end), mask)
    return logits, jnp.repeat(jax.nn.sigmoid(activity), STRIDE, axis=1)


def _loss(config: Any, variables: Tree, tables: Tables, crops: Crop, training: Training) -> tuple[Array, Tree]:
    recipe, classes, frames = config
    inputs, (mask, active, marked, is_event) = make_examples(
        recipe.augmentation, recipe.front_end, frames, tables, crops, training.draw(100)
    )
    logits, activity = recipe.network(classes).apply(variables, inputs, mask, training)
    labels = optax.smooth_labels(
        jax.nn.one_hot(jnp.where(is_event, crops.target, classes), classes + 1), recipe.label_smoothing
    )
    marking = optax.sigmoid_binary_cross_entropy(jnp.repeat(activity, STRIDE, axis=1), active)
    return optax.softmax_cross_entropy(logits, labels) + MARKING_WEIGHT * (marking * marked).mean(1), {}
