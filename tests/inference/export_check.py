"""Exports models, and compares `predict` with ONNX Runtime, run by a Python that need have nothing else.

    python -m tests.inference.export_check PYTHON RECORDING MODEL...

The clips are cut from RECORDING, which must last 30 s.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tfjax
from tfjax.audio.reading import read_resampled

SECONDS = (0.1, 0.37, 1, 2.05, 5, 13, 30)
RUNNER = """
import json, sys, time, numpy as np, onnxruntime
session, clips = onnxruntime.InferenceSession(sys.argv[1]), np.load(sys.argv[2])
rows = [session.run(["probabilities"], {"audio": clip[None]})[0][0].tolist() for clip in clips.values()]
longest, began = max(clips.values(), key=len), time.perf_counter()
session.run(None, {"audio": longest[None]})
print(json.dumps([rows, time.perf_counter() - began]))
"""


def raw_clips(samples, rate):
    """Each length as it is, between silences, with an offset, and 40 dB fainter with both. Then silence alone."""
    rng = np.random.default_rng(0)
    for length in (round(seconds * rate) for seconds in SECONDS):
        clip = samples[rng.integers(len(samples) - length + 1) :][:length]
        padded = np.pad(clip[: length // 2], (length // 5, length - length // 2 - length // 5))
        yield from (clip, padded, clip + 0.2, padded / 100 - 0.2)
    yield from (np.zeros(rate, np.float32), np.full(rate, 0.3, np.float32))


def main(python, recording, *models):
    worst = 0
    for model in models:
        classifier = tfjax.load(model)
        rate = classifier.sample_rate
        clips = list(raw_clips(read_resampled(recording, rate), rate))
        with tempfile.TemporaryDirectory() as scratch:
            file, arrays = Path(scratch, "model.onnx"), Path(scratch, "clips.npz")
            tfjax.export(classifier, file)
            np.savez(arrays, *clips)
            rows, seconds = json.loads(subprocess.check_output([python, "-I", "-c", RUNNER, file, arrays]))
            size = file.stat().st_size
        expected = [list(classifier.predict(clip, rate).probabilities.values()) for clip in clips]
        differences = np.abs(np.subtract(rows, expected)).max(1)
        worst = np.maximum(worst, differences.max())
        print(
            f"{model}: within {differences.max():.1e} on {len(clips)} clips (the worst is {differences.argmax()}); "
            f"{size / 1e6:.1f} MB; {seconds:.3f} s for 30 s of sound"
        )
    return int(not worst <= 1e-3)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
