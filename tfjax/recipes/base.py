"""What a recipe is."""

import abc
import dataclasses
import typing
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from tfjax.data.corpus import Corpus
from tfjax.runtime.devices import Devices
from tfjax.runtime.runs import Run

Weights = dict[str, Any]  # Nested dicts of NumPy arrays.
Predictor = Callable[[Sequence[np.ndarray]], np.ndarray]  # Prepared clips to (clips, classes) probabilities.


class Recipe(abc.ABC):
    """A frozen dataclass of settings that trains weights, and predicts from them."""

    name: ClassVar[str]
    trains_in_noise: ClassVar[bool] = False

    if typing.TYPE_CHECKING:  # A field or a property, as each recipe likes.

        @property
        def sample_rate(self) -> int: ...

    @abc.abstractmethod
    def fit(self, corpus: Corpus, noises: Corpus | None, seed: int, run: Run) -> Weights:
        """Trains on a loaded corpus, and on loaded `noises` where the recipe trains in noise."""

    @abc.abstractmethod
    def predictor(self, weights: Weights, classes: int, devices: Devices) -> Predictor:
        """Puts the weights on the devices, and returns the function that uses them."""

    def settings(self) -> dict[str, Any]:
        return dataclasses.asdict(self)  # type: ignore[call-overload]


def from_settings(kind: Any, settings: dict[str, Any]) -> Any:
    """Rebuilds a config, and those inside it, from its JSON form."""
    types = typing.get_type_hints(kind)

    def rebuild(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return from_settings(types[name], value)
        return tuple(value) if isinstance(value, list) else value

    return kind(**{name: rebuild(name, value) for name, value in settings.items()})


def softmax(logits: np.ndarray) -> np.ndarray:
    """On the host, where a new number of clips costs no compilation."""
    shifted = np.exp(logits - logits.max(-1, keepdims=True))
    return shifted / shifted.sum(-1, keepdims=True)
