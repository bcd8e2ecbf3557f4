"""Decoding MP3 and raw AAC, which are frames with no times and may be several files joined.

The frames are read here because FFmpeg passes over damage with no error, so that all later sound comes early, and
keeps the encoder's delay at a joint.
"""

import collections
import functools
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator

from tfjax.audio.mpeg_frames import Format, Frame, Summary, read_frames
from tfjax.audio.packets import decode_packet, new_decoder
from tfjax.audio.pieces import Block, Gap, Piece, expecting, without_start
from tfjax.audio.view import View

AAC_DELAY = 1024  # Raw AAC does not state its encoder's delay, which is at least this.
NEARBY_FRAMES = 8
MOST_CUT_OUT = 2.0  # Seconds that may be missing at damage, beyond what the damaged bytes could hold.


def decode(view: View) -> Iterator[Piece]:
    """Every file that was joined, in turn."""
    for frames in _files(read_frames(view)):
        first = next(frames)
        rate, losses = first.format.sample_rate, _Losses(view, first)
        if (summary := first.summary) is None:
            summary = Summary(None, AAC_DELAY if first.format.codec == "aac" else 0)
            frames = itertools.chain([first], frames)
        sound = _decode_frames(frames, first.format, losses)
        yield from without_start(_up_to_padding(sound, first.format, summary), summary.delay / rate)


def _files(frames: Iterable[Frame]) -> Iterator[Iterator[Frame]]:
    """Splits at a summary, at a change of format, and where the file that a summary describes has ended."""
    number, left, form = 0, math.inf, None

    def file_number(frame: Frame) -> int:
        nonlocal number, left, form
        if frame.summary or frame.format != form or left <= 0 or (frame.after_tag and left < math.inf):
            number, form = number + 1, frame.format
            left = frame.summary.frames + 1 if frame.summary and frame.summary.frames else math.inf
        left -= 1
        return number

    return (file for _, file in itertools.groupby(frames, file_number))


class _Losses:
    """Counts the frames that damaged bytes stand for, in the file that begins with the frame `first`."""

    def __init__(self, view: View, first: Frame) -> None:
        self.view, self.first = view, first
        self.sizes: collections.deque[int] = collections.deque(maxlen=NEARBY_FRAMES)  # Of the latest frames.

    def frames_before(self, frame: Frame) -> int:
        """By the summary's count or, failing that, by the sizes of the frames on both sides."""
        if not frame.content:
            return 0
        if self._frames_per_byte:
            return round(frame.lost_before * self._frames_per_byte)
        following = itertools.islice(read_frames(self.view, frame.position), NEARBY_FRAMES)
        return round(
            frame.lost_before
            / statistics.fmean([*self.sizes, *(len(f.content) for f in following if f.content)] or [len(frame.content)])
        )

    @functools.cached_property
    def _frames_per_byte(self) -> float:
        """Shares out the frames that the summary counts and the file lacks. Zero if that cannot be done."""
        if not self.first.summary or not (missing := self.first.summary.frames):
            return 0
        damaged, smallest, form = 0, math.inf, self.first.format
        for frame in itertools.islice(next(_files(read_frames(self.view, self.first.position))), 1, None):
            damaged += frame.lost_before
            if frame.content:
                missing, smallest = missing - 1, min(smallest, len(frame.content))
        believable = damaged and missing <= damaged / smallest + MOST_CUT_OUT * form.sample_rate / form.samples
        return missing / damaged if believable else 0


def _decode_frames(frames: Iterable[Frame], form: Format, losses: _Losses) -> Iterator[Block | Gap]:
    decoder, seconds = new_decoder(form.codec), form.samples / form.sample_rate
    for frame in frames:
        if frame.lost_before:
            yield Gap(losses.frames_before(frame) * seconds)
            decoder.flush_buffers()  # An MP3 frame may begin in the bytes of those before it.
        if frame.content:
            blocks = decode_packet(decoder, frame.content)
            yield from blocks or ()
            if not blocks:
                yield Gap(seconds, damaged=blocks is None)
            losses.sizes.append(len(frame.content))


def _up_to_padding(pieces: Iterable[Block | Gap], form: Format, summary: Summary) -> Iterable[Piece]:
    if not summary.frames:
        return pieces
    count = summary.frames * form.samples - summary.padding
    tolerance = 2.5 * form.samples / form.sample_rate  # Some encoders count the summary's own frame.
    return expecting(count / form.sample_rate, tolerance, _without(pieces, count, summary.padding, form.sample_rate))


def _without(pieces: Iterable[Block | Gap], start: int, count: int, rate: int) -> Iterator[Block | Gap]:
    """The pieces, less `count` samples from `start` that end a frame."""
    for piece in pieces:
        length = round(piece.seconds * rate)
        if not -count < start < length:
            yield piece
        elif isinstance(piece, Block):
            yield piece._replace(samples=piece.samples[: max(start, 0)])
        else:
            yield piece._replace(seconds=max(start, 0) / rate)
        start -= length
