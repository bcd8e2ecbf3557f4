"""Every container and codec gives all of its sound at the true time, alone or joined to another file."""

import io
import itertools
import os
import socket
import struct
import zlib

import numpy as np
import pytest
import soundfile

from tests.audio import encoding as kinds
from tests.audio.encoding import ID3V1, KINDS, ape_tag, encode, id3v2, marked, silent_video
from tests.helpers import run_python
from tfjax import InputError
from tfjax.audio.finding import find_audio
from tfjax.audio.reading import open_audio, read_audio

PRECISION = 0.002  # Seconds.


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_length_and_timing_survive(read, kind, seed):
    random = np.random.default_rng([seed, zlib.crc32(str(kind).encode())])
    rate, channels = int(random.choice(kind.rates)), int(random.choice(kind.channels))
    seconds = random.uniform(1.2, 2)
    marks = [random.uniform(0.15, 0.4), seconds - random.uniform(0.2, 0.4)]
    result = read(encode(kind, marked(seconds, marks, rate, seed), rate, channels), f"a.{kind.suffix}")
    assert (result.rate, result.warnings, result.samples.dtype) == (rate, [], np.float32)
    assert np.abs(result.errors(marks)).max() < PRECISION + kind.delay / rate
    slack = 1.5 if kind.container.isupper() else PRECISION * rate
    assert abs(len(result.samples) - seconds * rate) < slack + kind.delay + kind.padding


@pytest.mark.parametrize("seconds", [0.03, 1.3])
@pytest.mark.parametrize(
    "kind",
    [kinds.WAV, kinds.FLAC, kinds.VORBIS, kinds.MP3, kinds.CONSTANT_MP3, kinds.BARE_MP3, kinds.OGG_OPUS],
    ids=str,
)
def test_the_samples_are_those_of_libsndfile(read, kind, seconds):
    content = encode(kind, marked(seconds, [0.02], 48_000), 48_000, 2)
    expected = soundfile.read(io.BytesIO(content), dtype="float32")[0].mean(axis=1)
    np.testing.assert_allclose(read(content).samples, expected, atol=0 if kind.codec == "PCM_16" else 1e-5)


def test_an_mp3_at_a_free_bit_rate_is_read(read):
    content = encode(kinds.BARE_MP3, marked(2, [1], 48_000), 48_000)
    start = content.index(b"\xff\xfb")
    free = content.replace(content[start : start + 3], b"\xff\xfb" + bytes([content[start + 2] & 15]))
    np.testing.assert_allclose(read(free).samples, read(content).samples, atol=1e-5)


def test_a_variable_rate_mp3_with_no_length_is_read_whole(read):
    content = encode(kinds.MP3, np.pad(30 * marked(1, [], 44_100), (0, 5 * 44_100)), 44_100)
    result = read(content[content.index(b"\xff\xfb", 4) :])
    assert 6 <= result.seconds < 6.06 and not result.warnings


@pytest.mark.parametrize("claimed", [0, 1, 8192, 20_000])
def test_a_flac_with_no_length_or_a_stale_one_is_read_whole(read, claimed):
    content = encode(kinds.FLAC, marked(3, [1]))
    result = read(content[:22] + struct.pack(">I", claimed) + content[26:])
    assert np.array_equal(result.samples, read(content).samples) and not result.warnings


JOINABLE = [kinds.MP3, kinds.CONSTANT_MP3, kinds.BARE_MP3, kinds.AAC, kinds.VORBIS, kinds.OGG_OPUS, kinds.OGG_FLAC]
JOINABLE += [kinds.FLAC, kinds.WAV, kinds.M4A, kinds.WEBM]
TAGS = {
    "none": (b"", b""),
    "id3": (id3v2(b"\xff\xfb\x90\x00".ljust(417) * 9), ID3V1),  # The picture looks like frames.
    "ape": (id3v2() + bytes(99), ape_tag() + ID3V1),
    "ape footer": (b"", ape_tag(header=False)),
    "lyrics": (b"", b"LYRICSBEGININD0000210000021LYRICS200" + ID3V1),
}


@pytest.mark.parametrize("kind", JOINABLE, ids=str)
@pytest.mark.parametrize("forms", [[(48_000, 1)] * 2, [(48_000, 2), (16_000, 1), (48_000, 1)]], ids=["alike", "unlike"])
def test_joined_files_are_read_in_turn(read, kind, forms):
    forms = [(rate if rate in kind.rates else kind.rates[0], channels) for rate, channels in forms]
    files = [encode(kind, marked(1.3, [0.7], rate), rate, channels) for rate, channels in forms]
    alone, joined = [read(file) for file in files], read(b"".join(files))
    starts = np.cumsum([0, *(part.seconds for part in alone)])
    slack = 1024 / 48_000 if kind == kinds.AAC else 0  # Nothing marks a joint in raw AAC, so its delay stays.
    assert abs(joined.seconds - starts[-1]) < PRECISION + slack and not joined.warnings
    assert (
        np.abs(joined.errors(starts[:-1] + [0.7 + part.errors([0.7])[0] for part in alone])).max() < PRECISION + slack
    )


@pytest.mark.parametrize("kind", [kinds.MP3, kinds.BARE_MP3, kinds.AAC, kinds.FLAC, kinds.VORBIS, kinds.WAV], ids=str)
@pytest.mark.parametrize("tags", TAGS)
def test_tags_are_neither_sound_nor_damage(read, kind, tags):
    content = encode(kind, marked(1, [0.5]))
    before, after = TAGS[tags]
    if not kind.codec.lower().count("mp"):
        before = before.removesuffix(bytes(99))  # Only MP3 is found with padding outside its tag.
    for count in (1, 2):
        result = read((before + content + after) * count)
        assert np.array_equal(result.samples, read(content * count).samples) and not result.warnings


def test_a_chain_may_change_its_codec(read):
    result = read(b"".join(encode(kind, marked(1, [0.5])) for kind in (kinds.VORBIS, kinds.OGG_OPUS, kinds.OGG_FLAC)))
    assert result.seconds == 3 and np.abs(result.errors([0.5, 1.5, 2.5])).max() < PRECISION and not result.warnings


@pytest.mark.parametrize("kind", [kinds.BARE_MP3, kinds.AAC], ids=str)
def test_a_stream_may_be_caught_in_the_middle_of_a_frame(read, kind):
    result = read(encode(kind, marked(3, [2]))[1001:])
    assert 2.5 < result.seconds < 3 and not result.warnings


@pytest.mark.parametrize("kind", [kinds.OGG_OPUS, kinds.OGG_FLAC], ids=str)
def test_an_ogg_broadcast_may_be_joined_late(read, kind):
    pages = encode(kind, marked(4, [3])).split(b"OggS")
    result = read(b"OggS".join(pages[:3] + pages[5:]))
    assert 1.8 < result.seconds < 2.1 and abs(result.errors([result.seconds - 1])[0]) < PRECISION
    assert not result.warnings


def test_sound_that_starts_after_the_picture_keeps_its_place(read):
    kind = kinds.WEBM._replace(video="libvpx")
    result = read(encode(kind, marked(2, [1], 48_000), 48_000, retime=lambda time: time + 0.5))
    assert abs(result.errors([1.5])[0]) < 0.01 and not result.warnings


def test_uneven_timestamps_are_no_damage(read):
    sound, jitter = marked(2, [1.5], 48_000), itertools.cycle([0, 0.015, 0.03, 0.015])
    result = read(encode(kinds.LIVE_WEBM, sound, 48_000, retime=lambda time: time + next(jitter)))
    assert abs(result.errors([1.5])[0]) < PRECISION and not result.warnings


def test_a_tag_need_not_be_utf8(read):
    content = encode(kinds.WEBM, marked(1, [0.5], 48_000), 48_000)
    assert b"Lavf" in content and read(content.replace(b"Lav", b"L\xe9\xff")).seconds == 1


def test_a_video_with_no_sound_says_so(read):
    with pytest.raises(InputError, match=r"a\.mp4: has no sound track"):
        read(silent_video(), "a.mp4")


def test_every_kind_is_found_in_a_folder(tmp_path):
    paths = sorted({tmp_path / f"a.{kind.suffix}" for kind in KINDS})
    for path in [*paths, tmp_path / "cover.jpg", tmp_path / "album.m3u"]:
        path.touch()
    assert find_audio(tmp_path) == paths


@pytest.mark.parametrize("name", ["12:30.m4a", "concat:a|b", "a%03d.m4a", "-", os.fsdecode(b"caf\xe9.m4a")])
@pytest.mark.parametrize("kind", [kinds.ALAC, kinds.WAV], ids=str)
def test_a_name_is_only_a_name(tmp_path, monkeypatch, kind, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(encode(kind, marked(0.5, [])))
    assert len(read_audio(name)[0]) == 8000


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
        '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>{}</BaseURL></MPD>',
    ],
    ids=["hls", "concat", "dash"],
)
def test_a_playlist_opens_no_file_and_no_address(read, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(encode(kinds.AAC, marked(1, [0.5])))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        targets = ["other.aac", tmp_path / "other.aac", f"http://127.0.0.1:{server.getsockname()[1]}/other.aac"]
        for target, name in itertools.product(targets, ["list.m3u8", "list.mp3"]):
            with pytest.raises(InputError, match="not readable as audio"):
                read(text.format(target).encode(), name)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_movie_does_not_follow_a_reference_to_its_samples(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = encode(kinds.Kind("mov", "mov", "pcm_s16le"), marked(1, [0.5]))
    (tmp_path / "other.mov").write_bytes(content)
    path = b"disk:folder:other.mov\0"
    record = bytes(14) + b"\x04disk".ljust(28, b"\0") + bytes(12) + b"\x09other.mov".ljust(64, b"\0") + bytes(16)
    record += struct.pack(">HH16xhH", 1, 1, 2, len(path)) + path + struct.pack(">hH", -1, 0)
    start = content.rindex(b"url ") - 4
    movie = bytearray(content[:start] + struct.pack(">I4s", 8 + len(record), b"alis") + record + content[start + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = content.rindex(box) - 4
        struct.pack_into(">I", movie, at, struct.unpack_from(">I", movie, at)[0] + len(record) - 4)
    with pytest.raises(InputError, match=r"holds no samples|not readable"):
        read(movie, "reference.mov")


@pytest.mark.parametrize("kind", [kinds.BARE_MP3, kinds.AAC, kinds.VORBIS, kinds.LIVE_WEBM, kinds.M4A], ids=str)
def test_the_limit_holds_whatever_the_header_says(read, kind):
    content = encode(kind, marked(1, []))
    with pytest.raises(InputError, match=r"lasts at least \d+ s, and the limit is 2.5 s") as refusal:
        read(content * 500, max_seconds=2.5)
    assert int(str(refusal.value).split("at least ")[1].split()[0]) < 10


@pytest.mark.parametrize(("kind", "frames"), [(kinds.WAV, 32_000), (kinds.M4A, 32_000), (kinds.AAC, None)], ids=str)
def test_an_open_file_gives_its_claimed_length_and_closes_all_it_opened(tmp_path, kind, frames):
    (path := tmp_path / "a").write_bytes(encode(kind, marked(2, [])))
    descriptors = len(os.listdir("/dev/fd"))
    with open_audio(path) as file:
        assert (file.sample_rate, file.frames) == (16_000, frames) and next(file.blocks()).ndim == 1
    assert len(os.listdir("/dev/fd")) == descriptors


def test_wav_and_flac_do_not_load_pyav(tmp_path):
    for kind in (kinds.WAV, kinds.FLAC):
        (tmp_path / kind.suffix).write_bytes(encode(kind, marked(1, [])))
    program = "import sys, tfjax; [tfjax.read_audio(path) for path in sys.argv[1:]]; print('av' in sys.modules)"
    assert run_python("-c", program, tmp_path / "wav", tmp_path / "flac") == "False\n"
