import json

import pytest

import tfjax
from experiments import baselines, published
from tests.experiments.test_sweeps import results, run
from tests.helpers import noise, tone, write_audio
from tfjax.jobs import Job

IN_NOISE = "MFCC-HMM (CENTRIST paper)"


def test_every_published_row_has_its_system():
    assert baselines.ROWS.keys() == published.TABLE_1.keys() and len(baselines.ROWS) == 14
    assert (published.TABLE_1["MFCC-HMM"]["0"], published.TABLE_1[IN_NOISE]["0"]) == (15.7, 67.17)


def test_rows_are_picked_and_kept_and_no_model_meets_its_test_noise(sounds, tmp_path, monkeypatch, capsys):
    write_audio(tmp_path / "noise/hiss.wav", 0.1 * noise(16000))
    write_audio(tmp_path / "noise/hum.wav", 0.1 * tone(100, 16000))
    flags, trained_in, fit = (f"--data={sounds}", f"--noise={tmp_path}/noise", f"--out={tmp_path}/out"), [], Job.fit
    monkeypatch.setattr(
        Job, "fit", lambda job, run: trained_in.append(job.noises and job.noises.labels) or fit(job, run)
    )
    monkeypatch.setattr("tfjax.reports.plotting.save_figures", lambda *_: None)

    assert run(baselines, *flags, "--rows=HMM") == 1 and "choose from MFCC-HMM, MFCC-SVM" in capsys.readouterr().err
    assert run(baselines, *flags, "--rows=MFCC-SVM") == 0
    assert run(baselines, *flags, f"--rows={IN_NOISE},MFCC-SVM", "--resume") == 0
    assert trained_in == [None, ("hum",), ("hiss",)]
    rows = results(tmp_path)["rows"]
    assert list(rows) == ["MFCC-SVM", IN_NOISE] and not results(tmp_path)["quoted"]
    assert rows[IN_NOISE]["accuracy"]["clean"] == 100 and rows[IN_NOISE]["published"]["0"] == 67.17
    kept = [json.loads(path.read_text())["evaluations"]["row"] for path in tmp_path.glob("out/rows/*.json")]
    first, second = (sorted(zip(*row["conditions"]["0"][:2], strict=True)) for row in kept)
    assert first == second  # Each clip has the same noise in both rows.


@pytest.mark.parametrize("name", baselines.ROWS)
def test_a_row_is_a_recipe_that_can_be_saved(name):
    recipe: tfjax.Recipe = baselines.ROWS[name][0]
    assert type(recipe).from_settings(json.loads(json.dumps(recipe.settings()))) == recipe
