"""What an evaluation leaves behind: a table on standard output, and files in a folder."""

import contextlib
import importlib.metadata
import platform
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jax

from tfjax.data.corpus import Corpus
from tfjax.evaluation.scores import Evaluation
from tfjax.files import write_json
from tfjax.progress import log
from tfjax.reports.accuracies import Accuracy, condition_label, measured_on, with_provenance, write_accuracies
from tfjax.reports.table_files import write_table
from tfjax.reports.tables import print_table
from tfjax.runtime.devices import Devices
from tfjax.version import VERSION

LIBRARIES = ("av", "jax", "jaxlib", "flax", "optax", "numpy", "scikit-learn", "soundfile", "soxr")
RESULTS = "results.json"


class Stopwatch:
    """Announces each stage, and adds up the seconds that it takes."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextlib.contextmanager
    def stage(self, name: str, message: str) -> Iterator[None]:
        log.info("%s", message)
        start = time.monotonic()
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.monotonic() - start, 2)


def environment(devices: Devices) -> dict[str, Any]:
    return {
        "device": jax.local_devices()[0].device_kind,
        "devices": devices.count,
        "versions": {"python": platform.python_version(), "tfjax": VERSION}
        | {n: importlib.metadata.version(n) for n in LIBRARIES},
    }


def report_context(
    settings: Mapping[str, Any],
    flags: Mapping[str, Any],
    parts: Mapping[str, Corpus],
    stopwatch: Stopwatch,
    devices: Devices,
) -> dict[str, Any]:
    """What stands beside the figures in results.json. `parts` holds the "train" and "test" data that were used."""
    classes = len({label for part in parts.values() for label in part.labels})
    counts = {name: len(part) for name, part in parts.items()} | {"classes": classes}
    kind = "clips" if all(part.of_clips for part in parts.values()) else "recordings"
    return {"settings": settings, "flags": flags, kind: counts, "seconds": stopwatch.seconds, **environment(devices)}


def _snr_cell(condition: str) -> str | float:
    """A number where it is one, so that a negative SNR is not taken for a formula."""
    if condition == "clean":
        return condition
    return int(snr) if (snr := float(condition)).is_integer() else snr


def write_report(
    folder: Path,
    name: str,
    evaluation: Evaluation,
    context: Mapping[str, Any],
    rows: Mapping[str, Accuracy] | None = None,
) -> None:
    """Writes the figures and the tables, and results.json last, with `context` beside the scores.

    `rows` are those of the main table, where it has more than the system's own.
    """
    _write_figures(folder, name, evaluation)
    systems = {system: (row, None) for system, row in (rows or {name: evaluation.accuracy}).items()}
    write_accuracies(folder, systems, evaluation.provenance)
    for stem, table in {"accuracy": _by_noise(evaluation), **_by_class(evaluation)}.items():
        write_table(folder / stem, table, measured_on(evaluation.provenance))
    summary = evaluation.summary()
    write_json(folder / RESULTS, {"accuracy": summary["accuracy"], **context, **summary})
    log.info("Wrote %s", folder / RESULTS)


def print_evaluation(evaluation: Evaluation) -> None:
    header, *rows = _by_noise(evaluation)
    print_table(header, rows, "Accuracy in percent, with its 95% interval")


def _write_figures(folder: Path, name: str, evaluation: Evaluation) -> None:
    from tfjax.reports import plotting  # Matplotlib is slow to import.

    title = with_provenance(name, evaluation.provenance)
    plotting.save_figures(plotting.accuracy_curves({name: [evaluation]}, title), folder / "accuracy")
    shown = {condition_label(condition): evaluation.conditions[condition] for condition in ("0", "clean")}
    plotting.save_figures(
        plotting.class_errors({k: [outcomes] for k, outcomes in shown.items()}, title), folder / "errors"
    )
    for label, outcomes in shown.items():
        figure = plotting.confusion_matrices({label: outcomes}, title)
        plotting.save_figures(figure, folder / f"confusion-{label.replace(' ', '')}")


def _by_class(evaluation: Evaluation) -> dict[str, list[list[object]]]:
    wrong: list[list[object]] = [["snr", "path", "noise", "label", "predicted", "probability"]]
    confusions: list[list[object]] = [["snr", "label", "predicted", "clips"]]
    classes: list[list[object]] = [["snr", "label", "precision", "recall", "clips"]]
    for condition, outcomes in evaluation.conditions.items():
        snr = _snr_cell(condition)
        wrong += [[snr, *row, round(float(p), 4)] for *row, p in zip(*outcomes.where(~outcomes.correct), strict=True)]
        labels, counts = outcomes.confusion()
        confusions += [[snr, labels[i], labels[j], counts[i, j]] for i, j in zip(*counts.nonzero(), strict=True)]
        classes += [[snr, label, *scores.values()] for label, scores in outcomes.by_class().items()]
    return {"wrong": wrong, "confusion": confusions, "classes": classes}


def _by_noise(evaluation: Evaluation) -> list[list[object]]:
    """Accuracy with its 95% interval, for each SNR and each noise."""
    rows: list[list[object]] = [["snr", "noise", "clips", "accuracy", "low", "high", "calibration_error"]]
    for condition, pooled in evaluation.conditions.items():
        snr = _snr_cell(condition)
        for noise, outcomes in [("" if condition == "clean" else "all", pooled), *pooled.by_noise().items()]:
            name = f"{noise} (synthetic)" if noise and evaluation.synthetic_noise else noise
            figures = (outcomes.accuracy, *outcomes.interval, outcomes.calibration_error)
            rows.append([snr, name, len(outcomes.path), *(round(figure, 2) for figure in figures)])
    return rows
