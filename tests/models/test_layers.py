"""The project's layers against Flax's own."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.helpers import noise, relative_error
from tfjax import FusionRecipe
from tfjax.models import convolution
from tfjax.models.layers import BatchNorm, Training, dropout


@pytest.mark.parametrize("form", ["layer", "by_patches", "by_dft", "by_convolution"])
def test_conv_pool_has_the_values_and_gradients_of_flax(form):
    x, cotangent = noise(3, 12, 14, 5), noise(3, 4, 5, 6, seed=1)
    params = {"kernel": noise(5, 5, 5, 6, seed=2), "bias": noise(6, seed=3)}

    def flax(params, x):
        return nn.max_pool(nn.Conv(6, (5, 5), padding="VALID").apply({"params": params}, x), (2, 2), (2, 2))

    def ours(params, x):
        x = x.transpose(1, 2, 3, 0)
        if form == "layer":
            return convolution.ConvPool(6).apply({"params": params}, x).transpose(3, 0, 1, 2)
        return getattr(convolution, form)(x, params["kernel"]).transpose(3, 0, 1, 2) + params["bias"]

    def value_and_gradients(layer):
        value, pullback = jax.vjp(layer, params, x)
        return jax.tree.leaves((value, pullback(cotangent)))

    with jax.default_matmul_precision("highest"):
        results = [jax.jit(value_and_gradients, static_argnums=0)(layer) for layer in (ours, flax)]
    for actual, expected in zip(*results, strict=True):
        assert relative_error(actual, expected) < 1e-5


def test_conv_pool_starts_from_flaxs_weights():
    key, x = jax.random.key(0), jnp.zeros((6, 6, 2, 1))
    ours, flax = convolution.ConvPool(3).init(key, x), nn.Conv(3, (5, 5)).init(key, x.transpose(3, 0, 1, 2))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-7), ours, flax)


def test_a_tie_sends_the_gradient_to_one_input():
    assert float(jax.grad(lambda y: convolution._pool(y).sum())(jnp.ones((2, 2, 1, 1))).sum()) == 1


def test_batch_norm_is_flaxs_over_the_real_examples():
    x, flax = 3 * noise(4, 5, 6, 8) + 1, nn.BatchNorm(use_running_average=False, axis=2, momentum=0.9)
    variables = flax.init(jax.random.key(0), x)
    expected, expected_stats = flax.apply(variables, x[..., :5], mutable=True)
    training = Training(None, np.arange(8) < 5)
    _, first = BatchNorm().apply(BatchNorm().init(jax.random.key(0), x, None), x, training, mutable=True)
    np.testing.assert_allclose(first["batch_stats"]["var"], x[..., :5].var((0, 1, 3)), rtol=1e-5)
    variables["batch_stats"]["updates"] = 99.0
    actual, stats = BatchNorm().apply(variables, x, training, mutable=True)
    assert relative_error(actual[..., :5], expected) < 1e-5
    for name, value in expected_stats["batch_stats"].items():
        np.testing.assert_allclose(stats["batch_stats"][name], value, rtol=1e-5)
    expected = nn.BatchNorm(use_running_average=True, axis=2).apply(stats, x)
    assert relative_error(BatchNorm().apply(stats, x, None), expected) < 1e-5


def test_dropout_belongs_to_the_example_and_keeps_the_mean():
    keys, x = jax.random.split(jax.random.key(0), 4), jnp.ones((4, 5000))
    whole = dropout(x, 0.3, Training(keys, None), layer=0)
    np.testing.assert_array_equal(dropout(x[2:], 0.3, Training(keys[2:], None), layer=0), whole[2:])
    assert float(whole.mean()) == pytest.approx(1, abs=0.02) and float((whole == 0).mean()) == pytest.approx(
        0.3, abs=0.02
    )


@pytest.mark.parametrize(("network", "maps", "hidden"), [("cnn", (50, 500), 1024), ("cnn-small", (32, 50), 512)])
def test_the_networks_have_the_papers_sizes(network, maps, hidden):
    params = jax.eval_shape(FusionRecipe(model=network).network(50).init, jax.random.key(0), jnp.zeros((1, 40, 52, 2)))[
        "params"
    ]
    shapes = [params[name]["kernel"].shape for name in ("ConvPool_0", "ConvPool_1", "Dense_0", "Dense_1")]
    assert shapes == [(5, 5, 2, maps[0]), (5, 5, *maps), (7 * 10 * maps[1], hidden), (hidden, 50)]
