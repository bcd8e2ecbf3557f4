"""A trained recipe, and predicting with it."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfjax.audio.clips import prepare_clip
from tfjax.errors import InputError
from tfjax.inference.model_folder import read_model, write_model
from tfjax.recipes.base import Predictor, Recipe, Weights
from tfjax.runtime.batching import in_groups
from tfjax.runtime.devices import Devices
from tfjax.runtime.locks import lock_folder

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
        with lock_folder(Path(folder)):
            write_model(Path(folder), self.recipe, self.labels, self.weights, self.trained_on, overwrite)

    @functools.cached_property
    def _predictor(self) -> Predictor:
        return self.recipe.predictor(self.weights, len(self.labels), self.devices)


def load(folder: str | Path, devices: Devices | None = None) -> Classifier:
    """Opens a model folder."""
    return Classifier(*read_model(Path(folder)), devices=devices or Devices())
