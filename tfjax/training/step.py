"""One step of training, as a pure function with a named device axis."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from tfjax.models.layers import Training
from tfjax.runtime.devices import AXIS, Tree
from tfjax.training.course import Course
from tfjax.training.optimiser import Optimiser

ERRORS = "errors"
AVERAGE_POWER = 8  # The average of the weights reaches back over about one part in so many of the steps so far.

# (config, variables, constants, examples, training) -> (each example's loss, the new non-trained variables)
# The latter may also hold, under ERRORS, each example's error for validation.
Loss = Callable[[Any, Tree, Tree, Tree, Training], tuple[Array, Tree]]


class Objective(NamedTuple):
    """All that a step is compiled for."""

    loss: Loss
    config: Hashable
    optimiser: Optimiser


class State(NamedTuple):
    """All that a run needs to go on. The position in the data follows from `step`."""

    variables: Tree
    optimiser: Tree
    step: Array
    key: Array  # As key data, so that it is a plain array.
    average: Tree = None  # Of the parameters, up to the cool-down of the course.
    course: Course | None = None  # Without one, the learning rate makes one cycle.


class Minibatch(NamedTuple):
    """One device's share of a batch."""

    examples: Tree
    indices: Any  # Each example's number in the data, or -1 where it only pads the batch.


def train_step(
    objective: Objective, state: State, constants: Tree, batch: Minibatch, steps: Array
) -> tuple[State, Array]:
    """The next state, and the batch's mean loss, the learning rate and the mean error.

    An example's random draws depend on its number and on the step, not on the device that holds it.
    """
    mask = batch.indices >= 0
    key = jax.random.fold_in(jax.random.wrap_key_data(state.key, impl="threefry2x32"), state.step)
    training = Training(jax.vmap(jax.random.fold_in, (None, 0))(key, batch.indices), mask, AXIS)
    count = lax.psum(mask.sum(), AXIS)

    def share_of(values: Array) -> Array:
        return jnp.where(mask, values, 0).sum() / count

    def share_of_loss(params: Tree) -> tuple[Array, Tree]:
        variables = {**state.variables, "params": params}
        losses, updated = objective.loss(objective.config, variables, constants, batch.examples, training)
        return share_of(losses), {ERRORS: losses, **updated}

    params = state.variables["params"]
    (loss, updated), gradients = jax.value_and_grad(share_of_loss, has_aux=True)(params)
    error = share_of(updated.pop(ERRORS))
    if lax.axis_size(AXIS) > 1:  # A sum over one device still copies every gradient.
        loss, error, gradients = lax.psum((loss, error, gradients), AXIS)
    if course := state.course:
        rate = objective.optimiser.learning_rate * course.share_of_rate(state.step)
    else:
        rate = objective.optimiser.rate(state.step, steps)
    changes, moments = objective.optimiser.at(rate).update(gradients, state.optimiser, params)
    variables = {**state.variables, **updated, "params": optax.apply_updates(params, changes)}
    if course:
        share = (state.step < course.cooling) * AVERAGE_POWER / (state.step + AVERAGE_POWER)
        state = state._replace(average=optax.incremental_update(variables["params"], state.average, share))
    return state._replace(variables=variables, optimiser=moments, step=state.step + 1), jnp.stack([loss, rate, error])


def train_steps(
    objective: Objective,
    state: State,
    constants: Tree,
    batches: Minibatch,
    count: Array,
    steps: Array,
    stop: Array,
) -> tuple[State, Array, Array]:
    """The first `count` of a stack of batches, in one call, so that the working memory is allocated once.

    Also tells every process whether any of them was asked to `stop`.
    """

    def one(index: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, row = train_step(objective, carry[0], constants, jax.tree.map(lambda x: x[index], batches), steps)
        return state, carry[1].at[index].set(row)

    state, history = lax.fori_loop(0, count, one, (state, jnp.zeros((len(batches.indices), 3), jnp.float32)))
    return state, history, lax.pmax(stop, AXIS)
