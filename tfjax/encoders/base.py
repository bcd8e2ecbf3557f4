"""What a pretrained encoder is."""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from jax import Array

from tfjax.configs import Positive
from tfjax.registry import Part, Registry

ENCODERS = Registry("encoder", "tfjax.encoders", {"whisper": "tfjax.encoders.whisper:Whisper"})


@dataclasses.dataclass(frozen=True)
class Encoder(Part, abc.ABC):
    """The base of a family of pretrained encoders, which turn samples into tokens at even times.

    A subclass is a frozen dataclass whose class attribute `name` is the `model_type` in the family's `config.json`.
    Its fields are saved with the model.

    Args:
        source: The name on the hub, or the folder, that training takes the weights from.
        top_hz: The highest frequency that it hears. One that was pretrained on a narrower band hears the sound
            transposed down into that band. None follows the data.
    """

    registry = ENCODERS

    source: str
    top_hz: Positive | None = None

    @classmethod
    @abc.abstractmethod
    def from_config(cls, source: str, config: dict[str, Any]) -> Self:
        """The encoder of a published model.

        Args:
            source: Its name or folder.
            config: What its `config.json` holds.
        """

    @abc.abstractmethod
    def read(self, tensor: Callable[[str], np.ndarray]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The weights that stay as they are, and those that training tunes, as nested dicts with no key in common.

        Args:
            tensor: Gives a float32 array of the published `model.safetensors` by its name, less any "model.".
        """

    @abc.abstractmethod
    def token_hop(self, sample_rate: int) -> int:
        """The samples between tokens. Token `k` is centred on `k` times this.

        Args:
            sample_rate: The audio's rate, in Hz.
        """

    @abc.abstractmethod
    def encode(self, weights: dict[str, Any], audio: Array, mask: Array, sample_rate: int) -> Array:
        """The `(batch, tokens, features)` of some windows, as a pure JAX function. Features are of about unit size.

        Args:
            weights: Both dicts of `read`, as one.
            audio: `(batch, tokens * token_hop)`. Each window has unit power, and zeros around it.
            mask: `(batch, tokens)`, the tokens that the window fills. The others must not change them.
            sample_rate: The audio's rate, in Hz.
        """
