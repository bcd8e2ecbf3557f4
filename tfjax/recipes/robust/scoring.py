"""From samples to the robust recipe's outputs."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.recipes.base import Outputs, Weights
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.front_end import band_powers
from tfjax.recipes.robust.sounds import label_sounds
from tfjax.recipes.robust.windows import Network, Spans, hear_windows, label_spans, window_count
from tfjax.signal.arrays import is_open
from tfjax.signal.framing import frame_count
from tfjax.signal.levels import mean_square


def score(settings: RobustSettings, classes: int, weights: Weights, audio: Array, lengths: Array) -> Outputs:
    """Labels each clip whole, and marks its frames if the settings have a window for that."""
    # A power of two brings each clip near unit power, and rounds nothing: a chunk's length then changes no score.
    power = mean_square(audio, lengths)[:, None]
    audio = audio * 2.0 ** -jnp.floor((jnp.log2(jnp.where(power > 0, power, 1)) + 1) / 2)
    powers = band_powers(settings.front_end, audio, lengths)
    frames, counts = powers.shape[1], frame_count(lengths, settings.hop)
    network = functools.partial(hear_windows, settings, classes, weights, audio, powers)

    logits, embedding = _label(settings, network, frames, counts)
    # The probabilities are those of a clip that is known to hold an event.
    outputs = Outputs(jax.nn.softmax(logits[:, :-1]), jax.nn.softmax(logits)[:, -1], embedding=embedding)
    if settings.window_frames is None:
        return outputs

    marks = _marks(settings, network, settings.window_frames, frames, counts)
    if rules := settings.segmentation:
        assert settings.label_frames
        step = settings.hop / settings.sample_rate
        return outputs._replace(frames=label_sounds(network, rules, step, settings.label_frames, marks[..., 0], counts))
    return outputs._replace(frames=marks[..., :classes], onsets=marks[..., classes:])


def _label(settings: RobustSettings, network: Network, frames: int, counts: Array) -> tuple[Array, Array]:
    """Each clip's logits and embedding. A short one is heard at several places against the network's stride."""
    assert settings.label_frames
    size, shifts = settings.label_frames, np.arange(settings.label_shifts)
    if is_open(frames):
        most = 2 * frames // size + 1
    else:
        longest = frames + len(shifts) - 1
        size = min(size, longest + -longest % settings.frame_multiple)
        most = window_count(frames, size)
    used = (shifts == 0) | (counts[:, None] + shifts <= size)
    rows, starts = jnp.meshgrid(jnp.arange(counts.size), -shifts, indexing="ij")
    clips = Spans(rows.ravel(), starts.ravel(), (used * (counts[:, None] + shifts)).ravel())
    heard = label_spans(network, clips, size, counts.size * (most + len(shifts) - 1))
    logits, embedding = (x.reshape(*used.shape, -1).sum(1) / used.sum(1, keepdims=True) for x in heard)
    return logits, embedding


def _marks(settings: RobustSettings, network: Network, size: int, frames: int, counts: Array) -> Array:
    """Each frame's marks. Where two windows hold it, they are a cross-fade between the two.

    A short fade keeps to the middle of each window, and so shortens the look-ahead.
    """
    step, overlap = settings.window_step, size - settings.window_step
    rows, starts = jnp.meshgrid(jnp.arange(len(counts)), jnp.arange(0, frames, step), indexing="ij")
    windows = Spans(rows.ravel(), starts.ravel(), jnp.clip(counts[:, None] - starts, 0, size).ravel())
    marks = network(windows, size).marks.reshape(*rows.shape, size, -1)
    fading_out = jnp.concatenate([marks[:, :1, :overlap], marks[:, :-1, step:]], axis=1)
    place = (np.arange(overlap, dtype=np.float32)[:, None] + 0.5) / overlap
    fade = np.clip(0.5 + (place - 0.5) / settings.fade_share, 0, 1)
    marks = jnp.concatenate([marks[:, :, :overlap] * fade + fading_out * (1 - fade), marks[:, :, overlap:step]], axis=2)
    return marks.reshape(len(counts), -1, marks.shape[-1])[:, :frames]
