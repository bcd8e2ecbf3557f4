"""Reading audio files."""

import contextlib
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tfjax.audio.decoding import decode
from tfjax.audio.gaps import DamageReport, OnDamage, fill_gaps
from tfjax.audio.limits import MAX_CLIP_SECONDS, MAX_RECORDING_SECONDS, require_duration, require_format
from tfjax.audio.pieces import Block, Claim, Gap, Piece, UnreadableError
from tfjax.audio.samples import join_blocks, mix_down_blocks, resample_blocks
from tfjax.audio.view import View
from tfjax.errors import InputError
from tfjax.text import printable

SMALLEST_BLOCK = 2**15  # Values. A codec's short frames are gathered up to this.


class AudioFile:
    """An open recording, to be read once.

    Attributes:
        sample_rate: In Hz. Files that were joined are resampled to the rate of the first.
        frames: The count of samples that the header claims, which may be wrong, or None if it claims none.
    """

    def __init__(
        self, pieces: Iterator[Piece], channel: int | None, report: DamageReport, smallest: int = SMALLEST_BLOCK
    ) -> None:
        claim, gaps, first = _opening(pieces)
        self.sample_rate: int = claim.sample_rate or first.sample_rate
        self.frames: int | None = round(claim.seconds * self.sample_rate) if claim.seconds else None
        self._blocks, self._channel = fill_gaps(itertools.chain(gaps, [first], pieces), report), channel
        self._smallest = smallest

    def blocks(self) -> Iterator[np.ndarray]:
        """The samples as mono float32, a block at a time, in constant memory."""
        for (rate, channels), blocks in itertools.groupby(self._blocks, lambda b: (b.sample_rate, b.samples.shape[1])):
            require_format(rate, channels)
            mono = mix_down_blocks(_gathered(blocks, self._smallest), self._channel)
            yield from mono if rate == self.sample_rate else resample_blocks(mono, rate, self.sample_rate)


@contextlib.contextmanager
def open_audio(
    path: str | Path, *, channel: int | None = None, on_damage: OnDamage | None = None
) -> Iterator[AudioFile]:
    """Opens a file of any length. Whatever stops it, then or while it is read, is an `InputError` that names it.

    Args:
        path: An audio file, or a video with sound.
        channel: The one channel to read, counted from 1. By default they are mixed down.
        on_damage: Called once, with the path, if the file is damaged. The damage is logged in any case.
    """
    path = Path(path)
    with naming(path), path.open("rb") as file:
        if not (size := file.seek(0, io.SEEK_END)):
            raise InputError("empty file")
        with contextlib.closing(decode(View(file, 0, size))) as pieces:
            yield AudioFile(pieces, channel, DamageReport(path, on_damage))


@contextlib.contextmanager
def naming(source: str | Path) -> Iterator[None]:
    """Turns whatever stops the reading into an `InputError` that names the source."""
    try:
        yield
        return
    except OSError as error:
        cause = error.strerror or str(error)
    except InputError as error:
        cause = str(error)
    raise InputError(f"{printable(source)}: {cause}")


def read_audio(
    path: str | Path,
    max_seconds: float = MAX_CLIP_SECONDS,
    *,
    channel: int | None = None,
    on_damage: OnDamage | None = None,
) -> tuple[np.ndarray, int]:
    """A file's samples as mono float32, and its sample rate. Silence stands in for damage, with a warning.

    Args:
        path: An audio file, or a video with sound.
        max_seconds: A longer file is refused.
        channel: The one channel to read, counted from 1. By default they are mixed down.
        on_damage: Called once, with the path, if the file is damaged.
    """
    with open_audio(path, channel=channel, on_damage=on_damage) as file:
        return join_blocks(_at_most(file, max_seconds)), file.sample_rate


def read_resampled(
    path: str | Path, sample_rate: float, *, channel: int | None = None, on_damage: OnDamage | None = None
) -> np.ndarray:
    """A whole recording as mono float32, on its own time axis and with nothing removed.

    Args:
        path: An audio file, or a video with sound.
        sample_rate: The rate to resample to, in Hz.
        channel: The one channel to read, counted from 1. By default they are mixed down.
        on_damage: Called once, with the path, if the file is damaged.
    """
    with open_audio(path, channel=channel, on_damage=on_damage) as file:
        return join_blocks(resample_blocks(_at_most(file, MAX_RECORDING_SECONDS), file.sample_rate, sample_rate))


def _opening(pieces: Iterator[Piece]) -> tuple[Claim, list[Gap], Block]:
    """Reads up to the first samples: the header's claim, any gaps before them, and their block."""
    claim, gaps = Claim(None), []
    for piece in pieces:
        if isinstance(piece, Claim):
            claim = piece
        elif isinstance(piece, Gap):
            gaps.append(piece)
        elif len(piece.samples):
            require_format(piece.sample_rate, piece.samples.shape[1])
            return claim, gaps, piece
    raise UnreadableError("it is damaged throughout") if gaps else InputError("holds no samples")


def _gathered(blocks: Iterable[Block], smallest: int) -> Iterator[np.ndarray]:
    held, size = [], 0
    for block in blocks:
        held.append(block.samples)
        if (size := size + block.samples.size) >= smallest:
            yield join_blocks(held)
            held, size = [], 0
    if held:
        yield join_blocks(held)


def _at_most(file: AudioFile, max_seconds: float) -> Iterator[np.ndarray]:
    """The blocks, with the length checked before and while they are read, since a header may lie or say nothing."""
    require_duration((file.frames or 0) / file.sample_rate, max_seconds)
    count = 0
    for block in file.blocks():
        count += len(block)
        require_duration(count / file.sample_rate, max_seconds, so_far=True)
        yield block
