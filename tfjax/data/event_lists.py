"""Reads a table of events to look at or to listen to. Unlike training, that can go on without some recordings."""

from pathlib import Path
from typing import NamedTuple

from tfjax.data.annotations import ONE_CLASS
from tfjax.data.events import Event
from tfjax.data.locating import Locator, namesakes, recordings_beside
from tfjax.data.marks import Mark, marks_in, read_table
from tfjax.data.sources import audio_files
from tfjax.data.tables import naming
from tfjax.errors import InputError
from tfjax.text import printable


class EventList(NamedTuple):
    """What a table says, and what became of its recordings.

    Args:
        marks: The rows of the recordings that were found.
        moved: The recordings that are not where the table says, and what it calls them.
        lost: Why each of the others was not found.
    """

    marks: list[Mark]
    moved: dict[Path, str]
    lost: list[str]


def read_event_list(table: Path, audio: str | Path | None, label_column: str | None) -> EventList:
    """`audio` is the recording of a table that names none, or where to look for recordings that have moved."""
    files = [] if audio is None else audio_files(audio)
    locator, lost = Locator(table, files), dict[Path, str]()

    def find(row: int, written: str) -> Path:
        try:
            return Path(written) if Path(written) in lost else locator.find(row, written)
        except InputError as error:
            lost[Path(written)] = str(error)
            return Path(written)

    with naming(table):
        form, rows = read_table(table, label_column)
        if not rows:
            return EventList([], {}, [])
        beside = _namesakes(table, audio, files)
        if not beside and not any(cells.get("path") for _, cells in rows):
            raise InputError("it names no recording, and none of its name lies beside it; give one with --audio=FILE")
        marks = marks_in(table, form, rows, beside, find)
    return EventList([mark for mark in marks if mark.recording not in lost], locator.moved, list(lost.values()))


def _namesakes(table: Path, audio: str | Path | None, files: list[Path]) -> list[Path]:
    if audio is None:
        return recordings_beside(table)
    as_if_there = Path(audio, table.name)
    return namesakes([as_if_there], files)[as_if_there] if Path(audio).is_dir() else files


def marks_of(recording: Path, table: Path, label_column: str | None) -> list[Event]:
    """What a table marks in one recording. Its annotated spans are among them, under that label."""
    marks, _, lost = read_event_list(table, recording, label_column)
    own = [mark for mark in marks if mark.recording.samefile(recording)]
    if not own and (marks or lost):
        raise InputError(f"{printable(table)} does not list {printable(recording)}")
    return sorted({Event(*mark.span, mark.label or ONE_CLASS) for mark in own if mark.span})
