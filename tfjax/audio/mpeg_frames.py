"""The frames of MPEG audio (MP1, MP2, MP3) and of raw AAC (ADTS), among tags and damage."""

import functools
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from tfjax.audio.tags import APE, ID3V2, after_tags, before_tags
from tfjax.audio.view import View

CONFIRMING_FRAMES = 3  # In a row, before a header among other bytes is believed.
DECODER_DELAY = 529  # Samples, in MP3.

_RATES = (44_100, 48_000, 32_000)
_AAC_RATES = (96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000, 7_350)
_LOW_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_KBPS = {  # By whether it is MPEG-1, and by layer.
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW_KBPS,
    (False, 3): _LOW_KBPS,
}
_CANDIDATE = re.compile(b"|".join([rb"\xff(?=[\xe2-\xff][^\xff])", ID3V2, APE]), re.DOTALL)
_NOT_PADDING = re.compile(rb"[^\x00\xff]")


class Format(NamedTuple):
    codec: str
    sample_rate: int
    channels: int
    samples: int  # In a frame.


class Summary(NamedTuple):
    """What an encoder's Xing, Info or VBRI frame says of the file that it opens."""

    frames: int | None
    delay: int = 0  # Samples to drop from the start,
    padding: int = 0  # and from the end.


class Frame(NamedTuple):
    position: int
    content: bytes
    format: Format
    summary: Summary | None  # A frame with one holds no sound.
    after_tag: bool
    lost_before: int  # Damaged bytes. A last frame with no content stands for those at the end of the file.


def read_frames(view: View, position: int = 0) -> Iterator[Frame]:
    """Every frame from `position` on. Stray bytes beside a tag or before a summary are a joint, and no damage."""
    position, tagged, lost = position if _header(view, position) else _resume(view, position)[0], False, 0
    while header := _header(view, position):
        form, size = header
        content = view.at(position, size)
        frame = Frame(position, content, form, _summary(content, form), tagged, lost)
        end = position + size
        if (following := _header(view, end)) and following[0] == form:
            yield frame
            position, tagged, lost = end, False, 0
            continue
        sound_end = end == view.size or after_tags(view, end) > end or _confirmed(view, end)
        resumed, tagged = _resume(view, end if sound_end else position + 1)
        joint = sound_end or tagged or _is_joint(view, end, resumed)
        if len(content) == size and resumed >= end and (joint or frame.summary):
            yield frame
            position, lost = end, 0
        position, lost = resumed, lost if joint else lost + resumed - position
        if lost and resumed >= view.size:
            yield Frame(resumed, b"", form, None, tagged, lost)


def has_frames(view: View) -> bool:
    """Whether the file starts with frames."""
    return _confirmed(view, 0)


def _header(view: View, position: int) -> tuple[Format, int] | None:
    """The format and size of a frame at `position`."""
    head = view.at(position, 7)
    if len(head) < 7 or head[0] != 0xFF:
        return None
    return _adts_header(head) if head[1] & 0xF6 == 0xF0 else _mpeg_header(head[:4])


def _adts_header(head: bytes) -> tuple[Format, int] | None:
    rate, channels = head[2] >> 2 & 15, (head[2] & 1) << 2 | head[3] >> 6
    size = int.from_bytes(head[3:6], "big") >> 5 & 0x1FFF
    return (Format("aac", _AAC_RATES[rate], channels, 1024), size) if rate < len(_AAC_RATES) and size > 7 else None


@functools.lru_cache(1024)
def _mpeg_header(head: bytes) -> tuple[Format, int] | None:
    version, layer, bitrate, rate = head[1] >> 3 & 3, 4 - (head[1] >> 1 & 3), head[2] >> 4, head[2] >> 2 & 3
    if head[1] < 0xE0 or version == 1 or layer == 4 or bitrate in (0, 15) or rate == 3:
        return None
    sample_rate = _RATES[rate] // {3: 1, 2: 2, 0: 4}[version]
    samples = 384 if layer == 1 else 576 if layer == 3 and version != 3 else 1152
    slot = 4 if layer == 1 else 1
    slots = samples * 125 * _KBPS[version == 3, layer][bitrate - 1] // (slot * sample_rate) + (head[2] >> 1 & 1)
    return Format(f"mp{layer}float", sample_rate, 1 if head[3] >> 6 == 3 else 2, samples), slots * slot


def _summary(content: bytes, form: Format) -> Summary | None:
    if form.codec != "mp3float":
        return None
    if content[36:40] == b"VBRI" and len(content) >= 54:
        return Summary(int.from_bytes(content[50:54], "big") or None)
    start = 4 + {(1152, 2): 32, (576, 1): 9}.get((form.samples, form.channels), 17)  # After the side information.
    if content[start : start + 4] not in (b"Xing", b"Info") or len(content) < start + 12:
        return None
    flags, frames = struct.unpack_from(">II", content, start + 4)
    encoder = start + 8 + sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1)
    gapless = content[encoder + 21 : encoder + 24] if content[encoder : encoder + 1].isalpha() else b""
    delay, padding = divmod(int.from_bytes(gapless, "big"), 2**12)
    return Summary(frames if flags & 1 and frames else None, delay + DECODER_DELAY, max(padding - DECODER_DELAY, 0))


def _confirmed(view: View, position: int) -> bool:
    """Whether a summary is at `position`, or a run of frames that is long enough or ends at a tag or the end."""
    if (first := _header(view, position)) and _summary(view.at(position, first[1]), first[0]):
        return True
    for count in range(CONFIRMING_FRAMES):
        if not first or not (header := _header(view, position)) or header[0] != first[0]:
            return count > 1 and position > view.size - 7
        position += header[1]
        if position == view.size or after_tags(view, position) > position:
            break
    return True


def _resume(view: View, position: int) -> tuple[int, bool]:
    """Where frames go on, or else the file's size, and whether a tag lies on the way."""
    start, tagged = position, False
    while True:
        tagged |= (skipped := after_tags(view, position)) > position
        candidates = view.find(_CANDIDATE, skipped)
        position = next((at for at in candidates if _confirmed(view, at) or after_tags(view, at) > at), view.size)
        if after_tags(view, position) == position:
            return position, tagged or start <= before_tags(view, position) < position


def _is_joint(view: View, end: int, resumed: int) -> bool:
    """Whether the bytes between a frame's `end` and `resumed` come before a new file, or only pad the last."""
    if header := _header(view, resumed):
        return _summary(view.at(resumed, header[1]), header[0]) is not None
    return resumed - end < 7 or not any(view.find(_NOT_PADDING, end))
