import jax
import numpy as np

import tfjax
from tfjax.recipes.fusion.jitter import jittered


def varied(window, gain=0, offset=0, power=0):
    vary = jax.jit(jax.vmap(lambda key: jittered(key, window, gain, offset, power)))
    return np.asarray(vary(jax.random.split(jax.random.key(0), 200)))


def test_an_offset_moves_whole_bins_a_little_and_a_gain_leaves_silence_alone():
    window = np.zeros((8, 6, 2), np.float32)
    window[4] = 1
    gained, offset = varied(window, gain=0.7), varied(window, offset=0.3)
    assert not gained[:, :4].any() and np.exp(-1.4) <= gained[:, 4].min() < 0.4
    assert (offset[:, 0] == offset[:, 7]).all() and offset.min() == 0 and 0.1 < offset[:, 0].max() < 0.3
    np.testing.assert_allclose([gained.max((1, 2)), offset.max((1, 2))], 1, rtol=1e-6)


def test_each_channel_takes_one_power_of_its_own():
    window = np.float32([0, 0.1, 0.5, 1]).reshape(2, 2, 1).repeat(2, -1)
    silence, weak, strong, peak = varied(window, power=0.3).reshape(-1, 4, 2).swapaxes(0, 1)
    powers = np.log10(1 / weak)
    np.testing.assert_allclose(strong, 0.5**powers, rtol=1e-5)
    assert not silence.any() and (peak == 1).all() and 0.25 < abs(np.log(powers)).max() < 0.3001
    assert abs(np.corrcoef(powers.T)[0, 1]) < 0.2


def test_a_crop_at_subbands_takes_larger_offsets_unasked():
    crop = tfjax.Fusion(window="crop", crop_at="subbands")
    recipes = tfjax.FusionRecipe(), tfjax.FusionRecipe(crop), tfjax.FusionRecipe(crop, offset_jitter=0)
    assert [recipe.settled().offset_jitter for recipe in recipes] == [0.15, 0.3, 0]


def test_each_network_takes_its_own_training_unless_that_is_given():
    small, large = (tfjax.FusionRecipe(model=model, gain_jitter=0).settled() for model in ("cnn-small", "cnn"))
    assert small.optimiser.learning_rate == 2 * large.optimiser.learning_rate
    assert (small.power_jitter, large.power_jitter, small.gain_jitter, large.gain_jitter) == (0.3, 0, 0, 0)


def test_the_fused_pair_takes_its_own_holdoff_and_contrast_unless_they_are_given():
    def settled(*features, **given):
        front_end = tfjax.FusionRecipe(tfjax.Fusion(features, **given)).settled().front_end
        return front_end.holdoff, front_end.contrast

    assert [settled("sif", "cif"), settled("sif", "cif", holdoff=3, contrast=1)] == [(6, 0.85), (3, 1)]
    assert settled("sif") == settled("sif", "cif", denoise=False) == (3, 1)
    assert tfjax.FusionRecipe(model="cnn").settled().front_end == tfjax.Fusion().settled()
