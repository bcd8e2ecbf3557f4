"""The robust recipe's network: one convolution along frequency, then dilated residual ones over time."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

from tfjax.models.dense import dense
from tfjax.models.layers import Training, dropout

STRIDE = 2  # Input frames for each step of the network.
PATCH, PATCH_MAPS = 8, 24  # The bins that the first layer sees at once, and what it makes of them.


class TimeResNet(nn.Module):
    """Labels a window, with one more class for background alone, and marks the steps at which an event sounds.

    Masked frames are zero at every layer, so a clip's result does not depend on its padding.
    """

    classes: int
    bins: int  # The leading columns that lie along frequency. The others skip the first layer.
    width: int = 160
    dilations: tuple[int, ...] = (1, 3, 9, 1)
    dropout_rate: float = 0.0

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "batch frames channels columns"],
        mask: Bool[Array, "batch frames"],
        training: Training | None = None,
    ) -> tuple[Float[Array, "batch classes+1"], Float[Array, "batch steps"]]:
        batch, steps = len(x), x.shape[1] // STRIDE
        inside = mask.reshape(batch, steps, STRIDE).any(-1, keepdims=True)
        x = x.reshape(batch, steps, -1, x.shape[-1])
        patches = x[..., : self.bins].reshape(batch, steps, -1, self.bins // PATCH, PATCH).swapaxes(2, 3)
        maps = nn.relu(dense(PATCH_MAPS)(patches.reshape(batch, steps, self.bins // PATCH, -1)))
        x = dense(self.width)(jnp.concatenate([y.reshape(batch, steps, -1) for y in (maps, x[..., self.bins :])], -1))
        for dilation in self.dilations:
            y = jnp.pad(nn.relu(nn.RMSNorm()(x)) * inside, [(0, 0), (dilation, dilation), (0, 0)])
            # A convolution of three taps, as one matrix product, whose gradient is fast on a CPU.
            x += dense(self.width)(jnp.concatenate([y[:, k * dilation :][:, :steps] for k in range(3)], axis=-1))
        x = nn.relu(dense(2 * self.width)(nn.RMSNorm()(x))) * inside
        pooled = jnp.concatenate([x.max(1), x.sum(1) / jnp.maximum(inside.sum(1), 1)], axis=-1)
        logits = dense(self.classes + 1)(dropout(pooled, self.dropout_rate, training, layer=0))
        return logits, dense(1)(x)[..., 0]
