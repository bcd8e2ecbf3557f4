"""Tells the forms of table apart: manifests, Raven tables, and the Audacity and DCASE lists that have no header."""

import itertools
from typing import Literal, NamedTuple

from tfjax.audio.finding import SUFFIXES
from tfjax.data.tables import DELIMITERS, TITLE_LINES, Layout, find_header, split_line
from tfjax.data.times import is_time
from tfjax.errors import InputError
from tfjax.text import some_of

PATHS = ("path", "filename")
LABELS = ("label", "event_label")
TIMES = (("start", "end"), ("onset", "offset"))
RAVEN_PATHS = ("begin path", "begin file")
RAVEN_LABELS = ("annotation", "species", "tags", "class", "label")
RAVEN_TIMES = ("begin time (s)", "end time (s)")
RAVEN_OFFSET = "file offset (s)"
# The columns of a list with no header, by the place of its start. The last is that of the TUT data sets.
HEADERLESS = (
    ["start", "end", "label"],
    ["path", "start", "end", "label"],
    ["path", "scene", "start", "end", "label", "source", "identifier"],
)


class ColumnError(InputError):
    """Data in which the label column that was asked for, or any, cannot be found."""


class Form(NamedTuple):
    """A table's kind and layout."""

    kind: Literal["manifest", "raven", "list"]
    layout: Layout

    @property
    def times(self) -> dict[str, str]:
        """The columns of the start and the end, if it has both."""
        pair = _time_columns(self.layout.names)
        return dict(zip(("start", "end"), pair, strict=True)) if pair else {}

    @property
    def paths(self) -> dict[str, str]:
        """The column that names the recording, if it has one."""
        found = [name for name in (RAVEN_PATHS if self.kind == "raven" else PATHS) if name in self.layout.names]
        return {"path": found[0]} if found else {}

    def present(self, **columns: str) -> dict[str, str]:
        """Those of the columns that it has."""
        return {field: name for field, name in columns.items() if name in self.layout.names}

    def labels(self, label_column: str | None) -> dict[str, str]:
        """The column of the labels. There is none where the events are all of one class."""
        names = self.layout.names
        if self.kind == "list":
            return {"label": "label"}
        if label_column == "":
            return {}
        if label_column is not None:
            found = [name for name in [label_column.strip().lower()] if name in names]
        elif self.kind == "manifest" and (usual := [name for name in LABELS if name in names]):
            found = usual[:1]
        elif self.kind == "manifest" and set(names) <= {*PATHS, *itertools.chain(*TIMES), "split", "fold", ""}:
            return {}
        else:
            found = [name for name in RAVEN_LABELS if name in names]
        if len(found) == 1:
            return {"label": found[0]}
        cause = "several columns may hold the labels" if found else f"it has no {label_column or 'label'} column"
        raise ColumnError(
            f"{cause}. Its columns are {some_of([name for name in self.layout.header if name], len(names))}; "
            'pick one with --label_column=NAME, or give --label_column="" if all the events are of one class'
        )


AUDACITY = Form("list", Layout(0, "\t", HEADERLESS[0], by_line=True))


def find_form(lines: list[str], label_column: str | None = None) -> Form | None:
    """The form of a table, or None for any other text."""
    labels = {*LABELS, *([label_column.strip().lower()] if label_column else [])}

    def is_header(names: list[str]) -> bool:
        return bool(_time_columns(names) or (set(PATHS) & set(names) and labels & set(names)))

    if not (layout := find_header(lines, is_header)):
        return _headerless(lines)
    if _time_columns(layout.names) == RAVEN_TIMES and "path" not in layout.names:
        return Form("raven", layout._replace(by_line=layout.delimiter == "\t"))
    return Form("manifest", layout)


def is_blank(lines: list[str]) -> bool:
    return not any(line.strip(DELIMITERS + " \r\n") for line in lines)


def _time_columns(names: list[str]) -> tuple[str, str] | None:
    return next((pair for pair in (*TIMES, RAVEN_TIMES) if set(pair) <= set(names)), None)


def _headerless(lines: list[str]) -> Form | None:
    """The form that the first line with two times in a row has. A list may open with many bare file names."""
    others = (line for line in lines if not _is_audio(line.strip(DELIMITERS + ' \r\n"')))
    for line, delimiter in itertools.product(itertools.islice(others, TITLE_LINES), DELIMITERS):
        cells = split_line(line, delimiter)
        for place, header in enumerate(HEADERLESS):
            if sum(map(is_time, cells[place : place + 2])) == 2 and (not place or _is_audio(cells[0])):
                first = next(index for index, above in enumerate(lines) if not _is_title(above, delimiter))
                return Form("list", Layout(first, delimiter, header, by_line=True))
    return None


def _is_audio(cell: str) -> bool:
    return "." in cell and cell.rpartition(".")[2].lower() in SUFFIXES and "\t" not in cell


def _is_title(line: str, delimiter: str) -> bool:
    """Whether a line above the first event can be passed over, since it is no damaged row."""
    cells = [cell for cell in split_line(line, delimiter) if cell]
    spaced = sum(map(is_time, line.split()[:2])) == 2
    return len(cells) < 3 and not spaced and not any(is_time(cell) or _is_audio(cell) for cell in cells)
