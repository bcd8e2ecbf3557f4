"""What every decoder yields: the length that a header claims, blocks of samples, and gaps."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfjax.errors import InputError

LONGEST_LOST_END = 1.0  # Seconds that silence makes up. A file that lacks more was cut off, and is left short.


class UnreadableError(InputError):
    """No decoder can make sense of a file."""

    def __init__(self, cause: str = "its format is unknown, or its header is damaged") -> None:
        super().__init__(f"not readable as audio ({cause})")


class Claim(NamedTuple):
    """The length that a header gives, and the recording's own rate where the decoder gives another."""

    seconds: float | None
    sample_rate: int | None = None


class Block(NamedTuple):
    """Decoded float32 samples, `(samples, channels)`."""

    samples: np.ndarray
    sample_rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


class Gap(NamedTuple):
    """Time without samples, which is zero where its length cannot be known. One that is not `damaged` is a pause."""

    seconds: float = 0.0
    damaged: bool = True


Piece = Claim | Block | Gap


def expecting(seconds: float, tolerance: float, pieces: Iterable[Block | Gap]) -> Iterator[Piece]:
    """The pieces of a file whose header gives its length. To end more than `tolerance` before that is damage."""
    yield Claim(seconds)
    piece = None
    for piece in pieces:
        seconds -= piece.seconds
        yield piece
    if seconds > (0 if isinstance(piece, Gap) else tolerance):
        yield Gap(seconds if seconds < LONGEST_LOST_END else 0)


def without_start(pieces: Iterable[Piece], seconds: float) -> Iterator[Piece]:
    """The pieces, less their first `seconds`."""
    for piece in pieces:
        if seconds <= 0 or isinstance(piece, Claim):
            yield piece
            continue
        if piece.seconds > seconds:
            if isinstance(piece, Gap):
                yield piece._replace(seconds=piece.seconds - seconds)
            else:
                yield piece._replace(samples=piece.samples[round(seconds * piece.sample_rate) :])
        elif isinstance(piece, Gap) and piece.damaged:
            yield Gap()
        seconds -= piece.seconds
