"""Fills a recording's gaps with silence, and reports the damage."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from tfjax.audio.limits import MAX_SILENCE_SECONDS
from tfjax.audio.pieces import Block, Gap, Piece
from tfjax.progress import log
from tfjax.text import printable

MOST_WARNINGS = 5  # For one file, before one that counts the rest.
SILENT_BLOCK = 2**16

OnDamage = Callable[[Path], object]


class DamageReport:
    """Warns of the first few damaged places in a file, and calls `on_damage` at the first."""

    def __init__(self, path: Path, on_damage: OnDamage | None) -> None:
        self.path, self.on_damage = path, on_damage
        self.count, self.latest = 0, 0.0

    def add(self, time: float, consequence: str) -> None:
        self.count, self.latest = self.count + 1, time
        if self.count <= MOST_WARNINGS:
            log.warning("%s: damaged at %.2f s; %s", printable(self.path), time, consequence)
        if self.count == 1 and self.on_damage:
            self.on_damage(self.path)

    def close(self) -> None:
        if (more := self.count - MOST_WARNINGS) > 0:
            log.warning("%s: damaged in %d more places, up to %.2f s", printable(self.path), more, self.latest)


def fill_gaps(pieces: Iterable[Piece], report: DamageReport) -> Iterator[Block]:
    """Blocks with no time between them. Gaps in a row count as one, and a file of gaps alone gives nothing."""
    sound = silence = 0.0
    gap, block = None, None
    for piece in pieces:
        if isinstance(piece, Gap):
            gap = Gap(gap.seconds + piece.seconds, gap.damaged or piece.damaged) if gap else piece
        elif isinstance(piece, Block) and len(piece.samples):
            block = piece
            if gap:
                seconds = _believed(gap, sound + silence, MAX_SILENCE_SECONDS + sound - silence, report)
                yield from _silence(seconds, block)
                gap, silence = None, silence + seconds
            yield block
            sound += block.seconds
    if gap and block:
        if not gap.seconds:
            report.add(sound + silence, "the rest is missing")
        else:
            yield from _silence(_believed(gap, sound + silence, MAX_SILENCE_SECONDS + sound - silence, report), block)
    report.close()


def _believed(gap: Gap, time: float, allowed: float, report: DamageReport) -> float:
    """The seconds of silence to put in. A damaged timestamp can ask for years."""
    if gap.seconds > allowed or (gap.damaged and not gap.seconds):
        report.add(time, "how much is missing is not known, so later times may be early")
        return 0
    if gap.damaged:
        report.add(time, f"{gap.seconds:.2f} s is replaced by silence")
    return gap.seconds


def _silence(seconds: float, like: Block) -> Iterator[Block]:
    count = round(seconds * like.sample_rate)
    for start in range(0, count, SILENT_BLOCK):
        yield like._replace(samples=np.zeros((min(SILENT_BLOCK, count - start), like.samples.shape[1]), np.float32))
