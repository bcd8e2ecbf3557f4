import dataclasses
import functools

import numpy as np
import pytest
from sklearn.svm import SVC

import tfjax
from tests.helpers import FIRST_RECIPES, STORED, easy_corpus, noise
from tests.training.worker import RECIPES as SMALL
from tfjax.recipes.classical.svm import fit_svm, svm_probabilities

stored = functools.cache(lambda name: tfjax.load(STORED / name))


@pytest.mark.parametrize("name", FIRST_RECIPES)
def test_a_clip_scores_the_same_alone_in_company_and_at_any_gain(name):
    classifier = stored(name)
    clip = easy_corpus(0, 1).load(classifier.sample_rate).audio[0]
    scores = classifier.probabilities(
        [clip, clip / 1024, noise(7), noise(1), np.zeros(500, np.float32), 99 * noise(len(clip))]
    )
    np.testing.assert_allclose(scores.sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(scores[:2], classifier.probabilities([clip]).repeat(2, 0), atol=1e-4)


def test_a_long_clip_is_labelled_by_its_event():
    clip = easy_corpus(0, 1).clips[0]
    assert (
        stored("robust")
        .predict(np.pad(clip.samples, (70_000, 40_000)) + 1e-3 * noise(len(clip.samples) + 110_000), 16000)
        .label
        == clip.label
    )


def test_stereo_is_mixed_down_and_other_layouts_are_refused():
    clip, predict = easy_corpus(0, 1).clips[0].samples, stored("robust").predict
    assert predict(np.stack([clip, clip], 1), 16000) == predict(clip, 16000)
    for audio, message in [
        (np.stack([clip, clip]), "axis order"),
        (clip[None, None], "axis order"),
        (clip.astype(np.int16), "scale it"),
    ]:
        with pytest.raises(tfjax.InputError, match=message):
            predict(audio, 16000)
    with pytest.raises(tfjax.InputError, match="one axis"):
        stored("robust").probabilities([np.stack([clip, clip], 1)])


@pytest.mark.parametrize(
    "recipe",
    [
        *(dataclasses.replace(r, epochs=2) for r in SMALL.values()),
        tfjax.CentristRecipe(),
        tfjax.BaselineRecipe(),
    ],
    ids=lambda r: r.name,
)
def test_tiny_silent_and_lone_clips_can_be_trained_on(recipe):
    corpus = tfjax.Corpus.from_arrays([noise(7), noise(1), np.zeros(99), noise(900)], ["a", "a", "a", 1], 16000)
    prediction = tfjax.train(corpus, recipe).predict(noise(7), 16000)
    assert set(prediction.probabilities) == {"a", "1"} and sum(prediction.probabilities.values()) == pytest.approx(1)


def test_training_refuses_what_cannot_work():
    corpus = easy_corpus()
    with pytest.raises(tfjax.InputError, match="at least two classes, and the data has only bell"):
        tfjax.train(corpus.having(corpus.clips[:8]), "fusion")
    with pytest.raises(tfjax.InputError, match="takes no training noise"):
        tfjax.train(corpus, "fusion", noises=tfjax.read_noises())


@pytest.mark.parametrize("classes", [2, 4])
def test_the_plain_svm_predicts_as_scikit_learns(classes):
    targets = np.arange(80) % classes
    features = noise(80, 5) + 6 * np.eye(5)[targets]
    scores = svm_probabilities(fit_svm(features, targets, 1.0), features + 0.1, classes, 3.0)
    np.testing.assert_array_equal(scores.argmax(1), SVC(kernel="linear").fit(features, targets).predict(features + 0.1))
