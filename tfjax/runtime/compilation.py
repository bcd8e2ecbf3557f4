"""JAX's cache of compiled programs, kept within a size and free of damaged entries."""

import contextlib
import glob
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import platformdirs

from tfjax.runtime.keeping import SUFFIX

MAX_BYTES = 2**29
UNLIMITED = -1
COMPILED, KEPT = "*-cache", f"*{SUFFIX}"  # JAX's entries, and tfjax's.
UNREADABLE = "Error reading persistent compilation cache entry for '(.+?)': "


@contextlib.contextmanager
def caching_compilations() -> Iterator[None]:
    """JAX runs what it finds in this cache, so it lies in the user's own folder, unless they have named another."""
    own = platformdirs.user_cache_path("tfjax") / "compiled"
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(own))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    folder = Path(jax.config.values["jax_compilation_cache_dir"])
    with _replacing_damaged(folder), _limiting_size(folder) if folder == own else _limiting_kept(folder):
        yield


@contextlib.contextmanager
def _replacing_damaged(folder: Path) -> Iterator[None]:
    """JAX warns of an entry that it cannot read and compiles again, but it stores the result only under a free name.

    The warning names the function and not the entry, so all the entries of that function go.
    """
    show = warnings.showwarning

    def remove_or_show(message: Warning | str, *details: Any, **options: Any) -> None:
        unreadable = re.match(UNREADABLE, str(message))
        entries = list(folder.glob(f"{glob.escape(unreadable[1])}-*-cache")) if unreadable else []
        if not (entries and all(map(_remove, entries))):
            show(message, *details, **options)

    with warnings.catch_warnings():
        warnings.filterwarnings("always", UNREADABLE)
        warnings.showwarning = remove_or_show
        yield


@contextlib.contextmanager
def _limiting_size(folder: Path) -> Iterator[None]:
    """Prunes the cache at the end, if entries were added.

    JAX's own limit locks the folder for each read and scans it for each write, and refuses every write once an
    entry lacks its file of access times, as one does that was stored without a limit or by a killed process.
    """
    chosen = jax.config.values["jax_compilation_cache_max_size"]
    jax.config.update("jax_compilation_cache_max_size", UNLIMITED)
    try:
        with _pruning(folder, MAX_BYTES if chosen == UNLIMITED else chosen, spare_compiled=False):
            yield
    finally:
        jax.config.update("jax_compilation_cache_max_size", chosen)


def _limiting_kept(folder: Path) -> contextlib.AbstractContextManager[None]:
    """A folder that the user names may hold other programs' entries, so its size is theirs and JAX's to limit.

    JAX does not count what tfjax keeps, which therefore gets only the room that is left.
    """
    chosen = jax.config.values["jax_compilation_cache_max_size"]
    return contextlib.nullcontext() if chosen == UNLIMITED else _pruning(folder, chosen, spare_compiled=True)


@contextlib.contextmanager
def _pruning(folder: Path, max_bytes: int, spare_compiled: bool) -> Iterator[None]:
    before = _changed_at(folder)
    try:
        yield
    finally:
        if _changed_at(folder) != before:
            _prune(folder, max_bytes, spare_compiled)


def _prune(folder: Path, max_bytes: int, spare_compiled: bool) -> None:
    """Keeps the entries that were used last."""
    entries = []
    for path in (*folder.glob(COMPILED), *folder.glob(KEPT)):
        with contextlib.suppress(OSError):  # Another process may be pruning too.
            status = path.stat()
            spared = spare_compiled and path.match(COMPILED)
            entries.append((spared, max(status.st_atime, status.st_mtime), status.st_size, path))
    total = 0
    for spared, _, size, path in sorted(entries, reverse=True):
        total += size
        if total > max_bytes and not spared:
            _remove(path)


def _changed_at(folder: Path) -> int | None:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return None


def _remove(entry: Path) -> bool:
    try:
        entry.unlink(missing_ok=True)
    except OSError:
        return False
    return True
