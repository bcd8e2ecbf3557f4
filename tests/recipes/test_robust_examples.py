import dataclasses
import functools

import jax
import numpy as np
import pytest

import tfjax
from tests.helpers import noise, tone
from tfjax.augment.draws import Draws
from tfjax.recipes.robust import tape
from tfjax.recipes.robust.backgrounds import Tables
from tfjax.recipes.robust.crops import Crops
from tfjax.recipes.robust.examples import make_examples, mix_window
from tfjax.recipes.robust.takes import Takes

FRAMES, KEYS = 96, jax.random.split(jax.random.key(0), 64)
PLAIN = dict(clean_share=0, mains_share=0, lowest_snr=0, highest_snr=0)
ALONE = dict(background_share=0, embedded_share=0, varied_share=0, paste_share=0, recorded_paste_share=0, variety=1)
DEFAULT = tfjax.BandPowers(sample_rate=16000, hop_seconds=0.008)


def crops(sounds, labels=("a",), front_end=DEFAULT, frames=FRAMES, **shares):
    corpus = tfjax.Corpus.from_arrays(sounds, labels, front_end.rate).load(front_end.rate, only_clips=True)
    recipe = tfjax.RobustRecipe(front_end, augmentation=tfjax.Augmentation(**ALONE | shares), window_frames=frames)
    with tape.Tape.blank() as blank:
        source = Crops(recipe.settled(corpus), Takes(blank, corpus, front_end.rate), len(corpus.labels), 0)
        return source.draw(np.arange(64) % source.size, np.random.default_rng(0).random(64))


@functools.cache
def mixer(recorded, **shares):
    recipe = tfjax.RobustRecipe(DEFAULT, augmentation=tfjax.Augmentation(**PLAIN | shares), window_frames=FRAMES)
    tables = jax.device_put(Tables.of(recipe, [tone(1000, 992)] * recorded, np.full(1, 3000), 0))
    mix = jax.jit(jax.vmap(lambda tables, crop, key: mix_window(recipe, 1, tables, crop, Draws(key)), (None, 0, 0)))
    return lambda crop, seed=0: jax.device_get(mix(tables, crop, jax.random.split(jax.random.key(seed), 64)))


def test_the_noise_has_the_snr_over_the_clip_and_ends_with_it():
    crop = crops([tone(2000, 6400)])
    draws = [mixer(False, lowest_snr=-10, highest_snr=-10)(crop, seed) for seed in range(8)]
    added, truth = np.stack([noisy for noisy, _ in draws], -1) - crop.samples[:, : FRAMES * 128, None], draws[0][1]
    inside = truth.mask.repeat(128, 1)
    assert np.isin(truth.mask.sum(1), (50, 51)).all() and not added[~inside].any()
    assert -10 * np.log10(np.mean(added[inside] ** 2)) == pytest.approx(-10, abs=0.3)


def test_a_window_holds_the_whole_of_a_short_clip_at_unit_power():
    clip = np.tile(np.float32([-1, 1]), 1500) * np.random.default_rng(0).uniform(1, 2, 3000)
    for samples in crops([clip]).samples:
        np.testing.assert_allclose(np.trim_zeros(samples), (clip - clip.mean()) / clip.std(), atol=1e-5)


def test_a_change_of_speed_moves_the_pitch_by_no_more_than_it_may():
    sounds, _ = mixer(True, recorded_share=1)(
        crops([tone(3000, 40000)], varied_share=0.5, speed_change=0.05, variety=2)
    )
    changes = np.log((abs(np.fft.rfft(sounds, 16000))[:, 2000:].argmax(1) + 2000) / 3000)
    assert -0.101 < changes.min() < -0.08 and 0.08 < changes.max() < 0.101


@pytest.mark.parametrize("marked", [False, True])
def test_every_window_holds_its_brief_event_where_the_targets_say_and_recorded_noise_is_used(marked, monkeypatch):
    monkeypatch.setattr(tape, "IN_MEMORY", 1000)
    sound = np.pad(tone(5000, 800), (100_000, 50_000)) + 1e-5 * noise(150_800)
    labels = [[tfjax.Event(6.25, 6.3, "a")]] if marked else ["a"]
    crop = crops([sound], labels, varied_share=0.5, embedded_share=0.5)
    sounds, truth = mixer(True, recorded_share=1)(crop._replace(is_recorded=np.zeros(64, bool)))
    active, loudest = truth.active[..., 0], abs(np.fft.rfft(sounds.reshape(64, FRAMES // 2, -1))).argmax(2) * 62.5
    assert active.any(1).all() and active.sum(1).max() < 8
    assert np.mean(loudest[~active] == 1000) > 0.97 and np.median(abs(loudest[active] - 5000)) < 300
    assert (truth.onsets[np.arange(64), active.argmax(1), 0] == 1).mean() > 0.9 and truth.onsets.sum(1).max() < 3


def test_what_is_not_annotated_is_context_and_teaches_nothing():
    sound = 0.01 * noise(160_000)
    sound[16000:19200] += tone(5000, 3200)
    sound[22400:25600] += tone(3000, 3200)  # Nobody has judged this one.
    corpus = tfjax.Corpus(
        [tfjax.Recording("a", [(1, 1.2, "a")], annotated=[(1, 1.2)], samples=sound, sample_rate=16000)]
    )
    shares = tfjax.Augmentation(**ALONE | dict(background_share=0.5, anywhere_share=1))
    with tape.Tape.blank() as blank:
        recipe = tfjax.RobustRecipe(DEFAULT, augmentation=shares, window_frames=FRAMES).settled(corpus)
        crop = Crops(recipe, Takes(blank, corpus, 16000), 1, 0).draw(
            np.zeros(64, int), np.random.default_rng(0).random(64)
        )
    _, truth = mixer(True, recorded_share=1)(crop)
    assert truth.mask.all() and truth.active.any((1, 2)).all() and truth.labelled.all()
    assert (truth.marked & ~truth.active[..., 0]).sum(1).max() <= 2 < truth.marked.sum(1).mean()


def test_held_out_clips_are_drawn_apart_from_the_others():
    kept, held = (tfjax.Corpus.from_arrays([tone(f, 6400)], ["a"], 16000).load(16000) for f in (1000, 3000))
    recipe = tfjax.RobustRecipe(DEFAULT, augmentation=tfjax.Augmentation(**ALONE)).settled(kept)
    with tape.Tape.blank() as blank:
        both = Crops(recipe, Takes(blank, kept, 16000, held), 1, 0)
        for source, pitches in ((both.among(False), {1000}), (both.among(True), {3000}), (both, {1000, 3000})):
            samples = source.draw(np.arange(8) % 2, np.arange(8) / 8).samples
            assert set(abs(np.fft.rfft(samples, 16000)).argmax(1)) == pitches


def test_a_class_keeps_its_band_unless_it_can_be_heard_in_a_narrower_one():
    front_end = tfjax.BandPowers(sample_rate=48000)
    crop = crops([tone(2000, 9600, 48000), tone(23000, 9600, 48000)], ["low", "high"], front_end, narrow_share=1)
    is_low = crop.events[:, 0, 2] == 1
    assert (
        (crop.cutoff[is_low] < 1).all() and np.median(crop.cutoff[is_low]) < 1 / 3 and crop.cutoff[~is_low].min() > 0.95
    )


@pytest.mark.parametrize(("features", "rate"), [(("sif",), 1000), (("cif", "sif"), 22050)])
def test_any_front_end_makes_finite_examples_of_a_clip_of_one_sample(features, rate):
    front_end = dataclasses.replace(DEFAULT, features=features, sample_rate=rate)
    recipe = tfjax.RobustRecipe(front_end, window_frames=16)
    crop = crops([np.ones(1)], front_end=front_end, frames=16, background_share=0.5, paste_share=1, embedded_share=0.5)
    inputs, truth = jax.jit(functools.partial(make_examples, recipe, 1))(
        Tables.of(recipe, [], np.ones(1), 0), crop, KEYS
    )
    assert inputs.shape == (64, 16, 2, 128 * len(features) + 64)
    assert np.isfinite(inputs).all() and truth.mask.any(1).all()


def test_a_small_class_is_drawn_as_often_as_a_large_one():
    crop = crops([noise(900, seed=n) for n in range(9)], ["large"] * 8 + ["small"])
    assert np.bincount(crop.events[:, 0, 2].astype(int)).tolist() == [32, 32]


def test_a_sound_that_is_pasted_over_a_clip_is_mostly_of_another_class_and_often_overlaps_it():
    sounds, pasted = [tone(1000, 1600), tone(3000, 1600)], dict(embedded_share=1, paste_share=1)
    first, second = crops(sounds, ["a", "b"], **pasted).events[:, :2].swapaxes(0, 1)
    paired = second[:, 2] >= 0
    overlaps = np.maximum(first[:, 0], second[:, 0]) < np.minimum(first[:, 1], second[:, 1])
    # Drawn blindly, a half would be of another class, and a quarter would overlap.
    assert np.mean((first[:, 2] != second[:, 2])[paired]) > 0.85 and overlaps[paired].mean() > 0.45
