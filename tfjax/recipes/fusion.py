"""The fusion paper's system (McLoughlin et al., 2020): a network on fused windows, trained on clean clips."""

import contextlib
import dataclasses
import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from tfjax.data.corpus import Corpus
from tfjax.errors import InputError, require_choice, require_count
from tfjax.features.fusion import Fusion, Windows, fuse
from tfjax.features.images import Feature, feature_image
from tfjax.models.cnn import CNN, SmallCNN
from tfjax.models.dnn import DNN
from tfjax.models.layers import Training
from tfjax.recipes.base import Predictor, Recipe, Weights
from tfjax.runtime.batching import Batch, pad_clips
from tfjax.runtime.devices import Devices, Tree
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import divide
from tfjax.training.loop import Examples, fit
from tfjax.training.pretraining import pretrain
from tfjax.training.step import Objective, Optimiser

NETWORKS: dict[str, Any] = {"cnn-small": SmallCNN, "cnn": CNN, "dnn": DNN}
EPOCHS = {"cnn-small": 6, "cnn": 3, "dnn": 16}
LEAST_STEPS = 120
CLIPS_PER_STEP = 16
CLIPS_PER_CALL = 96


@dataclasses.dataclass(frozen=True)
class FusionRecipe(Recipe):
    """The defaults are the paper's best system."""

    name = "fusion"

    front_end: Fusion = dataclasses.field(default_factory=Fusion)
    model: str = "cnn-small"
    epochs: int | None = None  # None takes EPOCHS, or more where that would be under LEAST_STEPS.
    optimiser: Optimiser = dataclasses.field(default_factory=Optimiser)
    rbm_epochs: int = 3  # For each hidden layer of the DNN. With 0, it starts from random weights.
    hidden: int | None = None  # The units of a CNN's dense layer. None takes the paper's.
    dropout: float = 0.3
    label_smoothing: float = 0.2
    gain_jitter: float = 0.7  # Each bin of a training window is scaled by up to e to this power, either way.
    sharpness: float = 3.0  # Smoothing and voting flatten the probabilities, and this power undoes it.

    def __post_init__(self) -> None:
        require_choice("model", self.model, NETWORKS)
        require_count(0, rbm_epochs=self.rbm_epochs)
        require_count(**{name: n for name in ("epochs", "hidden") if (n := getattr(self, name)) is not None})
        if self.hidden and self.model == "dnn":
            raise InputError("hidden applies only to the CNNs")

    @property
    def sample_rate(self) -> int:
        return self.front_end.sample_rate

    def network(self, classes: int) -> nn.Module:
        network = NETWORKS[self.model](classes, dropout_rate=self.dropout)
        return network if self.hidden is None else network.clone(hidden=self.hidden)

    def objective(self, classes: int) -> Objective:
        return Objective(_loss, (self.network(classes), self.label_smoothing, self.gain_jitter), self.optimiser)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        assert noises is None
        regions = _windows(self.front_end, corpus.audio, run.devices)
        counts = [np.count_nonzero(clip.weights) for clip in regions]
        images = np.concatenate([clip.images[:count] for clip, count in zip(regions, counts, strict=True)])
        del regions
        classes = len(corpus.labels)
        network = self.network(classes)
        variables = jax.jit(network.init)(jax.random.key(seed), images[:1])
        if isinstance(network, DNN) and self.rbm_epochs:
            variables = pretrain(network, variables, images, self.rbm_epochs, seed, run)
        examples = Examples.of(images, np.repeat(corpus.targets, counts))
        epochs = self.epochs or max(
            EPOCHS[self.model], -(-LEAST_STEPS // self.optimiser.steps_per_epoch(examples.size))
        )
        return fit(self.objective(classes), variables, examples, epochs, seed, run)

    def predictor(self, weights: Weights, classes: int, devices: Devices) -> Predictor:
        shared, size = devices.replicate((weights,)), CLIPS_PER_CALL * devices.count

        def vote(regions: list[Windows]) -> np.ndarray:
            rows = size if len(regions) > CLIPS_PER_STEP * devices.count else CLIPS_PER_STEP * devices.count
            padded = regions + regions[:1] * (rows - len(regions))
            images, shares = np.stack([r.images for r in padded]), np.stack([r.weights for r in padded])
            return devices.map_rows(classify_clips, self.network(classes), images, shares, shared=shared)[
                : len(regions)
            ]

        def predict(clips: Sequence[np.ndarray]) -> np.ndarray:
            regions = _windows(self.front_end, clips, devices)
            groups = [regions[start : start + size] for start in range(0, len(regions), size)]
            votes = np.concatenate(list(devices.overlap(vote, groups))) ** self.sharpness
            return votes / votes.sum(1, keepdims=True)

        return predict


def classify_clips(network: nn.Module, variables: Tree, images: Array, weights: Array) -> Array:
    """Each clip's probabilities: the energy-weighted mean of its windows' softmax outputs."""

    @jax.custom_batching.custom_vmap
    def apply(variables: Tree, windows: Array) -> Any:
        return network.apply(variables, windows)

    @apply.def_vmap
    def as_one_batch(clips: int, _: Any, variables: Tree, windows: Array) -> tuple[Array, bool]:
        # The layers want all windows on their one batch axis, not an axis of clips beside it.
        logits = apply(variables, windows.reshape(-1, *windows.shape[2:]))
        return logits.reshape(clips, -1, logits.shape[-1]), True

    def classify(windows: Array, shares: Array) -> Array:
        return (shares[:, None] * jax.nn.softmax(apply(variables, windows))).sum(0)

    steps = jax.tree.map(lambda x: x.reshape(-1, CLIPS_PER_STEP, *x.shape[1:]), (images, weights))
    return jnp.concatenate(lax.map(lambda step: jax.vmap(classify)(*step), steps))


def _loss(config: Any, variables: Tree, _: Tree, examples: Tree, training: Training) -> tuple[Array, Tree]:
    (network, smoothing, jitter), (windows, targets) = config, examples
    shape = (1, *windows.shape[2:])
    windows *= jnp.exp(jax.vmap(lambda key: jax.random.uniform(key, shape, None, -jitter, jitter))(training.draw(100)))
    windows = divide(windows, windows.max(axis=(1, 2), keepdims=True))
    logits, updated = network.apply(variables, windows, training, mutable=["batch_stats"])
    labels = optax.smooth_labels(jax.nn.one_hot(targets, logits.shape[-1]), smoothing)
    return optax.softmax_cross_entropy(logits, labels), updated


_shared_images: list[dict[tuple[Feature, bytes], np.ndarray]] = []


@contextlib.contextmanager
def sharing_images() -> Iterator[None]:
    """Inside, an image of the same audio is computed once, whichever recipes ask for it."""
    _shared_images.append({})
    try:
        yield
    finally:
        _shared_images.pop()


def _windows(fusion: Fusion, clips: Sequence[np.ndarray], devices: Devices) -> list[Windows]:
    def of_batch(batch: Batch) -> Windows:
        audio, lengths = pad_clips(clips, batch)
        known = _shared_images[-1] if _shared_images else {}
        content = hashlib.sha256(audio.data).digest() + lengths.tobytes() if _shared_images else b""
        for feature in fusion.images:
            if (feature, content) not in known:
                known[feature, content] = devices.map_rows(_image, feature, audio, lengths)
        return devices.map_rows(fuse, fusion, [known[feature, content] for feature in fusion.images], lengths)

    return devices.map_batches(of_batch, clips)


def _image(feature: Feature, audio: Array, lengths: Array) -> Array:
    return feature_image(audio, feature=feature, lengths=lengths)
