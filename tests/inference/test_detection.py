import dataclasses
import functools
import itertools
import tracemalloc

import numpy as np
import pytest
import soxr

import tfjax
from tests.helpers import STORED, easy_corpus, noise, tone
from tfjax import Event
from tfjax.evaluation.event_scores import EventScores
from tfjax.inference import stream
from tfjax.inference.detection import events_in

model = functools.cache(lambda: tfjax.load(STORED.with_name("format-2") / "robust"))


@functools.cache
def scenes():
    return list(tfjax.make_scenes(tfjax.read_corpus().with_split(0).part("test").sample(5, 0), tfjax.read_noises(), 10))


@pytest.mark.parametrize("stored", ["format-1", "format-2"])
def test_events_are_found_in_noise_and_noise_alone_is_quiet(stored):
    classifier = tfjax.load(STORED.with_name(stored) / "robust")
    counts = [tfjax.score_events(s.events, list(tfjax.detect(classifier, s.audio, 16000))) for s in scenes()]
    scores = EventScores(*np.sum(counts, axis=0))
    assert scores.true == 60 and scores.f1 > 0.85
    # The other two built-in noises are made of drops and clatter, which are much like this model's classes.
    backgrounds = [s.background for s in scenes() if s.noise in ("voices", "engine")]
    changing = [np.zeros(48000), backgrounds[0], 0.1 * noise(160_000), 8 * backgrounds[1], 1e-4 * noise(160_000)]
    assert len(list(tfjax.detect(classifier, changing, 16000))) <= 1  # In nearly two minutes.


@pytest.mark.parametrize("hertz", [700, 2100, 4400])
def test_a_steady_whine_in_the_noise_is_no_event(hertz):
    hiss, whine = noise(160_000), tone(hertz, 160_000)
    assert not list(tfjax.detect(model(), hiss / hiss.std() + 0.5 * whine / whine.std(), 16000))


def test_two_classes_that_overlap_are_both_found_under_a_hum():
    _, buzz, shaker = easy_corpus(0, 1).load(16000).audio
    sound = 0.2 * noise(48000) + 2.8 * tone(50, 48000)
    for clip, start in ((buzz, 16000), (shaker, 17000)):
        sound[start:][: len(clip)] += clip / clip.std()
    assert sorted(event.label for event in tfjax.detect(model(), sound, 16000)) == ["buzz", "shaker"]


def test_an_event_does_not_depend_on_what_comes_over_a_second_and_a_half_after_it():
    audio = scenes()[0].audio[:400_000]
    whole = list(tfjax.detect(model(), audio, 16000))
    cut = round((whole[3].end + 1.5) * 16000)
    other = list(tfjax.detect(model(), np.r_[audio[:cut], 0.1 * tone(1000, 64000)], 16000))
    assert [e[:3] for e in other[:4]] == [e[:3] for e in whole[:4]]
    assert [e.probability for e in other[:4]] == pytest.approx([e.probability for e in whole[:4]], abs=1e-3)


def test_events_do_not_depend_on_the_blocks_or_on_an_offset():
    left = soxr.resample(scenes()[0].audio, 16000, 44100)
    audio = np.stack([left, 0 * left], 1)
    whole = list(tfjax.detect(model(), audio, 44100))
    cuts = np.sort(np.random.default_rng(0).integers(len(audio), size=300))

    def one_buffer():
        buffer = np.empty_like(audio)
        for block in np.split(audio, [0, 1, *cuts]):
            buffer[: len(block)] = block
            yield buffer[: len(block)]

    assert len(whole) > 10 and list(tfjax.detect(model(), one_buffer(), 44100)) == whole
    assert tfjax.score_events(whole, list(tfjax.detect(model(), audio + 0.1, 44100)), collar=0.02).f1 == 1


def test_events_come_as_they_are_found_in_constant_memory():
    found = tfjax.detect(model(), itertools.cycle([scenes()[0].audio]), 16000)  # It never ends.
    next(found)
    tracemalloc.start()
    try:
        for _ in range(300):
            last = next(found)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert last.start > 600 and peak < 30e6  # Ten minutes of samples alone are 38 MB.


@pytest.mark.parametrize("samples", [0, 1, 7, 128 * 2048])
def test_silence_of_any_length_has_no_events(samples):
    assert list(tfjax.detect(model(), np.zeros(samples), 16000)) == []


@pytest.mark.parametrize("samples", [5, 4224 * 128 - 1, 4224 * 128, 70 * 16000 + 1])
def test_the_stream_gives_every_frame_once_and_at_its_time(samples):
    x, clip = 1e-3 * noise(samples), easy_corpus(0, 1).clips[1].samples[: samples // 2]
    x[-len(clip) :] += clip
    scores = np.concatenate(list(stream.frame_scores(model(), np.array_split(x, 3), 16000)))
    assert len(scores) == 1 + samples // 128
    if samples > 5:
        [event] = events_in(model(), [scores], None)
        assert event.label == "buzz" and 0 < event.start - (samples - len(clip)) / 16000 < 0.2


def test_a_scene_has_the_snr_asked_for():
    clip = tfjax.Corpus.from_arrays([noise(8000)], ["a"], 16000)
    [scene] = tfjax.make_scenes(clip, tfjax.read_noises(), 6)
    span = slice(round(scene.events[0].start * 16000), round(scene.events[0].end * 16000))
    ratio = np.mean((scene.audio - scene.background)[span] ** 2) / np.mean(scene.background[span] ** 2)
    assert 10 * np.log10(ratio) == pytest.approx(6, abs=0.01) and span.stop - span.start == 8000


def test_matching_is_one_to_one_and_maximal():
    true, found = (
        [Event(1.0, 2, "a"), Event(1.3, 2, "a")],
        [Event(1.15, 2, "a"), Event(0.9, 2, "a"), Event(1.0, 2, "b")],
    )
    assert tfjax.score_events(true, found) == (2, 3, 2) and tfjax.score_events(true, []).f1 == 0


def test_a_background_class_is_predicted_but_neither_detected_nor_missed():
    recipe = dataclasses.replace(
        model().recipe, decoding=dataclasses.replace(model().recipe.decoding, background=["buzz"])
    )
    classifier, (_, buzz, shaker) = dataclasses.replace(model(), recipe=recipe), easy_corpus(0, 1).load(16000).audio
    sound = np.r_[buzz, np.zeros(16000), shaker]
    marks = [Event(0.1, 0.5, "buzz"), Event((len(buzz) + 18000) / 16000, len(sound) / 16000, "shaker")]
    evaluation = tfjax.evaluate(
        classifier, tfjax.Corpus.from_arrays([sound + 1e-3 * noise(len(sound))], [marks], 16000)
    )
    assert classifier.predict(buzz, 16000).label == "buzz" and evaluation.event_f1 == 1
