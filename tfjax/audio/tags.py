"""The tags that programs put before, after and between audio files of any format."""

import re
import struct

from tfjax.audio.view import View

ID3V2 = rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}"
APE = rb"APETAGEX(?:\xe8\x03|\xd0\x07)\x00\x00"
_ID3V2, _APE = re.compile(ID3V2, re.DOTALL), re.compile(APE)
_LYRICS_END = re.compile(rb"LYRICS(?:200|END)")


def after_tags(view: View, position: int) -> int:
    """The first position, from `position` on, at which no tag begins."""
    while size := _tag_size(view, position):
        position += size
    return position


def before_tags(view: View, position: int) -> int:
    """Where the ID3v1, Lyrics3 and APE tags begin that end at `position`. It is `position` itself if there are none."""
    if view.at(position - 128, 3) == b"TAG":
        position -= 128
    if lyrics := re.fullmatch(rb"(\d{6})LYRICS200", view.at(position - 15, 15)):
        position = max(position - 15 - int(lyrics[1]), 0)
    if _APE.match(footer := view.at(position - 32, 32)):
        size, _, flags = struct.unpack_from("<3I", footer, 12)
        size += 32 * (flags >> 31)  # The top flag says that there is a header too.
        position -= size if size <= position else 0
    return position


def _tag_size(view: View, position: int) -> int:
    head = view.at(position, 32)
    if _ID3V2.match(head):
        footer = 10 if head[5] & 0x10 else 0
        return 10 + sum(byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=True)) + footer
    if _APE.match(head) and len(head) == 32:
        size, _, flags = struct.unpack_from("<3I", head, 12)
        return 32 + (size if flags & 1 << 29 else 0)  # That flag tells a header from a footer.
    if head.startswith(b"LYRICSBEGIN"):
        return next((end + 9 - position for end in view.find(_LYRICS_END, position, position + 10**6)), 0)
    if head.startswith(b"TAG+") and view.at(position + 227, 3) == b"TAG":
        return 227
    return 128 if head.startswith(b"TAG") else 0
