"""What an evaluation on annotated recordings leaves behind: a table on standard output, and files in a folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.files import write_json
from tfjax.progress import log
from tfjax.reports.evaluations import RESULTS
from tfjax.reports.events import CSV_HEADER, csv_rows
from tfjax.reports.table_files import write_table
from tfjax.reports.tables import print_table

Figures = Mapping[str, float]


def write_event_report(folder: Path, name: str, evaluation: EventEvaluation, context: Mapping[str, Any]) -> None:
    """Writes the plot and the lists, and results.json last, with `context` beside the figures."""
    from tfjax.reports import plotting  # Matplotlib is slow to import.

    plotting.save_figures(plotting.precision_recall(evaluation, name), folder / "precision-recall")
    missed, false = (csv_rows((Path(path), event) for path, event in events) for events in evaluation.mistakes())
    write_table(folder / "missed", [row[:4] for row in (CSV_HEADER, *missed)])  # A mark has no probability.
    write_table(folder / "false", [CSV_HEADER, *false])
    write_table(folder / "classes", [["label", *evaluation.overall()], *_rows(evaluation.by_class().items())])
    write_json(folder / RESULTS, {**evaluation.summary(), **context})
    log.info("Wrote %s", folder / RESULTS)


def write_event_scores(stem: Path, heading: str, rows: Mapping[str, Figures], evaluation: EventEvaluation) -> None:
    """The table that `print_event_scores` prints."""
    write_table(stem, _with_total(heading, rows, evaluation), f"{_title(evaluation)}.")


def print_event_scores(heading: str, rows: Mapping[str, Figures], evaluation: EventEvaluation) -> None:
    header, *body = _with_total(heading, rows, evaluation)
    print_table(header, body, _title(evaluation))


def _with_total(heading: str, rows: Mapping[str, Figures], evaluation: EventEvaluation) -> list[list[object]]:
    """A row for each class or fold, and a last one for them all."""
    overall = evaluation.overall()
    return [[heading, *overall], *_rows([*rows.items(), ("(all)", overall)])]


def _title(evaluation: EventEvaluation) -> str:
    events = evaluation.overall()["events"]
    return f"{events} events in {evaluation.minutes:.1f} minutes, with a collar of {evaluation.collar:g} s"


def _rows(named: Iterable[tuple[str, Figures]]) -> list[list[object]]:
    return [[name, *(round(figure, 3) for figure in figures.values())] for name, figures in named]
