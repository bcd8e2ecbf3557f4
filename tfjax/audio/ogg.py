"""Decoding Vorbis, Opus and FLAC in Ogg, a page at a time.

The pages are read here because FFmpeg drops a damaged one with no error, and at the joint of a chain keeps the
encoder's delay and the old sample rate.
"""

import itertools
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av

from tfjax.audio.ogg_pages import FIRST, Packets, Page, join_packets, read_pages
from tfjax.audio.packets import decode_packet, new_decoder
from tfjax.audio.pieces import Block, Claim, Gap, Piece, without_start
from tfjax.audio.view import View

SHORTEST_PAUSE = 0.1  # Seconds. A smaller step in the pages' times is rounding.
OPUS_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)

_CODECS = (b"\x01vorbis", b"OpusHead", b"\x7fFLAC")  # How a stream's first packet starts.


def has_sound(view: View) -> bool:
    """Whether one of the first streams is in a codec that `decode` knows."""
    return any(map(_begins_sound, itertools.islice(read_pages(view), 16)))


def decode(view: View) -> Iterator[Piece]:
    """Every link of the chain, in turn."""
    for _, link in itertools.groupby(_sound_pages(view), lambda numbered: numbered[0]):
        pages = join_packets(page for _, page in link)
        if (codec := _read_headers(pages)) is None:
            yield Gap()
        else:
            yield Claim(None, codec.original_rate)
            yield from without_start(_decode_link(pages, codec), codec.delay / codec.sample_rate)


def _begins_sound(page: Page) -> bool:
    return bool(page.flags & FIRST and page.body and page.body.startswith(_CODECS))


def _sound_pages(view: View) -> Iterator[tuple[int, Page]]:
    """The pages of each link's first sound stream, with the link's number. A link opens all its streams first."""
    link, sound, opening = 0, None, False
    streams: set[int] = set()
    for page in read_pages(view):
        if page.body is not None:
            if page.flags & FIRST and not opening:
                link, sound, streams = link + 1, None, set()
            elif not page.flags & FIRST and page.serial not in streams and not opening:  # Its first page is lost.
                link, sound, streams = link + 1, page.serial, {page.serial}
            if opening := bool(page.flags & FIRST):
                streams.add(page.serial)
            if sound is None and _begins_sound(page):
                sound = page.serial
        if page.serial == sound:
            yield link, page


class Codec(NamedTuple):
    decoder: av.AudioCodecContext
    sample_rate: int  # That granules count in.
    delay: int = 0  # The encoder's, in samples.
    original_rate: int | None = None


def _read_headers(pages: Iterator[Packets]) -> Codec | None:
    """Takes the pages with the headers that the decoder needs. None if those are damaged."""
    first = next((content for page in pages for content in page.contents), b"")
    if first.startswith(b"OpusHead") and len(first) >= 19:
        delay, rate = struct.unpack_from("<HI", first, 10)
        setup = first[:10] + bytes(2) + first[12:]  # With no delay, which is removed here.
        original = next((choice for choice in OPUS_RATES if choice >= rate > 0), None)
        return Codec(
            new_decoder("libopus" if "libopus" in av.codecs_available else "opus", setup), 48_000, delay, original
        )
    if first.startswith(b"\x7fFLAC") and (rate := int.from_bytes(first[27:30], "big") >> 4):
        return Codec(new_decoder("flac", first[17:]), rate)
    if first.startswith(b"\x01vorbis") and len(first) == 30 and (rate := int.from_bytes(first[12:16], "little")):
        books = next((c for page in pages for c in page.contents if c.startswith(b"\x05vorbis")), None)
        comments = b"\x03vorbis" + bytes(8) + b"\x01"
        return (
            Codec(new_decoder("vorbis", bytes([2, 30, len(comments)]) + first + comments + books), rate)
            if books
            else None
        )
    return None


def _decode_link(pages: Iterable[Packets], codec: Codec) -> Iterator[Block | Gap]:
    """Each page's granule says where its samples end, and so how many are missing before them or spare after them."""
    position, begun = 0, False
    for page in pages:
        before, after, damaged = _decode_page(page, codec)
        count = sum(len(block.samples) for block in before + after)
        if not count and not damaged:
            continue
        missing = page.granule - position - count if page.granule >= 0 else 0
        if damaged:
            yield from before
            yield Gap(max(missing, 0) / codec.sample_rate)
            yield from after
        elif missing < 0 and page.last:
            yield from _cropped(before, 0, count + missing)
        elif missing < 0 and not begun:
            yield from _cropped(before, -missing, count)
        elif begun and missing > SHORTEST_PAUSE * codec.sample_rate:
            yield Gap(missing / codec.sample_rate, damaged=False)
            yield from before
        else:
            yield from before
        position, begun = position + count + missing, True


def _decode_page(page: Packets, codec: Codec) -> tuple[list[Block], list[Block], bool]:
    """The blocks before any damage, those after it, and whether there is some."""
    before: list[Block] = []
    after: list[Block] = []
    if damaged := page.after_loss:
        codec.decoder.flush_buffers()
    for content in page.contents:
        if not content or content.startswith(b"OpusTags") or (codec.decoder.name == "flac" and content[0] != 0xFF):
            continue
        blocks = decode_packet(codec.decoder, content)
        damaged |= blocks is None
        (after if damaged else before).extend(blocks or [])
    return before, after, damaged


def _cropped(blocks: list[Block], start: int, stop: int) -> Iterator[Block]:
    for block in blocks:
        yield block._replace(samples=block.samples[max(start, 0) : max(stop, 0)])
        start, stop = start - len(block.samples), stop - len(block.samples)
