"""Runs every system in Table 1 of both papers, on the same clips and noises, and sets each beside the published row.

    python -m experiments.baselines --data=rwcp --noise=noisex/ --out=runs/table1
    python -m experiments.baselines --rows=MFCC-HMM,ETSI-AFE

After an interruption, or to add rows, give the same --out and --resume.
"""

import dataclasses
import itertools
import sys
from collections.abc import Callable

from absl import flags
from absl.flags import FlagValues

from experiments import common, published
from experiments.common import Experiment
from experiments.comparison import define_trials, report_rows, seeds
from experiments.tables import TABLES
from tfjax.augment.noise import coloured_noises
from tfjax.cli.program import run_program
from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises, noise_halves, share_noises
from tfjax.errors import InputError, require_choice
from tfjax.evaluation.scores import Evaluation
from tfjax.jobs import Job
from tfjax.recipes.base import Recipe
from tfjax.recipes.classical.baselines import BaselineRecipe
from tfjax.recipes.classical.centrist import CentristRecipe
from tfjax.recipes.classical.hmm import HmmRecipe
from tfjax.recipes.classical.spd import SpdRecipe
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE

HEADLINE = "SIF-SVM"

Trial = Callable[[Experiment, Recipe, int, Run], Evaluation]


def on_clean_clips(experiment: Experiment, recipe: Recipe, seed: int, run: Run) -> Evaluation:
    return _train_and_test(experiment, recipe, None, seed, run)


def in_the_other_noises(experiment: Experiment, recipe: Recipe, seed: int, run: Run) -> Evaluation:
    """Each noise's share of the test clips goes to a model that trained in the other noises."""
    corpus, noises, parts = experiment.corpus.with_split(seed), experiment.noises, []
    test = corpus.part("test")
    kinds = share_noises(test.targets, len(noises), [seed, 4])  # As `evaluate` shares them.
    for kind, noise in enumerate(noises.recordings):
        if clips := list(itertools.compress(test.clips, (kinds == kind) | experiment.values.every_noise)):
            others = noises.having(other for other in noises.recordings if other is not noise)
            classifier = Job.prepare(recipe, corpus, others or _synthetic_noises(seed), seed).fit(run)
            in_one_noise = dataclasses.replace(experiment, noises=noises.having([noise]))
            parts.append(in_one_noise.evaluate(classifier, test.having(clips), seed))
    return Evaluation.join(parts)


def in_the_first_halves(experiment: Experiment, recipe: Recipe, seed: int, run: Run) -> Evaluation:
    """It trains in the first half of each noise, and is tested in the second."""
    train, test = noise_halves(load_noises(experiment.noises, recipe.sample_rate))
    return _train_and_test(dataclasses.replace(experiment, noises=test), recipe, train, seed, run)


def _train_and_test(experiment: Experiment, recipe: Recipe, noises: Corpus | None, seed: int, run: Run) -> Evaluation:
    corpus = experiment.corpus.with_split(seed)
    return experiment.evaluate(Job.prepare(recipe, corpus, noises, seed).fit(run), corpus, seed)


def _synthetic_noises(seed: int) -> Corpus:
    sounds = coloured_noises(SAMPLE_RATE, seed)
    return Corpus.from_arrays(sounds, range(len(sounds)), SAMPLE_RATE)


ROWS: dict[str, tuple[Recipe, Trial]] = {
    "MFCC-HMM": (HmmRecipe("mfcc"), on_clean_clips),
    "MFCC-SVM": (BaselineRecipe("mfcc"), on_clean_clips),
    "ETSI-AFE": (HmmRecipe("etsi"), on_clean_clips),
    "MPEG-7": (HmmRecipe("mpeg7"), on_clean_clips),
    "Gabor": (HmmRecipe("gabor"), on_clean_clips),
    "GTCC-SVM": (BaselineRecipe("gtcc"), on_clean_clips),
    "MP+MFCC": (HmmRecipe("mp"), on_clean_clips),
    "SIF-SVM": (BaselineRecipe("sif"), on_clean_clips),
    "SIF-DNN": (TABLES[2]["SIF-DNN"], on_clean_clips),
    "SIF-CNN": (TABLES[2]["SIF-CNN"], on_clean_clips),
    "Gabor-HMM": (HmmRecipe("gabor"), in_the_other_noises),
    "MFCC-HMM (CENTRIST paper)": (HmmRecipe("mfcc"), in_the_other_noises),
    "SPD-IF": (SpdRecipe(), on_clean_clips),
    "CENTRIST": (CentristRecipe(), in_the_first_halves),
}


def define(values: FlagValues) -> None:
    flags.DEFINE_list("rows", list(ROWS), "The systems to run.", flag_values=values)
    define_trials(values)
    common.define_flags(values)


def main(values: FlagValues) -> None:
    for name in values.rows:
        require_choice("rows", name, ROWS)
    if not (names := [name for name in ROWS if name in values.rows]):
        raise InputError(f"--rows is empty; choose from {', '.join(ROWS)}")
    experiment = Experiment.start(values, "baselines", SAMPLE_RATE)
    experiment.run.begin({"table": 1} | experiment.protocol())  # Each row is filed under its own settings.
    results = {name: [_row(experiment, name, seed) for seed in seeds(values)] for name in names}
    settings = {name: ROWS[name][0].settings() for name in names}
    beside = {name: published.TABLE_1[name] for name in names}
    report_rows(experiment, results, beside, HEADLINE if HEADLINE in names else names[0], settings)
    experiment.run.finish()


def _row(experiment: Experiment, name: str, seed: int) -> Evaluation:
    recipe, trial = ROWS[name]
    description = {"row": name, "seed": seed, "settings": recipe.settings()}
    return experiment.remembered(
        f"{name}, seed {seed}", description, lambda run: {"row": trial(experiment, recipe, seed, run)}
    )["row"]


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
