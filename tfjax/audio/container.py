"""Decoding containers whose packets carry their times, such as MP4 and WebM, with FFmpeg."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import av
from av.container import InputContainer

from tfjax.audio import mpeg, ogg
from tfjax.audio.inlet import Inlet
from tfjax.audio.packets import as_block, strict
from tfjax.audio.pieces import Block, Gap, Piece, UnreadableError, expecting, without_start
from tfjax.audio.view import View
from tfjax.errors import InputError

# No playlist or script is among these, and no protocol is allowed, so FFmpeg reads the given bytes and nothing else.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,wav,wv"
EXACT_LENGTH = {"ape", "flac", "matroska", "mov", "tta", "wv"}  # The others may give an estimate.
PROMPT = {"formatprobesize": "65536", "analyzeduration": "200000"}  # Bytes and microseconds to study a stream for.
MOST_FAILURES = 100  # To find a next packet, in a row.
LARGEST_FRAMING = 64  # Bytes between one packet of a lone Matroska track and the next.
# In seconds:
LENGTH_TOLERANCE = 0.3  # A header may count the encoder's delay and padding, or round.
JITTER = 0.05  # A packet that comes later than this after the one before it follows a loss.
JITTER_AFTER_SKIP = 0.005  # The same, where FFmpeg has also passed over bytes.
DRIFT = 0.1  # How far the samples may fall behind the container's clock before silence makes it up.

# Before version 19, PyAV refuses a file with a tag that is not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}

Timed = tuple[float | None, Block | Gap]


def decode(view: View) -> Iterator[Piece]:
    """The first sound track that can be decoded."""
    view.seek(0)
    with _open(view) as container:
        kind = container.format.name.partition(",")[0]
        if kind in ("mp3", "aac"):  # With stray bytes in front, or it would not have come here.
            yield from mpeg.decode(view)
        elif kind == "ogg" and ogg.has_sound(view):
            yield from ogg.decode(view)
        else:
            stream, start = _sound_track(container), (container.start_time or 0) / av.time_base
            seconds = _length(container, stream, start) if kind in EXACT_LENGTH else None
            pieces = _in_time(_decoded(container, stream), start, seconds)
            tolerance = 0.001 if kind == "flac" else LENGTH_TOLERANCE
            yield from expecting(seconds, tolerance, pieces) if seconds else pieces


def decode_piped(inlet: Inlet) -> Iterator[Piece]:
    """As `decode`, for a stream. FFmpeg frames every format, since nothing can be looked up ahead."""
    with _open(inlet, "its format is unknown; samples with no header need --raw_rate", **PROMPT) as container:
        kind, stream = container.format.name.partition(",")[0], _sound_track(container)
        pieces = _in_time(_decoded(container, stream), (container.start_time or 0) / av.time_base, None)
        heard = False
        for piece in without_start(pieces, mpeg.AAC_DELAY / stream.sample_rate) if kind == "aac" else pieces:
            heard = heard or isinstance(piece, Block)
            yield piece
        if kind == "mov" and not heard:
            raise UnreadableError("an MP4 or M4A with its index at the end cannot be piped; name the file instead")


def _open(source: View | Inlet, cause: str = "", **options: str) -> InputContainer:
    options |= {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    try:
        return av.open(source, "r", container_options=options, **_ANY_TAGS)
    except av.FFmpegError:
        raise (UnreadableError(cause) if cause else UnreadableError()) from None


def _sound_track(container: InputContainer) -> av.AudioStream:
    for stream in container.streams.audio:
        if stream.codec_context is not None:
            return stream
    if container.streams.audio:
        raise UnreadableError("its codec is unknown")
    raise InputError("has no sound track") if container.streams else UnreadableError


def _length(container: InputContainer, stream: av.AudioStream, start: float) -> float | None:
    """Seconds from `start` to the end of the sound, where the header gives that."""
    if not container.format.name.startswith("matroska"):
        return stream.duration and _seconds((stream.start_time or 0) + stream.duration, stream.time_base) - start
    if not container.duration or stream.duration:  # Matroska gives a track no length, so FFmpeg has guessed it.
        return None
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d\.?\d*)", stream.metadata.get("DURATION", "")):
        end = 3600 * float(clock[1]) + 60 * float(clock[2]) + float(clock[3])
        return min(end, container.duration / av.time_base) - start
    return container.duration / av.time_base - start if len(container.streams) == 1 else None


def _seconds(ticks: int, time_base: Any) -> float:
    return ticks * float(time_base or 0)


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet | None]:
    """None stands for each failure to find the next."""
    failures = 0
    while failures < MOST_FAILURES:
        try:
            for packet in container.demux(stream):
                yield packet
                failures = 0
            return
        except av.FFmpegError:
            failures += 1
            yield None
        except IndexError:  # PyAV's answer, at the end, to a track that began after the header.
            return


def _decoded(container: InputContainer, stream: av.AudioStream) -> Iterator[Timed]:
    """Each block with its time, a gap for a damaged packet, and an undamaged gap for bytes that were passed over."""
    decoder, time_base = strict(stream.codec_context), stream.time_base
    contiguous, end = container.format.name.startswith("matroska") and len(container.streams) == 1, 0
    for packet in _packets(container, stream):
        if packet is None:
            yield None, Gap()
            continue
        if (
            not packet.size and packet.pts is not None
        ):  # An empty packet would tell the decoder that the file has ended.
            continue
        if contiguous and packet.pos:
            if packet.pos - end > LARGEST_FRAMING:
                yield None, Gap(damaged=False)
            end = max(end, packet.pos) + packet.size  # Packets in one block share its position.
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            yield None, Gap(_seconds(packet.duration or 0, time_base))
            continue
        for frame in frames:
            yield (None if frame.pts is None else _seconds(frame.pts, time_base)), as_block(frame)


def _in_time(timed: Iterable[Timed], start: float, length: float | None) -> Iterator[Block | Gap]:
    """The blocks, with gaps that keep each at its time."""
    clock = _Clock(start, start + length + LENGTH_TOLERANCE if length else math.inf)
    failures, lost, jitter = 0, 0.0, JITTER
    for time, piece in timed:
        if isinstance(piece, Gap):
            failures, lost, jitter = failures + piece.damaged, lost + piece.seconds, JITTER_AFTER_SKIP
            continue
        if gap := clock.advance(time, piece.seconds, lost if failures else None, jitter):
            yield gap
        yield piece
        failures, lost, jitter = 0, 0.0, JITTER
    if failures > 1 or (failures and length):  # With no length, one bad packet is only where the stream was cut.
        yield Gap(lost)


class _Clock:
    """Compares the time that the samples have reached with the container's, which is not believed beyond `end`."""

    def __init__(self, start: float, end: float) -> None:
        self.now, self.end = start, end
        self.behind: float | None = None  # At the last block.

    def advance(self, time: float | None, seconds: float, lost: float | None, jitter: float) -> Gap | None:
        """The gap before a block at `time`. `lost` is the length of the damaged packets just before it, if any."""
        if time is None:
            time = self.now + (self.behind or 0) + (lost or 0)
        late = time - self.now
        if self.behind is None and lost is None and late <= JITTER:  # The first block sets the clock.
            self.now, late = time, 0
        jumped = self.behind is not None and min(late, late - self.behind) > jitter
        damaged = jumped or lost is not None
        due = damaged or self.behind is None or late > DRIFT
        silence = max(late, 0) if due and time < self.end else 0
        self.now, self.behind = self.now + silence + seconds, late - silence
        return Gap(silence, damaged) if silence or damaged else None
