"""Finding and reading audio files, and making a clip ready for a classifier."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from tfjax.data.wav import with_true_length
from tfjax.errors import InputError
from tfjax.signal.arrays import require_floating
from tfjax.text import printable

MAX_CLIP_SECONDS = 600
MAX_RECORDING_SECONDS = 2 * 3600  # For a noise, a plot or saved features. Detection has no limit.
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 1_000, 768_000
MAX_CHANNELS = 64
BLOCK = 2**19  # Values read at a time.

READABLE = {
    "wav",
    "wave",
    "bwf",
    "w64",
    "rf64",
    "flac",
    "ogg",
    "oga",
    "opus",
    "mp3",
    "aif",
    "aiff",
    "aifc",
    "au",
    "caf",
}
# These are found too, so that they are named in an error and not passed over in silence.
UNREADABLE = {"m4a", "m4b", "mp4", "aac", "wma", "amr", "3gp", "webm", "mka", "ape", "wv"}


def find_audio(folder: Path) -> list[Path]:
    """The audio files at any depth, in a fixed order. Hidden files and system folders are ignored."""
    found: list[Path] = []
    pending: list[tuple[Path, frozenset[Path]]] = [(folder, frozenset())]
    while pending:
        current, above = pending.pop()
        if (real := current.resolve()) in above:  # A link that leads back up the tree.
            continue
        for entry in os.scandir(current):
            path = Path(entry.path)
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                pending.append((path, above | {real}))
            elif path.suffix[1:].lower() in READABLE | UNREADABLE:
                found.append(path)
    return sorted(found)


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


def require_format(sample_rate: float, channels: int = 1) -> None:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise InputError(f"sample_rate={sample_rate} must be from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz")
    if channels > MAX_CHANNELS:
        raise InputError(f"has {channels} channels; at most {MAX_CHANNELS} are allowed")


def require_duration(seconds: float, max_seconds: float = MAX_CLIP_SECONDS) -> None:
    if seconds > max_seconds:
        raise InputError(
            f"lasts {seconds:.0f} s, and the limit is {max_seconds:g} s; "
            "`tfjax detect` finds the events in a recording of any length"
        )


def mix_down(samples: Any) -> np.ndarray:
    """Mono float32 from `(samples,)` or `(samples, channels)`."""
    samples = np.asarray(samples)
    require_floating("audio", samples)
    if samples.ndim == 2 and 1 <= samples.shape[1] <= MAX_CHANNELS:
        # Whole columns: NumPy's mean along a short last axis is ten times slower.
        samples = sum(samples.T[1:], samples.T[0]) / samples.shape[1]
    if samples.ndim != 1:
        raise InputError(
            f"audio has shape {samples.shape}; the axis order must be (samples,) or (samples, channels), "
            f"with at most {MAX_CHANNELS} channels"
        )
    if not np.isfinite(samples).all():
        raise InputError("audio holds NaN or infinite samples")
    return samples.astype(np.float32, copy=False)


def resample_blocks(blocks: Iterable[np.ndarray], sample_rate: float, target: float) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(sample_rate, target, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def prepare_clip(audio: Any, sample_rate: float, target: float, max_seconds: float = MAX_CLIP_SECONDS) -> np.ndarray:
    """What a classifier hears: mono, at its rate, with no digital silence at the ends and no constant offset.

    >>> prepare_clip([0.0, 0.0, 1.5, 0.5, 0.0, 0.0], 16000, 16000).tolist()
    [0.5, -0.5]
    """
    require_format(sample_rate)
    samples = mix_down(audio)
    if len(samples) == 0:
        raise InputError("audio holds no samples")
    require_duration(len(samples) / sample_rate, max_seconds)
    samples = samples[_constant_run(samples) : len(samples) - _constant_run(samples[::-1])]
    if len(samples):
        samples = soxr.resample(samples - np.float32(samples.mean(dtype=np.float64)), sample_rate, target)
    return samples if len(samples) else np.zeros(1, np.float32)


def _constant_run(samples: np.ndarray) -> int:
    """How many equal samples the signal starts with. One alone is no run."""
    run = int(np.argmax(samples != samples[0])) or len(samples)
    return run if run > 1 else 0
