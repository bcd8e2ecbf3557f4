"""Keeps each finished row of a sweep, so that an interrupted one goes on from there."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tfjax.data.events import Event
from tfjax.evaluation.detections import Detections
from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.evaluation.event_scores import EventScores
from tfjax.evaluation.scores import Evaluation, Outcomes
from tfjax.files import remove, write_json
from tfjax.progress import log
from tfjax.reports.evaluations import Stopwatch
from tfjax.runtime.checkpoints import CHECKPOINTS
from tfjax.runtime.runs import Run

ROWS = "rows"

Result = TypeVar("Result", bound=Evaluation | EventEvaluation)


def remembered(
    sweep: Run,
    stopwatch: Stopwatch,
    title: str,
    description: dict[str, Any],
    measure: Callable[[Run], dict[str, Result]],
) -> dict[str, Result]:
    """What `measure` gives, or gave before. It gets a run of its own, for its checkpoints.

    A row is filed under a digest of its `description` (settings, seed and data), so no other is taken for it.
    """
    assert sweep.folder is not None
    name = hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]
    path, work = sweep.folder / ROWS / f"{name}.json", sweep.folder / CHECKPOINTS / name
    if sweep.resume and path.exists():
        log.info("%s: already finished", title)
        return {key: _from_json(saved) for key, saved in json.loads(path.read_text())["evaluations"].items()}
    run = dataclasses.replace(sweep, folder=work, resume=True, overwrite=False)
    run.begin(description)
    with stopwatch.stage(title, title):
        evaluations = measure(run)
    write_json(path, {"title": title, **description, "evaluations": {k: _to_json(e) for k, e in evaluations.items()}})
    if (work / "loss.csv").exists():
        (work / "loss.csv").replace(path.with_suffix(".csv"))
    remove(work)
    return evaluations


def _to_json(evaluation: Evaluation | EventEvaluation) -> dict[str, Any]:
    if isinstance(evaluation, EventEvaluation):
        return {field.name: getattr(evaluation, field.name) for field in dataclasses.fields(evaluation)}
    conditions = {name: [column.tolist() for column in outcomes] for name, outcomes in evaluation.conditions.items()}
    return vars(evaluation) | {"conditions": conditions}


def _from_json(saved: dict[str, Any]) -> Any:
    if "recordings" in saved:
        return dataclasses.replace(EventEvaluation(**saved), recordings=[_detections(*r) for r in saved["recordings"]])
    conditions = {
        name: Outcomes._make([*(np.array(column, object) for column in texts), np.array(probability)])
        for name, (*texts, probability) in saved["conditions"].items()
    }
    return dataclasses.replace(Evaluation(**saved), conditions=conditions)


def _detections(path: str, seconds: float, *saved: Any) -> Detections:
    true, found, candidates = ([Event(*event) for event in events] for events in saved[:3])
    segments = {label: EventScores(*counts) for label, counts in saved[3].items()}
    return Detections(path, seconds, true, found, candidates, segments)
