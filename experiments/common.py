"""What the experiments share: their flags, their data, and one system from training to report."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import (
    REPORT_FILES,
    RUN_FILES,
    Source,
    figure_files,
    matching,
    protect,
    protect_from_sweep,
    protect_inputs,
    table_files,
)
from tfjax.cli.sweep import remembered
from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.data.sources import read_noises
from tfjax.evaluation.evaluator import evaluate_clips
from tfjax.evaluation.scores import SNRS, Evaluation
from tfjax.inference.classifier import Classifier
from tfjax.inference.migrations import migrate_run
from tfjax.jobs import Job, save_model
from tfjax.progress import log
from tfjax.recipes.base import Recipe
from tfjax.reports.accuracies import print_accuracies
from tfjax.reports.evaluations import RESULTS, Stopwatch, report_context, write_report
from tfjax.runtime.hosts import on_first_process
from tfjax.runtime.runs import Run

SWEEP_FILES = (RESULTS, *table_files("table"), *figure_files("accuracy", "errors", "figure[0-9]"))


def define_flags(values: FlagValues) -> None:
    text = "A folder with a subfolder for each class, a CSV manifest, or rwcp. Default: built-in synthetic sounds."
    flags.DEFINE_string("data", None, text, flag_values=values)
    shared.define_labels(values)
    shared.define_test_noise(values)
    shared.define_output(values, "The run's folder. Default: a new one under runs/.")
    shared.define_seed(values)
    shared.define_devices(values)
    shared.define_checkpoints(values)


@dataclasses.dataclass(frozen=True)
class Experiment:
    """An experiment's loaded data, and where it runs."""

    values: FlagValues
    run: Run
    corpus: Corpus
    noises: Corpus
    stopwatch: Stopwatch

    @classmethod
    def start(cls, values: FlagValues, name: str, sample_rate: int, saves_model: bool = False) -> "Experiment":
        """Checks the flags and reads every file, before anything is written."""
        run, stopwatch = shared.start_run(values, name), Stopwatch()
        with stopwatch.stage("read", f"Reading {values.data or 'the built-in synthetic sounds'}"):
            corpus, noises = shared.read_data(values, values.data), read_noises(values.noise)
            on_first_process(lambda: _protect(run, saves_model, [values.data, corpus, noises]))
            noises, corpus = load_noises(noises, sample_rate), corpus.load(sample_rate)
        return cls(values, run, corpus, noises, stopwatch)

    def protocol(self) -> dict[str, Any]:
        """What decides the results besides the systems, for `Run.begin`."""
        corpus = self.corpus.with_split(self.values.seed)
        return {
            "seed": self.values.seed,
            "train_clips": corpus.part("train").digest,
            "test_clips": corpus.part("test").digest,
            "noise": self.noises.digest,
            "every_noise": self.values.every_noise,
        }

    def context(self, settings: Mapping[str, Any], train: Corpus | None = None) -> dict[str, Any]:
        """What stands beside the figures in results.json. `train` is the training data, where it is not all used."""
        corpus = self.corpus.with_split(self.values.seed)
        parts = {"train": train or corpus.part("train"), "test": corpus.part("test")}
        return report_context(settings, self.values.flag_values_dict(), parts, self.stopwatch, self.run.devices)

    def remembered(
        self, title: str, description: dict[str, Any], measure: Callable[[Run], dict[str, Evaluation]]
    ) -> dict[str, Evaluation]:
        return remembered(self.run, self.stopwatch, title, description | {"protocol": self.protocol()}, measure)

    def row(self, name: str, recipe: Recipe, seed: int, snrs: Sequence[float | None] = SNRS) -> Evaluation:
        """One trial of one system that trains on clean clips."""
        corpus = self.corpus.with_split(seed)
        job = Job.prepare(recipe, corpus, None, seed)

        def measure(run: Run) -> dict[str, Evaluation]:
            return {"row": self.evaluate(job.fit(run), corpus, seed, snrs)}

        return self.remembered(f"{name}, seed {seed}", job.description() | {"snrs": snrs}, measure)["row"]

    def evaluate(
        self, classifier: Classifier, corpus: Corpus, seed: int, snrs: Sequence[float | None] = SNRS
    ) -> Evaluation:
        return evaluate_clips(classifier, corpus, self.noises, snrs, seed, self.values.every_noise)


def _protect(run: Run, saves_model: bool, inputs: list[Source]) -> None:
    assert run.folder is not None
    if saves_model:
        protect(matching(run.folder, REPORT_FILES), inputs)
        protect_inputs(matching(run.folder, RUN_FILES), inputs)
    else:
        protect_from_sweep(run.folder, SWEEP_FILES, inputs)


def run_system(
    values: FlagValues,
    name: str,
    recipe: Recipe,
    train_noises: Corpus | None = None,
    clips_per_class: int | None = None,
) -> None:
    """Trains and tests one system. The run's folder gets the report, and is a model folder too."""
    experiment = Experiment.start(values, recipe.name, recipe.sample_rate, saves_model=True)
    run, stopwatch, corpus = experiment.run, experiment.stopwatch, experiment.corpus.with_split(values.seed)
    examples = corpus.part("train").sample(clips_per_class, values.seed) if clips_per_class else corpus
    job = Job.prepare(recipe, examples, train_noises, values.seed)
    if run.begin(job.description() | experiment.protocol(), migrate_run):
        with stopwatch.stage(
            "train", f"Training {name} on {len(job.corpus)} clips of {len(job.corpus.labels)} classes"
        ):
            classifier = job.fit(run)
            save_model(classifier, run)
        with stopwatch.stage("test", f"Testing on {len(corpus.part('test'))} clips"):
            evaluation = experiment.evaluate(classifier, corpus, values.seed)
        if run.own_folder:
            write_report(run.own_folder, name, evaluation, experiment.context(job.recipe.settings(), job.corpus))
        run.finish()
    else:
        log.info("This run has already finished")
    if run.own_folder:
        results = json.loads((run.own_folder / RESULTS).read_text())
        print_accuracies({name: results["accuracy"]}, results["provenance"])
