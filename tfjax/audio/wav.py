"""Recovers a WAV file whose header claims fewer samples than it holds, as a recorder that lost power leaves it.

libsndfile copes with a header that claims too many, but believes one that claims too few.
"""

import io
import os
import struct
from typing import Any, BinaryIO


def with_true_length(file: io.FileIO) -> Any:
    """What to give soundfile: the file's descriptor, or a view of the file with its header mended."""
    size = file.seek(0, io.SEEK_END)
    field = _short_length_field(file, size)
    file.seek(0)
    if field is None:
        return os.dup(file.fileno())  # libsndfile closes a descriptor that it fails to read.
    return _Patched(file, field, struct.pack("<I", min(size - field - 4, 2**32 - 1)))


def _short_length_field(file: BinaryIO, size: int) -> int | None:
    """Where the data chunk's length is stored, if samples follow the end that it gives."""
    file.seek(0)
    header = file.read(12)
    if header[:4] != b"RIFF" or header[8:] != b"WAVE":
        return None
    while (chunk := _chunk_header(file, size)) is not None:
        name, length = chunk
        start = file.tell()
        if name == b"data":
            ends = {start + length, start + length + length % 2}  # Not every writer pads to an even length.
            return None if any(_starts_trailer(file, end, size) for end in ends) else start - 4
        file.seek(start + length + length % 2)
    return None


def _chunk_header(file: BinaryIO, size: int) -> tuple[bytes, int] | None:
    header = file.read(8)
    if len(header) < 8:
        return None
    name, length = struct.unpack("<4sI", header)
    return (name, length) if all(32 <= byte < 127 for byte in name) and file.tell() + length <= size + 1 else None


def _starts_trailer(file: BinaryIO, position: int, size: int) -> bool:
    """Whether what lies at `position` is the end of the file, another chunk or a tag, and so not samples."""
    file.seek(position)
    if size - position < 8 or file.read(3) in (b"ID3", b"TAG", b"APE"):
        return True
    file.seek(position)
    return _chunk_header(file, size) is not None


class _Patched:
    """A file that reads as if `patch` stood at `offset`."""

    def __init__(self, file: io.RawIOBase, offset: int, patch: bytes) -> None:
        self.file, self.offset, self.patch = file, offset, patch
        self.seek, self.tell, self.mode = file.seek, file.tell, "rb"

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = self.file.readinto(buffer) or 0
        for index, byte in enumerate(self.patch, self.offset - start):
            if 0 <= index < count:
                memoryview(buffer)[index] = byte
        return count
