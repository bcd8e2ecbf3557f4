"""Reading audio files."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from tfjax.audio.finding import UNREADABLE
from tfjax.audio.limits import MAX_CLIP_SECONDS, MAX_RECORDING_SECONDS, require_duration, require_format
from tfjax.audio.samples import mix_down_blocks, resample_blocks
from tfjax.audio.wav import with_true_length
from tfjax.errors import InputError
from tfjax.text import printable

BLOCK = 2**19  # Values read at a time.


OnDamage = Callable[[Path], object]


class AudioFile:
    """An open file: its `sample_rate`, the `frames` that it claims or None, and its `blocks()`."""

    def __init__(self, file: soundfile.SoundFile, channel: int | None, on_damage: OnDamage | None) -> None:
        self._file, self._channel, self._on_damage = file, channel, on_damage
        self.sample_rate: int = file.samplerate
        self.frames: int | None = None if file.frames == 2**63 - 1 else file.frames

    def blocks(self) -> Iterator[np.ndarray]:
        """The samples as mono float32, a block at a time."""
        yield from mix_down_blocks(self._raw_blocks(), self._channel)
        if self._file.tell() == 0:
            raise InputError("holds no samples")

    def _raw_blocks(self) -> Iterator[np.ndarray]:
        while len(block := self._file.read(BLOCK // self._file.channels, dtype="float32", always_2d=True)):
            yield block


@contextlib.contextmanager
def open_audio(
    path: str | Path, *, channel: int | None = None, on_damage: OnDamage | None = None
) -> Iterator[AudioFile]:
    """Opens a file. Whatever is wrong with it, then or while it is read, is an `InputError` that names it."""
    path = Path(path)
    try:
        with path.open("rb", buffering=0) as raw, soundfile.SoundFile(with_true_length(raw)) as file:
            require_format(file.samplerate, file.channels)
            yield AudioFile(file, channel, on_damage)
        return
    except soundfile.LibsndfileError as error:
        if path.suffix[1:].lower() in UNREADABLE:
            cause = f"{path.suffix} files cannot be read; convert it to WAV or FLAC"
        else:
            cause = f"not readable as audio ({error.error_string.rstrip('.')})" if path.stat().st_size else "empty file"
    except OSError as error:
        cause = error.strerror or str(error)
    except InputError as error:
        cause = str(error)
    raise InputError(f"{printable(path)}: {cause}")


def read_audio(
    path: str | Path,
    max_seconds: float = MAX_CLIP_SECONDS,
    *,
    channel: int | None = None,
    on_damage: OnDamage | None = None,
) -> tuple[np.ndarray, int]:
    """A file's samples as mono float32, and its sample rate."""
    with open_audio(path, channel=channel, on_damage=on_damage) as file:
        require_duration((file.frames or 0) / file.sample_rate, max_seconds)
        return np.concatenate(list(file.blocks())), file.sample_rate


def read_resampled(
    path: str | Path, sample_rate: float, *, channel: int | None = None, on_damage: OnDamage | None = None
) -> np.ndarray:
    """A whole recording as mono at `sample_rate`, on its own time axis and with nothing removed."""
    with open_audio(path, channel=channel, on_damage=on_damage) as file:
        require_duration((file.frames or 0) / file.sample_rate, MAX_RECORDING_SECONDS)
        return np.concatenate(list(resample_blocks(file.blocks(), file.sample_rate, sample_rate)))
