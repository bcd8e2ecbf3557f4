"""Cuts a recording into the overlapping chunks that a model scores.

Where the model hears in windows, every chunk starts with one, and gives only the frames whose windows it holds whole.
A frame's scores are then the same from a chunk of half a minute as from one of two seconds.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfjax.recipes.base import Recipe
from tfjax.signal.framing import frame_count

FRAME_REACH = 0.064  # Seconds on each side of a frame whose samples its transform may use.
LIVE_SECONDS = 1.0  # What a chunk of live input has room for, beside its context.
LONG_SHARE = 4  # A backlog that fills this part of a long chunk is scored as one.


class Chunk(NamedTuple):
    """Samples to score in a row of `size`, and which of their frames count."""

    samples: np.ndarray
    size: int
    kept: slice


class Grid(NamedTuple):
    """Where a model's chunks may be cut. All but `hop` count frames."""

    hop: int
    step: int  # Chunks start at its multiples.
    before: int  # The frames at a chunk's start that the cut may change.
    after: int  # What must follow a multiple of `tick` for the frames up to `margin` past that multiple to be final.
    margin: int
    tick: int
    least: int  # Fewer new frames are not worth a chunk.
    short: int  # The length of a chunk of live input.
    long: int

    @classmethod
    def of(cls, recipe: Recipe) -> "Grid":
        assert recipe.decoding
        seconds = (recipe.decoding.chunk_seconds, recipe.decoding.context_seconds, LIVE_SECONDS, FRAME_REACH)
        chunk, context, live, reach = (max(round(s * recipe.sample_rate / recipe.hop), 1) for s in seconds)
        if not recipe.windowing:  # Live input is scored again and again from the start of a file's chunk.
            return cls(recipe.hop, chunk, context, context, 0, 1, live, *[chunk + 2 * context] * 2)
        size, step, margin = recipe.windowing
        before, after = (math.ceil(reach / step) - 1) * step + size - margin, size - step + reach
        around = math.ceil((before - margin) / step) * step + after
        short, long = (around + max(round(frames / step), 1) * step for frames in (min(live, chunk), chunk))
        return cls(recipe.hop, step, before, after, margin, step, 1, short, long)

    def origin(self, frame: int) -> int:
        """The latest start of a chunk that is to give this frame."""
        return max((frame - self.before) // self.step * self.step, 0)

    def settled(self, frames: int) -> int:
        """How many of so many frames no later audio can change."""
        ticks = (frames - self.after) // self.tick
        return ticks * self.tick + self.margin if ticks > 0 else 0


def cut(blocks: Iterable[np.ndarray], grid: Grid, caught_up: Callable[[], bool] | None = None) -> Iterator[Chunk]:
    """The chunks of mono blocks at the model's rate. Together they give every frame once.

    For live input, `caught_up` says whether the next block may be long in coming. What is settled is then given first.
    """
    held: list[np.ndarray] = []
    count = origin = done = 0  # The samples held, the frame at which they start, and the frames given.

    def size_for(frames: int) -> int:
        return grid.short if caught_up and (frames - grid.short) * LONG_SHARE < grid.long else grid.long

    def advance(size: int) -> Chunk:
        nonlocal held, count, origin, done
        samples = _first(held, size * grid.hop)
        stop = grid.settled(origin + len(samples) // grid.hop)
        chunk, start = Chunk(samples, size * grid.hop, slice(done - origin, stop - origin)), grid.origin(stop)
        passed = (start - origin) * grid.hop
        held, count, origin, done = _after(held, passed), count - passed, start, stop
        return chunk

    for block in blocks:
        held.append(block)
        count += len(block)
        while count >= grid.long * grid.hop:
            yield advance(grid.long)
        while caught_up and grid.settled(origin + count // grid.hop) - done >= grid.least and caught_up():
            yield advance(size_for(count // grid.hop))
    while count > (size := size_for(count // grid.hop)) * grid.hop:
        yield advance(size)
    if count:
        yield Chunk(_first(held, count), size * grid.hop, slice(done - origin, frame_count(count, grid.hop)))


def _first(blocks: list[np.ndarray], count: int) -> np.ndarray:
    return np.concatenate(blocks)[:count]


def _after(blocks: list[np.ndarray], count: int) -> list[np.ndarray]:
    """The blocks without their first `count` samples."""
    for index, block in enumerate(blocks):
        if count < len(block):
            return [block[count:], *blocks[index + 1 :]]
        count -= len(block)
    return []
