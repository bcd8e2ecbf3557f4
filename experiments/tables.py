"""Runs every row of one of the fusion paper's tables, and sets each beside the published row.

    python -m experiments.tables --table=4 --trials=3 --data=rwcp --noise=noisex/ --out=runs/table4

Each table comes with the paper's Figs. 2 and 3, and Table 4 with its Fig. 4. After an interruption, add --resume.
"""

import dataclasses
import sys
from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from experiments import common, published
from experiments.comparison import define_trials, report_rows, seeds
from tfjax.cli.program import run_program
from tfjax.data.corpus import Corpus
from tfjax.evaluation.scores import SNRS, Evaluation, Outcomes
from tfjax.features.fusion import Fusion
from tfjax.features.transforms import FEATURES
from tfjax.recipes.fusion.recipe import FusionRecipe
from tfjax.reports import plotting
from tfjax.reports.accuracies import with_provenance


def _table_2() -> dict[str, FusionRecipe]:
    rows = {}
    for feature in ("sif", "cif"):
        for model in ("dnn", "cnn"):
            for denoise in (False, True):
                name = f"{feature.upper()}-{model.upper()}{'-denoise' if denoise else ''}"
                rows[name] = FusionRecipe(Fusion((feature,), denoise=denoise), model)
                if model == "dnn":
                    rows[f"{name} without RBMs"] = dataclasses.replace(rows[name], rbm_epochs=0)
        rows[f"{feature.upper()}-CNN-small"] = FusionRecipe(Fusion((feature,)))
    return rows


TABLES = {
    2: _table_2(),
    3: {
        name: FusionRecipe(Fusion((name[:3].lower(),), holdoff=int(name.partition("=")[2])))
        for name in published.FUSION[3]
    },
    4: {
        # The first feature places the windows, so the one that does so best on validation clips comes first.
        name: FusionRecipe(Fusion(tuple(feature for feature in FEATURES if feature.upper() in name)))
        for name in published.FUSION[4]
    },
}
HEADLINES = {2: "SIF-CNN-denoise", 3: "SIF h=3", 4: "CIF:SIF"}
COMPARED = {2: ("SIF-CNN-denoise", "CIF-CNN-denoise"), 3: ("SIF h=3", "CIF h=3"), 4: ("CIF:SIF", "SIF", "CIF")}


def define(values: FlagValues) -> None:
    flags.DEFINE_enum("table", "4", list(map(str, TABLES)), "The paper's table: 2, 3 or 4.", flag_values=values)
    flags.DEFINE_integer("epochs", None, "Epochs for every row, in place of its own default.", 1, flag_values=values)
    define_trials(values)
    common.define_flags(values)


def main(values: FlagValues) -> None:
    table = int(values.table)
    recipes = {name: dataclasses.replace(recipe, epochs=values.epochs) for name, recipe in TABLES[table].items()}
    settings = {name: recipe.settings() for name, recipe in recipes.items()}
    experiment = common.Experiment.start(values, f"table{table}", Fusion.sample_rate)
    experiment.run.begin({"table": table, "settings": settings} | experiment.protocol())
    assert experiment.run.folder is not None
    _draw_sounds(experiment.run.folder, experiment.corpus)

    results: dict[str, list[Evaluation]] = {name: [] for name in recipes}
    for seed in seeds(values):
        for name, recipe in recipes.items():
            results[name].append(experiment.row(name, recipe, seed, SNRS if table == 4 else SNRS[:4]))

    _draw_errors(experiment.run.folder, table, results)
    report_rows(experiment, results, published.FUSION[table], HEADLINES[table], settings)
    experiment.run.finish()


def _draw_sounds(folder: Path, corpus: Corpus) -> None:
    # On RWCP, the first two classes are the paper's own examples, aircap and bank.
    sounds = {label: corpus.audio[list(corpus.targets).index(target)] for target, label in enumerate(corpus.labels[:2])}
    title = "synthetic sounds" if corpus.synthetic else ""
    plotting.save_figures(plotting.windows(sounds, Fusion(tuple(FEATURES)), title), folder / "figure2")
    label, samples = sounds.popitem()
    plotting.save_figures(
        plotting.regions(samples, Fusion(("sif",)), with_provenance(label, title)), folder / "figure3"
    )


def _draw_errors(folder: Path, table: int, results: dict[str, list[Evaluation]]) -> None:
    provenance = results[HEADLINES[table]][0].provenance
    noisy = {name: [trial.conditions["0"] for trial in results[name]] for name in COMPARED[table]}
    plotting.save_figures(plotting.class_errors(noisy, with_provenance("0 dB SNR", provenance)), folder / "errors")
    if table == 4:
        panels = {f"{name} at 0 dB": Outcomes.join(noisy[name]) for name in ("CIF", "SIF")}
        plotting.save_figures(plotting.confusion_matrices(panels, provenance), folder / "figure4")


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
