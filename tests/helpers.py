import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

from tfjax.data.sounds import synthetic_corpus

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests/stored/format-1"
FIRST_RECIPES = ("robust", "fusion", "centrist", "baselines")  # Those that are stored there.
EASY = ("bell", "buzz", "shaker")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def tone(frequency, samples, sample_rate=16000):
    return np.sin(2 * np.pi * frequency * np.arange(samples) / sample_rate).astype(np.float32)


def relative_error(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    return np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)


def easy_clips():
    """Three classes that any recipe tells apart, all in one length bucket."""
    clips = [clip for clip in synthetic_corpus().clips if clip.label in EASY and 8400 < len(clip.samples) < 16000]
    return {label: [clip for clip in clips if clip.label == label] for label in EASY}


def easy_corpus(start=0, stop=8):
    return synthetic_corpus().having(clip for clips in easy_clips().values() for clip in clips[start:stop])


def write_audio(path, samples, sample_rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, sample_rate, **options)
    return path


def write_corpus(folder, corpus):
    for index, clip in enumerate(corpus.clips):
        write_audio(folder / clip.label / f"{index}.wav", clip.samples)
    return folder


def start_python(*arguments, env=None, **options):
    env = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=env, **pipes, **options)


def run_python(*arguments, **options):
    process = start_python(*arguments, **options)
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return out


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
