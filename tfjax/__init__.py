"""Sound event recognition in heavy noise, from time-frequency images.

The pure functions need only JAX and NumPy. The names for corpora, training and detection load the libraries
behind them on first use.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

from tfjax.errors import InputError
from tfjax.features.centrist import centrist, centrist_image
from tfjax.features.fusion import Fusion, fused_windows
from tfjax.features.images import cif, cqt_image, sif
from tfjax.features.powers import BandPowers
from tfjax.signal.bands import gammatone_spectrogram, mel_frequencies, mel_spectrogram
from tfjax.signal.cepstra import deltas, gtcc, mfcc
from tfjax.signal.cochleogram import cochleogram
from tfjax.signal.cqt import cqt, cqt_atoms
from tfjax.signal.denoise import denoise
from tfjax.signal.framing import frame_count
from tfjax.signal.gammatone import gammatone_bank, gammatone_filters
from tfjax.signal.mixing import mix_at_snr
from tfjax.signal.pcen import pcen
from tfjax.signal.pooling import average_pool
from tfjax.signal.regions import crop_windows, cut_windows, select_rois
from tfjax.signal.scales import cochleogram_frequencies, cqt_frequencies, spectrogram_frequencies
from tfjax.signal.snr import estimate_snr
from tfjax.signal.stft import spectrogram, stft
from tfjax.signal.texture import census, jet, patch_histograms

if TYPE_CHECKING:
    from tfjax.api import *  # noqa: F403

__all__ = [
    "BandPowers",
    "Fusion",
    "InputError",
    "average_pool",
    "census",
    "centrist",
    "centrist_image",
    "cif",
    "cochleogram",
    "cochleogram_frequencies",
    "cqt",
    "cqt_atoms",
    "cqt_frequencies",
    "cqt_image",
    "crop_windows",
    "cut_windows",
    "deltas",
    "denoise",
    "estimate_snr",
    "frame_count",
    "fused_windows",
    "gammatone_bank",
    "gammatone_filters",
    "gammatone_spectrogram",
    "gtcc",
    "jet",
    "mel_frequencies",
    "mel_spectrogram",
    "mfcc",
    "mix_at_snr",
    "patch_histograms",
    "pcen",
    "select_rois",
    "sif",
    "spectrogram",
    "spectrogram_frequencies",
    "stft",
]


def __getattr__(name: str) -> Any:
    # Python also asks here for a submodule that is not loaded yet, and tools probe for private names.
    if not name.startswith("_") and not importlib.util.find_spec(f"tfjax.{name}"):
        api = importlib.import_module("tfjax.api")
        if name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'tfjax' has no attribute {name!r}")
