"""Mixing down keeps a sound whatever its channels' polarity, and is otherwise the plain mean."""

import itertools

import numpy as np
import pytest

from tests.helpers import relative_error, tone, write_audio
from tfjax import InputError
from tfjax.audio.reading import read_audio
from tfjax.audio.samples import mix_down, mix_down_blocks

COUNT = 80_000
SOUND = (0.3 * tone(440, COUNT) * (np.arange(COUNT) >= 50_000)).astype(np.float32)


def hiss(channels, level=1.0, seed=0):
    return level * np.random.default_rng(seed).standard_normal((COUNT, channels), np.float32)


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.5), (-0.3, 1), (1, 1, -1, -1), (0, 1, -1), (1, -0.5, -0.5)])
@pytest.mark.parametrize(("level", "offset"), [(0, 0), (0.005, 0), (0.005, 0.4)])
def test_opposed_channels_keep_their_sound(gains, level, offset):
    mono = mix_down(SOUND[:, None] * gains + hiss(len(gains), level) + offset)[50_000:]
    assert abs(np.dot(mono - mono.mean(), SOUND[50_000:]) / np.dot(SOUND, SOUND)) > 0.99 * np.abs(gains).mean()


@pytest.mark.parametrize("at", [0, 4095, 4096, 4100, 9000])
def test_an_opposed_click_is_kept_wherever_it_falls(at):
    click = np.eye(1, 10_000, at)[0]
    np.testing.assert_array_equal(mix_down(np.stack([click, -click], 1)), click)


def test_polarity_may_change_within_a_recording_and_makes_no_click():
    left = 0.3 * tone(100, COUNT)
    right = left * np.clip(np.abs(np.arange(COUNT) - 40_000) / 500 - 40, -1, 1)
    mono = mix_down(np.stack([left + 0.2, right + 0.2], 1))
    assert all(mono[start : start + 8000].std() > 0.2 for start in (0, 26_000, 48_000, 68_000))
    assert np.abs(np.diff(mono)).max() < 1.5 * np.abs(np.diff(left)).max()


@pytest.mark.parametrize(
    "stereo",
    [
        hiss(2),
        hiss(6),
        np.cumsum(hiss(2, 0.001), axis=0),  # Wind, in two microphones apart.
        SOUND[:, None] * np.float32([1, 0.3]) + hiss(2, 0.01) + np.float32([0.2, -0.2]),
        SOUND[:, None] * np.float32([1, 0]),
        SOUND[:, None] * np.float32([-0.01, 1]),  # Crosstalk into an idle input.
        np.stack([SOUND, np.roll(SOUND, 11)], 1),
    ],
)
def test_ordinary_stereo_is_the_plain_mean(stereo):
    np.testing.assert_array_equal(mix_down(stereo), sum(stereo.T) / stereo.shape[1])


@pytest.mark.parametrize("sizes", [[160], [4096], [1, 0, 5000, 33], [COUNT]])
@pytest.mark.parametrize("channel", [None, 2])
def test_blocks_from_one_buffer_give_what_the_array_and_the_file_give(tmp_path, sizes, channel):
    stereo = SOUND[:, None] * np.float32([1, -0.8]) + hiss(2, 0.01)

    def refilled():
        buffer, start = np.zeros_like(stereo), 0
        for size in itertools.cycle(sizes):
            if start >= COUNT:
                return
            block, start = stereo[start : start + size], start + size
            buffer[: len(block)] = block
            yield buffer[: len(block)]

    whole = mix_down(stereo, channel)
    np.testing.assert_array_equal(np.concatenate(list(mix_down_blocks(refilled(), channel))), whole)
    path = write_audio(tmp_path / "a.wav", stereo, subtype="FLOAT")
    np.testing.assert_array_equal(read_audio(path, channel=channel)[0], whole)


def test_a_stream_lags_by_about_a_stretch():
    blocks = iter(np.split(hiss(2), COUNT // 100))
    given = np.cumsum([len(block) for block in itertools.islice(mix_down_blocks(blocks), 5)])[-1]
    assert COUNT - 100 * len(list(blocks)) - given < 300 and given <= 5 * 4096


def test_one_channel_can_be_chosen(tmp_path):
    path = write_audio(tmp_path / "a.flac", np.stack([0.1 * tone(900, COUNT), SOUND], 1))
    assert relative_error(read_audio(path, channel=2)[0], SOUND) < 1e-3
    with pytest.raises(InputError, match=r"a\.flac: .*no channel 3; it has 2"):
        read_audio(path, channel=3)
    with pytest.raises(InputError, match="channel=0 must be"):
        read_audio(path, channel=0)
