"""Mixing channels down, and resampling."""

import collections
import itertools
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import soxr

from tfjax.audio.limits import MAX_CHANNELS
from tfjax.audio.polarity import aligned_mean
from tfjax.errors import InputError, require_count
from tfjax.signal.calling import require_floating

OFFSET_SECONDS = 5  # Of the past, from which a recording's offset is taken.
OFFSET_FADE = 0.1  # Seconds over which it changes.


def mix_down(samples: Any, channel: int | None = None) -> np.ndarray:
    """Mono float32: the mean of the channels, in which one of opposite polarity is inverted and so does not cancel.

    Args:
        samples: Floating-point audio, `(samples,)` or `(samples, channels)`.
        channel: The one channel to take in place of the mean, counted from 1.

    >>> mix_down([[0.5, 0.0], [1.0, 0.5]]).tolist(), mix_down([[0.5, 0.0], [1.0, 0.5]], channel=2).tolist()
    ([0.25, 0.75], [0.0, 0.5])
    """
    return join_blocks(mix_down_blocks([samples], channel))


def mix_down_blocks(blocks: Iterable[Any], channel: int | None = None) -> Iterator[np.ndarray]:
    """`mix_down` for a stream, with the same samples wherever the blocks fall.

    The mean of several channels lags the input by up to 4,224 samples. One channel does not lag.

    Args:
        blocks: Arrays of any lengths, `(samples,)` or `(samples, channels)`. They may be one buffer, filled anew.
        channel: The one channel to take in place of the mean, counted from 1.
    """
    if channel is not None:
        require_count(channel=channel)
    chosen = (block for block in (_columns(block, channel) for block in blocks) if len(block))
    for channels, run in itertools.groupby(chosen, lambda block: block.shape[1]):
        if channels == 1:
            yield from (_finite(block[:, 0], copy=True) for block in run)
        else:
            yield from (_finite(block, copy=False) for block in aligned_mean(run, channels) if len(block))


def join_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Blocks as one array, which is empty if there are none."""
    held = list(blocks) or [np.zeros(0, np.float32)]
    return held[0] if len(held) == 1 else np.concatenate(held)


def _columns(block: Any, channel: int | None) -> np.ndarray:
    """`(samples, channels)`, with only the channels to mix."""
    samples = np.asarray(block)
    require_floating("audio", samples)
    columns = samples[:, None] if samples.ndim == 1 else samples
    if columns.ndim != 2 or not 1 <= columns.shape[1] <= MAX_CHANNELS:
        raise InputError(
            f"audio has shape {samples.shape}; the axis order must be (samples,) or (samples, channels), "
            f"with at most {MAX_CHANNELS} channels"
        )
    if channel is None:
        return columns
    if channel > columns.shape[1]:
        raise InputError(f"audio has no channel {channel}; it has {columns.shape[1]}, counted from 1")
    return columns[:, channel - 1 : channel]


@np.errstate(over="ignore", invalid="ignore")
def _finite(samples: np.ndarray, *, copy: bool) -> np.ndarray:
    samples = samples.astype(np.float32, copy=copy)
    if not np.isfinite(samples).all():
        raise InputError("audio holds NaN or infinite samples")
    return samples


def resample_blocks(blocks: Iterable[np.ndarray], sample_rate: float, target: float) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(sample_rate, target, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def centred_blocks(blocks: Iterable[np.ndarray], sample_rate: float, target: int) -> Iterator[np.ndarray]:
    """Mono blocks at the target rate, less their offset, on which the resampler would ring."""
    head, stream, second = list[np.ndarray](), iter(blocks), int(sample_rate)
    while sum(held.size for held in head) < second and (block := next(stream, None)) is not None:
        head.append(block)
    if len(first := join_blocks(head)):
        offset = np.float32(first[:second].mean(dtype=np.float64))
        yield from resample_blocks(_centred(itertools.chain([first], stream), second, offset), sample_rate, target)


def _centred(blocks: Iterable[np.ndarray], second: int, offset: np.float32) -> Iterator[np.ndarray]:
    """Follows the median of the last seconds' means, which a drift moves and a thump does not."""
    means = collections.deque[np.float32](maxlen=OFFSET_SECONDS)
    fade = np.linspace(1, 0, round(OFFSET_FADE * second), dtype=np.float32)
    position, total, change = 0, 0.0, np.float32(0)
    for block in blocks:
        centred, start = np.empty_like(block), 0
        while len(part := block[start : start + second - position]):
            np.subtract(part, offset, out=centred[start : start + len(part)])
            fading = fade[position : position + len(part)]
            centred[start : start + len(fading)] += change * fading
            start, position, total = start + len(part), position + len(part), total + part.sum(dtype=np.float64)
            if position == second:
                means.append(np.float32(total / second))
                median = statistics.median_low(means)
                position, total, change, offset = 0, 0.0, median - offset, median
        yield centred
