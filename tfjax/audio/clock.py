"""When a recording began, by the recorder's own clock."""

import contextlib
import datetime
import io
import re
from pathlib import Path

from tfjax.audio.chunks import find_chunk
from tfjax.audio.view import View

ORIGINATION = 320  # Where a BWF header gives the date and the time, in 18 characters.

_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?(\d\d)[-_]?(\d\d)[-_T $]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)")
_IN_HEADER = re.compile(r"((?:19|20)\d\d)\D(\d\d)\D(\d\d)(\d\d)\D(\d\d)\D(\d\d)")


def start_time(path: Path) -> datetime.datetime | None:
    """From the file's name, or else from its BWF header."""
    if named := name_time(path.name):
        return named
    with path.open("rb") as file:
        return header_time(View(file, 0, file.seek(0, io.SEEK_END)))


def name_time(name: str) -> datetime.datetime | None:
    """The first date and time in a name.

    >>> print(name_time("SMA0417_20260412_053000.wav"), name_time("take_20261341_053000.wav"))
    2026-04-12 05:30:00 None
    """
    return _first_time(_IN_NAME, name)


def header_time(view: View) -> datetime.datetime | None:
    chunk = find_chunk(view, b"bext")
    return _first_time(_IN_HEADER, view.at(chunk.start + ORIGINATION, 18).decode("latin-1")) if chunk else None


def _first_time(pattern: re.Pattern[str], text: str) -> datetime.datetime | None:
    for start in range(len(text)):  # A serial number may look like the start of a time that follows it.
        if found := pattern.match(text, start):
            with contextlib.suppress(ValueError):
                return datetime.datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*found.groups()))
    return None
