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
from tfjax.evaluation.scores import Evaluation, with_means
from tfjax.files import write_csv, write_json
from tfjax.progress import log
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


def condition_heading(name: str) -> str:
    """A heading that does not start with a minus, which a spreadsheet would take for a formula."""
    return name if name[0].isalpha() else f"SNR {name}"


def _snr_cell(condition: str) -> str | float:
    """A number where it is one, so that a negative SNR is not taken for a formula."""
    if condition == "clean":
        return condition
    return int(snr) if (snr := float(condition)).is_integer() else snr


def print_accuracies(systems: Mapping[str, Mapping[str, float]], provenance: str) -> None:
    """A row for each system. Where anything was synthetic, each row says so."""
    rows = {f"{name} ({provenance})" if provenance else name: with_means(dict(row)) for name, row in systems.items()}
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = ([name, *(round(row[c], 2) if c in row else "" for c in columns)] for name, row in rows.items())
    print_table(["system", *map(condition_heading, columns)], cells, "Accuracy (%)")


def write_report(folder: Path, name: str, evaluation: Evaluation, context: Mapping[str, Any]) -> None:
    """Writes the plots and the lists, and results.json last, with `context` beside the figures."""
    from tfjax.reports import plotting  # Matplotlib is slow to import.

    title = f"{name} ({evaluation.provenance})" if evaluation.provenance else name
    plotting.save_figure(plotting.accuracy_curves({name: evaluation.accuracy}, title), folder / "accuracy.png")
    for condition, suffix in (("clean", "clean"), ("0", "0dB")):
        figure = plotting.confusion_matrices({suffix: evaluation.conditions[condition]}, title)
        plotting.save_figure(figure, folder / f"confusion-{suffix}.png")

    wrong: list[list[object]] = [["snr", "path", "noise", "label", "predicted", "probability"]]
    confusions: list[list[object]] = [["snr", "label", "predicted", "clips"]]
    classes: list[list[object]] = [["snr", "label", "precision", "recall", "clips"]]
    for condition, outcomes in evaluation.conditions.items():
        snr = _snr_cell(condition)
        wrong += [[snr, *row, round(float(p), 4)] for *row, p in zip(*outcomes.where(~outcomes.correct), strict=True)]
        labels, counts = outcomes.confusion()
        confusions += [[snr, labels[i], labels[j], counts[i, j]] for i, j in zip(*counts.nonzero(), strict=True)]
        classes += [[snr, label, *scores.values()] for label, scores in outcomes.by_class().items()]
    for file, rows in (("wrong", wrong), ("confusion", confusions), ("classes", classes)):
        write_csv(folder / f"{file}.csv", rows)
    summary = evaluation.summary()
    write_json(folder / RESULTS, {"accuracy": summary["accuracy"], **context, **summary})
    log.info("Wrote %s", folder / RESULTS)


def print_evaluation(evaluation: Evaluation) -> None:
    """Accuracy with its 95% interval, for each SNR and each noise."""
    rows = []
    for condition, pooled in evaluation.conditions.items():
        snr = _snr_cell(condition)
        for noise, outcomes in [("" if condition == "clean" else "all", pooled), *pooled.by_noise().items()]:
            name = f"{noise} (synthetic)" if noise and evaluation.synthetic_noise else noise
            figures = (outcomes.accuracy, *outcomes.interval, outcomes.calibration_error)
            rows.append([snr, name, len(outcomes.path), *(round(figure, 2) for figure in figures)])
    header = ["snr", "noise", "clips", "accuracy", "low", "high", "calibration_error"]
    print_table(header, rows, "Accuracy in percent, with its 95% interval")
