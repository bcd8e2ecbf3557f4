"""What every program does around its own work: flags, help, set-up, and errors without tracebacks."""

import contextlib
import contextvars
import inspect
import io
import logging
import os
import signal
import sys
import textwrap
from collections.abc import Callable, Sequence

from absl import flags
from absl.flags import FlagValues

from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.runtime.compilation import caching_compilations
from tfjax.signal.heap import keep_a_spare_heap
from tfjax.text import printable

_resources: contextvars.ContextVar[contextlib.ExitStack] = contextvars.ContextVar("resources")


def run_program(
    doc: str | None,
    define: Callable[[FlagValues], None],
    main: Callable[..., int | None],
    arguments: Sequence[str] | None = None,
) -> int:
    """Calls `main(flags, *positional arguments)`, and returns the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    keep_a_spare_heap()
    values = FlagValues()
    define(values)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe gets the bytes that a file would, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    handler = _Messages()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    for name in ("absl", "asyncio"):  # Through these, Orbax logs a traceback for each error that it then raises.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        if {"-h", "--help"} & set(arguments):
            print(_help(doc or "", values), flush=True)
            return 0
        positional = values(["", *arguments])[1:]
        try:
            inspect.signature(main).bind(values, *positional)
        except TypeError as error:
            raise InputError(f"{error}; see --help") from None
        with caching_compilations(), contextlib.ExitStack() as resources:
            resources.callback(_resources.reset, _resources.set(resources))
            return main(values, *positional) or 0
    except BrokenPipeError:  # The reader has gone, as `head` does. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, flags.Error) as error:
        log.error("%s", error)
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt as stop:
        log.info("Interrupted%s", f": {stop}" if str(stop) else "")
        return 128 + getattr(stop, "number", signal.SIGINT)
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        log.propagate = True
    return 1


def until_exit(context: contextlib.AbstractContextManager[None]) -> None:
    """Enters a context, such as a lock, which is left when the running program's `main` ends."""
    _resources.get().enter_context(context)


class _Messages(logging.Handler):
    """Writes to whatever standard error is at the time, since a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(prefix + "\n".join(map(printable, record.getMessage().split("\n"))), file=sys.stderr, flush=True)


def _help(doc: str, values: FlagValues) -> str:
    lines = [inspect.cleandoc(doc), "", "Flags:"]
    for name in values:
        flag = values[name]
        default = ",".join(flag.default) if isinstance(flag.default, list) else flag.default
        text = flag.help + ("" if default is None or default is False else f" Default: {default}.")
        head = f"  --{'[no]' if default is True else ''}{name}".ljust(23)
        lines.append(textwrap.fill(text, 100, initial_indent=f"{head} ", subsequent_indent=" " * 24))
    return "\n".join(lines)
