"""The fusion paper's convolutional network (its sections 3.6 and 3.8)."""

import flax.linen as nn
from jax import Array
from jaxtyping import Float

from tfjax.models.convolution import ConvPool
from tfjax.models.layers import BatchNorm, Training, dropout


class CNN(nn.Module):
    """Two stages of 5x5 convolution, pooling and batch norm, then a dense layer. Features are its channels."""

    classes: int
    maps: tuple[int, ...]
    hidden: int
    dropout_rate: float = 0.0

    @nn.compact
    def __call__(
        self, windows: Float[Array, "batch frames bins features"], training: Training | None = None
    ) -> Float[Array, "batch classes"]:
        x = windows.transpose(1, 2, 3, 0)
        for maps in self.maps:
            x = BatchNorm()(nn.relu(ConvPool(maps)(x)), training)
        x = nn.relu(nn.Dense(self.hidden)(x.reshape(-1, len(windows)).T))
        return nn.Dense(self.classes)(dropout(x, self.dropout_rate, training, layer=0))
