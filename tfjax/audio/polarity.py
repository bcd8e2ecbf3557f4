"""A mean over channels that does not cancel a sound which they hold with opposite signs.

Signs are chosen for stretches of a fixed length, from that stretch and a few before it. So the result does not
depend on where the blocks fall, and it lags the input by at most `STRETCH + FADE` samples.
"""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

STRETCH = 4096  # Samples that share one choice of signs.
RECENT = 8  # Stretches that count as recent, with the present one.
FADE = 128  # Samples over which a sign changes, just before the stretch that needs it.
PIECE = 128  # Each piece of this length loses its mean, so that neither an offset nor rumble decides.
BATCH = 2**17  # Values weighed at a time: few enough to stay in the processor's cache.


def aligned_mean(blocks: Iterable[np.ndarray], channels: int) -> Iterator[np.ndarray]:
    """The mean of blocks of `(samples, channels)`, in which a channel that opposes an earlier one is inverted."""
    past = np.zeros((RECENT - 1, channels, channels))
    held, before = np.zeros((channels, 0), np.float32), None
    for batch in _batches(blocks, channels):
        with np.errstate(all="ignore"):  # The caller refuses samples that are not finite.
            covariances = np.concatenate([past, _covariances(batch)])
            signs = _signs(covariances)
            before = signs[0] if before is None else before
            if (signs < 0).any() or (before < 0).any():
                _invert(held, batch, before, signs)
            mono = np.concatenate([_mean(held), _mean(batch[:, :-FADE])])
        yield mono
        past, held, before = covariances[1 - RECENT :], batch[:, -FADE:], signs[-1]
    yield _mean(held)


def _batches(blocks: Iterable[np.ndarray], channels: int) -> Iterator[np.ndarray]:
    """Copies of whole stretches as `(channels, samples)`, and then whatever is left."""
    step = max(BATCH // channels // STRETCH, 1) * STRETCH
    rest = np.zeros((channels, 0), np.float32)
    for block in blocks:
        for start in range(0, len(block), step):
            part = block[start : start + step].T
            rows = np.empty((channels, rest.shape[1] + part.shape[1]), np.result_type(rest, part))
            np.concatenate([rest, part], axis=1, out=rows)
            whole, rest = np.split(rows, [rows.shape[1] // STRETCH * STRETCH], axis=1)
            if whole.size:
                yield whole
    if rest.size:
        yield rest


def _covariances(batch: np.ndarray) -> np.ndarray:
    """`(stretches, channels, channels)`. Samples after the last whole piece are too few to count."""
    channels, count = batch.shape
    pieces = batch[:, : count // PIECE * PIECE].reshape(channels, -1, PIECE)
    centred = pieces - (pieces @ np.full(PIECE, 1 / PIECE, batch.dtype))[..., None]
    stretches = centred.reshape(channels, max(count // STRETCH, 1), -1).swapaxes(0, 1)
    return np.vecdot(stretches[:, :, None], stretches[:, None])


def _correlations(covariances: np.ndarray) -> np.ndarray:
    """Shrunk towards zero where one channel is over 20 dB below the other, and so cannot cancel it."""
    power = np.diagonal(covariances, axis1=1, axis2=2)
    one, other = power[:, :, None], power[:, None]
    return covariances / np.maximum(np.sqrt(one * other), 0.1 * (one + other) + 1e-30)


def _signs(covariances: np.ndarray) -> np.ndarray:
    """`(stretches, channels)` of 1 or -1, for all but the first `RECENT - 1` stretches."""
    count, channels = len(covariances) - RECENT + 1, covariances.shape[1]
    signs = np.ones((count, channels), np.float32)
    power = np.diagonal(covariances, axis1=1, axis2=2)
    if (covariances >= -0.6 * np.sqrt(power[:, :, None] * power[:, None])).all():  # No rule below could hold.
        return signs
    now = _correlations(covariances[RECENT - 1 :])
    recent = _correlations(np.sum([covariances[lag : lag + count] for lag in range(RECENT)], axis=0))
    mirrored, onset, lasting = now < -0.99, (now < -0.8) & (recent < -0.2), (recent < -0.7) & (now < 0.3)
    opposed = mirrored | onset | lasting
    for channel in range(1, channels):
        signs[(opposed[:, channel, :channel] & (signs[:, :channel] > 0)).any(axis=1), channel] = -1
    return signs


def _invert(held: np.ndarray, batch: np.ndarray, before: np.ndarray, signs: np.ndarray) -> None:
    """Applies the signs in place. `held` is the end of the last batch, which has the signs `before` already."""
    ramp = np.linspace(1, -1, FADE, dtype=np.float32)
    for start, now in zip(range(0, batch.shape[1], STRETCH), signs, strict=True):
        batch[:, start : start + STRETCH] *= now[:, None]
        if (changed := now != before).any():
            (batch[:, start - FADE : start] if start else held)[changed] *= ramp
        before = now


@np.errstate(all="ignore")
def _mean(rows: np.ndarray) -> np.ndarray:
    return functools.reduce(np.add, rows) / len(rows)
