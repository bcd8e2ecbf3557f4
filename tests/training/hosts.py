"""What each of two hosts does in the test of their agreement. It takes the flags of `tfjax train`, and a part."""

import dataclasses
import signal
import sys
from unittest import mock

from jax.experimental import multihost_utils

import tfjax
from tests.training import worker
from tfjax.cli import flags as shared
from tfjax.cli.program import run_program
from tfjax.runtime.checkpoints import Journal
from tfjax.runtime.storage import digest_arrays


def attempt(run, seed=0, **changes):
    """Trains, and prints what came of it."""
    recipe = dataclasses.replace(worker.RECIPES["fusion"], epochs=5)
    try:
        classifier = tfjax.train(worker.corpus(), recipe, seed=seed, run=dataclasses.replace(run, **changes))
        outcome = f"weights {digest_arrays(classifier.weights)}"
    except (tfjax.InputError, KeyboardInterrupt) as error:
        outcome = error
    print(outcome, file=sys.stderr, flush=True)


def train(run):
    """Only the first host gets a signal, as it saves the last step."""
    save = Journal.save

    def save_under_signal(*arguments):
        signal.raise_signal(signal.SIGTERM)
        save(*arguments)

    with mock.patch.object(Journal, "save", save_under_signal):
        attempt(run)
    attempt(run)


def reopen(run):
    """Opens the finished run, is refused twice, and gets a signal outside the training loop."""
    attempt(run)
    attempt(run, seed=1)
    attempt(run, resume=False)
    multihost_utils.sync_global_devices("reported")
    signal.raise_signal(signal.SIGTERM)


def main(values, part):
    {"train": train, "reopen": reopen}[part](shared.start_run(values, "hosts"))


if __name__ == "__main__":
    sys.exit(run_program(__doc__, worker.define, main))
