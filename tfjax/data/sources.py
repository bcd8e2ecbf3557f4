"""Turns what a user names as data or noise into a corpus."""

import unicodedata
from pathlib import Path

from tfjax.audio.finding import find_audio
from tfjax.audio.limits import MAX_RECORDING_SECONDS
from tfjax.data.corpus import Clip, Corpus
from tfjax.data.manifest import SPLITS, read_manifest
from tfjax.data.noises import synthetic_noises
from tfjax.data.rwcp import rwcp_corpus
from tfjax.data.sounds import synthetic_corpus
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of


def read_corpus(source: str | Path | None = None) -> Corpus:
    """Lists the clips of a folder with one subfolder for each class, or of a CSV manifest.

    "rwcp" downloads the papers' benchmark (a folder of that name is "./rwcp"). With no source, it gives the
    built-in synthetic sounds.

    >>> read_corpus()
    Corpus(576 clips, 12 labels)
    """
    if source is None:
        return synthetic_corpus()
    if source == "rwcp":
        return rwcp_corpus()
    path = _existing(source)
    return Corpus(tuple(_read_folder(path) if path.is_dir() else read_manifest(path)))


def read_noises(source: str | Path | None = None) -> Corpus:
    """Lists the noise recordings in a folder, or one file. With no source, gives the built-in noises."""
    if source is None:
        return synthetic_noises()
    files = audio_files(source)
    names = [file.relative_to(source).as_posix() if file != Path(source) else file.name for file in files]
    stems = [name.rsplit(".", 1)[0] for name in names]
    labels = stems if len(set(stems)) == len(stems) else names
    clips = (Clip(str(file), label) for file, label in zip(files, labels, strict=True))
    return Corpus(tuple(clips), max_seconds=MAX_RECORDING_SECONDS)


def audio_files(source: str | Path) -> list[Path]:
    """A file itself, or the audio files in a folder at any depth."""
    path = _existing(source)
    files = find_audio(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{printable(path)}: the folder holds no audio files")
    return files


def _existing(source: str | Path) -> Path:
    if source == "" or not Path(source).exists():
        raise InputError(f"{printable(source) or repr(source)}: no such file or folder")
    return Path(source)


def _read_folder(folder: Path) -> list[Clip]:
    places = {file: file.relative_to(folder).parts[:-1] for file in audio_files(folder)}
    if loose := [file.name for file, parts in places.items() if not parts]:
        if len(loose) == len(places):
            raise InputError(f"{printable(folder)}: put the clips in one subfolder for each class")
        log.warning("Left out, since they are in no class's subfolder: %s", some_of(loose))
    places = {file: parts for file, parts in places.items() if parts}
    tops = {parts[0].lower() for parts in places.values()}
    nested = all(len(parts) > 1 for parts in places.values())
    if nested and tops <= set(SPLITS):  # train/dog/..., test/dog/...
        return [Clip(str(f), unicodedata.normalize("NFC", p[1]), p[0].lower()) for f, p in places.items()]
    if nested and "train" in tops and tops <= {*SPLITS, "val", "valid", "validation", "dev", "eval"}:
        raise InputError(
            f"{printable(folder)}: the subfolders {some_of(sorted(tops))} look like splits, and only train and "
            "test are known; name the train subfolder itself, or list the clips in a manifest"
        )
    return [Clip(str(file), unicodedata.normalize("NFC", parts[0])) for file, parts in places.items()]
