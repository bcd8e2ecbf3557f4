"""A table of events that a later run can go on with.

A hidden journal beside the table has a line of settings, a line for each file that is done, with its events, and a last
line once the run has finished. The table can always be written anew from it. So a kill may cut either file anywhere.
"""

import contextlib
import dataclasses
import io
import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfjax.errors import InputError
from tfjax.files import open_text, real_path, write_text
from tfjax.inference.searching import Found, Search
from tfjax.progress import log
from tfjax.reports.events import EventTable
from tfjax.runtime.runs import require_same
from tfjax.text import printable, some_of

FORMAT = 1
FINISHED = "finished"


class Plan(NamedTuple):
    """What is done, and what is left to search."""

    done: list[Search]
    left: list[Path]


def journal_of(table: Path) -> Path:
    return real_path(table).with_name(f".{real_path(table).name}.journal")


@dataclasses.dataclass(frozen=True)
class ResumableTable:
    """The table at `path`. `settings` holds all else that its rows depend on."""

    path: Path
    layout: EventTable
    settings: dict[str, Any]

    def saved(self) -> list[Search]:
        """What earlier runs did. A table that they did not write, or that was edited since, is refused."""
        content = self.path.read_bytes().rstrip(b"\0") if self.path.exists() else b""  # A power cut may leave zeros.
        settings, searches, finished = _read(journal_of(self.path))
        if not content:
            return searches if settings == self._description else []
        if settings is None:
            raise InputError(
                f"{printable(self.path)} cannot be resumed without its journal, {printable(journal_of(self.path))}; "
                "choose another --out, or use --overwrite"
            )
        require_same(self.path, settings, self._description)
        self.layout.write(text := io.StringIO(), _as_found(searches))
        written = text.getvalue().encode(errors="surrogateescape")
        if content != written if finished else not (content.startswith(written) or written.startswith(content)):
            raise InputError(
                f"{printable(self.path)} has been edited, and resuming would undo that; "
                "move it elsewhere, and --resume writes it anew"
            )
        return searches

    def write(self, done: list[Search], found: Iterable[Found], files: Sequence[Path]) -> list[Search]:
        """Adds rows as they are found, and at the end puts them in the order of `files`. Gives every file's search."""
        found, searches = iter(found), list(done)
        # Nothing is touched until there is something to write.
        first = self._until_one_is_read(found) if self.path.exists() and not done else list(itertools.islice(found, 1))
        self._write(searches, itertools.chain(first, found))
        ranks = {str(path): rank for rank, path in enumerate(files)}
        ordered = sorted(searches, key=lambda search: ranks.get(search.path, -1))
        if ordered != searches:
            self._write(ordered, [])
        return ordered

    @property
    def _description(self) -> dict[str, Any]:
        return {"journal": FORMAT, **self.settings}

    def _until_one_is_read(self, found: Iterator[Found]) -> list[Found]:
        held: list[Found] = []
        for search, events in found:
            held.append((search, list(events)))
            if not search.error:
                return held
        raise InputError(f"every input failed, so {printable(self.path)} is left as it was")

    def _write(self, searches: list[Search], found: Iterable[Found]) -> None:
        """Starts both files anew with `searches`, to which it adds those that are found."""
        write_text(self.path, "")  # First, since an empty table suits any journal.
        journal_path = journal_of(self.path)
        write_text(journal_path, "".join(map(_line, [self._description, *(search.to_json() for search in searches)])))
        with contextlib.suppress(PermissionError):  # FAT has no modes.
            shutil.copymode(self.path, journal_path)
        with open_text(self.path, "a") as table, open_text(journal_path, "a") as journal:

            def noted() -> Iterator[Found]:
                for search, events in found:
                    yield search, search.keeping(events)
                    searches.append(search)
                    journal.write(_line(search.to_json()))
                    journal.flush()

            self.layout.write(table, itertools.chain(_as_found(searches), noted()))
            os.fsync(table.fileno())
            journal.write(_line(FINISHED))


def plan(saved: list[Search], files: Sequence[Path]) -> Plan:
    """A file is searched unless it was read to its end and is unchanged. One that is no longer given keeps its rows."""
    given = [Search.of(path) for path in files]
    earlier = _matches(saved, given)
    matched = set(earlier.values())
    done, left, changed = [search for search in saved if search not in matched and not search.error], [], []
    if done:
        log.info("These are not among the inputs, and keep their rows: %s", some_of([search.path for search in done]))
    for path, now in zip(files, given, strict=True):
        before = earlier.get(now)
        if not before or before.error:
            left.append(path)
        elif now.modified and (now.size, now.modified) != (before.size, before.modified):
            left.append(path)
            changed.append(path)
        else:
            done.append(dataclasses.replace(before, path=now.path, place=now.place))
    if changed:
        log.info("These have changed, and are searched again: %s", some_of(changed))
    if saved:
        log.info("Resuming with %d files done and %d left", len(done), len(left))
    return Plan(done, left)


def _matches(saved: list[Search], given: list[Search]) -> dict[Search, Search]:
    """The earlier search of each file: at its place, through a link, or under its name in an archive that has moved."""
    by_place = {search.place: search for search in saved}
    earlier = {now: by_place.pop(now.place) for now in given if now.place in by_place}
    others = {os.path.realpath(s.place) if os.path.exists(s.place) else s.path: s for s in by_place.values()}
    for now in given if others else ():
        if now not in earlier and (
            before := others.pop(os.path.realpath(now.place), None) or others.pop(now.path, None)
        ):
            earlier[now] = before
    return earlier


def _read(journal: Path) -> tuple[dict[str, Any] | None, list[Search], bool]:
    """The settings, the searches up to the first line that is cut or damaged, and whether the run finished."""
    settings, searches = None, list[Search]()
    with contextlib.suppress(FileNotFoundError, ValueError, LookupError, TypeError), journal.open("rb") as file:
        settings = dict(json.loads(file.readline()))
        for entry in map(json.loads, file):
            if entry == FINISHED:
                return settings, searches, True
            searches.append(Search.from_json(entry))
    return settings, searches, False


def _as_found(searches: list[Search]) -> list[Found]:
    return [(search, search.events) for search in searches]


def _line(content: Any) -> str:
    return json.dumps(content) + "\n"
