"""Greedy pre-training of the DNN's hidden layers as restricted Boltzmann machines."""

import jax
import numpy as np
from jax import Array

from tfjax.models.dnn import DNN, RBM, join_along_time
from tfjax.models.layers import Training
from tfjax.runtime.devices import Tree
from tfjax.runtime.runs import Run
from tfjax.training.examples import Examples
from tfjax.training.loop import fit
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Objective

OPTIMISER = Optimiser(learning_rate=5e-4, weight_decay=0.05)


def pretrain(network: DNN, variables: Tree, windows: np.ndarray, epochs: int, seed: int, run: Run) -> Tree:
    """The variables, with each hidden layer trained by contrastive divergence on the outputs of the one below."""
    params = dict(variables["params"])
    inputs = np.asarray(join_along_time(windows))  # type: ignore[arg-type]
    for layer, units in enumerate(network.hidden):
        # A machine's visible units have unit variance, so it sees scaled inputs. The scale then moves into the
        # layer's weights, together with one that gives its outputs the same size as its inputs.
        size = np.sqrt(np.mean(inputs**2)) or np.float32(1)
        machine, key = RBM(units), jax.random.fold_in(jax.random.key(seed), layer)
        fresh = jax.jit(machine.init)(key, inputs[:1], key[None])
        examples = Examples.of(inputs / size)
        learnt = fit(Objective(_loss, machine, OPTIMISER), fresh, examples, epochs, seed, run, f"rbm{layer + 1}")[
            "params"
        ]
        outputs = np.maximum(inputs @ (learnt["kernel"] / size) + learnt["bias"], 0)
        gain = size / (np.sqrt(np.mean(outputs**2)) or np.float32(1))
        params[f"Dense_{layer}"] = {"kernel": learnt["kernel"] * (gain / size), "bias": learnt["bias"] * gain}
        inputs = outputs * gain
    return {**variables, "params": params}


def _loss(machine: RBM, variables: Tree, _: Tree, examples: Tree, training: Training) -> tuple[Array, Tree]:
    return machine.apply(variables, examples[0], training.keys), {}  # type: ignore[return-value]
