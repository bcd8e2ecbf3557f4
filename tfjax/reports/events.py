"""Writes events as CSV, or for Audacity, Raven or the DCASE tools."""

import datetime
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from tfjax.data.events import Event
from tfjax.files import write_rows
from tfjax.inference.searching import Found, Search
from tfjax.text import printable

FORMATS = ("csv", "audacity", "raven", "dcase")
CSV_HEADER = ("path", "start", "end", "label", "probability")
RAVEN_HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin Path", "File Offset (s)", "Annotation", "Probability"),
)
CLOCK_COLUMNS = {"csv": "clock", "raven": "Clock"}


class EventTable(NamedTuple):
    """How events are laid out."""

    form: str
    highest_hz: float  # The top of Raven's boxes, in a file whose band reaches it.
    clock: bool = False
    channel: int | None = None

    @property
    def header(self) -> tuple[str, ...]:
        names = {"csv": CSV_HEADER, "raven": RAVEN_HEADER}.get(self.form, ())
        return (*names, CLOCK_COLUMNS[self.form]) if self.clock else names

    def rows(self, found: Iterable[Found]) -> Iterator[Sequence[object]]:
        """Raven numbers its selections, and counts their times on from one file to the next."""
        numbers, before = itertools.count(1), 0.0
        for search, events in found:
            for event in events:
                cells = self._cells(search, event, next(numbers), round(before, 3))
                yield (*cells, _clock(search, event)) if self.clock else cells
            before += search.seconds

    def write(self, stream: TextIO, found: Iterable[Found]) -> None:
        """Writes each event as it comes."""
        rows = itertools.chain([self.header] if self.header else [], self.rows(found))
        if self.form == "csv":
            write_rows(stream, rows)
            return
        for row in rows:  # These formats have no quoting, so a tab or a line break in a label is spelt out.
            stream.write("\t".join(map(printable, row)) + "\n")
            stream.flush()

    def _cells(self, search: Search, event: Event, number: int, before: float) -> Sequence[object]:
        if self.form == "csv":
            return _csv_row(search.path, event)
        start, end = round(event.start, 3), round(event.end, 3)
        if self.form != "raven":
            return (*[search.path] * (self.form == "dcase"), f"{start:.3f}", f"{end:.3f}", event.label)
        return (
            *(number, "Spectrogram 1", self.channel or 1, f"{before + start:.3f}", f"{before + end:.3f}"),
            *(0, f"{min(self.highest_hz, search.sample_rate / 2):.10g}"),
            *(search.place, f"{start:.3f}", event.label, f"{event.probability:.4f}"),
        )


def csv_rows(events: Iterable[tuple[Path, Event]]) -> Iterator[tuple[object, ...]]:
    return (_csv_row(str(path), event) for path, event in events)


def write_events(stream: TextIO, events: Iterable[tuple[Path, Event]], form: str, highest_hz: float) -> None:
    """For recordings of which only the path is known. `highest_hz` is the top of Raven's selection boxes."""
    found = ((Search(str(path), str(path.absolute()), sample_rate=2 * highest_hz), [event]) for path, event in events)
    EventTable(form, highest_hz).write(stream, found)


def _csv_row(path: str, event: Event) -> tuple[object, ...]:
    return path, round(event.start, 3), round(event.end, 3), event.label, round(event.probability, 4)


def _clock(search: Search, event: Event) -> str:
    if not search.began:
        return ""
    return (search.began + datetime.timedelta(seconds=round(event.start, 3))).isoformat(timespec="milliseconds")
