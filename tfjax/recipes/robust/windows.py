"""Runs the robust recipe's network over windows of band powers."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from tfjax.recipes.base import Weights
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.encoding import blend, hear_encoded
from tfjax.recipes.robust.front_end import network_input
from tfjax.runtime.devices import Tree
from tfjax.signal.arrays import divide, is_open, root
from tfjax.signal.framing import inside

FRAMES_AT_ONCE = 2048  # So that the network's working values stay in the cache.


class Spans(NamedTuple):
    """Stretches of a batch's frames. One of length 0 only fills the array, and frames before 0 are masked."""

    row: Array
    start: Array
    length: Array


class Heard(NamedTuple):
    """What the network makes of each window."""

    logits: Array
    marks: Array
    embedding: Array
    loudness: Array


Network = Callable[[Spans, int], Heard]


def hear_windows(
    settings: RobustSettings, classes: int, weights: Weights, audio: Array, powers: Array, windows: Spans, size: int
) -> Heard:
    """Runs the network on windows of up to `size` frames, a group at a time, and skips the groups that are empty."""
    (count,) = windows.row.shape
    group = 1 if is_open(count) else min(count, max(FRAMES_AT_ONCE // size, 1))
    hops = None
    if settings.encoder:
        padding = powers.shape[1] * settings.hop - audio.shape[1]
        hops = jnp.pad(audio, [(0, 0), (0, padding)]).reshape(len(audio), -1, settings.hop)

    def hear(some: Spans) -> Heard:
        frames = some.start[:, None] + jnp.arange(size)
        rows, mask = jnp.clip(frames, 0, powers.shape[1] - 1), inside(size, some.length) & (frames >= 0)
        samples = None if hops is None else hops[some.row[:, None], rows]
        return _hear(settings, classes, weights, samples, powers[some.row[:, None], rows], mask)

    def hear_or_skip(some: Spans) -> Heard:
        nothing = jax.tree.map(jnp.zeros_like, jax.eval_shape(hear, some))
        return lax.cond(some.length.any(), hear, lambda _: nothing, some)

    groups = jax.tree.map(lambda x: jnp.pad(x, (0, -count % group)).reshape(-1, group), windows)
    return jax.tree.map(lambda x: jnp.concatenate(x)[:count], lax.map(hear_or_skip, groups))


@functools.partial(jax.jit, static_argnums=(0, 1))
def _hear(
    settings: RobustSettings, classes: int, weights: Weights, hops: Array | None, powers: Array, mask: Array
) -> Heard:
    inputs = network_input(powers, mask, settings.front_end)
    logits, marks, embedding = settings.network(classes).apply(weights["network"], inputs, mask)  # type: ignore[misc]
    if hops is not None:
        second = hear_encoded(settings, classes, weights["encoder"], weights["head"], hops, mask)
        logits, marks = blend(weights["shares"], (logits, marks), second[:2])
        embedding = jnp.concatenate([embedding, second[2]], axis=-1)
    loudness = root(divide((powers.mean(-1) * mask).sum(-1), mask.sum(-1).astype(powers.dtype)))
    return Heard(
        logits * settings.sharpness, jnp.repeat(jax.nn.sigmoid(marks), settings.stride, axis=1), embedding, loudness
    )


def window_count(frames: Tree, size: int) -> Tree:
    """How many windows cover so many frames, if they overlap by half or more."""
    return (frames > 0) - (frames > size) * (2 * (size - frames) // size)


def label_spans(network: Network, spans: Spans, size: int, most_windows: int) -> tuple[Array, Array]:
    """Each span's logits and embedding: a mean over windows, by loudness and by the chance that one holds an event."""
    counts = window_count(spans.length, size)
    owner = jnp.repeat(jnp.arange(counts.size), counts, total_repeat_length=most_windows)
    number = jnp.arange(most_windows) - (counts.cumsum() - counts)[owner]
    slack, wanted = jnp.maximum(spans.length - size, 0)[owner], number < counts[owner]
    step, remainder = jnp.divmod(slack, steps := jnp.maximum(counts[owner] - 1, 1))
    starts = spans.start[owner] + wanted * (number * step + number * remainder // steps)
    heard = network(Spans(spans.row[owner], starts, wanted * jnp.minimum(spans.length[owner], size)), size)

    weights = wanted * (heard.loudness * jax.nn.softmax(heard.logits)[:, :-1].sum(1) + 1e-30)
    total = functools.partial(jax.ops.segment_sum, segment_ids=owner, num_segments=counts.size)
    shares = divide(weights, total(weights)[owner])[:, None]
    return total(shares * heard.logits), total(shares * heard.embedding)
