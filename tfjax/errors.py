"""The error for a user's mistake, and the argument checks that raise it."""

import math
import numbers
from collections.abc import Collection


class InputError(ValueError):
    """Something that the caller can mend. Programs print it without a traceback."""


def require_count(minimum: int = 1, /, **arguments: object) -> None:
    """Each argument must be a whole number of at least `minimum`."""
    for name, value in arguments.items():
        if not isinstance(value, numbers.Integral) or int(value) < minimum:
            raise InputError(f"{name}={value!r} must be a whole number of at least {minimum}")


def require_positive(**arguments: float) -> None:
    """Each argument must be a finite number above zero."""
    for name, value in arguments.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name}={value!r} must be a finite number above 0")


def require_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """The argument `name` must be one of `allowed`."""
    if value not in allowed:
        raise InputError(f"{name}={value!r} is unknown; choose from {', '.join(map(str, allowed))}")
