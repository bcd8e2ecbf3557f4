"""Reads the rows of a table of events, in any of its forms."""

import dataclasses
import math
import os
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from tfjax.data.forms import AUDACITY, RAVEN_OFFSET, Form, find_form, is_blank
from tfjax.data.locating import Locator, file_name, spelt
from tfjax.data.recording import WHOLE, Span
from tfjax.data.tables import Row, naming, read_lines, read_rows
from tfjax.data.times import DECIMALS, read_span, read_time, require_one_decimal_mark
from tfjax.errors import InputError
from tfjax.text import plain_cell, printable, some_of

ANNOTATED = "(annotated)"
SPLITS = ("train", "test")

Find = Callable[[int, str], Path]  # The recording that a row means by a path.


@dataclasses.dataclass(frozen=True)
class Mark:
    """What one row says of a recording. With no span, it says only that the recording was annotated."""

    table: Path
    row: int
    recording: Path
    span: Span | None = None
    label: str = ""
    split: str | None = None
    fold: str | None = None
    probability: float | None = None

    @property
    def place(self) -> str:
        return f"{printable(self.table)}: row {self.row}"

    @property
    def is_event(self) -> bool:
        return self.span is not None and self.label != ANNOTATED


def read_marks(table: Path, namesakes: Sequence[Path], label_column: str | None) -> list[Mark]:
    """A table's marks. `namesakes` holds the recording after which it is named, if there is one."""
    with naming(table):
        form, rows = read_table(table, label_column)
        marks = marks_in(table, form, rows, namesakes, Locator(table).find)
        if marks and (form.kind != "raven" or not namesakes):
            return marks
        return [*marks, Mark(table, 1, _only(namesakes))]


def read_table(table: Path, label_column: str | None) -> tuple[Form, list[Row]]:
    """The form and the rows of a table of events."""
    lines = read_lines(table)
    form = find_form(lines, label_column) or AUDACITY
    return form, [] if is_blank(lines) else _rows(lines, form, label_column)


def marks_in(table: Path, form: Form, rows: list[Row], namesakes: Sequence[Path], find: Find) -> list[Mark]:
    """A mark for each row."""
    recordings = _recordings(table, form, rows, namesakes, find)
    return [_mark(table, row, cells, file) for (row, cells), file in zip(rows, recordings, strict=True)]


def read_part(row: int, cells: dict[str, str]) -> tuple[str | None, str | None]:
    """A row's split and fold."""
    if missing := [field for field in ("split", "fold") if cells.get(field) == ""]:
        raise InputError(f"row {row} has no {missing[0]}")
    split = cells["split"].lower() if "split" in cells else None
    if split not in (*SPLITS, None):
        raise InputError(f"row {row} has the split {cells['split']!r}; it must be train or test")
    return split, cells.get("fold")


def without_unused(rows: list[Row], fields: Sequence[str] = ("split", "fold")) -> list[Row]:
    """The rows, less those of the fields that are empty in all of them."""
    unused = {field for field in fields if not any(cells.get(field) for _, cells in rows)}
    return [(row, {field: cell for field, cell in cells.items() if field not in unused}) for row, cells in rows]


def _rows(lines: list[str], form: Form, label_column: str | None) -> list[Row]:
    if not form.times:
        raise InputError("it has no columns start and end")
    if is_blank(lines[form.layout.first :]):
        return []
    columns = form.paths | form.times | form.labels(label_column) | form.present(probability="probability")
    if "label" not in columns:  # Events may be taken for one class, but an annotated span is still no event.
        columns |= form.present(unused_label="label")
    columns |= form.present(offset=RAVEN_OFFSET) if form.kind == "raven" else form.present(split="split", fold="fold")
    rows = without_unused(read_rows(lines, form.layout, columns), ("split", "fold", "offset"))
    if form.kind == "manifest":
        rows = [(row, {field: plain_cell(cell) for field, cell in cells.items()}) for row, cells in rows]
    if form.kind == "list":  # Audacity gives a label's frequencies on a line of their own.
        rows = [(row, cells) for row, cells in rows if not cells["start"].startswith("\\")]
    require_one_decimal_mark(rows)
    return rows


def _recordings(table: Path, form: Form, rows: list[Row], namesakes: Sequence[Path], find: Find) -> list[Path]:
    """Each row's recording."""
    written = {cells.get("path") for _, cells in rows}
    if "" in written and len(written) > 1:
        raise InputError(f"row {next(row for row, cells in rows if not cells['path'])} has no path")
    if form.kind == "raven":
        _require_placed(rows, len(written))
    if not any(written) or (len(written) == 1 and _means_namesake(table, rows, namesakes)):
        return [_only(namesakes)] * len(rows)
    return [find(row, cells["path"]) for row, cells in rows]


def _means_namesake(table: Path, rows: list[Row], namesakes: Sequence[Path]) -> bool:
    """Whether the one file in a table is the recording beside it, which may since have been moved or renamed."""
    if len(namesakes) != 1:
        return False
    written = rows[0][1]["path"]
    if file_name(written) == file_name(namesakes[0]):
        return True
    places = (spelt(table.parent, written), spelt(Path(), written), table.parent / file_name(written))
    return not any(map(os.path.isfile, places)) and not any(_runs_on(*row) for row in rows)


def _runs_on(row: int, cells: dict[str, str]) -> bool:
    """Whether Raven's Begin Time counts from the start of an earlier file."""
    return "offset" in cells and abs(read_time(row, cells, "offset") - read_time(row, cells, "start")) > 0.01


def _require_placed(rows: list[Row], files: int) -> None:
    for row, cells in rows:
        if (files > 1 and "offset" not in cells) or (not cells.get("path") and _runs_on(row, cells)):
            raise InputError(
                f"row {row} cannot be placed: Begin Time runs on across the files, so the table needs the "
                "measurements File Offset (s), and Begin File or Begin Path"
            )


def _only(namesakes: Sequence[Path]) -> Path:
    if not namesakes:
        raise InputError("it lists no recordings, and no audio file of its name lies beside it")
    if len(namesakes) > 1:
        raise InputError(f"it may describe any of {some_of(namesakes)}; keep one of them beside it")
    return namesakes[0]


def _mark(table: Path, row: int, cells: dict[str, str], recording: Path) -> Mark:
    label = unicodedata.normalize("NFC", cells.get("label", "")).replace("\N{NO-BREAK SPACE}", " ")
    label = ANNOTATED if cells.get("unused_label", label).lower() == ANNOTATED else label
    return Mark(table, row, recording, _span(row, cells, label), label, *read_part(row, cells), _probability(cells))


def _probability(cells: dict[str, str]) -> float | None:
    """It only orders a review, so a cell that is no number is no error."""
    try:
        value = float(cells.get("probability", "").replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _span(row: int, cells: dict[str, str], label: str) -> Span | None:
    if not cells["start"] and not cells["end"] and label in ("", ANNOTATED):
        return WHOLE if label else None
    start, end = read_span(row, cells)
    if label == ANNOTATED and start == end:
        raise InputError(f"row {row} marks a point as {ANNOTATED}; it must be a span")
    if "offset" not in cells:
        return start, end
    offset = read_time(row, cells, "offset")
    return offset, max(round(offset + end - start, DECIMALS), offset)
