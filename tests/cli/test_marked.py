"""From label files to events, through the commands."""

import json
from pathlib import Path

import numpy as np

from tests.helpers import noise, write_audio
from tests.inference.synthetic_checks import click, recording


def test_one_class_of_clicks_is_learnt_from_audacity_tracks_and_counted(tfjax):
    rng = np.random.default_rng(0)
    for number in range(10):
        starts = [0.2 + second + 0.06 * n for second in range(5) for n in range(rng.integers(3, 7))]
        samples, events = recording(rng, click, starts, 6, 16000)
        path = write_audio(Path("marked", "train" if number else "test", f"{number}.wav"), samples)
        path.with_suffix(".txt").write_text("".join(f"{e.start}\t{e.end}\tclick\n" for e in events))
    message = tfjax("train", "marked", "--out=model", "--epochs=25", "--window_frames=32").err
    assert "a frame every 2 ms" in message and "held-out recordings" in message and "click: threshold" in message
    tfjax("evaluate", "model", "marked", "--collar=0.02", "--out=report")
    assert json.loads(Path("report/results.json").read_text())["event_f1"] > 0.95
    sounds = write_audio(Path("hiss.wav"), 0.01 * noise(6000)), write_audio(Path("click.wav"), samples[2000:8000])
    hiss, clicks = (float(row["none"]) for row in tfjax("predict", "model", *sounds).rows)
    assert hiss > 0.5 > clicks
