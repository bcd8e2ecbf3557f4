"""A pretrained encoder's files, from a folder or from the Hugging Face hub."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tfjax.encoders.base import ENCODERS, Encoder
from tfjax.errors import InputError
from tfjax.text import printable

CONFIG, WEIGHTS = "config.json", "model.safetensors"


def find_encoder(source: str | Encoder) -> Encoder:
    """The encoder of this name or folder. Its weights are fetched and checked now, before any other work."""
    if isinstance(source, str):
        with _blaming(source):
            config = json.loads(_file(source, CONFIG).read_bytes())
            source = ENCODERS[config["model_type"]].from_config(source, config)
    assert isinstance(source, Encoder)
    read_weights(source)
    return source


def read_weights(encoder: Encoder) -> tuple[dict[str, Any], dict[str, Any]]:
    """What `Encoder.read` gives."""
    with _blaming(encoder.source):
        from safetensors import safe_open

        with safe_open(_file(encoder.source, WEIGHTS), "np") as file:
            # A model that was saved with its task's head has this prefix.
            names = {name.removeprefix("model."): name for name in file.keys()}  # noqa: SIM118
            return encoder.read(lambda name: file.get_tensor(names.get(name, name)).astype(np.float32))


def _file(source: str, name: str) -> Path:
    if (folder := Path(source).expanduser()).is_dir():
        return folder / name
    if source.startswith((".", "~")) or folder.is_absolute():
        raise InputError("there is no such folder")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # The hub's client has no one class for its errors, and they change between versions.
        cause = str(error).partition("\n")[0]
        raise InputError(f"it is no folder, and its {name} could not be downloaded from the hub: {cause}") from error


@contextlib.contextmanager
def _blaming(source: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f'an encoder needs {error.name}; install the extra, as in pip install ".[encoder]"') from error
    except KeyError as error:
        raise InputError(f"the encoder {printable(source)}: its {CONFIG} has no {error}") from error
    except Exception as error:  # safetensors raises a class of its own.
        raise InputError(f"the encoder {printable(source)}: {printable(error)}") from error
