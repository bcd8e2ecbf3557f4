"""Reads a CSV manifest, as people and spreadsheets write it."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tfjax.data.recording import Recording
from tfjax.errors import InputError
from tfjax.text import printable

COLUMNS = ("path", "label", "split", "fold")
SPLITS = ("train", "test")
DELIMITERS = ",;\t|"


def read_manifest(manifest: Path) -> list[Recording]:
    """The clips that a file with `path,label[,split][,fold]` lists. A row that is repeated counts once."""
    try:
        return _unique_clips(manifest)
    except UnicodeDecodeError:
        problem = 'it is not UTF-8 text; save it as "CSV UTF-8"'
    except (InputError, csv.Error) as error:
        problem = str(error)
    raise InputError(f"{printable(manifest)}: {problem}")


def _unique_clips(manifest: Path) -> list[Recording]:
    seen: dict[str, tuple[int, Recording]] = {}
    for row, cells in _rows(manifest.read_text(encoding="utf-8-sig")):
        clip = _clip(manifest.parent, row, cells)
        first_row, first = seen.setdefault(os.path.realpath(clip.name), (row, clip))
        for column in COLUMNS[1:]:
            if (before := getattr(first, column)) != (now := getattr(clip, column)):
                consequence = "" if column == "label" else ", so the score would be false"
                raise InputError(
                    f"rows {first_row} and {row} give {printable(cells['path'])} "
                    f"the {column} {before!r} and {now!r}{consequence}"
                )
    if not seen:
        raise InputError("it lists no clips")
    return [clip for _, clip in seen.values()]


def _clip(folder: Path, row: int, cells: dict[str, str]) -> Recording:
    if missing := [column for column, cell in cells.items() if not cell]:
        raise InputError(f"row {row} has no {missing[0]}")
    split = cells["split"].lower() if "split" in cells else None
    if split not in (*SPLITS, None):
        raise InputError(f"row {row} has the split {cells['split']!r}; it must be train or test")
    # A manifest may come from another system, whose separators and Unicode forms differ from this one's.
    slashed = cells["path"].replace("\\", "/")
    spellings = [cells["path"], slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]  # type: ignore[arg-type]
    path = next((folder / s for s in spellings if os.path.exists(folder / s)), folder / slashed)
    return Recording.clip(str(path), unicodedata.normalize("NFC", cells["label"]), split=split, fold=cells.get("fold"))


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and cells. Lines above the header, blank rows and other columns are passed over."""
    if "\0" in text:
        raise InputError('it is not UTF-8 text; save it as "CSV UTF-8"')
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines)
    if repeated := [column for column in COLUMNS if header.count(column) > 1]:
        raise InputError(f"the header has two {repeated[0]} columns")
    width = max(index for index, name in enumerate(header) if name) + 1
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    body = []
    for row, raw in enumerate(reader, start + 2):
        cells = [cell.strip() for cell in raw]
        if any(cells[width:]):
            raise InputError(f"row {row} has more cells than the header; put quotes around text with {delimiter!r}")
        if any(cells) and [cell.lower() for cell in cells] != header:
            body.append((row, dict(zip(header, cells + [""] * width, strict=False))))
    used = [c for c in COLUMNS if c in COLUMNS[:2] or any(cells.get(c) for _, cells in body)]
    for row, named in body:
        if any("\n" in named[column] for column in used):
            raise InputError(f"row {row} has a line break inside a cell; is a closing quote missing?")
        yield row, {column: named[column] for column in used}


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:100]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in cells]
            if "path" in names and "label" in names:
                return index, delimiter, names
    raise InputError("it has no header row with the columns path and label")
