"""Splits files that were joined end to end, each with its header. MP3, AAC and Ogg find their own joints."""

import re
import struct
from collections.abc import Iterator

from tfjax.audio.chunks import find_samples
from tfjax.audio.tags import after_tags, before_tags
from tfjax.audio.view import View

FLAC = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")
MATROSKA = re.compile(rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81\x01", re.DOTALL)
MP4 = re.compile(rb"....ftyp", re.DOTALL)
CHUNKED = re.compile(rb"(?:RIFF|RF64)....WAVE|FORM....AIF[FC]", re.DOTALL)


def split_files(view: View) -> Iterator[View]:
    """Each file in `view`, without the tags before it."""
    while True:
        view = view.part(after_tags(view, 0))
        if (joint := _next_file(view)) is None:
            break
        yield view.part(0, before_tags(view, joint))
        view = view.part(joint)
    yield view


def _next_file(view: View) -> int | None:
    head = view.at(0, 16)
    for signature in (FLAC, MATROSKA):
        if signature.match(head):
            return next(view.find(signature, 1), None)
    if MP4.match(head):
        return next((box for box in _boxes(view) if box and MP4.match(view.at(box, 8))), None)
    if CHUNKED.match(head) and (samples := find_samples(view)):
        return next(view.find(CHUNKED, samples.stop), None)
    return None


def _boxes(view: View) -> Iterator[int]:
    """Where each of an MP4 file's outermost boxes begins."""
    position = 0
    while len(header := view.at(position, 16)) == 16:
        yield position
        size, _, long_size = struct.unpack(">I4sQ", header)
        if (size := long_size if size == 1 else size) < 8:
            return
        position += size
