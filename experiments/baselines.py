"""Trains MFCC-SVM, GTCC-SVM and SIF-SVM on clean clips, and sets them beside the papers' Table 1.

    python -m experiments.baselines --data=rwcp --noise=noisex/

Published rows that tfjax does not implement are shown as quoted.
"""

import sys

from absl.flags import FlagValues

from experiments import common, published
from experiments.comparison import define_trials, report_rows, seeds
from tfjax.cli.program import run_program
from tfjax.recipes.classical.baselines import BASELINES, BaselineRecipe

PUBLISHED = published.FUSION[1] | {f"{name} (CENTRIST paper)": row for name, row in published.CENTRIST.items()}


def define(values: FlagValues) -> None:
    define_trials(values)
    common.define_flags(values)


def main(values: FlagValues) -> None:
    recipes = {f"{feature.upper()}-SVM": BaselineRecipe(feature) for feature in BASELINES}
    settings = {name: recipe.settings() for name, recipe in recipes.items()}
    experiment = common.Experiment.start(values, "baselines", BaselineRecipe.sample_rate)
    experiment.run.begin({"settings": settings} | experiment.protocol())
    results = {name: [experiment.row(name, recipe, seed) for seed in seeds(values)] for name, recipe in recipes.items()}
    report_rows(experiment, results, PUBLISHED, "SIF-SVM", settings)
    experiment.run.finish()


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
