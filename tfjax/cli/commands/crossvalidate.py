"""Trains and tests once for each value of a manifest's fold column.

    tfjax crossvalidate DATA
    tfjax crossvalidate clips.csv --noise=my-street/ --out=folds

The report pools the folds, as `tfjax evaluate` would write it, and adds each fold's accuracy.
"""

import functools

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import REPORT_FILES, protect_from_sweep
from tfjax.cli.recipes import chosen_recipe, define_recipe
from tfjax.cli.sweep import remembered
from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.data.sources import read_noises
from tfjax.evaluation.evaluator import evaluate
from tfjax.evaluation.folds import fold_splits
from tfjax.evaluation.scores import Evaluation
from tfjax.jobs import Job
from tfjax.reports.evaluations import Stopwatch, print_accuracies, report_context, write_report
from tfjax.runtime.runs import Run


def define(values: FlagValues) -> None:
    shared.define_output(values, "The report's folder. Default: a new one under runs/.")
    define_recipe(values)
    shared.define_test_noise(values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)
    shared.define_devices(values)
    shared.define_checkpoints(values)


def main(values: FlagValues, DATA: str) -> None:
    run, stopwatch = shared.start_run(values, "crossvalidate"), Stopwatch()
    recipe, train_noises = chosen_recipe(values, values.recipe)
    corpus, noises = (
        shared.read_data(values, DATA),
        load_noises(read_noises(values.noise), recipe.sample_rate),
    )
    assert run.folder is not None
    protect_from_sweep(run.folder, REPORT_FILES, [DATA, corpus, noises, train_noises])
    fold_splits(corpus)  # Refuses a corpus without folds before its audio is read.
    corpus = corpus.load(recipe.sample_rate)
    splits = dict(fold_splits(corpus))
    jobs = {fold: Job.prepare(recipe, split, train_noises, values.seed) for fold, split in splits.items()}
    protocol = {"corpus": corpus.digest, "noise": noises.digest, "every_noise": values.every_noise}
    run.begin(protocol | {"folds": {fold: job.description() for fold, job in jobs.items()}})

    def measure(job: Job, split: Corpus, run: Run) -> dict[str, Evaluation]:
        return {"fold": evaluate(job.fit(run), split, noises, seed=values.seed, every_noise=values.every_noise)}

    results = {}
    for fold, job in jobs.items():
        work = functools.partial(measure, job, splits[fold])
        results[f"fold {fold}"] = remembered(run, stopwatch, f"Fold {fold}", protocol | job.description(), work)["fold"]

    pooled, rows = Evaluation.join(list(results.values())), {name: e.accuracy for name, e in results.items()}
    rows["mean of folds"] = {c: sum(row[c] for row in rows.values()) / len(rows) for c in pooled.conditions}
    flags = values.flag_values_dict() | {"data": DATA}
    context = report_context(recipe.settings(), flags, {"test": corpus}, stopwatch, run.devices)
    write_report(run.folder, recipe.name, pooled, {"folds": rows} | context)
    run.finish()
    print_accuracies(rows, pooled.provenance)
