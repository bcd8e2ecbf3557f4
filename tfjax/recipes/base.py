"""What a recipe is, and what it gives."""

import abc
import dataclasses
import typing
from typing import Any, ClassVar, NamedTuple, Self

from jax import Array

from tfjax.configs import Config, NonNegative, Seconds, Share
from tfjax.data.corpus import Corpus
from tfjax.registry import Named, Registry
from tfjax.runtime.runs import Run

Weights = dict[str, Any]  # Nested dicts of floating-point arrays.

RECIPES = Registry(
    "recipe",
    "tfjax.recipes",
    {
        "robust": "tfjax.recipes.robust.recipe:RobustRecipe",
        "fusion": "tfjax.recipes.fusion.recipe:FusionRecipe",
        "centrist": "tfjax.recipes.classical.centrist:CentristRecipe",
        "baselines": "tfjax.recipes.classical.baselines:BaselineRecipe",
    },
)


class Outputs(NamedTuple):
    """What a model makes of a batch of clips. A field is None where the recipe cannot give it.

    Args:
        probabilities: `(batch, labels)`. Each row sums to 1.
        none: `(batch,)`, the probability that none of the labels sounds.
        frames: `(batch, frames, labels)`, the probability that each label sounds in each frame. Frame `m` is centred
            on sample `m * recipe.hop`.
        embedding: `(batch, size)`, what the last layer sees.
    """

    probabilities: Array
    none: Array | None = None
    frames: Array | None = None
    embedding: Array | None = None


@dataclasses.dataclass(frozen=True)
class Decoding(Config):
    """How a recording is fed to a model, and how its frames become events.

    Args:
        threshold: The least probability of an event, unless the caller gives another.
        level: A sound lasts while its frames score above this.
        longest_gap: Sounds with one label that lie closer than this, in seconds, are one event.
        chunk_seconds: The length of recording that is scored in one call.
        context_seconds: What the model also hears on each side of a chunk.
    """

    threshold: Share = 0.5
    level: Share = 0.2
    longest_gap: NonNegative = 0.0
    chunk_seconds: Seconds = 32.0
    context_seconds: Seconds = 3.0


class Recipe(Named, abc.ABC):
    """The base of a recipe: a frozen dataclass of settings that trains weights, and scores audio with them.

    A subclass sets the class attribute `name`, has a `sample_rate`, and defines `fit` and `apply`. Its fields are saved
    with the model, so every number that `apply` uses belongs in one. To train in noise, it sets `trains_in_noise`.
    To detect, it gives `Outputs.frames`, and has a `hop` in samples and a `decoding`.
    """

    registry = RECIPES
    trains_in_noise: ClassVar[bool] = False

    if typing.TYPE_CHECKING:  # Each is a field or a property, as the recipe likes.

        @property
        def sample_rate(self) -> int: ...

        @property
        def hop(self) -> int: ...

        @property
        def decoding(self) -> Decoding: ...

    def settled(self, corpus: Corpus) -> Self:  # noqa: ARG002
        """This recipe with the settings that it left open. The result is what is trained and saved.

        Args:
            corpus: The loaded training data, to choose them from.
        """
        return self

    @abc.abstractmethod
    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        """Trains, and returns the weights as nested dicts of arrays.

        Args:
            corpus: The loaded training data.
            noises: Loaded recordings to train in, or None.
            seed: Decides every random choice.
            run: The devices, and the folder for checkpoints.
        """

    @abc.abstractmethod
    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        """Scores clips, as a pure JAX function. A clip's result must not depend on its padding or its batch.

        Args:
            weights: What `fit` returned.
            audio: `(batch, samples)`. Each clip has lost its digital silence and its offset, and is padded with zeros.
            lengths: `(batch,)`, each clip's samples. It is at least 1.
            classes: The number of labels.
        """
