"""All training audio at one rate, end to end, from which windows are read as they are needed."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import platformdirs

IN_MEMORY = 2**29  # The bytes from which the tape goes to a file.


class Tape:
    """float32 samples in a file that has no name, so that nothing is left of it however the program ends."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.length = file, 0

    @classmethod
    @contextlib.contextmanager
    def blank(cls) -> Iterator["Tape"]:
        # The system's folder for temporary files is often in memory.
        folder = platformdirs.user_cache_path("tfjax")
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        with tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder)) as file:
            yield cls(file)

    def record(self, blocks: Iterable[np.ndarray]) -> tuple[int, int]:
        """Appends samples, and returns where they start and how many they are."""
        start = self.length
        self._file.seek(4 * start)
        for block in blocks:
            self.length += self._file.write(np.ascontiguousarray(block, np.float32).data) // 4
        return start, self.length - start

    def read(self, start: int, count: int) -> np.ndarray:
        self._file.seek(4 * start)
        return np.frombuffer(self._file.read(4 * count), np.float32)
