"""Decoding with libsndfile: uncompressed files, and FLAC that is intact."""

import functools
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile

from tfjax.audio.chunks import Samples
from tfjax.audio.pieces import Block, Claim, Piece
from tfjax.audio.view import View

BLOCK = 2**18  # Values read at a time.


class Declined(Exception):
    """libsndfile cannot read the file beyond `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class _Forward(soundfile.SoundFile):
    """soundfile seeks after each read unless it is told that it cannot. That is slow in FLAC, and fails in GSM."""

    def seekable(self) -> bool:
        return False


def decode(view: View, samples: Samples | None) -> Iterator[Piece]:
    """Raises `Declined` where another decoder should take over. `samples` says where they lie, if that is known."""
    seconds = 0.0
    try:
        with _open(view, samples) as file:
            left, rate = file.frames, file.samplerate
            if file.format == "FLAC" and _flac_runs_on(view, left):
                raise Declined(0)
            yield Claim(left / rate)
            while left and len(block := _read(file, min(left, BLOCK // file.channels))):
                yield Block(block, rate)
                left, seconds = left - len(block), seconds + len(block) / rate
            if not left or file.format not in ("FLAC", "WAV", "WAVEX", "RF64"):
                return
    except soundfile.LibsndfileError:
        pass
    raise Declined(seconds)


def _open(view: View, samples: Samples | None) -> soundfile.SoundFile:
    file = _Forward(_handle(samples.mended if samples else view))
    if not samples or not samples.overflows or not soundfile.check_format("RAW", file.subtype):
        return file
    with file:
        raw = view.part(samples.start, samples.stop)
        return _Forward(raw, "r", file.samplerate, file.channels, file.subtype, byte_order(file), "RAW")


def byte_order(file: soundfile.SoundFile) -> str:
    usual = "LITTLE" if file.format in ("WAV", "WAVEX", "RF64", "W64") else "BIG"
    return usual if file.endian == "FILE" else file.endian


def _handle(view: View) -> Any:
    """A descriptor where the view is the whole file, since libsndfile then reads with no calls to Python."""
    descriptor = view.file.fileno()
    if view.patch or view.size != os.fstat(descriptor).st_size:
        view.seek(0)
        return view
    return os.open(view.file.name, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # libsndfile closes it, even if it fails.


def _read(file: soundfile.SoundFile, frames: int) -> np.ndarray:
    if file.subtype == "PCM_16" and file.format != "FLAC":  # NumPy scales to the same values, and faster.
        return np.multiply(file.read(frames, "int16", always_2d=True), np.float32(2**-15))
    return file.read(frames, "float32", always_2d=True)


def _flac_runs_on(view: View, claimed: int) -> bool:
    """Whether a FLAC file may hold a frame after the length that it claims, where libsndfile would stop."""
    info = view.at(8, 10)
    frame_samples, frame_bytes = int.from_bytes(info[2:4]), int.from_bytes(info[7:10])  # The most of each.
    if not frame_samples or not 0 < (frames := -(-claimed // frame_samples)) <= sys.maxunicode:
        return True  # As when it claims no length.
    last = next(view.find(_flac_frame(frames - 1), max(view.size - frame_bytes, 0)), 0)
    return any(view.find(_flac_frame(frames), last))


@functools.lru_cache
def _flac_frame(number: int) -> re.Pattern[bytes]:
    """The header of a frame, whose number is coded as UTF-8 codes a character."""
    return re.compile(rb"\xff\xf8.[^\xb0-\xff]" + re.escape(chr(number).encode("utf-8", "surrogatepass")), re.DOTALL)
