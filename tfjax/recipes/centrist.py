"""The CENTRIST paper's system (Ren et al., 2016): an SVM for each noise level, chosen by the estimated SNR."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jax import Array

from tfjax.data.corpus import Corpus
from tfjax.data.noises import coloured_noises, draw_stretches, share_noises
from tfjax.errors import require_choice, require_count
from tfjax.features.centrist import centrist
from tfjax.progress import progress
from tfjax.recipes.base import Predictor, Recipe, Weights
from tfjax.recipes.svm import fit_svm, svm_probabilities
from tfjax.runtime.devices import Devices
from tfjax.runtime.runs import Run
from tfjax.signal.bands import CENTRIST_RATE
from tfjax.signal.snr import METHODS, estimate_snr
from tfjax.training.mixing import mix_clips

LEVELS = {"clean": None, "20": 20, "10": 10, "0": 0}
BOUNDARIES = {"lead-in": (25.0, 15.0, 5.0), "quietest": (25.0, 16.5, 7.5)}  # Between levels, as estimated dB.


@dataclasses.dataclass(frozen=True)
class CentristRecipe(Recipe):
    """`selector` is a method of `estimate_snr`, or the name of one level, whose SVM then answers for every clip."""

    name = "centrist"
    trains_in_noise = True

    sample_rate: int = CENTRIST_RATE
    colour: bool = True
    depth: float = 6.0
    square_root: bool = True
    selector: str = METHODS[0]
    draws: tuple[int, ...] = (1, 3, 4, 4)  # Mixtures of each training clip, at each level.
    components: int = 40
    cost: float = 40.0

    def __post_init__(self) -> None:
        require_choice("selector", self.selector, (*METHODS, *LEVELS))
        require_count(sample_rate=self.sample_rate, components=self.components)
        for _, draws in zip(LEVELS, self.draws, strict=True):
            require_count(draws=draws)

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        from sklearn.decomposition import PCA  # Slow to import, and not needed to predict.

        clips, sources = corpus.audio, noises.audio if noises else coloured_noises(self.sample_rate, seed)
        kinds, lengths = share_noises(corpus.targets, len(sources), [seed, 10]), [len(clip) for clip in clips]
        mixtures = [(level, draw) for level, count in enumerate(self.draws) for draw in range(count)]
        parts = []
        with progress("Mixing", len(mixtures)) as advance:
            for number, (level, draw) in enumerate(mixtures):
                stretches = draw_stretches(sources, (kinds + draw) % len(sources), lengths, [seed, 11, number])
                mixed = mix_clips(clips, stretches, list(LEVELS.values())[level], run.devices)
                parts.append(self._describe(mixed, METHODS[0], run.devices))
                advance(1)
        histograms, selected = map(np.concatenate, zip(*parts, strict=True))
        levels, targets = (
            np.repeat([level for level, _ in mixtures], len(clips)),
            np.tile(corpus.targets, len(mixtures)),
        )

        def fit_level(level: int) -> Weights:
            # An SVM also learns the mixtures that the selector sends to it by mistake, as it will in use.
            chosen = (levels == level) | (selected == level)
            patches, size = histograms[chosen].swapaxes(0, 1), min(self.components, chosen.sum())
            with np.errstate(invalid="ignore"):  # A patch that is always empty has no variance to explain.
                fits = [PCA(size, svd_solver="covariance_eigh").fit(patch.astype(float)) for patch in patches]
            axes = np.array([pca.components_.T for pca in fits], np.float32)
            projection = {"mean": np.array([pca.mean_ for pca in fits], np.float32), "axes": axes}
            return projection | fit_svm(_project(projection, histograms[chosen]), targets[chosen], self.cost)

        weights = {}
        with progress("Training", len(LEVELS)) as advance:
            for name, fitted in zip(LEVELS, run.devices.overlap(fit_level, range(len(LEVELS))), strict=True):
                weights[f"level_{name}"] = fitted
                advance(1)
        return weights

    def predictor(self, weights: Weights, classes: int, devices: Devices) -> Predictor:
        def predict(clips: Sequence[np.ndarray]) -> np.ndarray:
            histograms, selected = self._describe(clips, self.selector, devices)
            probabilities = np.zeros((len(clips), classes))
            for level, name in enumerate(LEVELS):
                if (chosen := selected == level).any():
                    svm = weights[f"level_{name}"]
                    probabilities[chosen] = svm_probabilities(svm, _project(svm, histograms[chosen]), classes)
            return probabilities

        return predict

    def _describe(self, clips: Sequence[np.ndarray], selector: str, devices: Devices) -> tuple[np.ndarray, np.ndarray]:
        """The clips' features, and the level that `selector` gives each."""
        options = tuple((name, getattr(self, name)) for name in ("sample_rate", "depth", "colour", "square_root"))
        histograms = np.stack(devices.map_clips(_histograms, options, clips))
        if selector in LEVELS:
            return histograms, np.full(len(clips), list(LEVELS).index(selector))
        return histograms, np.digitize(estimate_snrs(clips, self.sample_rate, selector, devices), BOUNDARIES[selector])


def estimate_snrs(clips: Sequence[np.ndarray], sample_rate: int, method: str, devices: Devices) -> np.ndarray:
    return np.array(devices.map_clips(_estimate, (sample_rate, method), clips))


def _estimate(config: tuple[int, str], audio: Array, lengths: Array) -> Array:
    return estimate_snr(audio, lengths=lengths, sample_rate=config[0], method=config[1])


def _histograms(options: tuple, audio: Array, lengths: Array) -> Array:
    return centrist(audio, lengths=lengths, **dict(options))


def _project(projection: Weights, histograms: np.ndarray) -> np.ndarray:
    return np.hstack(list((histograms - projection["mean"]).swapaxes(0, 1) @ projection["axes"]))
