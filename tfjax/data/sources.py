"""Turns what a user names as data or noise into a corpus."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tfjax.audio.finding import find_audio
from tfjax.data.corpus import Corpus
from tfjax.data.folders import read_folder
from tfjax.data.forms import ColumnError
from tfjax.data.joining import joined
from tfjax.data.manifest import NotClipsError, read_manifest
from tfjax.data.marked_folders import read_marked_folder
from tfjax.data.noises import synthetic_noises
from tfjax.data.recording import Recording
from tfjax.data.rwcp import rwcp_corpus
from tfjax.data.sounds import synthetic_corpus
from tfjax.errors import InputError
from tfjax.text import printable


def read_corpus(
    source: str | Path | None = None,
    *more: str | Path,
    channel: int | None = None,
    label_column: str | None = None,
    whole_clips: bool = False,
) -> Corpus:
    """Lists the recordings of a data set, without loading their sound.

    Args:
        source: A folder with a subfolder for each class, a folder of recordings with label files, a manifest, or one
            label file. "rwcp" downloads the papers' benchmark (a folder of that name is "./rwcp"). None gives the
            built-in synthetic sounds.
        more: Further sources to join to it. A recording that several of them mark gets the marks of all.
        channel: The one channel of each file to hear, counted from 1. None mixes them.
        label_column: The column that holds the labels. None finds it by its name, and "" makes all events one class.
        whole_clips: Whether each file is one clip, whatever times a manifest or a label file gives.

    >>> read_corpus()
    Corpus(576 clips, 12 labels)
    """
    if more:
        corpus = joined(_read_each([source, *more], label_column, whole_clips))
    else:
        corpus = _read_one(source, label_column, whole_clips)
    return (
        corpus if channel is None else corpus.having(dataclasses.replace(r, channel=channel) for r in corpus.recordings)
    )


def read_noises(source: str | Path | None = None) -> Corpus:
    """Lists noise recordings, to train or to test in.

    Args:
        source: A folder, which is searched to any depth, or one file. None gives the four built-in synthetic noises.
    """
    if source is None:
        return synthetic_noises()
    files = audio_files(source)
    names = [file.relative_to(source).as_posix() if file != Path(source) else file.name for file in files]
    stems = [name.rsplit(".", 1)[0] for name in names]
    titles = stems if len(set(stems)) == len(stems) else names
    return Corpus([Recording(str(file), title=title) for file, title in zip(files, titles, strict=True)])


def audio_files(source: str | Path) -> list[Path]:
    """A file itself, or the audio files in a folder at any depth."""
    path = _existing(source)
    files = find_audio(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{printable(path)}: the folder holds no audio files")
    return files


def _read_one(source: str | Path | None, label_column: str | None, whole_clips: bool) -> Corpus:
    if source is None or source == "rwcp":
        _require_no_column(label_column)
        return rwcp_corpus() if source else synthetic_corpus()
    path = _existing(source)
    return Corpus((_read_any_folder if path.is_dir() else read_manifest)(path, label_column, whole_clips))


def _read_each(sources: Sequence[str | Path | None], label_column: str | None, whole_clips: bool) -> list[Corpus]:
    """Reads each source with those of the options that suit it. One that suits no source is an error."""
    refusals: dict[type, list[InputError]] = {ColumnError: [], NotClipsError: []}

    def read(source: str | Path | None, column: str | None, whole: bool) -> Corpus:
        try:
            return _read_one(source, column, whole)
        except (ColumnError, NotClipsError) as error:
            fewer = (None, whole) if isinstance(error, ColumnError) else (column, False)
            refusals[type(error)].append(error)
            if fewer == (column, whole):
                raise
            return read(source, *fewer)

    corpora = [read(source, label_column, whole_clips) for source in sources]
    for errors in refusals.values():
        if len(errors) == len(sources):
            raise errors[0]
    return corpora


def _read_any_folder(folder: Path, label_column: str | None, whole_clips: bool) -> list[Recording]:
    files = audio_files(folder)
    if not whole_clips and (recordings := read_marked_folder(folder, files, label_column)):
        return recordings
    _require_no_column(label_column)
    return read_folder(folder, files)


def _require_no_column(label_column: str | None) -> None:
    if label_column is not None:
        raise ColumnError("--label_column picks a column of a table, and these clips are labelled by their folders")


def _existing(source: str | Path) -> Path:
    if source == "" or not Path(source).exists():
        raise InputError(f"{printable(source) or repr(source)}: no such file or folder")
    return Path(source)
