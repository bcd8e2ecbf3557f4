"""One writer at a time for each output, among threads and processes."""

import contextlib
import contextvars
import errno
import hashlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from tfjax.errors import InputError
from tfjax.files import real_path
from tfjax.progress import log
from tfjax.text import printable

LOCK = ".tfjax-lock"

_held: contextvars.ContextVar[frozenset[Path]] = contextvars.ContextVar("held", default=frozenset())


def lock_folder(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Keeps other writers out of a folder, or raises `InputError` at once. The holder may take the lock again.

    The system frees the lock of a process that is killed, and the next holder removes the hidden file that it left.
    """
    return _lock(real_path(folder) / LOCK, folder)


def lock_file(file: Path) -> contextlib.AbstractContextManager[None]:
    """As `lock_folder`, for one file."""
    target = real_path(file)
    return _lock(target.with_name(f"{LOCK}-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}"), file)


@contextlib.contextmanager
def _lock(marker: Path, output: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if marker not in _held.get():
            stack.enter_context(_kept_if_used(marker.parent))
            if os.access(marker.parent, os.W_OK):  # A finished run in a read-only folder can still be read.
                _acquire(marker, output, stack)
            stack.callback(_held.reset, _held.set(_held.get() | {marker}))
        yield


def _acquire(marker: Path, output: Path, stack: contextlib.ExitStack) -> None:
    import filelock  # It imports asyncio, which a command that only prints has no use for.

    try:
        stack.enter_context(filelock.FileLock(marker, blocking=False))
    except filelock.Timeout:
        raise InputError(f"{printable(output)} is in use by another run; wait, or choose another --out") from None
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOTSUP):
            raise
        log.warning("%s: the file system has no locks, so a second run would not be noticed", printable(output))
    stack.callback(_discard, marker)  # While it is still held, or it might be the next holder's.


def _discard(marker: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot remove an open file; there, filelock does so afterwards.
        marker.unlink()


@contextlib.contextmanager
def _kept_if_used(folder: Path) -> Iterator[None]:
    """Makes a folder and its parents, and afterwards removes those of them that are still empty."""
    made = list(itertools.takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for path in made:
                path.rmdir()
