"""Joins the corpora of several sources, which may share recordings."""

import collections
import dataclasses
import functools
import os
from collections.abc import Sequence

import numpy as np

from tfjax.data.annotations import warn_of_case
from tfjax.data.corpus import Corpus
from tfjax.data.events import Event
from tfjax.data.recording import Recording
from tfjax.data.spans import merged, parts_within
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of


def joined(corpora: Sequence[Corpus]) -> Corpus:
    """One corpus, in which a file is at most one clip and one marked recording.

    Where any source has a split, the recordings that have none are for training.
    """
    by_file = collections.defaultdict(list)
    for corpus in corpora:
        for recording in corpus.recordings:
            by_file[os.path.realpath(recording.name)].append(recording)
    files = _without_leaks(list(by_file.values()))
    kinds = [[r for r in file if r.is_clip == is_clip] for file in files for is_clip in (True, False)]
    if disputed := [same[0].name for same in kinds if any(_disputes(a, b) for a in same for b in same if a is not b)]:
        log.warning(
            "In %s, one source marks an event where another says that there is none of its class. The event is kept",
            some_of(disputed),
        )
    recordings = [functools.reduce(_pooled, same) for same in kinds if same]
    if any(recording.split for recording in recordings):
        recordings = [dataclasses.replace(recording, split=recording.split or "train") for recording in recordings]
    whole = Corpus(recordings, any(c.synthetic for c in corpora), max(c.max_seconds for c in corpora))
    warn_of_case(whole.labels, known=[corpus.labels for corpus in corpora])
    return whole


def _without_leaks(files: list[list[Recording]]) -> list[list[Recording]]:
    """A file that one source keeps for testing is not trained on because another lists it."""
    kept, leaks = [], []
    for file in files:
        tests = [recording for recording in file if recording.split == "test"]
        if tests and any(recording.split == "train" for recording in file):
            name = printable(file[0].name)
            raise InputError(f"{name} is in train in one source and in test in another, so the score would be false")
        leaks += [file[0].name] * (0 < len(tests) < len(file))
        kept.append(tests or file)
    if leaks:
        log.warning("Not trained on, since one of the sources keeps them for testing: %s", some_of(leaks))
    return kept


def _pooled(first: Recording, second: Recording) -> Recording:
    """The events and the annotated spans of both. An event that both mark keeps the first one's times."""
    if first.is_clip and first.label != second.label:
        raise InputError(f"the sources give {printable(first.name)} the labels {first.label!r} and {second.label!r}")
    if first.fold and second.fold and first.fold != second.fold:
        raise InputError(f"the sources give {printable(first.name)} the folds {first.fold!r} and {second.fold!r}")
    return dataclasses.replace(
        first,
        events=sorted([*first.events, *_lacking(first, second.events)]),
        annotated=merged([*first.annotated, *second.annotated]),
        split=first.split or second.split,
        fold=first.fold or second.fold,
    )


def _lacking(recording: Recording, events: Sequence[Event]) -> list[Event]:
    """The events that it lacks. Two of one label are the same event if they share half of the shorter."""
    starts, ends = np.reshape([event[:2] for event in recording.events], (-1, 2)).T
    labels = np.array([event.label for event in recording.events], object)

    def is_marked(event: Event) -> bool:
        shared = np.minimum(ends, event.end) - np.maximum(starts, event.start)
        return bool(
            np.any((labels == event.label) & (2 * shared >= np.minimum(ends - starts, event.end - event.start)))
        )

    return [event for event in events if not is_marked(event)]


def _disputes(recording: Recording, other: Recording) -> bool:
    """Whether it lacks an event of the other, though most of that lies in its annotated spans."""
    return not recording.is_clip and any(
        2 * sum(end - start for start, end in parts_within(event[:2], recording.annotated)) > event.end - event.start
        for event in _lacking(recording, other.events)
    )
