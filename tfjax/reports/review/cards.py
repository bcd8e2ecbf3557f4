"""What the review page shows of each event: a sound and a spectrogram, with a little context."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from matplotlib import image, mlab

from tfjax.audio.gaps import OnDamage
from tfjax.audio.reading import open_audio
from tfjax.data.annotations import ONE_CLASS, ROUNDING_SECONDS
from tfjax.data.excerpts import excerpts
from tfjax.data.marks import Mark
from tfjax.data.recording import Span
from tfjax.errors import InputError

LONGEST_SECONDS = 60  # What is shown of a longer event.
PLAYED_RATES = (8000, 48000)  # Every browser plays these, and those between.
PEAK = 0.7  # Each sound is scaled to this, since field recordings are often faint.
COLUMNS, ROWS, RANGE_DB = 480, 128, 90
WINDOW_SECONDS = 0.016


class Card(NamedTuple):
    """An event on the page. Times are in seconds."""

    key: str  # The browser keeps its verdict under this.
    path: str
    start: float
    end: float
    label: str
    probability: float | None
    clip: str  # The name of its sound and its picture, less their suffixes.
    shown: Span
    top_hz: float


def short_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def write_cards(
    marks: Sequence[Mark], rank: int, folder: Path, context: float, channel: int | None, on_damage: OnDamage | None
) -> list[Card]:
    """Writes the sounds and the pictures of one recording's events. A repeated event counts once.

    `rank` tells the recording from others of its name. A key holds no folder, so that verdicts outlast a move.
    """
    path, cards = os.path.abspath(marks[0].recording), []
    events = sorted({(*m.span, m.label or ONE_CLASS): m.probability for m in marks if m.span}.items())
    spans = [(max(start - context, 0), min(end, start + LONGEST_SECONDS) + context) for (start, end, _), _ in events]
    with open_audio(marks[0].recording, channel=channel, on_damage=on_damage) as file:
        rate = file.sample_rate
        for (event, probability), (first, _), samples in zip(
            events, spans, excerpts(file.blocks(), rate, spans), strict=True
        ):
            shown = first, first + len(samples) / rate
            if not len(samples) or event[0] > shown[1] + ROUNDING_SECONDS:
                raise InputError(f"it ends before the event at {event[0]:g} s; is it the recording that was searched?")
            key, clip = short_digest(Path(path).name, rank, event), short_digest(path, shown, channel)
            _write_clip(folder / clip, samples, rate)
            cards.append(Card(key, path, *event, probability, clip, shown, rate / 2))
    return cards


def _write_clip(stem: Path, samples: np.ndarray, rate: int) -> None:
    samples = samples - samples.mean()
    played_rate = int(np.clip(rate, *PLAYED_RATES))
    played = soxr.resample(samples, rate, played_rate)
    with stem.with_suffix(".wav").open("wb") as file:
        soundfile.write(file, PEAK * played / (np.abs(played).max(initial=0) or 1), played_rate, "PCM_16", format="WAV")
    levels = _levels(samples, rate)
    floor = min(max(np.percentile(levels, 20), levels.max() - RANGE_DB), levels.max() - RANGE_DB / 3)
    image.imsave(stem.with_suffix(".jpg"), levels, vmin=floor, cmap="magma", origin="lower")


def _levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """A spectrogram in decibels, `(ROWS, columns)`. The lengths all differ, so JAX would compile for each."""
    size = 2 * ROWS * int(np.clip(round(WINDOW_SECONDS * rate / (2 * ROWS)), 1, 4))
    hop = int(np.clip(len(samples) // COLUMNS, 1, size // 2))
    padded = np.pad(samples / (np.abs(samples).max() or 1), (size // 2, size // 2 + 1))
    power = np.asarray(mlab.specgram(padded, NFFT=size, noverlap=size - hop)[0])[1:]
    # Columns merge by their maximum, so that a click stays visible.
    power = np.maximum.reduceat(power, np.linspace(0, power.shape[1], COLUMNS, endpoint=False).astype(int), axis=1)
    return 10 * np.log10(power.reshape(ROWS, -1, COLUMNS).mean(1) + 1e-20)
