"""Turns marks into recordings, with their events and the spans in which those are known."""

import collections
import functools
import itertools
import math
import os
from collections.abc import Iterable, Sequence

from tfjax.data.corpus import try_each
from tfjax.data.events import Event
from tfjax.data.lengths import seconds_of
from tfjax.data.marks import ANNOTATED, Mark
from tfjax.data.recording import WHOLE, Recording, Span
from tfjax.data.spans import merged, parts_within
from tfjax.data.times import TimeError
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of

ONE_CLASS = "event"  # The label of events that have none.
ROUNDING_SECONDS = 0.001  # By how much a time that was rounded may lie past the recording's end.
CUT_CLIP_SECONDS = 0.02  # How closely a cut clip's length follows from its times in its source.
# Marks have stopped early where this many events are followed by a tail of this length, and of so many longest pauses.
EARLY_EVENTS, EARLY_SECONDS, EARLY_PAUSES = 10, 60, 10


def annotated_recordings(marks: Sequence[Mark]) -> list[Recording]:
    """A recording for each file that is marked, in the order of their first marks."""
    _check_labels([mark for mark in marks if mark.is_event])
    groups, real_path = collections.defaultdict(list), functools.cache(os.path.realpath)
    for mark in marks:
        groups[real_path(mark.recording)].append(mark)
    measured = list(zip(groups.values(), _lengths(list(groups.values())), strict=True))
    _require_own_times(measured)
    recordings = [_recording(group, seconds) for group, seconds in measured]
    stopped = [r for r, (group, _) in zip(recordings, measured, strict=True) if _stops_early(r, group)]
    if stopped:
        log.warning(
            "The marks stop early in %s, so what follows is neither trained nor scored on. If it holds no events, "
            "add a row with the label %s from the recording's start to its end",
            *(some_of([f"{r.name} (at {r.annotated[0][1]:g} s)" for r in stopped]), ANNOTATED),
        )
    return recordings


def require_same(first: Mark, mark: Mark, fields: Sequence[str]) -> None:
    """Two rows of one recording must agree in these fields."""
    for field in fields:
        if (before := getattr(first, field)) != (now := getattr(mark, field)):
            consequence = "" if field == "label" else ", so the score would be false"
            raise InputError(
                f"rows {first.row} and {mark.row} give {printable(mark.recording)} "
                f"the {field} {before!r} and {now!r}{consequence}"
            )


def warn_of_case(labels: Iterable[str], known: Sequence[Sequence[str]] = ()) -> None:
    """Names the labels that differ only in case, unless they lie together in one of the `known` sets."""
    for _, group in itertools.groupby(sorted(labels, key=lambda label: (label.casefold(), label)), str.casefold):
        if len(alike := list(group)) > 1 and not any(set(alike) <= set(some) for some in known):
            log.warning("These labels differ only in case, and are separate classes: %s", some_of(alike))


def _check_labels(events: Sequence[Mark]) -> None:
    labels = {mark.label for mark in events}
    if "" in labels and len(labels) > 1:
        bare = next(mark for mark in events if not mark.label)
        raise InputError(f"{bare.place} has no label, though other events have one")
    warn_of_case(labels)


def _lengths(groups: Sequence[list[Mark]]) -> list[float]:
    def length(marks: list[Mark]) -> float:
        times = [time for mark in marks for time in mark.span or () if time < math.inf]
        return seconds_of(marks[0].recording, max(times) - ROUNDING_SECONDS) if times else math.inf

    lengths = try_each(length, groups)
    if problems := [str(result) for result in lengths if isinstance(result, InputError)]:
        raise InputError("\n  ".join(problems))
    return [result for result in lengths if not isinstance(result, InputError)]


def _require_own_times(measured: Sequence[tuple[list[Mark], float]]) -> None:
    """Refuses cut clips whose times are those in their sources: each has one mark, as long as itself."""
    late = []
    for (mark, *more), seconds in measured:
        if more or not mark.span or abs(mark.span[1] - mark.span[0] - seconds) > CUT_CLIP_SECONDS:
            return
        late += [mark] * (mark.span[0] > 2 * CUT_CLIP_SECONDS)
    if late and len(measured) > 1:
        raise TimeError(f"{late[0].place} has an event that is as long as its file, but does not start with it")


def _recording(marks: list[Mark], seconds: float) -> Recording:
    first, spans = marks[0], collections.defaultdict(set)
    for mark in marks:
        try:
            require_same(first, mark, ("split", "fold"))
        except InputError as error:
            raise InputError(f"{printable(mark.table)}: {error}") from None
        if mark.span:
            spans[mark.label or ONE_CLASS].add(_cut(mark, mark.span, seconds))  # A repeated row counts once.
    given = merged(spans.pop(ANNOTATED, ()))
    events = sorted(Event(*span, label) for label, group in spans.items() for span in group)
    annotated = given or [_marked_span(events, seconds)]
    inside = [event for event in events if parts_within(event[:2], annotated)]
    if outside := len(events) - len(inside):
        log.warning("Left out %d events of %s, outside its %s spans", outside, printable(first.recording), ANNOTATED)
    return Recording(str(first.recording), inside, first.split, first.fold, annotated)


def _cut(mark: Mark, span: Span, seconds: float) -> Span:
    if span[0] > seconds + ROUNDING_SECONDS:
        raise TimeError(
            f"{mark.place} starts at {span[0]:g} s, past the end of {printable(mark.recording)} at {seconds:g} s"
        )
    return min(span[0], seconds), min(span[1], seconds)


def _marked_span(events: Sequence[Event], seconds: float) -> Span:
    """All of the recording, unless the marks stop long before it does."""
    if len(events) < EARLY_EVENTS:
        return WHOLE
    busy = merged(event[:2] for event in events)
    longest_pause = max((after[0] - before[1] for before, after in itertools.pairwise(busy)), default=0)
    last = busy[-1][1]
    return (0.0, last) if seconds - last > max(EARLY_SECONDS, EARLY_PAUSES * longest_pause) else WHOLE


def _stops_early(recording: Recording, marks: Sequence[Mark]) -> bool:
    return recording.annotated != (WHOLE,) and all(mark.label != ANNOTATED for mark in marks)
