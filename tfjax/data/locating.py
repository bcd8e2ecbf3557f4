"""Finds the audio files that a table means."""

import collections
import functools
import itertools
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from tfjax.audio.finding import SUFFIXES, find_audio
from tfjax.errors import InputError
from tfjax.text import printable, some_of


def spelt(folder: Path, written: str) -> Path:
    """The path in `folder`. A table may come from another system, whose separators and Unicode forms differ."""
    slashed = written.replace("\\", "/")
    spellings = [written, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    return next((folder / s for s in spellings if os.path.exists(folder / s)), folder / slashed)


def file_name(written: str | Path) -> str:
    """The last part of a path from any system, in the form in which names are compared."""
    return unicodedata.normalize("NFC", PureWindowsPath(written).name).casefold()


def namesakes(tables: Iterable[Path], recordings: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each table, the recordings in its folder after which it is named, as `a.Table.1.txt` is after `a.wav`."""
    by_name = collections.defaultdict(list)
    for recording in recordings:
        for name in (recording.name, recording.stem):
            by_name[recording.parent, file_name(name)].append(recording)

    def longest_match(table: Path) -> list[Path]:
        parts = file_name(table).split(".")
        keys = ((table.parent, ".".join(parts[:count])) for count in range(len(parts) - 1, 0, -1))
        found = next((by_name[key] for key in keys if key in by_name), [])
        return [recording for recording in found if table.name.startswith(recording.stem)] or found

    return {table: longest_match(table) for table in tables}


def audio_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix[1:].lower() in SUFFIXES)


def recordings_beside(table: Path) -> list[Path]:
    """The recordings in its folder after which one table is named."""
    return namesakes([table], audio_in(table.parent))[table]


class Locator:
    """Finds the recordings of one table of events. Those that have moved are looked for among `moved_to`, if any."""

    def __init__(self, table: Path, moved_to: Iterable[Path] = ()) -> None:
        self._folder, self._moved_to = table.parent, _by_file_name(moved_to)
        self._found: dict[str, Path] = {}
        self.moved: dict[Path, str] = {}  # The files that were found by their names, and what the table calls them.

    def find(self, row: int, written: str) -> Path:
        if written not in self._found:
            self._found[written] = self._as_written(written) or self._by_name(row, written)
        return self._found[written]

    def _as_written(self, written: str) -> Path | None:
        return next(filter(os.path.isfile, (spelt(self._folder, written), spelt(Path(), written))), None)

    def _by_name(self, row: int, written: str) -> Path:
        """A bare name, or a path from another computer, means the one file of that name near the table."""
        name, path = file_name(written), PureWindowsPath(written)
        found = _most_alike(path, self._moved_to.get(name, []))
        if not found and (path.anchor or len(path.parts) == 1):
            found = self._below.get(name) or self._around.get(name, [])
        if len(found) != 1:
            cause = f"may be any of {some_of(found)}" if found else "is not there or near this file; has it moved?"
            raise InputError(f"row {row} names {printable(written)}, which {cause}")
        if (other := self.moved.setdefault(found[0], written)) != written:
            raise InputError(
                f"row {row} names {printable(written)} and an earlier one {printable(other)}, "
                f"but the only file of that name is {printable(found[0])}"
            )
        return found[0]

    @functools.cached_property
    def _below(self) -> dict[str, list[Path]]:
        return _by_file_name(find_audio(self._folder))

    @functools.cached_property
    def _around(self) -> dict[str, list[Path]]:
        """The files in the folder above and in its subfolders, as where `tables/` lies beside `audio/`."""
        above = self._folder.resolve().parent
        return _by_file_name(sorted([*above.glob("*.*"), *above.glob("*/*.*")]))


def _most_alike(path: PureWindowsPath, files: list[Path]) -> list[Path]:
    """The files whose paths end in the most of the same folders, since recorders at two sites use the same names."""
    shared = [sum(itertools.takewhile(bool, map(str.__eq__, path.parts[::-1], file.parts[::-1]))) for file in files]
    return [file for file, count in zip(files, shared, strict=True) if count == max(shared)]


def _by_file_name(files: Iterable[Path]) -> dict[str, list[Path]]:
    groups = collections.defaultdict(list)
    for file in files:
        groups[file_name(file)].append(file)
    return groups
