"""Writes a model as one ONNX file, which runs from raw samples of any length to scores, without tfjax.

    tfjax export MODEL --out=model.onnx

Its input is audio, (batch, samples) float32 at the model's rate. The labels and that rate are in its metadata. It is
checked against the model before it is written.
"""

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import output_file
from tfjax.inference.classifier import load
from tfjax.inference.exporting.writing import export
from tfjax.progress import log
from tfjax.runtime.devices import Devices


def define(values: FlagValues) -> None:
    shared.define_output(values, "The ONNX file to write.")


def main(values: FlagValues, MODEL: str) -> None:
    out = output_file(values, [], MODEL)
    difference = export(load(MODEL, Devices(1)), out, overwrite=True)
    log.info("Wrote %s. On test sounds, its scores are within %.1g of the model's", out, difference)
