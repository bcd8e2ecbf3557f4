import jax
import numpy as np
import pytest
import scipy.signal

import tfjax
from tests.helpers import noise, relative_error
from tfjax.recipes.robust.front_end import band_powers, network_input

FRONT_END = tfjax.BandPowers()


def test_a_frames_subframes_are_short_spectra_a_millisecond_apart_around_its_centre():
    x = noise(5000)
    subframes = np.asarray(band_powers(FRONT_END, jax.device_put(x), None))[:, 128:].reshape(-1, 8)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(x, (4 * 16 + 16, 128)), 32)[::16][: len(subframes)]
    spectra = abs(np.fft.rfft(frames * scipy.signal.get_window("hamming", 32))[:, 1:-1]) ** 2
    assert relative_error(subframes, spectra.repeat(8, 1).reshape(-1, 8, 15).mean(2)) < 1e-5


def test_the_networks_input_ignores_the_gain_and_the_padding():
    powers, mask = band_powers(FRONT_END, jax.device_put(noise(8100)[None]), None), np.arange(64)[None] < 37
    expected = network_input(powers[:, :40], jax.device_put(mask[:, :40]), FRONT_END)
    assert relative_error(network_input(1e6 * powers, jax.device_put(mask), FRONT_END)[:, :40], expected) < 1e-5


def test_the_callers_array_is_left_as_it_was():
    powers = np.ones((1, 8, 192), np.float32)
    network_input(powers, np.ones((1, 8), bool), FRONT_END)
    assert (powers == 1).all()


def test_bins_that_do_not_fill_patches_are_refused():
    with pytest.raises(tfjax.InputError, match="bins=52 must be a multiple of 8"):
        tfjax.RobustRecipe(tfjax.BandPowers(bins=52))
