"""The files of `detect --summary`."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from absl.flags import FlagValues

from tfjax.cli.outputs import figure_files, protect, table_files
from tfjax.cli.program import until_exit
from tfjax.errors import InputError
from tfjax.files import real_path
from tfjax.inference.classifier import Classifier
from tfjax.inference.searching import Search
from tfjax.progress import log
from tfjax.reports.summary import Summary
from tfjax.reports.table_files import write_table
from tfjax.runtime.locks import lock_folder
from tfjax.text import printable

TABLES = {"by-class": Summary.by_class, "by-file": Summary.by_file, "by-hour": Summary.by_hour}
PLOT = "summary"


def claim_summary(values: FlagValues, inputs: Sequence[Path], model: str) -> None:
    """Holds the folder until the program ends, once it is known that writing there loses nothing."""
    folder = Path(values.summary)
    targets = [folder / name for name in (*table_files(*TABLES), *figure_files(PLOT))]
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{printable(folder)} already exists, and --summary must name a folder")
    if values.out and real_path(Path(values.out)) in map(real_path, itertools.chain([folder], targets)):
        raise InputError("--summary writes there too; choose another --out")
    protect(targets, inputs, model)
    until_exit(lock_folder(folder))
    if not (values.overwrite or values.resume) and (used := next(filter(Path.exists, targets), None)):
        raise InputError(f"{printable(used)} already exists; choose another --summary, or add --overwrite")


def write_summary(folder: Path, searches: Sequence[Search], classifier: Classifier) -> None:
    from tfjax.reports.plotting.figures import save_figures
    from tfjax.reports.plotting.summary import summary_figure

    assert classifier.recipe.decoding
    summary = Summary.of(searches, [x for x in classifier.labels if x not in classifier.recipe.decoding.background])
    for name, table in TABLES.items():
        write_table(folder / name, table(summary))
    save_figures(summary_figure(summary), folder / PLOT)
    log.info("The summary of %d events is in %s", summary.total.counts.total(), printable(folder))
