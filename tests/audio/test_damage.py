"""Damage costs only the sound that it hits, and is reported with its time."""

import functools
import io
import re

import av
import numpy as np
import pytest

from tests.audio import encoding as kinds
from tests.audio.encoding import encode, marked
from tfjax import InputError

MARKS, SECONDS = [0.5, 5.3, 7.5], 8
FRAGILE = [kinds.MP3, kinds.CONSTANT_MP3, kinds.BARE_MP3, kinds.AAC, kinds.VORBIS, kinds.OGG_OPUS, kinds.OGG_FLAC]
FRAGILE += [kinds.FLAC, kinds.WEBM, kinds.LIVE_WEBM, kinds.M4A, kinds.ALAC, kinds.MP4]


@functools.cache
def whole(kind):
    rate = 48_000 if kind == kinds.VORBIS or 16_000 not in kind.rates else 16_000
    return encode(kind, marked(SECONDS, MARKS, rate), rate)


def overwritten(content, share=0.4, count=1500, filler=None):
    start = int(share * len(content))
    return (
        content[:start]
        + (filler * count if filler else np.random.default_rng(0).bytes(count))
        + content[start + count :]
    )


def warned_time(warning):
    return float(re.search(r"sound\.wav: damaged at ([\d.]+) s", warning)[1])


@pytest.mark.parametrize("filler", [None, b"\0", b"\xff"], ids=["random", "zeros", "ones"])
@pytest.mark.parametrize("kind", FRAGILE, ids=str)
def test_later_times_stay_true_after_damage(read, tmp_path, kind, filler):
    intact, damaged = read(whole(kind)), []
    count = 5000 if kind == kinds.ALAC else 1500  # ALAC has no checksum, so the damage must reach a packet's header.
    result = read(overwritten(whole(kind), count=count, filler=filler), on_damage=damaged.append)
    precision = 1024 / 16_000 + 0.001 if kind == kinds.AAC else 0.002  # Raw AAC's frames can only be estimated.
    assert abs(result.seconds - intact.seconds) < precision
    assert np.abs(result.errors(MARKS) - intact.errors(MARKS)).max() < precision
    assert damaged == [tmp_path / "sound.wav"] and 1.9 < (time := warned_time(result.warnings[0])) < 3.7
    assert np.abs(result.samples[round((time + 0.01) * result.rate) :][:100]).max() < 1e-6  # Opus is resampled.


@pytest.mark.parametrize(
    "kind", [kinds.MP3, kinds.CONSTANT_MP3, kinds.VORBIS, kinds.OGG_OPUS, kinds.FLAC, kinds.WEBM], ids=str
)
@pytest.mark.parametrize("inserted", [b"", b"junk" * 500], ids=["lost", "added"])
def test_later_times_stay_true_where_bytes_are_lost_or_added(read, kind, inserted):
    content = whole(kind)
    start = len(content) * 2 // 5
    result = read(content[:start] + inserted + content[start + 1111 :])
    assert np.abs(result.errors(MARKS)).max() < 0.002 and len(result.warnings) == 1


@pytest.mark.parametrize("kind", [kinds.FLAC, kinds.OGG_FLAC], ids=str)
def test_one_wrong_bit_in_lossless_sound_leaves_the_rest_exact(read, kind):
    content = bytearray(whole(kind))
    content[len(content) // 2] ^= 4
    result, intact = read(content), read(whole(kind)).samples
    changed = result.samples != intact
    assert not result.samples[changed].any() and 0 < changed.mean() < 0.15 and len(result.warnings) == 1


def test_damage_deep_in_a_flac_repeats_and_drops_no_sample(read):
    content = encode(kinds.FLAC, marked(40, [39]))
    result, intact = read(overwritten(content, 0.9, 10)), read(content).samples
    assert np.count_nonzero(result.samples != intact) <= 4096 and 35 < warned_time(result.warnings[0]) < 37


@pytest.mark.parametrize("kind", [kinds.MP3, kinds.VORBIS, kinds.FLAC, kinds.WEBM], ids=str)
@pytest.mark.parametrize("share", [0.15, 0.97])
def test_damage_near_an_end_leaves_a_joined_file_at_its_time(read, kind, share):
    result = read(overwritten(whole(kind), share, 400) + whole(kind))
    assert abs(result.errors([SECONDS + 0.5])[0]) < 0.002 and len(result.warnings) == 1


@pytest.mark.parametrize(
    ("kind", "start"), [(kinds.MP3, 400), (kinds.CONSTANT_MP3, 400), (kinds.OGG_OPUS, 400), (kinds.M4A, 44)], ids=str
)
def test_damage_to_the_first_packets_shifts_nothing(read, kind, start):
    result = read(whole(kind)[:start] + b"\xaa" * 700 + whole(kind)[start + 700 :])
    assert np.abs(result.errors(MARKS[1:])).max() < 0.002 and warned_time(result.warnings[0]) < 0.1


@pytest.mark.parametrize("kind", [kinds.WEBM, kinds.OGG_OPUS], ids=str)
def test_packets_that_were_never_written_leave_silence(read, kind):
    sound = marked(3, [2.5], 48_000)
    result = read(encode(kind, sound, 48_000, retime=lambda time: None if 1 < time < 1.5 else time))
    assert abs(result.errors([2.5])[0]) < 0.002


def test_one_packet_that_the_demuxer_passes_over_is_noticed(read):
    content = bytearray(whole(kinds.LIVE_WEBM))
    with av.open(io.BytesIO(content)) as file:
        block = content.rindex(0xA3, 0, [packet.pos for packet in file.demux()][110] - 1)
    content[block] = 0xEC  # The block's name becomes that of padding.
    result = read(content)
    assert np.abs(result.errors(MARKS)).max() < 0.002 and len(result.warnings) == 1


FRAGMENTED_M4A = kinds.M4A._replace(options=kinds.FRAGMENTED)


@pytest.mark.parametrize("kind", [*FRAGILE[:10], FRAGMENTED_M4A], ids=str)
def test_a_file_that_is_cut_off_gives_its_start(read, kind):
    intact, result = read(whole(kind)), read(whole(kind)[: len(whole(kind)) * 3 // 5])
    assert 3 < result.seconds < 5.2 and np.array_equal(result.samples[:40_000], intact.samples[:40_000])
    if kind != FRAGMENTED_M4A:
        states_its_length = kind in (kinds.MP3, kinds.CONSTANT_MP3, kinds.FLAC, kinds.WEBM)
        assert len(result.warnings) == states_its_length


def test_an_m4a_that_lost_its_index_is_refused(read):
    with pytest.raises(InputError, match="not readable as audio"):
        read(whole(kinds.M4A)[:9000])


@pytest.mark.parametrize("kind", [kinds.LIVE_WEBM, kinds.WEBM, kinds.OGG_OPUS], ids=str)
def test_an_absurd_timestamp_adds_no_silence(read, kind):
    content = encode(kind, marked(3, [], 48_000), 48_000, retime=lambda time: time + 10**6 * (time > 1.5))
    if kind == kinds.WEBM:  # As if only the timestamps were damaged, and not the length.
        start = content.index(b"\x44\x89\x88") + 3
        content = content[:start] + np.array(3000, ">f8").tobytes() + content[start + 8 :]
    result = read(content)
    assert abs(result.seconds - 3) < 0.03 and "later times may be early" in result.warnings[0]


def test_a_file_with_much_damage_gives_few_warnings(read):
    content, calls = whole(kinds.CONSTANT_MP3), []
    for share in np.linspace(0.1, 0.9, 12):
        content = overwritten(content, share, 300)
    result = read(content, on_damage=calls.append)
    assert len(result.warnings) == 6 and "7 more places" in result.warnings[-1] and len(calls) == 1
    assert result.seconds == SECONDS
