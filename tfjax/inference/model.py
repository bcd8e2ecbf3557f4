"""The one pure function from samples to scores."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import NamedSharding

from tfjax.errors import InputError
from tfjax.recipes.base import Outputs, Recipe, Weights, decoding_of
from tfjax.runtime.batching import SHORTEST_BUCKET
from tfjax.runtime.keeping import Entry, is_keeping, shapes_of
from tfjax.signal.calling import checked_lengths, require_floating
from tfjax.signal.framing import frame_count, zero_padded_frames
from tfjax.signal.sharding import automatic_shards, batch_sharding, map_over_groups, on_each_shard
from tfjax.signal.trimming import shift, trim_and_centre
from tfjax.text import printable


def apply_model(recipe: Recipe, classes: int, weights: Weights, audio: Any, lengths: Any) -> Outputs:
    """`Classifier.apply`, with the parts that are static apart from the rest."""
    audio = audio if hasattr(audio, "shape") else jnp.asarray(audio)
    require_floating("audio", audio)
    if audio.ndim == 0 or audio.size == 0 or (audio.ndim > 1 and audio.shape[-1] <= 8 and audio.shape[-2] > 64):
        raise InputError(f"audio has shape {audio.shape}; the axis order must be (batch, samples), in mono")
    if lengths is None:
        lengths = jnp.full(audio.shape[:-1], audio.shape[-1])
    lengths = checked_lengths(lengths, audio.shape, 1)
    if sharding := batch_sharding(audio, 1):
        return _apply_sharded(recipe, classes, sharding, {"weights": weights, "audio": audio, "lengths": lengths})
    apply = functools.partial(_apply, recipe, classes, weights)
    if audio.ndim > 1 and automatic_shards(audio) > 1:
        return map_over_groups(apply, audio, lengths)
    return apply(audio, lengths)


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _apply_sharded(recipe: Recipe, classes: int, sharding: NamedSharding, arrays: dict[str, Any]) -> Outputs:
    return on_each_shard(functools.partial(_apply, recipe, classes), arrays, {"audio": 1, "lengths": 0}, sharding)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _apply(recipe: Recipe, classes: int, weights: Weights, audio: Array, lengths: Array) -> Outputs:
    *batch, samples = audio.shape
    clips, counts, starts = trim_and_centre(
        audio.astype(jnp.float32).reshape(-1, samples), jnp.clip(lengths.reshape(-1), 0, samples)
    )
    outputs = recipe.apply(weights, clips, counts, classes)

    def on_callers_axis(frames: Array) -> Array:
        frames = zero_padded_frames(frames, frame_count(counts, recipe.hop))
        frames = shift(frames, (starts + recipe.hop // 2) // recipe.hop, later=True)
        return zero_padded_frames(frames, frame_count(lengths.reshape(-1), recipe.hop))

    outputs = outputs._replace(**jax.tree.map(on_callers_axis, {"frames": outputs.frames, "onsets": outputs.onsets}))
    return jax.tree.map(lambda x: x.reshape((*batch, *x.shape[1:])), outputs)


def require_fit(recipe: Recipe, classes: int, weights: Weights) -> None:
    """Refuses a model whose parts do not fit together, by tracing it on one clip. A command keeps a pass."""
    entry = Entry.of(require_fit, recipe, classes, shapes_of(weights)) if is_keeping() else None
    if entry and entry.read():
        return
    audio, lengths = jax.ShapeDtypeStruct((1, SHORTEST_BUCKET), jnp.float32), jax.ShapeDtypeStruct((1,), jnp.int32)
    try:
        outputs = _apply.eval_shape(recipe._for_clips(), classes, weights, audio, lengths)
    except Exception as error:  # Each recipe, and each library under it, has its own way to meet a wrong shape.
        cause = printable(str(error).partition("\n")[0])
        raise InputError(f"its settings and its {classes} labels do not fit its weights: {cause}") from error
    if outputs.probabilities.shape != (1, classes):
        raise InputError(f"it has {classes} labels, and its weights give {outputs.probabilities.shape[-1]} outputs")
    if (decoding := decoding_of(recipe)) and len(decoding.rules) not in (1, classes):
        raise InputError(f"it has {classes} labels, and its decoding has rules for {len(decoding.rules)}")
    if entry and (origins := entry.prepare()):
        entry.write(origins, True)
