import functools

import jax
import numpy as np
import pytest

import tfjax
from tests.helpers import noise, tone
from tfjax.training import augmentation
from tfjax.training.augmentation import Augmentation, make_example
from tfjax.training.crops import Crops, clip_powers

FRONT_END = tfjax.BandPowers()


def examples(clip, noises=(), **settings):
    settings = (
        dict(clean_share=0, background_share=0, embedded_share=0, varied_share=0, lowest_snr=0, highest_snr=0)
        | settings
    )
    crops = Crops(FRONT_END, [clip], np.zeros(1, np.int32), noises, 0, tfjax.Devices(1))
    make = functools.partial(make_example, Augmentation(**settings), FRONT_END, 128, jax.device_put(crops.tables))
    draws = crops.draw(np.zeros(64, int), np.random.default_rng(0).random(64))
    return jax.device_get(jax.jit(jax.vmap(make))(draws, jax.random.split(jax.random.key(0), 64)))


def test_mixing_band_powers_has_the_statistics_of_mixing_waveforms(monkeypatch):
    monkeypatch.setattr(
        augmentation, "random_background", lambda _, hertz, frames: np.ones((frames, len(hertz)), np.float32)
    )
    clip = tone(2030, 40000)
    [real] = clip_powers(FRONT_END, [np.asarray(tfjax.mix_at_snr(clip, noise(40000), 0))], tfjax.Devices(1))
    real, made = (
        2 * real[4:-4],
        examples(clip).powers[:, 4:-4].reshape(-1, 128),
    )  # The mixture has twice the power.
    for bands in (slice(32, 33), slice(60, 120)):  # With the tone, where the cross term rules, and without.
        assert made[:, bands].mean() == pytest.approx(real[:, bands].mean(), rel=0.05)
        assert made[:, bands].std() == pytest.approx(real[:, bands].std(), rel=0.15)


def test_every_window_of_a_long_clip_holds_its_brief_event_and_recorded_noise_is_used():
    clip = np.pad(tone(5000, 800), (100_000, 50_000))
    made = examples(
        clip, [tone(1000, 999)], recorded_share=1, varied_share=0.5, frequency_stretch=0.03, embedded_share=0.5
    )
    assert made.active.any(1).all() and made.active.sum(1).max() < 14
    assert set(made.powers.argmax(2)[~made.active]) <= {15, 16, *range(70, 92)}
