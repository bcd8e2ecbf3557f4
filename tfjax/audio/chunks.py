"""Finds where the samples of a WAV, RF64, Wave64, AIFF, CAF or AU file really end.

A recorder that loses power leaves a length that is too short, and one of 32 bits wraps at 4 GiB. libsndfile
believes both.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from tfjax.audio.tags import APE, ID3V2, before_tags
from tfjax.audio.view import View

MOST_CHUNKS = 1000
MOST_STRAY_BYTES = 256  # Between the samples and a chunk. More are taken for samples that the header left out.
TRAILER_SEARCH = 2**22  # Bytes at the end of a file in which to look for chunks, where the header is no guide.
TRAILER_BYTES = 16  # That tell metadata from samples.

_METADATA = rb"LIST|list|id3 |ID3 |cue |bext|iXML|axml|smpl|JUNK|junk|_PMX|guan|wamd|MARK|COMT|ANNO|NAME|info|free"
_TRAILER = re.compile(b"|".join([_METADATA, ID3V2, APE, rb"RIFF....WAVE", rb"FORM....AIF"]), re.DOTALL)
_NAME = re.compile(rb"[ -~]{4}")


class Layout(NamedTuple):
    """How a format writes its chunks."""

    first: int  # Where the first chunk is.
    name_size: int
    length: struct.Struct
    alignment: int
    samples: bytes  # The name of the chunk that holds them.
    preamble: int = 0  # Bytes in that chunk before the samples.
    counted: int = 0  # Bytes of a chunk's own header that its length counts.


_WAV = Layout(12, 4, struct.Struct("<I"), 2, b"data")
_LAYOUTS = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"RIFX": _WAV._replace(length=struct.Struct(">I")),
    b"riff": Layout(40, 16, struct.Struct("<Q"), 8, b"data", counted=24),
    b"FORM": Layout(12, 4, struct.Struct(">I"), 2, b"SSND", preamble=8),
    b"caff": Layout(8, 4, struct.Struct(">Q"), 1, b"data", preamble=4),
}


class Chunk(NamedTuple):
    name: bytes
    start: int  # Of its content.
    stop: int


class Samples(NamedTuple):
    """Where a file's samples lie."""

    start: int
    stop: int
    mended: View  # The file with a header that says so, as far as its field can.
    overflows: bool  # Whether the length is too large for that field.
    stated: int  # Where the header says that they stop.


def find_samples(view: View) -> Samples | None:
    """None if the file is in none of these formats, or has no chunk of samples."""
    head = view.at(0, 36)
    if head.startswith(b".snd") and len(head) >= 24:
        start, length = struct.unpack_from(">II", head, 4)
        stop = _true_stop(view, _WAV, start, start + length, wraps=True)
        return Samples(
            start, stop, view if stop == start + length else view.patched(8, b"\xff" * 4), False, start + length
        )
    if not (layout := _LAYOUTS.get(head[:4])) or not (chunk := find_chunk(view, layout.samples)):
        return None
    length, field, stated = layout.length, chunk.start - layout.length.size, chunk.stop
    if head.startswith(b"RF64") and head[12:16] == b"ds64" and len(head) == 36:
        length, field = struct.Struct("<Q"), 28
        stated = chunk.start + length.unpack_from(head, field)[0]
    start = chunk.start + layout.preamble
    stop = _true_stop(view, layout, start, stated, wraps=length.size == 4)
    value, largest = stop - chunk.start + layout.counted, 256**length.size - 1
    mended = view if stop == stated else view.patched(field, length.pack(min(value, largest)))
    return Samples(start, stop, mended, value > largest, stated)


def is_chunked(head: bytes) -> bool:
    """Whether a file starts as one of these formats."""
    return head[:4] in (*_LAYOUTS, b".snd")


def is_trailer(content: bytes) -> bool:
    """Whether metadata or another file begins here, or after a byte of padding, where the rest is not yet known."""
    return any(
        _TRAILER.match(rest) or rest.startswith(b"TAG") or (_NAME.match(rest) and b"\0\0" in (rest[4:6], rest[6:8]))
        for rest in (content, content.removeprefix(b"\0"))
    )


def find_chunk(view: View, name: bytes) -> Chunk | None:
    layout = _LAYOUTS.get(view.at(0, 4))
    return layout and next((chunk for chunk in _chunks(view, layout, layout.first) if chunk.name == name), None)


def _chunks(view: View, layout: Layout, position: int) -> Iterator[Chunk]:
    size = layout.name_size + layout.length.size
    for _ in range(MOST_CHUNKS):
        header = view.at(position, size)
        if len(header) < size or not _NAME.match(header):
            return
        length = max(layout.length.unpack_from(header, layout.name_size)[0] - layout.counted, 0)
        yield Chunk(header[:4], position + size, position + size + length)
        position += size + length
        if not _NAME.match(view.at(position, 4)):  # Not every writer pads.
            position += -length % layout.alignment


def _true_stop(view: View, layout: Layout, start: int, stated: int, *, wraps: bool) -> int:
    end = max(before_tags(view, view.size), start)
    for stop in range(stated, view.size + 1, 2**32 if wraps else 2**64):
        if stop >= start and (end - stop < 8 or _ends_samples(view, layout, stop, end)):
            return stop
    trailers = view.find(_TRAILER, max(start, end - TRAILER_SEARCH), end)
    return next((position for position in trailers if _chunks_fill(view, layout, position, end)), end)


def _ends_samples(view: View, layout: Layout, position: int, end: int) -> bool:
    """Whether chunks, a tag or another file follow. Samples can spell a name by chance, so a length must fit too."""
    if any(_chunks_fill(view, layout, position + padding, end) for padding in {0, -position % layout.alignment}):
        return True
    for found in view.find(_TRAILER, position, position + MOST_STRAY_BYTES):
        chunk = next(_chunks(view, layout, found), None)
        if found - position < 8 or chunk is None or chunk.stop <= view.size + 1:
            return True
    return False


def _chunks_fill(view: View, layout: Layout, position: int, end: int) -> bool:
    """Whether chunks run from `position` to `end`, or to metadata."""
    return any(
        -1 <= end - chunk.stop < 8 or any(view.find(_TRAILER, chunk.stop, chunk.stop + layout.alignment))
        for chunk in _chunks(view, layout, position)
    )
