"""Commands over many files: one bad file is named, and the others are still done."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfjax.data.sources import audio_files
from tfjax.errors import InputError
from tfjax.progress import log


class Inputs:
    """The audio files that the arguments name, and whether any has failed."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.status = self._failures = 0
        found: list[Path] = []
        for source in sources:
            with self.surviving():
                found += audio_files(source)
        self.files = list(dict.fromkeys(found))
        self._unlisted = self._failures

    def fail(self, error: InputError) -> None:
        """Reports an input that gave no result."""
        log.error("%s", error)
        self.status = 1
        self._failures += 1

    def damaged(self, _path: Path) -> None:
        """Notes an input whose result has a gap. The reader has named it."""
        self.status = 1

    def all_failed(self) -> bool:
        return self._failures - self._unlisted >= len(self.files)

    @contextlib.contextmanager
    def surviving(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.fail(error)
