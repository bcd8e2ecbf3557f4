"""Runs a transform over tiles that fit the cache, so that memory and compile time ignore the clip's length."""

import dataclasses
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Inexact

from tfjax.signal.arrays import is_open
from tfjax.signal.framing import Audio, Count, Lengths, frame_count, inside, pad_samples, zero_padding
from tfjax.signal.heap import keep_a_spare_heap
from tfjax.signal.sharding import possible_shards

CPU_TILE = 2**22  # Working values in one tile.
ACCELERATOR_TILE = 2**26
RAGGED_SAMPLES = 4200  # Of each clip in a tile, where there are clips enough to fill it.
OPEN_TILE = 2**20  # Where the length is open. A short clip is padded to one such tile.


@dataclasses.dataclass(frozen=True)
class Kernel:
    """A transform, as a function of one tile.

    `apply(tile, count)` maps `(rows, samples)` to `(rows, count, bins)`. The tile starts `before` samples
    ahead of the first frame's centre and ends `after` samples past the last one's.
    `width` is roughly how many working values one frame needs, so a larger one makes the tiles smaller.
    """

    apply: Callable[[Array, int], Array]
    hop: int
    before: int
    after: int
    width: int
    per_sample: bool = False  # One output for each sample, in place of the frame rule.

    def frames(self, samples: Count) -> Count:
        return samples if self.per_sample else frame_count(samples, self.hop)

    def then(self, function: Callable[[Array], Array]) -> "Kernel":
        """Adds a step that treats each frame alone, so that its input is never whole in memory."""
        return dataclasses.replace(self, apply=lambda tile, count: function(self.apply(tile, count)))

    def grouped(self, size: int) -> "Kernel":
        """Lays each `size` frames side by side, as one frame centred among them."""

        def apply(tile: Array, count: int) -> Array:
            return self.apply(tile, count * size).reshape(len(tile), count, -1)

        before, after = self.before + size // 2 * self.hop, self.after + (size - 1) // 2 * self.hop
        return Kernel(apply, size * self.hop, before, after, size * self.width)


def run_kernel(kernel: Kernel, audio: Audio, lengths: Lengths) -> Inexact[Array, "*batch frames bins"]:
    """Applies `kernel` to every clip. Samples and frames past a clip's length are zero."""
    *batch, samples = audio.shape
    frames = kernel.frames(samples)
    if 0 in batch:
        one = jax.eval_shape(lambda clip: run_kernel(kernel, clip, None), jnp.zeros(samples, audio.dtype))
        return jnp.zeros((*batch, *one.shape), one.dtype)
    audio = audio.reshape(math.prod(batch), samples)
    ends = jnp.full(len(audio), samples) if lengths is None else lengths.reshape(-1)
    ends = jnp.minimum(ends, samples)
    if is_open(samples):
        return _run_open(kernel, audio, ends).reshape(*batch, frames, -1)
    keep_a_spare_heap()
    traced = jax.jit(kernel.apply, static_argnums=1)  # Traced once where both platforms take one tile.
    image = lax.platform_dependent(
        audio,
        ends,
        cpu=lambda *args: _run_tiles(kernel, traced, frames, lengths is not None, CPU_TILE, *args),
        default=lambda *args: _run_tiles(kernel, traced, frames, lengths is not None, ACCELERATOR_TILE, *args),
    )
    return image.reshape(*batch, *image.shape[2:])


def _run_tiles(
    kernel: Kernel,
    apply: Callable[[Array, int], Array],
    frames: int,
    ragged: bool,
    budget: int,
    audio: Array,
    ends: Array,
) -> Array:
    # Each group of clips gives its share of every tile, so that no tile needs a clip from another device.
    groups = math.gcd(len(audio), possible_shards())
    clips, samples = len(audio) // groups, audio.shape[1]
    audio, ends = audio.reshape(groups, clips, samples), ends.reshape(groups, clips, 1)
    reach = kernel.before + kernel.after
    skips = ragged and groups == 1 and budget == CPU_TILE  # Tiles that hold only padding.
    longest = max(RAGGED_SAMPLES // kernel.hop, budget // (kernel.width * clips)) if skips else frames
    count, columns = _even_parts(max(frames, 1), max(min(budget // kernel.width, longest), reach // kernel.hop))
    rows, layers = _even_parts(clips, budget // (count * kernel.width + reach))
    size = reach + (count - 1) * kernel.hop
    taken = min(size, samples)

    def within(row: Array | int, first: Array | int, end: Array) -> Array:
        piece = lax.dynamic_slice(audio, (0, row, first), (groups, rows, taken))
        return jnp.where(first + jnp.arange(taken) < end, piece, 0)

    def at_an_end(row: Array | int, start: Array | int, end: Array) -> Array:
        first = jnp.clip(start, 0, samples - taken) if columns > 1 else 0
        after = size if columns > 1 else max(size - kernel.before - taken, 0)
        piece = pad_samples(within(row, first, end), kernel.before, after)
        return lax.dynamic_slice_in_dim(piece, start - first + kernel.before, size, axis=2)

    @jax.checkpoint
    def tile(row: Array | int, frame: Array | int) -> Array:
        start, end = frame * kernel.hop - kernel.before, lax.dynamic_slice_in_dim(ends, row, rows, axis=1)
        if columns > 2 and taken == size:  # Only the tiles at the ends need padding.
            piece = lax.cond((start >= 0) & (start + size <= samples), within, at_an_end, row, start, end)
        else:
            piece = at_an_end(row, start, end)
        image = apply(piece.reshape(groups * rows, size), count).reshape(groups, rows, count, -1)
        return jnp.where((frame + jnp.arange(count) < kernel.frames(end))[..., None], image, 0) if ragged else image

    if layers * columns == 1:
        return tile(0, 0)[:, :, :frames]

    def zeros(*shape: int) -> Array:
        return jnp.zeros_like(audio, one.dtype, (groups, *shape, one.shape[-1]))

    def write(index: Array, image: Array) -> Array:
        # The last tile on each axis overlaps its neighbour, so that all have one shape.
        row = jnp.minimum(index // columns * rows, clips - rows)
        frame = jnp.minimum(index % columns * count, frames - count) if columns > 1 else 0
        if skips and columns > 1:
            needed = frame < kernel.frames(lax.dynamic_slice_in_dim(ends, row, rows, axis=1).max())
            part = lax.cond(needed, tile, lambda *_: zeros(rows, count), row, frame)
        else:
            part = tile(row, frame)
        return lax.dynamic_update_slice(image, part, (0, row, frame, 0))

    one = jax.eval_shape(tile, 0, 0)
    return lax.fori_loop(0, layers * columns, write, zeros(clips, frames))


def _run_open(kernel: Kernel, audio: Array, ends: Array) -> Array:
    """As `_run_tiles`, for a length that is not known: the tiles have a fixed size, and the clips are padded to fit."""
    reach, frames = kernel.before + kernel.after, kernel.frames(audio.shape[1])
    count = max(OPEN_TILE // kernel.width, reach // kernel.hop, 1)
    size = reach + (count - 1) * kernel.hop
    audio = jnp.pad(zero_padding(audio, ends), [(0, 0), (kernel.before, size)])
    tiles = lax.map(
        lambda frame: kernel.apply(lax.dynamic_slice_in_dim(audio, frame * kernel.hop, size, axis=1), count),
        count * jnp.arange((frames - 1) // count + 1),
    )
    image = lax.slice_in_dim(jnp.concatenate(tiles.swapaxes(1, 2)), 0, frames).swapaxes(0, 1)
    return jnp.where(inside(frames, kernel.frames(ends))[..., None], image, 0)


def _even_parts(total: int, limit: int) -> tuple[int, int]:
    """The size and the number of the fewest equal parts, of at most `limit`, that cover `total`."""
    parts = -(-total // max(limit, 1))
    return -(-total // parts), parts
