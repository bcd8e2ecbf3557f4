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

SETTINGS = (
    "features",
    "epochs",
    "minutes",
    "encoder",
    "sample_rate",
    "hop_seconds",
    "fmin",
    "window_frames",
    "background",
    "exclusive",
    "shortest_event",
    "longest_pause",
)


def define_recipe(values: FlagValues) -> None:
    text = (
        "robust trains in synthetic noise; fusion and centrist are the two papers' systems, and baselines, hmm and spd "
        "those that they compare with. Packages add others."
    )
    flags.DEFINE_string("recipe", "robust", text, flag_values=values)
    define_settings(values)


def define_settings(values: FlagValues) -> None:
    text = (
        "Any of sif, cif and cqt, for robust and fusion; one of mfcc, gtcc and sif, for baselines; one of mfcc, etsi, "
        "mpeg7, gabor and mp, for hmm. Default: the recipe's own."
    )
    flags.DEFINE_list("features", None, text, flag_values=values)
    text = "Passes over the data, for robust and fusion. Default: chosen from the size of the data."
    flags.DEFINE_integer("epochs", None, text, lower_bound=1, flag_values=values)
    text = "For robust: the time that training may take, in place of --epochs."
    flags.DEFINE_float("minutes", None, text, flag_values=values)
    text = "For robust: a pretrained encoder to add, such as openai/whisper-tiny: its name on the hub, or its folder."
    flags.DEFINE_string("encoder", None, text, flag_values=values)
    text = "The rate that the model runs at; files are resampled to it. Default: from the data for robust."
    flags.DEFINE_integer("sample_rate", None, text, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE, flag_values=values)
    text = "For robust: the seconds between frames. Default: from the lengths of the events."
    flags.DEFINE_float("hop_seconds", None, text, flag_values=values)
    text = "For robust: the lowest frequency that it hears, in Hz. Default: from the events' spectra."
    flags.DEFINE_float("fmin", None, text, flag_values=values)
    text = "For robust: the frames that it hears at once. Default: from the data."
    flags.DEFINE_integer("window_frames", None, text, flag_values=values)
    text = 'For robust: a class that is background, and is never detected. One named "background" always is.'
    flags.DEFINE_string("background", None, text, flag_values=values)
    text = "For robust: whether only one label sounds at a time. Default: so, if many marked events never overlap."
    flags.DEFINE_bool("exclusive", None, text, flag_values=values)
    text = "For robust: the seconds that the shortest event lasts. Default: from each class's events."
    flags.DEFINE_float("shortest_event", None, text, flag_values=values)
    text = "For robust: the seconds of silence that end an event. Default: from each class's events."
    flags.DEFINE_float("longest_pause", None, text, flag_values=values)
    text = "A folder of recordings of your own background, with no events in them, to train in as well."
    flags.DEFINE_string("train_noise", None, text, flag_values=values)


def chosen_recipe(values: FlagValues, kind: str) -> tuple[Recipe, Corpus | None]:
    """The recipe that the flags describe, and its training noise. A flag that it has no use for is an error."""
    recipe: Any = RECIPES[kind]()
    given = {name: values[name].value for name in SETTINGS if values[name].present}
    if hasattr(recipe, "front_end"):
        front_end = {name: given.pop(name) for name in _fields(recipe.front_end) & given.keys()}
        given["front_end"] = dataclasses.replace(recipe.front_end, **front_end)
    if "features" in given and "feature" in _fields(recipe):
        given["feature"] = ",".join(given.pop("features") or ())  # It takes one, and refuses any other name.
    for name in given.keys() - _fields(recipe):
        raise InputError(f"--{name} does not apply to --recipe={kind}")
    noises = None if values.train_noise is None else read_noises(values.train_noise)
    return dataclasses.replace(recipe, **given), noises


def _fields(config: Any) -> set[str]:
    return {field.name for field in dataclasses.fields(config)}
