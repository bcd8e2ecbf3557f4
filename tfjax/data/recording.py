"""A recording with its events: the one form that data takes."""

import contextlib
import dataclasses
import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tfjax.audio.clips import prepare_clip, prepare_recording
from tfjax.audio.limits import MAX_CLIP_SECONDS, MAX_RECORDING_SECONDS
from tfjax.audio.reading import open_audio, read_audio
from tfjax.audio.samples import mix_down
from tfjax.data.events import Event
from tfjax.errors import InputError
from tfjax.text import printable

Span = tuple[float, float]
WHOLE: Span = (0.0, math.inf)


@dataclasses.dataclass(frozen=True, eq=False)
class Recording:
    """A sound and its events. A labelled clip has one event that spans it, and a noise has none.

    Args:
        name: The file's path, or any name where `samples` are given.
        events: What sounds in it. They may overlap.
        split: "train", "test" or None.
        fold: Its fold for cross-validation, or None.
        annotated: The `(start, end)` spans, in seconds, in which every event is marked.
        samples: `(samples,)` or `(samples, channels)`, where the sound is in memory.
        sample_rate: The rate of `samples`, in Hz.
        channel: The one channel to hear, counted from 1. None mixes them.
        title: What a report calls a recording that has no label, such as a noise.
        digest: Identifies its source's content.
        source: What `load` reads: the recording as it was first given. None means this one.
        excerpt: The span of `source` that this recording is.
    """

    name: str
    events: Sequence[Event] = ()
    split: str | None = None
    fold: str | None = None
    annotated: Sequence[Span] = (WHOLE,)
    samples: np.ndarray | None = dataclasses.field(default=None, repr=False)
    sample_rate: float | None = None
    channel: int | None = None
    title: str = ""
    digest: str | None = None
    source: "Recording | None" = dataclasses.field(default=None, repr=False)
    excerpt: Span = WHOLE

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", os.fspath(self.name))
        object.__setattr__(self, "events", tuple(Event(*event) for event in self.events))
        object.__setattr__(self, "annotated", tuple((start, end) for start, end in self.annotated))
        for start, end in (*(event[:2] for event in self.events), *self.annotated):
            if not (0 <= start <= end and start < math.inf):
                raise InputError(f"{printable(self.name)}: {start} to {end} s is no span of time")
        if not all(isinstance(event.label, str) for event in self.events):
            raise InputError(f"{printable(self.name)}: each event's label must be a string")
        if self.split not in ("train", "test", None):
            raise InputError(f"{printable(self.name)}: split={self.split!r} must be train, test or None")
        if (self.samples is None) != (self.sample_rate is None):
            raise InputError(f"{printable(self.name)}: give both samples and sample_rate, or neither")

    @classmethod
    def clip(cls, name: str, label: str, **fields: Any) -> "Recording":
        """A recording that is one event from end to end.

        Args:
            name: The file's path, or any name where `samples` are given.
            label: The event's class.
            fields: Any other fields of a recording.
        """
        return cls(name, [Event(*WHOLE, label)], **fields)

    @property
    def is_clip(self) -> bool:
        """Whether it is one event from end to end."""
        return len(self.events) == 1 and self.events[0][:2] == WHOLE

    @property
    def is_loaded(self) -> bool:
        """Whether `load` made its samples."""
        return bool(self.digest and self.source and self.samples is not None)

    @property
    def label(self) -> str:
        """The label of most of its events, which is a clip's one label. With no events, its title."""
        labels = [event.label for event in self.events]
        return max(sorted(set(labels)), key=labels.count, default=self.title)

    @property
    def clips(self) -> tuple["Recording", ...]:
        """Each event, cut out as a clip. A clip gives itself."""
        return (self,) if self.is_clip else tuple(map(self._cut, self.events))

    def load(self, sample_rate: float, max_seconds: float = MAX_CLIP_SECONDS) -> "Recording":
        """The recording with its samples as mono, less their constant offset.

        A clip also loses the digital silence at its ends. Any other recording keeps its time axis.

        Args:
            sample_rate: The rate to resample to. For a higher one than it was loaded at, its source is read again.
            max_seconds: The longest that a clip may last.
        """
        if self.is_loaded and self.sample_rate == sample_rate:
            return self
        limit, too_narrow = (
            max_seconds if self.is_clip else MAX_RECORDING_SECONDS,
            sample_rate > (self.sample_rate or 0),
        )
        samples, rate = (self.unloaded() if too_narrow else self)._read(limit)
        try:
            samples = (prepare_clip if self.is_clip else prepare_recording)(samples, rate, sample_rate, limit)
        except InputError as error:
            raise InputError(f"{printable(self.name)}: {error}") from None
        loaded = {"samples": samples, "sample_rate": sample_rate, "source": self.source or self}
        return dataclasses.replace(self, digest=self._digest(), **loaded)  # type: ignore[arg-type]

    def unloaded(self) -> "Recording":
        """The recording with its sound as it was first given."""
        if self.source is None:
            return self
        if self.excerpt != WHOLE:
            return dataclasses.replace(self, samples=None, sample_rate=None)
        return dataclasses.replace(self, samples=self.source.samples, sample_rate=self.source.sample_rate, source=None)

    @contextlib.contextmanager
    def opened(self) -> Iterator[tuple[Iterator[np.ndarray], float]]:
        """A context that gives its mono samples in blocks, and their rate. A file of any length takes little memory."""
        if self.samples is not None or self.excerpt != WHOLE:
            samples, rate = self._read(MAX_RECORDING_SECONDS)
            yield iter([samples]), rate
        else:
            with open_audio(Path(self.name), channel=self.channel) as file:
                yield file.blocks(), file.sample_rate

    def identified(self) -> "Recording":
        """The recording with its `digest`, without decoding it."""
        return dataclasses.replace(self, digest=self._digest())

    def _digest(self) -> str | None:
        if self.digest:
            return self.digest
        if self.source:
            return _digest_of_part(self.source._digest(), self.excerpt)
        if self.samples is not None:
            content = hashlib.sha256(np.asarray(self.samples).tobytes())
        else:
            try:
                with open(self.name, "rb") as file:
                    content = hashlib.file_digest(file, "sha256")
            except OSError as error:
                raise InputError(f"{printable(self.name)}: {error.strerror}") from None
        return content.hexdigest()[:16] + (f":{self.channel}" if self.channel else "")

    def _read(self, max_seconds: float) -> tuple[np.ndarray, float]:
        """Its mono samples, and their rate."""
        if self.samples is not None and self.sample_rate is not None:
            try:
                return mix_down(self.samples, None if self.source else self.channel), self.sample_rate
            except InputError as error:
                raise InputError(f"{printable(self.name)}: {error}") from None
        if self.source is None:
            return read_audio(self.name, max_seconds, channel=self.channel)
        samples, rate = self.source._read(max_seconds if self.excerpt == WHOLE else MAX_RECORDING_SECONDS)
        return _between(samples, rate, self.excerpt), rate

    def _cut(self, event: Event) -> "Recording":
        name, span = f"{self.name} at {event.start:g} s", event[:2]
        clip = Recording.clip(
            name, event.label, split=self.split, fold=self.fold, source=self.source or self, excerpt=span
        )
        if self.samples is None or self.sample_rate is None:
            return clip
        samples = _between(self.samples if self.source else self._read(math.inf)[0], self.sample_rate, span)
        if self.is_loaded:
            samples = prepare_clip(samples, self.sample_rate, self.sample_rate, MAX_RECORDING_SECONDS)
        digest = _digest_of_part(self.digest, span) if self.is_loaded else None
        return dataclasses.replace(clip, samples=samples, sample_rate=self.sample_rate, digest=digest)


def _between(samples: np.ndarray, rate: float, span: Span) -> np.ndarray:
    """At least one sample, so that an event at a point in time is a clip too."""
    start, end = (round(min(seconds * rate, len(samples))) for seconds in span)
    return samples[min(start, len(samples) - 1) : max(end, start + 1)]


def _digest_of_part(digest: str | None, span: Span) -> str | None:
    return digest if span == WHOLE else f"{digest}@{span[0]:g}"
