"""The CENTRIST paper's system (Ren et al., 2016): an SVM for each noise level, chosen by the estimated SNR."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.augment.mixing import mix_clips
from tfjax.augment.noise import coloured_noises
from tfjax.configs import Count, NonNegative, Positive, Range, SampleRate, Seconds
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, share_noises
from tfjax.errors import InputError
from tfjax.features import centrist as feature
from tfjax.progress import progress
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.recipes.classical.svm import fit_svm, svm_probabilities
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import matmul
from tfjax.signal.bands import CENTRIST_RATE
from tfjax.signal.snr import estimate_snr
from tfjax.signal.texture import PATCHES

LEVELS = {"clean": None, "20": 20, "10": 10, "0": 0}


@dataclasses.dataclass(frozen=True)
class CentristRecipe(Recipe):
    """The CENTRIST paper's system: SVMs for clean clips and for 20, 10 and 0 dB, of which the estimated SNR picks one.

    Args:
        sample_rate: The rate that it runs at, in Hz.
        colour: Whether the image is pseudo-coloured, or grey.
        depth: The range of the logarithm, in nepers.
        square_root: Whether the histograms hold the roots of the counts.
        selector: A `method` of `estimate_snr`, or the name of one level, whose SVM then answers for every clip.
        draws: The mixtures of each training clip, at each level.
        components: The dimensions that PCA keeps of each histogram.
        cost: The SVMs' `C`.
        sharpness: Turns margins into logits. The default calibrates validation clips.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The gammatone bands.
        fmin: The lowest band's centre, in Hz.
        patches: The groups of bands that each get a histogram.
        noise_seconds: The stretch that the selector takes for noise.
        noise_steps: It seeks the quietest stretch in steps of one part in this many.
        quietest_boundaries: The estimated SNRs between levels, in dB, for the selector "quietest".
        lead_in_boundaries: The same for "lead-in".
    """

    name = "centrist"
    trains_in_noise = True

    sample_rate: SampleRate = CENTRIST_RATE
    colour: bool = True
    depth: Positive = 6.0
    square_root: bool = True
    selector: Literal["quietest", "lead-in", "clean", "20", "10", "0"] = "quietest"
    draws: tuple[Count, Count, Count, Count] = (1, 3, 4, 4)
    components: Annotated[int, Range(1, 254)] = 40
    cost: Positive = 40.0
    sharpness: Positive = 3.0
    window_seconds: Seconds = feature.WINDOW_SECONDS
    hop_seconds: Seconds = feature.HOP_SECONDS
    bands: Annotated[int, Range(1, 4096)] = feature.BANDS
    fmin: NonNegative = feature.FMIN
    patches: Count = PATCHES
    noise_seconds: Seconds = 0.06
    noise_steps: Annotated[int, Range(1, 100)] = 6
    quietest_boundaries: tuple[float, float, float] = (25.0, 16.5, 7.5)
    lead_in_boundaries: tuple[float, float, float] = (25.0, 15.0, 5.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.patches > self.bands:
            raise InputError(f"patches={self.patches} must be at most bands, {self.bands}")

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        from sklearn.decomposition import PCA  # Slow to import, and not needed to predict.

        clips, sources = corpus.audio, noises.audio if noises else coloured_noises(self.sample_rate, seed)
        kinds, lengths = share_noises(corpus.targets, len(sources), [seed, 10]), [len(clip) for clip in clips]
        mixtures = [(level, draw) for level, count in enumerate(self.draws) for draw in range(count)]
        described, blind = [], dataclasses.replace(self, selector="quietest")
        with progress("Mixing", len(mixtures)) as advance:
            for number, (level, draw) in enumerate(mixtures):
                stretches = draw_stretches(sources, (kinds + draw) % len(sources), lengths, [seed, 11, number])
                mixed = mix_clips(clips, stretches, list(LEVELS.values())[level], run.devices)
                described += run.devices.map_clips(CentristRecipe._describe, blind, mixed)
                advance(1)
        histograms, selected = map(np.stack, zip(*described, strict=True))
        levels = np.repeat([level for level, _ in mixtures], len(clips))
        targets = np.tile(corpus.targets, len(mixtures))

        def fit_level(level: int) -> Weights:
            # An SVM also learns the mixtures that the selector sends to it by mistake, as it will in use.
            chosen = (levels == level) | (selected == level)
            patches, size = histograms[chosen].swapaxes(0, 1), min(self.components, chosen.sum())
            with np.errstate(invalid="ignore"):  # A patch that is always empty has no variance to explain.
                fits = [PCA(size, svd_solver="covariance_eigh").fit(patch.astype(float)) for patch in patches]
            axes = np.array([pca.components_.T for pca in fits], np.float32)
            projection = {"mean": np.array([pca.mean_ for pca in fits], np.float32), "axes": axes}
            return projection | fit_svm(_project(projection, histograms[chosen], np.matmul), targets[chosen], self.cost)

        weights = {}
        with progress("Training", len(LEVELS)) as advance, ThreadPoolExecutor(2) as pool:
            for name, fitted in zip(LEVELS, pool.map(fit_level, range(len(LEVELS))), strict=True):
                weights[f"level_{name}"] = fitted
                advance(1)
        return weights

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:
        histograms, selected = self._describe(audio, lengths)
        svms = [weights[f"level_{name}"] for name in LEVELS]
        answers = [svm_probabilities(svm, _project(svm, histograms, matmul), classes, self.sharpness) for svm in svms]
        return Outputs(
            jnp.stack(answers)[selected, jnp.arange(len(audio))], embedding=jnp.hstack(histograms.swapaxes(0, 1))
        )

    def _describe(self, audio: Array, lengths: Array) -> tuple[Array, Array]:
        """The clips' histograms, and the level that the selector gives each."""
        options = ("sample_rate", "depth", "colour", "square_root", "window_seconds", "hop_seconds", "bands", "fmin")
        settings = {name: getattr(self, name) for name in options}
        histograms = feature.centrist(audio, lengths=lengths, patches=self.patches, **settings)
        if self.selector in LEVELS:
            return histograms, jnp.full(len(audio), list(LEVELS).index(self.selector))
        boundaries = self.quietest_boundaries if self.selector == "quietest" else self.lead_in_boundaries
        return histograms, (selector_snr(self, audio, lengths)[:, None] < np.array(boundaries)).sum(1)


def selector_snr(recipe: CentristRecipe, audio: Array, lengths: Array) -> Array:
    """Each clip's SNR, as the recipe's selector estimates it."""
    options = dict(method=recipe.selector, noise_seconds=recipe.noise_seconds, steps=recipe.noise_steps)
    return estimate_snr(audio, lengths=lengths, sample_rate=recipe.sample_rate, **options)


def _project(projection: Weights, histograms: Any, product: Any) -> Any:
    components = product((histograms - projection["mean"]).swapaxes(0, 1), projection["axes"])
    return components.swapaxes(0, 1).reshape(len(histograms), -1)
