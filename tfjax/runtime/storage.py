"""Nested dicts of plain arrays on disk. The only module that uses orbax."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tfjax.errors import InputError
from tfjax.files import atomically
from tfjax.text import printable


def save_arrays(folder: Path, arrays: dict[str, Any]) -> None:
    """Writes a new folder, which appears whole or not at all."""
    try:
        with atomically(folder) as partial:
            arrays = jax.tree.map(np.asarray, arrays)
            _require_room(folder.parent, arrays)
            _checkpointer().save(partial.resolve(), arrays)
            # Orbax notes the folder's whole path here, which would travel with a model that is shared.
            for marker in partial.glob("commit_success.txt"):
                marker.write_text("")
    except (OSError, ValueError) as error:  # TensorStore reports a failed write as a ValueError.
        raise InputError(f"{printable(folder)}: could not be written: {_cause(error)}") from error


def load_arrays(folder: Path) -> dict[str, Any]:
    """Reads NumPy arrays, so that the devices that saved them do not matter."""
    try:
        return _checkpointer().restore(folder.resolve())
    except Exception as error:  # A damaged folder fails in many ways, one of them a bare Exception.
        raise InputError(f"{printable(folder)}: damaged or half copied: {_cause(error)}") from error


def digest_arrays(arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(arrays):
        digest.update(np.ascontiguousarray(leaf).data)
    return digest.hexdigest()[:16]


def _require_room(folder: Path, arrays: dict[str, Any]) -> None:
    """Fails plainly on a full disk. Orbax would fail with other writes in flight, which print tracebacks."""
    with tempfile.TemporaryFile(dir=folder) as trial:
        for leaf in jax.tree.leaves(arrays):
            trial.write(leaf.tobytes())


def _checkpointer() -> Any:
    import orbax.checkpoint as ocp

    # One process reads or writes alone, and must not wait for the others.
    me = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=me, active_processes={me})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone, use_compression=False)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _cause(error: BaseException) -> str:
    """The error's first line, without the source locations that TensorStore appends."""
    return printable(str(error).partition("\n")[0].partition(" [source locations")[0][-300:])
