"""Trains and tests once for each fold of a manifest or a folder, of clips or of annotated recordings.

    tfjax crossvalidate DATA
    tfjax crossvalidate clips.csv --noise=my-street/ --out=folds

The report pools the folds, as `tfjax evaluate` would write it, and adds each fold's scores.
"""

import functools
from pathlib import Path
from typing import Any

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import REPORT_FILES, protect_from_sweep
from tfjax.cli.recipes import chosen_recipe, define_recipe
from tfjax.cli.scoring import define_scoring, scoring_options
from tfjax.cli.sweep import remembered
from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.data.sources import read_noises
from tfjax.evaluation.evaluator import evaluate, scores_events
from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.evaluation.folds import fold_splits
from tfjax.evaluation.scores import Evaluation
from tfjax.jobs import Job
from tfjax.reports.accuracies import TABLE, print_accuracies
from tfjax.reports.detections import print_event_scores, write_event_report, write_event_scores
from tfjax.reports.evaluations import Stopwatch, report_context, write_report
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE


def define(values: FlagValues) -> None:
    shared.define_output(values, "The report's folder. Default: a new one under runs/.")
    define_recipe(values)
    define_scoring(values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)
    shared.define_devices(values)
    shared.define_checkpoints(values)


def main(values: FlagValues, DATA: str) -> None:
    run, stopwatch = shared.start_run(values, "crossvalidate"), Stopwatch()
    recipe, train_noises = chosen_recipe(values, values.recipe)
    corpus = shared.read_data(values, DATA)
    of_events = scores_events(recipe, corpus)
    options, noises = scoring_options(values, of_events), None if of_events else read_noises(values.noise)
    assert run.folder is not None
    protect_from_sweep(run.folder, REPORT_FILES, [DATA, corpus, noises, train_noises])
    fold_splits(corpus)  # Refuses a corpus without folds before its audio is read.
    corpus = _checked(corpus)
    splits = dict(fold_splits(corpus))
    protocol = options | {
        "recipe": recipe.name,
        "settings": recipe.settings(),
        "seed": values.seed,
        "folds": {fold: split.part("test").digest for fold, split in splits.items()},
        "corpus": corpus.digest,
        "noise": _noise_digest(noises),
        "train_noise": _noise_digest(train_noises),
    }
    run.begin(protocol)

    def measure(split: Corpus, run: Run) -> dict[str, Any]:
        classifier = Job.prepare(recipe, split, train_noises, values.seed).fit(run)
        return {"fold": evaluate(classifier, split, noises, **options)}

    results = {}
    for fold, split in splits.items():
        work = functools.partial(measure, split)
        results[f"fold {fold}"] = remembered(run, stopwatch, f"Fold {fold}", protocol | {"fold": fold}, work)["fold"]
    flags = values.flag_values_dict() | {"data": DATA}
    context = report_context(recipe.settings(), flags, {"test": corpus}, stopwatch, run.devices)
    (_report_events if of_events else _report_clips)(run.folder, recipe.name, results, context)
    run.finish()


def _checked(corpus: Corpus) -> Corpus:
    """The corpus with its digests. Each fold loads it at a rate of its own, but a bad clip must not wait for that."""
    known = corpus.load(SAMPLE_RATE) if corpus.of_clips else corpus
    return corpus.having(recording.identified().unloaded() for recording in known.recordings)


def _noise_digest(noises: Corpus | None) -> str | None:
    return load_noises(noises, SAMPLE_RATE).digest if noises else None


def _report_clips(folder: Path, name: str, results: dict[str, Evaluation], context: dict[str, Any]) -> None:
    pooled, rows = Evaluation.join(list(results.values())), {fold: e.accuracy for fold, e in results.items()}
    rows["mean of folds"] = {c: sum(row[c] for row in rows.values()) / len(rows) for c in pooled.conditions}
    write_report(folder, name, pooled, {"folds": rows} | context, rows)
    print_accuracies(rows, pooled.provenance)


def _report_events(folder: Path, name: str, results: dict[str, EventEvaluation], context: dict[str, Any]) -> None:
    pooled, rows = EventEvaluation.join(list(results.values())), {fold: e.overall() for fold, e in results.items()}
    write_event_scores(folder / TABLE, "fold", rows, pooled)
    write_event_report(folder, name, pooled, {"folds": rows} | context)
    print_event_scores("fold", rows, pooled)
