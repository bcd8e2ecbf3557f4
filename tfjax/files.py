"""Writing files so that a crash leaves the old content or the new, never a part."""

import contextlib
import csv
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from tfjax.text import csv_cell

PARTIAL = ".partial-"


@contextlib.contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a hidden path to write a file or a folder to, and renames it to `path` once it is on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield partial
        for written in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with written.open("ab") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Deletes a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def open_text(path: Path, mode: str = "w") -> Any:
    """A UTF-8 file to write rows to. A file name that is not UTF-8 keeps its bytes."""
    return path.open(mode, encoding="utf-8", errors="surrogateescape", newline="")


def write_rows(stream: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Writes CSV, each row as it comes."""
    writer = csv.writer(stream, lineterminator="\n")
    quoting = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        # Before Python 3.13, a carriage return is quoted only where it is part of the line terminator.
        (quoting if any("\r" in str(cell) for cell in row) else writer).writerow(map(csv_cell, row))
        stream.flush()


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with atomically(path) as partial, open_text(partial) as file:
        write_rows(file, rows)
