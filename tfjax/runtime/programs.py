"""Compiled programs that a command keeps for its next run."""

import collections
import contextlib
import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from tfjax.runtime.keeping import Entry, is_keeping, shapes_of

Program = Callable[..., Any]

_leaving = threading.Lock()


def kept(mapped: Any, name: str, statics: int, devices: int) -> Program:
    """A `pmap` that loads its programs where an earlier run has kept them.

    Args:
        mapped: What `jax.pmap` gave. It closes over nothing that can differ between runs.
        name: Tells it from any other.
        statics: How many of its arguments, from the first, are static.
        devices: How many of the devices, from the first, it runs on.
    """
    programs: dict[Hashable, Program] = {}
    locks = collections.defaultdict[Hashable, threading.Lock](threading.Lock)

    def call(*arguments: Any) -> Any:
        if not is_keeping() or jax.process_count() > 1:
            return mapped(*arguments)
        static, arrays = arguments[:statics], arguments[statics:]
        key = static, shapes_of(arrays)
        with locks[key]:
            if key not in programs and (entry := Entry.of(name, devices, key)):
                programs[key] = _load(entry, devices) or _compile(entry, mapped.lower(*arguments))
        return programs.setdefault(key, functools.partial(mapped, *static))(*arrays)

    return call


def _load(entry: Entry, devices: int) -> Program | None:
    with contextlib.suppress(jax.errors.JaxRuntimeError):
        if saved := entry.read():
            code, inputs, outputs = saved
            return deserialize_and_load(code, inputs, outputs, execution_devices=jax.devices()[:devices])
    return None


def _compile(entry: Entry, lowered: jax.stages.Lowered) -> Program:
    if (origins := entry.prepare()) is None:
        return lowered.compile()
    _leave_jax_cache()
    compiled = lowered.compile()
    with contextlib.suppress(ValueError, NotImplementedError, jax.errors.JaxRuntimeError):  # Not all can be saved.
        entry.write(origins, serialize(compiled))
    return compiled


def _leave_jax_cache() -> None:
    """A CPU program that came from JAX's cache loses its kernels if it is saved again, and fails only when it runs."""
    with _leaving:
        jax.config.update("jax_enable_compilation_cache", False)
        reset_cache()  # JAX 0.10 reads that setting once.
