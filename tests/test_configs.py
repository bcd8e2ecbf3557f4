import dataclasses
import json

import numpy as np
import pytest

import tfjax
from tfjax.recipes.base import RECIPES


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        ("RobustRecipe", {"width": -1}),
        ("RobustRecipe", {"width": 1.5}),
        ("RobustRecipe", {"dropout": 2}),
        ("RobustRecipe", {"dilations": (1, 0)}),
        ("RobustRecipe", {"sharpness": float("nan")}),
        ("RobustRecipe", {"front_end": "sif"}),
        ("RobustRecipe", {"window_frames": 100}),
        ("FusionRecipe", {"dropout": 1}),
        ("FusionRecipe", {"label_smoothing": -0.1}),
        ("FusionRecipe", {"epochs": True}),
        ("CentristRecipe", {"draws": (1, 2)}),
        ("CentristRecipe", {"cost": 0}),
        ("BaselineRecipe", {"sample_rate": 5}),
        ("BandPowers", {"hop_seconds": 0}),
        ("BandPowers", {"features": "sif"}),
        ("CentristRecipe", {"colour": "no"}),
        ("Augmentation", {"lowest_snr": 99}),
        ("Augmentation", {"clean_share": 1.1}),
        ("EventRules", {"threshold": 2}),
        ("Optimiser", {"learning_rate": float("inf")}),
    ],
)
def test_a_bad_value_is_named_when_the_config_is_made(kind, setting):
    with pytest.raises(tfjax.InputError, match=f"^{next(iter(setting))}="):
        getattr(tfjax, kind)(**setting)


@pytest.mark.parametrize("name", RECIPES.built_in)
def test_a_recipe_goes_to_json_and_back(name):
    recipe = RECIPES[name]()
    assert RECIPES[name].from_settings(json.loads(json.dumps(recipe.settings()))) == recipe


def test_numpy_numbers_and_lists_become_plain_and_hashable():
    recipe = tfjax.RobustRecipe(width=np.int64(8), dilations=[1, 2], dropout=np.float32(0.5))
    assert hash(recipe) == hash(tfjax.RobustRecipe(width=8, dilations=(1, 2), dropout=0.5))
    assert json.loads(json.dumps(recipe.settings()))["width"] == 8


@pytest.mark.parametrize(
    ("change", "derived"), [({"features": ("cqt",)}, (1, 1.0)), ({"features": ("cif",)}, (3, 1.4))]
)
def test_replacing_the_features_derives_the_holdoff_and_contrast_again(change, derived):
    replaced = dataclasses.replace(tfjax.Fusion(), **change)
    assert replaced == tfjax.Fusion(**change) and (replaced.settled().holdoff, replaced.settled().contrast) == derived
    assert dataclasses.replace(tfjax.Fusion(holdoff=7), **change).settled().holdoff == 7
