"""Saves each file's time-frequency images, or a model's embedding of it, as a NumPy .npz file.

    tfjax features AUDIO... --out=DIR
    tfjax features sounds/ --features=sif,cqt --bins=0 --out=arrays
    tfjax features sounds/ --model=model --out=embeddings

Each file holds, for every feature, the arrays NAME (frames, bins), NAME_times in seconds and NAME_frequencies
in Hz. With --model, it holds the array `embedding`, and images only if --features names them. The output folder
mirrors the input's subfolders.
"""

import collections
import os
from pathlib import Path

import numpy as np
from absl import flags
from absl.flags import FlagValues

from tfjax.audio.reading import read_audio, read_resampled
from tfjax.cli import flags as shared
from tfjax.cli.batch import Inputs
from tfjax.cli.outputs import output_folder, protect
from tfjax.errors import InputError
from tfjax.features.images import Feature, feature_image
from tfjax.features.transforms import as_transform, checked_features
from tfjax.files import atomically
from tfjax.inference.classifier import Classifier, load
from tfjax.progress import log, progress
from tfjax.runtime.batching import bucketed
from tfjax.signal.framing import frame_count


def define(values: FlagValues) -> None:
    shared.define_output(values, "The folder to write.")
    shared.define_images(values)
    shared.define_channel(values)
    flags.DEFINE_integer("bins", Feature.bins, "Pool to this many bins; 0 for none.", 0, 4096, flag_values=values)
    flags.DEFINE_string("model", None, "A trained model, whose embedding of each file is saved.", flag_values=values)


def main(values: FlagValues, AUDIO: str, *more: str) -> int:
    features = _features(values)
    out, inputs = output_folder(values), Inputs([AUDIO, *more])
    targets = [out / name for name in _output_names(inputs.files)]
    protect(targets, inputs.files, values.model)
    classifier = None if values.model is None else _embedder(values.model)
    reading = {"channel": values.channel, "on_damage": inputs.damaged}
    written = 0
    with progress("Transforming", len(inputs.files)) as advance:
        for file, target in zip(inputs.files, targets, strict=True):
            with inputs.surviving():
                arrays = {"embedding": classifier.embed(*read_audio(file, **reading))} if classifier else {}
                if features:
                    arrays |= _images(read_resampled(file, values.sample_rate, **reading), features)
                with atomically(target) as partial:
                    np.savez(partial, allow_pickle=False, **arrays)
                written += 1
            advance(1)
    log.info("Wrote %d files to %s", written, out)
    return inputs.status


def _features(values: FlagValues) -> list[Feature]:
    if values.model is not None and not values["features"].present:
        for name in ("sample_rate", "bins"):
            if values[name].present:
                raise InputError(f"--{name} applies to images, which --model saves only if --features names them")
        return []
    transforms = map(as_transform, checked_features(values.features))
    return [Feature(transform, values.sample_rate, values.bins or None) for transform in transforms]


def _embedder(folder: str) -> Classifier:
    classifier = load(folder)
    classifier.embeddings([])  # A model that has none is refused once, and not for each file.
    return classifier


def _images(samples: np.ndarray, features: list[Feature]) -> dict[str, np.ndarray]:
    (audio, length), arrays = bucketed(samples), {}
    for feature in features:
        image = np.asarray(feature_image(audio, lengths=length, feature=feature))
        arrays[feature.name] = image = image[: frame_count(length, feature.hop)]
        arrays[f"{feature.name}_times"] = np.arange(len(image)) * feature.hop / feature.sample_rate
        arrays[f"{feature.name}_frequencies"] = feature.frequencies()
    return arrays


def _output_names(files: list[Path]) -> list[Path]:
    """Paths below the files' common folder. Files that differ only in their suffix keep it."""
    whole = [Path(os.path.abspath(file)) for file in files]
    root = os.path.commonpath([file.parent for file in whole]) if whole else ""
    names = [file.relative_to(root) for file in whole]
    uses = collections.Counter(str(key).casefold() for name in names for key in {name, name.with_suffix("")})
    return [Path(f"{n.with_suffix('') if uses[str(n.with_suffix('')).casefold()] == 1 else n}.npz") for n in names]
