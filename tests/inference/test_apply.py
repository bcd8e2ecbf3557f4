"""`classifier.apply`, the one pure function, for every recipe."""

import functools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfjax
from tests.helpers import FIRST_RECIPES, STORED, easy_corpus, noise
from tfjax.signal.trimming import sounding_span, trim_and_centre

stored = functools.cache(lambda name: tfjax.load(STORED / name))


def padded(clips, size):
    """With rubbish for padding."""
    audio = np.stack([np.r_[clip, np.full(size - len(clip), np.nan)] for clip in clips]).astype(np.float32)
    return audio, np.array([len(clip) for clip in clips])


@pytest.mark.parametrize("name", FIRST_RECIPES)
def test_under_jit_raw_padded_clips_score_as_predict_does(name):
    classifier = stored(name)
    rate = classifier.sample_rate
    bell, buzz, shaker = easy_corpus(0, 1).load(rate).audio
    long = np.r_[1e-3 * noise(6 * rate), buzz, 1e-3 * noise(2 * rate), 0.1 * shaker]
    clips = [bell, np.pad(bell, (1234, 77)) + 0.25, long, shaker]
    outputs = jax.jit(classifier.apply)(classifier.weights, *padded(clips, 10 * rate))
    expected = [list(classifier.predict(clip, rate).probabilities.values()) for clip in (bell, bell, long, shaker)]
    np.testing.assert_allclose(outputs.probabilities, expected, atol=2e-3)
    assert (outputs.frames is None) == (outputs.none is None) == (name != "robust")


def test_the_gradient_reaches_the_sound_and_the_weights_and_vmap_changes_nothing():
    classifier = stored("robust")
    audio, lengths = padded([np.pad(easy_corpus(0, 1).clips[0].samples, 50), np.zeros(99)], 40_000)

    def score(weights, audio, lengths):
        return classifier.apply(weights, audio, lengths).probabilities[..., 1].sum()

    both = jax.jit(jax.vmap(jax.value_and_grad(score, (0, 1)), (None, 0, 0)))
    values, (of_weights, of_audio) = jax.device_get(both(classifier.weights, audio, lengths))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((of_weights, of_audio)))
    assert of_audio[0, 50 : lengths[0] - 50].all() and not of_audio[0, lengths[0] :].any()
    assert np.abs(of_weights["network"]["params"]["Dense_0"]["kernel"]).max() > 0
    assert values[0] == pytest.approx(classifier.probabilities([audio[0, : lengths[0]]])[0, 1], rel=1e-3)


def test_frames_keep_the_callers_time_axis():
    classifier, clip = stored("robust"), easy_corpus(0, 1).clips[1]
    audio, lengths = padded([clip.samples, np.pad(clip.samples, (128 * 100, 0)), noise(30_000)], 30_000)
    outputs = jax.device_get(classifier.apply(classifier.weights, audio, lengths))
    assert outputs.frames.shape == (3, 1 + 30_000 // 128, 12) and outputs.frames[0].sum(0).argmax() == 1
    np.testing.assert_allclose(outputs.frames[1, 100:], outputs.frames[0, :-100], atol=1e-4)
    assert outputs.none[0] < 0.1 < 0.9 < outputs.none[2] and outputs.frames[2].max() < 0.1


@pytest.mark.parametrize(
    ("audio", "lengths", "message"),
    [
        (np.zeros((16000, 2)), None, "axis order"),
        (np.zeros((2, 99), np.int16), None, "scale it"),
        (np.zeros((2, 99)), [5, 100], "allowed are 0 to 99"),
    ],
)
def test_a_bad_batch_is_refused(audio, lengths, message):
    with pytest.raises(tfjax.InputError, match=message):
        stored("baselines").apply(stored("baselines").weights, audio, lengths)


@given(st.lists(st.sampled_from([0.0, 0.5, -1.0]), min_size=1, max_size=12))
def test_trimming_drops_a_run_at_each_end_in_numpy_and_in_jax(values):
    def without_run(items):
        run = next((index for index, item in enumerate(items) if item != items[0]), len(items))
        return run if run > 1 else 0

    kept = np.float32(values[without_run(values) : len(values) - without_run(values[::-1])] if len(values) > 1 else [])
    assert sounding_span(np.float32(values))[1] == len(kept)
    audio, [length], _ = jax.jit(trim_and_centre)(*padded([values], 12))
    np.testing.assert_allclose(audio[0, :length], kept - kept.mean() if len(kept) else [0], atol=1e-6)
    assert not audio[0, length:].any()
