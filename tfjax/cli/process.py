"""The `tfjax` program: what a command may do because the whole process is its own."""

import atexit
import contextlib
import gc
import importlib
import os
import sys
import time

# Starting and ending are most of their work on one clip. They compile only the model, so they can leave JAX's cache.
QUICK = ("predict", "detect")


def run() -> int:
    """Returns the exit status, with which the process must then end."""
    status: list[int] = []
    if sys.argv[1:] and sys.argv[1] in QUICK:
        atexit.register(_leave, status)  # Before any library's, so that it runs after them.
        _start(sys.argv[1])
    from tfjax.cli.main import main

    status.append(main())
    return status[0]


def _start(command: str) -> None:
    started_ns = time.time_ns()
    gc.disable()  # What is imported stays, so searching it for garbage is wasted.
    importlib.import_module(f"tfjax.cli.commands.{command}")
    gc.freeze()
    gc.enable()
    from tfjax.runtime.keeping import start_keeping

    start_keeping(started_ns)


def _leave(status: list[int]) -> None:
    """Skips taking the modules apart, unless the command has crashed or its output cannot be flushed."""
    with contextlib.suppress(OSError, ValueError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if status:
            os._exit(status[0])
