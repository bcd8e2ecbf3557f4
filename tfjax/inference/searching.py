"""Reading many files into one stream of chunks, so that short ones share a batch and a bad one stops no other."""

import contextlib
import dataclasses
import datetime
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tfjax.audio.clock import start_time
from tfjax.audio.reading import open_audio
from tfjax.data.events import Event
from tfjax.errors import InputError
from tfjax.inference.chunking import Chunk
from tfjax.inference.classifier import Classifier
from tfjax.inference.stream import chunks_of, score_chunks

SHARES = (24, 6, 3)  # A file that fits such a part of a chunk shares one with others. Each costs a compilation.


@dataclasses.dataclass(eq=False)
class Search:
    """What is known of one recording. It is filled in as the recording is read."""

    path: str  # As it was given.
    place: str  # The same from the root.
    size: int = 0  # With the next, it tells whether the file has changed since.
    modified: int = 0
    sample_rate: float = 0
    began: datetime.datetime | None = None
    seconds: float = 0.0
    damaged: bool = False
    error: str | None = None  # What stopped the reading.
    events: list[Event] = dataclasses.field(default_factory=list)  # Only where `keeping` has gathered them.

    @classmethod
    def of(cls, path: Path) -> "Search":
        search = cls(str(path), str(path.absolute()))
        with contextlib.suppress(OSError):  # Reading will name the cause.
            status = path.stat()
            search.size, search.modified = status.st_size, status.st_mtime_ns
        return search

    def note_damage(self, _path: Path) -> None:
        self.damaged = True

    def timing(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        count = 0
        for block in blocks:
            count += len(block)
            self.seconds = count / self.sample_rate
            yield block

    def keeping(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            self.events.append(event)
            yield event

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"began": self.began and self.began.isoformat()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Search":
        began = saved["began"] and datetime.datetime.fromisoformat(saved["began"])
        return dataclasses.replace(cls(**saved), began=began, events=[Event(*event) for event in saved["events"]])


Found = tuple[Search, Iterable[Event]]


def file_scores(
    classifier: Classifier, searches: Iterable[Search], channel: int | None, advance: Callable[[int], None]
) -> Iterator[tuple[Search, Iterator[np.ndarray]]]:
    """Each file with its `frame_scores`, which are to be read before the next file's. `advance` counts bytes."""
    chunks = ((search, chunk) for search in searches for chunk in _chunks(classifier, search, channel, advance))
    for search, scored in itertools.groupby(score_chunks(classifier, chunks), lambda pair: pair[0]):
        yield search, (scores for _, scores in scored)


def _chunks(
    classifier: Classifier, search: Search, channel: int | None, advance: Callable[[int], None]
) -> Iterator[Chunk]:
    blocks = _blocks(search, channel, advance)
    if (first := next(blocks, None)) is not None:
        for chunk in chunks_of(classifier, itertools.chain([first], blocks), search.sample_rate):
            yield _fitted(chunk, classifier.recipe.hop)
    yield Chunk(np.zeros(0, np.float32), 0, slice(0))  # So that a file with no samples is reported in its turn.


def _blocks(search: Search, channel: int | None, advance: Callable[[int], None]) -> Iterator[np.ndarray]:
    """They end at an error, which is noted."""
    path, counted = Path(search.path), 0
    try:
        with open_audio(path, channel=channel, on_damage=search.note_damage) as file:
            search.sample_rate, search.began = file.sample_rate, start_time(path)
            for block in search.timing(file.blocks()):
                yield block
                step = min(search.size * len(block) // file.frames, search.size - counted) if file.frames else 0
                advance(step)
                counted += step
    except InputError as error:
        search.error = str(error)
    advance(search.size - counted)


def _fitted(chunk: Chunk, hop: int) -> Chunk:
    """A whole file in the shortest row that holds it. The end of a longer one is not worth another program."""
    sizes = (chunk.size // hop // share * hop for share in SHARES if chunk.kept.start == 0)
    return chunk._replace(size=next((size for size in sizes if size >= len(chunk.samples)), chunk.size))
