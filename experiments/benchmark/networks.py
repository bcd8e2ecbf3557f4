"""Training and inference of each network, beside the same network in float32 PyTorch."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
import optax
import torch
from torch import nn

from experiments.benchmark.peers import DEVICE, finished, tensor
from experiments.benchmark.timing import Result, compile_timed, race
from tfjax.models.cnn import CNN
from tfjax.models.dnn import DNN
from tfjax.models.layers import Training
from tfjax.recipes.fusion.recipe import NETWORKS, FusionRecipe
from tfjax.recipes.robust.front_end import BandPowers
from tfjax.recipes.robust.network import TimeResNet
from tfjax.recipes.robust.recipe import RobustRecipe
from tfjax.runtime.devices import Devices, Tree, first_copy
from tfjax.training.examples import STEPS_PER_CALL
from tfjax.training.loop import compiled_steps, initial_state
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Minibatch, Objective

CLASSES = 50
TOLERANCE = 1e-3 if DEVICE == "cpu" else 2e-2  # On a GPU, both sides multiply in TF32.


def _filled(module: Any, kernel: np.ndarray) -> Any:
    """Takes a Flax kernel. Both sides' biases start at zero."""
    module.weight.data = torch.from_numpy(kernel.transpose(3, 2, 0, 1).copy() if kernel.ndim == 4 else kernel.T.copy())
    nn.init.zeros_(module.bias)
    return module


def _linear(params: Tree, index: int) -> Any:
    kernel = params[f"Dense_{index}"]["kernel"]
    return _filled(nn.Linear(*kernel.shape), kernel)


class _Apply(nn.Module):
    def __init__(self, function: Any, *parts: Any) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: Any) -> Any:
        return self.function(x, *self.parts)


def _torch_twin(network: Any, params: Tree) -> Any:
    """The network in PyTorch, with the same weights and the same input."""
    layers: list[Any] = []
    dropout = nn.Dropout(network.dropout_rate)
    if isinstance(network, CNN):
        layers.append(_Apply(lambda x: x.permute(0, 3, 1, 2)))  # Channels last, without a copy.
        for index, maps in enumerate(network.maps):
            kernel = params[f"ConvPool_{index}"]["kernel"]
            layers += [
                _filled(nn.Conv2d(kernel.shape[2], maps, 5), kernel),
                nn.MaxPool2d(2),
                nn.ReLU(),
                nn.BatchNorm2d(maps),
            ]
        layers += [
            _Apply(lambda x: x.permute(0, 2, 3, 1).flatten(1)),
            _linear(params, 0),
            nn.ReLU(),
            dropout,
            _linear(params, 1),
        ]
    elif isinstance(network, DNN):
        layers.append(_Apply(lambda x: x.permute(0, 3, 1, 2).flatten(1)))
        layers += [
            _linear(params, 0),
            nn.ReLU(),
            dropout,
            _linear(params, 1),
            nn.ReLU(),
            dropout,
            _linear(params, 2),
        ]
    else:
        layers += [_Apply(functools.partial(_patches, network), _linear(params, 0)), _linear(params, 1)]
        for index, dilation in enumerate(network.dilations, 2):
            block = functools.partial(_residual, dilation)
            layers.append(_Apply(block, nn.RMSNorm(network.width, 1e-6), _linear(params, index)))
        layers += [nn.RMSNorm(network.width, 1e-6), _linear(params, index + 1), nn.ReLU()]
        layers += [
            _Apply(lambda x: torch.cat([x.amax(1), x.mean(1)], 1)),
            dropout,
            _linear(params, index + 2),
        ]
    return nn.Sequential(*layers).to(DEVICE, memory_format=torch.channels_last)


def _patches(network: TimeResNet, x: Any, linear: Any) -> Any:
    bins = network.bins
    x = x.unflatten(1, (-1, network.stride)).flatten(2, 3)
    maps = linear(x[..., :bins].unflatten(3, (-1, network.patch)).transpose(2, 3).flatten(3)).relu()
    return torch.cat([maps.flatten(2), x[..., bins:].flatten(2)], 2)


def _residual(dilation: int, x: Any, norm: Any, linear: Any) -> Any:
    y = nn.functional.pad(norm(x).relu(), (0, 0, dilation, dilation))
    return x + linear(torch.cat([y[:, k * dilation :][:, : x.shape[1]] for k in range(3)], 2))


def _apply(network: Any, variables: Tree, x: Any, training: Training | None = None) -> tuple[Any, Tree]:
    mask = [np.ones(x.shape[:2], bool)] if isinstance(network, TimeResNet) else []
    outputs, updated = network.apply(variables, x, *mask, training, mutable=["batch_stats"])
    return jax.tree.leaves(outputs)[0], updated


def _loss(network: Any, variables: Tree, _: Tree, examples: Tree, training: Training) -> tuple[Any, Tree]:
    logits, updated = _apply(network, variables, examples[0], training)
    return optax.softmax_cross_entropy_with_integer_labels(logits, examples[1]), updated


def _systems() -> Iterator[tuple[str, Any, Any, np.ndarray, Tree, Any]]:
    """Each network's name, recipe, Flax module, batch, variables and PyTorch twin."""
    robust = RobustRecipe(optimiser=Optimiser(64, 6e-3, 0.2))
    for name in (*NETWORKS, "robust"):
        recipe: Any = robust if name == "robust" else FusionRecipe(model=name).settled()  # type: ignore[arg-type]
        shape = (96, 2, len(BandPowers().frequencies())) if name == "robust" else (40, 52, 2)
        network, x = (
            recipe.network(CLASSES),
            np.random.default_rng(0).random((recipe.optimiser.batch_size, *shape), np.float32),
        )
        mask = [np.ones(x.shape[:2], bool)] if name == "robust" else []
        variables = jax.device_get(jax.jit(network.init)(jax.random.key(0), x, *mask))
        yield name, recipe, network, x, variables, _torch_twin(network, variables["params"])


def inference_jobs() -> Iterator[tuple[str, Result]]:
    for name, _, network, x, variables, twin in _systems():
        yield f"infer/{name}", _inference(network, x, variables, twin)


def training_jobs() -> Iterator[tuple[str, Result]]:
    for name, recipe, network, x, variables, twin in _systems():
        steps = 4 if name == "cnn" and DEVICE == "cpu" else STEPS_PER_CALL  # Fewer, to keep the benchmark short.
        yield f"train/{name}", _training(recipe, network, x, variables, twin, steps)


def _inference(network: Any, x: np.ndarray, variables: Tree, twin: Any, batches: int = 4) -> Result:
    """Several batches in a call, as the predictors make it."""
    arguments, peer_input = jax.device_put((variables, np.stack([x] * batches))), tensor(x)
    run = jax.jit(lambda v, stack: jax.lax.map(lambda x: _apply(network, v, x)[0], stack))
    compiled, costs = compile_timed(run, *arguments)
    twin.eval()
    with torch.inference_mode():
        expected = twin(peer_input).cpu().numpy()
        error = float(np.linalg.norm(compiled(*arguments)[0] - expected) / np.linalg.norm(expected))
        if not error < TOLERANCE:
            raise AssertionError(f"the two networks differ by {error:.1e}")
        result = race(
            lambda: compiled(*arguments),
            {"torch": lambda: finished([twin(peer_input) for _ in range(batches)])},
        )
    return result | costs | {"error": error, "examples": batches * len(x)}


def _training(recipe: Any, network: Any, x: np.ndarray, variables: Tree, twin: Any, steps: int) -> Result:
    """The product's own loop body against PyTorch, on one batch. Both sides use AdamW, and neither augments."""
    devices, objective = Devices(1), Objective(_loss, network, dataclasses.replace(recipe.optimiser, muon=False))
    targets, numbers = np.arange(len(x)) % CLASSES, np.arange(len(x))
    batches = devices.replicate(jax.tree.map(lambda a: np.stack([a] * steps), Minibatch((x, targets), numbers)))  # type: ignore[arg-type]
    state, scalars = (
        devices.replicate(initial_state(objective, variables, 0)),
        devices.replicate((steps, 10**4, 0)),
    )
    _, costs = compile_timed(compiled_steps(devices), objective, state, (), batches, *scalars)
    losses = []

    def ours() -> None:
        nonlocal state
        state, history, _ = compiled_steps(devices)(objective, state, (), batches, *scalars)
        losses.append(first_copy(history)[:, 0])

    optimiser = torch.optim.AdamW(twin.parameters(), 1e-5, weight_decay=recipe.optimiser.weight_decay, fused=True)
    inputs, labels = tensor(x), tensor(targets).long()

    def peer() -> None:
        for _ in range(steps):
            optimiser.zero_grad()
            nn.functional.cross_entropy(twin(inputs), labels).backward()
            optimiser.step()
        finished(None)

    result = race(ours, {"torch": peer})
    if not losses[-1].mean() < losses[0].mean():
        raise AssertionError("the loss did not fall")
    return result | costs | {"examples": steps * len(x)}
