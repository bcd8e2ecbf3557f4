"""A corpus as tables of samples for the robust recipe, and the choice of where to cut each clip."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import Array

from tfjax.augment.noise import voiced_excitation
from tfjax.features.images import Feature, feature_image
from tfjax.recipes.robust.front_end import BandPowers
from tfjax.runtime.devices import Devices
from tfjax.signal.framing import audible_span, frame_count
from tfjax.signal.levels import unit_power

NORMALS = 2**21
LEAST_RECORDED_FRAMES = 4000


class Tables(NamedTuple):
    """Each sound has unit power, and is cut into rows of one hop."""

    clips: Array
    recorded: Array | None
    normals: Array  # Complex standard normal numbers. Reading them is much faster than drawing them.
    voiced: Array  # Spectra two hops apart.


class Crop(NamedTuple):
    """Where an example comes from. All but `row` count frames of its clip."""

    row: Array  # The clip's first row in the table.
    length: Array
    centre: Array  # A frame that the window must hold.
    onset: Array
    offset: Array
    target: Array


class Crops:
    """`tables` goes to the devices, and `draw` runs on the host."""

    def __init__(
        self,
        front_end: BandPowers,
        clips: Sequence[np.ndarray],
        targets: np.ndarray,
        noises: Sequence[np.ndarray],
        seed: int,
        devices: Devices,
    ) -> None:
        hop, clips = front_end.hop, [unit_power(clip) for clip in clips]
        self.targets, self.lengths = targets, frame_count(np.array([len(clip) for clip in clips], np.int32), hop)
        energies, spectra = zip(*devices.map_clips(_profiles, front_end.images[0], clips), strict=True)
        energies = tuple(energy[:length] for energy, length in zip(energies, self.lengths, strict=True))
        self.diversity = _diversity(np.array(spectra), targets)
        self.rows = np.cumsum(self.lengths, dtype=np.int32) - self.lengths
        self.spans = np.array([audible_span(energy) for energy in energies], np.int32)
        # Rises by 1 over each clip, fastest where it is loud, so that one search draws a frame for any clip.
        shares = [np.cumsum(energy + 1e-20, dtype=np.float64) for energy in energies]
        self.loudness = np.concatenate([index + share / share[-1] for index, share in enumerate(shares)])

        # Each noise is repeated to a least length, so that a short one is drawn too and fills a window.
        noises = [np.resize(unit_power(noise), max(len(noise), LEAST_RECORDED_FRAMES * hop)) for noise in noises]
        rng = np.random.default_rng([seed, 6])
        normals = rng.standard_normal(2 * NORMALS, np.float32).view(np.complex64)
        voiced = voiced_excitation(rng, NORMALS // (2 * hop), 2 * hop, front_end.sample_rate)
        self.tables = Tables(_rows(clips, hop), _rows(noises, hop) if noises else None, normals, voiced)  # type: ignore[arg-type]

    def draw(self, clips: np.ndarray, draws: np.ndarray) -> Crop:
        centres = np.searchsorted(self.loudness, clips + draws, side="right") - self.rows[clips]
        centres = np.clip(centres, 0, self.lengths[clips] - 1).astype(np.int32)
        onsets, offsets = np.moveaxis(self.spans[clips], -1, 0)
        return Crop(self.rows[clips], self.lengths[clips], centres, onsets, offsets, self.targets[clips])  # type: ignore[arg-type]


def _profiles(feature: Feature, audio: Array, lengths: Array) -> tuple[Array, Array]:
    """Each clip's energy by frame and by bin."""
    image = feature_image(audio, feature=feature, lengths=lengths)
    return image.sum(2), image.sum(1)


def _rows(sounds: Sequence[np.ndarray], hop: int) -> np.ndarray:
    """The sounds, one after another, with a row for each of their frames."""
    padded = [np.pad(sound, (0, hop - len(sound) % hop)) for sound in sounds]
    return np.concatenate(padded).reshape(-1, hop)


def _diversity(spectra: np.ndarray, targets: np.ndarray) -> float:
    """The share of the variance of the clips' spectral shapes that lies within classes.

    It is near 0 where each class is one object, recorded again and again, and near 1 where classes are broad.
    """
    shapes = np.log(spectra + 1e-4 * spectra.mean(1, keepdims=True) + 1e-30)
    shapes -= shapes.mean(1, keepdims=True)
    classes = [shapes[targets == target] for target in np.unique(targets)]
    within = sum(members.var(0).sum() * len(members) for members in classes) / max(len(shapes) - len(classes), 1)
    return float(within / (shapes.var(0).sum() + 1e-9))
