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
# The large CNN is several points worse on clean clips under the others' settings.
MILD = dict(optimiser=Optimiser(), label_smoothing=0.2, gain_jitter=0.7, offset_jitter=0.0, power_jitter=0.0)
VARIED = dict(
    optimiser=Optimiser(128, 3e-3, 0.2), label_smoothing=0.1, gain_jitter=0.4, offset_jitter=0.15, power_jitter=0.3
)
USUAL: dict[Network, dict[str, Any]] = {
    "cnn-small": dict(widths=(32, 50), hidden=512, **VARIED),
    "cnn": dict(widths=(50, 500), hidden=1024, **MILD),
    "dnn": dict(widths=(512, 1024), **VARIED),
}
EPOCHS = {"cnn-small": 16, "cnn": 3, "dnn": 16}
NETWORKS: tuple[Network, ...] = get_args(Network)
LEAST_STEPS = 120
WINDOWS_AT_ONCE = 144
SUBBAND_OFFSET_JITTER = 0.3
FUSED_HOLDOFF, FUSED_CONTRAST = 6, 0.85


@dataclasses.dataclass(frozen=True)
class FusionRecipe(Recipe):
    """The fusion paper's system: a network on fused windows, trained on clean clips. The defaults are its best.

    A setting that is None takes the network's own value, which `settled()` shows.

    Args:
        front_end: The features, the sample rate and the windows. For "cnn-small" on pooled and denoised "sif" and
            "cif" together, an open `holdoff` takes 6, and an open `contrast` 0.85.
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
            an error in the noise estimate. None takes more for a crop at sub-bands.
        power_jitter: Each channel of a training window is raised to a power whose logarithm is up to this, either way.
    """

    name = "fusion"

    front_end: Fusion = dataclasses.field(default_factory=Fusion)
    model: Network = "cnn-small"
    epochs: Count | None = None
    optimiser: Optimiser | None = None
    rbm_epochs: Whole = 3
    hidden: Count | None = None
    dropout: PartShare = 0.3
    label_smoothing: PartShare | None = None
    gain_jitter: Annotated[float, Range(0, 10)] | None = None
    sharpness: Annotated[float, Range(0, 20, open=True)] = 3.0
    widths: tuple[Count, Count] | None = None
    offset_jitter: Share | None = None
    power_jitter: Annotated[float, Range(0, 2)] | None = None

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
        usual = USUAL[self.model]
        if self.front_end.crop_at == "subbands":
            usual = usual | {"offset_jitter": SUBBAND_OFFSET_JITTER}
        chosen = {name: value for name, value in usual.items() if getattr(self, name) is None}
        front_end = _settled(self.front_end) if self.model == "cnn-small" else self.front_end.settled()
        return dataclasses.replace(self, front_end=front_end, **chosen)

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
        recipe = self.settled()
        assert recipe.optimiser
        jitters = recipe.gain_jitter, recipe.offset_jitter, recipe.power_jitter
        return Objective(_loss, (self.network(classes), recipe.label_smoothing, jitters), recipe.optimiser)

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
        examples, objective = Examples.of(images, np.repeat(corpus.targets, counts)), self._objective(classes)
        least = -(-LEAST_STEPS // objective.optimiser.steps_per_epoch(examples.size))
        return fit(objective, variables, examples, self.epochs or max(EPOCHS[self.model], least), seed, run)

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        """A clip's probabilities are the energy-weighted mean of its windows' softmax outputs."""
        return Outputs(vote(self, weights, _windows(self.front_end, audio, lengths), classes))


def _settled(fusion: Fusion) -> Fusion:
    """Weak details tell clicks apart, and with both features they cost little in noise."""
    names = sorted(transform.name for transform in fusion.transforms)
    if (names, fusion.window, fusion.denoise) != (["cif", "sif"], "pool", True):
        return fusion.settled()
    holdoff, contrast = fusion.holdoff or FUSED_HOLDOFF, fusion.contrast or FUSED_CONTRAST
    return dataclasses.replace(fusion, holdoff=holdoff, contrast=contrast)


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
