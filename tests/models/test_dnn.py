import csv

import flax.linen as nn
import jax
import numpy as np
import pytest

from tests.helpers import noise, relative_error
from tfjax.models.dense import dense
from tfjax.models.dnn import DNN, RBM, join_along_time
from tfjax.recipes.fusion.pretraining import pretrain
from tfjax.runtime.runs import Run


def test_features_are_joined_along_time():
    windows = noise(1, 40, 52, 2)
    np.testing.assert_array_equal(
        join_along_time(windows).reshape(80, 52), np.r_[windows[0, ..., 0], windows[0, ..., 1]]
    )


def test_the_rbms_gradient_is_contrastive_divergence():
    visible, keys = noise(5, 7), jax.random.split(jax.random.key(0), 5)
    params = {"kernel": noise(7, 3, seed=1) / 3, "bias": noise(3, seed=2), "visible_bias": noise(7, seed=3)}
    with jax.default_matmul_precision("highest"):
        gradient = jax.grad(lambda p: RBM(3).apply({"params": p}, visible, keys).sum())(params)
    drive, draws = (
        visible @ params["kernel"] + params["bias"],
        np.array([jax.random.normal(key, (3,)) for key in keys]),
    )
    dream = np.maximum(drive + draws / np.sqrt(1 + np.exp(-drive)), 0) @ params["kernel"].T + params["visible_bias"]
    hidden, dreamt = np.maximum(drive, 0), np.maximum(dream @ params["kernel"] + params["bias"], 0)
    assert relative_error(-gradient["kernel"], visible.T @ hidden - dream.T @ dreamt) < 1e-5
    assert relative_error(-gradient["bias"], (hidden - dreamt).sum(0)) < 1e-5
    assert relative_error(-gradient["visible_bias"], (visible - dream).sum(0)) < 1e-5


def test_pretraining_learns_to_reconstruct_and_replaces_the_hidden_layers(tmp_path):
    windows = (np.abs(noise(256, 2)) @ np.abs(noise(2, 200, seed=1))).reshape(256, 10, 20, 1)
    network = DNN(3, hidden=(16, 16))
    before = network.init(jax.random.key(0), windows)["params"]
    after = pretrain(network, {"params": before}, windows, 150, 0, Run(tmp_path))["params"]
    errors = [float(row["loss"]) for row in csv.DictReader((tmp_path / "rbm1.csv").read_text().splitlines())]
    assert errors[-1] < 0.3 * errors[0]
    assert [np.array_equal(before[name]["kernel"], after[name]["kernel"]) for name in before] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("features", [2, 9])
def test_dense_has_the_values_and_gradients_of_flax(features):
    x, params = (
        noise(3, 4, 5),
        {"params": {"kernel": noise(5, features, seed=1), "bias": noise(features, seed=2)}},
    )
    ours, flax = (
        jax.value_and_grad(lambda p, x, layer=layer: (layer.apply(p, x) ** 2).sum(), (0, 1))(params, x)
        for layer in (dense(features), nn.Dense(features))
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4), ours, flax)
