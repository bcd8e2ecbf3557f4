import csv
import dataclasses
import functools
import json
import os
import types
from pathlib import Path

import pytest

import tfjax as library
from tests.helpers import STORED, easy_corpus, write_audio, write_corpus
from tfjax.jobs import Job

MODEL = STORED / "robust"


@functools.cache
def scenes():
    noises = library.read_noises()
    noise = noises.having(n for n in noises.recordings if n.label == "engine")
    return [next(iter(library.make_scenes(easy_corpus(n, n + 1), noise, 20))) for n in (0, 1)]


def write_recordings():
    """Each has three events. The first is not marked, and a fourth is marked where there is none."""
    for number, scene in enumerate(scenes(), 1):
        path = write_audio(Path(f"data/fold{number}/a.wav"), scene.audio, subtype="FLOAT")
        marks = [*scene.events[1:], (0.1, 0.2, "=$a_^$")]
        path.with_suffix(".txt").write_text("".join("{}\t{}\t{}\n".format(*mark) for mark in marks))


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_a_report_on_recordings(tfjax):
    write_recordings()
    outcome = tfjax("evaluate", MODEL, "data", "--out=report")
    report = results("report")
    assert [report[name] for name in ("events", "missed", "false", "event_f1")] == [6, 2, 2, 2 / 3]
    assert report["false_per_minute"] == pytest.approx(2 / sum(len(s.audio) / 16000 / 60 for s in scenes()))
    assert 0.4 < report["segment_f1"] < 1 and report["classes"]["=$a_^$"]["missed"] == 2
    assert outcome.rows[-1]["event_f1"] == "0.667" and outcome.rows[:-1] == rows("report/classes.csv")
    assert "their events count as wrong: =$a_^$" in outcome.err and Path("report/precision-recall.png").exists()
    assert [row["label"] for row in rows("report/false.csv")] == [scene.events[0].label for scene in scenes()]
    assert library.read_corpus("report/missed.csv").labels == ("=$a_^$",)


def test_the_collar_the_threshold_and_recordings_seen_in_training(caplog):
    scene, model = scenes()[0], library.load(MODEL)
    corpus = library.Corpus.from_arrays([scene.audio], [[e._replace(start=e.start - 0.5) for e in scene.events]], 16000)
    model = dataclasses.replace(model, trained_on=frozenset([corpus.recordings[0].identified().digest]))
    options = ({}, {"collar": 0.7}, {"collar": 0.7, "threshold": 1})
    evaluations = [library.evaluate(model, corpus, **given) for given in options]
    assert [e.event_f1 for e in evaluations] == [0, 1, 0] and evaluations[0].seen_in_training == 1
    assert "trained on 1 of these 1 recordings" in caplog.text
    for data, given in ((corpus, {"every_noise": True}), (easy_corpus(0, 1), {"collar": 1})):
        with pytest.raises(library.InputError, match="apply to"):
            library.evaluate(model, data, **given)


def test_flags_for_the_other_kind_of_data_are_errors(tfjax):
    write_recordings()
    write_corpus(Path("clips"), easy_corpus(0, 1))
    for data, flag in (("data", "--noise=clips"), ("data", "--seed=1"), ("clips", "--collar=0.2")):
        assert f"{flag.split('=')[0]} does not apply" in tfjax("evaluate", MODEL, data, flag, status=1).err
    assert "does not apply" in tfjax("crossvalidate", "data", "--recipe=centrist", "--collar=1", status=1).err


def test_a_label_file_is_not_overwritten(tfjax):
    write_recordings()
    Path("report").mkdir()
    os.link("data/fold1/a.txt", "report/missed.csv")
    assert "one of the inputs" in tfjax("evaluate", MODEL, "data", "--out=report", "--overwrite", status=1).err


def test_crossvalidate_keeps_recordings_whole_and_resumes(tfjax, monkeypatch):
    trained = []

    def prepare(_recipe, corpus, *_):
        trained.append([(r.name, r.samples) for r in corpus.part("train").recordings])
        if len(trained) == 2:
            raise KeyboardInterrupt
        return types.SimpleNamespace(fit=lambda _: library.load(MODEL))

    monkeypatch.setattr(Job, "prepare", prepare)
    write_recordings()
    tfjax("crossvalidate", "data", "--out=folds", status=130)
    assert "collar was 0.2" in tfjax("crossvalidate", "data", "--out=folds", "--resume", "--collar=1", status=1).err
    table = tfjax("crossvalidate", "data", "--out=folds", "--resume").rows
    assert trained == [[(f"data/fold{number}/a.wav", None)] for number in (2, 1, 1)]
    assert [(row["fold"], row["missed"]) for row in table] == [("fold 1", "1"), ("fold 2", "1"), ("(all)", "2")]
    assert results("folds")["event_f1"] == 2 / 3 and len(rows("folds/false.csv")) == 2
    assert rows("folds/table.csv") == table
