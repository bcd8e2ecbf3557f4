from pathlib import Path

import numpy as np
import pytest

from tests.helpers import STORED, write_audio
from tfjax import read_audio

MODEL = STORED / "robust"


@pytest.fixture
def stereo(tfjax):  # noqa: ARG001
    bell, buzz = (
        np.resize(np.pad(read_audio(STORED / f"{name}.flac")[0], (0, 9000)), 16000) for name in ("bell", "buzz")
    )
    return write_audio(Path("data/buzz/both.wav"), np.stack([bell, buzz], 1))


def test_each_command_hears_the_channel_that_is_named(tfjax, stereo):
    for channel, label in ((1, "bell"), (2, "buzz")):
        flag = f"--channel={channel}"
        assert {tfjax(command, MODEL, stereo, flag).rows[0]["label"] for command in ("predict", "detect")} == {label}
    assert tfjax("evaluate", MODEL, "data", "--channel=1").rows[0]["accuracy"] == "0.0"


@pytest.mark.parametrize(
    "command",
    [("predict", MODEL), ("detect", MODEL), ("scenes", MODEL), ("features", "--out=a"), ("plot", "--out=a.png")],
)
def test_a_channel_that_a_file_lacks_is_named(tfjax, stereo, command):
    message = tfjax(*command, "data" if command[0] == "scenes" else stereo, "--channel=3", status=1).err
    assert "both.wav" in message and "no channel 3" in message


def test_damage_is_named_and_sets_the_status_but_loses_no_result(tfjax):
    path = write_audio(Path("data/buzz/hurt.flac"), np.tile(read_audio(STORED / "buzz.flac")[0], 8))
    content = path.read_bytes()
    path.write_bytes(content[:40_000] + bytes(500) + content[40_500:])
    for command in (("predict", MODEL), ("detect", MODEL), ("features", "--features=sif", "--out=arrays")):
        result = tfjax(*command, path, status=1)
        assert "hurt.flac: damaged at" in result.err and (result.rows or Path("arrays/hurt.npz").exists())
    assert "hurt.flac: damaged at" in tfjax("evaluate", MODEL, "data").err
