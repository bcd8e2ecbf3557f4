import functools

import jax
import numpy as np
import pytest
import scipy.signal

import tfjax
from tests.helpers import tone
from tfjax.signal.random_noise import random_whine, synthesise, voiced_grain
from tfjax.training.augmentation import Augmentation, make_examples, mix_window
from tfjax.training.crops import Crops

FRONT_END, FRAMES = tfjax.BandPowers(), 96
PLAIN = dict(clean_share=0, background_share=0, embedded_share=0, varied_share=0, lowest_snr=0, highest_snr=0)


def draw(clip, noises=(), front_end=FRONT_END):
    crops = Crops(front_end, [clip], np.zeros(1, np.int32), noises, 0, tfjax.Devices(1))
    draws = crops.draw(np.zeros(64, int), np.random.default_rng(0).random(64))
    return jax.device_put(crops.tables), draws, jax.random.split(jax.random.key(0), 64)


def windows(clip, noises=(), **settings):
    mix = functools.partial(mix_window, Augmentation(**PLAIN | settings), FRONT_END, FRAMES)
    return jax.device_get(jax.jit(jax.vmap(mix, (None, 0, 0)))(*draw(clip, noises)))


def test_synthesised_noise_has_the_spectrum_asked_for_and_a_steady_level():
    gain = 10 ** np.linspace(1, -1, 32, dtype=np.float32)
    grain = np.random.default_rng(0).standard_normal((2001, 2 * 65), np.float32).view(np.complex64)
    sound = np.asarray(synthesise(jax.device_put(np.tile(gain, (2001, 1))), jax.device_put(grain)))
    _, density = scipy.signal.welch(sound, fs=2, nperseg=62, detrend=False)
    np.testing.assert_allclose(density[2:-2], gain[2:-2], rtol=0.08)
    np.testing.assert_allclose((sound.reshape(-1, 8, 8) ** 2).mean((0, 2)), sound.var(), rtol=0.05)


def test_voiced_noise_is_white_with_unit_power_and_repeats_itself_as_a_voice_does():
    grain = voiced_grain(np.random.default_rng(0), 1001, 256, 16000)
    sound = np.asarray(synthesise(jax.device_put(np.ones((1001, 8), np.float32)), jax.device_put(grain)))
    np.testing.assert_allclose(scipy.signal.welch(sound, fs=2, nperseg=16, detrend=False)[1][1:-1], 1, rtol=0.15)
    correlations = np.fft.irfft(abs(np.fft.rfft(sound.reshape(-1, 512))) ** 2)
    assert np.median(correlations[:, 30:256].max(1) / correlations[:, 0]) > 0.25  # Gaussian noise gives 0.12.


def test_a_whine_is_one_tone_of_unit_power():
    whines = jax.vmap(lambda key: random_whine(key, 96, 128).ravel())(jax.random.split(jax.random.key(0), 32))
    np.testing.assert_allclose(np.var(whines, axis=1), 1, rtol=0.01)
    hertz, spectra = scipy.signal.welch(np.asarray(whines), 16000, nperseg=512)
    near = abs(hertz - hertz[spectra.argmax(1), None]) < 250
    assert ((spectra * near).sum(1) > 0.9 * spectra.sum(1)).all()


@pytest.mark.parametrize("snr", [-10, 5])
def test_the_noise_has_the_snr_over_the_clip_and_ends_with_it(snr):
    settings = dict(lowest_snr=snr, highest_snr=snr)
    (noisy, truth), (clean, _) = windows(tone(2000, 6400), **settings), windows(tone(2000, 6400), clean_share=1)
    inside, noise = truth.mask.repeat(FRONT_END.hop, 1), noisy - clean
    assert (truth.mask.sum(1) == 51).all() and not noise[~inside].any()
    assert -10 * np.log10(np.mean(noise[inside] ** 2)) == pytest.approx(snr, abs=0.3)


def test_a_clean_window_holds_the_whole_clip_from_its_first_sample():
    clip = np.random.default_rng(0).choice(np.float32([-1, 1]), 3000)
    for sound in windows(clip, clean_share=1)[0]:
        np.testing.assert_allclose(np.trim_zeros(sound), clip, atol=1e-6)


def test_a_change_of_speed_moves_the_pitch_by_no_more_than_it_may():
    sounds, _ = windows(tone(1000, 40000), clean_share=1, varied_share=0.5, speed_change=0.05, variety=2)
    changes = np.log(abs(np.fft.rfft(sounds, 16000)).argmax(1) / 1000)
    assert -0.101 < changes.min() < -0.08 and 0.08 < changes.max() < 0.101


def test_every_window_of_a_long_clip_holds_its_brief_event_and_recorded_noise_is_used():
    clip = np.pad(tone(5000, 800), (100_000, 50_000))
    sounds, truth = windows(clip, [tone(1000, 992)], recorded_share=1, varied_share=0.5, embedded_share=0.5)
    assert truth.active.any(1).all() and truth.active.sum(1).max() < 14
    loudest = abs(np.fft.rfft(sounds.reshape(64, FRAMES, -1))).argmax(2) * 125
    assert np.mean(loudest[~truth.active] == 1000) > 0.99 and np.median(abs(loudest[truth.active] - 5000)) < 300


@pytest.mark.parametrize(("features", "rate"), [(("sif",), 1000), (("sif",), 44100), (("cif", "cqt"), 16000)])
def test_any_front_end_makes_finite_examples_of_a_clip_of_one_sample(features, rate):
    front_end = tfjax.BandPowers(features, rate)
    make = jax.jit(functools.partial(make_examples, Augmentation(), front_end, 16))
    inputs, truth = make(*draw(np.ones(1, np.float32), front_end=front_end))
    assert inputs.shape == (64, 16, 2, 128 * len(features) + 64)
    assert np.isfinite(inputs).all() and truth.mask.any(1).all()
