"""Uncompressed files whose headers give the wrong length."""

import struct
import tracemalloc

import numpy as np
import pytest

from tests.audio.encoding import ID3V1, WAV, Kind, encode, id3v2, marked
from tfjax import InputError
from tfjax.audio.reading import open_audio, read_audio

SOUND = marked(1, [0.5])
LIST = b"LIST" + struct.pack("<I", 52) + b"INFOINAM" + struct.pack("<I", 40) + b"z" * 40
# The bytes that come just before each format's length, how it is packed, and what it counts besides samples.
FIELDS = {
    "WAV": (b"data", 4, "<I", 0),
    "RF64": (b"ds64", 16, "<Q", 0),
    "W64": (b"data", 16, "<Q", 24),
    "AIFF": (b"SSND", 4, ">I", 8),
    "CAF": (b"data", 4, ">Q", 4),
    "AU": (b".snd", 8, ">I", 0),
}


def claiming(container, content, size):
    name, offset, packing, extra = FIELDS[container]
    content = bytearray(content)
    struct.pack_into(packing, content, content.index(name) + offset, size + extra)
    return content


@pytest.mark.parametrize("claimed", [0, 2000, 10**6])
@pytest.mark.parametrize("container", FIELDS)
def test_a_stale_header_gives_the_samples_that_are_there(read, container, claimed):
    content = encode(Kind("", container, "PCM_16"), SOUND)
    result = read(claiming(container, content, claimed))
    assert np.array_equal(result.samples, read(content).samples) and result.seconds == 1 and not result.warnings


@pytest.mark.parametrize("claimed", [0, 2000, 2**32 - 1])
@pytest.mark.parametrize("trailer", [LIST, LIST + b"note\2\0\0\0hi", ID3V1], ids=["list", "chunks", "tag"])
def test_metadata_is_not_sound_behind_a_wrong_length_either(read, claimed, trailer):
    assert read(claiming("WAV", encode(WAV, SOUND), claimed) + trailer).seconds == 1


@pytest.mark.parametrize("stray", [b"", b"\0", b"\0\0", b"\x7f\x01\x02", b"stray", bytes(12), b"\xff" * 100])
@pytest.mark.parametrize(
    "trailer", [LIST, b"cue \4\0\0\0\0\0\0\0" + LIST, id3v2(b"z" * 99)], ids=["list", "cue", "id3"]
)
def test_stray_bytes_before_metadata_make_no_click(read, stray, trailer):
    content = encode(WAV, SOUND)
    np.testing.assert_array_equal(read(content + stray + trailer).samples, read(content).samples)


@pytest.mark.parametrize("trailer", [b"own!\x28\0\0\0" + b"z" * 40, LIST[:30]], ids=["unknown", "cut off"])
def test_an_odd_chunk_is_not_sound(read, trailer):
    assert read(encode(WAV, SOUND) + trailer).seconds == 1


@pytest.mark.parametrize("spelling", [b"abcd\x10\0\0\0", b"TAG!"])
def test_samples_that_spell_a_chunk_are_still_sound(read, spelling):
    content = claiming("WAV", encode(WAV, SOUND), 2000)
    content[2044 : 2044 + len(spelling)] = spelling
    assert read(content).seconds == 1


@pytest.mark.parametrize(
    ("container", "claimed", "trailer"),
    [("WAV", None, b""), ("WAV", None, LIST), ("WAV", 2**32 - 1, LIST), ("AIFF", None, b""), ("RF64", 64_000, b"")],
    ids=["wrapped", "wrapped with tags", "saturated", "aiff", "rf64"],
)
def test_a_file_of_over_4_gib_has_its_whole_length(tmp_path, container, claimed, trailer):
    path = sparse(tmp_path, container, claimed, trailer)
    with open_audio(path) as file:
        assert file.frames == 2**30 + 32_000
        np.testing.assert_allclose(next(file.blocks())[:16_000], SOUND, atol=1e-6)
    with pytest.raises(InputError, match="lasts 67111 s"):
        read_audio(path)


def test_a_wrapped_wav_is_read_to_its_end_in_constant_memory(tmp_path):
    count, last = 0, None
    tracemalloc.start()
    with open_audio(sparse(tmp_path, "WAV", None, LIST, "FLOAT")) as file:
        for block in file.blocks():
            count, last = count + len(block), block
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2**30 + 32_000 and np.array_equal(last[-16_000:], SOUND) and peak < 2**24


def sparse(folder, container, claimed, trailer, codec="PCM_32"):
    """The sound, 4 GiB of silence that take no room on disk, and the sound again."""
    content = encode(Kind("", container, codec), SOUND)
    with (folder / "long").open("wb") as file:
        file.write(claiming(container, content, 128_000 if claimed is None else claimed))
        file.seek(2**32, 1)
        file.write(content[-64_000:] + trailer)
    return folder / "long"
