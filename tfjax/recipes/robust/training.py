"""Training the robust recipe. Using a model needs none of this, nor the libraries behind it."""

import dataclasses
import functools

import jax
import numpy as np

from tfjax.data.corpus import Corpus
from tfjax.encoders.base import Encoder
from tfjax.encoders.hub import read_weights
from tfjax.progress import log
from tfjax.recipes.base import Fitted, Weights
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.budget import Budget
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crops
from tfjax.recipes.robust.encoding import tokens_of
from tfjax.recipes.robust.losses import Step, encoder_loss, network_loss, tuned
from tfjax.recipes.robust.shares import EVEN, choose_shares
from tfjax.recipes.robust.takes import Takes
from tfjax.recipes.robust.tape import Tape
from tfjax.runtime.devices import Tree, from_first_process
from tfjax.runtime.runs import Run
from tfjax.training.examples import Examples
from tfjax.training.loop import Trained, fit_to_plan
from tfjax.training.steering import Plan
from tfjax.training.step import Objective

DIVERSITIES, VARIETIES, MOST_DROPOUT = (0.33, 0.5), (1, 2.5), 0.2


def train(
    recipe: RobustSettings,
    corpus: Corpus,
    held_out: Corpus | None,
    noises: Corpus | None,
    seed: int,
    run: Run,
    started: float,
) -> Fitted:
    """Trains the network, and then any encoder. Each learns alone, so that they err in different ways."""
    assert recipe.window_frames and recipe.decoding and recipe.optimiser
    log.info(
        "Hearing %g to %g Hz at a rate of %d Hz, with a frame every %.3g ms and %.2f s of context",
        *(recipe.front_end.fmin, round(recipe.front_end.top_of_band * recipe.sample_rate / 2), recipe.sample_rate),
        *(1000 * recipe.hop / recipe.sample_rate, recipe.window_frames * recipe.hop / recipe.sample_rate),
    )
    quiet = [r.samples for r in corpus.recordings if r.is_clip and r.label in recipe.decoding.background]
    recorded = [*(noises.audio if noises else []), *(x for x in quiet if x is not None)]
    with Tape.blank() as tape:
        takes, classes = Takes(tape, corpus, recipe.sample_rate, held_out), len(corpus.labels)
        settings = _regularised(recipe, takes)
        crops, tables = Crops(settings, takes, classes, seed), Tables.of(recipe, recorded, takes.pitches(), seed)
        kept, validation = crops.among(held_out=False) or crops, crops.among(held_out=True)
        budget = Budget(recipe, corpus, crops.size, started, validates=held_out is not None)

        def fit(stage: str, plan: Plan, objective: Objective, variables: Tree, constants: Tree) -> Trained:
            plan = plan._replace(
                held_out=validation.draw if validation and not recipe.epochs else None, everything=crops.draw
            )
            return fit_to_plan(objective, variables, Examples(crops.size, kept.draw, constants), plan, seed, run, stage)

        # Runs that differ only in their length or their decoding share a compiled step.
        step = dataclasses.replace(settings, epochs=None, minutes=None, decoding=None), classes
        objective = Objective(network_loss, (dataclasses.replace(step[0], encoder=None), classes), recipe.optimiser)
        if isinstance(recipe.encoder, Encoder):  # What does not suit it is refused now, before the network trains.
            frozen, pretrained = read_weights(recipe.encoder)
            variables = _new_head(step, frozen, pretrained, seed)
        networks = fit("loss", budget.of_network(), objective, _new_network(step, seed), tables)
        if not isinstance(recipe.encoder, Encoder):
            return Fitted(*({"network": network} for network in networks))

        log.info("Training on the encoder %s", recipe.encoder.source)
        objective = Objective(encoder_loss, step, recipe.encoder_head.optimiser)
        heads = fit("encoder", budget.of_encoder(), objective, variables, (tables, frozen, pretrained))

        def joined(network: Tree, head: Tree) -> Weights:
            encoder = frozen | tuned(recipe, pretrained, head["params"]["changes"])
            return {"network": network, "encoder": encoder, "head": {"params": head["params"]["head"]}}

        weights, draft = map(joined, networks, heads)
        shares = from_first_process(choose_shares(step, draft, tables, validation, seed)) if validation else EVEN
        log.info("The encoder counts for %.0f%% of a label, and %.0f%% of a detection", *100 * shares)
        return Fitted(weights | {"shares": shares}, draft | {"shares": shares})


def _regularised(recipe: RobustSettings, takes: Takes) -> RobustSettings:
    """Where a class is one object, its exact details mark it. Where its sounds differ, details mislead."""
    variety, dropout = recipe.augmentation.variety, recipe.channel_dropout
    if variety is None:
        variety = round(float(np.interp(takes.diversity(), DIVERSITIES, VARIETIES)), 1)
    if dropout is None:
        dropout = round(float(np.interp(variety, VARIETIES, (0, MOST_DROPOUT))), 2)
    log.debug("Variety %g, channel dropout %g", variety, dropout)
    augmentation = dataclasses.replace(recipe.augmentation, variety=variety)
    return dataclasses.replace(recipe, augmentation=augmentation, channel_dropout=dropout)


def _new_network(step: Step, seed: int) -> Tree:
    settings, classes = step
    shape = (1, settings.stride, 2, len(settings.front_end.frequencies()))
    return jax.jit(settings.network(classes).init)(jax.random.key(seed), np.zeros(shape), np.ones(shape[:2], bool))


def _new_head(step: Step, frozen: Tree, pretrained: Tree, seed: int) -> Tree:
    settings, classes = step
    frames = max(settings.window_frames or 0, settings.label_frames or 0)
    window = np.zeros((1, frames, settings.hop), np.float32), np.ones((1, frames), bool)
    inputs = jax.eval_shape(functools.partial(tokens_of, settings), frozen | pretrained, *window)
    network = settings.encoder_head.network(classes)
    head = jax.jit(network.init)(jax.random.key(seed), *(np.ones(x.shape, x.dtype) for x in inputs))
    changes = jax.tree.map(lambda x: np.zeros(x.size, np.float32), pretrained)
    return {"params": {"head": head["params"], "changes": changes}}
