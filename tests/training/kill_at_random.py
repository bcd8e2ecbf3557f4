"""Too slow for the suite: kills runs at 20 random moments, and compares each resumed run with an unbroken one.

launch/local.sh python -m tests.training.kill_at_random
"""

import contextlib
import functools
import random
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.training.processes import finish, start, wait_for, weights

RUNS, KILLS = 4, 5


def saving(folder, since):
    with contextlib.suppress(FileNotFoundError):  # It has just ended.
        return any(path.stat().st_mtime > since for path in folder.glob("checkpoints/loss/.partial*"))
    return False


def main(scratch):
    rng, during_saves = random.Random(0), 0
    for run in range(RUNS):
        recipe = ("fusion", "robust")[run % 2]
        flags, folder = (f"--recipe={recipe}", "--epochs=600", "--resume"), scratch / str(run)
        if not (scratch / recipe).exists():
            finish(start(scratch / recipe, *flags))
        for _ in range(KILLS):
            began, log = time.time(), folder / "loss.csv"
            process = start(folder, *flags, "--checkpoint_seconds=0")
            if rng.random() < 0.8:  # The others fall in the start-up.
                wait_for(lambda log=log, began=began: log.exists() and log.stat().st_mtime > began, process)
            time.sleep(rng.uniform(0, 2))
            if rng.random() < 0.4:  # A save is brief, so some kills wait for the next one.
                wait_for(functools.partial(saving, folder, began), process)
                time.sleep(rng.uniform(0, 0.01))
            process.kill()
            finish(process, status=-9)
            during_saves += saving(folder, began)
        finish(start(folder, *flags))
        np.testing.assert_array_equal(weights(folder), weights(scratch / recipe))
    print(f"{RUNS * KILLS} kills, {during_saves} of them during a save: every run ended with the same weights")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
