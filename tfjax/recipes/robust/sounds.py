"""Frame scores for a network that marks only whether anything sounds, as those of format 1 do.

Its active frames are gathered into sounds, and each sound is labelled as if it were cut out.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array, lax

from tfjax.recipes.robust.config import Segmentation
from tfjax.recipes.robust.windows import Network, Spans, label_spans
from tfjax.signal.framing import inside


def label_sounds(
    network: Network, rules: Segmentation, step: float, size: int, activity: Array, counts: Array
) -> Array:
    """`(batch, frames, labels)` scores, for frames `step` seconds apart and windows of `size` frames."""
    batch, frames = activity.shape
    pause, margin, longest = (max(round(s / step), 1) for s in (rules.longest_pause, rules.margin, rules.longest_sound))
    active, index, far = (activity > rules.active) & inside(frames, counts), jnp.arange(frames), frames + pause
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
    sounds = Spans(rows, starts, (ends - starts) * (sizes > 0))
    logits, _ = label_spans(network, sounds, size, most + 2 * (batch * frames + 2 * margin * most) // size)
    scores = jax.nn.softmax(logits.at[:, -1].add(math.log(rules.background_odds)))[:, :-1]
    return jnp.where(sounding[..., None], scores[owners], 0)
