"""Every public function and training step lowers for GPUs and TPUs. Nothing here runs on one."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AbstractMesh, AxisType, PartitionSpec

import tfjax
from tests.calls import ARGUMENTS, AUDIO
from tests.helpers import FIRST_RECIPES, STORED
from tfjax.recipes.robust import losses
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.crops import Crop
from tfjax.runtime.devices import AXIS
from tfjax.training.loop import initial_state
from tfjax.training.step import Minibatch, Objective, train_step


def lowered(function, *arguments):
    return jax.export.export(jax.jit(function), platforms=["cuda", "tpu"])(*arguments).mlir_module()


def test_no_array_function_is_left_out():
    pure = {name for name in tfjax.__all__ if getattr(tfjax, name).__module__.split(".")[1] in ("signal", "features")}
    designs = {name for name in pure if name[0].isupper() or name.endswith(("frequencies", "filters", "atoms"))}
    assert pure - designs - {"frame_count", "transform_stream"} == set(ARGUMENTS)


@pytest.mark.parametrize("name", FIRST_RECIPES)
def test_a_model_lowers(name):
    classifier = tfjax.load(STORED / name)
    assert "func.func public @main" in lowered(classifier.apply, classifier.weights, AUDIO, np.array([900, 5, 0, 1]))


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_function_lowers_and_asks_for_full_precision(name):
    module = lowered(getattr(tfjax, name), *ARGUMENTS[name])
    assert "func.func public @main" in module
    assert all("HIGHEST" in product for product in re.findall(r"stablehlo\.dot_general.*", module))


@pytest.mark.parametrize("name", ["cnn-small", "cnn", "dnn", "robust"])
def test_the_training_step_lowers_for_four_devices(name):
    numbers, key = np.zeros(8, np.int32), jax.random.key(0)
    if name == "robust":
        recipe, table = (
            tfjax.RobustRecipe(optimiser=tfjax.Optimiser(muon=True), window_frames=96),
            np.zeros((200, 128), np.float32),
        )
        objective, ones = Objective(losses.network_loss, (recipe, 3), recipe.optimiser), np.ones(8, np.float32)
        examples = Crop(
            np.zeros((8, 13000), np.float32), ones, np.zeros((8, 2)), np.zeros((8, 4, 3)), ones > 0, ones > 0, ones
        )
        constants = Tables(table, np.zeros(2**15, np.complex64), np.zeros((99, 257), np.complex64), ones)
        inputs = jnp.zeros((1, 2, 2, 192)), jnp.ones((1, 2), bool)
    else:
        recipe, windows = tfjax.FusionRecipe(model=name), np.zeros((8, 40, 52, 2), np.float32)
        objective, examples, constants, inputs = recipe._objective(3), (windows, numbers), (), (windows,)
    shapes = jax.eval_shape(recipe.network(3).init, key, *inputs)
    state = initial_state(objective, jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes), 0)
    whole, split = PartitionSpec(), PartitionSpec(AXIS)
    layout = dict(
        mesh=AbstractMesh((4,), (AXIS,), (AxisType.Auto,)),
        in_specs=(whole, whole, split, whole),
        out_specs=whole,
        check_vma=False,
    )
    step = jax.shard_map(functools.partial(train_step, objective), **layout)
    module = lowered(step, state, constants, Minibatch(examples, numbers), 10)
    assert "all_reduce" in module and ("stablehlo.convolution" in module) == name.startswith("cnn")
