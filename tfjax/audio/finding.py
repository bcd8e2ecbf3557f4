"""Finding the audio files in a folder."""

import os
from pathlib import Path

_UNCOMPRESSED = "wav wave bwf w64 rf64 aif aiff aifc au caf"
_COMPRESSED = "flac ogg oga opus spx mp3 mp2 m4a m4b aac ac3 eac3 weba mka wma amr ape wv tta"
_VIDEO = "mp4 m4v mov 3gp 3gpp 3g2 webm mkv avi wmv asf flv ogv mpg mpeg mts m2ts"  # Not "ts": TypeScript has it too.
SUFFIXES = frozenset(f"{_UNCOMPRESSED} {_COMPRESSED} {_VIDEO}".split())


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
            elif path.suffix[1:].lower() in SUFFIXES:
                found.append(path)
    return sorted(found)
