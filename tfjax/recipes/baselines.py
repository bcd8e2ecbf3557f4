"""The classical systems that both papers compare with: MFCC-SVM, GTCC-SVM and SIF-SVM, trained on clean clips."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.errors import require_choice
from tfjax.features.statistics import block_moments, cepstral_statistics
from tfjax.recipes.base import Predictor, Recipe, Weights
from tfjax.recipes.svm import fit_svm, svm_probabilities
from tfjax.runtime.devices import Devices
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE

BASELINES = ("mfcc", "gtcc", "sif")


@dataclasses.dataclass(frozen=True)
class BaselineRecipe(Recipe):
    """Training draws nothing at random, so it needs no seed."""

    name = "baselines"

    feature: str = BASELINES[0]
    sample_rate: int = SAMPLE_RATE
    cost: float = 1.0

    def __post_init__(self) -> None:
        require_choice("feature", self.feature, BASELINES)

    def fit(self, corpus: Corpus, _noises: Corpus | None, _seed: int, run: Run) -> Weights:
        features = np.stack(run.devices.map_clips(_statistics, self, corpus.audio))
        # Cepstral statistics differ in unit, so each is standardised. The image's moments share one, and
        # standardising them would magnify the blocks that only noise ever fills.
        spread = features.std(0) if self.feature != "sif" else np.full(features.shape[1], features.std())
        mean, scale = features.mean(0), np.where(spread > 0, spread, 1).astype(np.float32)
        return {"mean": mean, "scale": scale, **fit_svm((features - mean) / scale, corpus.targets, self.cost)}

    def predictor(self, weights: Weights, classes: int, devices: Devices) -> Predictor:
        def predict(clips: Sequence[np.ndarray]) -> np.ndarray:
            features = np.stack(devices.map_clips(_statistics, self, clips))
            return svm_probabilities(weights, (features - weights["mean"]) / weights["scale"], classes)

        return predict


def _statistics(recipe: BaselineRecipe, audio: Array, lengths: Array) -> Array:
    if recipe.feature == "sif":
        return block_moments(audio, lengths, recipe.sample_rate)
    return cepstral_statistics(audio, lengths, recipe.feature, recipe.sample_rate)
