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
def progress(task: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances a bar on a terminal, or an occasional line in a log. A total of 0 is unknown."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            identifier = bar.add_task(escape(task), total=total or None)
            yield lambda amount: bar.advance(identifier, amount)
        return

    start: tuple[float, float] | None = None
    done, shown = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, start, shown
        done += amount
        now = time.monotonic()
        start = start or (done, now)  # The first step holds the compilation, so the rate is taken after it.
        if now - shown > LINE_SECONDS and start[0] < done < total:
            shown = now
            left = datetime.timedelta(seconds=round((now - start[1]) * (total - done) / (done - start[0])))
            log.info("%s: %d%%, %s left", task, 100 * done / total, left)

    yield advance
