"""Live input for a command: the flags for raw samples, the pipe, and signals that end it without losing an event."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
from absl import flags
from absl.flags import FlagValues

from tfjax.audio.clock import header_time
from tfjax.audio.inlet import Inlet
from tfjax.audio.limits import MAX_CHANNELS
from tfjax.audio.piped import RAW_FORMATS, Raw, open_piped
from tfjax.audio.view import View
from tfjax.configs import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.detection import detect_live
from tfjax.inference.searching import Found, Search
from tfjax.progress import log
from tfjax.runtime.signals import handling_stops

NAME = "stdin"
RAW_FLAGS = ("raw_rate", "raw_channels", "raw_format")
HEADER_BYTES = 2**11  # In which to look for a BWF header.


def define_raw(values: FlagValues) -> None:
    text = "For - with no header: the sample rate, in Hz."
    flags.DEFINE_integer("raw_rate", None, text, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE, flag_values=values)
    text = "With --raw_rate: how many channels there are."
    flags.DEFINE_integer("raw_channels", 1, text, 1, MAX_CHANNELS, flag_values=values)
    flags.DEFINE_enum("raw_format", "s16le", list(RAW_FORMATS), "With --raw_rate: a sample's form.", flag_values=values)


def open_stdin(values: FlagValues) -> Inlet:
    if not values.raw_rate and any(values[name].present for name in RAW_FLAGS):
        raise InputError("raw samples need --raw_rate")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("- reads audio from standard input, and nothing is piped to it")
    # Python cannot exit while a thread holds the lock of a buffered file.
    return Inlet(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer).read)


def listen(classifier: Classifier, inlet: Inlet, values: FlagValues) -> Found:
    """The one recording, once its header has been read. An error after that ends its events, and is noted."""
    raw = Raw(values.raw_rate, values.raw_channels, *RAW_FORMATS[values.raw_format]) if values.raw_rate else None
    search, stated = Search(NAME, NAME), header_time(View.of(inlet.peek(HEADER_BYTES)))

    def blocks() -> Iterator[np.ndarray]:
        try:
            with open_piped(inlet, NAME, raw, values.channel, search.note_damage) as audio:
                search.sample_rate, search.began = audio.sample_rate, stated or inlet.began
                yield from search.timing(audio.blocks())
        except InputError as error:
            search.error = str(error)

    if (first := next(rest := blocks(), None)) is None:
        raise InputError(search.error or f"{NAME}: holds no samples")
    if (values.clock or values.summary) and not stated:
        log.info("Times count from %s, when the input began by this computer's clock", f"{search.began:%F %T}")
    heard = itertools.chain([first], rest)
    return search, detect_live(classifier, heard, search.sample_rate, values.threshold, inlet.has_backlog)


def warm_up(classifier: Classifier) -> None:
    """Compiles, so that the first event need not wait for that."""
    list(detect_live(classifier, [np.zeros(1)], classifier.sample_rate, None))


@contextlib.contextmanager
def ending_on_signal(inlet: Inlet) -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the input, and is raised once the block has finished. A second acts at once."""
    received: list[int] = []
    restore: Callable[[], None] | None = None

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        inlet.close()
        if restore:
            restore()

    try:
        with handling_stops(stop) as restore:
            yield
    except InputError:
        if not received:  # Otherwise the header was merely cut short.
            raise
    if received:
        interrupt = KeyboardInterrupt()
        interrupt.number = received[0]  # type: ignore[attr-defined]
        raise interrupt
