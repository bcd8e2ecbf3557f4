"""The fusion paper's system (McLoughlin et al., 2020): a network on fused windows, trained on clean clips."""

import dataclasses
import functools
from typing import Annotated, Any, Literal, Self, get_args

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from tfjax.configs import Count, PartShare, Range, Share, Whole
from tfjax.data.corpus import Corpus
from tfjax.errors import InputError
from tfjax.features.fusion import Fusion, Windows, fused_windows
from tfjax.models.cnn import CNN
from tfjax.models.dnn import DNN
from tfjax.models.layers import Training
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.recipes.fusion.jitter import jittered
from tfjax.recipes.fusion.pretraining import pretrain
from tfjax.runtime.devices import Tree
from tfjax.runtime.runs import Run
from tfjax.training.examples import Examples
from tfjax.training.loop import fit
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Objective

Network = Literal["cnn-small", "cnn", "dnn"]
WIDTHS = {"cnn-small": (32, 50), "cnn": (50, 500), "dnn": (512, 1024)}
HIDDEN = {"cnn-small": 512, "cnn": 1024, "dnn": None}
EPOCHS = {"cnn-small": 6, "cnn": 3, "dnn": 16}
NETWORKS: tuple[Network, ...] = get_args(Network)
LEAST_STEPS = 120
WINDOWS_AT_ONCE = 144
SUBBAND_OFFSET_JITTER = 0.3


@dataclasses.dataclass(frozen=True)
class FusionRecipe(Recipe):
    """The fusion paper's system: a network on fused windows, trained on clean clips. The defaults are its best.

    Args:
        front_end: The features, the sample rate and the windows.
        model: The paper's network.
        epochs: Passes over the windows. None takes the network's own, or more for a small corpus.
        optimiser: The batch size and the learning rate.
        rbm_epochs: The pre-training of each hidden layer of the DNN. With 0, it starts from random weights.
        hidden: The units of a CNN's dense layer. None takes the paper's.
        dropout: The share of a dense layer's units that is dropped in training.
        label_smoothing: The share of each target that is spread over all classes.
        gain_jitter: Each bin of a training window is scaled by up to e to this power, either way.
        sharpness: Smoothing and voting flatten the probabilities, and this power undoes it.
        widths: The maps of a CNN's two convolutions, or the units of the DNN's two layers. None takes the paper's.
        offset_jitter: Each bin of a training window is raised or lowered by up to about this share of its peak, as by
            an error in the noise estimate. None takes 0, or 0.3 for a crop at sub-bands.
    """

    name = "fusion"

    front_end: Fusion = dataclasses.field(default_factory=Fusion)
    model: Network = "cnn-small"
    epochs: Count | None = None
    optimiser: Optimiser = dataclasses.field(default_factory=Optimiser)
    rbm_epochs: Whole = 3
    hidden: Count | None = None
    dropout: PartShare = 0.3
    label_smoothing: PartShare = 0.2
    gain_jitter: Annotated[float, Range(0, 10)] = 0.7
    sharpness: Annotated[float, Range(0, 20, open=True)] = 3.0
    widths: tuple[Count, Count] | None = None
    offset_jitter: Share | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model == "dnn" and self.hidden:
            raise InputError("hidden applies only to the CNNs")
        for name in ("frames", "bins"):
            size = getattr(self.front_end, name)
            if self.model != "dnn" and (size % 4 or size < 16):
                raise InputError(f"{name}={size} must be a multiple of 4, and at least 16, for a CNN")

    @property
    def sample_rate(self) -> int:
        """The rate that the model runs at, in Hz."""
        return self.front_end.sample_rate

    def settled(self, _corpus: Corpus | None = None) -> Self:
        sizes: Any = {"hidden": self.hidden or HIDDEN[self.model], "widths": self.widths or WIDTHS[self.model]}
        usual = SUBBAND_OFFSET_JITTER if self.front_end.crop_at == "subbands" else 0.0
        offset = usual if self.offset_jitter is None else self.offset_jitter
        return dataclasses.replace(self, front_end=self.front_end.settled(), offset_jitter=offset, **sizes)

    def network(self, classes: int) -> nn.Module:
        """The Flax module.

        Args:
            classes: The number of labels.
        """
        sizes = self.settled()
        assert sizes.widths
        return (
            CNN(classes, sizes.widths, sizes.hidden, self.dropout)
            if sizes.hidden
            else DNN(classes, sizes.widths, self.dropout)
        )

    def _objective(self, classes: int) -> Objective:
        jitters = self.gain_jitter, self.settled().offset_jitter
        return Objective(_loss, (self.network(classes), self.label_smoothing, jitters), self.optimiser)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        assert noises is None
        regions = run.devices.map_clips(_windows, self.front_end, corpus.audio)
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
        return fit(self._objective(classes), variables, examples, epochs, seed, run)

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        """A clip's probabilities are the energy-weighted mean of its windows' softmax outputs."""
        return Outputs(vote(self, weights, _windows(self.front_end, audio, lengths), classes))


def vote(recipe: FusionRecipe, weights: Weights, regions: Windows, classes: int) -> Array:
    """The `(clips, classes)` probabilities, from each clip's windows."""
    images, shares, _ = regions
    # The layers want the windows of many clips on their one batch axis.
    windows, size = jnp.concatenate(images), min(shares.size, WINDOWS_AT_ONCE)
    groups = jnp.pad(windows, [(0, -shares.size % size), (0, 0), (0, 0), (0, 0)]).reshape(-1, size, *windows.shape[1:])
    logits = lax.map(functools.partial(_logits, recipe.network(classes), weights), groups)
    logits = jnp.concatenate(logits)[: shares.size].reshape(*shares.shape, -1)
    votes = (shares[..., None] * jax.nn.softmax(logits)).sum(1)
    return jax.nn.softmax(recipe.sharpness * jnp.log(votes + 1e-30))


def _windows(fusion: Fusion, audio: Array, lengths: Array) -> Windows:
    return fused_windows(audio, lengths=lengths, fusion=fusion)


@functools.partial(jax.jit, static_argnums=0)
def _logits(network: nn.Module, variables: Tree, windows: Array) -> Any:
    return network.apply(variables, windows)


def _loss(config: Any, variables: Tree, _: Tree, examples: Tree, training: Training) -> tuple[Array, Tree]:
    (network, smoothing, jitters), (windows, targets) = config, examples
    windows = jax.vmap(lambda key, window: jittered(key, window, *jitters))(training.draw(100), windows)
    logits, updated = network.apply(variables, windows, training, mutable=["batch_stats"])
    labels = optax.smooth_labels(jax.nn.one_hot(targets, logits.shape[-1]), smoothing)
    return optax.softmax_cross_entropy(logits, labels), updated
