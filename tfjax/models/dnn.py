"""The fusion paper's deep network (its section 3.5), and the restricted Boltzmann machines that pre-train it."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.models.layers import Training, dropout


def join_along_time(windows: Float[Array, "batch frames bins features"]) -> Float[Array, "batch inputs"]:
    """One feature's frames after another's, flattened."""
    return windows.transpose(0, 3, 1, 2).reshape(len(windows), -1)


class DNN(nn.Module):
    """2080 inputs for each feature, then 512 and 1024 rectified units."""

    classes: int
    hidden: tuple[int, ...] = (512, 1024)
    dropout_rate: float = 0.0

    @nn.compact
    def __call__(
        self, windows: Float[Array, "batch frames bins features"], training: Training | None = None
    ) -> Float[Array, "batch classes"]:
        x = join_along_time(windows)
        for layer, units in enumerate(self.hidden):
            x = dropout(nn.relu(nn.Dense(units)(x)), self.dropout_rate, training, layer)
        return nn.Dense(self.classes)(x)


class RBM(nn.Module):
    """Linear visible units and noisy rectified hidden ones (Nair and Hinton, 2010).

    The DNN's layers are rectified, so `kernel` and `bias` mean there what they mean here.
    """

    hidden: int

    @nn.compact
    def __call__(self, visible: Float[Array, "batch inputs"], keys: Array) -> Float[Array, " batch"]:
        """A loss whose gradient is one step of contrastive divergence, and whose value is the reconstruction error."""
        kernel = self.param("kernel", nn.initializers.normal(0.01), (visible.shape[1], self.hidden))
        bias = self.param("bias", nn.initializers.zeros, (self.hidden,))
        visible_bias = self.param("visible_bias", nn.initializers.zeros, (visible.shape[1],))

        drive = visible @ kernel + bias
        noise = jax.vmap(lambda key: jax.random.normal(key, (self.hidden,)))(keys)
        sample = nn.relu(drive + noise * jnp.sqrt(nn.sigmoid(drive)))
        dream = jax.lax.stop_gradient(sample @ kernel.T + visible_bias)

        def free_energy(v: Array, drive: Array) -> Array:
            return 0.5 * ((v - visible_bias) ** 2).sum(1) - 0.5 * (nn.relu(drive) ** 2).sum(1)

        gap = free_energy(visible, drive) - free_energy(dream, dream @ kernel + bias)
        return gap + jax.lax.stop_gradient(((visible - dream) ** 2).mean(1) - gap)
