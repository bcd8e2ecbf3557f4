"""Trains one system of the fusion paper on clean clips, and tests it from clean down to -10 dB.

python -m experiments.fusion --features=sif,cif
python -m experiments.fusion --features=cif --model=cnn --nodenoise --data=clips.csv --noise=noisex/
"""

import dataclasses
import sys

from absl import flags
from absl.flags import FlagValues

from experiments import common
from tfjax.cli.flags import define_hosts
from tfjax.cli.program import run_program
from tfjax.errors import InputError
from tfjax.features.fusion import CROP_KINDS, WINDOW_KINDS, Fusion
from tfjax.recipes.fusion.recipe import EPOCHS, NETWORKS, FusionRecipe


def define(values: FlagValues) -> None:
    text = "Any of sif, cif and cqt. The first one places the windows."
    flags.DEFINE_list("features", list(map(str, Fusion.features)), text, flag_values=values)
    flags.DEFINE_enum("model", FusionRecipe.model, list(NETWORKS), "The network.", flag_values=values)
    flags.DEFINE_bool("denoise", Fusion.denoise, "Subtract the noise at the clip's ends.", flag_values=values)
    text = "Pool each image to 52 bins, or crop 52 bins from the unpooled image."
    flags.DEFINE_enum("window", Fusion.window, WINDOW_KINDS, text, flag_values=values)
    text = "For --window=crop: the strongest of fixed sub-bands, or centred on each region's strongest bin."
    flags.DEFINE_enum("crop_at", "subbands", CROP_KINDS, text, flag_values=values)
    text = "The least frames between regions. Default: 3, but 6 for cnn-small on sif,cif, and 1 where cqt comes first."
    flags.DEFINE_integer("holdoff", Fusion.holdoff, text, lower_bound=1, flag_values=values)
    text = f"Passes over the windows. Default, by network: {EPOCHS}, or more for a small corpus."
    flags.DEFINE_integer("epochs", FusionRecipe.epochs, text, lower_bound=1, flag_values=values)
    text = "Epochs of RBM pre-training for each hidden layer of --model=dnn; 0 for none."
    flags.DEFINE_integer("rbm_epochs", FusionRecipe.rbm_epochs, text, lower_bound=0, flag_values=values)
    common.define_flags(values)
    define_hosts(values)


def main(values: FlagValues) -> None:
    front_end = Fusion(tuple(values.features), denoise=values.denoise, window=values.window, holdoff=values.holdoff)
    if values.window == "crop":
        front_end = dataclasses.replace(front_end, crop_at=values.crop_at)
    elif values["crop_at"].present:
        raise InputError("--crop_at applies only to --window=crop")
    if values["rbm_epochs"].present and values.model != "dnn":
        raise InputError("--rbm_epochs applies only to --model=dnn")
    recipe = FusionRecipe(front_end, values.model, values.epochs, rbm_epochs=values.rbm_epochs)
    common.run_system(values, f"{','.join(values.features)} {recipe.model}", recipe)


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
