"""Ogg's framing (RFC 3533): pages with checksums, and the packets that they carry."""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfjax.audio.view import View

CONTINUED, FIRST, LAST = 1, 2, 4  # A page's flags.
LONGEST_PACKET = 2**24  # Only cover art is longer.

_CAPTURE = re.compile(b"OggS\0")
_HEADER = struct.Struct("<5sBqIIIB")
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Page(NamedTuple):
    flags: int
    granule: int  # The count of samples up to the end of the last packet that ends here.
    serial: int  # Of its stream.
    sequence: int
    lacing: bytes  # The sizes of its segments. One below 255 ends a packet.
    body: bytes | None  # None if the checksum is wrong.
    after_stray_bytes: bool


class Packets(NamedTuple):
    """The packets that end on one page."""

    contents: list[bytes]
    granule: int
    last: bool
    after_loss: bool


def read_pages(view: View) -> Iterator[Page]:
    """Every whole page. Other bytes are passed over."""
    position: int | None = 0
    expected = 0
    while position is not None:
        header = view.at(position, _HEADER.size + 255)
        if len(header) >= _HEADER.size and _CAPTURE.match(header):
            _, flags, granule, serial, sequence, checksum, segments = _HEADER.unpack_from(header)
            lacing = header[_HEADER.size : _HEADER.size + segments]
            size = _HEADER.size + segments + sum(lacing)
            if len(content := view.at(position, size)) == size:
                intact = _checksum(content) == checksum
                body = content[_HEADER.size + segments :] if intact else None
                yield Page(flags, granule, serial, sequence, lacing, body, position != expected)
                if intact:
                    position = expected = position + size
                    continue
        position = next(view.find(_CAPTURE, position + 1), None)


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits in the other order, and with no inversions."""
    blanked = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blanked.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(crc.to_bytes(4, "little").translate(_REVERSED_BITS), "big")


def join_packets(pages: Iterable[Page]) -> Iterator[Packets]:
    """The whole packets in one stream's pages."""
    sequence, granule, lost, damaged = None, 0, False, None
    partial: bytes | None = b""  # The start of a packet that goes on in the next page, or None if that start is lost.
    for page in pages:
        if page.body is None:
            damaged = page
            continue
        if sequence is not None and page.sequence != sequence + 1:
            # A listener who tunes in to a broadcast gets its headers, and then pages from the middle.
            lost, partial = lost or granule > 0 or page.after_stray_bytes, None
        contents, start, stop = [], 0, 0
        partial = partial if page.flags & CONTINUED else b""
        for size in page.lacing:
            stop += size
            if size < 255:
                contents += [] if partial is None else [partial + page.body[start:stop]]
                partial, start = b"", stop
        partial = None if partial is None or len(partial) > LONGEST_PACKET else partial + page.body[start:]
        sequence, granule, damaged = page.sequence, max(granule, page.granule), None
        if contents:
            yield Packets(contents, page.granule, bool(page.flags & LAST), lost)
            lost = False
    if damaged:  # No later page gives the time, and this one's header may well be sound.
        yield Packets([], damaged.granule, last=True, after_loss=True)
