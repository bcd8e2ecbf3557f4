"""Reads a table of text, as people and spreadsheets write it."""

import contextlib
import csv
import io
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tfjax.errors import InputError
from tfjax.text import printable

DELIMITERS = "\t;|,"  # The comma is last, since it may be a decimal one.
TITLE_LINES = 100  # How far down a table may start.
NOT_UTF8 = 'it is not UTF-8 text; save it as "CSV UTF-8"'

Row = tuple[int, dict[str, str]]  # Its number, counted from 1, and its cells.


class Layout(NamedTuple):
    """Where a table's rows start, and how they are cut into cells.

    Args:
        first: The index of the first line below the header.
        delimiter: What parts the cells.
        header: The columns' names, as they are written.
        by_line: Whether each line is a row whatever quotes it holds, as in the formats that have no quoting.
    """

    first: int
    delimiter: str
    header: list[str]
    by_line: bool = False

    @property
    def names(self) -> list[str]:
        return [name.lower() for name in self.header]


@contextlib.contextmanager
def naming(table: Path) -> Iterator[None]:
    """Puts the file's name before whatever is found wrong with it."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{printable(table)}: {NOT_UTF8}") from None
    except (OSError, csv.Error) as error:
        raise InputError(f"{printable(table)}: {getattr(error, 'strerror', error)}") from None
    except InputError as error:
        raise type(error)(f"{printable(table)}: {error}") from None


def read_lines(table: Path) -> list[str]:
    text = table.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise InputError(NOT_UTF8)
    return io.StringIO(text).readlines()


def split_line(line: str, delimiter: str) -> list[str]:
    """One line's cells. Quotes that do not enclose a cell are part of its text."""
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True), [])
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> Layout | None:
    """The layout below the first line whose lower-case cells are a header."""
    for index, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            layout = Layout(index + 1, delimiter, [cell.strip() for cell in cells])
            if is_header(layout.names):
                return layout
    return None


def read_rows(lines: list[str], layout: Layout, columns: Mapping[str, str]) -> list[Row]:
    """The rows that are not blank. `columns` gives, for each field to keep, its column's name in lower case."""
    names = layout.names
    if repeated := [name for name in columns.values() if names.count(name) > 1]:
        raise InputError(f"the header has two {printable(repeated[0])} columns")
    places = {field: names.index(name) for field, name in columns.items()}
    width = max(index for index, name in enumerate(names) if name) + 1
    rows = []
    for row, cells in enumerate(_cells(lines[layout.first :], layout), layout.first + 1):
        if any(cells[width:]):
            raise InputError(
                f"row {row} has more cells than the {width} columns; put quotes around text with {layout.delimiter!r}"
            )
        if any(cells) and [cell.lower() for cell in cells] != names:
            kept = {field: cells[place] if place < len(cells) else "" for field, place in places.items()}
            if any("\n" in cell for cell in kept.values()):
                raise InputError(f"row {row} has a line break inside a cell; is a closing quote missing?")
            rows.append((row, kept))
    return rows


def _cells(lines: list[str], layout: Layout) -> Iterator[list[str]]:
    if layout.by_line:
        return (split_line(line, layout.delimiter) for line in lines)
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
    return ([cell.strip() for cell in cells] for cells in reader)
