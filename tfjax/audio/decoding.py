"""Chooses the decoder for a file by its content. PyAV is imported only for a file that needs it."""

from collections.abc import Generator, Iterator

from tfjax.audio import sndfile
from tfjax.audio.chunks import Samples, find_chunk, find_samples
from tfjax.audio.joints import MATROSKA, MP4, split_files
from tfjax.audio.mpeg_frames import has_frames
from tfjax.audio.pieces import Gap, Piece, UnreadableError, without_start
from tfjax.audio.tags import before_tags
from tfjax.audio.view import View

_MPEG_IN_WAV = (b"\x50\x00", b"\x55\x00")  # Format tags.


def decode(view: View) -> Generator[Piece, None, None]:
    """The pieces of a file, or of several that were joined."""
    files = split_files(view)
    yield from _decode_file(next(files))
    for file in files:
        try:
            yield from _decode_file(file)
        except UnreadableError:
            yield Gap()


def _decode_file(view: View) -> Iterator[Piece]:
    head, samples = view.at(0, 16), find_samples(view)
    if samples and (chunk := find_chunk(view, b"fmt ")) and view.at(chunk.start, 2) in _MPEG_IN_WAV:
        return _decode_frames(view.part(samples.start, samples.stop))
    if has_frames(view):
        return _decode_frames(view)
    if head.startswith(b"OggS"):
        from tfjax.audio import ogg

        return ogg.decode(view) if ogg.has_sound(view) else _decode_container(view)
    if MP4.match(head) or MATROSKA.match(head) or _would_reach_mpg123(view):
        return _decode_container(view)
    return _decode_plain(view, samples)


def _would_reach_mpg123(view: View) -> bool:
    """libsndfile gives it whatever starts like a frame. It prints its complaints, but alone reads a free bit rate."""
    head = view.at(0, 2**13)
    if head.startswith(b"ID3"):  # A damaged tag, which libsndfile would look behind.
        return True
    if len(head) < 3 or head[0] != 0xFF or head[1] < 0xE0:
        return False
    return head[2] >= 0x10 or sum(head.count(head[:2] + bytes([head[2] ^ padded])) for padded in (0, 2)) < 3


def _decode_plain(view: View, samples: Samples | None) -> Iterator[Piece]:
    try:
        yield from sndfile.decode(view, samples)
    except sndfile.Declined as declined:
        rest = samples.mended if samples else view.part(0, before_tags(view, view.size))
        yield from without_start(_decode_container(rest), declined.seconds)


def _decode_frames(view: View) -> Iterator[Piece]:
    from tfjax.audio import mpeg

    return mpeg.decode(view)


def _decode_container(view: View) -> Iterator[Piece]:
    from tfjax.audio import container

    return container.decode(view)
