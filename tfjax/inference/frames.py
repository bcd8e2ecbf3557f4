"""The frames of a chunk of a recording, with its windows where the recording has them.

`Classifier.apply` trims and centres a clip, which would move a chunk's windows and make them depend on its length.
A recording is centred as it is read, so its chunks go to the recipe as they are.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.errors import InputError
from tfjax.inference.chunking import FRAME_REACH
from tfjax.inference.classifier import Classifier
from tfjax.recipes.base import Recipe, Weights


def frames_in_place(classifier: Classifier, audio: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The `(batch, frames, 2, labels)` scores and onsets of rows of whole frames. Digital silence scores zero."""
    model = (classifier.recipe, len(classifier.labels))
    return classifier.devices.map_rows(_of_chunks, model, audio, lengths, shared=classifier._shared)


def _of_chunks(model: tuple[Recipe, int], weights: Weights, audio: Array, lengths: Array) -> Array:
    recipe, classes = model
    outputs = recipe.apply(weights, audio, jnp.maximum(lengths, 1), classes)
    if outputs.frames is None:
        raise InputError(f"this {recipe.name} model gives no frames")
    frames = jnp.stack([outputs.frames, 0 * outputs.frames if outputs.onsets is None else outputs.onsets], 2)
    reach = max(round(FRAME_REACH * recipe.sample_rate / recipe.hop), 1)
    sounding = audio.reshape(len(audio), -1, recipe.hop).any(2)
    near = lax.reduce_window(sounding, False, lax.bitwise_or, (1, 2 * reach), (1, 1), ((0, 0), (reach, reach)))
    return jnp.where(near[..., None, None], frames, 0)
