import json

import pytest

from experiments import fusion
from tests.helpers import easy_corpus
from tfjax.cli.program import run_program
from tfjax.inference.classifier import load


def run(*arguments):
    return run_program(fusion.__doc__, fusion.define, fusion.main, [str(argument) for argument in arguments])


def test_a_run_from_files_to_table(sounds, tmp_path, capsys):
    arguments = ["--features=sif,cif", f"--data={sounds}", f"--out={tmp_path}", "--epochs=20"]
    assert run(*arguments) == 0
    table = capsys.readouterr().out
    header, row = table.splitlines()
    assert header == "system,clean,SNR 20,SNR 10,SNR 0,SNR -5,SNR -10,mean4,mean6" and "synthetic noise" in row
    results = json.loads((tmp_path / "results.json").read_text())
    assert list(results["accuracy"]) == ["clean", "20", "10", "0", "-5", "-10"] and results["accuracy"]["clean"] == 100
    assert results["clips"] == {"train": 15, "test": 9, "classes": 3} and results["settings"]["epochs"] == 20
    assert {"accuracy.png", "confusion-0dB.png", "loss.csv"} <= {path.name for path in tmp_path.iterdir()}
    clip = easy_corpus(8, 9).clips[0]
    assert load(tmp_path).predict(clip.samples, 16000).label == clip.label

    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert run(*arguments) == 1 and "already exists" in capsys.readouterr().err
    assert run(*arguments, "--resume", "--holdoff=5") == 1 and "holdoff was 6 and is now 5" in capsys.readouterr().err
    assert run(*arguments, "--resume") == 0 and capsys.readouterr().out == table
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--data=nowhere", "nowhere: no such file or folder"),
        ("--noise=nowhere", "nowhere: no such file or folder"),
        ("--data=broken", "broken/dog/1.wav: not readable as audio"),
        ("--features=sif,mel", "feature='mel' is unknown"),
        ("--featurs=sif", "Did you mean: features"),
        ("--epochs=0", "epochs"),
        ("--crop_at=bin", "applies only to --window=crop"),
        ("stray", "too many positional arguments"),
    ],
)
def test_a_mistake_gives_a_short_error_and_writes_nothing(tmp_path, monkeypatch, capsys, flag, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken/dog").mkdir(parents=True)
    (tmp_path / "broken/dog/1.wav").write_text("not audio")
    assert run(flag) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "runs").exists()
