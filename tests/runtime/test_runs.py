"""One run at a time in a folder, and no model replaced unasked."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import tfjax
from tests.helpers import contents, easy_corpus

RECIPE = tfjax.BaselineRecipe("mfcc")


def test_a_run_that_is_used_twice_replaces_its_model_only_if_asked(tmp_path):
    run, replacing = tfjax.Run(tmp_path), tfjax.Run(tmp_path, overwrite=True)
    tfjax.train(easy_corpus(0, 2), RECIPE, run=run)
    before = contents(tmp_path)
    with pytest.raises(tfjax.InputError, match="already exists"):
        tfjax.train(easy_corpus(2, 4), RECIPE, run=run)
    assert contents(tmp_path) == before
    second = tfjax.train(easy_corpus(2, 4), RECIPE, run=replacing)
    assert tfjax.load(tmp_path).trained_on == second.trained_on
    assert not list(tmp_path.glob(".*"))


def test_nothing_else_writes_to_a_folder_in_training(tmp_path, monkeypatch):
    corpus, fit, refusals = easy_corpus(0, 2), type(RECIPE).fit, []
    other = tfjax.train(corpus, RECIPE)
    (tmp_path / "alias").symlink_to("model")
    intruders = (
        lambda: other.save(tmp_path / "alias", overwrite=True),
        lambda: tfjax.train(corpus, RECIPE, run=tfjax.Run(tmp_path / "model", resume=True)),
    )

    def fit_among_intruders(*arguments):
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as pool:
            refusals.extend(str(pool.submit(intruder).exception()) for intruder in intruders)
        return fit(*arguments)

    monkeypatch.setattr(type(RECIPE), "fit", fit_among_intruders)
    tfjax.train(corpus, RECIPE, run=tfjax.Run(tmp_path / "model"))
    assert ["in use by another run" in refusal for refusal in refusals] == [True, True]


def test_a_file_system_without_locks_still_takes_a_model(tmp_path, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", refuse)
    tfjax.train(easy_corpus(0, 2), RECIPE, run=tfjax.Run(tmp_path))
    assert "has no locks" in caplog.text and tfjax.load(tmp_path).labels and not list(tmp_path.glob(".*"))
