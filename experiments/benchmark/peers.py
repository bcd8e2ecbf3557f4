"""Other libraries' ways of computing the features, each in its best ordinary form.

A factory takes tfjax's options, does its designing, and returns a function of `(clips, samples)`.
"""

from collections.abc import Callable
from typing import Any

import jax
import librosa
import numpy as np
import scipy.fft
import scipy.signal
import torch

import tfjax
from tfjax.signal.pooling import pooling_matrix

Peer = Callable[[np.ndarray], Any]

DEVICE = "cuda" if jax.default_backend() == "gpu" and torch.cuda.is_available() else "cpu"


def on_torch(function: Callable[[Any], Any]) -> Peer:
    """Keeps each input on the device from its first use, as tfjax's inputs are, and waits for the result."""
    resident: dict[int, Any] = {}

    def call(audio: np.ndarray) -> Any:
        if id(audio) not in resident:
            resident[id(audio)] = audio, tensor(audio)
        return finished(function(resident[id(audio)][1]))

    return call


def tensor(array: np.ndarray) -> Any:
    return torch.from_numpy(np.array(array, np.float32)).to(DEVICE)


def finished(result: Any) -> Any:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return result


def _torch_stft(n_fft: int, hop: int, window: str) -> Callable[[Any], Any]:
    taper = tensor(scipy.signal.get_window(window, n_fft))
    return lambda x: torch.stft(x, n_fft, hop, window=taper, pad_mode="constant", return_complex=True)


def stft(n_fft: int = 1024, hop: int = 64) -> dict[str, Peer]:
    return {
        "torch": on_torch(_torch_stft(n_fft, hop, "hamming")),
        "librosa": lambda x: librosa.stft(x, n_fft=n_fft, hop_length=hop, window="hamming"),
    }


def spectrogram(**options: int) -> dict[str, Peer]:
    return {name: lambda x, peer=peer: finished(abs(peer(x))) for name, peer in stft(**options).items()}  # type: ignore[misc]


def _torch_bank(filters: np.ndarray, multiple: int, reduce: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Overlap-save in pieces that fit the cache, which is faster than one FFT of the whole batch."""
    past = filters.shape[1] - 1
    size = 1 << (3 * past).bit_length()
    step = (size - past) // multiple * multiple
    responses = torch.fft.rfft(tensor(filters), size)

    def run(x: Any) -> Any:
        pieces = torch.nn.functional.pad(x, (past, -x.shape[1] % step + size - past - step)).unfold(1, size, step)
        spectra = torch.fft.rfft(pieces).flatten(0, 1).split(1 if DEVICE == "cpu" else 256)
        outputs = [reduce(torch.fft.irfft(s[:, None] * responses, size)[..., past : past + step]) for s in spectra]
        return torch.cat(outputs).unflatten(0, pieces.shape[:2]).transpose(1, 2).flatten(2)

    return run


def gammatone_bank(**options: Any) -> dict[str, Peer]:
    filters = tfjax.gammatone_filters(**options).astype(np.float32)
    return {
        "torch": on_torch(_torch_bank(filters, 1, lambda y: y)),
        "scipy": lambda x: [scipy.signal.oaconvolve(clip[None], filters, axes=1) for clip in x],
    }


def cochleogram(window_length: int = 400, hop: int = 80, **options: Any) -> dict[str, Peer]:
    filters = tfjax.gammatone_filters(**options).astype(np.float32)
    filters = filters[:, : int(0.85 * filters.shape[1])]  # The shortest that keeps the tolerance: 1,566 taps at 16 kHz.
    block, margins = np.gcd(window_length, hop).item(), (window_length // 2, window_length)
    bank = _torch_bank(filters, block, lambda y: y.square().unflatten(2, (-1, block)).mean(3))

    def by_torch(x: Any) -> Any:
        return torch.nn.functional.avg_pool1d(
            bank(torch.nn.functional.pad(x, margins)), window_length // block, hop // block
        )

    def by_scipy(x: np.ndarray) -> Any:
        padded = np.pad(x, [(0, 0), margins])
        usable = padded.shape[1] // block * block
        groups = np.array_split(filters, max(1, min(padded.size // 20_000, len(filters))))
        outputs = (scipy.signal.oaconvolve(padded[:, None], group[None], axes=2)[..., :usable] for group in groups)
        energy = np.hstack([np.square(y).reshape(*y.shape[:2], -1, block).mean(3) for y in outputs])
        return np.lib.stride_tricks.sliding_window_view(energy, window_length // block, 2)[:, :, :: hop // block].mean(
            3
        )

    return {"torch": on_torch(by_torch), "scipy": by_scipy}


def cqt(sample_rate: int = 16000, bins_per_octave: int = 48, fmin: float = 20, hop: int = 64) -> dict[str, Peer]:
    # librosa refuses a top bin whose skirt passes Nyquist, so it is spared the last one.
    bins = len(tfjax.cqt_frequencies(sample_rate=sample_rate, bins_per_octave=bins_per_octave, fmin=fmin)) - 1
    options = dict(sr=sample_rate, hop_length=hop, fmin=fmin, n_bins=bins, bins_per_octave=bins_per_octave)
    return {"librosa": lambda x: abs(librosa.cqt(x, **options))}


def weighted(peers: dict[str, Peer], weights: Callable[[int], np.ndarray]) -> dict[str, Peer]:
    """Each peer followed by a `(bands, bins)` matrix product."""

    def then(name: str, peer: Peer) -> Peer:
        matrices: dict[int, Any] = {}

        def call(x: np.ndarray) -> Any:
            image = peer(x)
            if (bins := image.shape[1]) not in matrices:
                matrices[bins] = tensor(weights(bins)) if name == "torch" else weights(bins).astype(np.float32)
            return finished(matrices[bins] @ image)

        return call

    return {name: then(name, peer) for name, peer in peers.items()}


def pooled(factory: Callable[[], dict[str, Peer]]) -> Callable[[], dict[str, Peer]]:
    return lambda: weighted(factory(), lambda bins: pooling_matrix(bins, 52).T)


def mel_spectrogram(sample_rate: int = 16000, n_fft: int = 2048, hop: int = 512, bands: int = 128) -> dict[str, Peer]:
    spectra, weights = (
        _torch_stft(n_fft, hop, "hann"),
        tensor(librosa.filters.mel(sr=sample_rate, n_fft=n_fft, n_mels=bands)),
    )
    return {
        "torch": on_torch(lambda x: weights @ spectra(x).abs().square()),
        "librosa": lambda x: librosa.feature.melspectrogram(
            y=x, sr=sample_rate, n_fft=n_fft, hop_length=hop, n_mels=bands
        ),
    }


def mfcc(sample_rate: int = 16000, n_fft: int = 2048, hop: int = 512, bands: int = 128) -> dict[str, Peer]:
    return {"librosa": lambda x: librosa.feature.mfcc(y=x, sr=sample_rate, n_fft=n_fft, hop_length=hop, n_mels=bands)}


def gtcc() -> dict[str, Peer]:
    bank = cochleogram()["torch"]
    logarithm = {"torch": lambda x: 10 * (e := bank(x)).maximum(1e-8 * e.amax((1, 2), keepdim=True)).log10()}
    return weighted(logarithm, lambda bands: scipy.fft.dct(np.eye(bands), norm="ortho", axis=0)[:20])


def gammatone_spectrogram() -> dict[str, Peer]:
    filters = tfjax.gammatone_filters(sample_rate=48000, bands=50, fmin=100)
    responses = np.abs(np.fft.rfft(filters, 4800))[:, ::4]
    return weighted(spectrogram(n_fft=1200, hop=480), lambda _: responses)
