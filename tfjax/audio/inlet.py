"""Bytes from a pipe, which a thread takes as they come, so that a recorder never waits for the model."""

import datetime
import threading
import time
from collections.abc import Callable

from tfjax.progress import log

READ_BYTES = 2**18
MOST_BYTES = 2**24  # That wait to be decoded. A quicker writer is then held up.
POLL_SECONDS = 0.05
STALL_SECONDS = 10


class Inlet:
    """Reads ahead with `read`, which gives what is at hand, no bytes at the end, or None where it would have to wait.

    Attributes:
        began: When the first bytes came, by this computer's clock.
    """

    def __init__(self, read: Callable[[int], bytes | None]) -> None:
        self.began: datetime.datetime | None = None
        self._held, self._changed, self._ended = bytearray(), threading.Condition(), False
        self._error: OSError | None = None
        threading.Thread(target=self._fill, args=[read], daemon=True).start()  # Nothing can wake it from a read.

    def close(self) -> None:
        """Ends the input after the bytes that have come. A signal's handler may call it, since it takes no lock."""
        self._ended = True

    def has_backlog(self) -> bool:
        return len(self._held) >= READ_BYTES

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, which stay. There are fewer only at the end."""
        with self._changed:
            self._wait_for(count)
            return bytes(self._held[:count])

    def read(self, most: int, unit: int = 1) -> bytes:
        """As many whole units as have come, and none only at the end."""
        with self._changed:
            self._wait_for(unit)
            taken = bytes(self._held[: min(most, len(self._held)) // unit * unit])
            del self._held[: len(taken)]
            self._changed.notify()
            return taken

    def _wait_for(self, count: int) -> None:
        deadline: float | None = time.monotonic() + STALL_SECONDS
        while len(self._held) < count and not self._ended:
            self._changed.wait(POLL_SECONDS)
            if deadline and time.monotonic() > deadline:
                log.warning("No audio has come for %g s; still waiting", STALL_SECONDS)
                deadline = None
        if self._error and len(self._held) < count:
            raise self._error

    def _fill(self, read: Callable[[int], bytes | None]) -> None:
        try:
            while not self._ended and (content := read(READ_BYTES)) != b"":
                if content is None:
                    time.sleep(POLL_SECONDS)
                    continue
                self.began = self.began or datetime.datetime.now()
                with self._changed:
                    self._held += content
                    self._changed.notify()
                    while len(self._held) >= MOST_BYTES and not self._ended:
                        self._changed.wait(POLL_SECONDS)
        except OSError as error:
            self._error = error
        finally:
            self._ended = True
