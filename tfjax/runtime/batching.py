"""Batches of a few fixed shapes, so that a corpus compiles a few programs."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

SHORTEST_BUCKET = 2**13
BATCH_SAMPLES = 2**19  # For each device.
WORTH_A_PROGRAM = 2**23  # Less padding than this costs less than tracing and compiling for one more bucket.


class Batch(NamedTuple):
    """The clips at `indices`, padded to `rows` by `length`."""

    indices: list[int]
    rows: int
    length: int


def bucket_length(samples: int) -> int:
    """The power of two that a clip is padded to.

    >>> bucket_length(7), bucket_length(16000), bucket_length(16385)
    (8192, 16384, 32768)
    """
    return max(SHORTEST_BUCKET, 1 << (samples - 1).bit_length())


def plan_batches(lengths: Sequence[int], devices: int = 1) -> list[Batch]:
    """Groups clips by bucket. All batches of one bucket have one shape, which `devices` divides.

    A lone clip gets one row for each device.
    """
    buckets = collections.defaultdict(list)
    for index, length in sorted(enumerate(lengths), key=lambda pair: pair[1]):  # Neighbours then end together.
        buckets[bucket_length(length)].append(index)
    for length, larger in itertools.pairwise(sorted(buckets)):
        if len(buckets[length]) * (larger - length) < WORTH_A_PROGRAM:
            buckets[larger] += buckets.pop(length)
    batches = []
    for length, indices in sorted(buckets.items()):
        rows = devices * (max(BATCH_SAMPLES // length, 1) if len(lengths) > 1 else 1)
        batches += [(n, Batch(indices[i : i + rows], rows, length)) for n, i in enumerate(range(0, len(indices), rows))]
    return [batch for _, batch in sorted(batches, key=lambda pair: pair[0])]  # Buckets in turn, to compile together.


def pad_clips(clips: Sequence[np.ndarray], batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The batch's audio and lengths. Rows past its clips are silent and have length 0."""
    audio, lengths = np.zeros((batch.rows, batch.length), np.float32), np.zeros(batch.rows, np.int32)
    for row, index in enumerate(batch.indices):
        lengths[row] = len(clips[index])
        audio[row, : lengths[row]] = clips[index]
    return audio, lengths


def bucketed(samples: np.ndarray) -> tuple[np.ndarray, int]:
    """One clip padded to its bucket, and its length."""
    return np.pad(samples, (0, bucket_length(len(samples)) - len(samples))), len(samples)


def in_groups(sizes: Sequence[int], most_items: int, most_size: int) -> Iterator[slice]:
    """Consecutive groups, each of which ends once it has reached either limit.

    >>> list(in_groups([5, 5, 1, 1, 1, 1], most_items=3, most_size=10))
    [slice(0, 2, None), slice(2, 5, None), slice(5, 6, None)]
    """
    start, total = 0, 0
    for end, size in enumerate(sizes, 1):
        total += size
        if end - start == most_items or total >= most_size or end == len(sizes):
            yield slice(start, end)
            start, total = end, 0
