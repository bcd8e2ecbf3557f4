"""A recording of any length as a stream of frame scores.

Every stage cuts its input at fixed places of its own, so nothing depends on the blocks that the caller gives.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfjax.audio.limits import require_format
from tfjax.audio.samples import centred_blocks, mix_down_blocks
from tfjax.inference.classifier import Classifier
from tfjax.runtime.batching import Batch, overlapping, pad_clips
from tfjax.signal.framing import frame_count


def frame_scores(classifier: Classifier, blocks: Iterable[Any], sample_rate: float) -> Iterator[np.ndarray]:
    """The `(frames, 2, labels)` scores and onsets of one chunk after another. Each device takes a chunk."""
    recipe, rows = classifier.recipe, classifier.devices.count
    assert recipe.decoding
    step, context = (
        max(round(seconds * recipe.sample_rate / recipe.hop), 1)
        for seconds in (recipe.decoding.chunk_seconds, recipe.decoding.context_seconds)
    )
    size = (step + 2 * context) * recipe.hop
    require_format(sample_rate)
    seconds = overlapping(mix_down_blocks(blocks), int(sample_rate))
    chunks = overlapping(
        centred_blocks(seconds, sample_rate, recipe.sample_rate), step * recipe.hop, 2 * context * recipe.hop
    )

    def score(group: list[np.ndarray]) -> list[tuple[int, np.ndarray]]:
        scores = classifier.frames(*pad_clips(group, Batch(list(range(len(group))), rows, size)))
        return list(zip(map(len, group), scores, strict=False))

    first, groups = 0, iter(lambda: list(itertools.islice(chunks, rows)), [])
    for length, frames in itertools.chain.from_iterable(classifier.devices.overlap(score, groups)):
        yield frames[first : step + context if length == size else frame_count(length, recipe.hop)]
        first = context
