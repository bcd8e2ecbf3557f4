import functools

import jax
import numpy as np
import pytest

import tfjax
from tests.helpers import tone
from tfjax.augment.draws import Draws
from tfjax.recipes.robust.crops import Crops
from tfjax.recipes.robust.examples import make_examples, mix_window

FRONT_END, FRAMES = tfjax.BandPowers(), 96
PLAIN = dict(
    clean_share=0, background_share=0, embedded_share=0, varied_share=0, lowest_snr=0, highest_snr=0, variety=1
)


def draw(clip, noises=(), front_end=FRONT_END):
    crops = Crops(front_end, [clip], np.zeros(1, np.int32), noises, 0, tfjax.Devices(1))
    draws = crops.draw(np.zeros(64, int), np.random.default_rng(0).random(64))
    return jax.device_put(crops.tables), draws, jax.random.split(jax.random.key(0), 64)


def windows(clip, noises=(), **settings):
    recipe = tfjax.RobustRecipe(augmentation=tfjax.Augmentation(**PLAIN | settings), window_frames=FRAMES)

    def mix(tables, crop, key):
        return mix_window(recipe, tables, crop, Draws(key))

    return jax.device_get(jax.jit(jax.vmap(mix, (None, 0, 0)))(*draw(clip, noises)))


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
    make = jax.jit(
        functools.partial(
            make_examples, tfjax.RobustRecipe(front_end, augmentation=tfjax.Augmentation(variety=1), window_frames=16)
        )
    )
    inputs, truth = make(*draw(np.ones(1, np.float32), front_end=front_end))
    assert inputs.shape == (64, 16, 2, 128 * len(features) + 64)
    assert np.isfinite(inputs).all() and truth.mask.any(1).all()
