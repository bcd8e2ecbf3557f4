"""What --out may name: nothing that is in use, no input, and no part of a model."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from absl.flags import FlagValues

from tfjax.audio.finding import find_audio
from tfjax.cli.program import until_exit
from tfjax.data.corpus import Corpus
from tfjax.data.label_files import text_files
from tfjax.errors import InputError
from tfjax.files import atomically, is_stream, open_text, real_path
from tfjax.runtime.locks import lock_file, lock_folder
from tfjax.runtime.runs import DESCRIPTION, require_unused
from tfjax.text import printable

MODEL_INDEX = "model.json"
MODEL_ENTRY = re.compile(r"(model|run)\.json|(loss|rbm\d+)\.csv|weights-[0-9a-f]{16}.*|checkpoints")


def table_files(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{suffix}" for stem in stems for suffix in ("csv", "md", "tex"))


def figure_files(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf", "svg"))


# What is written into a folder, as patterns.
RUN_FILES = (MODEL_INDEX, DESCRIPTION, "loss.csv")
REPORT_FILES = (
    "results.json",
    *table_files("table", "classes", "accuracy", "confusion", "wrong", "missed", "false"),
    *figure_files("accuracy", "errors", "confusion-*", "precision-recall"),
)

Source = str | Path | Corpus | None


def output_file(values: FlagValues, inputs: Iterable[Source], model: str | None = None) -> Path:
    """--out as a file, held until the program ends, once it is known that writing there loses nothing."""
    path = _given(values, folder=False)
    protect([path], inputs, model)
    if not is_stream(path):
        until_exit(lock_file(path))
        if not values.overwrite:
            require_unused(path)
    return path


def output_folder(values: FlagValues) -> Path:
    """--out as a folder, held until the program ends. Call `protect` with the files that will be written in it."""
    path = _given(values, folder=True)
    protect([path], [])
    until_exit(lock_folder(path))
    if not values.overwrite:
        require_unused(path)
    return path


def _given(values: FlagValues, folder: bool) -> Path:
    if not values.out:
        raise InputError("--out is required; see --help")
    path = Path(values.out)
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{printable(path)} already exists, and --out must name a {'folder' if folder else 'file'}")
    return path


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def protect(targets: list[Path], inputs: Iterable[Source], model: str | None = None) -> None:
    """Refuses targets that are inputs or lie among any model's own files, by name or through a link.

    `model` is the folder that the command reads, whose files may themselves be links to somewhere else.
    """
    for target in targets:
        if folder := _owner(real_path(target)) or _owner(real_path(target.parent) / target.name):
            raise InputError(f"{printable(target)} is part of the model in {printable(folder)}; choose another --out")
    protect_inputs(targets, [*inputs, *(_model_files(Path(model)) if model else [])])


def protect_inputs(targets: list[Path], inputs: Iterable[Source]) -> None:
    """Refuses targets that are inputs, under any name."""
    existing = {identity: target for target in targets if (identity := _identity(target))}
    for file in _files(inputs) if existing else ():
        if (identity := _identity(file)) in existing:
            raise InputError(f"{printable(existing[identity])} is one of the inputs; choose another --out")


def protect_from_sweep(folder: Path, patterns: Iterable[str], inputs: list[Source]) -> None:
    """As `protect`, for a run that saves no model, and so must not put its description beside one."""
    if (folder / MODEL_INDEX).exists():
        raise InputError(f"{printable(folder)} holds a model; choose another --out")
    protect(matching(folder, patterns), inputs)
    protect_inputs([folder / DESCRIPTION], inputs)


def _owner(path: Path) -> Path | None:
    """The folder of the model or the unfinished run that `path` is a part of."""
    for entry in (path, *path.parents):
        if MODEL_ENTRY.fullmatch(entry.name) and matching(entry.parent, (MODEL_INDEX, DESCRIPTION)):
            return entry.parent
    return None


def _model_files(folder: Path) -> list[Path]:
    entries = [entry for entry in folder.glob("*") if MODEL_ENTRY.fullmatch(entry.name)]
    return [path for entry in entries for path in (entry, *entry.rglob("*"))]


def _files(sources: Iterable[Source]) -> Iterator[str | Path]:
    for source in sources:
        if isinstance(source, Corpus):
            yield from (recording.name for recording in source.recordings)
        elif source and (folder := Path(source)).is_dir():
            yield from (text.path for text in text_files(folder, find_audio(folder)) if text.is_label_file)
        elif source:
            yield source


def _identity(path: str | Path) -> tuple[int, int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def writing(path: Path, failed: Callable[[], bool] = lambda: False) -> Iterator[TextIO]:
    """A text file. A new one grows row by row. One that it replaces stays until the end, and for good if `failed()`."""
    if is_stream(path) or not path.exists():
        with open_text(path, "a") as file:
            yield file
        return
    with atomically(path) as partial, open_text(partial) as file:
        yield file
        if failed():
            raise InputError(f"every input failed, so {printable(path)} is left as it was")
