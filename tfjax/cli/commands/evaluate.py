"""Tests a model on annotated recordings, or on labelled clips, clean and in noise from 20 down to -10 dB.

    tfjax evaluate MODEL DATA
    tfjax evaluate model held-out/ --noise=my-street/ --out=report
    tfjax evaluate model events.csv --collar=0.05 --out=report

Where DATA has a split, only its test part is used. For clips, the report holds each class's precision and recall,
the confusion matrices and the list of wrong clips. For recordings, it holds the event and segment F1 of each class,
a plot of precision against recall, and the lists of the missed and the false events.
"""

from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import REPORT_FILES, matching, output_folder, protect
from tfjax.cli.scoring import define_scoring, scoring_options
from tfjax.data.sources import read_noises
from tfjax.evaluation.evaluator import evaluate, scores_events
from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.inference.classifier import load
from tfjax.reports.detections import print_event_scores, write_event_report
from tfjax.reports.evaluations import Stopwatch, print_evaluation, report_context, write_report


def define(values: FlagValues) -> None:
    shared.define_output(values, "The report's folder. Default: a new one under runs/.")
    define_scoring(values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)
    shared.define_devices(values)


def main(values: FlagValues, MODEL: str, DATA: str) -> None:
    out = output_folder(values) if values.out else shared.new_folder("evaluate")
    classifier, stopwatch = load(MODEL, shared.start_devices(values)), Stopwatch()
    data = shared.read_data(values, DATA)
    corpus = data.part("test")
    of_events = scores_events(classifier.recipe, corpus)
    options = scoring_options(values, of_events, "seed")
    noises = None if of_events else read_noises(values.noise)
    protect(matching(out, REPORT_FILES), [DATA, data, noises], MODEL)
    with stopwatch.stage("test", f"Testing on {len(corpus)} {'clips' if corpus.of_clips else 'recordings'}"):
        evaluation = evaluate(classifier, corpus, noises, **options)
    flags = values.flag_values_dict() | {"model": MODEL, "data": DATA}
    context = report_context(classifier.recipe.settings(), flags, {"test": corpus}, stopwatch, classifier.devices)
    if isinstance(evaluation, EventEvaluation):
        write_event_report(out, classifier.recipe.name, evaluation, context)
        print_event_scores("label", evaluation.by_class(), evaluation)
    else:
        write_report(out, classifier.recipe.name, evaluation, context)
        print_evaluation(evaluation)
