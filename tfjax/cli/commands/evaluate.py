"""Tests a model on labelled clips, clean and in noise from 20 down to -10 dB.

    tfjax evaluate MODEL DATA
    tfjax evaluate model held-out/ --noise=my-street/ --out=report

Where DATA has a split column, only the test rows are used. The report holds each class's precision and recall,
the confusion matrices and the list of wrong clips.
"""

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import REPORT_FILES, matching, output_folder, protect
from tfjax.data.sources import read_noises
from tfjax.evaluation.evaluator import evaluate
from tfjax.inference.classifier import load
from tfjax.reports.evaluations import Stopwatch, print_evaluation, report_context, write_report


def define(values: FlagValues) -> None:
    shared.define_output(values, "The report's folder. Default: a new one under runs/.")
    shared.define_test_noise(values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)
    shared.define_devices(values)


def main(values: FlagValues, MODEL: str, DATA: str) -> None:
    out = output_folder(values) if values.out else shared.new_folder("evaluate")
    classifier, stopwatch = load(MODEL, shared.start_devices(values)), Stopwatch()
    data, noises = shared.read_data(values, DATA), read_noises(values.noise)
    protect(matching(out, REPORT_FILES), [DATA, data, noises], MODEL)
    corpus = data.part("test")
    with stopwatch.stage("test", f"Testing on {len(corpus)} clips"):
        evaluation = evaluate(classifier, corpus, noises, seed=values.seed, every_noise=values.every_noise)
    flags = values.flag_values_dict() | {"model": MODEL, "data": DATA}
    context = report_context(classifier.recipe.settings(), flags, {"test": corpus}, stopwatch, classifier.devices)
    write_report(out, classifier.recipe.name, evaluation, context)
    print_evaluation(evaluation)
