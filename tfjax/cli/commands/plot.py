"""Draws a sound's images side by side, with the regions of interest marked.

    tfjax plot AUDIO --out=FILE
    tfjax plot night.wav --model=model --features=sif --out=night.png

With --model, it marks the events that `tfjax detect` finds instead.
"""

from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from tfjax.audio.reading import read_resampled
from tfjax.cli import flags as shared
from tfjax.cli.commands.detect import define_threshold
from tfjax.cli.outputs import output_file
from tfjax.errors import InputError
from tfjax.features.fusion import Fusion
from tfjax.inference.classifier import load
from tfjax.inference.detection import detect_file
from tfjax.progress import log
from tfjax.reports import plotting
from tfjax.runtime.devices import Devices


def define(values: FlagValues) -> None:
    shared.define_output(values, "The picture to write: .png, .pdf, .svg or .jpg.")
    shared.define_images(values)
    flags.DEFINE_string("model", None, "A model whose events to mark.", flag_values=values)
    define_threshold(values)
    shared.define_channel(values)


def main(values: FlagValues, AUDIO: str) -> None:
    fusion, out = Fusion(tuple(values.features), values.sample_rate), output_file(values, [AUDIO], values.model)
    plotting.require_image_format(out)
    if values["threshold"].present and not values.model:
        raise InputError("--threshold needs --model")
    samples = read_resampled(Path(AUDIO), fusion.sample_rate, channel=values.channel)
    events = None
    if values.model:
        events = list(
            detect_file(load(values.model, Devices(1)), AUDIO, threshold=values.threshold, channel=values.channel)
        )
    plotting.save_figure(plotting.recording(samples, fusion, Path(AUDIO).name, events), out)
    log.info("Wrote %s", out)
