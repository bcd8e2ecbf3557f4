"""The robust recipe's second branch: a pretrained encoder with a small head, and its fusion with the network."""

from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.encoders.base import Encoder
from tfjax.recipes.robust.config import RobustSettings
from tfjax.runtime.devices import Tree
from tfjax.signal.arrays import divide, matmul, root

if TYPE_CHECKING:
    from tfjax.models.layers import Training


def tokens_of(settings: RobustSettings, weights: Tree, hops: Array, mask: Array) -> tuple[Array, Array]:
    """The head's input and mask, for `(batch, frames, hop)` samples of which the masked frames count."""
    encoder, (batch, frames, hop) = settings.encoder, hops.shape
    assert isinstance(encoder, Encoder)
    audio, token_hop = (hops * mask[..., None]).reshape(batch, -1), encoder.token_hop(settings.sample_rate)
    audio = divide(audio, root(divide((audio**2).sum(1), hop * mask.sum(1).astype(audio.dtype)))[:, None])
    audio = jnp.pad(audio, [(0, 0), (0, -frames * hop % token_hop)])
    inside = mask[:, np.arange(0, frames * hop, token_hop) // hop]
    return encoder.encode(weights, audio, inside, settings.sample_rate)[:, :, None], inside


def hear_encoded(
    settings: RobustSettings,
    classes: int,
    encoder: Tree,
    head: Tree,
    hops: Array,
    mask: Array,
    training: "Training | None" = None,
) -> tuple[Array, Array, Array]:
    """The logits, marks and embedding of some windows, as the network gives them."""
    assert isinstance(settings.encoder, Encoder)
    tokens, inside = tokens_of(settings, encoder, hops, mask)
    logits, marks, embedding = settings.encoder_head.network(classes).apply(head, tokens, inside, training)  # type: ignore[misc]
    # Each of the network's steps takes its marks from the tokens on each side of it, where the window fills them.
    middles = np.arange(0, mask.shape[1], settings.stride) + (settings.stride - 1) / 2
    places = middles * settings.hop / settings.encoder.token_hop(settings.sample_rate)
    nearness = np.maximum(1 - abs(places[:, None] - np.arange(inside.shape[1])), 0).astype(np.float32) * inside[:, None]
    return logits, matmul(divide(nearness, nearness.sum(2, keepdims=True)), marks), embedding


def blend(shares: Array, network: tuple[Array, ...], encoder: tuple[Array, ...]) -> tuple[Array, Array]:
    """The logits and the marks of both branches as one. `shares` is the encoder's share of each."""
    logits, marks = (
        ours + shares[k] * (theirs - ours) for k, (ours, theirs) in enumerate(zip(network, encoder, strict=True))
    )
    return logits, marks
