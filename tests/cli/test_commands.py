import csv
import dataclasses
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import tfjax as library
from tests.helpers import STORED, easy_corpus, noise, relative_error, write_audio
from tfjax.cli.main import COMMANDS

MODEL = STORED / "robust"
ODD = ("=1+1", "[red]$\\x$\ty", "01", "1", "NA", "犬, é", "-x", "@y", "+z", "\x1b[2J", "a'b", 'c"d')


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_manifest(corpus, names, extra=lambda _: {}):
    rows = [
        {"path": write_audio(Path(f"clips/{n}.wav"), clip.samples), "label": names[clip.label], **extra(n)}
        for n, clip in enumerate(corpus.clips)
    ]
    with open("clips.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example(tfjax, command):
    assert f"    tfjax {command} " in tfjax(command, "--help").out and command in tfjax("--help").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit",), "no command"),
        (("predict", MODEL), "AUDIO"),
        (("train", STORED), "--out is required"),
        (("train", STORED, "--out=m", "--recipe=centrist", "--epochs=3"), "--epochs does not apply"),
        (("train", STORED, "--out=m"), "one subfolder for each class"),
        (("train", STORED, "--out=m", "--processes=2"), "need --multihost"),
        (("detect", STORED / "fusion", STORED), "needs --recipe=robust"),
        (("detect", MODEL, STORED, "--format=audacity"), "describes one recording"),
        (("plot", STORED / "bell.flac", "--out=a.txt"), "must end in one of .png"),
    ],
)
def test_a_mistake_is_one_line(tfjax, arguments, message):
    [line] = tfjax(*arguments, status=1).err.splitlines()
    assert message in line


def test_from_a_manifest_of_unequal_classes_to_a_report(tfjax):
    clips = easy_corpus(0, 12).clips
    corpus = easy_corpus().having(clips[:12] + clips[12:15] + clips[24:26])
    write_manifest(
        corpus,
        {"bell": "01", "buzz": "=犬, é", "shaker": "NA"},
        lambda n: {"split": "test" if n in (0, 12, 15) else "train"},
    )
    write_audio(Path("street/a.wav"), 0.1 * noise(9000))
    training = "train", "clips.csv", "--out=model", "--epochs=40", "--train_noise=street"
    assert "14 clips of 3 classes" in tfjax(*training).err
    assert [row["label"] for row in tfjax("predict", "model", *(f"clips/{n}.wav" for n in (0, 12, 15))).rows] == [
        "01",
        "'=犬, é",
        "NA",
    ]

    result = tfjax("evaluate", "model", "clips.csv", "--out=report")
    assert "trained on" not in result.err and result.rows[0]["accuracy"] == "100.0" and result.rows[0]["clips"] == "3"
    assert json.loads(Path("report/results.json").read_text())["classes"]["clean"]["=犬, é"]["recall"] == 100

    shutil.copy("clips/1.wav", "copy.wav")
    Path("other.csv").write_text("path,label\ncopy.wav,01\nclips/0.wav,cat\n")
    result = tfjax("evaluate", "model", "other.csv", "--out=report", "--overwrite")
    assert "was trained on 1 of these 2 clips" in result.err and "count as wrong: cat" in result.err
    wrong = read_csv("report/wrong.csv")[0]
    assert (wrong["snr"], wrong["path"], wrong["label"], wrong["predicted"]) == (
        "clean",
        "clips/0.wav",
        "cat",
        "01",
    )

    tfjax(*training, "--resume")
    assert "seed was 0 and is now 1" in tfjax(*training, "--resume", "--seed=1", status=1).err
    write_audio(Path("clips/1.wav"), 0.1 * noise(9000))
    assert "data.digest was" in tfjax(*training, "--resume", status=1).err


def test_crossvalidate(tfjax):
    write_manifest(easy_corpus(0, 4), dict(bell="a", buzz="b", shaker="c"), lambda n: {"fold": n % 2})
    rows = tfjax("crossvalidate", "clips.csv", "--recipe=centrist", "--out=folds").rows
    assert [row["system"].removesuffix(" (synthetic noise)") for row in rows] == [
        "fold 0",
        "fold 1",
        "mean of folds",
    ]
    results = json.loads(Path("folds/results.json").read_text())
    assert results["seen_in_training"] == 0 and results["accuracy"]["clean"] > 90 and results["devices"] >= 1


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("label", [ODD[0], ODD[1], ODD[9]])
def test_labels_stay_text(tfjax, monkeypatch, label):
    stored = library.load(MODEL)
    others = [other for other in ODD if other != label]
    dataclasses.replace(stored, labels=(label, *others)).save("model")  # The first class is the bell.
    shutil.copy(STORED / "bell.flac", "@$a_^$.flac")
    spelt = label.replace("\t", "\\t").replace("\x1b", "\\x1b")
    for command in ("predict", "detect"):
        [row] = tfjax(command, "model", "@$a_^$.flac").rows
        assert (row["path"], row["label"]) == ("'@$a_^$.flac", "'=1+1" if label == "=1+1" else label)
    assert tfjax("detect", "model", "@$a_^$.flac", "--format=audacity").out.rstrip("\n").split("\t")[2:] == [spelt]
    tfjax("plot", "@$a_^$.flac", "--features=sif", "--model=model", "--out=a.svg")
    assert f"<!-- {spelt} -->" in Path("a.svg").read_text()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert all(spelt in tfjax(command, "model", "@$a_^$.flac").out for command in ("predict", "detect"))


def test_scenes_and_the_event_formats(tfjax, sounds):
    tfjax("scenes", MODEL, sounds, "--snr=20", "--out=scenes")
    truth = [row for row in read_csv("scenes/reference.csv") if row["path"] == "scene-001.wav"]
    tfjax("detect", MODEL, "scenes/scene-001.wav", "--out=events.csv")
    found = read_csv("events.csv")
    assert [row["label"] for row in found] == [row["label"] for row in truth] and len(truth) == 6
    np.testing.assert_allclose(*([float(row["start"]) for row in rows] for rows in (found, truth)), atol=0.2)

    def cells(form):
        return [
            line.split("\t")
            for line in tfjax("detect", MODEL, "scenes/scene-001.wav", f"--format={form}").out.splitlines()
        ]

    expected = [[f"{float(row['start']):.3f}", f"{float(row['end']):.3f}", row["label"]] for row in found]
    assert cells("audacity") == expected and cells("dcase") == [["scenes/scene-001.wav", *row] for row in expected]
    header, *rows = cells("raven")
    assert header[:7] == [
        "Selection",
        "View",
        "Channel",
        "Begin Time (s)",
        "End Time (s)",
        "Low Freq (Hz)",
        "High Freq (Hz)",
    ]
    assert [[row[0], *row[3:5], row[header.index("Annotation")]] for row in rows] == [
        [str(n), *row] for n, row in enumerate(expected, 1)
    ]


def test_features_are_the_librarys_with_their_axes(tfjax):
    tfjax("features", STORED / "bell.flac", "--features=cif", "--bins=0", "--out=out")
    arrays, samples = np.load("out/bell.npz"), library.read_audio(STORED / "bell.flac")[0]
    assert relative_error(arrays["cif"], np.asarray(library.cochleogram(samples))) < 1e-5
    np.testing.assert_allclose(arrays["cif_times"], 0.005 * np.arange(len(arrays["cif"])))
    np.testing.assert_allclose(arrays["cif_frequencies"], library.cochleogram_frequencies())


def test_features_of_a_model_are_its_embeddings(tfjax):
    bell, model = STORED / "bell.flac", f"--model={STORED / 'baselines'}"
    Path("empty.wav").touch()
    assert "empty.wav" in tfjax("features", bell, "empty.wav", model, "--out=alone", status=1).err
    tfjax("features", bell, model, "--features=sif", "--out=both")
    [alone], both = map(np.load, Path("alone").rglob("*.npz")), np.load("both/bell.npz")
    assert list(alone) == ["embedding"] and {"embedding", "sif"} < set(both)
    expected = library.load(STORED / "baselines").embed(*library.read_audio(bell))
    np.testing.assert_array_equal([alone["embedding"], both["embedding"]], [expected] * 2)
    assert "--bins applies to images" in tfjax("features", bell, model, "--bins=8", "--out=no", status=1).err
    refusal = tfjax("features", STORED, f"--model={STORED / 'fusion'}", "--out=no", status=1).err
    assert refusal.count("has no embedding") == 1 and not list(Path("no").rglob("*.npz"))
