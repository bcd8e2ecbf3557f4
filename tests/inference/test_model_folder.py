import dataclasses
import json
import shutil

import jax
import numpy as np
import pytest

import tfjax
from tests.helpers import FIRST_RECIPES, ROOT, STORED
from tfjax.inference import model_folder
from tfjax.recipes.base import RECIPES

MODELS = sorted(path.parent for path in ROOT.glob("tests/stored/format-*/*/model.json"))


def test_every_recipe_is_stored_in_todays_format():
    assert {model.name for model in MODELS if model.parent.name == f"format-{model_folder.FORMAT}"} == set(
        RECIPES.built_in
    )


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_still_predicts_what_it_did(model):
    classifier = tfjax.load(model)
    for name, expected in json.loads((model.parent / "expected.json").read_text())[model.name].items():
        prediction = classifier.predict(*tfjax.read_audio(model.parent / name))
        assert prediction.probabilities == pytest.approx(expected, abs=5e-3) and f"{prediction.label}.flac" == name


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED / "robust", tmp_path / "model")


def largest_file(folder):
    return max((path for path in folder.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda m: edit(m / "model.json", lambda b: b.replace(b'"format": 1', b'"format": 99')),
            "newer format 99",
        ),
        (lambda m: edit(m / "model.json", lambda b: b[:99]), "half copied"),
        (lambda m: (m / "model.json").unlink(), "half copied"),
        (lambda m: shutil.rmtree(next(m.glob("weights-*"))), "half copied"),
        (lambda m: edit(largest_file(m), lambda b: b[: len(b) // 2]), "half copied"),
        (lambda m: edit(largest_file(m), lambda b: b[:9000] + bytes(999) + b[9999:]), "half copied"),
        (shutil.rmtree, "no such model folder"),
    ],
)
def test_a_damaged_folder_says_so(copy, damage, message):
    damage(copy)
    with pytest.raises(tfjax.InputError, match=message):
        tfjax.load(copy)


def test_a_model_stays_whole_until_the_one_that_replaces_it_is(copy, monkeypatch):
    old = tfjax.load(copy)
    new = dataclasses.replace(old, weights=jax.tree.map(lambda x: x + 1, old.weights))
    with pytest.raises(tfjax.InputError, match="already holds a model"):
        new.save(copy)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(model_folder, "write_json", lambda *_: 1 / 0)
        new.save(copy, overwrite=True)
    jax.tree.map(np.testing.assert_array_equal, tfjax.load(copy).weights, old.weights)
    for _ in range(3):
        new.save(copy, overwrite=True)
        jax.tree.map(np.testing.assert_array_equal, tfjax.load(copy).weights, new.weights)
        assert len(list(copy.iterdir())) == 2
    assert not any(str(copy).encode() in path.read_bytes() for path in copy.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("robust", lambda index: index["settings"].update(width=-64), "width=-64"),
        ("robust", lambda index: index["settings"].update(width=32), "do not fit its weights"),
        ("robust", lambda index: index["settings"].update(dilations=[1, 3]), "do not fit its weights"),
        ("fusion", lambda index: index["settings"].update(dropout=2), "dropout=2"),
        ("fusion", lambda index: index["settings"].pop("sharpness"), "'sharpness' of FusionRecipe is missing"),
        ("fusion", lambda index: index["settings"].update(colour=1), "'colour' of FusionRecipe is unknown"),
        *((name, lambda index: index["labels"].pop(), "11 labels") for name in FIRST_RECIPES),
        ("centrist", lambda index: index.update(labels=["a"] * 12), "distinct strings"),
        ("centrist", lambda index: index.update(sample_rate=8000), "sample_rate=8000"),
        ("centrist", lambda index: index.update(recipe="os:system"), "recipe='os:system' is unknown"),
        ("centrist", lambda index: index.update(settings=[]), "damaged"),
        ("centrist", lambda index: index.update(format=0), "format=0"),
    ],
)
def test_a_bad_value_in_model_json_is_named_on_loading(tmp_path, name, change, message):
    folder = shutil.copytree(STORED / name, tmp_path / "model")
    index = json.loads((folder / "model.json").read_text())
    change(index)
    (folder / "model.json").write_text(json.dumps(index))
    with pytest.raises(tfjax.InputError, match=message):
        tfjax.load(folder)


def test_an_edit_to_a_saved_model_is_checked_too(copy):
    tfjax.load(copy).save(copy, overwrite=True)
    edit(copy / "model.json", lambda content: content.replace(b'"width": 64', b'"width": 32'))
    with pytest.raises(tfjax.InputError, match="do not fit its weights"):
        tfjax.load(copy)


def test_a_model_that_would_not_load_replaces_no_other(copy):
    old = tfjax.load(copy)
    with pytest.raises(tfjax.InputError, match="would not load"):
        dataclasses.replace(old, labels=old.labels[1:]).save(copy, overwrite=True)
    assert tfjax.load(copy).labels == old.labels
