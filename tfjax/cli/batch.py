"""Commands over many files: one bad file is named, and the others are still done."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from absl.flags import FlagValues

from tfjax.data.sources import audio_files
from tfjax.errors import InputError
from tfjax.files import atomically, open_text
from tfjax.progress import log
from tfjax.runtime.runs import require_unused
from tfjax.text import printable


class Inputs:
    """The audio files that the arguments name, and whether any has failed."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.status = 0
        found: list[Path] = []
        for source in sources:
            with self.surviving():
                found += audio_files(source)
        self.files = list(dict.fromkeys(found))

    def fail(self, error: InputError) -> None:
        log.error("%s", error)
        self.status = 1

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.fail(error)


def output_path(values: FlagValues, inputs: Sequence[Path] = (), folder: bool = False) -> Path:
    """--out, once it is known that writing there loses nothing."""
    if not values.out:
        raise InputError("--out is required; see --help")
    path = Path(values.out)
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{printable(path)} already exists, and --out must name a {'folder' if folder else 'file'}")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{printable(path)} is one of the inputs; choose another --out")
    if not values.overwrite:
        require_unused(path)
    return path


@contextlib.contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """A text file. A new one grows row by row; one that it replaces stays whole until the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        atomically(path) if path.is_file() else contextlib.nullcontext(path) as target,
        open_text(target) as file,
    ):
        yield file
