"""Runs that fit their data: stopping, the cool-down, and a budget of time."""

import itertools
import types

import numpy as np
import pytest

import tfjax
from tfjax.runtime.checkpoints import Journal
from tfjax.training import loop, steering
from tfjax.training.examples import Examples
from tfjax.training.loop import fit_to_plan
from tfjax.training.steering import Plan
from tfjax.training.step import Objective


def distance(_config, variables, _constants, targets, _training):
    return (variables["params"]["weight"] - targets) ** 2, {}


def near(centre):
    return lambda _, draws: (centre + 0.1 * (draws - 0.5)).astype(np.float32)


def trained(plan, folder=None, rate=0.05, **options):
    """One weight is drawn from 0 to 1."""
    run = tfjax.Run(folder, **options)
    run.begin({})
    objective, variables = Objective(distance, (), tfjax.Optimiser(4, rate)), {"params": {"weight": np.float32(0)}}
    final, draft = fit_to_plan(objective, variables, Examples(8, near(1)), plan, 0, run)
    return float(final["params"]["weight"]), float(draft["params"]["weight"])


def rates(folder):
    return np.loadtxt(folder / "loss.csv", delimiter=",", skiprows=1)[:, 2]


def cut_short(monkeypatch, plan, folder, checkpoints, **options):
    """Leaves what a kill after so many checkpoints does."""
    save, count = Journal.save, itertools.count(1)

    def save_or_die(*arguments):
        if next(count) > checkpoints:
            raise SystemExit
        save(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Journal, "save", save_or_die)
        trained(plan, folder, **options)


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only in training: each step takes `clock.step` seconds."""
    clock, compiled = types.SimpleNamespace(now=0.0, step=0.1), loop.compiled_steps

    def timed(*arguments):
        clock.now += clock.step * int(arguments[4][0])
        return compiled(tfjax.Devices())(*arguments)

    monkeypatch.setattr(loop, "compiled_steps", lambda _: timed)
    for module in (loop, steering):
        monkeypatch.setattr(module, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_run_cools_down_once_validation_stops_improving_and_only_then_learns_what_was_held_out(tmp_path):
    final, draft = trained(Plan(5000, held_out=near(2), everything=near(1.5)), tmp_path)
    assert 432 < len(rates(tmp_path)) < 1500 and rates(tmp_path)[-1] < 1e-3
    assert draft == pytest.approx(1, abs=0.02) and final == pytest.approx(1.5, abs=0.02)


def test_a_huge_budget_also_ends_early(tmp_path):
    trained(Plan(10**8, held_out=near(2)), tmp_path)
    assert len(rates(tmp_path)) < 3000


def test_a_run_that_keeps_improving_takes_all_its_steps(tmp_path):
    trained(Plan(1501, held_out=near(2)), tmp_path, rate=5e-4)
    assert len(rates(tmp_path)) == 1501


@pytest.mark.parametrize("checkpoints", [2, 4])
def test_a_resumed_run_stops_where_an_unbroken_one_does(tmp_path, monkeypatch, clock, checkpoints):
    plan = Plan(5000, held_out=near(2), everything=near(1.5))
    cut_short(monkeypatch, plan, tmp_path / "cut", checkpoints, checkpoint_seconds=150 * clock.step)
    assert trained(plan, tmp_path / "cut", resume=True) == trained(plan, tmp_path / "whole")
    np.testing.assert_array_equal(rates(tmp_path / "cut"), rates(tmp_path / "whole"))


def test_a_timed_run_ends_at_its_deadline_and_keeps_its_steps_on_a_slower_machine(tmp_path, monkeypatch, clock):
    expected = trained(Plan(None, deadline=60), tmp_path / "whole")
    assert clock.now == pytest.approx(60, abs=0.2) and rates(tmp_path / "whole")[-1] < 1e-3
    cut_short(monkeypatch, Plan(None, deadline=clock.now + 60), tmp_path / "cut", 1)
    clock.step = 1
    assert trained(Plan(None, deadline=clock.now + 60), tmp_path / "cut", resume=True) == pytest.approx(
        expected, abs=1e-3
    )
    assert abs(len(rates(tmp_path / "cut")) - 600) <= 1


def test_a_deadline_that_has_passed_still_gives_a_model(tmp_path, clock):
    assert trained(Plan(None, deadline=clock.now), tmp_path)[0] > 0.1 and len(rates(tmp_path)) == 24


def test_epochs_and_minutes_exclude_each_other():
    with pytest.raises(tfjax.InputError, match="one of epochs and minutes"):
        tfjax.RobustRecipe(epochs=3, minutes=1)
