"""A trained recipe, and labelling clips with it."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from tfjax.audio.clips import resample_clip
from tfjax.errors import InputError
from tfjax.inference.model import apply_model
from tfjax.inference.model_folder import Model, read_model, write_model
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.runtime.batching import in_groups
from tfjax.runtime.devices import Devices, Tree
from tfjax.runtime.locks import lock_folder

GROUP_CLIPS, GROUP_SAMPLES = 2048, 2**26  # The most that is in work at a time.


class Prediction(NamedTuple):
    """A sound's likeliest label.

    Args:
        label: The label.
        probability: Its probability.
        probabilities: Every label's probability.
        none: The probability that none of the labels sounds, or None where the recipe cannot tell.
    """

    label: str
    probability: float
    probabilities: dict[str, float]
    none: float | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Classifier:
    """A trained model, as `train` and `load` give it.

    Args:
        recipe: Every setting that prediction depends on.
        labels: The classes, in the order of the outputs.
        weights: Nested dicts of arrays.
        trained_on: Digests of the training recordings, by which `evaluate` knows them.
        devices: What `predict`, `evaluate` and `detect` run on.
    """

    recipe: Recipe
    labels: tuple[str, ...]
    weights: Weights = dataclasses.field(repr=False)
    trained_on: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)
    devices: Devices = dataclasses.field(default_factory=Devices, repr=False)

    @property
    def sample_rate(self) -> int:
        """The rate that the model runs at, in Hz."""
        return self.recipe.sample_rate

    def apply(self, weights: Weights, audio: Any, lengths: Any = None) -> Outputs:
        """The model as a pure function, for `jit`, `vmap`, `pmap` and `grad`.

        It ignores digital silence at a clip's ends, removes a constant offset, and takes clips of any length.

        Args:
            weights: `self.weights`, or others of their shapes.
            audio: `(batch, samples)` at `sample_rate`, floating point. Any number of batch axes will do.
            lengths: Each clip's samples, where the batch is padded.
        """
        return apply_model(self.recipe, len(self.labels), weights, audio, lengths)

    def predict(self, audio: Any, sample_rate: float) -> Prediction:
        """Labels one sound.

        Args:
            audio: `(samples,)` or `(samples, channels)`, floating point.
            sample_rate: Its rate in Hz, which need not be the model's.
        """
        [row], none, *_ = self.outputs([self._as_clip(audio, sample_rate)])
        probabilities = dict(zip(self.labels, row.tolist(), strict=True))
        return Prediction(
            self.labels[row.argmax()], float(row.max()), probabilities, None if none is None else float(none[0])
        )

    def probabilities(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """The `(clips, labels)` probabilities of many sounds.

        Args:
            clips: Mono sounds of any lengths at `sample_rate`, as `corpus.load(sample_rate).audio` gives them.
        """
        return np.asarray(self.outputs(clips).probabilities, float)

    def outputs(self, clips: Sequence[np.ndarray]) -> Outputs:
        """The `probabilities` and the `none` of many sounds, as NumPy arrays.

        Args:
            clips: Mono sounds of any lengths at `sample_rate`.
        """
        _require_mono(clips, "predict")
        rows = self._map(_of_clips, clips)
        return jax.tree.map(lambda *x: np.stack(x), *rows) if rows else Outputs(np.zeros((0, len(self.labels))))  # type: ignore[arg-type]

    def embed(self, audio: Any, sample_rate: float) -> np.ndarray:
        """One sound's `(size,)` embedding: what the model's last layer sees. The fusion recipe has none.

        Args:
            audio: `(samples,)` or `(samples, channels)`, floating point.
            sample_rate: Its rate in Hz, which need not be the model's.
        """
        return self.embeddings([self._as_clip(audio, sample_rate)])[0]

    def embeddings(self, clips: Sequence[np.ndarray], sample_rate: float | None = None) -> np.ndarray:
        """The `(clips, size)` embeddings of many sounds.

        Args:
            clips: Mono sounds of any lengths, or a `(clips, samples)` array.
            sample_rate: Their rate in Hz. None is the model's.
        """
        _require_mono(clips, "embed")
        clips = [self._as_clip(clip, self.sample_rate if sample_rate is None else sample_rate) for clip in clips]
        # With no clips, a silent one gives the size.
        return np.stack(self._map(_embeddings, clips or [np.zeros(1, np.float32)]))[: len(clips)]

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Writes a model folder. A model that is already there stays whole until the new one is.

        Args:
            folder: Where to write.
            overwrite: Whether a model that is there may be replaced.
        """
        with lock_folder(Path(folder)):
            write_model(Path(folder), Model(self.recipe, self.labels, self.weights, self.trained_on), overwrite)

    def _as_clip(self, audio: Any, sample_rate: float) -> np.ndarray:
        if np.ndim(audio) == 2 and np.shape(audio)[1] > max(np.shape(audio)[0], 2):
            raise InputError(f"audio has shape {np.shape(audio)}; the axis order must be (samples, channels)")
        return resample_clip(audio, sample_rate, self.sample_rate)

    def _map(self, function: Callable[..., Tree], clips: Sequence[np.ndarray]) -> list[Tree]:
        rows, model = [], (self.recipe._for_clips(), len(self.labels))
        for group in in_groups([len(clip) for clip in clips], GROUP_CLIPS, GROUP_SAMPLES):
            rows += self.devices.map_clips(function, model, clips[group], self._shared)
        return rows

    @functools.cached_property
    def _shared(self) -> Tree:
        return self.devices.replicate((self.weights,))


def _require_mono(clips: Sequence[np.ndarray], for_one: str) -> None:
    if any(np.ndim(clip) != 1 or np.asarray(clip).dtype.kind != "f" for clip in clips):
        raise InputError(f"each clip must be floating point with the one axis (samples,); {for_one}() takes stereo")


# Each takes a part of `apply`. The compiler drops the work that only the rest needs.
def _of_clips(model: tuple[Recipe, int], weights: Weights, audio: Array, lengths: Array) -> Outputs:
    return Outputs(*apply_model(*model, weights, audio, lengths)[:2])


def _embeddings(model: tuple[Recipe, int], weights: Weights, audio: Array, lengths: Array) -> Array:
    if (embedding := apply_model(*model, weights, audio, lengths).embedding) is None:
        raise InputError(f"a model of the {model[0].name} recipe has no embedding; one of the robust recipe has")
    return embedding


def load(folder: str | Path, devices: Devices | None = None) -> Classifier:
    """Opens a model folder of this or any earlier format. It runs no code that the folder holds or names.

    Args:
        folder: What `train` or `Classifier.save` wrote.
        devices: What to run on. None takes all of them.
    """
    return Classifier(*read_model(Path(folder)), devices=devices or Devices())
