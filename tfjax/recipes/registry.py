"""The recipes by name. Each is imported when it is asked for, so that a model loads only what it needs."""

import importlib

from tfjax.errors import require_choice
from tfjax.recipes.base import Recipe

RECIPES = {
    "robust": "RobustRecipe",
    "fusion": "FusionRecipe",
    "centrist": "CentristRecipe",
    "baselines": "BaselineRecipe",
}


def recipe_type(name: str) -> type[Recipe]:
    require_choice("recipe", name, RECIPES)
    return getattr(importlib.import_module(f"tfjax.recipes.{name}"), RECIPES[name])
