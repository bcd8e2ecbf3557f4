"""A recording of any length as a stream of band powers, with the chance that an event sounds in each frame.

Every stage cuts its input at fixed places of its own, so nothing depends on the blocks that the caller gives.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfjax.audio.limits import require_format
from tfjax.audio.samples import mix_down, resample_blocks
from tfjax.features.powers import BandPowers, band_powers
from tfjax.recipes.robust import WINDOWS_PER_CALL, Listener
from tfjax.runtime.devices import Devices

CHUNK_FRAMES = 2048


def overlapping(blocks: Iterable[np.ndarray], step: int, overlap: int = 0) -> Iterator[np.ndarray]:
    """Pieces of `step + overlap` rows, each `step` after the last, and then whatever is left."""
    held: list[np.ndarray] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= step + overlap:
            rows = np.concatenate(held) if len(held) > 1 else block
            for start in range(0, count - overlap - step + 1, step):
                yield rows[start : start + step + overlap]
            held, count = [rows[start + step :].copy()], count - start - step
    if count:
        yield np.concatenate(held)


def conditioned(blocks: Iterable[Any], sample_rate: float, target: int) -> Iterator[np.ndarray]:
    """Mono at the target rate, less the constant offset that the first second has."""
    require_format(sample_rate)
    # The copy lets a caller fill one buffer again and again, as audio interfaces do.
    seconds = overlapping((mix_down(block).copy() for block in blocks), int(sample_rate))
    if (first := next(seconds, None)) is not None:
        offset = np.float32(first.mean(dtype=np.float64))
        yield from resample_blocks((x - offset for x in itertools.chain([first], seconds)), sample_rate, target)


def powers(samples: Iterable[np.ndarray], front_end: BandPowers, devices: Devices) -> Iterator[np.ndarray]:
    """The frames of `band_powers`, a chunk at a time."""
    hop, kernels = front_end.hop, front_end.kernels()
    margin = -(-max(max(kernel.before, kernel.after) for kernel in kernels) // hop)
    step, silence = CHUNK_FRAMES * hop, [np.zeros(margin * hop, np.float32)]
    for piece in overlapping(itertools.chain(silence, samples, silence), step, 2 * margin * hop):
        audio = np.zeros((devices.count, step + 2 * margin * hop), np.float32)
        audio[0, : len(piece)] = piece
        image = devices.map_rows(band_powers, front_end, audio, None)[0]
        yield image[margin : margin + min(CHUNK_FRAMES, len(piece) // hop - 2 * margin + 1)]


def with_activity(chunks: Iterable[np.ndarray], listener: Listener) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Adds each frame's activity: a cross-fade between the two half-overlapping windows that hold it."""
    size, half = listener.frames, listener.frames // 2
    fade = ((np.arange(half) + 0.5) / half).astype(np.float32)
    fading_out = None
    for piece in overlapping(chunks, WINDOWS_PER_CALL * half, half):
        final = len(piece) < (WINDOWS_PER_CALL + 1) * half
        starts = range(0, len(piece) if final else len(piece) - half, half)
        _, activity = listener.listen([piece[start : start + size] for start in starts], size)
        earlier = np.concatenate([activity[:1, :half] if fading_out is None else fading_out, activity[:-1, half:]])
        fading_out = activity[-1:, half:]
        count = len(piece) if final else len(piece) - half
        yield piece[:count], (activity[:, :half] * fade + earlier * (1 - fade)).ravel()[:count]
