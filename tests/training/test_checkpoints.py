import shutil
import signal

import jax.numpy as jnp
import numpy as np
import pytest

from tests.training.processes import checkpoints, finish, start, wait_for, weights
from tests.training.worker import corpus
from tfjax import InputError, Run, train
from tfjax.training.examples import Examples
from tfjax.training.loop import fit
from tfjax.training.optimiser import Optimiser
from tfjax.training.step import Objective

FLAGS = "--recipe=fusion", "--epochs=120", "--resume"


def test_a_run_that_is_stopped_starved_of_disk_and_killed_ends_as_an_unbroken_one(tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    finish(start(whole, *FLAGS))

    process = start(broken, *FLAGS)
    wait_for(lambda: (broken / "loss.csv").exists() and (broken / "loss.csv").stat().st_size > 99, process)
    process.send_signal(signal.SIGTERM)
    [message] = finish(process, status=128 + signal.SIGTERM)
    [step] = checkpoints(broken)
    assert f"stopped at step {step}; --resume" in message

    [message] = finish(start(broken, *FLAGS, "--checkpoint_seconds=0", "--file_limit=50000"), status=1)
    assert "could not be written" in message and "File too large" in message and "Traceback" not in message
    assert [path.name for path in (broken / "checkpoints/loss").iterdir()] == [str(step)]

    process = start(broken, *FLAGS, "--checkpoint_seconds=0")
    wait_for(lambda: len(checkpoints(broken)) > 1 and any(broken.glob("checkpoints/loss/.partial*")), process)
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(InputError, match="in use by another run"):
            train(corpus(), run=Run(broken, resume=True))
    finally:
        process.kill()
    finish(process, status=-signal.SIGKILL)

    finish(start(broken, *FLAGS))
    np.testing.assert_array_equal(weights(broken), weights(whole))
    assert (broken / "loss.csv").read_text() == (whole / "loss.csv").read_text()
    assert {path.name for path in broken.iterdir()} == {path.name for path in whole.iterdir()}


def climb(limit, variables, _constants, examples, _training):
    """Raises a weight steadily, and turns NaN past `limit`."""
    weight = variables["params"]["weight"]
    return jnp.where(weight > limit, jnp.nan, -weight) * examples[0], {}


def climbing(folder, limit, **options):
    objective, variables = (
        Objective(climb, limit, Optimiser(learning_rate=1.0)),
        {"params": {"weight": np.float32(0)}},
    )
    run = Run(folder, checkpoint_seconds=0, **options)
    run.begin({})
    return fit(objective, variables, Examples.of(np.ones(1, np.float32)), 60, 0, run)["params"]["weight"]


def test_nan_stops_the_run_and_the_last_good_checkpoint_stays(tmp_path):
    with pytest.raises(InputError, match=r"NaN or infinite at step 2\d; checkpoints from before it are kept"):
        climbing(tmp_path, 21.0)
    assert checkpoints(tmp_path) == [12, 24]
    assert climbing(tmp_path, 99.0, resume=True) == pytest.approx(30, abs=0.1)


def test_resuming_passes_over_a_damaged_checkpoint(tmp_path, caplog):
    expected = climbing(tmp_path, 99.0)
    for part in (tmp_path / "checkpoints/loss/60").iterdir():
        shutil.rmtree(part) if part.is_dir() else part.write_text("")
    assert climbing(tmp_path, 99.0, resume=True) == expected and "Passing over" in caplog.text


def test_a_folder_of_other_files_is_neither_resumed_nor_emptied(tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints/mine.txt").write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        Run(tmp_path, resume=True)
    with pytest.raises(InputError, match="will not remove it"):
        Run(tmp_path, overwrite=True).begin({})
    assert (tmp_path / "checkpoints/mine.txt").exists()
