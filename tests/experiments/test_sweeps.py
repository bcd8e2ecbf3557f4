"""The experiments that run several rows."""

import json

import pytest

from experiments import baselines, centrist, common, published, tables
from tests.helpers import noise, write_audio
from tfjax.cli.outputs import figure_files, table_files
from tfjax.cli.program import run_program


def run(module, *arguments):
    return run_program(module.__doc__, module.define, module.main, [str(argument) for argument in arguments])


@pytest.fixture
def flags(sounds, tmp_path):
    write_audio(tmp_path / "noise/hiss.wav", 0.1 * noise(32000))
    return f"--data={sounds}", f"--noise={tmp_path}/noise", f"--out={tmp_path}/out"


def results(tmp_path):
    return json.loads((tmp_path / "out/results.json").read_text())


def test_every_published_row_has_its_system():
    for table, rows in tables.TABLES.items():
        assert set(published.FUSION[table]) <= set(rows) and set(tables.COMPARED[table]) <= set(rows)
    assert tables.TABLES[3]["CQT h=5"].front_end.holdoff == 5
    assert tables.TABLES[4]["CQT:CIF"].front_end.features == ("cif", "cqt")
    row = tables.TABLES[2]["CIF-DNN"]
    assert (row.model, row.front_end.features, row.front_end.denoise) == (
        "dnn",
        ("cif",),
        False,
    ) and row.rbm_epochs


def test_a_table_goes_on_after_an_interruption(flags, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(tables.TABLES, 4, {name: tables.TABLES[4][name] for name in ("SIF", "CIF", "CIF:SIF")})
    evaluate = common.Experiment.evaluate

    def interrupted(self, classifier, corpus, seed, snrs):
        if seed == 1:
            raise KeyboardInterrupt
        return evaluate(self, classifier, corpus, seed, snrs)

    with monkeypatch.context() as patch:
        patch.setattr(common.Experiment, "evaluate", interrupted)
        assert run(tables, *flags, "--trials=2", "--epochs=2") == 130
    assert run(tables, *flags, "--trials=2", "--epochs=3", "--resume") == 1
    assert "epochs was 2 and is now 3" in capsys.readouterr().err
    assert run(tables, *flags, "--trials=2", "--epochs=2", "--resume") == 0
    assert capsys.readouterr().err.count("already finished") == 3
    row = results(tmp_path)["rows"]["CIF:SIF"]
    assert row["published"]["0"] == 96.96 and set(row["spread"]) == set(row["accuracy"])
    assert row["accuracy"]["mean6"] == pytest.approx(sum(trial["mean6"] for trial in row["trials"]) / 2)
    assert "| CIF:SIF, published | 99.33 |" in (tmp_path / "out/table.md").read_text()
    figures = figure_files("accuracy", "errors", "figure2", "figure3", "figure4")
    assert all((tmp_path / "out" / name).exists() for name in (*figures, *table_files("table")))


def test_centrist(flags, tmp_path):
    assert run(centrist, *flags) == 0
    found = results(tmp_path)
    assert list(found["accuracy"]) == ["clean", "20", "10", "0"] and min(found["accuracy"].values()) > 85
    assert len(found["rows"]) == 6 and "SPD-IF" in found["quoted"]
    assert found["rows"]["the clean SVM alone"]["accuracy"]["0"] < found["accuracy"]["0"]


def test_baselines_on_synthetic_noise_stand_beside_no_published_figure(flags, tmp_path):
    assert run(baselines, flags[0], flags[2], "--rows=MFCC-SVM,GTCC-SVM,SIF-SVM") == 0
    found = results(tmp_path)
    assert all(row["accuracy"]["clean"] > 85 and not row["published"] for row in found["rows"].values())
    assert not found["quoted"] and "published" not in (tmp_path / "out/table.md").read_text().lower()
