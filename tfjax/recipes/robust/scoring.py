"""From samples to the robust recipe's outputs."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.recipes.base import Outputs
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.front_end import band_powers
from tfjax.recipes.robust.sounds import label_sounds
from tfjax.recipes.robust.windows import Network, Spans, hear_windows, label_spans, window_count
from tfjax.runtime.devices import Tree
from tfjax.signal.framing import frame_count
from tfjax.signal.levels import unit_power


def score(settings: RobustSettings, classes: int, variables: Tree, audio: Array, lengths: Array) -> Outputs:
    """Labels each clip whole, and marks its frames if the settings have a window for that."""
    powers = band_powers(settings.front_end, unit_power(audio, lengths), lengths)
    (batch, frames, _), counts = powers.shape, frame_count(lengths, settings.hop)
    network = functools.partial(hear_windows, settings, classes, variables, powers)

    size = min(settings.label_frames, frames + -frames % settings.frame_multiple)
    clips = Spans(jnp.arange(batch), jnp.zeros_like(counts), counts)
    logits, embedding = label_spans(network, clips, size, batch * window_count(frames, size))
    # The probabilities are those of a clip that is known to hold an event.
    outputs = Outputs(jax.nn.softmax(logits[:, :-1]), jax.nn.softmax(logits)[:, -1], embedding=embedding)
    if settings.window_frames is None:
        return outputs

    marks = _marks(settings, network, settings.window_frames // 2, frames, counts)
    if rules := settings.segmentation:
        step = settings.hop / settings.sample_rate
        return outputs._replace(frames=label_sounds(network, rules, step, settings.label_frames, marks[..., 0], counts))
    return outputs._replace(frames=marks[..., :classes], onsets=marks[..., classes:])


def _marks(settings: RobustSettings, network: Network, half: int, frames: int, counts: Array) -> Array:
    """Each frame's marks: a cross-fade between the two half-overlapping windows that hold it.

    A short fade keeps to the middle of each window, and so shortens the look-ahead.
    """
    rows, starts = jnp.meshgrid(jnp.arange(len(counts)), jnp.arange(0, frames, half), indexing="ij")
    windows = Spans(rows.ravel(), starts.ravel(), jnp.clip(counts[:, None] - starts, 0, 2 * half).ravel())
    halves = network(windows, 2 * half).marks.reshape(*rows.shape, 2, half, -1)
    fading_in, fading_out = halves[:, :, 0], jnp.concatenate([halves[:, :1, 0], halves[:, :-1, 1]], axis=1)
    fade = np.clip(0.5 + ((np.arange(half, dtype=np.float32) + 0.5) / half - 0.5) / settings.fade_share, 0, 1)[:, None]
    return (fading_in * fade + fading_out * (1 - fade)).reshape(len(counts), -1, halves.shape[-1])[:, :frames]
