"""Reading a corpus, and whole commands from a cold start."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np
import soundfile

from experiments.benchmark.timing import Result, race
from tfjax.data.sources import read_corpus
from tfjax.files import remove

ROOT = Path(__file__).parents[2]

# A child's peak memory starts from its parent's, so the command is run from a small process of its own.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _write_corpus(folder: Path) -> Path:
    """The built-in sounds as 48 kHz FLAC files."""
    for index, clip in enumerate(read_corpus().load(48000).clips):
        (folder / clip.label).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / clip.label / f"{index}.flac", clip.samples, 48000)
    return folder


def reading_jobs() -> Iterator[tuple[str, Result]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = _write_corpus(Path(scratch))
        seconds = sum(map(len, read_corpus(folder).load(16000).audio)) / 16000
        peer = {"librosa": lambda: [librosa.load(path, sr=16000) for path in folder.glob("*/*.flac")]}
        yield "read", race(lambda: read_corpus(folder).load(16000), peer) | {"audio_seconds": seconds}


def _run(scratch: Path, *arguments: str) -> Result:
    environment = os.environ | {
        "PYTHONPATH": str(ROOT),
        "JAX_COMPILATION_CACHE_DIR": str(scratch / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    start = time.perf_counter()
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", *arguments]
    finished = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{finished.stderr}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return {"seconds": time.perf_counter() - start, "peak_mib": int(finished.stdout) / unit}


def command_jobs() -> Iterator[tuple[str, Result]]:
    """Each in a new process, on the built-in sounds. "cold" has an empty compilation cache, and "warm" a full one."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clip = str(next(_write_corpus(scratch / "sounds").glob("*/*.flac")))
        recording = np.random.default_rng(0).standard_normal((600 * 44100, 2), np.float32) / 10
        soundfile.write(scratch / "long.wav", recording, 44100)
        commands = {
            "train": ("tfjax", "train", "sounds", "--out=model", "--epochs=10"),
            "predict one": ("tfjax", "predict", "model", clip),
            "predict 576": ("tfjax", "predict", "model", "sounds"),
            "detect 10 min": ("tfjax", "detect", "model", "long.wav"),
            "evaluate": ("tfjax", "evaluate", "model", "sounds"),
            "features": ("tfjax", "features", "sounds", "--out=arrays", "--overwrite"),
            "plot": ("tfjax", "plot", clip, "--out=plot.png", "--overwrite"),
            **{name: (f"experiments.{name}",) for name in ("fusion", "baselines", "centrist")},
        }
        for key, arguments in commands.items():
            remove(scratch / "cache")
            yield f"command/{key}, cold", _run(scratch, *arguments)
            if key.startswith(("predict", "detect", "plot")):
                yield f"command/{key}, warm", _run(scratch, *arguments)
