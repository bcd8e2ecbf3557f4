"""Trains a classifier, and saves it as a model folder.

    tfjax train DATA... --out=MODEL
    tfjax train sounds/ --out=model --train_noise=my-street/
    tfjax train marked/ reviewed.csv --out=better

DATA is a folder with a subfolder for each class, a folder of recordings with Audacity or Raven label files, or a CSV
file with the columns path and label, and perhaps start and end. Where it has a split, only its train part is used.
Several are joined, and a recording that more than one of them marks gets the marks of all.
"""

from pathlib import Path

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import RUN_FILES, matching, protect_inputs
from tfjax.cli.recipes import chosen_recipe, define_recipe
from tfjax.errors import InputError
from tfjax.jobs import train
from tfjax.progress import log
from tfjax.runtime.hosts import on_first_process


def define(values: FlagValues) -> None:
    shared.define_output(values, "The model folder to write.")
    define_recipe(values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)
    shared.define_devices(values)
    shared.define_checkpoints(values)
    shared.define_hosts(values)


def main(values: FlagValues, DATA: str, *more: str) -> None:
    if not values.out:
        raise InputError("--out is required: the model folder to write")
    run = shared.start_run(values, "train")
    recipe, noises = chosen_recipe(values, values.recipe)
    out, data = Path(values.out), shared.read_data(values, DATA, *more)
    on_first_process(lambda: protect_inputs(matching(out, RUN_FILES), [DATA, *more, data, noises]))
    corpus = data.part("train")
    kind = "clips" if corpus.of_clips else "recordings"
    log.info("Training the %s recipe on %d %s of %d classes", recipe.name, len(corpus), kind, len(corpus.labels))
    train(corpus, recipe, noises=noises, seed=values.seed, run=run)
    log.info("The model is in %s", shared.located(out))
