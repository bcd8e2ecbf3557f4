"""What a recipe is, and what it gives."""

import abc
import dataclasses
import typing
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from jax import Array

from tfjax.configs import Config, NonNegative, Range, Seconds, Share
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
        "hmm": "tfjax.recipes.classical.hmm:HmmRecipe",
        "spd": "tfjax.recipes.classical.spd:SpdRecipe",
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
        onsets: Like `frames`, the probability that an event of each label starts there.
    """

    probabilities: Array
    none: Array | None = None
    frames: Array | None = None
    embedding: Array | None = None
    onsets: Array | None = None


@dataclasses.dataclass(frozen=True)
class EventRules(Config):
    """What makes an event of one label. Times are in seconds.

    Args:
        threshold: Its least probability, unless the caller gives another.
        shortest: A shorter one is dropped.
        longest_pause: A longer silence ends it.
        spacing: An onset that comes sooner after its start begins no new event.
    """

    threshold: Share = 0.5
    shortest: NonNegative = 0.0
    longest_pause: NonNegative = 0.0
    spacing: NonNegative = 0.0


@dataclasses.dataclass(frozen=True)
class Decoding(Config):
    """How a recording is fed to a model, and how its frames become events.

    Args:
        rules: One for all labels, or one for each.
        exclusive: Whether only one label sounds at a time.
        background: The labels that are never reported.
        level: An event lasts while its frames score above this.
        onset_level: A peak of the onsets above this starts an event.
        onset_weight: An event's probability is a geometric mean of its mean score and its onset, which has this weight.
        peak_frames: A peak is the greatest onset within so many frames.
        lead_seconds: How long before its onset an event's score may rise.
        chunk_seconds: The length of recording that is scored in one call.
        context_seconds: What the model also hears on each side of a chunk.
        tune: Whether training holds data out, and chooses the levels and the thresholds on it.
        memory_weight: What calls once calls again, so an event's probability moves this share of the way up to that
            of its label's likeliest recent event.
        memory_seconds: How long an event stays recent.
    """

    rules: tuple[EventRules, ...] = (EventRules(),)
    exclusive: bool = False
    background: tuple[str, ...] = ()
    level: Share = 0.15
    onset_level: Share = 0.5
    onset_weight: Share = 0.0
    peak_frames: Annotated[int, Range(1, 100)] = 3
    lead_seconds: NonNegative = 0.1
    chunk_seconds: Seconds = 30.72
    context_seconds: Seconds = 1.536
    tune: bool = True
    memory_weight: Share = 0.0
    memory_seconds: Seconds = 5.0


class Windowing(NamedTuple):
    """The windows in which a model hears a recording. Each is heard by itself, and window `k` starts at `k * step`.

    So audio that is cut at a multiple of `step` frames gives the same scores, away from the cut.
    """

    size: int  # In frames, like the others.
    step: int
    margin: int  # The frames at each end of a window whose scores come from its neighbour alone.


class Fitted(NamedTuple):
    """What training gives where some data is held out."""

    weights: Weights  # They may have learnt from that data too.
    draft: Weights  # Like them, but they have not. Scores and thresholds are measured on these.


class Recipe(Named, abc.ABC):
    """The base of a recipe: a frozen dataclass of settings that trains weights, and scores audio with them.

    A subclass sets the class attribute `name`, has a `sample_rate`, and defines `fit` and `apply`. Its fields are saved
    with the model, so every number that `apply` uses belongs in one. To train in noise, it sets `trains_in_noise`.
    To detect, it gives `Outputs.frames`, and has a `hop` in samples and a `decoding`.
    """

    registry = RECIPES
    trains_in_noise: ClassVar[bool] = False
    least_classes: ClassVar[int] = 2
    streams: ClassVar[bool] = False  # It reads annotated recordings itself, so only its clips are loaded for it.

    if typing.TYPE_CHECKING:  # Each is a field or a property, as the recipe likes.

        @property
        def sample_rate(self) -> int: ...

        @property
        def hop(self) -> int: ...

        @property
        def decoding(self) -> Decoding | None: ...

    @property
    def windowing(self) -> Windowing | None:
        """How `Outputs.frames` depends on the audio, where that is by windows. Live input is then heard promptly."""
        return None

    def settled(self, corpus: Corpus) -> Self:  # noqa: ARG002
        """This recipe with the settings that it left open. The result is what is trained and saved.

        Args:
            corpus: The training data, to choose them from. It may not be loaded yet.
        """
        return self

    def _for_clips(self) -> Self:
        """A recipe with the same `probabilities` and `none`, which may skip the frames: tracing them is slow."""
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

    def _fit_beside(
        self,
        corpus: Corpus,
        held_out: Corpus | None,  # noqa: ARG002
        noises: Corpus | None,
        seed: int,
        run: Run,
        started: float,  # noqa: ARG002
    ) -> Fitted:
        """`fit`, for a recipe that makes use of held-out data, or of the `time.monotonic` at which the job began."""
        return Fitted(weights := self.fit(corpus, noises, seed, run), weights)

    @abc.abstractmethod
    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        """Scores clips, as a pure JAX function. A clip's result must not depend on its padding or its batch.

        Args:
            weights: What `fit` returned.
            audio: `(batch, samples)`. Each clip has lost its digital silence and its offset, and is padded with zeros.
            lengths: `(batch,)`, each clip's samples. It is at least 1.
            classes: The number of labels.
        """


def decoding_of(recipe: Recipe) -> Decoding | None:
    """How a recipe detects, or None where it cannot."""
    return getattr(recipe, "decoding", None)
