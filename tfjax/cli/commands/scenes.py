"""Lays held-out clips over noise, and scores `tfjax detect` on the scenes at each threshold.

    tfjax scenes MODEL DATA
    tfjax scenes model held-out/ --noise=my-street/ --snr=0 --out=scenes

An event is found when its label is right and its start lies within 200 ms. False events a minute are counted on
the same noise without the clips. --out keeps the scenes as WAV files, with their events in reference.csv.
"""

from pathlib import Path

import numpy as np
import soundfile
from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import matching, output_folder, protect, writing
from tfjax.data.events import Event
from tfjax.data.sources import read_noises
from tfjax.errors import InputError
from tfjax.evaluation.evaluator import check_clips
from tfjax.evaluation.event_scores import EventScores, score_events
from tfjax.evaluation.scenes import make_scenes
from tfjax.files import atomically
from tfjax.inference.classifier import load
from tfjax.inference.detection import events_in, require_detector
from tfjax.inference.stream import frame_scores
from tfjax.progress import log, progress
from tfjax.reports.events import write_events
from tfjax.reports.tables import print_table
from tfjax.runtime.devices import Devices

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def define(values: FlagValues) -> None:
    shared.define_output(values, "A folder to keep the scenes in.")
    shared.define_noise(values)
    flags.DEFINE_float("snr", 10.0, "Each clip's level above the noise under it, in dB.", flag_values=values)
    shared.define_channel(values)
    shared.define_labels(values)
    shared.define_seed(values)


def main(values: FlagValues, MODEL: str, DATA: str) -> None:
    if not -100 <= values.snr <= 100:
        raise InputError(f"--snr={values.snr} must be from -100 to 100")
    out = output_folder(values) if values.out else None
    classifier, noises = load(MODEL, Devices(1)), read_noises(values.noise)
    require_detector(classifier)
    rate, data = classifier.sample_rate, shared.read_data(values, DATA)
    if out:
        protect(matching(out, ("scene-[0-9]*.wav", "reference.csv")), [DATA, data, noises], MODEL)
    corpus = data.part("test").load(rate)
    check_clips(classifier, corpus)
    if noises.synthetic:
        log.info("The noise is synthetic; --noise names recordings of your own")

    thresholds = [*THRESHOLDS, None]  # The last is each label's own.
    counts, false, minutes = np.zeros((len(thresholds), 3), int), np.zeros(len(thresholds)), 0.0
    reference: list[tuple[Path, Event]] = []
    with progress("Listening", len(corpus)) as advance:
        for number, scene in enumerate(make_scenes(corpus, noises, values.snr, sample_rate=rate, seed=values.seed), 1):
            sounds, alarms = (
                list(frame_scores(classifier, [audio], rate)) for audio in (scene.audio, scene.background)
            )
            counts += [score_events(scene.events, list(events_in(classifier, sounds, t))) for t in thresholds]
            false += [len(list(events_in(classifier, alarms, t))) for t in thresholds]
            minutes += len(scene.audio) / rate / 60
            if out:
                with atomically(path := out / f"scene-{number:03}.wav") as partial:
                    soundfile.write(partial, scene.audio, rate, "FLOAT")
                reference += [(Path(path.name), event) for event in scene.events]
            advance(len(scene.events))
    if out:
        with writing(out / "reference.csv") as file:
            write_events(file, reference, "csv", rate / 2)

    rows = []
    for threshold, row, alarms_found in zip(thresholds, counts.tolist(), false.tolist(), strict=True):
        scores = EventScores(*row)
        rows.append(
            [
                threshold,
                *(round(x, 3) for x in (scores.precision, scores.recall, scores.f1, alarms_found / minutes)),
            ]
        )
    title = f"{len(corpus)} events in {minutes:.0f} minutes at {values.snr:g} dB"
    print_table(["threshold", "precision", "recall", "f1", "false_per_minute"], rows[:-1], title)
    log.info("At the model's own thresholds: precision %s, recall %s, F1 %s, and %s false a minute", *rows[-1][1:])
