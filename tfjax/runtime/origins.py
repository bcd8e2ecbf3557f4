"""The files that this process's code came from, by which a later process knows whether it would run the same."""

import importlib.util
import os
import sys
from typing import NamedTuple

CLOCK_SLACK_NS = 2 * 10**9  # Some file systems keep time this coarsely.


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int  # An installer can set the other time, but not this one.


Origins = dict[str, tuple[str, Stamp]]  # By the module's name.


def loaded_origins(started_ns: int) -> Origins | None:
    """Every module so far, or None if a file is so new that it may differ from what was imported."""
    origins = {}
    for name, module in sys.modules.copy().items():
        spec = getattr(module, "__spec__", None)
        if spec and spec.name == name and spec.has_location:
            stamp = _stamp(spec.origin)
            if stamp is None or stamp.changed_ns > started_ns - CLOCK_SLACK_NS:
                return None
            origins[name] = spec.origin, stamp
    return origins


def are_current(origins: Origins) -> bool:
    """Whether no file has changed, and each package would still be imported from the same place. It imports none."""
    return all(
        _stamp(file) == stamp and ("." in name or getattr(importlib.util.find_spec(name), "origin", None) == file)
        for name, (file, stamp) in origins.items()
    )


def _stamp(file: str) -> Stamp | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
