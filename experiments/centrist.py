"""Runs the CENTRIST paper's system and its variants, and draws its Figs. 1 and 4.

    python -m experiments.centrist --trials=5 --data=rwcp --noise=noisex/

It runs at 48 kHz. It trains on the first half of each noise, and tests on the second.
"""

import dataclasses
import functools
import sys
from pathlib import Path

import numpy as np
from absl import flags
from absl.flags import FlagValues

from experiments import common, published
from experiments.comparison import define_trials, report_rows, seeds
from tfjax.augment.mixing import mix_clips
from tfjax.cli.program import run_program
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, load_noises, noise_halves, share_noises
from tfjax.evaluation.scores import Evaluation
from tfjax.inference.classifier import Classifier
from tfjax.jobs import Job
from tfjax.recipes.classical.centrist import LEVELS, CentristRecipe, selector_snr
from tfjax.reports import plotting
from tfjax.runtime.runs import Run
from tfjax.signal.snr import METHODS

HEADLINE = "CENTRIST"


def define(values: FlagValues) -> None:
    define_trials(values)
    flags.DEFINE_bool("variants", True, "Also run the rows other than the default system.", flag_values=values)
    common.define_flags(values)


def main(values: FlagValues) -> None:
    recipe = CentristRecipe()
    experiment = common.Experiment.start(values, "centrist", recipe.sample_rate)
    train_noises, test_noises = (load_noises(half, recipe.sample_rate) for half in noise_halves(experiment.noises))
    experiment = dataclasses.replace(experiment, noises=test_noises)
    experiment.run.begin({"settings": recipe.settings(), "variants": values.variants} | experiment.protocol())
    systems = {HEADLINE: (recipe, train_noises)}
    if values.variants:
        systems["grey CENTRIST"] = dataclasses.replace(recipe, colour=False), train_noises
        systems["unseen noises (trained in synthetic noise)"] = recipe, None  # type: ignore[assignment]

    def measure(name: str, job: Job, corpus: Corpus, run: Run) -> dict[str, Evaluation]:
        classifier = job.fit(run)
        rows = {name: experiment.evaluate(classifier, corpus, job.seed, list(LEVELS.values()))}
        return rows | (
            _selectors(experiment, classifier, corpus, job.seed) if name == HEADLINE and values.variants else {}
        )

    results: dict[str, list[Evaluation]] = {}
    for seed in seeds(values):
        corpus = experiment.corpus.with_split(seed)
        for name, (system, noises) in systems.items():
            job = Job.prepare(system, corpus, noises, seed)
            work = functools.partial(measure, name, job, corpus)
            for row, evaluation in experiment.remembered(f"{name}, seed {seed}", job.description(), work).items():
                results.setdefault(row, []).append(evaluation)

    assert experiment.run.folder is not None
    _draw_figures(experiment, experiment.run.folder, results[HEADLINE][0].provenance)
    report_rows(experiment, results, published.CENTRIST, HEADLINE, recipe.settings())
    experiment.run.finish()


def _selectors(
    experiment: common.Experiment, classifier: Classifier, corpus: Corpus, seed: int
) -> dict[str, Evaluation]:
    """The same four SVMs, chosen in other ways."""

    def test(selector: str, *snrs: float | None) -> Evaluation:
        recipe = dataclasses.replace(classifier.recipe, selector=selector)  # type: ignore[type-var]
        return experiment.evaluate(dataclasses.replace(classifier, recipe=recipe), corpus, seed, snrs)

    return {
        "selection by the first 60 ms": test("lead-in", *LEVELS.values()),
        "selection by the true SNR": Evaluation.join([test(name, snr) for name, snr in LEVELS.items()]),
        "the clean SVM alone": test("clean", *LEVELS.values()),
    }


def _draw_figures(experiment: common.Experiment, folder: Path, provenance: str) -> None:
    seed, devices, rate = experiment.values.seed, experiment.run.devices, CentristRecipe.sample_rate
    corpus = experiment.corpus.with_split(seed).part("test")
    example = next(clip for clip in corpus.clips if clip.label == corpus.labels[min(1, len(corpus.labels) - 1)])
    title = example.label + (" (synthetic)" if corpus.synthetic else "")
    plotting.save_figures(plotting.colour_channels(example.samples, rate, title), folder / "figure1")

    kinds = share_noises(corpus.targets, len(experiment.noises), [seed])
    stretches = draw_stretches(experiment.noises.audio, kinds, [len(clip) for clip in corpus.audio], [seed])
    estimates: dict[str, dict] = {method: {} for method in METHODS}
    for name, snr in LEVELS.items():
        mixed = mix_clips(corpus.audio, stretches, snr, devices)
        for method in METHODS:
            estimates[method][name] = np.array(devices.map_clips(selector_snr, CentristRecipe(selector=method), mixed))
    plotting.save_figures(plotting.snr_estimates(estimates, provenance), folder / "figure4")


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
