"""No --out loses earlier work."""

import itertools
import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.helpers import STORED, contents, write_audio

BELL = STORED / "bell.flac"
TO_FILE = {
    "predict": ("predict", "model"),
    "detect": ("detect", "model"),
    "plot": ("plot", "--features=sif", "--model=model"),
}


@pytest.fixture(autouse=True)
def model(tfjax):  # noqa: ARG001 (that fixture enters the empty folder)
    return Path(shutil.copytree(STORED / "robust", "model"))


@pytest.fixture
def data():
    for label in ("bell", "buzz"):
        Path("data", label).mkdir(parents=True)
        shutil.copy(STORED / f"{label}.flac", Path("data", label))
    return Path("data")


@pytest.mark.parametrize("source", ["broken", "missing.wav"])
@pytest.mark.parametrize("command", [*TO_FILE, "features", "evaluate", "scenes"])
def test_results_stay_when_every_input_fails(tfjax, command, source):
    for name in ("broken/bell/a.wav", "out/a.png", "out/a.npz", "out/results.json", "out/reference.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("earlier")
    before = contents(Path())
    if command in TO_FILE:
        source = source.replace("broken", "broken/bell/a.wav")
        tfjax(*TO_FILE[command], source, "--out=out/a.png", "--overwrite", status=1)
    else:
        tfjax(command, *(["model"] if command != "features" else []), source, "--out=out", "--overwrite", status=1)
    assert contents(Path()) == before


def test_one_good_input_replaces_them_even_if_it_has_no_events(tfjax):
    Path("out.csv").write_text("earlier")
    write_audio(Path("quiet.wav"), [0.0] * 9000)
    tfjax("detect", "model", "quiet.wav", "missing.wav", "--out=out.csv", "--overwrite", status=1)
    assert Path("out.csv").read_text() == "path,start,end,label,probability\n"


@pytest.mark.parametrize("command", TO_FILE)
def test_no_file_of_a_model_can_be_the_output(tfjax, model, command):
    other = Path(shutil.copytree(model, "other"))
    (model / "model.json").rename("index.png")
    (model / "model.json").symlink_to("../index.png")
    Path("link.png").symlink_to(next(other.glob("weights-*/_METADATA")))
    Path("alias").symlink_to(other)
    before, weights = contents(Path()), next(model.glob("weights-*"))
    for out in ("model/model.json", "index.png", "link.png", "alias/model.json", weights / "_METADATA"):
        assert "choose another --out" in tfjax(*TO_FILE[command], BELL, f"--out={out}", "--overwrite", status=1).err
    assert contents(Path()) == before


def test_results_may_lie_beside_a_model(tfjax):
    for _ in range(2):
        tfjax("predict", "model", BELL, "--out=model/labels.csv", "--overwrite")
    assert ",bell," in Path("model/labels.csv").read_text()


@pytest.mark.parametrize("command", [("train",), ("crossvalidate",), ("features",), ("evaluate", "model")])
def test_no_folder_of_weights_can_be_the_output(tfjax, model, data, command):
    out = next(model.glob("weights-*")) / "d"
    assert "part of the model" in tfjax(*command, data, f"--out={out}", "--overwrite", status=1).err


def test_crossvalidate_does_not_describe_its_run_in_a_model_folder(tfjax, data):
    assert "holds a model" in tfjax("crossvalidate", data, "--out=model", "--overwrite", status=1).err


@pytest.mark.parametrize("command", ["evaluate", "scenes", "features"])
def test_no_file_in_an_output_folder_can_be_an_input(tfjax, data, command):
    Path("clips.csv").write_text("path,label\ndata/bell/bell.flac,bell\n")
    shutil.copy(BELL, "noise.flac")
    arguments = [command, "model", "clips.csv", "--noise=noise.flac", "--out=out", "--overwrite"]
    inputs = [data / "bell/bell.flac", Path("model/model.json"), Path("clips.csv"), Path("noise.flac")]
    if command == "features":
        arguments, inputs = [command, inputs[0], "--features=sif", *arguments[-2:]], inputs[:2]
    tfjax(*arguments)
    written = list(Path("out").iterdir())
    assert written
    for file in written:
        for source in inputs:
            file.unlink()
            file.symlink_to(source.absolute())
            assert "choose another --out" in tfjax(*arguments, status=1).err
        file.unlink()


@pytest.mark.parametrize(("command", "name"), [("train", "loss.csv"), ("crossvalidate", "classes.csv")])
def test_a_run_does_not_replace_its_manifest(tfjax, data, command, name):
    (data / name).write_text("path,label,fold\nbell/bell.flac,bell,1\nbuzz/buzz.flac,buzz,2\n")
    assert "one of the inputs" in tfjax(command, data / name, f"--out={data}", "--overwrite", status=1).err


@pytest.mark.parametrize("command", ["predict", "plot"])
def test_a_link_stays_and_its_target_keeps_its_mode(tfjax, command):
    Path("kept").mkdir()
    (target := Path("kept/target")).write_text("earlier")
    target.chmod(0o640)
    Path("link.svg").symlink_to(target)
    tfjax(*TO_FILE[command], BELL, "--out=link.svg", "--overwrite")
    assert Path("link.svg").is_symlink() and "bell" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640 and os.listdir("kept") == ["target"]


@pytest.mark.parametrize(("command", "start"), [("predict", b"path,label"), ("plot", b"\x89PNG")])
def test_a_named_pipe_gets_the_output(tfjax, command, start):
    os.mkfifo("pipe.png")
    with open("received", "wb") as received, subprocess.Popen(["cat", "pipe.png"], stdout=received) as reader:
        try:
            tfjax(*TO_FILE[command], BELL, "--out=pipe.png", "--overwrite")
            assert Path("pipe.png").is_fifo()
            reader.wait(30)
        finally:
            reader.kill()
    assert Path("received").read_bytes().startswith(start)


def test_an_open_descriptor_is_added_to(tfjax):
    """As with `--out=/dev/stdout >> log`, where /dev/stdout is a link to a descriptor."""
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        Path("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        tfjax("predict", "model", BELL, "--out=stdout")
    assert Path("log").read_text().startswith("earlier\npath,label")


@pytest.mark.parametrize(
    "command",
    [
        *TO_FILE.values(),
        ("features",),
        ("evaluate", "model"),
        ("scenes", "model"),
        ("train",),
        ("crossvalidate", "--recipe=centrist"),
    ],
)
def test_a_second_run_is_refused_while_the_first_is_at_work(tfjax, data, monkeypatch, command):
    """The first is held as it opens its audio. A thread stands in for the second process."""
    Path("clips.csv").write_text("path,label,fold\ndata/bell/bell.flac,bell,1\ndata/buzz/buzz.flac,buzz,2\n")
    source = "clips.csv" if command[0] == "crossvalidate" else BELL if command[0] == "plot" else data
    arguments, before, second = (*command, source, "--out=new/out.png", "--overwrite"), contents(Path()), []

    def hold(*_, **__):
        if next(calls) == 0:
            with ThreadPoolExecutor(1) as pool:
                second.append(pool.submit(tfjax, *arguments, status=1).result().err)
        raise KeyboardInterrupt

    calls = itertools.count()
    monkeypatch.setattr("soundfile.SoundFile.__init__", hold)
    monkeypatch.setattr("av.open", hold)
    tfjax(*arguments, status=130)
    assert "in use by another run" in second[0]
    assert contents(Path()).keys() - {Path("new/out.png")} == before.keys()
