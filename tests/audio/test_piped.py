import io
import os
import struct

import numpy as np
import pytest
import soundfile

from tests.helpers import noise
from tfjax import InputError, read_audio
from tfjax.audio import inlet as inlets
from tfjax.audio.clock import name_time, start_time
from tfjax.audio.inlet import Inlet
from tfjax.audio.piped import RAW_FORMATS, Raw, open_piped

SOUND = 0.1 * noise(9001, 2)


def encoded(samples=SOUND, form="WAV", subtype=None):
    soundfile.write(file := io.BytesIO(), samples, 16000, subtype, format=form)
    return file.getvalue()


def piped(content, raw=None, most=997):
    """The bytes come in pieces that cut samples in two."""
    file = io.BytesIO(content)
    with open_piped(Inlet(lambda _: file.read(most)), "stdin", raw) as audio:
        assert audio.sample_rate == 16000
        return np.concatenate(list(audio.blocks()))


def from_file(folder, content):
    (folder / "a").write_bytes(content)
    return read_audio(folder / "a")[0]


@pytest.mark.parametrize(
    ("form", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW")),
        *((form, "PCM_24") for form in ("WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC")),
        ("OGG", "VORBIS"),
        ("MP3", "MPEG_LAYER_III"),
    ],
)
def test_a_stream_gives_the_samples_of_its_file(tmp_path, form, subtype):
    content = encoded(SOUND, form, subtype)
    expected, samples = from_file(tmp_path, content), piped(content)
    assert 0 <= len(samples) - len(expected) <= 1152 * (form == "MP3")  # Only a file's end tells the last frame.
    np.testing.assert_array_equal(samples[: len(expected)], expected)


@pytest.mark.parametrize("length", [0, 2, 4000, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wrong_length_loses_nothing(length):
    content = encoded()
    np.testing.assert_array_equal(piped(content[:40] + struct.pack("<I", length) + content[44:]), piped(content))


@pytest.mark.parametrize("name", [b"LIST", b"acid"])
def test_metadata_is_not_heard_and_a_second_file_is(name):
    odd = encoded(SOUND[:, 0], subtype="PCM_24")
    tag, chunk = b"ID3\x03\0\0\0\0\x01\0" + bytes(128), name + struct.pack("<I", 3000) + b"x" * 3000
    np.testing.assert_array_equal(piped(tag + odd[:44] + odd + chunk + odd + chunk), np.tile(piped(odd), 2))


@pytest.mark.parametrize(
    ("name", "dtype", "scale"), [("s16le", "<i2", 2**15), ("s32be", ">i4", 2**31), ("f32le", "<f4", 1)]
)
def test_raw_samples(name, dtype, scale):
    samples = piped((SOUND * scale).astype(dtype).tobytes() + b"\0", Raw(16000, 2, *RAW_FORMATS[name]))
    np.testing.assert_allclose(samples, SOUND.mean(1), atol=2**-15)


@pytest.mark.parametrize(
    ("content", "raw", "message"),
    [
        (b"", None, "no audio came"),
        (encoded()[:30], None, "cut off"),
        (encoded()[:44], None, "holds no samples"),
        (encoded()[44:], None, "need --raw_rate"),
        (encoded(), Raw(16000, 1, "PCM_16", "LITTLE"), "has a header"),
    ],
    ids=range(5),
)
def test_what_is_no_audio_is_named(content, raw, message):
    with pytest.raises(InputError, match=f"^stdin: .*{message}"):
        piped(content, raw)


def test_samples_come_while_the_pipe_is_open_and_a_stall_is_reported_once(monkeypatch, caplog):
    monkeypatch.setattr(inlets, "STALL_SECONDS", 0)
    source, sink = os.pipe()
    os.write(sink, encoded(SOUND[:, 0])[:2044])
    with open_piped(Inlet(lambda count: os.read(source, count)), "stdin") as audio:
        blocks = audio.blocks()
        assert len(next(blocks)) == 1000
        caplog.clear()
        monkeypatch.setattr(inlets.log, "warning", lambda text, _: (warned.append(text), os.close(sink)))
        warned = []
        assert not list(blocks) and len(warned) == 1
    os.close(source)


@pytest.mark.parametrize(
    "name", ["20260412_053000.WAV", "S4A20012_20260412$053000_000.wav", "2026-04-12T05-30-00.flac", "a20260412053000"]
)
def test_the_start_in_a_name(name):
    assert str(name_time(name)) == "2026-04-12 05:30:00"


def test_the_start_in_a_header_counts_where_the_name_has_none(tmp_path):
    content, bext = encoded(), b"bext" + struct.pack("<I", 602) + (bytes(320) + b"2025:12:3123:59:58").ljust(602, b"\0")
    starts = []
    for name, chunk in (("a.wav", bext), ("20260412_053000.wav", bext), ("20260431_053000.wav", b"")):
        (tmp_path / name).write_bytes(content[:12] + chunk + content[12:])
        starts.append(str(start_time(tmp_path / name)))
    assert starts == ["2025-12-31 23:59:58", "2026-04-12 05:30:00", "None"]
