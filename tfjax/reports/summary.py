"""Counts of events by class, by file and by hour."""

import collections
import dataclasses
import datetime
from collections.abc import Iterator, Sequence

from tfjax.inference.searching import Search

HOUR = 3600
MIDNIGHT = datetime.datetime(1900, 1, 1)  # Hours count from here, where a recording's start is known.

Table = list[Sequence[object]]


@dataclasses.dataclass
class Tally:
    """The events of each label in so many seconds of audio."""

    seconds: float = 0.0
    counts: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    def cells(self, labels: Sequence[str]) -> list[object]:
        return [round(self.seconds, 3), self.counts.total(), *(self.counts[label] for label in labels)]


@dataclasses.dataclass(frozen=True)
class Summary:
    """What was found in some recordings."""

    labels: list[str]  # The commonest is first.
    total: Tally
    files: list[tuple[Search, Tally]]
    hours: dict[int | None, Tally]  # None has the files whose start is not known.
    dated: bool  # If no file's start is known, hours count from the start of each.

    @classmethod
    def of(cls, searches: Sequence[Search], labels: Sequence[str]) -> "Summary":
        files = [(s, Tally(s.seconds, collections.Counter(event.label for event in s.events))) for s in searches]
        total, dated = Tally(), any(search.began for search in searches)
        hours = collections.defaultdict[int | None, Tally](Tally)
        for search, tally in files:
            total.seconds += tally.seconds
            total.counts.update(tally.counts)
            start = (search.began - MIDNIGHT).total_seconds() if search.began else 0
            known = bool(search.began) or not dated
            for hour, seconds in _hours(start, search.seconds):
                hours[hour if known else None].seconds += seconds
            for event in search.events:
                hours[int((start + round(event.start, 3)) // HOUR) if known else None].counts[event.label] += 1
        in_order = {hour: hours[hour] for hour in sorted(hours, key=lambda hour: (hour is None, hour))}
        return cls(sorted(labels, key=lambda label: -total.counts[label]), total, files, in_order, dated)

    def by_class(self) -> Table:
        files = collections.Counter(label for _, tally in self.files for label in tally.counts)
        counts, hours = self.total.counts, self.total.seconds / HOUR
        rows = [(x, counts[x], files[x], round(counts[x] / hours, 2) if hours else "") for x in self.labels]
        return [("label", "events", "files", "events_per_hour"), *rows]

    def by_file(self) -> Table:
        rows = [
            (search.path, search.began.isoformat() if search.began else "", _state(search), *tally.cells(self.labels))
            for search, tally in self.files
        ]
        return [("path", "clock", "state", "seconds", "events", *self.labels), *rows]

    def by_hour(self) -> Table:
        rows = [(*self._date_and_hour(hour), *tally.cells(self.labels)) for hour, tally in self.hours.items()]
        return [("date", "hour", "seconds", "events", *self.labels), *rows]

    def _date_and_hour(self, hour: int | None) -> tuple[object, object]:
        if hour is None or not self.dated:
            return "", "" if hour is None else hour
        return (MIDNIGHT + datetime.timedelta(hours=hour)).date().isoformat(), hour % 24


def _hours(start: float, seconds: float) -> Iterator[tuple[int, float]]:
    """Each hour that a recording reaches into, with its seconds there."""
    hour, offset = divmod(start, HOUR)
    while seconds > 0:
        yield int(hour), min(seconds, HOUR - offset)
        hour, offset, seconds = hour + 1, 0, seconds - (HOUR - offset)


def _state(search: Search) -> str:
    return "failed" if search.error else "damaged" if search.damaged else "whole"
