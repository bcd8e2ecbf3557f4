"""Reading a corpus, and whole commands from a cold start."""

import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np
import soundfile

from experiments.benchmark.timing import Result, race
from tfjax.data.sources import read_corpus
from tfjax.files import remove

ROOT = Path(__file__).parents[2]
RATE = 44100
TURNS = 5

# A child's peak memory starts from its parent's, so the command is run from a small process of its own.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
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


def _run(scratch: Path, *arguments: str, checkout: Path = ROOT) -> Result:
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "PYTHONDONTWRITEBYTECODE": "",  # An installed package has its bytecode.
        "JAX_COMPILATION_CACHE_DIR": str(scratch / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", *arguments]
    finished = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{finished.stderr}")
    seconds, peak = map(float, finished.stdout.split())
    return {"seconds": seconds, "peak_mib": peak / (2**20 if sys.platform == "darwin" else 2**10)}


def _write_noise(path: Path, seconds: int, channels: int) -> None:
    generator = np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", RATE, channels) as file:
        for _ in range(seconds):
            file.write(generator.standard_normal((RATE, channels), np.float32) / 10)


def _compare(scratch: Path, command: str, audio: str, against: Path | None) -> Result:
    """A warm command, in turns with the floor and with the other checkout's command."""
    rate = json.loads((scratch / "model/model.json").read_bytes())["sample_rate"]
    calls = {
        "tfjax": functools.partial(_run, scratch, "tfjax", command, "model", audio),
        "floor": functools.partial(_run, scratch, "experiments.benchmark.floor", audio, str(rate)),
    }
    if against:
        calls["other"] = functools.partial(_run, scratch, "tfjax", command, "other-model", audio, checkout=against)
    _warm_up, *turns = [{name: call() for name, call in calls.items()} for _ in range(1 + TURNS)]
    medians = {name: statistics.median(turn[name]["seconds"] for turn in turns) for name in calls}
    result = turns[-1]["tfjax"] | {"seconds": medians["tfjax"], "floor_seconds": medians["floor"]}
    if against:
        other = medians["other"]
        result |= {"peer": against.name, "speedup": other / medians["tfjax"], "peer_seconds": {against.name: other}}
    return result


def command_jobs(against: Path | None = None) -> Iterator[tuple[str, Result]]:
    """Each in a new process, on the built-in sounds. "cold" has an empty compilation cache, and "warm" a full one.

    `against` is a checkout of another version of tfjax, which trains a model of its own.
    """
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clip = str(next(_write_corpus(scratch / "sounds").glob("*/*.flac")))
        _write_noise(scratch / "one.wav", seconds=1, channels=1)
        _write_noise(scratch / "hour.wav", seconds=3600, channels=2)
        train = "tfjax", "train", "sounds", "--epochs=10"
        if against:
            _run(scratch, *train, "--out=other-model", checkout=against)
        compared = {"predict one": ("predict", "one.wav"), "detect an hour": ("detect", "hour.wav")}
        commands = {
            "train": (*train, "--out=model"),
            **{key: ("tfjax", command, "model", audio) for key, (command, audio) in compared.items()},
            "predict 576": ("tfjax", "predict", "model", "sounds"),
            "evaluate": ("tfjax", "evaluate", "model", "sounds"),
            "features": ("tfjax", "features", "sounds", "--out=arrays", "--overwrite"),
            "plot": ("tfjax", "plot", clip, "--out=plot.png", "--overwrite"),
            **{name: (f"experiments.{name}",) for name in ("fusion", "centrist")},
            "baselines": ("experiments.baselines", "--rows=MFCC-SVM,GTCC-SVM,SIF-SVM"),
        }
        for key, arguments in commands.items():
            remove(scratch / "cache")
            yield f"command/{key}, cold", _run(scratch, *arguments)
            if key in compared:
                warm = _compare(scratch, *compared[key], against)
                yield f"command/{key}, floor", {"seconds": warm.pop("floor_seconds")}
                yield f"command/{key}, warm", warm
            elif key.startswith(("predict", "plot")):
                yield f"command/{key}, warm", _run(scratch, *arguments)
