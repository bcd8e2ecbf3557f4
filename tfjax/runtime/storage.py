"""Nested dicts of plain arrays on disk. The only module that uses Orbax, or TensorStore beneath it."""

import contextlib
import functools
import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tfjax.errors import InputError
from tfjax.files import atomically, real_path
from tfjax.text import printable

MANIFEST = "manifest.ocdbt"
LAYOUT = {"use_ocdbt": True, "use_zarr3": False, "store_array_data_equal_to_fill_value": True}
DICT_KEY = 2  # In Orbax's metadata.
PLAIN_NAME = re.compile(r"[\w .-]+(?<!\.__lock)")  # TensorStore keeps that suffix for itself.


def save_arrays(folder: Path, arrays: dict[str, Any]) -> None:
    """Writes a new folder, which appears only once it has been read back whole."""
    try:
        with atomically(folder) as partial:
            arrays = jax.tree.map(np.asarray, arrays)
            _require_room(partial.parent, arrays)
            with _plainly_named(partial.parent) as parent:
                _checkpointer().save(parent / partial.name, arrays)
            # Orbax notes the folder's whole path here, which would travel with a model that is shared.
            for marker in partial.glob("commit_success.txt"):
                marker.write_text("")
            if digest_arrays(load_arrays(partial)) != digest_arrays(arrays):
                raise OSError("it reads back with other values")
    except (OSError, ValueError) as error:  # TensorStore reports a failed write as a ValueError.
        raise InputError(f"{printable(folder)}: could not be written: {_cause(error)}") from error


def load_arrays(folder: Path) -> dict[str, Any]:
    """Reads NumPy arrays, so that the devices that saved them do not matter. The folder is left as it is."""
    try:
        with _merged(real_path(folder)) as whole, _plainly_named(whole) as plain:
            return _read_plain(plain) or _checkpointer().restore(plain)
    except Exception as error:  # A damaged folder fails in many ways, one of them a bare Exception.
        raise InputError(f"{printable(folder)}: damaged or half copied: {_cause(error)}") from error


def digest_arrays(arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(arrays):
        digest.update(np.ascontiguousarray(leaf).view(np.uint8).data)
    return digest.hexdigest()[:16]


def _read_plain(folder: Path) -> dict[str, Any] | None:
    """Reads dicts of arrays without Orbax, which is slow to import. None for any other tree or layout."""
    import tensorstore

    metadata = json.loads((folder / "_METADATA").read_bytes())
    leaves = metadata["tree_metadata"].values()
    if any(metadata.get(name) != value for name, value in LAYOUT.items()) or not all(map(_is_plain, leaves)):
        return None
    store = tensorstore.KvStore.open({"driver": "ocdbt", "base": {"driver": "file", "path": f"{folder}/"}}).result()
    spec = {"driver": "zarr", "fill_missing_data_reads": False}
    paths = [[part["key"] for part in leaf["key_metadata"]] for leaf in leaves]
    places = [(store / f"{'.'.join(path)}/").spec(retain_context=True) for path in paths]
    opened = [tensorstore.open(spec, kvstore=place, open=True, read=True) for place in places]
    tree: dict[str, Any] = {}
    for (*parents, name), array in zip(paths, [each.result().read() for each in opened], strict=True):
        functools.reduce(lambda node, key: node.setdefault(key, {}), parents, tree)[name] = array.result()
    return tree


def _is_plain(leaf: dict[str, Any]) -> bool:
    in_dicts = all(part["key_type"] == DICT_KEY for part in leaf["key_metadata"])
    return in_dicts and leaf["value_metadata"]["value_type"] == "np.ndarray"


@contextlib.contextmanager
def _plainly_named(folder: Path) -> Iterator[Path]:
    """The folder, or a link to it: Orbax takes a path for a glob pattern, and TensorStore takes `\\` for `/`."""
    if all(map(PLAIN_NAME.fullmatch, folder.parts[1:])):
        yield folder
    else:
        with _links({"folder": folder}) as links:
            yield links / "folder"


def _merged(folder: Path) -> contextlib.AbstractContextManager[Path]:
    """The folder, or a view of it where Orbax never merged the writing process's store into the top one.

    tfjax 0.1.0 left such folders under a path with brackets. One process wrote them, so its store has every array.
    """
    stores = [manifest.parent for manifest in folder.glob(f"ocdbt.process_*/{MANIFEST}")]
    if (folder / MANIFEST).exists() or len(stores) != 1:
        return contextlib.nullcontext(folder)
    return _links({path.name: path for path in (*folder.iterdir(), *stores[0].iterdir())})


@contextlib.contextmanager
def _links(targets: dict[str, Path]) -> Iterator[Path]:
    """A temporary folder of symbolic links."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, target in targets.items():
            Path(scratch, name).symlink_to(target, target.is_dir())
        yield Path(scratch)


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
