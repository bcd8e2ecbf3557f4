"""Decoding audio that comes through a pipe, where nothing can be sought and a header's length is seldom true."""

import contextlib
import io
import math
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import soundfile

from tfjax.audio.chunks import TRAILER_BYTES, Samples, find_samples, is_chunked, is_trailer
from tfjax.audio.gaps import DamageReport, OnDamage
from tfjax.audio.inlet import MOST_BYTES, READ_BYTES, Inlet
from tfjax.audio.joints import CHUNKED
from tfjax.audio.limits import require_format
from tfjax.audio.pieces import Block, Piece, UnreadableError
from tfjax.audio.reading import AudioFile, naming
from tfjax.audio.sndfile import byte_order
from tfjax.audio.tags import after_tags
from tfjax.audio.view import LONGEST_MATCH, View
from tfjax.errors import InputError

# libsndfile's names for the encodings in which each sample stands alone, with its bytes.
WIDTHS = {
    "PCM_U8": 1,
    "PCM_S8": 1,
    "ULAW": 1,
    "ALAW": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
    "DOUBLE": 8,
}
_WIDE = {"s16": "PCM_16", "s24": "PCM_24", "s32": "PCM_32", "f32": "FLOAT", "f64": "DOUBLE"}
RAW_FORMATS = {  # By FFmpeg's names.
    **{name + end: (kind, order) for name, kind in _WIDE.items() for end, order in (("le", "LITTLE"), ("be", "BIG"))},
    **{name: (kind, "FILE") for name, kind in dict(u8="PCM_U8", s8="PCM_S8", mulaw="ULAW", alaw="ALAW").items()},
}


class Raw(NamedTuple):
    """How bare samples are written, in libsndfile's terms."""

    samplerate: int
    channels: int
    subtype: str
    endian: str


@contextlib.contextmanager
def open_piped(
    inlet: Inlet, name: str, raw: Raw | None = None, channel: int | None = None, on_damage: OnDamage | None = None
) -> Iterator[AudioFile]:
    """As `open_audio`, but each block comes as soon as its bytes have. `raw` describes a stream with no header."""
    with naming(name), contextlib.closing(_decode(inlet, raw)) as pieces:
        yield AudioFile(pieces, channel, DamageReport(Path(name), on_damage), smallest=1)


def _decode(inlet: Inlet, raw: Raw | None) -> Generator[Piece, None, None]:
    if not (head := inlet.peek(12)):
        raise InputError("no audio came")
    if raw and CHUNKED.match(head):
        raise InputError("it has a header, so its samples are not raw")
    if raw:
        yield from _blocks(inlet, raw, math.inf)
        return
    while inlet.peek(1):
        while tags := after_tags(View.of(inlet.peek(32)), 0):
            _skip(inlet, tags)
        samples = _header(inlet)
        if not samples or not (raw := _encoding(samples)):
            from tfjax.audio import container

            yield from container.decode_piped(inlet)
            return
        _skip(inlet, samples.start)
        if inlet.peek(4) == samples.mended.at(0, 4):  # libsndfile, and so sox, mends a header by writing it again.
            continue
        yield from _blocks(inlet, raw, samples.stated - samples.start or math.inf)
        _skip_to_next_file(inlet)


def _header(inlet: Inlet) -> Samples | None:
    """Where the samples start, if the format is WAV or one like it."""
    count = 128
    while is_chunked(head := inlet.peek(count)):
        if (samples := find_samples(View.of(head))) and samples.start < len(head):
            return samples
        if samples and len(head) < count:
            raise InputError("holds no samples")
        if len(head) < count or count >= MOST_BYTES:
            raise UnreadableError("its header is damaged or cut off")
        count *= 2
    return None


def _encoding(samples: Samples) -> Raw | None:
    """None where the samples are compressed."""
    try:
        with soundfile.SoundFile(samples.mended) as file:
            raw = Raw(file.samplerate, file.channels, file.subtype, byte_order(file))
    except soundfile.LibsndfileError:
        return None
    return raw if raw.subtype in WIDTHS else None


def _blocks(inlet: Inlet, raw: Raw, stated: float) -> Iterator[Block]:
    """The samples. They end after the `stated` bytes only if metadata or another file follows there."""
    require_format(raw.samplerate, raw.channels)
    unit = WIDTHS[raw.subtype] * raw.channels
    while True:
        if stated < unit:
            if stated >= 0 and is_trailer(inlet.peek(int(stated) + TRAILER_BYTES)[int(stated) :]):
                return
            stated = math.inf
        if not (content := inlet.read(int(min(stated, READ_BYTES)), unit)):
            return
        stated -= len(content)
        samples, _ = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True, format="RAW", **raw._asdict())
        yield Block(samples, raw.samplerate)


def _skip(inlet: Inlet, count: int) -> None:
    while count and (content := inlet.read(count)):
        count -= len(content)


def _skip_to_next_file(inlet: Inlet) -> None:
    while head := inlet.peek(16 * LONGEST_MATCH):
        if found := CHUNKED.search(head):
            _skip(inlet, found.start())
            return
        _skip(inlet, max(len(head) - LONGEST_MATCH, 1))
