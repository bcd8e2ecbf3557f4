import dataclasses

import numpy as np
import pytest

import tfjax
from tests.training import worker
from tests.training.test_course import near, trained
from tfjax.training.steering import Plan


def test_a_callback_gets_what_the_log_does(tmp_path):
    recipe, seen = dataclasses.replace(worker.RECIPES["fusion"], epochs=7), []
    tfjax.train(worker.corpus(), recipe, run=tfjax.Run(tmp_path), callback=seen.append)
    np.testing.assert_allclose(
        [x[:3] for x in seen], np.loadtxt(tmp_path / "loss.csv", delimiter=",", skiprows=1), 1e-6
    )
    assert len(seen) == 14 and {x[3:] for x in seen} == {(14, "network", None)}


def test_a_callback_hears_of_validation_and_an_early_end_and_changes_nothing():
    plan, seen = Plan(5000, held_out=near(2)), []
    assert trained(plan, callback=seen.append) == trained(plan)
    assert [x.step for x in seen] == list(range(1, seen[-1].steps + 1)) and seen[-1].steps < seen[0].steps == 5000
    errors = {x.step: x.validation_error for x in seen if x.validation_error is not None}
    assert list(errors)[:2] == [144, 288] and errors[288] == pytest.approx(1, abs=0.1)  # The weight is 1, and not 2.


def test_a_callback_sees_the_step_that_diverged():
    seen = []
    with pytest.raises(tfjax.InputError, match="diverged"):
        trained(Plan(50), rate=1e30, callback=seen.append)
    assert np.isfinite([x.loss for x in seen]).tolist() == [True] * (seen[-1].step - 1) + [False]


def test_a_callback_must_be_a_function():
    with pytest.raises(tfjax.InputError, match="callback=3 must be a function"):
        tfjax.train(worker.corpus(), callback=3)
