"""What several hosts must agree on, where only the first process has the run's folder."""

import contextlib
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from tfjax.errors import InputError
from tfjax.runtime.batching import bucket_length
from tfjax.runtime.devices import from_first_process, is_first_process

Result = TypeVar("Result")


def on_first_process(work: Callable[[], Result]) -> Result | None:
    """Calls `work` in the first process alone. All wait for it, and all raise if it meets bad input or a bad disk."""
    if jax.process_count() == 1:
        return work()
    result, problem = None, ""
    if is_first_process():
        try:
            result = work()
        except (InputError, OSError) as error:
            problem = str(error)
    if message := _bytes_of_first_process(os.fsencode(problem)):
        raise InputError(os.fsdecode(message))
    return result


def largest_of_processes(number: int) -> int:
    """The largest of the numbers that the processes give, once all have given one."""
    return int(multihost_utils.process_allgather(np.int32(number)).max()) if jax.process_count() > 1 else number


def of_every_process(content: Any) -> list[Any]:
    """What each process gives, in the order of their ranks. It travels as JSON."""
    text = json.dumps(content).encode()
    padded = text.ljust(bucket_length(largest_of_processes(len(text))))  # So that few sizes are compiled.
    return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(np.frombuffer(padded, np.uint8))]


@contextlib.contextmanager
def folder_of_first_process(folder: Path) -> Iterator[Path]:
    """The folder itself in the first process, and a temporary copy of its visible files in the others."""
    packed = on_first_process(lambda: _pack(folder)) if jax.process_count() > 1 else None
    packed = _bytes_of_first_process(packed or b"")
    if is_first_process():
        yield folder
        return
    with tempfile.TemporaryDirectory() as copy, zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(copy)
        yield Path(copy)


def _pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for parent, _, names in os.walk(folder, followlinks=True):
            for file in (Path(parent, name) for name in names if not name.startswith(".")):
                archive.write(file, file.relative_to(folder))
    return packed.getvalue()


def _bytes_of_first_process(content: bytes) -> bytes:
    if not (size := int(from_first_process(np.int32(len(content))))):
        return b""
    array = np.frombuffer(content, np.uint8) if is_first_process() else np.zeros(size, np.uint8)
    return np.asarray(from_first_process(array), np.uint8).tobytes()
