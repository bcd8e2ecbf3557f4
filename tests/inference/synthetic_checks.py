"""Too slow for the suite: trains with default settings on made-up recordings, and checks what the detector finds.

launch/local.sh python -m tests.inference.synthetic_checks [clicks] [bat] [overlap] [long]
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import tfjax
from tfjax import Corpus, Event


def click(rng, rate):
    t = np.arange(round(0.008 * rate)) / rate
    return np.sin(2 * np.pi * rng.uniform(2500, 3500) * t) * np.exp(-t / 0.002)


def call(rng, rate, hertz=40_000, seconds=0.01):
    t = np.arange(round(seconds * rng.uniform(0.8, 1.2) * rate)) / rate
    return np.sin(2 * np.pi * hertz * rng.uniform(0.95, 1.05) * t * (1.1 - 0.1 * t / t[-1])) * np.hanning(len(t))


def recording(rng, sound, starts, seconds, rate):
    samples, events = 0.01 * rng.standard_normal(round(seconds * rate), np.float32), []
    for start in starts:
        one = rng.uniform(0.1, 0.3) * sound(rng, rate)
        samples[round(start * rate) :][: len(one)] += one
        events.append(Event(start, start + len(one) / rate, sound.__name__))
    return samples, events


def score(name, sound, starts, seconds, rate):
    rng = np.random.default_rng(0)
    made = [recording(rng, sound, starts(rng), seconds, rate) for _ in range(14)]
    classifier = tfjax.train(Corpus.from_arrays(*zip(*made[:10], strict=True), rate))
    result = tfjax.evaluate(classifier, Corpus.from_arrays(*zip(*made[10:], strict=True), rate), collar=0.025)
    print(f"{name}: F1 {result.event_f1:.3f} with onsets within 25 ms, at {classifier.sample_rate} Hz")
    assert result.event_f1 > 0.95


def clicks():
    def starts(rng):
        return [0.2 + second + 0.06 * n for second in range(5) for n in range(rng.integers(1, 7))]

    score("clicks 60 ms apart", click, starts, 6, 16000)


def bat():
    score("a 40 kHz call", call, lambda rng: np.cumsum(rng.uniform(0.1, 0.3, 12)), 4, 192_000)


def overlap():
    corpus = tfjax.read_corpus()
    corpus = corpus.having(clip for clip in corpus.clips if clip.label in ("horn", "chirp")).with_split(0)
    classifier, rng, test = tfjax.train(corpus), np.random.default_rng(0), corpus.part("test").clips
    both = 0
    for chirp, horn in zip(test[:18], test[18:], strict=True):
        samples = 0.2 * rng.standard_normal(48000)
        for clip, start in ((chirp, 16000), (horn, 16000 + rng.integers(-2000, 2000))):
            samples[start:][: len(clip.samples)] += clip.samples / clip.samples.std()
        both += sorted(event.label for event in tfjax.detect(classifier, samples, 16000)) == ["chirp", "horn"]
    print(f"overlapping classes, trained on clips: both found in {both} of 18")
    assert both >= 16


def long():
    rng, recordings = np.random.default_rng(0), []

    def peep(rng, rate):
        return call(rng, rate, 3000, 0.2)

    with tempfile.TemporaryDirectory() as folder:
        for number in range(10):
            samples, events = recording(rng, peep, np.arange(120) * 60 + rng.uniform(0, 50, 120), 7200, 16000)
            soundfile.write(path := Path(folder, f"{number}.wav"), samples, 16000)
            recordings.append(tfjax.Recording(path, events))
        del samples
        classifier = tfjax.train(Corpus(recordings))
    samples, events = recording(rng, peep, np.arange(1, 60, 2), 60, 16000)
    f1 = tfjax.score_events(events, list(tfjax.detect(classifier, samples, 16000))).f1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"20 hours: F1 {f1:.3f}, in {peak:.1f} GiB")
    assert f1 > 0.95 and peak < 4


if __name__ == "__main__":
    for check in sys.argv[1:] or ["clicks", "bat", "overlap", "long"]:
        globals()[check]()
