"""A trained recipe: training one, and predicting with it."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfjax.data.audio import prepare_clip
from tfjax.data.batching import in_groups
from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.errors import InputError, require_count
from tfjax.recipes.base import Predictor, Recipe, Weights
from tfjax.recipes.model_folder import read_model, write_model
from tfjax.recipes.registry import recipe_type
from tfjax.text import some_of
from tfjax.training.devices import Devices
from tfjax.training.runs import Run

GROUP_CLIPS, GROUP_SAMPLES = 2048, 2**26  # The most that is in work at a time.


class Prediction(NamedTuple):
    label: str
    probability: float
    probabilities: dict[str, float]


@dataclasses.dataclass(frozen=True, eq=False)
class Classifier:
    """All that prediction needs. `trained_on` holds digests of the training clips, not their sound."""

    recipe: Recipe
    labels: tuple[str, ...]
    weights: Weights = dataclasses.field(repr=False)
    trained_on: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)
    devices: Devices = dataclasses.field(default_factory=Devices, repr=False)

    @property
    def sample_rate(self) -> int:
        return self.recipe.sample_rate

    def predict(self, audio: Any, sample_rate: float) -> Prediction:
        """Labels one sound, `(samples,)` or `(samples, channels)`, at any sample rate."""
        if np.ndim(audio) == 2 and np.shape(audio)[1] > max(np.shape(audio)[0], 2):
            raise InputError(f"audio has shape {np.shape(audio)}; the axis order must be (samples, channels)")
        row = self.probabilities([prepare_clip(audio, sample_rate, self.sample_rate)])[0].tolist()
        return Prediction(self.labels[np.argmax(row)], max(row), dict(zip(self.labels, row, strict=True)))

    def probabilities(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """`(clips, labels)` probabilities, for mono clips at `sample_rate`, as `Corpus.load` gives them."""
        if any(np.ndim(clip) != 1 or np.asarray(clip).dtype.kind != "f" for clip in clips):
            raise InputError("each clip must be floating point with the one axis (samples,); predict() takes stereo")
        groups = in_groups([len(clip) for clip in clips], GROUP_CLIPS, GROUP_SAMPLES)
        return np.concatenate([np.zeros((0, len(self.labels))), *(self._predictor(clips[g]) for g in groups)])

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Writes a model folder. A model that is already there stays whole until the new one is."""
        write_model(Path(folder), self.recipe, self.labels, self.weights, self.trained_on, overwrite)

    @functools.cached_property
    def _predictor(self) -> Predictor:
        return self.recipe.predictor(self.weights, len(self.labels), self.devices)


def load(folder: str | Path, devices: Devices | None = None) -> Classifier:
    """Opens a model folder."""
    return Classifier(*read_model(Path(folder)), devices=devices or Devices())


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """All that decides what is learnt, checked and loaded."""

    recipe: Recipe
    corpus: Corpus
    noises: Corpus | None
    seed: int

    @classmethod
    def prepare(cls, recipe: Recipe, corpus: Corpus, noises: Corpus | None, seed: int) -> "Job":
        require_count(0, seed=seed)
        if noises is not None and not recipe.trains_in_noise:
            raise InputError(f"the {recipe.name} recipe trains on clean clips, so it takes no training noise")
        corpus = corpus.part("train")
        if len(corpus.labels) < 2:
            raise InputError(f"training needs at least two classes, and the data has only {some_of(corpus.labels)}")
        noises = load_noises(noises, recipe.sample_rate) if noises else None
        return cls(recipe, corpus.load(recipe.sample_rate), noises, seed)

    def description(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe.name,
            "seed": self.seed,
            "data": {
                "clips": len(self.corpus),
                "classes": len(self.corpus.labels),
                "digest": self.corpus.digest,
            },
            "train_noise": self.noises.digest if self.noises else None,
            "settings": self.recipe.settings(),
        }

    def fit(self, run: Run) -> Classifier:
        weights = self.recipe.fit(self.corpus, self.noises, self.seed, run)
        digests = frozenset(clip.digest for clip in self.corpus.clips if clip.digest)
        return Classifier(self.recipe, self.corpus.labels, weights, digests, run.devices)


def train(
    corpus: Corpus,
    recipe: Recipe | str = "robust",
    *,
    noises: Corpus | None = None,
    seed: int = 0,
    run: Run | None = None,
) -> Classifier:
    """Trains on the corpus's "train" clips, or on all of them where it has no split.

    `recipe` is a config, or a recipe's name for its defaults. `noises` are recordings to train in.
    Where `run` has a folder, that becomes the model folder.
    """
    recipe = recipe_type(recipe)() if isinstance(recipe, str) else recipe
    job, run = Job.prepare(recipe, corpus, noises, seed), run or Run()
    if not run.begin(job.description()):
        assert run.folder is not None
        return load(run.folder, run.devices)
    classifier = job.fit(run)
    if run.own_folder:
        classifier.save(run.own_folder, overwrite=True)
    run.finish()
    return classifier
