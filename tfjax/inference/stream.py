"""A recording of any length as a stream of frame scores.

Every stage cuts its input at fixed places of its own, so nothing depends on the blocks that the caller gives.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfjax.audio.limits import require_format
from tfjax.audio.samples import mix_down_blocks, resample_blocks
from tfjax.inference.classifier import Classifier
from tfjax.runtime.batching import Batch, pad_clips
from tfjax.signal.framing import frame_count


def frame_scores(classifier: Classifier, blocks: Iterable[Any], sample_rate: float) -> Iterator[np.ndarray]:
    """The `(frames, labels)` scores of one chunk after another. Each device takes a chunk."""
    recipe, rows = classifier.recipe, classifier.devices.count
    step, context = (
        max(round(seconds * recipe.sample_rate / recipe.hop), 1)
        for seconds in (recipe.decoding.chunk_seconds, recipe.decoding.context_seconds)
    )
    size = (step + 2 * context) * recipe.hop
    chunks = overlapping(_at_rate(blocks, sample_rate, recipe.sample_rate), step * recipe.hop, 2 * context * recipe.hop)
    first = 0
    while group := list(itertools.islice(chunks, rows)):
        scores = classifier.frames(*pad_clips(group, Batch(list(range(len(group))), rows, size)))
        for chunk, frames in zip(group, scores, strict=False):
            yield frames[first : step + context if len(chunk) == size else frame_count(len(chunk), recipe.hop)]
            first = context


def overlapping(blocks: Iterable[np.ndarray], step: int, overlap: int = 0) -> Iterator[np.ndarray]:
    """Pieces of `step + overlap` rows, each `step` after the last, and then whatever is left."""
    held: list[np.ndarray] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= step + overlap:
            rows = np.concatenate(held) if len(held) > 1 else block
            for start in range(0, count - overlap - step + 1, step):
                yield rows[start : start + step + overlap]
            held, count = [rows[start + step :].copy()], count - start - step
    if count:
        yield np.concatenate(held)


def _at_rate(blocks: Iterable[Any], sample_rate: float, target: int) -> Iterator[np.ndarray]:
    """Mono at the target rate. The first second's offset goes first, since the resampler would ring on that step."""
    require_format(sample_rate)
    seconds = overlapping(mix_down_blocks(blocks), int(sample_rate))
    if (first := next(seconds, None)) is not None:
        offset = np.float32(first.mean(dtype=np.float64))
        yield from resample_blocks((x - offset for x in itertools.chain([first], seconds)), sample_rate, target)
