"""Finds the label files among the recordings in a folder."""

import csv
import os
from pathlib import Path
from typing import NamedTuple

from tfjax.data.forms import Form, find_form, is_blank
from tfjax.data.locating import audio_in, file_name, namesakes
from tfjax.data.tables import naming

SUFFIXES = (".txt", ".csv", ".tsv")
OPENING_BYTES = 2**16  # What is read of a file to tell its form.


class TextFile(NamedTuple):
    """A file that may hold labels.

    Args:
        path: Where it is.
        namesakes: The recordings beside it after which it is named.
        form: Its form, if it is a table of events.
        is_empty: Whether it holds nothing.
    """

    path: Path
    namesakes: list[Path]
    form: Form | None
    is_empty: bool

    @property
    def is_raven(self) -> bool:
        return self.form is not None and self.form.kind == "raven"

    @property
    def is_label_file(self) -> bool:
        """Whether it gives recordings their labels, or is named as if it did."""
        if self.form:
            return bool(self.namesakes or (self.is_raven and self.form.paths))
        own_names = {file_name(name) for recording in self.namesakes for name in (recording.name, recording.stem)}
        is_named_so = file_name(self.path.stem) in own_names or "selection" in self.path.name.lower()
        return bool(self.namesakes) and is_named_so and (self.is_empty or self.path.suffix.lower() == ".txt")


def text_files(folder: Path, recordings: list[Path]) -> list[TextFile]:
    """The text files beside the recordings, and in the folders above them and beside those."""
    above = {folder / parent for recording in recordings for parent in recording.relative_to(folder).parents}
    folders = above | {Path(entry.path) for parent in above for entry in _visible(parent) if entry.is_dir()}
    entries = (entry for parent in folders if os.access(parent, os.R_OK) for entry in _visible(parent))
    paths = sorted(Path(entry.path) for entry in entries if entry.name.lower().endswith(SUFFIXES) and entry.is_file())
    return [_examined(path, beside) for path, beside in namesakes(paths, recordings).items()]


def label_files_of(recording: Path) -> list[Path]:
    """The tables of events that lie beside one recording, and are named after it."""
    texts = sorted(path for path in recording.parent.iterdir() if path.suffix.lower() in SUFFIXES and path.is_file())
    named = namesakes(texts, [recording, *audio_in(recording.parent)])
    return [path for path, beside in named.items() if recording in beside and _examined(path, beside).form]


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    return [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]


def _examined(path: Path, beside: list[Path]) -> TextFile:
    """A track in the wrong encoding is still known for one here, so that reading it gives an error."""
    with naming(path), path.open("rb") as file:
        lines = file.read(OPENING_BYTES).decode("ascii", "ignore").replace("\0", "").splitlines()
    try:
        form = find_form(lines)
    except csv.Error:
        form = None
    return TextFile(path, beside, form if form and form.times else None, is_blank(lines))
