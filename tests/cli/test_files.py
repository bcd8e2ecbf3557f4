"""Files as people really have them, through every command that reads files."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import soxr

from tests.helpers import STORED, write_audio
from tfjax.audio.reading import read_audio

MODEL = STORED / "robust"
CLUTTER = (".DS_Store", "._clip.wav", "Thumbs.db", "README.txt", "__MACOSX/clip.wav")


def write_forms(folder, label):
    """One sound in many forms, among clutter."""
    x = 0.5 * read_audio(STORED / f"{label}.flac")[0]
    forms = {
        "16.wav": (x, {}),
        "24.WAV": (x, dict(subtype="PCM_24")),
        "float.wav": (x, dict(subtype="FLOAT")),
        **{f"same.{suffix}": (x, {}) for suffix in ("flac", "ogg", "mp3", "aiff")},
        "stereo é, 音.wav": (np.stack([x, x], 1), {}),
        "dead channel.wav": (np.stack([0 * x, x], 1), {}),
        "deep/er/44k.wav": (soxr.resample(x, 16000, 44100), dict(sample_rate=44100)),
        "quiet.wav": (x * 10**-1.5, {}),
        "offset.wav": (x + 0.3, {}),
        "silence around.wav": (np.pad(x, 40000), {}),
        "lost power.wav": (x, {}),
    }
    paths = [write_audio(folder / name, samples, **options) for name, (samples, options) in forms.items()]
    content = paths[-1].read_bytes()
    paths[-1].write_bytes(content[:40] + struct.pack("<I", 100) + content[44:])
    for name in CLUTTER:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("clutter")
    return sorted(map(str, paths))


def write_bad(folder):
    write_audio(folder / "nan.wav", [0.1, np.nan], subtype="FLOAT")
    for name, content in {"empty.wav": "", "text.flac": "not audio", "phone.m4a": "....ftypM4A "}.items():
        (folder / name).write_text(content)
    return ("nan.wav", "empty.wav", "text.flac", "phone.m4a")


@pytest.mark.parametrize("arguments", [("predict", MODEL), ("predict", STORED / "fusion"), ("detect", MODEL)])
def test_every_form_gets_the_same_label_and_a_bad_file_stops_no_other(tfjax, arguments):
    paths, bad = write_forms(Path("in"), "shaker"), write_bad(Path("in"))
    result = tfjax(*arguments, "in", "missing.wav", status=1)
    assert sorted((row["path"], row["label"]) for row in result.rows) == [(path, "shaker") for path in paths]
    assert all(name in result.err for name in (*bad, "missing.wav")) and len(result.err.splitlines()) == 5


def test_features_takes_every_form(tfjax):
    paths, bad = write_forms(Path("in"), "bell"), write_bad(Path("in"))
    result = tfjax("features", "in", "--features=sif", "--out=out", status=1)
    files = sorted(Path("out").rglob("*.npz"))
    assert len(files) == len(paths) and all(name in result.err for name in bad)
    assert {"same.ogg.npz", "quiet.npz", "44k.npz"} <= {file.name for file in files}
    assert len({int(np.load(file)["sif"][10:-10, 1:].sum(0).argmax()) for file in files}) == 1


@pytest.mark.parametrize("name", ["lost power.wav", "stereo é, 音.wav", "empty.wav", "phone.m4a", "nan.wav"])
def test_plot_takes_a_good_file_and_names_a_bad_one(tfjax, name):
    write_forms(Path("in"), "bell")
    bad = name in write_bad(Path("in"))
    result = tfjax("plot", Path("in", name), "--features=sif", "--out=a.png", status=int(bad))
    assert Path("a.png").exists() != bad and (name in result.err) == bad


@pytest.mark.parametrize("command", [("train",), ("crossvalidate",), ("evaluate", MODEL), ("scenes", MODEL)])
def test_a_corpus_with_bad_files_or_a_leak_is_refused_before_any_work(tfjax, command):
    paths = [*write_forms(Path("data/bell"), "bell"), *write_forms(Path("data/buzz"), "buzz")]
    bad = write_bad(Path("data/bell"))
    rows = [f"{path};{path[5:9]};{n % 2}" for n, path in enumerate([*paths, *(f"data/bell/{name}" for name in bad)])]
    Path("clips.csv").write_text("\ufeffPath;Label;Fold\r\n\r\n" + "\r\n".join(rows).replace("/", "\\"))
    message = tfjax(*command, "clips.csv", "--out=out", status=1).err
    assert "4 files cannot be used" in message and all(name in message for name in bad)
    Path("leak.csv").write_text(f"path,label,split\n{paths[0]},a,train\n{paths[0]},a,test\n")
    assert "the score would be false" in tfjax(*command, "leak.csv", "--out=out", status=1).err
    assert not Path("out").exists()


def test_every_form_is_evaluated_alike(tfjax):
    count = len(write_forms(Path("data/bell"), "bell"))
    clean = tfjax("evaluate", MODEL, "data").rows[0]
    assert (clean["clips"], clean["accuracy"]) == (str(count), "100.0")
    assert float(tfjax("scenes", MODEL, "data").rows[3]["recall"]) > 0.8


@pytest.mark.parametrize(
    "command",
    [
        ("train", "data", "--out=used"),
        ("crossvalidate", "data", "--out=used"),
        ("evaluate", MODEL, "data", "--out=used"),
        ("scenes", MODEL, "data", "--out=used"),
        ("features", "a.flac", "--out=used"),
        ("predict", MODEL, "a.flac", "--out=used/model.json"),
        ("detect", MODEL, "a.flac", "--out=used/model.json"),
        ("plot", "a.flac", "--out=used/model.json"),
        ("predict", MODEL, "a.flac", "--out=a.flac", "--overwrite"),
    ],
)
def test_an_output_in_use_is_refused_first(tfjax, command):
    shutil.copytree(MODEL, "used")
    shutil.copy(STORED / "bell.flac", "a.flac")
    assert "choose another --out" in tfjax(*command, status=1).err
    assert Path("used/model.json").read_bytes() == (MODEL / "model.json").read_bytes()
    assert Path("a.flac").read_bytes() == (STORED / "bell.flac").read_bytes()


@pytest.mark.parametrize("command", ["predict", "detect", "evaluate", "scenes"])
def test_a_half_copied_model_is_named(tfjax, command):
    shutil.copytree(MODEL, "model", ignore=shutil.ignore_patterns("weights-*"))
    assert "half copied" in tfjax(command, "model", STORED, status=1).err


def test_predict_points_to_detect_for_a_long_recording(tfjax):
    write_audio(Path("long.wav"), np.zeros(601_000), 1000)
    assert "`tfjax detect`" in tfjax("predict", MODEL, "long.wav", status=1).err
