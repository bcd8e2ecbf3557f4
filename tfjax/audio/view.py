"""A range of a file's bytes, which a decoder can read as if it were a whole file."""

import io
import re
from collections.abc import Iterator
from typing import Any

SEARCH_STEP = 2**18
LONGEST_MATCH = 64


class View:
    """The bytes of `file` from `start` to `stop`, with `patch`, an offset and bytes, laid over them.

    It has no name, so a decoder can neither take one for an address nor find the file's neighbours.
    """

    mode = "rb"

    def __init__(self, file: io.BufferedReader, start: int, stop: int, patch: tuple[int, bytes] | None = None) -> None:
        self.file, self.start, self.size, self.patch = file, start, max(stop - start, 0), patch
        self.position = 0

    @classmethod
    def of(cls, content: bytes) -> "View":
        return cls(io.BufferedReader(io.BytesIO(content)), 0, len(content))  # type: ignore[type-var]

    def part(self, start: int, stop: int | None = None) -> "View":
        return View(self.file, self.start + start, self.start + (self.size if stop is None else min(stop, self.size)))

    def patched(self, offset: int, content: bytes) -> "View":
        return View(self.file, self.start, self.start + self.size, (offset, content))

    def at(self, position: int, count: int) -> bytes:
        """Up to `count` bytes from `position`, and none from outside the view."""
        if not 0 <= position < self.size:
            return b""
        self.file.seek(self.start + position)
        content = self.file.read(min(count, self.size - position))
        if self.patch and -len(self.patch[1]) < (offset := self.patch[0] - position) < len(content):
            laid = content[: max(offset, 0)] + self.patch[1][max(-offset, 0) :]
            return (laid + content[len(laid) :])[: len(content)]
        return content

    def find(self, pattern: re.Pattern[bytes], start: int = 0, stop: int | None = None) -> Iterator[int]:
        """Each position from `start`, and before `stop`, at which a short pattern begins."""
        stop, step = self.size if stop is None else min(stop, self.size), 2**12
        while start < stop:
            count = min(step, stop - start)
            matches = pattern.finditer(self.at(start, count + LONGEST_MATCH))
            yield from (start + match.start() for match in matches if match.start() < count)
            start, step = start + count, min(16 * step, SEARCH_STEP)

    def read(self, count: int) -> bytes:
        content = self.at(self.position, count)
        self.position += len(content)
        return content

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.size or (self.patch and self.position < self.patch[0] + len(self.patch[1])):
            content = self.read(len(buffer))
            buffer[: len(content)] = content
            return len(content)
        self.file.seek(self.start + self.position)
        count = self.file.readinto(memoryview(buffer)[: self.size - self.position])  # With no copy.
        self.position += count
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Gives -1 for a position that cannot be, as C does: an exception would not pass through the decoder."""
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.position, io.SEEK_END: self.size}[whence]
        if not 0 <= position < 2**62:
            return -1
        self.position = position
        return position

    def tell(self) -> int:
        return self.position
