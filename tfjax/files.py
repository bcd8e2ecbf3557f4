"""Writing files so that a crash leaves the old content or the new, never a part."""

import contextlib
import csv
import json
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from tfjax.text import csv_cell

PARTIAL = ".partial-"


@contextlib.contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a hidden path to write a file or a folder to, and renames it to `path` once it is on disk.

    A file that is replaced keeps its mode and, where allowed, its owner. A symbolic link stays, and its target gets
    the content. A stream is sent the content.
    """
    with _sending(path) if is_stream(path) else _replacing(real_path(path), path.suffix) as partial:
        yield partial


@contextlib.contextmanager
def _replacing(path: Path, suffix: str) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}{suffix}")  # Writers choose a format by the suffix.
    old = path.stat() if path.is_file() else None
    try:
        if old:
            partial.touch(0o600)  # The old content may be private.
        yield partial
        for written in filter(Path.is_file, [partial, *partial.rglob("*")]):
            with written.open("ab") as file:
                os.fsync(file.fileno())
        if old:
            _copy_permissions(old, partial)
        partial.replace(path)
    finally:
        remove(partial)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
    with contextlib.suppress(PermissionError):  # FAT, as on a recorder's card, has no modes.
        path.chmod(stat.S_IMODE(old.st_mode))


@contextlib.contextmanager
def _sending(stream: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield (partial := Path(scratch, stream.name))
        with partial.open("rb") as source, stream.open("ab") as sink:
            shutil.copyfileobj(source, sink)


def real_path(path: Path) -> Path:
    """The absolute path with every link followed. Unlike `Path.resolve`, it leaves a loop for the writer to report."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device, or an open descriptor such as /dev/stdout, whatever that leads to."""
    if not path.is_file():
        return path.exists() and not path.is_dir()
    if real_path(path.parent) == real_path(Path("/dev/fd")):
        return True
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def detach(path: Path) -> None:
    """Turns a symbolic link into a copy, for a file that means something only beside the others in its folder."""
    if path.is_symlink():
        with _replacing(path, path.suffix) as partial:
            partial.write_bytes(path.read_bytes() if path.exists() else b"")


def remove(path: Path) -> None:
    """Deletes a file, a link or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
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
