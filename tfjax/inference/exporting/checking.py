"""Runs an exported model in ONNX Runtime, and compares it with `apply`."""

import jax
import numpy as np
import onnxruntime

from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.exporting.conversion import INPUT
from tfjax.text import printable

TOLERANCE = 1e-3
SECONDS = (0.1, 0.73, 2.5, 9.0)


def probes(sample_rate: int) -> list[np.ndarray]:
    """Ringing notes in noise, from less than a window to several. Some have an offset, or silence at their ends."""
    rng, clips = np.random.default_rng(0), []
    for number, seconds in enumerate(SECONDS):
        time = np.arange(round(seconds * sample_rate)) / sample_rate
        pitch = sample_rate * rng.uniform(0.02, 0.3, 10)[(time / 0.9).astype(int)]
        sound = 0.3 * np.exp(-8 * (time % 0.9)) * np.sin(2 * np.pi * pitch * time) + rng.normal(0, 0.01, len(time))
        clips.append((np.pad(sound, number % 2 * sample_rate // 7) + 0.1 * (number > 1)).astype(np.float32))
    return [*clips, np.zeros(sample_rate // 2, np.float32)]


def checked_difference(classifier: Classifier, content: bytes) -> float:
    """The largest difference in any score, on clips alone and in a padded batch. Too large a one is an error."""
    clips = probes(classifier.sample_rate)
    lengths = np.array([len(clip) for clip in clips])
    batch = np.stack([np.pad(clip, (0, lengths.max() - len(clip))) for clip in clips])
    with jax.default_matmul_precision("highest"):
        expected = jax.device_get(classifier.apply(classifier.weights, batch, lengths))._asdict()
    names = [name for name, value in expected.items() if value is not None and name != "embedding"]
    try:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # What fails is raised as well.
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        runs = [([row], session.run(names, {INPUT: clip[None]})) for row, clip in enumerate(clips)]
        runs.append(([0, 1], session.run(names[:1], {INPUT: batch[:2, : lengths[1]]})))  # Padding is silence.
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise InputError(f"ONNX Runtime cannot run the exported model: {printable(error)}") from error

    largest = 0.0
    for rows, outputs in runs:
        for name, output in zip(names, outputs, strict=False):
            difference = float(np.abs(output - expected[name][rows][tuple(map(slice, output.shape))]).max())
            if not difference <= TOLERANCE:
                raise InputError(f"the exported {name} differ from the model's by {difference:.2g}, so none is written")
            largest = max(largest, difference)
    return largest
