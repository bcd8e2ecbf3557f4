"""How long a recording lasts, found in constant memory."""

from pathlib import Path

from tfjax.audio.reading import open_audio

# These headers count the samples. Others estimate them, or know only of the first of several joined files.
COUNTED = (".wav", ".wave", ".bwf", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac")


def seconds_of(recording: Path, marked_until: float = 0.0) -> float:
    """Its length. A header is believed only if it reaches `marked_until`, and the samples are counted otherwise."""
    with open_audio(recording) as file:
        if recording.suffix.lower() in COUNTED and file.frames and marked_until <= file.frames / file.sample_rate:
            return file.frames / file.sample_rate
        return sum(map(len, file.blocks())) / file.sample_rate
