"""The encoder of Whisper (Radford et al., 2022), for as many frames as there are."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from tfjax.errors import InputError
from tfjax.models.dense import dense

EPSILON = 1e-5


class WhisperEncoder(nn.Module):
    """Two convolutions that halve the frames, then transformer layers. Masked tokens change no others.

    It gives Whisper's own output, and the normalised outputs of all layers side by side.
    """

    width: int
    heads: int
    hidden: int
    layers: int

    @nn.compact
    def __call__(
        self, mel: Float[Array, "batch frames bands"], mask: Bool[Array, "batch tokens"]
    ) -> tuple[Float[Array, "batch tokens width"], Float[Array, "batch tokens features"]]:
        x, inside = mel, mask.repeat(2, 1)[..., None]
        for name, stride in (("conv1", 1), ("conv2", 2)):
            x = jnp.pad(x * inside, [(0, 0), (1, 1), (0, 0)])
            taps = [x[:, k : k + mel.shape[1] : stride] for k in range(3)]
            x = nn.gelu(dense(self.width, name=name)(jnp.concatenate(taps, -1)), approximate=False)
        positions: Array = self.get_variable("params", "positions")
        if mask.shape[1] > len(positions):
            raise InputError(f"a window of {mask.shape[1]} tokens is longer than the encoder's {len(positions)}")
        x += jnp.asarray(positions)[jnp.maximum(mask.cumsum(1) - 1, 0)]
        states = []
        for k in range(self.layers):
            x = _Layer(self.heads, self.hidden, name=f"layer{k}")(x, mask)
            states.append(nn.standardize(x, epsilon=EPSILON))
        return nn.LayerNorm(EPSILON, name="norm")(x), jnp.concatenate(states, -1)


class _Layer(nn.Module):
    heads: int
    hidden: int

    @nn.compact
    def __call__(self, x: Array, mask: Array) -> Array:
        batch, tokens, width = x.shape
        y = nn.LayerNorm(EPSILON, name="attention_norm")(x)
        query, key, value = (
            dense(width, use_bias=name != "key", name=name)(y).reshape(batch, tokens, self.heads, -1)
            for name in ("query", "key", "value")
        )
        x += dense(width, name="out")(
            nn.dot_product_attention(query, key, value, mask=mask[:, None, None]).reshape(x.shape)
        )
        y = dense(self.hidden, name="widen")(nn.LayerNorm(EPSILON, name="mlp_norm")(x))
        return x + dense(width, name="narrow")(nn.gelu(y, approximate=False))
