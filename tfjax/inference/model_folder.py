"""The model folder: `model.json`, and the weights that it names.

`model.json` is replaced in one step, after its weights are on disk. So the folder always holds a whole model
or none, also while one model overwrites another.
"""

import json
import re
from pathlib import Path

from tfjax.errors import InputError
from tfjax.files import detach, remove, write_json
from tfjax.recipes.base import Recipe, Weights, from_settings
from tfjax.recipes.registry import recipe_type
from tfjax.runtime.checkpoints import CHECKPOINTS
from tfjax.runtime.storage import digest_arrays, load_arrays, save_arrays
from tfjax.text import printable

FORMAT = 1
INDEX = "model.json"
WEIGHTS = re.compile(r"weights-([0-9a-f]{16})(-again)?")


def write_model(
    folder: Path,
    recipe: Recipe,
    labels: tuple[str, ...],
    weights: Weights,
    trained_on: frozenset[str],
    overwrite: bool,
) -> None:
    if (folder / INDEX).exists() and not overwrite:
        raise InputError(f"{printable(folder)} already holds a model; pass overwrite=True to replace it")
    name = f"weights-{digest_arrays(weights)}"
    if (folder / name).exists():  # It may be in use or damaged, so it is neither removed first nor trusted.
        name += "-again"
        remove(folder / name)
    save_arrays(folder / name, weights)
    index = {
        "format": FORMAT,
        "recipe": recipe.name,
        "sample_rate": recipe.sample_rate,
        "labels": labels,
        "settings": recipe.settings(),
        "weights": name,
        "trained_on": sorted(trained_on),
    }
    detach(folder / INDEX)
    write_json(folder / INDEX, index)
    for path in folder.iterdir():
        if WEIGHTS.fullmatch(path.name) and path.name != name:
            remove(path)


def read_model(folder: Path) -> tuple[Recipe, tuple[str, ...], Weights, frozenset[str]]:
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
        recipe = from_settings(recipe_type(index["recipe"]), index["settings"])
        labels, trained_on = tuple(index["labels"]), frozenset(index["trained_on"])
        name, digest = WEIGHTS.fullmatch(index["weights"]).group(0, 1)  # type: ignore[union-attr]
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{shown}: {INDEX} is damaged or half copied ({printable(error)})") from None
    weights = load_arrays(folder / name)
    if digest_arrays(weights) != digest:
        raise InputError(f"{shown}: the weights are damaged or half copied")
    return recipe, labels, weights, trained_on
