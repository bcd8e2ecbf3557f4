"""Reads a folder of recordings that have label files, and tells it from a folder of clips."""

import collections
import dataclasses
import os
from pathlib import Path

from tfjax.data.annotations import annotated_recordings
from tfjax.data.folders import fold_number, role
from tfjax.data.forms import ColumnError
from tfjax.data.label_files import TextFile, text_files
from tfjax.data.lengths import seconds_of
from tfjax.data.marks import Mark, read_marks
from tfjax.data.recording import Recording
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of

CLIP_SECONDS = 30  # Unmarked files that are no longer than this may be the clips of a class.


def read_marked_folder(folder: Path, files: list[Path], label_column: str | None) -> list[Recording]:
    """The recordings that have label files, at any depth. A folder of clips has none."""
    texts = text_files(folder, files)
    labels = [text for text in texts if text.is_label_file]
    classes = {next((p for p in _parts(folder, f) if role(p) in (None, "noise")), None) for f in files} - {None}
    strays = [text for text in texts if text.form and not text.is_label_file]
    if not labels or (classes and not any(text.form for text in labels)):
        _point_to(strays, has_classes=len(classes) > 1)
        return []
    if classes:
        _require_one_reading(folder, files, labels, len(classes))
    if label_column is not None and not any(text.form and text.form.kind != "list" for text in labels):
        raise ColumnError(f"{printable(folder)}: no label file has a header, so --label_column has nothing to pick")
    _require_one_track_each(labels)
    marks = [mark for text in labels for mark in read_marks(text.path, text.namesakes, label_column)]
    recordings = _with_parts(folder, annotated_recordings(_as_listed(marks, files)))
    _warn_of_the_rest(files, recordings, strays)
    return recordings


def _parts(folder: Path, file: Path) -> tuple[str, ...]:
    return file.relative_to(folder).parts[:-1] if file.is_relative_to(folder) else ()


def _point_to(tables: list[TextFile], has_classes: bool) -> None:
    """Tables of events that belong to no recording by name are read only when they are named as the data."""
    if tables:
        message = (
            f"{some_of([table.path for table in tables])} lists events, but is named after no recording. To use it, "
            "name it as the data, or put it beside NAME.wav as NAME.txt. --whole_clips reads class folders without it"
        )
        if not has_classes:
            raise InputError(message)
        log.warning("%s", message)


def _require_one_reading(folder: Path, files: list[Path], labels: list[TextFile], classes: int) -> None:
    """Refuses what may be class folders in which a few clips have a track."""
    tracks = [text for text in labels if text.form]
    others = [text.path for text in labels if not text.form and not text.is_empty]
    marked = {recording for text in tracks for recording in text.namesakes}
    unmarked = [file for file in files if file not in marked]
    if others:
        cause = f"{some_of(others, 3)} is none"
    elif classes > 1 and 0 < len(marked) < len(unmarked) and all(seconds_of(f) <= CLIP_SECONDS for f in unmarked[:5]):
        cause = f"{len(unmarked)} of the {len(files)} audio files have no events in one"
    else:
        return
    raise InputError(
        f"{printable(folder)}: {printable(tracks[0].path)} is a label track, but {cause}. If the subfolders are "
        "classes of clips, give --whole_clips. If they hold annotated recordings, keep those and their label tracks "
        "in a folder of their own, or list the events in a manifest"
    )


def _require_one_track_each(labels: list[TextFile]) -> None:
    """Raven keeps several tables for a recording. Any other two files may be a person's marks and a detector's."""
    groups = collections.defaultdict(list)
    for text in labels:
        for recording in text.namesakes:
            groups[recording].append(text)
    for recording, group in groups.items():
        if len(group) > 1 and not all(text.is_raven or text.is_empty for text in group):
            paths = some_of([text.path for text in group])
            raise InputError(f"{printable(recording)} has several label files, {paths}; keep one of them beside it")


def _as_listed(marks: list[Mark], files: list[Path]) -> list[Mark]:
    """The marks, with each recording's path as the folder spells it, and in the folder's order."""
    listed = {os.path.realpath(file): file for file in files}
    paths = {path: listed.get(os.path.realpath(path), path) for path in {mark.recording for mark in marks}}
    return sorted((dataclasses.replace(m, recording=paths[m.recording]) for m in marks), key=lambda m: m.recording)


def _with_parts(folder: Path, recordings: list[Recording]) -> list[Recording]:
    """Gives each recording the split and the fold that the folders above it name."""
    roles = [{role(part): part for part in _parts(folder, Path(r.name))} for r in recordings]
    found = {name for named in roles for name in named}
    # Beside other folders, and with no test folder, "train" may be a place.
    is_split = "test" in found or {"train", "validation"} <= found or all("train" in named for named in roles)
    placed = []
    for recording, named in zip(recordings, roles, strict=True):
        splits = [name for name in ("train", "test") if is_split and name in named]
        if (is_split and len(splits) != 1) or ("fold" in found and "fold" not in named):
            raise InputError(
                f"{printable(folder)} is laid out by split or fold, but {printable(recording.name)} is not in just "
                "one; move it, or name one subfolder as the data"
            )
        fold = fold_number(named["fold"]) if "fold" in named else recording.fold
        placed.append(dataclasses.replace(recording, split=splits[0] if splits else recording.split, fold=fold))
    return placed


def _warn_of_the_rest(files: list[Path], recordings: list[Recording], strays: list[TextFile]) -> None:
    kept = {recording.name for recording in recordings}
    if unmarked := [file for file in files if str(file) not in kept]:
        log.warning(
            "Left out %d of the %d recordings, since they have no label file: %s. An empty one means no events",
            *(len(unmarked), len(files), some_of(unmarked, 3)),
        )
    if strays:
        log.warning("Left out, since they are named after no recording: %s", some_of([t.path for t in strays], 3))
