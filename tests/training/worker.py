"""A small training program for the tests to start, kill and compare. It takes the flags of `tfjax train`."""

import dataclasses
import resource
import signal
import sys

from absl import flags

import tfjax
from tests.helpers import easy_corpus
from tfjax.cli import flags as shared
from tfjax.cli.commands import train
from tfjax.cli.program import run_program
from tfjax.training.optimiser import Optimiser

# Two steps an epoch, in batches that neither two nor four devices divide.
RECIPES = {
    "fusion": tfjax.FusionRecipe(tfjax.Fusion(("sif",), holdoff=10_000), hidden=8, optimiser=Optimiser(batch_size=11)),
    "robust": tfjax.RobustRecipe(width=8, dilations=(1,), optimiser=Optimiser(batch_size=11, muon=True)),
}


def corpus():
    return easy_corpus(0, 7)


def define(values):
    train.define(values)
    flags.DEFINE_integer("file_limit", None, "The largest file that may be written.", flag_values=values)


def main(values):
    if values.file_limit:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (values.file_limit, values.file_limit))
    run = shared.start_run(values, "worker")
    tfjax.train(corpus(), dataclasses.replace(RECIPES[values.recipe], epochs=values.epochs), run=run)


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
