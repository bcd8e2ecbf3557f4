"""Reading audio files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from tfjax.audio.finding import UNREADABLE
from tfjax.audio.limits import MAX_CLIP_SECONDS, MAX_RECORDING_SECONDS, require_duration, require_format
from tfjax.audio.samples import mix_down, resample_blocks
from tfjax.audio.wav import with_true_length
from tfjax.errors import InputError
from tfjax.text import printable

BLOCK = 2**19  # Values read at a time.


@contextlib.contextmanager
def open_audio(path: Path) -> Iterator[soundfile.SoundFile]:
    """Opens a file. Whatever is wrong with it, then or while it is read, is an `InputError` that names it."""
    try:
        with path.open("rb", buffering=0) as raw, soundfile.SoundFile(with_true_length(raw)) as file:
            require_format(file.samplerate, file.channels)
            yield file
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


def read_blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
    """An open file's samples, mixed down to mono, a block at a time."""
    while len(block := file.read(BLOCK // file.channels, dtype="float32", always_2d=True)):
        yield mix_down(block)
    if file.tell() == 0:
        raise InputError("holds no samples")


def read_audio(path: str | Path, max_seconds: float = MAX_CLIP_SECONDS) -> tuple[np.ndarray, int]:
    """A file's samples as mono float32, and its sample rate."""
    with open_audio(Path(path)) as file:
        require_duration(_claimed_seconds(file), max_seconds)
        return np.concatenate(list(read_blocks(file))), file.samplerate


def read_resampled(path: Path, sample_rate: float) -> np.ndarray:
    """A whole recording as mono at `sample_rate`, on its own time axis and with nothing removed."""
    with open_audio(path) as file:
        require_duration(_claimed_seconds(file), MAX_RECORDING_SECONDS)
        return np.concatenate(list(resample_blocks(read_blocks(file), file.samplerate, sample_rate)))


def _claimed_seconds(file: soundfile.SoundFile) -> float:
    """Zero where the length is unknown, as in a stream that was cut off: libsndfile gives its largest count."""
    return 0 if file.frames == 2**63 - 1 else file.frames / file.samplerate
