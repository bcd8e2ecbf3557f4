"""Average pooling along frequency."""

import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_count
from tfjax.signal.arrays import weigh
from tfjax.signal.calling import array_function

POOLED_BINS = 52


def pooling_matrix(inputs: int, outputs: int, widths: np.ndarray | None = None) -> np.ndarray:
    """The `(inputs, outputs)` weights that average equal stretches of the input, whose bins have these `widths`."""
    require_count(bins=outputs)
    places = np.cumsum([0, *(np.ones(inputs) if widths is None else widths)])
    edges = np.interp(np.linspace(0, places[-1], outputs + 1), places, np.arange(inputs + 1))
    return np.diff(np.clip(edges - np.arange(inputs)[:, None], 0, 1), axis=1) / np.diff(edges)


@array_function
def average_pool(
    image: Float[Array, "*batch frames inputs"], *, bins: int = POOLED_BINS
) -> Float[Array, "*batch frames bins"]:
    """Averages each frame down to `bins` values. A bin on a boundary is shared, so all count equally.

    Args:
        image: `(..., frames, bins)`.
        bins: The bins to pool to.

    >>> average_pool(np.array([[3.0, 6.0, 0.0]]), bins=2).round(3).tolist()
    [[4.0, 2.0]]
    """
    return weigh(image, pooling_matrix(image.shape[-1], bins))
