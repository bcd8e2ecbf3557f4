"""Writes events as CSV, or for Audacity, Raven or the DCASE tools."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from tfjax.data.events import Event
from tfjax.files import write_rows
from tfjax.text import printable

FORMATS = ("csv", "audacity", "raven", "dcase")
ONE_RECORDING = ("audacity", "raven")  # These formats lie over one recording's timeline.
CSV_HEADER = ("path", "start", "end", "label", "probability")
RAVEN_HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin Path", "File Offset (s)", "Annotation", "Probability"),
)


def csv_rows(events: Iterable[tuple[Path, Event]]) -> Iterator[tuple[object, ...]]:
    return ((str(path), round(e.start, 3), round(e.end, 3), e.label, round(e.probability, 4)) for path, e in events)


def write_events(stream: TextIO, events: Iterable[tuple[Path, Event]], form: str, highest_hz: float) -> None:
    """Writes each event as it comes. `highest_hz` is the top of Raven's selection boxes."""
    if form == "csv":
        write_rows(stream, itertools.chain([CSV_HEADER], csv_rows(events)))
        return
    if form == "raven":
        print(*RAVEN_HEADER, sep="\t", file=stream, flush=True)
    for number, (path, event) in enumerate(events, 1):
        times = f"{event.start:.3f}", f"{event.end:.3f}"
        cells = {
            "audacity": (*times, event.label),
            "dcase": (path, *times, event.label),
            "raven": (
                *(number, "Spectrogram 1", 1, *times, 0, f"{highest_hz:g}"),
                *(path.absolute(), times[0], event.label, f"{event.probability:.4f}"),
            ),
        }[form]
        # These formats have no quoting, so a tab or a line break in a label is spelt out.
        print(*map(printable, cells), sep="\t", file=stream, flush=True)
