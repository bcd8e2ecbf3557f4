import jax
import numpy as np
import pytest
import scipy.signal

import tfjax
from tests.helpers import noise, relative_error, tone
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


def test_a_hum_far_above_the_noise_leaves_an_event_nearly_as_clear():
    sound = noise(12200) + 3 * np.pad(tone(3000, 2000), (5000, 5200))
    audio = np.stack([sound, sound + 14 * tone(50, 12200)])
    excess = network_input(band_powers(FRONT_END, jax.device_put(audio), None), np.ones((2, 96), bool), FRONT_END)
    alone, over_hum = excess[:, 45, 1, 47]
    assert over_hum > 0.8 * alone


def test_warped_bins_start_at_fmin_and_hold_a_tone_where_they_say():
    front_end = tfjax.BandPowers(sample_rate=48000, window_seconds=0.016, fmin=1000, knee_hz=4000)
    hertz = front_end.frequencies()[:128]
    assert 1000 <= hertz[0] < 1100 and np.diff(np.log(hertz + 4000)) == pytest.approx(np.log(28 / 5) / 128, rel=0.15)
    powers = band_powers(front_end, jax.device_put(tone(9000, 9600, 48000)), None)
    assert hertz[powers[10, :128].argmax()] == pytest.approx(9000, rel=0.02)


def test_the_callers_array_is_left_as_it_was():
    powers = np.ones((1, 8, 192), np.float32)
    network_input(powers, np.ones((1, 8), bool), FRONT_END)
    assert (powers == 1).all()


def test_bins_that_do_not_fill_patches_are_refused():
    with pytest.raises(tfjax.InputError, match="bins=52 must be a multiple of 8"):
        tfjax.RobustRecipe(tfjax.BandPowers(bins=52))
