import numpy as np
import pytest

import tfjax
from tests.helpers import easy_corpus, noise, tone, write_audio
from tfjax import Corpus, Event, InputError, Recording


@pytest.mark.parametrize("label", [["a", "b"], ("a",), {"a"}, np.array([0, 1]), None, float("nan")])
def test_a_sound_takes_one_label(label):
    with pytest.raises(InputError, match="sound 1 has the label"):
        Corpus.from_arrays([noise(9), noise(9)], ["a", label], 16000)


def test_labels_of_other_types_become_text():
    assert Corpus.from_arrays([noise(9)] * 4, [b"a", np.int64(1), np.array("b"), 2], 16000).labels == (
        "1",
        "2",
        "a",
        "b",
    )


@pytest.mark.parametrize("form", ["file", "array", "event"])
def test_loading_again_at_a_higher_rate_keeps_the_upper_band(tmp_path, form):
    sound = 0.5 * tone(12000, 48000, 48000) + 0.01 * noise(48000)
    path = write_audio(tmp_path / "a/1.wav", sound, 48000)
    low = {
        "file": lambda: tfjax.read_corpus(tmp_path).load(16000).with_split(0),
        "array": lambda: Corpus.from_arrays([sound], ["a"], 48000).load(16000).load(8000),
        "event": lambda: Corpus([Recording(path, [Event(0.25, 0.5, "a")])]).load(16000).sample(1, 0),
    }[form]()
    [before], [after] = low.audio, low.load(32000).audio
    assert before.std() < 0.05 and after.std() == pytest.approx(0.5 / 2**0.5, rel=0.01)
    assert len(after) == (8000 if form == "event" else 32000) and low.load(32000).digest == low.digest


def test_a_recording_keeps_its_time_axis_and_its_events_are_its_clips():
    sound, events = (
        np.pad(tone(440, 8000), (16000, 8000)),
        [Event(1, 1.5, "a"), Event(1.25, 1.25, "b"), Event(1.4, 9, "a")],
    )
    corpus = Corpus.from_arrays([sound, noise(99)], [events, []], 16000).load(16000)
    assert len(corpus.recordings[0].samples) == 32000 and corpus.targets.tolist() == [0, 1, 0]
    assert [len(clip) for clip in corpus.audio] == [8000, 1, 1600]
    np.testing.assert_allclose(corpus.audio[0], tone(440, 8000), atol=1e-3)


def test_a_split_keeps_recordings_whole_and_a_recipe_trains_on_their_events():
    clips, recordings = easy_corpus().clips, []
    for take in range(8):
        parts = clips[take::8]
        ends = np.cumsum([0, *(len(part.samples) for part in parts)]) / 16000
        events = [Event(start, end, part.label) for start, end, part in zip(ends, ends[1:], parts, strict=False)]
        recordings.append(
            Recording(f"take {take}", events, samples=np.hstack([p.samples for p in parts]), sample_rate=16000)
        )
    corpus = Corpus(recordings).with_split(0)
    assert (len(corpus.part("train")), len(corpus.part("test").clips)) == (5, 9)
    classifier = tfjax.train(corpus, "baselines")
    assert all(classifier.predict(clip.samples, 16000).label == clip.label for clip in corpus.part("test").clips)


@pytest.mark.parametrize("event", [Event(2, 1, "a"), Event(-1, 1, "a"), Event(float("nan"), 1, "a"), Event(0, 1, 5)])
def test_an_impossible_event_is_refused(event):
    with pytest.raises(InputError, match=r"night\.wav: "):
        Recording("night.wav", [event])
