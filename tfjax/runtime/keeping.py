"""What tracing gave, kept for a command's next run, which then needs neither Flax nor tracing.

JAX finds a compiled program by its traced text. Here an entry is found by what that text follows from: the static
arguments, the shapes, JAX's settings and the devices. It also lists the file of every module that was loaded, and is
void once one of them changes. An entry is code, like JAX's own, and lies in the same folder.
"""

import contextlib
import dataclasses
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import jax

from tfjax.files import atomically
from tfjax.runtime.origins import Origins, are_current, loaded_origins

SUFFIX = ".tfjax-kept"
VARIABLES = ("JAX_", "XLA_", "FLAX_", "LIBTPU_", "NVIDIA_TF32_")  # The prefixes of those that can change a program.
DIGEST_BYTES = hashlib.sha256().digest_size


class _Process(NamedTuple):
    started_ns: int
    settings: tuple[str, ...]  # JAX defines more as it is imported further, and only the environment sets those.


_process: _Process | None = None


def start_keeping(started_ns: int) -> None:
    """Only for a process that is one tfjax command: any other may hold code that differs from its files."""
    global _process
    settings = jax.config.values
    if settings["jax_enable_compilation_cache"] and settings["jax_compilation_cache_max_size"] != 0:
        _process = _Process(started_ns, tuple(settings))


def is_keeping() -> bool:
    return _process is not None


def shapes_of(tree: Any) -> Hashable:
    """All that tracing sees of a tree of arrays."""
    leaves, structure = jax.tree.flatten(tree)
    return str(structure), tuple(repr(jax.typeof(leaf)) for leaf in leaves)


@dataclasses.dataclass(frozen=True)
class Entry:
    """The place of one kept value."""

    path: Path
    started_ns: int

    @classmethod
    def of(cls, *parts: Any) -> "Entry | None":
        """None if nothing is kept, or a part is not tfjax's own: an outside recipe's code may read anything."""
        folder = jax.config.values["jax_compilation_cache_dir"]
        if _process is None or not folder or "://" in folder:
            return None
        try:
            key = repr((_described(parts), _surroundings(_process)))
        except (_OutsideCode, ImportError, AttributeError, jax.errors.JaxRuntimeError):
            return None
        return cls(Path(folder, hashlib.sha256(key.encode()).hexdigest() + SUFFIX), _process.started_ns)

    def read(self) -> Any:
        """The value, or None if it is missing, damaged or out of date."""
        with contextlib.suppress(Exception):  # Unpickling what other code wrote fails in many ways.
            content = self.path.read_bytes()
            if self._digest(content[DIGEST_BYTES:]) == content[:DIGEST_BYTES]:
                origins, value = pickle.loads(content[DIGEST_BYTES:])
                return value if are_current(origins) else None
        return None

    def prepare(self) -> Origins | None:
        """What `write` needs, or None if nothing can be kept. Call it after tracing, which imports more."""
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return loaded_origins(self.started_ns) if os.access(self.path.parent, os.W_OK) else None

    def write(self, origins: Origins, value: Any) -> None:
        content = pickle.dumps((origins, value))
        with contextlib.suppress(OSError), atomically(self.path) as partial:
            partial.write_bytes(self._digest(content) + content)

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(self.path.name.encode() + content).digest()


class _OutsideCode(Exception):
    pass


def _described(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is tuple:
        return tuple(map(_described, value))
    code = value if inspect.isfunction(value) else type(value)
    name = f"{code.__module__}.{code.__qualname__}"
    if name.startswith("tfjax.") and "<" not in name:  # A lambda or a closure is more than its name.
        if code is value:
            return [name]
        if dataclasses.is_dataclass(value):
            return [name, *(_described(getattr(value, field.name)) for field in dataclasses.fields(value))]
    raise _OutsideCode


def _surroundings(process: _Process) -> Any:
    from jaxlib import xla_client  # It is not public, and not every backend has a topology. Then nothing is kept.

    devices, settings = jax.devices(), jax.config.values
    chosen = {name: settings[name] for name in process.settings}
    chosen |= {name: value for name, value in os.environ.items() if name.startswith(VARIABLES)}
    return (
        (sys.version, sys.prefix, __file__),  # Installations that share a cache keep out of each other's way.
        sorted((name, value) for name, value in chosen.items() if "_cache_" not in f"{name.lower()}_"),
        (devices[0].client.platform_version, [(device.id, device.device_kind) for device in devices]),
        xla_client.get_topology_for_devices(devices).fingerprint(),  # As in JAX's key. It holds a CPU's features.
    )
