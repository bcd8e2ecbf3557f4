"""The systems of both papers' Table 1 that end in a hidden Markov model for each class."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.augment.mixing import mix_clips
from tfjax.configs import Count, Positive, Range, SampleRate, Whole
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, share_noises
from tfjax.errors import InputError
from tfjax.features.frames import FRAME_FEATURES, FrameFeature
from tfjax.models.baum_welch import fit_hmm, pack
from tfjax.models.hmm import Hmm, log_likelihoods
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.runtime.devices import Devices
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE, divide, matmul

PCA_CLIPS = 500  # At least this many, evenly spread, give the principal axes.


@dataclasses.dataclass(frozen=True)
class HmmRecipe(Recipe):
    """A left-to-right hidden Markov model of each class, whose states emit mixtures of diagonal Gaussians.

    It trains on clean clips. Given noises, it also trains on one mixture of each clip.

    Args:
        feature: "mfcc", "etsi", "mpeg7", "gabor" or "mp"; or, for other settings, an `MfccFrames`, `EtsiFrames`,
            `Mpeg7Frames`, `GaborFrames` or `PursuitFrames`.
        sample_rate: The rate that it runs at, in Hz.
        states: The states of each model.
        mixtures: The Gaussians of each state.
        iterations: The steps of Baum-Welch.
        least_variance: The floor of a Gaussian's variance, as a share of the variance of all training frames.
        train_snr: The SNR of the mixtures, in dB.
        sharpness: Turns the mean log-likelihood of a frame into a logit. The default calibrates validation clips.
    """

    name = "hmm"
    trains_in_noise = True

    feature: str | FrameFeature = "mfcc"
    sample_rate: SampleRate = SAMPLE_RATE
    states: Count = 5
    mixtures: Count = 6
    iterations: Whole = 12
    least_variance: Annotated[float, Range(1e-3, 100)] = 0.5
    train_snr: float = 10.0
    sharpness: Positive = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.feature, str):  # So that its settings are saved.
            object.__setattr__(self, "feature", FRAME_FEATURES[self.feature]())

    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        clips, targets = corpus.audio, corpus.targets
        if noises:
            kinds = share_noises(targets, len(noises), [seed, 10])
            stretches = draw_stretches(noises.audio, kinds, [len(clip) for clip in clips], [seed, 11])
            clips, targets = clips + mix_clips(clips, stretches, self.train_snr, run.devices), np.tile(targets, 2)
        weights: Weights = {}
        if components := getattr(self.feature, "components", None):
            sample = self._frames({}, clips[:: max(len(clips) // PCA_CLIPS, 1)], run.devices, dynamics=False)
            weights["axes"] = _principal_axes(np.concatenate(sample), components)
        frames = self._frames(weights, clips, run.devices, dynamics=True)
        mean, scale = _mean_and_scale(np.concatenate(frames))
        lanes = pack([(clip - mean) / scale for clip in frames], targets)
        hmm = fit_hmm(lanes, len(corpus.labels), self.states, self.mixtures, self.iterations, self.least_variance)
        return weights | {"mean": mean, "scale": scale, "hmm": hmm._asdict()}

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:  # noqa: ARG002
        frames, counts = _observe((self, True), weights, audio, lengths)
        scores = log_likelihoods(Hmm(**weights["hmm"]), (frames - weights["mean"]) / weights["scale"], counts)
        return Outputs(jax.nn.softmax(self.sharpness * scores / counts[:, None]))

    def _frames(
        self, weights: Weights, clips: Sequence[np.ndarray], devices: Devices, dynamics: bool
    ) -> list[np.ndarray]:
        rows = devices.map_clips(_observe, (self, dynamics), clips, devices.replicate((weights,)))
        return [frames[:count] for frames, count in rows]


def _observe(config: tuple[HmmRecipe, bool], weights: Weights, audio: Array, lengths: Array) -> tuple[Array, Array]:
    recipe, dynamics = config
    assert isinstance(recipe.feature, FrameFeature)
    audio = divide(audio, jnp.abs(audio).max(-1, keepdims=True))
    frames, counts = recipe.feature.describe(audio, lengths, recipe.sample_rate)
    if "axes" in weights:
        frames = matmul(frames, weights["axes"])
    return recipe.feature.add_dynamics(frames, counts) if dynamics else frames, counts


def _mean_and_scale(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = frames.std(0, dtype=float)
    return frames.mean(0, dtype=float).astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)


def _principal_axes(frames: np.ndarray, components: int) -> np.ndarray:
    """Of the standardised values, which may differ in unit."""
    if components > frames.shape[1]:
        raise InputError(f"components={components} must be at most the values of a frame, {frames.shape[1]}")
    mean, scale = _mean_and_scale(frames)
    standard = (frames - mean) / scale
    axes = np.linalg.eigh((standard.T @ standard).astype(float)).eigenvectors[:, ::-1][:, :components]
    return (axes / scale[:, None]).astype(np.float32)
