"""Models and checkpoints under any path."""

import dataclasses
import functools
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tensorstore

import tfjax
from tests.helpers import STORED, contents, easy_corpus
from tests.training.test_checkpoints import climbing
from tfjax.runtime import storage

NAMES = ("site [B]", "* ? {a,b} %20 #1", "back\\slash", "caf\udce9", "gs:", "a.__lock")


@pytest.fixture(scope="module")
def stored():
    return tfjax.load(STORED / "robust")


def assert_same_weights(folder, classifier):
    jax.tree.map(np.testing.assert_array_equal, tfjax.load(folder).weights, classifier.weights)


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_a_model_is_saved_and_opened_under_any_path(tmp_path, stored, name):
    stored.save(tmp_path / name / name)
    assert_same_weights(tmp_path / name / name, stored)
    assert list(tmp_path.iterdir()) == [tmp_path / name] and any((tmp_path / name / name).glob("*/manifest.ocdbt"))
    assert_same_weights(shutil.copytree(STORED / "robust", tmp_path / name / "moved"), stored)


def test_checkpoints_are_resumed_under_such_a_path(tmp_path, caplog):
    expected = climbing(tmp_path / NAMES[0], 99.0)
    with caplog.at_level("INFO", "tfjax"):
        assert climbing(tmp_path / NAMES[0], 99.0, resume=True) == expected
    assert "Resuming from step 60" in caplog.text


@pytest.mark.parametrize("name", ["site [B]", "moved"])
def test_weights_that_were_never_merged_open_and_are_left_as_they_are(tmp_path, stored, name):
    model = shutil.copytree(STORED / "robust", tmp_path / name)
    [weights] = model.glob("weights-*")
    (weights / "manifest.ocdbt").unlink()
    shutil.rmtree(weights / "d")
    before = contents(model), [path.stat().st_mtime_ns for path in (model, *model.rglob("*"))]
    assert_same_weights(model, stored)
    assert (contents(model), [path.stat().st_mtime_ns for path in (model, *model.rglob("*"))]) == before


def test_plain_arrays_are_read_as_orbax_reads_them(tmp_path):
    arrays = {"a.b": {"zeros": np.zeros((2, 3), jnp.bfloat16), "c/d": np.arange(3, dtype=np.uint32)}, "step": 7}
    storage.save_arrays(tmp_path / "new", arrays)
    for folder in (tmp_path / "new", *STORED.glob("robust/weights-*")):
        ours, theirs = storage._read_plain(folder), storage._checkpointer().restore(folder)
        jax.tree.map(functools.partial(np.testing.assert_array_equal, strict=True), ours, theirs)


def test_any_other_tree_is_left_to_orbax(tmp_path):
    storage.save_arrays(tmp_path / "new", tree := {"layers": [np.float32(1), np.float32(2)], "statistics": {}})
    assert storage.load_arrays(tmp_path / "new") == tree


def test_a_missing_chunk_is_not_read_as_zeros(tmp_path):
    storage.save_arrays(tmp_path / "new", {"x": np.ones(3)})
    store = tensorstore.KvStore.open({"driver": "ocdbt", "base": f"file://{tmp_path}/new/"}).result()
    del store["x/0"]
    with pytest.raises(tfjax.InputError, match="damaged or half copied"):
        storage.load_arrays(tmp_path / "new")


def test_checkpoints_stay_if_the_model_does_not_read_back(tmp_path, monkeypatch):
    import orbax.checkpoint as ocp

    save = ocp.Checkpointer.save
    monkeypatch.setattr(ocp.Checkpointer, "save", lambda c, path, tree: save(c, path, jax.tree.map(np.ones_like, tree)))
    with pytest.raises(tfjax.InputError, match="could not be written: it reads back with other values"):
        tfjax.train(easy_corpus(0, 2), tfjax.BaselineRecipe("mfcc"), run=tfjax.Run(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} == {"checkpoints", "run.json"}


def test_replacing_a_model_made_of_links_leaves_the_original(tmp_path, stored):
    original, linked = shutil.copytree(STORED / "robust", tmp_path / "original"), tmp_path / "linked"
    linked.mkdir()
    for entry in original.iterdir():
        (linked / entry.name).symlink_to(entry)
    before, new = contents(original), dataclasses.replace(stored, weights=jax.tree.map(np.ones_like, stored.weights))
    new.save(linked, overwrite=True)
    assert_same_weights(linked, new)
    assert contents(original) == before
