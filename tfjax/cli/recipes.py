"""The flags that choose and configure a recipe."""

import dataclasses
from typing import Any

from absl import flags
from absl.flags import FlagValues

from tfjax.configs import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from tfjax.data.corpus import Corpus
from tfjax.data.sources import read_noises
from tfjax.errors import InputError
from tfjax.recipes.base import RECIPES, Recipe


def define_recipe(values: FlagValues) -> None:
    text = "robust trains in synthetic noise; fusion and centrist are the two papers' systems. Packages add others."
    flags.DEFINE_string("recipe", "robust", text, flag_values=values)
    define_settings(values)


def define_settings(values: FlagValues) -> None:
    text = "Any of sif, cif and cqt, for robust and fusion. Default: the recipe's own."
    flags.DEFINE_list("features", None, text, flag_values=values)
    text = "Passes over the data, for robust and fusion. Default: chosen from the size of the data."
    flags.DEFINE_integer("epochs", None, text, lower_bound=1, flag_values=values)
    text = "The rate that the model runs at; files are resampled to it. Default: 16000, or 48000 for centrist."
    flags.DEFINE_integer("sample_rate", None, text, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE, flag_values=values)
    text = "A folder of recordings of your own background, with no events in them, to train in as well."
    flags.DEFINE_string("train_noise", None, text, flag_values=values)


def chosen_recipe(values: FlagValues, kind: str) -> tuple[Recipe, Corpus | None]:
    """The recipe that the flags describe, and its training noise. A flag that it has no use for is an error."""
    recipe: Any = RECIPES[kind]()
    given = {name: values[name].value for name in ("features", "epochs", "sample_rate") if values[name].present}
    if hasattr(recipe, "front_end"):
        front_end = {name: given.pop(name) for name in ("features", "sample_rate") if name in given}
        given["front_end"] = dataclasses.replace(recipe.front_end, **front_end)
    for name in given.keys() - {field.name for field in dataclasses.fields(recipe)}:
        raise InputError(f"--{name} does not apply to --recipe={kind}")
    noises = None if values.train_noise is None else read_noises(values.train_noise)
    return dataclasses.replace(recipe, **given), noises
