"""`nn.Conv` followed by 2x2 max pooling, in forms that train fast on a CPU.

XLA's CPU gradients for convolution and pooling are slow, and its matrix product is near peak, so on a CPU
both forms here are matrix products. Other devices use their own convolution.

A barrier changes no value. It keeps XLA from fusing two steps that are faster apart.
"""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

FEW_CHANNELS = 4


class ConvPool(nn.Module):
    """A drop-in for `nn.max_pool(nn.Conv(features, (size, size), padding="VALID")(x), (2, 2), (2, 2))`.

    It has `nn.Conv`'s parameters. The batch is the last axis, where it fills the vector registers whatever the
    number of maps. The input's height and width must be even, and `size` odd.
    """

    features: int
    size: int = 5

    @nn.compact
    def __call__(self, x: Float[Array, "height width maps batch"]) -> Float[Array, "h w features batch"]:
        shape = (self.size, self.size, x.shape[2], self.features)
        kernel = self.param("kernel", _lecun_normal, shape)
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        on_cpu = by_patches if x.shape[2] <= FEW_CHANNELS else by_dft
        return lax.platform_dependent(x, kernel, cpu=on_cpu, default=by_convolution) + bias[:, None]


def _lecun_normal(key: Array, shape: tuple[int, ...]) -> Array:
    """Flax's own numbers. Drawn as a matrix, they compile in a fifth of the time."""
    matrix = nn.initializers.lecun_normal()(key, (math.prod(shape[:-1]), shape[-1]))
    return lax.optimization_barrier(matrix).reshape(shape)


def by_convolution(x: Array, kernel: Array) -> Array:
    y = lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=("HWCN", "HWIO", "HWCN"))
    return _pool(y)


def by_patches(x: Array, kernel: Array) -> Array:
    """One product gives all four outputs of each pooling cell, from a patch one larger than the kernel.

    It takes a row of cells at a time, so that neither the patches nor the unpooled outputs leave the cache.
    """
    height, width, maps, batch = x.shape
    size, features = len(kernel), kernel.shape[-1]
    rows, columns = (height - size + 1) // 2, (width - size + 1) // 2
    shifted = jnp.stack([jnp.pad(kernel, [(i, 1 - i), (j, 1 - j), (0, 0), (0, 0)]) for i, j in np.ndindex(2, 2)], 3)
    matrix = shifted.reshape(-1, 4 * features).T
    places = np.array([i * width + 2 * cell + j for cell, i, j in np.ndindex(columns, size + 1, size + 1)])

    @jax.checkpoint
    def unpooled(row: Array) -> Array:
        strip = lax.dynamic_slice_in_dim(x, 2 * row, size + 1).reshape(-1, maps, batch)
        matrices = lax.optimization_barrier(jnp.broadcast_to(matrix, (columns, *matrix.shape)))
        return matrices @ strip[places].reshape(columns, -1, batch)

    def pooled(row: Array) -> Array:
        return _maximum_of_cells(unpooled(row).reshape(columns, 2, 1, 2, -1))

    return lax.map(pooled, jnp.arange(rows)).reshape(rows, columns, features, batch)


def by_dft(x: Array, kernel: Array) -> Array:
    """Correlates in the 2-D Fourier domain, where each frequency is one small product over the maps.

    A correlation that wraps around at the input's own size holds the whole "VALID" output. Complex numbers are pairs
    of reals, and only half the frequencies along the height are kept, since the input is real.
    """
    height, width, maps, batch = x.shape
    size, features = len(kernel), kernel.shape[-1]
    rows, columns, half = height - size + 1, width - size + 1, height // 2
    down, across = _dft(height)[:half], _dft(width)

    forward_down = np.stack([down.real, down.imag], 1).reshape(2 * half, height)
    forward_across = _as_real(across).transpose(2, 0, 1, 3).reshape(2 * width, 2 * width)
    back_across = _as_real(across.T[:columns].conj() / width).transpose(0, 2, 3, 1).reshape(2 * columns, 2 * width)
    back_down = forward_down.T[:rows] / half
    taps = np.kron(down[:, :size], across[:, :size]).conj()

    k = kernel.reshape(size * size, maps, features).mT
    units = jnp.concatenate([jnp.block([[k, 0 * k], [0 * k, k]]), jnp.block([[0 * k, -k], [k, 0 * k]])])
    responses = _apply(np.hstack([taps.real, taps.imag]), units.reshape(len(units), -1))

    spectra = _apply(forward_across, _apply(forward_down, x.reshape(height, -1)).reshape(half, 2 * width, -1))
    spectra = responses.reshape(-1, 2 * features, 2 * maps) @ spectra.reshape(-1, 2 * maps, batch)
    y = _apply(back_down, _apply(back_across, spectra.reshape(half, 2 * width, -1)).reshape(2 * half, -1))
    cells = lax.optimization_barrier(y.reshape(rows // 2, 2, columns // 2, 2, -1))
    return _maximum_of_cells(cells).reshape(rows // 2, columns // 2, features, batch)


def _dft(size: int) -> np.ndarray:
    """At frequencies halfway between the usual ones. Each then has a mirror image, as 0 and Nyquist do not."""
    return np.exp(-2j * np.pi * np.outer(np.arange(size) + 0.5, np.arange(size)) / size)


def _as_real(matrix: np.ndarray) -> np.ndarray:
    """A complex matrix as `(output part, input part, outputs, inputs)`."""
    return np.array([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])


def _apply(matrix: np.ndarray | Array, x: Array) -> Array:
    """`matrix @ x`. Broadcasting the matrix by hand keeps XLA from transposing `x`."""
    return jnp.broadcast_to(matrix.astype(x.dtype), (*x.shape[:-2], *matrix.shape)) @ x


def _pool(y: Array) -> Array:
    rows, columns = y.shape[0] // 2, y.shape[1] // 2
    return _maximum_of_cells(y.reshape(rows, 2, columns, 2, -1)).reshape(rows, columns, *y.shape[2:])


@jax.custom_vjp
def _maximum_of_cells(y: Float[Array, "rows 2 columns 2 rest"]) -> Float[Array, "rows columns rest"]:
    return jnp.maximum(jnp.maximum(y[:, 0, :, 0], y[:, 0, :, 1]), jnp.maximum(y[:, 1, :, 0], y[:, 1, :, 1]))


def _maximum_and_winner(y: Array) -> tuple[Array, Array]:
    top = _maximum_of_cells(y)
    winner = jnp.where(y[:, 0, :, 0] == top, 0, jnp.where(y[:, 0, :, 1] == top, 1, 3 - (y[:, 1, :, 0] == top)))
    return top, lax.optimization_barrier(winner.astype(jnp.int8))


def _gradient_to_winner(winner: Array, gradient: Array) -> tuple[Array]:
    cells = np.arange(4, dtype=np.int8).reshape(2, 1, 2, 1)
    return (jnp.where(winner[:, None, :, None] == cells, gradient[:, None, :, None], 0),)


_maximum_of_cells.defvjp(_maximum_and_winner, _gradient_to_winner)
