"""Cuts stretches out of a recording of any length, in one pass."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tfjax.audio.limits import MAX_RECORDING_SECONDS, require_duration
from tfjax.audio.reading import open_audio, read_resampled
from tfjax.audio.samples import join_blocks, resample_blocks
from tfjax.data.recording import WHOLE, Span
from tfjax.errors import InputError


def excerpts(blocks: Iterable[np.ndarray], sample_rate: float, spans: Iterable[Span]) -> Iterator[np.ndarray]:
    """The samples of each span, which are fewer or none where the recording ends first.

    The spans come in the order of their starts, and may overlap. Nothing after the last of them is read.

    >>> [part.tolist() for part in excerpts(np.arange(6).reshape(3, 2), 1, [(1, 4), (2, 3), (5, 9), (7, 9)])]
    [[1, 2, 3], [2], [5], []]
    """
    stream, held, read = iter(blocks), list[np.ndarray](), 0
    for span in spans:
        first, last = (round(seconds * sample_rate) for seconds in span)
        while read < last and (block := next(stream, None)) is not None:
            read += len(block)
            held = [*held, block] if read > first else []
        samples = join_blocks(held)
        held = [samples[max(first - (read - len(samples)), 0) :]]
        yield held[0][: last - first]


def read_excerpt(path: Path, span: Span, sample_rate: float, channel: int | None) -> np.ndarray:
    """One span of a file, resampled. The limit of length applies to the span, and not to the file."""
    if span == WHOLE:
        return read_resampled(path, sample_rate, channel=channel)
    with open_audio(path, channel=channel) as file:
        blocks = resample_blocks(file.blocks(), file.sample_rate, sample_rate)
        [samples] = excerpts(blocks, sample_rate, [(span[0], min(span[1], span[0] + MAX_RECORDING_SECONDS + 1))])
        require_duration(len(samples) / sample_rate, MAX_RECORDING_SECONDS, so_far=True)
        if not len(samples):
            raise InputError(f"it has no sound from {span[0]:g} s on")
    return samples
