import pytest
from absl.flags import FlagValues

import tfjax
from tfjax.cli.recipes import chosen_recipe, define_recipe


def chosen(*flags):
    define_recipe(values := FlagValues())
    values(["train", *flags])
    return chosen_recipe(values, values.recipe)[0]


def test_the_features_flag_picks_the_one_feature_of_a_classical_recipe():
    assert chosen("--recipe=hmm", "--features=etsi") == tfjax.HmmRecipe(tfjax.EtsiFrames())
    assert chosen("--recipe=baselines", "--features=gtcc") == tfjax.BaselineRecipe("gtcc")
    with pytest.raises(tfjax.InputError, match="'mfcc,mp' is unknown; choose from mfcc, etsi, mpeg7, gabor, mp"):
        chosen("--recipe=hmm", "--features=mfcc,mp")
    with pytest.raises(tfjax.InputError, match="--features does not apply to --recipe=spd"):
        chosen("--recipe=spd", "--features=sif")
