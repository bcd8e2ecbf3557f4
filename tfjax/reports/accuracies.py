"""The papers' kind of table: a row for each system, and its accuracy in a column for each SNR."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tfjax.evaluation.scores import with_means
from tfjax.reports.table_files import Estimate, write_table
from tfjax.reports.tables import print_table

Accuracy = Mapping[str, float]
TABLE = "table"


def condition_heading(name: str) -> str:
    """A heading that does not start with a minus, which a spreadsheet would take for a formula."""
    return name if name[0].isalpha() else f"SNR {name}"


def condition_label(name: str) -> str:
    """A condition, for a reader."""
    return name if name[0].isalpha() else f"{name} dB"


def print_accuracies(systems: Mapping[str, Accuracy], provenance: str) -> None:
    """A row for each system. Where anything was synthetic, each row says so."""
    rows = {with_provenance(name, provenance): with_means(dict(row)) for name, row in systems.items()}
    columns = _columns(rows.values())
    cells = ([name, *_rounded(row, columns)] for name, row in rows.items())
    print_table(["system", *map(condition_heading, columns)], cells, "Accuracy (%)")


def write_accuracies(
    folder: Path, systems: Mapping[str, tuple[Accuracy, Accuracy | None]], provenance: str, note: str = ""
) -> None:
    """Writes table.csv, .md and .tex, from each system's means and any standard deviations over seeds.

    The CSV has the printed table, and then a column for each standard deviation.
    """
    lines = {name: (with_means(dict(means)), spread or {}) for name, (means, spread) in systems.items()}
    columns, spreads = (_columns(rows) for rows in zip(*lines.values(), strict=True))
    header = ["system", *map(condition_heading, columns), *(f"{condition_heading(c)} sd" for c in spreads)]
    rows: list[list[object]] = [[*header]]
    shown: list[list[object]] = [["system", *map(condition_label, columns)]]
    for name, (means, spread) in lines.items():
        rows.append([with_provenance(name, provenance), *_rounded(means, columns), *_rounded(spread, spreads)])
        shown.append([name, *(Estimate(means[c], spread.get(c)) if c in means else None for c in columns)])
    unit = "Accuracy in percent" + (": the mean ± the standard deviation over seeds." if spreads else ".")
    write_table(folder / TABLE, rows, f"{unit} {note or measured_on(provenance)}".strip(), shown=shown)


def measured_on(provenance: str) -> str:
    return provenance and f"Measured on {provenance}."


def with_provenance(name: str, provenance: str) -> str:
    return f"{name} ({provenance})" if provenance else name


def _columns(rows: Iterable[Accuracy]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _rounded(row: Accuracy, columns: list[str]) -> list[object]:
    return [round(row[column], 2) if column in row else "" for column in columns]
