"""Draws a sound's images, one above another, with the regions of interest marked.

    tfjax plot AUDIO --out=FILE
    tfjax plot night.wav --model=model --features=sif --start=60 --end=90 --out=night.png

With --model, it draws the events that `tfjax detect` finds instead, beside those of the recording's label file.
"""

import math
from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.commands.detect import define_threshold
from tfjax.cli.outputs import output_file
from tfjax.data.event_lists import marks_of
from tfjax.data.events import Event
from tfjax.data.excerpts import read_excerpt
from tfjax.data.label_files import label_files_of
from tfjax.errors import InputError
from tfjax.features.fusion import Fusion
from tfjax.inference.classifier import load
from tfjax.inference.detection import detect_file
from tfjax.progress import log
from tfjax.reports import plotting
from tfjax.runtime.devices import Devices
from tfjax.text import some_of

PAGE_INCHES, WIDTHS = 7.0, (3, 20)


def define(values: FlagValues) -> None:
    shared.define_output(values, "The picture to write: .png, .pdf, .svg or .jpg.")
    text = "The picture's width in inches. Default: a journal's column, 3.4, for PDF and SVG, and otherwise 7."
    flags.DEFINE_float("width", None, text, flag_values=values)
    shared.define_images(values)
    flags.DEFINE_float("start", 0, "The second at which the picture starts.", 0, flag_values=values)
    flags.DEFINE_float("end", None, "The second at which it ends. Default: the recording's end.", flag_values=values)
    flags.DEFINE_string("model", None, "A model whose events to draw.", flag_values=values)
    define_threshold(values)
    text = "A table of events to draw. Empty draws none. Default: with --model, the label file beside the recording."
    flags.DEFINE_string("annotations", None, text, flag_values=values)
    shared.define_label_column(values)
    shared.define_channel(values)


def main(values: FlagValues, AUDIO: str) -> None:
    fusion, audio = Fusion(tuple(values.features), values.sample_rate), Path(AUDIO)
    out = output_file(values, [AUDIO, values.annotations], values.model)
    plotting.require_image_format(out)
    if values["threshold"].present and not values.model:
        raise InputError("--threshold needs --model")
    width = _width(values.width, out)
    start, end = values.start, math.inf if values.end is None else values.end
    if not start < end:
        raise InputError(f"--start={start:g} must be before --end={end:g}")
    samples, marked = read_excerpt(audio, (start, end), fusion.sample_rate, values.channel), _marked(values, audio)
    events = None
    if values.model:  # It hears the whole recording, so that its events are those of `detect`.
        classifier = load(values.model, Devices(1))
        events = list(detect_file(classifier, audio, threshold=values.threshold, channel=values.channel))
    figure = plotting.recording(samples, fusion, audio.name, events, marked=marked, start=start, width=width)
    plotting.save_figure(figure, out)
    log.info("Wrote %s", out)


def _width(given: float | None, out: Path) -> float:
    if given is None:
        return plotting.COLUMN if out.suffix.lower() in (".pdf", ".svg") else PAGE_INCHES
    if not WIDTHS[0] <= given <= WIDTHS[1]:
        raise InputError(f"--width={given:g} must be from {WIDTHS[0]} to {WIDTHS[1]} inches")
    return given


def _marked(values: FlagValues, audio: Path) -> list[Event] | None:
    if values.annotations:
        return marks_of(audio, Path(values.annotations), values.label_column)
    tables = label_files_of(audio) if values.model and values.annotations is None else []
    if not tables:
        if values.label_column is not None:
            raise InputError("--label_column needs --annotations")
        return None
    try:
        marked = [event for table in tables for event in marks_of(audio, table, values.label_column)]
    except InputError as error:  # Nobody asked for these, so they do not stop the plot.
        log.warning("The marked events are not drawn: %s", error)
        return None
    log.info("The marked events are those of %s", some_of(tables))
    return marked
