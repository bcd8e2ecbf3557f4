"""Recipes, transforms and encoders by name.

A model folder holds only a name. The class behind it is built in, registered by the running program, or declared as
an entry point by an installed package, so that opening a folder never chooses code to import.
"""

import dataclasses
import importlib.metadata
import pkgutil
from typing import Any, ClassVar, TypeVar

from tfjax.configs import Config
from tfjax.errors import InputError


@dataclasses.dataclass(frozen=True)
class Registry:
    """The classes of one kind. A built-in one is imported when it is asked for, so a model loads only what it needs."""

    noun: str
    group: str  # Of the entry points.
    built_in: dict[str, str]
    registered: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        if name in self.built_in:
            return pkgutil.resolve_name(self.built_in[name])
        if name in self.registered:
            return self.registered[name]
        declared = importlib.metadata.entry_points(group=self.group)
        if name not in declared.names:
            raise InputError(
                f"{self.noun}={name!r} is unknown; choose from "
                f"{', '.join([*self.built_in, *self.registered, *sorted(declared.names)])}. For one of your own, "
                f"pass its class to tfjax.register first, or install the package that declares it under {self.group}"
            )
        kind = declared[name].load()
        if getattr(kind, "registry", None) is not self or kind.name != name:
            raise InputError(f"the entry point {declared[name].value} is no {self.noun} class named {name!r}")
        return register(kind)


class Named(Config):
    """A config whose class is found again by its `name`."""

    name: ClassVar[str]
    registry: ClassVar[Registry]

    def require_registered(self) -> None:
        """Refuses a class that loading would not find again."""
        kind = type(self)
        if not hasattr(kind, "name") or _qualified(self.registry[kind.name]) != _qualified(kind):
            raise InputError(f"{kind.__name__} cannot be saved; give it a name of its own, and use tfjax.register")


class Part(Named):
    """A named config that is a field of another, so that its name is saved among its settings."""

    def settings(self) -> dict[str, Any]:
        """The name and every field, in the form that JSON takes."""
        self.require_registered()
        return {"name": self.name, **super().settings()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Any:
        """The config that a model folder describes.

        Args:
            settings: What `settings` gave.
        """
        fields = dict(settings)
        return super(Part, cls.registry[fields.pop("name")]).from_settings(fields)


Kind = TypeVar("Kind", bound=type[Named])


def register(kind: Kind) -> Kind:
    """Makes your own recipe, transform or encoder known by its name, so that models that use it save and load.

    Args:
        kind: A frozen dataclass that derives from `Recipe`, `Transform` or `Encoder`, with a class attribute `name`.

    Returns:
        The class, so that this works as a decorator.
    """
    if not (isinstance(kind, type) and issubclass(kind, Named) and isinstance(getattr(kind, "name", None), str)):
        raise InputError(f"{kind!r} must be a subclass of Recipe, Transform or Encoder that sets its name")
    if "__dataclass_params__" not in vars(kind) or not vars(kind)["__dataclass_params__"].frozen:
        raise InputError(f"{kind.__name__} needs @dataclasses.dataclass(frozen=True), below @tfjax.register")
    registry = kind.registry
    # A class that is defined again, as in a notebook, replaces itself.
    if kind.name in registry.built_in or _qualified(registry.registered.get(kind.name, kind)) != _qualified(kind):
        raise InputError(f"another {registry.noun} is named {kind.name!r}; give {kind.__name__} a name of its own")
    registry.registered[kind.name] = kind
    return kind


def _qualified(kind: type) -> tuple[str, str]:
    return kind.__module__, kind.__qualname__
