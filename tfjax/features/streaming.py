"""Transforms of a signal that comes in chunks."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np
from jax.typing import ArrayLike

from tfjax.errors import InputError
from tfjax.features.images import Feature, cif, cqt_image, sif
from tfjax.features.transforms import Cochleogram, ConstantQ, Spectrogram
from tfjax.signal import bands, cochleogram, cqt, gammatone, stft
from tfjax.signal.calling import require_floating
from tfjax.signal.tiling import CPU_TILE, Kernel

# Each kernel takes its function's options, by the same names.
KERNELS: dict[Callable[..., Any], Callable[..., Kernel]] = {
    stft.stft: stft.stft_kernel,
    stft.spectrogram: stft.spectrogram_kernel,
    bands.mel_spectrogram: bands.mel_kernel,
    bands.gammatone_spectrogram: bands.gammatone_spectrogram_kernel,
    gammatone.gammatone_bank: gammatone.gammatone_kernel,
    cochleogram.cochleogram: cochleogram.cochleogram_kernel,
    cqt.cqt: cqt.cqt_kernel,
    sif: lambda **options: Feature(Spectrogram(), **options).kernel(),
    cif: lambda **options: Feature(Cochleogram(), **options).kernel(),
    cqt_image: lambda **options: Feature(ConstantQ(), **options).kernel(),
}
FEWEST_FRAMES = 4


def transform_stream(
    transform: Callable[..., Any], chunks: Iterable[ArrayLike], **options: Any
) -> Iterator[np.ndarray]:
    """Yields the frames that each chunk completes, which may be none, and then those that the stream's end completes.

    Joined along their frames, they are `transform` of the whole signal. Memory does not grow with the stream, and
    chunks of any lengths share a few compilations.

    Args:
        transform: `stft`, `spectrogram`, `mel_spectrogram`, `gammatone_spectrogram`, `gammatone_bank`, `cochleogram`,
            `cqt`, `sif`, `cif` or `cqt_image`. The others depend on the whole clip, as by its peak.
        chunks: Consecutive `(..., samples)` pieces of the signal.
        options: The transform's own.

    >>> chunks = np.array_split(np.ones(16000), 3)
    >>> [len(frames) for frames in transform_stream(stft.spectrogram, chunks, hop=160)]
    [31, 33, 33, 4]
    """
    if transform not in KERNELS:
        names = ", ".join(function.__name__ for function in KERNELS)
        raise InputError(f"transform={getattr(transform, '__name__', transform)} has no stream; these have: {names}")
    parameters = inspect.signature(transform).parameters
    defaults = {name: p.default for name, p in parameters.items() if name not in ("audio", "lengths")}
    for name in options.keys() - defaults.keys():
        raise InputError(f"{name} is no option of a stream of {transform.__name__}; it has {', '.join(defaults)}")
    return _stream(*_compiled(transform, tuple((defaults | options).items())), chunks)


@functools.lru_cache(maxsize=16)
def _compiled(transform: Callable[..., Any], options: tuple) -> tuple[Kernel, Callable[..., Any]]:
    kernel = KERNELS[transform](**dict(options))
    return kernel, jax.jit(kernel.apply, static_argnums=1)


def _stream(kernel: Kernel, apply: Callable[..., Any], chunks: Iterable[ArrayLike]) -> Iterator[np.ndarray]:
    held: np.ndarray | None = None  # The last samples, with the silence ahead of the signal.
    heard = done = 0

    def frames_until(end: int) -> np.ndarray:
        assert held is not None
        start = done * kernel.hop - kernel.before - (heard - held.shape[-1])
        return _frames(kernel, apply, held[..., start:], end - done)

    for chunk in map(np.asarray, chunks):
        require_floating("a chunk", chunk)
        if held is None:
            held = np.zeros((*chunk.shape[:-1], kernel.before), np.float32)
        if not chunk.ndim or chunk.shape[:-1] != held.shape[:-1]:
            raise InputError(f"a chunk has shape {chunk.shape}; each must be (..., samples), with the same batch axes")
        held, heard = np.concatenate([held, chunk], axis=-1), heard + chunk.shape[-1]
        complete = max((heard - kernel.after) // kernel.hop + 1, 0)
        yield frames_until(complete)
        done, needed = complete, max(heard - complete * kernel.hop + kernel.before, 0)
        held = held[..., held.shape[-1] - needed :]
    if held is not None:
        yield frames_until(kernel.frames(heard))


def _frames(kernel: Kernel, apply: Callable[..., Any], signal: np.ndarray, count: int) -> np.ndarray:
    """The first `count` frames of a signal that starts as a tile does, in tiles of a power of two."""
    rows = signal.reshape(np.prod(signal.shape[:-1], dtype=int), signal.shape[-1])
    most = min(count, CPU_TILE // (kernel.width * max(len(rows), 1)))
    step = 1 << (max(most, FEWEST_FRAMES) - 1).bit_length()
    size = kernel.before + (step - 1) * kernel.hop + kernel.after
    tiles = (rows[:, first * kernel.hop :][:, :size] for first in range(0, max(count, 1), step))
    parts = [apply(np.pad(tile, [(0, 0), (0, size - tile.shape[1])]), step) for tile in tiles]
    return np.concatenate(parts, axis=1)[:, :count].reshape(*signal.shape[:-1], count, parts[0].shape[-1])
