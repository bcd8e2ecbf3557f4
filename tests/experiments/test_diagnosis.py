import json

import jax
import numpy as np

from experiments import diagnosis
from tests.helpers import noise, tone
from tfjax.cli.program import run_program
from tfjax.features.fusion import Fusion

oracle_windows = jax.jit(diagnosis.oracle_windows, static_argnums=0)


def test_the_oracles_know_where_the_sound_is_and_what_the_noise_is():
    sound = np.r_[np.zeros(4000), tone(1000, 2000), np.zeros(10_000)].astype(np.float32)
    hum, bang = 3 * tone(4000, 16_000), np.r_[np.zeros(12_000), 3 * noise(1000), np.zeros(3000)]
    mixed = np.float32([sound + bang, sound + hum])
    own, known = oracle_windows(Fusion(("sif",), denoise=False), np.stack([sound] * 2), mixed, np.full(2, 16_000))
    assert 0.75 <= own.seconds[0, 0] <= 0.82 and 0.25 <= known.seconds[0, 0] <= 0.375
    assert known.images[1, 0, 20, :, 0].argmax() == 1000 * 52 // 8000  # The louder hum is gone.


def test_it_scores_a_part_of_the_training_clips(sounds, tmp_path):
    arguments = [f"--data={sounds}", f"--out={tmp_path}"]
    assert run_program(diagnosis.__doc__, diagnosis.define, diagnosis.main, arguments) == 0
    rows = json.loads((tmp_path / "results.json").read_text())["rows"]
    assert list(rows) == ["as it is", "the clean clip's regions", "the true noise spectrum", "both"]
    assert rows["both"]["accuracy"]["clean"] == rows["the true noise spectrum"]["accuracy"]["clean"] > 60
    assert [json.loads(path.read_text())["data"]["clips"] for path in tmp_path.glob("rows/*.json")] == [9, 9]
