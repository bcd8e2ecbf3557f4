"""What is learnt does not depend on the devices or the hosts."""

import re
import signal
import socket

import numpy as np
import pytest

import tfjax
from tests.helpers import relative_error
from tests.training import worker
from tests.training.processes import checkpoints, finish, start, start_pair, wait_for, weights
from tfjax.training.examples import Examples, dealer
from tfjax.training.optimiser import Optimiser

ROUNDING = 1e-5


@pytest.mark.parametrize("recipe", worker.RECIPES)
def test_ten_steps_give_the_same_weights_on_any_devices(tmp_path, recipe):
    flags = f"--recipe={recipe}", "--epochs=5"
    for count in (1, 2, 4):
        finish(start(tmp_path / str(count), *flags, f"--devices={count}"))
    first, second = finish(*start_pair(tmp_path / "hosts", *flags))
    assert "error" not in first + second
    expected, losses = weights(tmp_path / "1"), np.loadtxt(tmp_path / "1/loss.csv", delimiter=",", skiprows=1)
    assert losses[:, 0].tolist() == list(range(1, 11))
    for name in ("2", "4", "hosts"):
        assert relative_error(weights(tmp_path / name), expected) < ROUNDING
        np.testing.assert_allclose(
            np.loadtxt(tmp_path / name / "loss.csv", delimiter=",", skiprows=1), losses, rtol=ROUNDING
        )
    clip = worker.corpus().clips[0].samples
    one, four = (tfjax.load(tmp_path / name).predict(clip, 16000) for name in ("1", "4"))
    assert four.probabilities == pytest.approx(one.probabilities, abs=1e-4)


def test_when_one_host_dies_the_other_fails_and_the_job_resumes(tmp_path):
    flags = "--recipe=fusion", "--epochs=100", "--checkpoint_seconds=0", "--resume"
    survivor, victim = start_pair(tmp_path, *flags)
    try:
        wait_for(lambda: checkpoints(tmp_path), survivor)
        victim.kill()
        survivor.communicate(timeout=60)  # The time that the docs state.
    finally:
        survivor.kill()
        victim.kill()
        victim.communicate()
    assert survivor.returncode != 0
    [messages] = finish(start(tmp_path, *flags, "--checkpoint_seconds=99"))
    assert "Resuming from step" in messages and len((tmp_path / "loss.csv").read_text().splitlines()) == 201


def test_hosts_stop_resume_and_refuse_together(tmp_path):
    digest = re.compile("weights [0-9a-f]+")
    messages = finish(*start_pair(tmp_path, "--resume", "train", program="hosts"))
    assert all("stopped at step 10" in text for text in messages)
    assert f"{tmp_path} on the host {socket.gethostname()}" in messages[0]
    trained = digest.findall(messages[0])

    messages = finish(*start_pair(tmp_path, "--resume", "reopen", program="hosts"), status=-signal.SIGTERM)
    assert [digest.findall(text) for text in messages] == [trained, trained] and len(trained) == 1
    assert all("seed was 0 and is now 1" in text and "already exists" in text for text in messages)
    assert not (tmp_path / "other host").exists()


@pytest.mark.parametrize("size", [1, 21, 22, 100])
def test_an_epoch_holds_every_example_once(size):
    optimiser = Optimiser(batch_size=11)
    steps = optimiser.steps_per_epoch(size)
    batch = dealer(size, optimiser, 0, tfjax.Devices(1))(0, Examples.of(np.arange(size)).fetch)
    indices = batch.indices[0, :steps]
    assert sorted(indices[indices >= 0]) == list(range(size)) and np.ptp((indices >= 0).sum(1)) <= 1


def test_too_many_devices_are_refused():
    with pytest.raises(tfjax.InputError, match="devices=99, but this host has"):
        tfjax.Devices(99)
