"""Our rows, averaged over trials, beside published ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from absl import flags
from absl.flags import FlagValues

from experiments.common import Experiment
from tfjax.evaluation.scores import Evaluation, with_means
from tfjax.files import write_json
from tfjax.progress import log
from tfjax.reports import plotting
from tfjax.reports.accuracies import print_accuracies, write_accuracies
from tfjax.reports.evaluations import RESULTS

Accuracy = Mapping[str, float]

CAVEAT = (
    "Published rows are for the papers' own selection of RWCP classes and clips, under the whole NOISEX-92 "
    "recordings. They compare with ours only as far as the data given here matches that."
)


def define_trials(values: FlagValues) -> None:
    text = "Repeat with this many seeds, from --seed up, and give the mean and the standard deviation."
    flags.DEFINE_integer("trials", 1, text, lower_bound=1, flag_values=values)


def seeds(values: FlagValues) -> range:
    return range(values.seed, values.seed + values.trials)


def over_trials(evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    """The mean, the sample standard deviation where there are several trials, and the trials themselves."""
    trials = [with_means(evaluation.accuracy) for evaluation in evaluations]
    columns = {name: [trial[name] for trial in trials] for name in trials[0]}
    return {
        "accuracy": {name: float(np.mean(column)) for name, column in columns.items()},
        "spread": {name: float(np.std(c, ddof=1)) for name, c in columns.items()} if len(trials) > 1 else None,
        "trials": trials,
        "accuracy_by_noise": Evaluation.join(evaluations).summary()["accuracy_by_noise"],
    }


def report_rows(
    experiment: Experiment,
    results: Mapping[str, Sequence[Evaluation]],
    published: Mapping[str, Accuracy],
    headline: str,
    settings: Mapping[str, Any],
) -> None:
    """Writes the table, its figure and results.json, and prints the table. `headline` names the row for "accuracy".

    A published row that we have no row for is shown as quoted. None is shown beside anything synthetic.
    """
    folder, provenance = experiment.run.folder, results[headline][0].provenance
    assert folder is not None
    published = {} if provenance else {name: with_means(dict(row)) for name, row in published.items()}
    rows: dict[str, Any] = {
        name: over_trials(trials) | {"published": published.get(name)} for name, trials in results.items()
    }
    quoted = {name: row for name, row in published.items() if name not in rows}

    lines: dict[str, tuple[Accuracy, Accuracy | None]] = {}
    for name, row in rows.items():
        lines[name] = row["accuracy"], row["spread"]
        if row["published"]:
            lines[f"{name}, published"] = row["published"], None
    lines |= {f"{name}, quoted": (row, None) for name, row in quoted.items()}
    note = f"Measured on {provenance}." if provenance else CAVEAT
    write_accuracies(folder, lines, provenance, note)
    beside = {headline: published[headline]} if headline in published else {}
    plotting.save_figures(plotting.accuracy_curves(results, provenance, beside), folder / "accuracy")
    content = {
        "accuracy": {name: rows[headline]["accuracy"][name] for name in results[headline][0].conditions},
        "system": headline,
        "accuracy_by_noise": rows[headline]["accuracy_by_noise"],
        "provenance": provenance,
        "rows": rows,
        "quoted": quoted,
    }
    write_json(folder / RESULTS, content | experiment.context(settings))
    print_accuracies({name: accuracy for name, (accuracy, _) in lines.items()}, provenance)
    log.info("%s\nWrote %s", note, folder / "table.md")
