import struct

import numpy as np
import pytest

from tests.helpers import noise, relative_error, tone, write_audio
from tfjax import InputError
from tfjax.audio.clips import prepare_clip
from tfjax.audio.finding import find_audio
from tfjax.audio.reading import read_audio
from tfjax.data.recording import Recording


def test_stereo_at_another_rate_is_mixed_down_and_resampled(tmp_path):
    left = tone(500, 44100, 44100)
    path = write_audio(tmp_path / "a.flac", np.stack([0.6 * left, 0.2 * left], 1), 44100)
    assert relative_error(Recording(path).load(16000).samples[50:-50], 0.4 * tone(500, 16000)[50:-50]) < 1e-3


@pytest.mark.parametrize("claimed", [0, 2000, 10**6, 2**32 - 1])
def test_a_wav_with_a_wrong_length_gives_the_samples_that_are_there(tmp_path, claimed):
    path = write_audio(tmp_path / "a.wav", 0.1 * noise(5000))
    expected, content = read_audio(path)[0], bytearray(path.read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", min(claimed + 36, 2**32 - 1)), struct.pack("<I", claimed)
    path.write_bytes(content)
    np.testing.assert_array_equal(read_audio(path)[0], expected)


def test_an_ogg_file_that_was_cut_off_gives_its_start(tmp_path):
    path = write_audio(tmp_path / "a.ogg", 0.1 * noise(80_000))
    whole = read_audio(path)[0]
    path.write_bytes(path.read_bytes()[:20_000])
    start = read_audio(path)[0]
    assert len(start) > 16_000 and np.array_equal(start, whole[: len(start)])


@pytest.mark.parametrize("trailer", [b"LIST\x0c\0\0\0INFOabcdefgh", b"TAG" + b"x" * 125])
def test_metadata_after_the_samples_is_not_read_as_sound(tmp_path, trailer):
    path = write_audio(tmp_path / "a.wav", 0.1 * noise(5000))
    path.write_bytes(path.read_bytes() + trailer)
    assert len(read_audio(path)[0]) == 5000


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("empty.wav", lambda p: p.touch(), "empty file"),
        ("text.flac", lambda p: p.write_text("no sound here"), "not readable as audio"),
        ("phone.m4a", lambda p: p.write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99)), "not readable as audio"),
        ("none.wav", lambda p: write_audio(p, np.zeros(0)), "no samples"),
        ("nan.wav", lambda p: write_audio(p, [0.0, np.nan], subtype="FLOAT"), "NaN"),
        ("long.wav", lambda p: write_audio(p, np.zeros(601_000), 1000), "limit is 600 s; `tfjax detect`"),
        ("fast.wav", lambda p: write_audio(p, np.zeros(9), 10**6), "from 1000 to 768000 Hz"),
        ("wide.wav", lambda p: write_audio(p, np.zeros((9, 65))), "65 channels"),
        ("gone.wav", lambda _: None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_audio(tmp_path / name)


def test_finding_passes_over_clutter_and_survives_a_loop(tmp_path):
    for name in (
        "a/x.WAV",
        "a/b/y.mp3",
        ".DS_Store",
        "a/._x.wav",
        "a/Thumbs.db",
        "README",
        "__MACOSX/a/x.wav",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/b/up").symlink_to(tmp_path)
    assert find_audio(tmp_path) == [tmp_path / "a/b/y.mp3", tmp_path / "a/x.WAV"]


@pytest.mark.parametrize("change", [lambda x: x + 0.3, lambda x: np.pad(x, 999), lambda x: np.pad(x, 99) - 0.2])
def test_an_offset_or_digital_silence_leaves_a_clip_the_same(change):
    x = 0.1 * noise(4410)
    assert relative_error(prepare_clip(change(x), 44100, 16000), prepare_clip(x, 44100, 16000)) < 1e-5


@pytest.mark.parametrize("audio", [np.zeros(500), np.ones(1), np.array([0.1, -0.1])])
def test_a_clip_is_never_left_empty(audio):
    assert len(prepare_clip(audio, 96000, 16000)) == 1
