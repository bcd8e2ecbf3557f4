"""The files in docs/extending.md, run from outside the project."""

import dataclasses
import json
import re
import runpy

import numpy as np
import pytest

import tfjax
from tests.helpers import ROOT, STORED, easy_corpus, noise, relative_error, run_python, start_python
from tfjax.features.images import Feature, feature_image

RECIPE, FRONT_END = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)


def test_a_recipe_trains_saves_and_loads_only_where_its_class_is_known(tmp_path):
    assert len(RECIPE.splitlines()) < 50
    (tmp_path / "centroids.py").write_text(RECIPE)
    assert run_python("centroids.py", cwd=tmp_path).startswith("Centroids(sample_rate=16000")

    # The file lies in the model and on the path, under the recipe's name, and is still not imported.
    (tmp_path / "model/centroids.py").write_text("raise SystemExit(99)")
    predict = "-m", "tfjax", "predict", "model", STORED / "buzz.flac"
    process = start_python(*predict, cwd=tmp_path)
    assert "tfjax.register" in process.communicate()[1] and process.returncode == 1

    (package := tmp_path / "centroids-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: centroids\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[tfjax.recipes]\ncentroids = centroids:Centroids\n")
    assert "buzz.flac,buzz," in run_python(*predict, cwd=tmp_path)


def test_a_front_end_trains_saves_and_loads_with_its_settings(tmp_path):
    (tmp_path / "mel.py").write_text(FRONT_END)
    mel, x = runpy.run_path(tmp_path / "mel.py")["Mel"](bands=80), noise(300_000)
    expected = tfjax.mel_spectrogram(x, n_fft=1024, hop=64, bands=80)
    assert relative_error(feature_image(x, feature=Feature(mel, bins=None, power=True)), np.asarray(expected)) < 1e-5

    recipe = tfjax.FusionRecipe(tfjax.Fusion((mel,)), "dnn", epochs=30, rbm_epochs=0, widths=(16, 16))
    tfjax.train(easy_corpus(), recipe, run=tfjax.Run(tmp_path / "model"))
    loaded, clip = tfjax.load(tmp_path / "model"), easy_corpus(8, 9).clips[1]
    assert loaded.recipe.front_end.features == (mel,) and loaded.predict(clip.samples, 16000).label == clip.label
    assert (
        json.loads((tmp_path / "model/model.json").read_text())["settings"]["front_end"]["features"][0]["bands"] == 80
    )


def test_a_recipe_that_would_not_load_again_is_refused_before_training(tmp_path):
    @dataclasses.dataclass(frozen=True)
    class Altered(tfjax.BaselineRecipe):
        def fit(self, *_):
            raise AssertionError

    with pytest.raises(tfjax.InputError, match="Altered cannot be saved"):
        tfjax.train(easy_corpus(), Altered(), run=tfjax.Run(tmp_path))
    with pytest.raises(tfjax.InputError, match="another recipe is named 'baselines'"):
        tfjax.register(Altered)
