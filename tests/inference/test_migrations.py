import json
import shutil

import numpy as np
import pytest

import tfjax
from tests.helpers import FIRST_RECIPES, ROOT, STORED, noise
from tfjax.inference.migrations import migrate_run
from tfjax.jobs import Job
from tfjax.runtime.runs import require_same

UNFINISHED = ROOT / "tests/stored/unfinished-1"
RECIPE = tfjax.RobustRecipe(width=8, dilations=(1,), epochs=40)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_corpus():
    return tfjax.Corpus([tfjax.Recording.clip(STORED / f"{name}.flac", name) for name in ("bell", "buzz")])


@pytest.mark.parametrize("name", FIRST_RECIPES)
def test_a_migrated_model_saves_as_format_2(name, tmp_path):
    old = tfjax.load(STORED / name)
    old.save(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    assert index["format"] == 2 and tfjax.load(tmp_path).recipe == old.recipe


def test_an_unfinished_robust_run_of_format_1_says_why_it_cannot_go_on_and_loses_nothing(tmp_path):
    folder = shutil.copytree(UNFINISHED, tmp_path / "run")
    before = contents(folder)
    with pytest.raises(tfjax.InputError, match=r"cannot be resumed: .* a network that marks no classes"):
        tfjax.train(stored_corpus(), RECIPE, run=tfjax.Run(folder, resume=True))
    assert contents(folder) == before


def test_the_description_of_a_fusion_run_of_format_1_is_that_of_the_same_run_today():
    saved = json.loads((UNFINISHED / "run.json").read_text())
    saved |= {"recipe": "fusion", "settings": json.loads((STORED / "fusion/model.json").read_text())["settings"]}
    job = Job.prepare(tfjax.FusionRecipe(hidden=16, dropout=0, epochs=12), stored_corpus(), None, 0)
    today = {"format": 2, **job.description()}
    require_same(UNFINISHED, migrate_run(saved), today)
    with pytest.raises(tfjax.InputError, match=r"settings: seed was 0 and is now 1$"):
        require_same(UNFINISHED, migrate_run(saved), today | {"seed": 1})


def test_a_sweep_of_format_1_says_why_it_cannot_go_on_and_loses_nothing(tmp_path):
    folder = shutil.copytree(UNFINISHED, tmp_path / "run")
    (folder / "run.json").write_text('{"table": 4}')
    before = contents(folder)
    with pytest.raises(tfjax.InputError, match="format 1, and only the tfjax that began it"):
        tfjax.Run(folder, resume=True).begin({"table": 4})
    assert contents(folder) == before


def hard_clips():
    """Clips that leave a model in doubt, so that a small change to it shows: in noise, long, and at another rate."""
    bell, buzz = (tfjax.read_audio(STORED / f"{name}.flac")[0] for name in ("bell", "buzz"))
    long = np.r_[np.zeros(50_000), bell, np.zeros(30_000), 0.3 * buzz]
    return [(bell + 0.5 * noise(len(bell)), 16000), (long + 0.02 * noise(len(long)), 16000), (np.pad(bell, 999), 22050)]


@pytest.mark.parametrize("name", FIRST_RECIPES)
def test_a_migrated_model_doubts_just_as_its_release_did(name):
    classifier, expected = tfjax.load(STORED / name), json.loads((ROOT / "tests/stored/hard-clips-1.json").read_text())
    actual = [list(classifier.predict(*clip).probabilities.values()) for clip in hard_clips()]
    np.testing.assert_allclose(actual, expected[name], atol=5e-3)
