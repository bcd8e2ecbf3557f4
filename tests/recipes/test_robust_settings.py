"""The settings that follow from the data."""

import dataclasses

import numpy as np
import pytest

import tfjax
from tests.helpers import noise, tone
from tfjax import Event
from tfjax.evaluation.thresholds import THRESHOLDS, _best_thresholds, hold_out


def marked(hertz=1000, rate=16000, seconds=0.1, every=0.5, count=20, labels="a", **recipe):
    """Tones over a hiss and a far louder rumble."""
    events = [Event(0.5 + n * every, 0.5 + n * every + seconds, labels[n % len(labels)]) for n in range(count)]
    sound = 0.01 * noise(size := round((events[-1].end + 1) * rate)) + tone(70, size, rate)
    for event in events:
        sound[round(event.start * rate) :][: round(seconds * rate)] += 0.1 * tone(hertz, round(seconds * rate), rate)
    return tfjax.RobustRecipe(**recipe).settled(tfjax.Corpus.from_arrays([sound], [events], rate))


@pytest.mark.parametrize(
    ("hertz", "rate", "expected"),
    [
        (1000, 8000, 8000),
        (1000, 48000, 16000),
        (10000, 44100, 24000),
        (13000, 44100, 32000),
        (18000, 44100, 48000),
        (40000, 192000, 96000),
    ],
)
def test_the_rate_and_the_band_hold_the_events(hertz, rate, expected):
    recipe = marked(hertz, rate, count=4)
    assert recipe.sample_rate == expected and recipe.front_end.fmin < hertz
    sound = np.pad(0.1 * tone(hertz, rate // 10, rate), rate // 4) + tone(70, rate // 10 + 2 * (rate // 4), rate)
    assert tfjax.RobustRecipe().settled(tfjax.Corpus.from_arrays([sound], ["a"], rate)).sample_rate == expected


def test_a_setting_that_is_given_stays():
    recipe = marked(11000, 44100, front_end=tfjax.BandPowers(sample_rate=16000, hop_seconds=0.004), longest_pause=0.3)
    assert (recipe.sample_rate, recipe.hop, recipe.decoding.rules[0].longest_pause) == (16000, 64, 0.3)


@pytest.mark.parametrize(("seconds", "every", "hop"), [(0.005, 0.06, 32), (0.03, 0.2, 64), (0.1, 1, 128), (3, 5, 256)])
def test_the_hop_follows_the_events_and_the_look_ahead_stays_within_its_limit(seconds, every, hop):
    recipe = marked(seconds=seconds, every=every, count=5)
    [rules], step = recipe.decoding.rules, hop / 16000
    assert recipe.hop == hop and rules.shortest < seconds and rules.spacing < every
    assert (0.75 + recipe.fade_share / 4) * recipe.window_frames * step + rules.longest_pause + 3 * step < 1.5


def test_one_label_sounds_at_a_time_only_where_many_events_never_overlap():
    cases = [dict(count=120, every=0.1), dict(count=120, every=0.07), dict(count=20, every=0.1)]
    assert [marked(labels="ab", **case).decoding.exclusive for case in cases] == [True, False, False]


def test_background_is_known_by_its_name_or_by_the_setting():
    assert marked(labels=["BackGround", "a", "rain"], background="rain").decoding.background == ("BackGround", "rain")
    with pytest.raises(tfjax.InputError, match="background='snow' is unknown"):
        marked(background="snow")


def test_whole_recordings_are_held_out_and_every_class_stays_in_training():
    events = [[Event(n, n + 0.5, "common") for n in range(10)] for _ in range(20)]
    corpus = tfjax.Corpus(
        [tfjax.Recording(str(n), some) for n, some in enumerate([*events, [Event(0, 1, "rare")] * 30])]
    )
    kept, held = hold_out(corpus, 0)
    assert (len(kept), len(held)) == (19, 2) and kept.labels == corpus.labels
    assert not {r.name for r in kept.recordings} & {r.name for r in held.recordings}
    assert hold_out(corpus.having(corpus.recordings[:2]), 0)[1] is None


def test_a_threshold_is_the_best_for_f1_and_then_rises_against_false_events():
    matched, wrong = np.where(THRESHOLDS <= 0.8, 1000, 0), np.where(THRESHOLDS < 0.4, 500, 0)
    counts = np.stack([matched, matched + wrong, np.full(len(matched), 1000)], 1)[None]
    false = np.where(THRESHOLDS < 0.75, 9, 0)[None]
    assert [THRESHOLDS[_best_thresholds(counts, false, most, None)[0]] for most in (10, 1)] == [0.7, 0.75]


def test_training_never_sees_the_recordings_that_choose_the_thresholds():
    class Stop(Exception):
        pass

    @dataclasses.dataclass(frozen=True)
    class Watched(tfjax.RobustRecipe):
        def fit(self, corpus, *_):
            raise Stop(len(corpus))

    with pytest.raises(Stop, match=r"^27$"):
        tfjax.train(tfjax.Corpus.from_arrays([noise(900, seed=n) for n in range(30)], ["a"] * 30, 16000), Watched())


def test_recordings_that_were_only_reviewed_are_not_held_out():
    events = [tfjax.Event(k, k + 0.3, "a") for k in range(30)]
    marked = [tfjax.Recording(f"marked {n}", events) for n in range(8)]
    reviewed = [tfjax.Recording(f"reviewed {n}", events, annotated=[e[:2] for e in events]) for n in range(40)]
    _, held = hold_out(tfjax.Corpus([*marked, *reviewed]), 0)
    assert [recording.name.split()[0] for recording in held.recordings] == ["marked"]


def test_few_events_keep_the_threshold_near_the_usual_one():
    found = np.where(THRESHOLDS < 0.8, 20, 10)
    counts = np.stack([0 * found + 10, found, 0 * found + 10], -1)[None]
    few, many = (THRESHOLDS[_best_thresholds(counts * n, 0 * found[None], 0, 0.4)[0]] for n in (1, 1000))
    assert few < 0.5 and many >= 0.8


def test_easy_clips_do_not_push_the_thresholds_above_what_an_overlapped_event_scores():
    perfect = np.full((12, len(THRESHOLDS), 3), 8)
    assert THRESHOLDS[_best_thresholds(perfect, np.zeros((12, len(THRESHOLDS))), 1, None)].max() <= 0.5
