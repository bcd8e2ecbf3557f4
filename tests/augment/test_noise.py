import jax
import numpy as np
import pytest
import scipy.signal
import scipy.stats

from tfjax.augment import spectra
from tfjax.augment.draws import Draws
from tfjax.augment.noise import synthesise, tone_samples, voiced_excitation
from tfjax.augment.shares import NoiseShares

KEYS, HERTZ = jax.random.split(jax.random.key(0), 2000), np.linspace(0, 8000, 401)


def over_keys(function):
    return jax.device_get(jax.jit(jax.vmap(function))(KEYS))


def test_draws_have_their_distributions_and_are_independent_across_pools():
    def draws(key):
        draw = Draws(key)
        return draw.uniform(2, 5), draw.normal(1024)[0], draw.log_uniform(1, 100), draw.one_of(0.2, 0.5)

    *numbers, flags = over_keys(draws)
    laws = scipy.stats.uniform(2, 3), scipy.stats.norm(), scipy.stats.loguniform(1, 100)
    assert all(scipy.stats.kstest(x, law.cdf).pvalue > 0.01 for x, law in zip(numbers, laws, strict=True))
    assert np.abs(np.corrcoef(numbers) - np.eye(3)).max() < 0.08 and not (flags[0] & flags[1]).any()
    np.testing.assert_allclose(np.mean(flags, 1), [0.2, 0.5], atol=0.03)


@pytest.mark.parametrize("share", [0.15, 0.6])
def test_a_trait_comes_as_often_as_its_share_says(share):
    without, with_it = (
        over_keys(lambda key, shares=NoiseShares(resonance=s): spectra.random_spectrum(key, HERTZ, shares))
        for s in (0, share)
    )
    assert np.mean((with_it > 3 * without).any(1)) == pytest.approx(share, abs=0.03)


def test_a_tilt_has_its_slope_in_decibels_an_octave():
    level = spectra.tilt_db(KEYS[0], HERTZ, NoiseShares(falling=1, rising=0), falling=(-6, -6), corner_hz=(30, 30))
    assert level[400] - level[200] == pytest.approx(-6, abs=0.05)


def test_synthesised_noise_has_the_spectrum_asked_for_and_a_steady_level():
    gain = 10 ** np.linspace(1, -1, 32, dtype=np.float32)
    excitation = np.random.default_rng(0).standard_normal((2001, 2 * 65), np.float32).view(np.complex64)
    sound = np.asarray(synthesise(jax.device_put(np.tile(gain, (2001, 1))), jax.device_put(excitation)))
    _, density = scipy.signal.welch(sound, fs=2, nperseg=62, detrend=False)
    np.testing.assert_allclose(density[2:-2], gain[2:-2], rtol=0.08)
    np.testing.assert_allclose((sound.reshape(-1, 8, 8) ** 2).mean((0, 2)), sound.var(), rtol=0.05)


def test_voiced_noise_is_white_with_unit_power_and_repeats_itself_as_a_voice_does():
    excitation = voiced_excitation(np.random.default_rng(0), 1001, 256, 16000)
    sound = np.asarray(synthesise(jax.device_put(np.ones((1001, 8), np.float32)), jax.device_put(excitation)))
    np.testing.assert_allclose(scipy.signal.welch(sound, fs=2, nperseg=16, detrend=False)[1][1:-1], 1, rtol=0.15)
    correlations = np.fft.irfft(abs(np.fft.rfft(sound.reshape(-1, 512))) ** 2)
    assert np.median(correlations[:, 30:256].max(1) / correlations[:, 0]) > 0.25  # Gaussian noise gives 0.12.


def test_a_whine_is_one_tone_of_unit_power():
    whines = jax.vmap(lambda key: tone_samples(key, 96, 128))(jax.random.split(jax.random.key(0), 32))
    np.testing.assert_allclose(np.var(whines, axis=1), 1, rtol=0.01)
    hertz, spectra = scipy.signal.welch(np.asarray(whines), 16000, nperseg=512)
    near = abs(hertz - hertz[spectra.argmax(1), None]) < 250
    assert ((spectra * near).sum(1) > 0.9 * spectra.sum(1)).all()
