"""What an event sounds like: its spectrum above its surroundings, its extent and its pauses."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tfjax.data.events import Event
from tfjax.signal.framing import audible_frames

FRAME_SECONDS = 0.008
SURROUNDINGS = 0.5  # The seconds on each side of an event that show its background.
LONGEST = 10.0  # The seconds of an event that are examined.
STANDS_OUT = 3.0  # The ratio to the background from which a band counts as the event's.


class Profile(NamedTuple):
    """Powers are mean squares in each band, so that they add up to the sound's."""

    hertz: np.ndarray
    power: np.ndarray  # Of the event with its background.
    floor: np.ndarray  # Of the background.
    energies: np.ndarray  # Of the event's frames.

    @property
    def excess(self) -> np.ndarray:
        """The event's own power, in the bands where it stands out most."""
        ratio = self.power / (self.floor + 1e-9 * self.power.mean() + 1e-30)
        return np.where(ratio >= min(STANDS_OUT, ratio.max()), np.maximum(self.power - self.floor, 0), 0)

    def extent(self) -> tuple[float, float, float]:
        """A clip's audible start and end, and its longest pause between them, in seconds."""
        frames = audible_frames(self.energies)
        return tuple(FRAME_SECONDS * float(n) for n in (frames[0], frames[-1] + 1, np.diff(frames).max(initial=1) - 1))  # type: ignore[return-value]


def profile(samples: np.ndarray, rate: float, start: float = 0, end: float = np.inf) -> Profile:
    """The event from `start` to `end` seconds. The background is each band's quiet level in all of `samples`."""
    size = max(round(FRAME_SECONDS * rate), 8)
    padded = np.pad(samples - samples.mean(), (size // 2, 2 * size))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * size)[: len(samples) : size]
    taper = np.hanning(2 * size).astype(np.float32)
    powers = np.abs(np.fft.rfft(frames * taper)) ** 2 / (size * (taper**2).sum())
    first = min(int(start * rate / size), len(powers) - 1)
    inside = powers[first : max(first + 1, int(min(end * rate / size + 1, len(powers))))]
    # The power of steady noise is exponential, with its lower quartile at 0.29 of its mean.
    floor = np.partition(powers, len(powers) // 4, axis=0)[len(powers) // 4] / 0.29
    return Profile(np.fft.rfftfreq(2 * size, 1 / rate), inside.mean(0), floor, inside.sum(1))


def event_profiles(
    blocks: Iterable[np.ndarray], rate: float, events: Sequence[Event]
) -> Iterator[tuple[Event, Profile]]:
    """The profiles of some events of a recording, which is read once and only as far as they reach."""
    held, origin, stream = np.zeros(0, np.float32), 0, iter(blocks)
    for event in sorted(events):
        first = max(round((event.start - SURROUNDINGS) * rate), 0)
        last = round((min(event.end, event.start + LONGEST) + SURROUNDINGS) * rate)
        while origin + len(held) < last and (block := next(stream, None)) is not None:
            drop = min(first - origin, len(held))
            held, origin = np.concatenate([held[drop:], block]), origin + drop
        if len(samples := held[first - origin : last - origin]):
            yield event, profile(samples, rate, event.start - first / rate, event.end - first / rate)


def edge(hertz: np.ndarray, power: np.ndarray, share: float) -> float:
    """The frequency below which this share of the power lies."""
    return float(hertz[np.searchsorted(np.cumsum(power, dtype=float), share * power.sum(dtype=float))])
