"""Finds the events in recordings of any length, and writes path,start,end,label,probability, in seconds.

    tfjax detect MODEL AUDIO...
    tfjax detect model night.wav --format=audacity --out=night.txt

`tfjax scenes` helps to choose --threshold.
"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.batch import Inputs
from tfjax.cli.outputs import output_file, writing
from tfjax.data.events import Event
from tfjax.errors import InputError
from tfjax.inference.classifier import load
from tfjax.inference.detection import detect_file, require_detector
from tfjax.reports.events import CSV_HEADER, FORMATS, ONE_RECORDING, csv_rows, write_events
from tfjax.reports.tables import print_rows
from tfjax.runtime.devices import Devices


def define_threshold(values: FlagValues) -> None:
    text = "The least probability of an event. Lower finds more events, and more false ones. Default: each label's own."
    flags.DEFINE_float("threshold", None, text, 0, 1, flag_values=values)


def define(values: FlagValues) -> None:
    shared.define_output(values, "The file to write. Default: standard output.")
    text = "csv, an audacity label track, a raven selection table or a dcase event list."
    flags.DEFINE_enum("format", FORMATS[0], FORMATS, text, flag_values=values)
    define_threshold(values)
    shared.define_channel(values)


def main(values: FlagValues, MODEL: str, AUDIO: str, *more: str) -> int:
    inputs = Inputs([AUDIO, *more])
    if values.format in ONE_RECORDING and len(inputs.files) > 1:
        raise InputError(f"--format={values.format} describes one recording, and {len(inputs.files)} were given")
    out = output_file(values, inputs.files, MODEL) if values.out else None
    classifier = load(MODEL, Devices(1))
    require_detector(classifier, values.threshold)

    def events() -> Iterator[tuple[Path, Event]]:
        for path in inputs.files:
            with inputs.surviving():
                found = detect_file(
                    classifier, path, threshold=values.threshold, channel=values.channel, on_damage=inputs.damaged
                )
                yield from ((path, event) for event in found)

    if out or values.format != "csv":
        with writing(out, inputs.all_failed) if out else contextlib.nullcontext(sys.stdout) as file:
            write_events(file, events(), values.format, classifier.sample_rate / 2)
    else:
        print_rows(CSV_HEADER, csv_rows(events()))
    return inputs.status
