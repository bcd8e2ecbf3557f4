import dataclasses
import datetime
import functools
import io
import operator
import os
import signal
import sys
import threading
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
import soxr

import tfjax as library
from tests.helpers import STORED, easy_corpus, noise, write_audio
from tfjax.reports import events as tables

MODEL = STORED.with_name("format-2") / "robust"
model = functools.cache(lambda: library.load(MODEL))


@functools.cache
def recording():
    """Four sounds between stretches of digital silence, on an offset. The last is cut off."""
    _, buzz, shaker = (0.1 * clip / clip.std() for clip in easy_corpus(0, 1).load(16000).audio)
    audio = 0.05 + 0.01 * noise(176_000)
    audio[:5555] = audio[70_000:110_000] = 0
    for start, clip in ((20_000, buzz), (50_000, shaker), (130_000, shaker), (169_000, buzz[:7000])):
        audio[start:][: len(clip)] += clip
    return audio


@pytest.fixture
def pipe(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


def test_blocks_give_each_event_of_the_whole_within_two_seconds_of_its_end():
    audio, given = soxr.resample(recording(), 16000, 44100)[:, None] * np.float32([1, 0.5]), 0

    def blocks():
        nonlocal given
        for block in np.array_split(audio, 200):
            given += len(block)
            yield block
        raise KeyboardInterrupt

    found = []
    with pytest.raises(KeyboardInterrupt):
        for event in library.detect(model(), blocks(), 44100):
            assert given / 44100 - event.end < 2
            found.append(event)
    assert found == list(library.detect(model(), audio, 44100))
    assert [event.label for event in found] == ["buzz", "shaker", "shaker", "buzz"]


@dataclasses.dataclass(frozen=True)
class Loudness(library.Recipe):
    """It does not say in which windows it hears."""

    name, sample_rate, hop, decoding, fit = "loudness", 16000, 160, library.Decoding(context_seconds=0.1), None

    def apply(self, _weights, audio, _lengths, _classes):
        return library.Outputs(None, frames=1.0 * (abs(jnp.pad(audio, ((0, 0), (0, 1)))[:, :: self.hop, None]) > 0.1))


def test_a_recipe_with_no_windowing_is_heard_live():
    classifier, audio = library.Classifier(Loudness(), ("loud",), {}), 1e-3 * noise(40 * 16000)
    for start in (5, 30.5, 36):  # The second lies across the end of a chunk.
        audio[round(start * 16000) :][:8000] = np.resize([0.5, -0.5], 8000)
    blocks = iter(np.split(audio, 400))
    found = [
        (e[:2], 40 - operator.length_hint(blocks) / 10) for e in library.detect(classifier, blocks, 16000, live=True)
    ]
    np.testing.assert_allclose([span for span, _ in found], [(5, 5.5), (30.5, 31), (36, 36.5)])
    assert all(now - end < 2 for (_, end), now in found)


def test_a_stream_gives_the_table_of_its_file(tfjax, pipe):
    content = write_audio(Path("a.wav"), recording()).read_bytes()
    expected = tfjax("detect", MODEL, "a.wav").out.replace("a.wav", "stdin")
    pipe(content[:40] + bytes(4) + content[44:])
    assert tfjax("detect", MODEL, "-").out == expected and expected.count("stdin") == 4


def test_raw_samples_to_a_file_with_the_clock_and_an_error_that_loses_no_event(tfjax, pipe):
    pipe(np.r_[recording(), np.zeros(2**17), np.nan].astype(">f4").tobytes())
    before = datetime.datetime.now()
    flags = "--raw_rate=16000", "--raw_format=f32be", "--clock", "--out=a.csv"
    assert "stdin: audio holds NaN" in tfjax("detect", MODEL, "-", *flags, status=1).err
    rows = [line.split(",") for line in Path("a.csv").read_text().splitlines()[1:]]
    began = {datetime.datetime.fromisoformat(row[5]) - datetime.timedelta(seconds=float(row[1])) for row in rows}
    assert len(rows) == 4 and len(began) == 1 and before - datetime.timedelta(milliseconds=1) <= began.pop()
    pipe(b"")
    tfjax("detect", MODEL, "-", "--out=a.csv", "--overwrite", status=1)
    assert Path("a.csv").read_text().count("stdin") == 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_rows_come_while_the_pipe_is_open_and_a_signal_writes_the_last(tfjax, monkeypatch, number):
    content, (source, sink) = write_audio(Path("a.wav"), recording()).read_bytes(), os.pipe()
    expected, row = tfjax("detect", MODEL, "a.wav").out.replace("a.wav", "stdin"), tables._csv_row
    writer, drained = threading.Thread(target=os.write, args=(sink, content), daemon=True), threading.Event()

    class Pipe(io.FileIO):
        taken = 0

        def read(self, count):
            if self.taken == len(content):
                drained.set()
            self.taken += len(piece := super().read(count))
            return piece

    def signal_at_the_third(path, event):
        if 8 < event.start < 9 and drained.wait(30):
            signal.raise_signal(number)
        return row(path, event)

    monkeypatch.setattr(tables, "_csv_row", signal_at_the_third)
    before = signal.getsignal(number)
    with Pipe(source) as pipe, open(sink, "wb"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        writer.start()
        assert tfjax("detect", MODEL, "-", status=128 + number).out == expected
    assert signal.getsignal(number) is before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-", "a.wav"), "no other audio"),
        (("-", "--out=a", "--resume"), "--resume does not apply"),
        (("-", "--raw_channels=2"), "need --raw_rate"),
        (("a.wav", "--raw_rate=8000"), "does not apply to files"),
        (("a.wav", "--resume"), "needs a file as --out"),
        (("a.wav", "--clock", "--format=dcase"), "no column"),
    ],
)
def test_flags_that_do_not_fit(tfjax, arguments, message):
    assert message in tfjax("detect", MODEL, *arguments, status=1).err
