import jax
import numpy as np

import tfjax
from tfjax.recipes.fusion.jitter import jittered


def test_an_offset_moves_whole_bins_a_little_and_a_gain_leaves_silence_alone():
    window = np.zeros((8, 6, 2), np.float32)
    window[4] = 1
    keys, vary = jax.random.split(jax.random.key(0), 200), jax.vmap(jittered, (0, None, None, None))
    gained, offset = (np.asarray(jax.jit(vary, static_argnums=(2, 3))(keys, window, *x)) for x in ((0.7, 0), (0, 0.3)))
    assert not gained[:, :4].any() and np.exp(-1.4) <= gained[:, 4].min() < 0.4
    assert (offset[:, 0] == offset[:, 7]).all() and offset.min() == 0 and 0.1 < offset[:, 0].max() < 0.3
    np.testing.assert_allclose([gained.max((1, 2)), offset.max((1, 2))], 1, rtol=1e-6)


def test_only_a_crop_at_subbands_takes_offsets_unasked():
    crop = tfjax.Fusion(window="crop", crop_at="subbands")
    recipes = tfjax.FusionRecipe(), tfjax.FusionRecipe(crop), tfjax.FusionRecipe(crop, offset_jitter=0)
    assert [recipe.settled().offset_jitter for recipe in recipes] == [0, 0.3, 0]
