import json
import shutil

import pytest

import tfjax
from tests.helpers import ROOT, STORED, easy_corpus
from tfjax.recipes.base import RECIPES

UNFINISHED = ROOT / "tests/stored/unfinished-1"
RECIPE = tfjax.RobustRecipe(width=8, dilations=(1,), epochs=40)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_corpus():
    return tfjax.Corpus([tfjax.Recording.clip(STORED / f"{name}.flac", name) for name in ("bell", "buzz")])


@pytest.mark.parametrize("name", RECIPES.built_in)
def test_a_migrated_model_saves_as_format_2_with_no_setting_left_open(name, tmp_path):
    old = tfjax.load(STORED / name)
    old.save(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    assert index["format"] == 2 and tfjax.load(tmp_path).recipe == old.recipe
    assert old.recipe.settled(easy_corpus(0, 1).load(old.sample_rate)) == old.recipe


def test_an_unfinished_run_of_format_1_goes_on(tmp_path, caplog):
    folder = shutil.copytree(UNFINISHED, tmp_path / "run")
    before = contents(folder)
    with pytest.raises(tfjax.InputError, match="seed was 0 and is now 1"):
        tfjax.train(stored_corpus(), RECIPE, seed=1, run=tfjax.Run(folder, resume=True))
    assert contents(folder) == before
    with caplog.at_level("INFO", "tfjax"):
        tfjax.train(stored_corpus(), RECIPE, run=tfjax.Run(folder, resume=True))
    assert "Resuming from step 12" in caplog.text and tfjax.load(folder).labels == ("bell", "buzz")


def test_a_sweep_of_format_1_says_why_it_cannot_go_on_and_loses_nothing(tmp_path):
    folder = shutil.copytree(UNFINISHED, tmp_path / "run")
    (folder / "run.json").write_text('{"table": 4}')
    before = contents(folder)
    with pytest.raises(tfjax.InputError, match="format 1, and only the tfjax that began it"):
        tfjax.Run(folder, resume=True).begin({"table": 4})
    assert contents(folder) == before
