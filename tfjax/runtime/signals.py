"""Ctrl-C and SIGTERM, for work that must end in good order."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def handling_stops(handler: Callable[[int, object], None]) -> Iterator[Callable[[], None]]:
    """Gives both signals to `handler`, where this thread may. Yields a function that gives them back sooner."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handler) for number in numbers}

    def restore() -> None:
        for number, earlier in previous.items():
            signal.signal(number, earlier or signal.SIG_DFL)

    try:
        yield restore
    finally:
        restore()
