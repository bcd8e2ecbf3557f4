"""What a newly trained robust model can do."""

import functools

import tfjax

LABELS = ("bell", "chime", "horn", "whistle", "shaker", "buzz")


@functools.cache
def corpus():
    sounds = tfjax.read_corpus()
    return sounds.having(c for c in sounds.clips if c.label in LABELS and 8200 < len(c.samples) < 16000).with_split(0)


@functools.cache
def trained(**augmentation):
    recipe = tfjax.RobustRecipe(width=32, dilations=(1, 3), epochs=100, augmentation=tfjax.Augmentation(**augmentation))
    return tfjax.train(corpus(), recipe)


def test_it_works_in_noise_that_it_has_never_heard():
    """With the noise switched off in training, it scores 67 at -5 dB."""
    accuracy = tfjax.evaluate(trained(), corpus(), snrs=(None, -5)).accuracy
    assert accuracy["clean"] > 95 and accuracy["-5"] > 80


def test_it_knows_noise_alone_from_an_event():
    noise = next(noise for noise in tfjax.read_noises().recordings if noise.title == "engine").samples
    clip = corpus().part("test").clips[0].samples[:8000]
    classifier = trained()
    none = classifier.apply(classifier.weights, [noise[:8000], clip]).none
    assert none[0] > 0.5 > none[1]
