"""The scores of a detector over annotated recordings."""

import collections
import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

from tfjax.data.events import Event
from tfjax.evaluation.detections import LOWEST_THRESHOLD, Detections
from tfjax.evaluation.event_scores import COLLAR, EventScores, by_label, match_events, score_events

CURVE_THRESHOLDS = (LOWEST_THRESHOLD, *(step / 20 for step in range(2, 20)), 0.98, 0.99)

ClassScores = dict[str, EventScores]


@dataclasses.dataclass(frozen=True)
class EventEvaluation:
    """What a detector found in each recording. Counts are summed over recordings, and scores run from 0 to 1."""

    recordings: Sequence[Detections] = dataclasses.field(repr=False)
    collar: float = COLLAR
    seen_in_training: int = 0

    @classmethod
    def join(cls, parts: Sequence["EventEvaluation"]) -> "EventEvaluation":
        """Pools evaluations of different recordings."""
        recordings = [recording for part in parts for recording in part.recordings]
        return cls(recordings, parts[0].collar, sum(part.seen_in_training for part in parts))

    @property
    def event_f1(self) -> float:
        return EventScores.total(self.events.values()).f1

    @property
    def segment_f1(self) -> float:
        return EventScores.total(self.segments.values()).f1

    @property
    def minutes(self) -> float:
        """The annotated time."""
        return sum(recording.seconds for recording in self.recordings) / 60

    @functools.cached_property
    def events(self) -> ClassScores:
        """Each class's counts of events."""
        return self._scored((recording.true, recording.found) for recording in self.recordings)

    @functools.cached_property
    def segments(self) -> ClassScores:
        """Each class's counts of segments."""
        return _summed(item for recording in self.recordings for item in recording.segments.items())

    @functools.cached_property
    def curve(self) -> dict[float, ClassScores]:
        """Each class's counts of events, as one threshold for all classes rises."""
        return {
            threshold: self._scored(
                (r.true, [event for event in r.candidates if event.probability >= threshold]) for r in self.recordings
            )
            for threshold in CURVE_THRESHOLDS
        }

    def mistakes(self) -> tuple[list[tuple[str, Event]], list[tuple[str, Event]]]:
        """The missed events and the false ones, each with its recording's name."""
        missed, false = [], []
        for recording in self.recordings:
            pairs = dict(match_events(recording.true, recording.found, self.collar))
            right = set(pairs.values())
            missed += [(recording.path, event) for index, event in enumerate(recording.true) if index not in pairs]
            false += [(recording.path, event) for index, event in enumerate(recording.found) if index not in right]
        return missed, false

    def overall(self) -> dict[str, float]:
        """The figures over all classes."""
        return self._figures(EventScores.total(self.events.values()), EventScores.total(self.segments.values()))

    def by_class(self) -> dict[str, dict[str, float]]:
        """The figures of each class that was marked or found."""
        none = EventScores(0, 0, 0)
        return {
            label: self._figures(self.events.get(label, none), self.segments.get(label, none))
            for label in sorted(self.events | self.segments)
        }

    def summary(self) -> dict[str, Any]:
        """The figures, for results.json."""
        totals = {threshold: EventScores.total(scores.values()) for threshold, scores in self.curve.items()}
        return self.overall() | {
            "collar": self.collar,
            "minutes": self.minutes,
            "seen_in_training": self.seen_in_training,
            "classes": self.by_class(),
            "curve": [
                {"threshold": threshold, "precision": s.precision, "recall": s.recall, "event_f1": s.f1}
                for threshold, s in totals.items()
            ],
        }

    def _scored(self, pairs: Iterable[tuple[Sequence[Event], Sequence[Event]]]) -> ClassScores:
        groups = (group for true, found in pairs for group in by_label(true, found).items())
        return _summed((label, score_events(true, found, self.collar)) for label, (true, found) in groups)

    def _figures(self, events: EventScores, segments: EventScores) -> dict[str, float]:
        false = events.found - events.matched
        return {
            "event_f1": events.f1,
            "segment_f1": segments.f1,
            "precision": events.precision,
            "recall": events.recall,
            "false_per_minute": false / self.minutes if self.minutes else 0.0,
            "events": events.true,
            "missed": events.true - events.matched,
            "false": false,
        }


def _summed(scores: Iterable[tuple[str, EventScores]]) -> ClassScores:
    groups = collections.defaultdict(list)
    for label, counts in scores:
        groups[label].append(counts)
    return {label: EventScores.total(groups[label]) for label in sorted(groups)}
