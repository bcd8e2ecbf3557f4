"""From samples to the robust recipe's outputs, by running its network over windows."""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.errors import InputError
from tfjax.recipes.base import Outputs
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.front_end import band_powers, network_input
from tfjax.runtime.devices import Tree
from tfjax.signal.arrays import divide, root
from tfjax.signal.framing import frame_count, inside
from tfjax.signal.levels import unit_power

FRAMES_AT_ONCE = 2048  # So that the network's working values stay in the cache.


class Spans(NamedTuple):
    """Stretches of a batch's frames. One of length 0 only fills the array."""

    row: Array
    start: Array
    length: Array


class Heard(NamedTuple):
    """What the network makes of each window."""

    logits: Array
    activity: Array
    embedding: Array
    loudness: Array


def score(settings: RobustSettings, classes: int, variables: Tree, audio: Array, lengths: Array) -> Outputs:
    """Labels each clip whole. For its frames, finds the sounds in it and labels each as if it were cut out."""
    powers = band_powers(settings.front_end, unit_power(audio, lengths), lengths)
    (batch, frames, _), counts = powers.shape, frame_count(lengths, settings.hop)
    network = functools.partial(_hear_windows, settings, classes, variables, powers)

    size = min(settings.label_frames, frames + -frames % settings.frame_multiple)
    clips = Spans(jnp.arange(batch), jnp.zeros_like(counts), counts)
    logits, embedding = _label(network, clips, size, batch * _window_count(frames, size))

    active = _activity(settings, network, frames, counts) > settings.segmentation.active
    sounds, owners, most_frames = _sounds(settings, active & inside(frames, counts), counts)
    size = settings.label_frames
    sound_logits, _ = _label(network, sounds, size, len(sounds.row) + 2 * most_frames // size)
    scores = jax.nn.softmax(sound_logits.at[:, -1].add(math.log(settings.segmentation.background_odds)))[:, :-1]
    # A clip is known to hold an event, so its probabilities leave the background class out.
    return Outputs(
        probabilities=jax.nn.softmax(logits[:, :-1]),
        none=jax.nn.softmax(logits)[:, -1],
        frames=jnp.where(owners[..., None] >= 0, scores[owners], 0),
        embedding=embedding,
    )


def _hear_windows(
    settings: RobustSettings, classes: int, variables: Tree, powers: Array, windows: Spans, size: int
) -> Heard:
    """Runs the network on windows of up to `size` frames, a group at a time, and skips the groups that are empty."""
    count, group = len(windows.row), min(len(windows.row), max(FRAMES_AT_ONCE // size, 1))

    def hear(some: Spans) -> Heard:
        rows = jnp.minimum(some.start[:, None] + jnp.arange(size), powers.shape[1] - 1)
        return _hear(settings, classes, variables, powers[some.row[:, None], rows], inside(size, some.length))

    def hear_or_skip(some: Spans) -> Heard:
        nothing = jax.tree.map(jnp.zeros_like, jax.eval_shape(hear, some))
        return lax.cond(some.length.any(), hear, lambda _: nothing, some)

    groups = jax.tree.map(lambda x: jnp.pad(x, (0, -count % group)).reshape(-1, group), windows)
    return jax.tree.map(lambda x: jnp.concatenate(x)[:count], lax.map(hear_or_skip, groups))


@functools.partial(jax.jit, static_argnums=(0, 1))
def _hear(settings: RobustSettings, classes: int, variables: Tree, powers: Array, mask: Array) -> Heard:
    inputs = network_input(powers, mask, settings.front_end)
    logits, activity, embedding = settings.network(classes).apply(variables, inputs, mask)  # type: ignore[misc]
    loudness = root(divide((powers.mean(-1) * mask).sum(-1), mask.sum(-1).astype(powers.dtype)))
    return Heard(logits * settings.sharpness, jax.nn.sigmoid(activity), embedding, loudness)


def _window_count(frames: Tree, size: int) -> Tree:
    """How many windows cover so many frames, if they overlap by half or more."""
    return (frames > 0) - (frames > size) * (2 * (size - frames) // size)


def _label(network: functools.partial[Heard], spans: Spans, size: int, most_windows: int) -> tuple[Array, Array]:
    """Each span's logits and embedding: a mean over windows, by loudness and by the chance that one holds an event."""
    counts = _window_count(spans.length, size)
    owner = jnp.repeat(jnp.arange(len(counts)), counts, total_repeat_length=most_windows)
    number = jnp.arange(most_windows) - (counts.cumsum() - counts)[owner]
    slack, wanted = jnp.maximum(spans.length - size, 0)[owner], number < counts[owner]
    step, remainder = jnp.divmod(slack, steps := jnp.maximum(counts[owner] - 1, 1))
    starts = spans.start[owner] + wanted * (number * step + number * remainder // steps)
    heard = network(Spans(spans.row[owner], starts, wanted * jnp.minimum(spans.length[owner], size)), size)

    weights = wanted * (heard.loudness * jax.nn.softmax(heard.logits)[:, :-1].sum(1) + 1e-30)
    total = functools.partial(jax.ops.segment_sum, segment_ids=owner, num_segments=len(counts))
    shares = divide(weights, total(weights)[owner])[:, None]
    return total(shares * heard.logits), total(shares * heard.embedding)


def _activity(settings: RobustSettings, network: functools.partial[Heard], frames: int, counts: Array) -> Array:
    """The chance that an event sounds in each frame: a cross-fade between the two windows that hold it."""
    if settings.window_frames is None:
        raise InputError("window_frames is not set; training sets it")
    half = settings.window_frames // 2
    rows, starts = jnp.meshgrid(jnp.arange(len(counts)), jnp.arange(0, frames, half), indexing="ij")
    windows = Spans(rows.ravel(), starts.ravel(), jnp.clip(counts[:, None] - starts, 0, 2 * half).ravel())
    halves = network(windows, 2 * half).activity.reshape(len(counts), -1, 2, half)
    fading_in, fading_out = halves[:, :, 0], jnp.concatenate([halves[:, :1, 0], halves[:, :-1, 1]], axis=1)
    fade = (np.arange(half, dtype=np.float32) + 0.5) / half
    return (fading_in * fade + fading_out * (1 - fade)).reshape(len(counts), -1)[:, :frames]


def _sounds(settings: RobustSettings, active: Array, counts: Array) -> tuple[Spans, Array, int]:
    """The sounds with their margins, each frame's sound or -1, and the most frames that the sounds can hold."""
    rules, (batch, frames) = settings.segmentation, active.shape
    pause, margin, longest = (
        max(round(seconds * settings.sample_rate / settings.hop), 1)
        for seconds in (rules.longest_pause, rules.margin, rules.longest_sound)
    )
    index, far = jnp.arange(frames), frames + pause
    previous = lax.cummax(jnp.where(active, index, -far), axis=1)
    following = lax.cummin(jnp.where(active, index, far), axis=1, reverse=True)
    sounding = following - previous <= pause
    age = index - 1 - lax.cummax(jnp.where(sounding, -1, index), axis=1)
    first = sounding & (age % longest == 0)
    owners = jnp.where(sounding, first.cumsum().reshape(active.shape) - 1, -1)

    most = batch * (frames // pause + frames // longest + 1)
    rows, starts = jnp.nonzero(first, size=most)
    sizes = jax.ops.segment_sum(sounding.ravel().astype(jnp.int32), owners.ravel(), most)
    starts, ends = jnp.maximum(starts - margin, 0), jnp.minimum(starts + sizes + margin, counts[rows])
    return Spans(rows, starts, (ends - starts) * (sizes > 0)), owners, batch * frames + 2 * margin * most
