"""The classical systems that both papers compare with: MFCC-SVM, GTCC-SVM and SIF-SVM, trained on clean clips."""

import dataclasses
from typing import Literal, get_args

import numpy as np
from jax import Array

from tfjax.configs import Positive, SampleRate
from tfjax.data.corpus import Corpus
from tfjax.features.statistics import Blocks, Cepstra, block_moments, cepstral_statistics
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.recipes.classical.svm import fit_svm, svm_probabilities
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE

Baseline = Literal["mfcc", "gtcc", "sif"]
BASELINES = get_args(Baseline)


@dataclasses.dataclass(frozen=True)
class BaselineRecipe(Recipe):
    """A linear SVM on statistics of a clip. Training draws nothing at random.

    Args:
        feature: "mfcc" or "gtcc" for the mean and variance of cepstra, or "sif" for moments of the spectrogram.
        sample_rate: The rate that it runs at, in Hz.
        cost: The SVM's `C`.
        sharpness: Turns margins into logits. The default calibrates validation clips.
        cepstra: The frames and bands of "mfcc" and "gtcc".
        blocks: The frames and blocks of "sif".
    """

    name = "baselines"

    feature: Baseline = "mfcc"
    sample_rate: SampleRate = SAMPLE_RATE
    cost: Positive = 1.0
    sharpness: Positive = 3.0
    cepstra: Cepstra = dataclasses.field(default_factory=Cepstra)
    blocks: Blocks = dataclasses.field(default_factory=Blocks)

    def fit(self, corpus: Corpus, _noises: Corpus | None, _seed: int, run: Run) -> Weights:
        features = np.stack(run.devices.map_clips(BaselineRecipe._statistics, self, corpus.audio))
        # Cepstral statistics differ in unit, so each is standardised. The image's moments share one, and
        # standardising them would magnify the blocks that only noise ever fills.
        spread = features.std(0) if self.feature != "sif" else np.full(features.shape[1], features.std())
        mean, scale = features.mean(0), np.where(spread > 0, spread, 1).astype(np.float32)
        return {"mean": mean, "scale": scale, **fit_svm((features - mean) / scale, corpus.targets, self.cost)}

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        features = (self._statistics(audio, lengths) - weights["mean"]) / weights["scale"]
        return Outputs(svm_probabilities(weights, features, classes, self.sharpness), embedding=features)

    def _statistics(self, audio: Array, lengths: Array) -> Array:
        if self.feature == "sif":
            return block_moments(audio, lengths, self.sample_rate, self.blocks)
        return cepstral_statistics(audio, lengths, self.feature, self.sample_rate, self.cepstra)
