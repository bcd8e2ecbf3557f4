"""The robust recipe's network: one convolution along frequency, then dilated residual ones over time."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from tfjax.models.dense import dense
from tfjax.models.layers import Training, dropout


class TimeResNet(nn.Module):
    """Labels a window, with one more class for background alone, and marks where each class sounds and starts.

    Masked frames are zero at every layer, so a clip's result does not depend on its padding.
    """

    classes: int
    bins: int  # The leading columns that lie along frequency. The others skip the first layer.
    width: int
    dilations: tuple[int, ...]
    stride: int  # Input frames for each step.
    patch: int  # The bins that the first layer sees at once.
    patch_maps: int
    marks_classes: bool  # Otherwise it marks only whether any event sounds.
    dropout_rate: float = 0.0
    channel_dropout: float = 0.0  # In the residual layers, for a whole window at once.

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "batch frames channels columns"],
        mask: Bool[Array, "batch frames"],
        training: Training | None = None,
    ) -> tuple[Float[Array, "batch classes+1"], Float[Array, "batch steps marks"], Float[Array, "batch embedding"]]:
        batch, steps = len(x), x.shape[1] // self.stride
        inside = mask.reshape(batch, steps, self.stride).any(-1, keepdims=True)
        x = x.reshape(batch, steps, -1, x.shape[-1])
        if self.bins:
            patches = x[..., : self.bins].reshape(batch, steps, -1, self.bins // self.patch, self.patch).swapaxes(2, 3)
            maps = nn.relu(dense(self.patch_maps)(patches.reshape(batch, steps, self.bins // self.patch, -1)))
            x = jnp.concatenate([y.reshape(batch, steps, -1) for y in (maps, x[..., self.bins :])], -1)
        x = dense(self.width)(x.reshape(batch, steps, -1))
        for layer, dilation in enumerate(self.dilations, 1):
            kept = dropout(jnp.ones((batch, 1, self.width)), self.channel_dropout, training, layer)
            y = jnp.pad(nn.relu(nn.RMSNorm()(x)) * kept * inside, [(0, 0), (dilation, dilation), (0, 0)])
            # A convolution of three taps, as one matrix product, whose gradient is fast on a CPU.
            x += dense(self.width)(jnp.concatenate([y[:, k * dilation :][:, :steps] for k in range(3)], axis=-1))
        x = nn.relu(dense(2 * self.width)(nn.RMSNorm()(x))) * inside
        pooled = jnp.concatenate([x.max(1), x.sum(1) / jnp.maximum(inside.sum(1), 1)], axis=-1)
        context = dropout(pooled, self.dropout_rate, training, layer=0)
        logits = dense(self.classes + 1)(context)
        if self.marks_classes:  # The whole window helps to name what sounds in each step.
            rare = nn.initializers.constant(-4)
            marks = dense(2 * self.classes, bias_init=rare)(x) + dense(2 * self.classes)(context)[:, None]
        else:
            marks = dense(1)(x)
        return logits, marks, pooled
