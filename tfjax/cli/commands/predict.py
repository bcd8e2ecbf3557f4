"""Labels each clip, and writes path,label,probability,none.

    tfjax predict MODEL AUDIO...
    tfjax predict model new/ bark.wav --out=labels.csv

AUDIO is a file, or a folder that is searched to any depth. Each clip gets its likeliest label. The last column is
the probability that it holds none of the model's sounds, where the recipe can tell. For a long recording, or one
with several events, use `tfjax detect`.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl.flags import FlagValues

from tfjax.audio.clips import resample_clip
from tfjax.audio.reading import read_audio
from tfjax.cli import flags as shared
from tfjax.cli.batch import Inputs
from tfjax.cli.outputs import output_file, writing
from tfjax.data.corpus import try_each
from tfjax.errors import InputError
from tfjax.files import write_rows
from tfjax.inference.classifier import Classifier, load
from tfjax.progress import progress
from tfjax.reports.tables import print_table
from tfjax.runtime.batching import in_groups

HEADER = ("path", "label", "probability", "none")
GROUP_FILES, GROUP_BYTES = 512, 2**25  # Read at a time. Compressed audio is many times larger in memory.


def define(values: FlagValues) -> None:
    shared.define_output(values, "A CSV file to write. Default: standard output.")
    shared.define_channel(values)
    shared.define_devices(values)


def main(values: FlagValues, MODEL: str, AUDIO: str, *more: str) -> int:
    inputs = Inputs([AUDIO, *more])
    out = output_file(values, inputs.files, MODEL) if values.out else None
    rows = _rows(load(MODEL, shared.start_devices(values)), inputs, values.channel)
    if out:
        with writing(out, inputs.all_failed) as file:
            write_rows(file, itertools.chain([HEADER], rows))
    else:
        print_table(HEADER, rows)
    return inputs.status


def _rows(classifier: Classifier, inputs: Inputs, channel: int | None) -> Iterator[tuple[str, str, float, float | str]]:
    def read(file: Path) -> np.ndarray:
        return resample_clip(*read_audio(file, channel=channel, on_damage=inputs.damaged), classifier.sample_rate)

    sizes = [file.stat().st_size if file.exists() else 0 for file in inputs.files]
    with progress("Predicting", len(sizes)) as advance:
        for group in in_groups(sizes, GROUP_FILES, GROUP_BYTES):
            clips = {}
            for file, result in zip(inputs.files[group], try_each(read, inputs.files[group]), strict=True):
                if isinstance(result, InputError):
                    inputs.fail(result)
                else:
                    clips[file] = result
            rows, none, *_ = classifier.outputs(list(clips.values()))
            for index, (file, row) in enumerate(zip(clips, rows, strict=True)):
                doubt = "" if none is None else round(float(none[index]), 4)
                yield str(file), classifier.labels[row.argmax()], round(float(row.max()), 4), doubt
            advance(len(sizes[group]))
