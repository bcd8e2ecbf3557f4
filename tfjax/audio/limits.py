"""The limits of size that audio must keep."""

from tfjax.configs import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from tfjax.errors import InputError

MAX_CLIP_SECONDS = 600
MAX_RECORDING_SECONDS = 2 * 3600  # For a noise, a plot or saved features. Detection has no limit.
MAX_CHANNELS = 64
MAX_SILENCE_SECONDS = 300  # By how much the silence put in a file's gaps may outlast the sound before it.


def require_format(sample_rate: float, channels: int = 1) -> None:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise InputError(f"sample_rate={sample_rate} must be from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz")
    if channels > MAX_CHANNELS:
        raise InputError(f"has {channels} channels; at most {MAX_CHANNELS} are allowed")


def require_duration(seconds: float, max_seconds: float = MAX_CLIP_SECONDS, *, so_far: bool = False) -> None:
    """`so_far` says that `seconds` is only what has been read."""
    if seconds > max_seconds:
        raise InputError(
            f"lasts {'at least ' if so_far else ''}{seconds:.0f} s, and the limit is {max_seconds:g} s; "
            "`tfjax detect` finds the events in a recording of any length"
        )
