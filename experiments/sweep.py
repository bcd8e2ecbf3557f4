"""Keeps each finished row of an experiment, so that an interrupted one goes on from there."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from experiments.common import Experiment
from tfjax.evaluation.scores import Evaluation, Outcomes
from tfjax.files import remove, write_json
from tfjax.progress import log
from tfjax.training.checkpoints import CHECKPOINTS
from tfjax.training.runs import Run

ROWS = "rows"


def remembered(
    experiment: Experiment,
    title: str,
    description: dict[str, Any],
    measure: Callable[[Run], dict[str, Evaluation]],
) -> dict[str, Evaluation]:
    """What `measure` gives, or gave before. It gets a run of its own, for its checkpoints.

    A row is filed under a digest of its settings, seed and data, so no other row can be taken for it.
    """
    assert experiment.run.folder is not None
    description = description | {"protocol": experiment.protocol()}
    name = hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]
    path, work = experiment.run.folder / ROWS / f"{name}.json", experiment.run.folder / CHECKPOINTS / name
    if experiment.run.resume and path.exists():
        log.info("%s: already finished", title)
        return {key: _from_json(saved) for key, saved in json.loads(path.read_text())["evaluations"].items()}
    run = dataclasses.replace(experiment.run, folder=work, resume=True, overwrite=False)
    run.begin(description)
    with experiment.stopwatch.stage(title, title):
        evaluations = measure(run)
    write_json(
        path, {"title": title, **description, "evaluations": {k: _to_json(e) for k, e in evaluations.items()}}
    )
    if (work / "loss.csv").exists():
        (work / "loss.csv").replace(path.with_suffix(".csv"))
    remove(work)
    return evaluations


def _to_json(evaluation: Evaluation) -> dict[str, Any]:
    conditions = {
        name: [column.tolist() for column in outcomes] for name, outcomes in evaluation.conditions.items()
    }
    return vars(evaluation) | {"conditions": conditions}


def _from_json(saved: dict[str, Any]) -> Evaluation:
    conditions = {
        name: Outcomes._make([*(np.array(column, object) for column in texts), np.array(probability)])
        for name, (*texts, probability) in saved["conditions"].items()
    }
    return Evaluation(**saved | {"conditions": conditions})
