"""One sound of 12 s, as recorders and encoders leave it, through every command that reads audio."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soxr

from tests.audio import encoding as kinds
from tests.audio.encoding import encode
from tests.helpers import STORED, noise, write_audio
from tfjax.audio.reading import read_audio
from tfjax.reports import plotting

MODEL = STORED / "robust"
STARTS = [5, 11]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, buzz = tmp_path_factory.mktemp("awkward"), read_audio(STORED / "buzz.flac")[0]
    buzz = buzz[np.argmax(np.abs(buzz) > 0.2 * buzz.max()) :][:12_000]
    sound = 1e-3 * noise(12 * 16_000)
    for start in STARTS:
        sound[start * 16_000 :][: len(buzz)] += 0.5 * buzz
    flac, halves = encode(kinds.FLAC, sound), np.split(sound, 2)
    files = {
        "browser.webm": encode(kinds.LIVE_WEBM, soxr.resample(sound, 16_000, 48_000), 48_000),
        "chained.ogg": b"".join(encode(kinds.VORBIS, half) for half in halves),
        "joined.mp3": b"".join(encode(kinds.MP3, half) for half in halves),
        "memo.m4a": encode(kinds.M4A, sound),
        "no-length.flac": flac[:22] + struct.pack(">I", 0) + flac[26:],
        "telephone.wav": encode(kinds.Kind("wav", "WAV", "GSM610"), sound),
        "video.mp4": encode(kinds.MP4, sound),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    write_audio(folder / "opposed.flac", np.stack([sound, -sound], 1))
    return folder


def test_predict_hears_each(tfjax, folder):
    assert [row["label"] for row in tfjax("predict", MODEL, folder).rows] == ["buzz"] * 8


def test_detect_finds_both_sounds_in_each(tfjax, folder):
    rows = tfjax("detect", MODEL, folder).rows
    np.testing.assert_allclose([float(row["start"]) for row in rows], STARTS * 8, atol=0.1)


def test_features_span_each(tfjax, folder):
    tfjax("features", folder, "--features=sif", "--out=out")
    images = [np.load(file) for file in Path("out").glob("*.npz")]
    assert len(images) == 8
    for image in images:
        times, level = image["sif_times"], image["sif"].max(axis=1)
        loud = times[level > (level.max() + np.median(level)) / 2]
        np.testing.assert_allclose([loud[0], loud[loud > 8][0], times[-1]], [*STARTS, 12], atol=0.1)


def test_plot_is_given_the_whole_of_each(tfjax, folder, monkeypatch):
    drawn = []
    monkeypatch.setattr(plotting, "recording", lambda samples, *_, **__: drawn.append(samples))
    monkeypatch.setattr(plotting, "save_figure", lambda *_: None)
    for file in folder.iterdir():
        tfjax("plot", file, "--sample_rate=16000", f"--out={file.stem}.png")
    np.testing.assert_allclose([len(samples) / 16_000 for samples in drawn], [12] * 8, atol=0.04)
    assert all(samples[11 * 16_000 :].std() > 10 * samples[: 4 * 16_000].std() for samples in drawn)
