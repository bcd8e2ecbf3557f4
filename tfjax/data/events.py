"""An event: what annotations give, recipes learn from, and the detector returns."""

from typing import NamedTuple


class Event(NamedTuple):
    """A labelled stretch of a recording.

    Args:
        start: Its onset, in seconds.
        end: Its offset, in seconds. Infinity means the recording's end.
        label: Its class.
        probability: How sure a detector is of it.
    """

    start: float
    end: float
    label: str
    probability: float = 1.0
