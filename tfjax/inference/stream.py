"""A recording of any length as a stream of frame scores.

Every stage cuts its input at places of its own, so nothing but rounding depends on the blocks that the caller gives.
"""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from tfjax.audio.limits import require_format
from tfjax.audio.samples import centred_blocks, mix_down_blocks
from tfjax.inference.chunking import Chunk, Grid, cut
from tfjax.inference.classifier import Classifier
from tfjax.inference.frames import frames_in_place
from tfjax.runtime.batching import Batch, pad_clips

PIECE = 2**16  # A longer block is read in pieces of one to two times this many samples, which stay in the cache.
MOST_CHUNKS = 256  # That wait for a batch to fill.

Tag = TypeVar("Tag")


def frame_scores(classifier: Classifier, blocks: Iterable[Any], sample_rate: float) -> Iterator[np.ndarray]:
    """The `(frames, 2, labels)` scores and onsets of one chunk after another. Each device takes a chunk."""
    mono = mix_down_blocks(piece for block in blocks for piece in _pieces(block))
    chunks = ((None, chunk) for chunk in chunks_of(classifier, mono, sample_rate))
    return (scores for _, scores in score_chunks(classifier, chunks))


def live_scores(
    classifier: Classifier, blocks: Iterable[Any], sample_rate: float, has_backlog: Callable[[], bool] = lambda: False
) -> Iterator[np.ndarray]:
    """As `frame_scores`, but all that is settled comes before the next block is asked for, unless it `has_backlog`."""
    left = 0

    def pieces() -> Iterator[np.ndarray]:
        nonlocal left
        for block in blocks:
            left = len(parts := _pieces(block))
            for part in parts:
                left -= 1
                yield part

    for chunk in chunks_of(classifier, mix_down_blocks(pieces()), sample_rate, lambda: not (left or has_backlog())):
        yield from _score(classifier, [chunk], chunk.size)


def chunks_of(
    classifier: Classifier, mono: Iterable[np.ndarray], sample_rate: float, caught_up: Callable[[], bool] | None = None
) -> Iterator[Chunk]:
    require_format(sample_rate)
    return cut(centred_blocks(mono, sample_rate, classifier.sample_rate), Grid.of(classifier.recipe), caught_up)


def score_chunks(classifier: Classifier, chunks: Iterable[tuple[Tag, Chunk]]) -> Iterator[tuple[Tag, np.ndarray]]:
    """Each chunk's scores beside its tag, in their order. The next chunks are read while these are scored."""
    long = Grid.of(classifier.recipe).long * classifier.recipe.hop

    def score(group: list[tuple[Tag, Chunk]]) -> list[tuple[Tag, np.ndarray]]:
        scores = _score(classifier, [chunk for _, chunk in group], long)
        return list(zip((tag for tag, _ in group), scores, strict=True))

    groups = _groups(chunks, long * classifier.devices.count)
    return itertools.chain.from_iterable(classifier.devices.overlap(score, groups))


def _pieces(block: Any) -> list[np.ndarray]:
    block = np.asarray(block)
    return np.array_split(block, len(block) // PIECE) if block.ndim and len(block) >= 2 * PIECE else [block]


def _groups(chunks: Iterable[tuple[Tag, Chunk]], samples: int) -> Iterator[list[tuple[Tag, Chunk]]]:
    """Runs of chunks, each of which ends once those of one size have no room for another in so many samples."""
    group, filled = [], collections.Counter[int]()
    for tag, chunk in chunks:
        group.append((tag, chunk))
        filled[chunk.size] += chunk.size
        if filled[chunk.size] + chunk.size > samples or len(group) == MOST_CHUNKS:
            yield group
            group, filled = [], collections.Counter()
    if group:
        yield group


def _score(classifier: Classifier, chunks: list[Chunk], samples: int) -> list[np.ndarray]:
    """In batches of so many samples for each device. A chunk's own size sets its batch's shape, and so its rounding."""
    scores = [np.zeros((0, 2, len(classifier.labels)), np.float32)] * len(chunks)
    for size in {chunk.size for chunk in chunks if len(chunk.samples)}:
        alike = [index for index, chunk in enumerate(chunks) if chunk.size == size and len(chunk.samples)]
        rows = samples // size * classifier.devices.count
        for start in range(0, len(alike), rows):
            batch = Batch(alike[start : start + rows], rows, size)
            frames = frames_in_place(classifier, *pad_clips([chunk.samples for chunk in chunks], batch))
            for index, row in zip(batch.indices, frames, strict=False):
                scores[index] = row[chunks[index].kept]
    return scores
