"""The model folder: `model.json`, and the weights that it names.

`model.json` is replaced in one step, after its weights are on disk and have been read back. So the folder always holds
a whole model or none, also while one model overwrites another.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from tfjax.errors import InputError
from tfjax.files import detach, remove, write_json
from tfjax.inference.migrations import migrate_model
from tfjax.inference.model import require_fit
from tfjax.recipes.base import RECIPES, Recipe, Weights
from tfjax.runtime.checkpoints import CHECKPOINTS
from tfjax.runtime.runs import FORMAT
from tfjax.runtime.storage import digest_arrays, load_arrays, save_arrays
from tfjax.text import printable

INDEX = "model.json"
WEIGHTS = re.compile(r"weights-([0-9a-f]{16})(-again)?")


class Model(NamedTuple):
    recipe: Recipe
    labels: tuple[str, ...]
    weights: Weights
    trained_on: frozenset[str]


def write_model(folder: Path, model: Model, overwrite: bool) -> None:
    if (folder / INDEX).exists() and not overwrite:
        raise InputError(f"{printable(folder)} already holds a model; pass overwrite=True to replace it")
    model.recipe.require_registered()
    name = f"weights-{digest_arrays(model.weights)}"
    if (folder / name).exists():  # It may be in use or damaged, so it is neither removed first nor trusted.
        name += "-again"
    index = {
        "format": FORMAT,
        "recipe": model.recipe.name,
        "sample_rate": model.recipe.sample_rate,
        "labels": list(model.labels),
        "settings": model.recipe.settings(),
        "weights": name,
        "trained_on": sorted(model.trained_on),
    }
    try:
        _build(json.loads(json.dumps(index)), model.weights)
    except InputError as error:
        raise InputError(f"{printable(folder)}: the model was not saved, since it would not load: {error}") from error
    remove(folder / name)
    save_arrays(folder / name, model.weights)
    detach(folder / INDEX)
    write_json(folder / INDEX, index | {"checked": _fingerprint(index)})
    for path in folder.iterdir():
        if WEIGHTS.fullmatch(path.name) and path.name != name:
            remove(path)


def read_model(folder: Path) -> Model:
    """Reads, migrates to the current format, validates and builds."""
    shown = printable(folder)
    if not folder.is_dir():
        raise InputError(f"{shown}: no such model folder")
    if not (folder / INDEX).exists():
        unfinished = (folder / CHECKPOINTS).exists()
        cause = "its training is unfinished; go on with --resume" if unfinished else "it is no model, or half copied"
        raise InputError(f"{shown} has no {INDEX}: {cause}")
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > FORMAT:
            raise InputError(f"it has the newer format {index['format']}, and this tfjax reads {FORMAT}; upgrade tfjax")
        name, digest = WEIGHTS.fullmatch(index["weights"]).group(0, 1)  # type: ignore[union-attr]
        weights = load_arrays(folder / name)
        if digest_arrays(weights) != digest:
            raise InputError("the weights are damaged or half copied")
        return _build(*migrate_model(index, weights))
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(shown) else f"{shown}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{shown}: {INDEX} is damaged or half copied ({printable(error)})") from error


def _build(index: dict[str, Any], weights: Weights) -> Model:
    recipe, labels = RECIPES[index["recipe"]].from_settings(index["settings"]), index["labels"]
    if not isinstance(labels, list) or not all(isinstance(x, str) for x in labels) or len(set(labels)) < len(labels):
        raise InputError("labels must be a list of distinct strings")
    if index["sample_rate"] != recipe.sample_rate:
        raise InputError(f"sample_rate={index['sample_rate']!r} differs from the settings', {recipe.sample_rate}")
    if index.get("checked") != _fingerprint(index):  # Tracing is slow, and a model that is as it was saved has passed.
        require_fit(recipe, len(labels), weights)
    return Model(recipe, tuple(labels), weights, frozenset(index["trained_on"]))


def _fingerprint(index: dict[str, Any]) -> str:
    parts = [index[key] for key in ("recipe", "settings", "labels", "weights")]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
