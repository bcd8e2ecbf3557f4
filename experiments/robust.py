"""Trains the robust recipe, and tests it as `experiments.fusion` tests the paper's system.

python -m experiments.robust --data=rwcp --noise=noisex/
python -m experiments.robust --features=sif,cif --clips_per_class=5 --data=rwcp --noise=noisex/
"""

import sys

from absl import flags
from absl.flags import FlagValues

from experiments import common
from tfjax.cli.flags import define_hosts
from tfjax.cli.program import run_program
from tfjax.cli.recipes import chosen_recipe, define_settings
from tfjax.signal.arrays import SAMPLE_RATE


def define(values: FlagValues) -> None:
    define_settings(values)
    text = "Train on only this many clips of each class, drawn by --seed."
    flags.DEFINE_integer("clips_per_class", None, text, lower_bound=1, flag_values=values)
    common.define_flags(values)
    define_hosts(values)


def main(values: FlagValues) -> None:
    # A higher rate would hear bands that the papers' noises leave clean.
    values["sample_rate"].parse(values.sample_rate or SAMPLE_RATE)
    recipe, noises = chosen_recipe(values, "robust")
    common.run_system(values, "robust", recipe, noises, values.clips_per_class)


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
