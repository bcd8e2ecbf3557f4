"""Reads the one table that a user names as data: a list of clips, or of the events in recordings."""

import os
import re
import unicodedata
from pathlib import Path

from tfjax.data.annotations import annotated_recordings, require_same
from tfjax.data.forms import ColumnError, Form, find_form, is_blank
from tfjax.data.locating import recordings_beside, spelt
from tfjax.data.marks import ANNOTATED, Mark, read_marks, read_part, without_unused
from tfjax.data.recording import Recording
from tfjax.data.tables import naming, read_lines, read_rows
from tfjax.data.times import TimeError
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of

NO_HEADER = "it has no header row with the columns path and label"


class NotClipsError(InputError):
    """A table that cannot be a list of whole clips."""


def read_manifest(manifest: Path, label_column: str | None = None, whole_clips: bool = False) -> list[Recording]:
    """The clips or the annotated recordings that a table lists. A row that is repeated counts once."""
    with naming(manifest):
        lines = read_lines(manifest)
        form = find_form(lines, label_column)
        lists_files = form is not None and form.kind == "manifest" and bool(form.paths)
        if form and lists_files and (whole_clips or not _has_events(lines, form, label_column)):
            if not whole_clips:
                _warn_of_unread_times(manifest, form)
            return _clips(manifest, lines, form, label_column)
        beside = recordings_beside(manifest)
        if whole_clips or not (form or (beside and is_blank(lines))):
            raise InputError(NO_HEADER + ("" if whole_clips else ", and no rows with a start and an end"))
        if label_column is not None and (not form or form.kind == "list"):
            raise ColumnError("it has no header, so --label_column has nothing to pick")
    try:
        return annotated_recordings(read_marks(manifest, beside, label_column))
    except TimeError as error:
        advice = ". If the files are cut clips, --whole_clips ignores the times" if lists_files else ""
        raise InputError(f"{error}{advice}") from None


def _has_events(lines: list[str], form: Form, label_column: str | None) -> bool:
    """Whether it has columns of times. Where they are all empty beside labels, it lists clips."""
    if not form.times:
        return False
    rows = read_rows(lines, form.layout, form.times | form.labels(label_column))
    return any(cells["start"] or cells["end"] for _, cells in rows) or not any(c.get("label") for _, c in rows)


def _warn_of_unread_times(manifest: Path, form: Form) -> None:
    starts = [name for name in form.layout.header if re.search("start|onset|begin", name, re.IGNORECASE)]
    if starts and not form.times:
        log.warning(
            "%s is read as whole clips, and its column %s is ignored. Events need the columns start and end",
            *(printable(manifest), some_of(starts)),
        )


def _clips(manifest: Path, lines: list[str], form: Form, label_column: str | None) -> list[Recording]:
    if not (labels := form.labels(label_column)):
        raise InputError(NO_HEADER)
    columns = form.paths | labels | form.present(split="split", fold="fold")
    seen: dict[str, Mark] = {}
    rows = without_unused(read_rows(lines, form.layout, columns))
    if form.times and any(cells["label"].lower() == ANNOTATED for _, cells in rows):
        raise NotClipsError(f"it has {ANNOTATED} spans, so its files are no clips; leave out --whole_clips")
    for row, cells in rows:
        if missing := [field for field in ("path", "label") if not cells[field]]:
            raise InputError(f"row {row} has no {missing[0]}")
        label = unicodedata.normalize("NFC", cells["label"])
        mark = Mark(manifest, row, spelt(manifest.parent, cells["path"]), None, label, *read_part(row, cells))
        require_same(seen.setdefault(os.path.realpath(mark.recording), mark), mark, ("label", "split", "fold"))
    if not seen:
        raise InputError("it lists no clips")
    return [Recording.clip(str(m.recording), m.label, split=m.split, fold=m.fold) for m in seen.values()]
