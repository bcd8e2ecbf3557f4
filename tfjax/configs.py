"""Frozen configs, whose annotations say what each setting allows, and their JSON form."""

import dataclasses
import functools
import math
import numbers
import types
import typing
from typing import Annotated, Any, Literal, Self

import numpy as np

from tfjax.errors import InputError, require_choice


@dataclasses.dataclass(frozen=True)
class Range:
    """The numbers that a setting allows, as in `Annotated[float, Range(0, 1)]`. `open` excludes both ends."""

    low: float = -math.inf
    high: float = math.inf
    open: bool = False

    def __contains__(self, value: float) -> bool:
        return self.low < value < self.high if self.open else self.low <= value <= self.high

    def __str__(self) -> str:
        words = ("above", "below") if self.open else ("of at least", "at most")
        ends = zip(words, (self.low, self.high), strict=True)
        return " and ".join(f"{word} {end:g}" for word, end in ends if math.isfinite(end))


Whole = Annotated[int, Range(0)]
Count = Annotated[int, Range(1)]
Positive = Annotated[float, Range(0, open=True)]
NonNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1)]
PartShare = Annotated[float, Range(0, 0.99)]  # Of something that must not go altogether, as under dropout.
Seconds = Annotated[float, Range(0, 600, open=True)]
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 1_000, 768_000
SampleRate = Annotated[int, Range(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE)]


class Config:
    """The base of a frozen dataclass that checks its fields against their annotations when it is made.

    A field is a number, a bool, a string, a `Literal`, a config or a tuple of these, and may allow None. So a config
    can be a static argument of `jit`, and goes to JSON and back unchanged.
    """

    def __post_init__(self) -> None:
        for name, annotation in _annotations(type(self)).items():
            object.__setattr__(self, name, _checked(name, getattr(self, name), annotation))

    def settings(self) -> dict[str, Any]:
        """Every field, in the form that JSON takes."""
        return {name: _plain(getattr(self, name)) for name in _annotations(type(self))}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        """The config that gave `settings`. None may be missing, since a default may have changed."""
        for name in sorted(settings.keys() ^ _annotations(cls).keys()):
            raise InputError(
                f"the setting {name!r} of {cls.__name__} is {'unknown' if name in settings else 'missing'}"
            )
        return cls(**{name: _checked(name, settings[name], kind) for name, kind in _annotations(cls).items()})


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind, include_extras=True)


def _annotations(kind: Any) -> dict[str, Any]:
    return {field.name: _hints(kind)[field.name] for field in dataclasses.fields(kind)}


def _plain(value: Any) -> Any:
    if isinstance(value, Config):
        return value.settings()
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def _checked(name: str, value: Any, annotation: Any, allowed: Range = Range()) -> Any:
    """The value in its annotation's own type."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _checked(name, value, parts[0], next((p for p in parts if isinstance(p, Range)), allowed))
    if origin in (typing.Union, types.UnionType):
        if value is None and types.NoneType in parts:
            return None
        options = [part for part in parts if part is not types.NoneType]
        return _checked(name, value, type(value) if type(value) in options else options[-1])
    if origin is Literal:
        require_choice(name, value, parts)
        return value
    if origin is tuple:
        return _checked_tuple(name, value, parts)
    if annotation in (int, float):
        return _checked_number(name, value, annotation, allowed)
    if annotation not in (bool, str) and not (isinstance(annotation, type) and issubclass(annotation, Config)):
        raise InputError(f"{name} cannot be saved as {annotation}; use a number, bool, str, config or tuple[X, ...]")
    if isinstance(value, dict) and issubclass(annotation, Config):
        return annotation.from_settings(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, annotation):
        raise InputError(f"{name}={value!r} must be a {annotation.__name__}")
    return value


def _checked_tuple(name: str, value: Any, parts: tuple[Any, ...]) -> tuple[Any, ...]:
    if not isinstance(value, tuple | list | range | np.ndarray):
        raise InputError(f"{name}={value!r} must be a tuple")
    if parts[-1] is not ... and len(value) != len(parts):
        raise InputError(f"{name}={value!r} must have {len(parts)} entries")
    kinds = parts[:1] * len(value) if parts[-1] is ... else parts
    return tuple(_checked(name, item, kind) for item, kind in zip(value, kinds, strict=True))


def _checked_number(name: str, value: Any, kind: type, allowed: Range) -> Any:
    is_number = isinstance(value, numbers.Integral if kind is int else numbers.Real) and not isinstance(value, bool)
    if not (is_number and (kind is int or math.isfinite(value)) and value in allowed):
        raise InputError(f"{name}={value!r} must be a {'whole' if kind is int else 'finite'} number {allowed}".strip())
    return kind(value)
