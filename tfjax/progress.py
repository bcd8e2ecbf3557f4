"""Progress on standard error, shown where the "tfjax" logger is set to INFO, as the programs set it."""

import contextlib
import datetime
import logging
import sys
import time
from collections.abc import Callable, Iterator

log = logging.getLogger("tfjax")

LINE_SECONDS = 10


@contextlib.contextmanager
def progress(task: str, total: float, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances a bar on a terminal, or an occasional line in a log."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            identifier = bar.add_task(escape(task), total=total, completed=done)
            yield lambda amount: bar.advance(identifier, amount)
        return

    first, start = done, time.monotonic()
    shown = start

    def advance(amount: int) -> None:
        nonlocal done, shown
        done += amount
        if time.monotonic() - shown > LINE_SECONDS and first < done < total:
            shown = time.monotonic()
            left = datetime.timedelta(seconds=round((shown - start) * (total - done) / (done - first)))
            log.info("%s: %d%%, %s left", task, 100 * done / total, left)

    yield advance
