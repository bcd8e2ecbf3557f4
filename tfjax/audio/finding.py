"""Finding the audio files in a folder."""

import os
from pathlib import Path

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
