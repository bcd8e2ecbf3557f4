"""Writes a sound whose timing is easy to measure, in every supported container and codec."""

import io
import struct
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
import soundfile

MARK_SECONDS = 0.2


class Kind(NamedTuple):
    """A way to encode. An upper-case container is written by libsndfile, and any other by FFmpeg."""

    suffix: str
    container: str
    codec: str
    rates: tuple[int, ...] = (16_000, 22_050, 44_100, 48_000)
    channels: tuple[int, ...] = (1, 2)
    delay: int = 0  # Samples of the encoder's delay, where the format does not state it.
    padding: int = 0  # The most samples that fill out the last frame, where the format does not state them.
    options: tuple[tuple[str, str], ...] = ()
    video: str | None = None

    def __str__(self):
        return "-".join(filter(None, [self.container, self.codec, self.video, *(name for name, _ in self.options)]))


OPUS, BROADCAST, MANY = (16_000, 48_000), (44_100, 48_000), (1, 2, 6, 8)
FRAGMENTED = (("movflags", "empty_moov"), ("frag_duration", "500000"))

WAV = Kind("wav", "WAV", "PCM_16", channels=MANY)
FLAC = Kind("flac", "FLAC", "PCM_16", channels=MANY)
MP3 = Kind("mp3", "MP3", "MPEG_LAYER_III")  # At a variable bit rate.
CONSTANT_MP3 = Kind("mp3", "mp3", "libmp3lame", (48_000,))  # At other rates, some FFmpegs write it wrongly.
BARE_MP3 = Kind("mp3", "mp3", "libmp3lame", delay=1105, padding=1152, options=(("write_xing", "0"),))
AAC = Kind("aac", "adts", "aac", padding=1024)
M4A = Kind("m4a", "ipod", "aac", padding=1024)
ALAC = Kind("m4a", "ipod", "alac", channels=MANY)
VORBIS = Kind("ogg", "OGG", "VORBIS", channels=MANY)
OGG_OPUS = Kind("opus", "ogg", "libopus", OPUS)
OGG_FLAC = Kind("oga", "ogg", "flac")
WEBM = Kind("webm", "webm", "libopus", (48_000,), options=(("cluster_time_limit", "500"),))
LIVE_WEBM = Kind("webm", "webm", "libopus", (48_000,), options=(("live", "1"), ("cluster_time_limit", "500")))
MP4 = Kind("mp4", "mp4", "aac", padding=1024, video="mpeg4")

KINDS = [
    *(WAV, FLAC, MP3, CONSTANT_MP3, BARE_MP3, AAC, M4A, ALAC, VORBIS, OGG_OPUS, OGG_FLAC, WEBM, LIVE_WEBM, MP4),
    *(Kind("wav", "WAV", codec) for codec in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")),
    *(Kind("wav", "WAV", codec, padding=4096) for codec in ("IMA_ADPCM", "MS_ADPCM")),
    Kind("wav", "WAV", "PCM_U8", padding=1),
    Kind("wav", "WAV", "GSM610", (8_000,), (1,), delay=40, padding=640),  # It sets its gain once in 40 samples.
    Kind("wav", "wav", "libmp3lame", delay=1105, padding=1152),
    *(Kind(name.lower(), name, "PCM_16") for name in ("RF64", "W64", "AIFF", "AU", "CAF")),
    Kind("wav", "WAVEX", "PCM_24", channels=MANY),
    Kind("caf", "CAF", "ALAC_16"),
    Kind("flac", "flac", "flac"),
    Kind("opus", "OGG", "OPUS", OPUS),
    Kind("mp2", "mp2", "mp2", BROADCAST, delay=481, padding=1152),
    Kind("m4a", "mp4", "aac", delay=1024, padding=1024, options=FRAGMENTED),
    Kind("3gp", "3gp", "aac", padding=1024),
    Kind("mka", "matroska", "flac"),
    Kind("ac3", "ac3", "ac3", BROADCAST, delay=256, padding=1536),
    Kind("eac3", "eac3", "eac3", BROADCAST, delay=256, padding=1536),
    Kind("wma", "asf", "wmav2", BROADCAST, delay=2048, padding=2048),
    Kind("wv", "wv", "wavpack"),
    Kind("tta", "tta", "tta"),
    Kind("mov", "mov", "pcm_s16le", video="mpeg4"),
    Kind("mkv", "matroska", "aac", delay=1024, padding=1024, video="mpeg4"),
    Kind("webm", "webm", "libopus", (48_000,), video="libvpx"),
    Kind("ogv", "ogg", "libopus", OPUS, video="libvpx"),
    Kind("avi", "avi", "libmp3lame", delay=1105, padding=1152, video="mpeg4"),
    Kind("flv", "flv", "aac", delay=1024, padding=1024, video="flv"),
    Kind("mpg", "mpeg", "mp2", BROADCAST, delay=481, padding=1152, video="mpeg2video"),
    Kind("mts", "mpegts", "aac", delay=1024, padding=1024, video="mpeg2video"),
]


def marked(seconds, marks, rate=16_000, seed=0):
    """Faint noise, with a short tone centred on each of the times `marks`."""
    times = np.arange(round(seconds * rate)) / rate
    envelope = sum(np.cos(np.pi * np.clip((times - mark) / MARK_SECONDS, -0.5, 0.5)) ** 2 for mark in marks)
    noise = 0.01 * np.random.default_rng(seed).standard_normal(len(times))
    return (0.5 * envelope * np.sin(2 * np.pi * 700 * times) + noise).astype(np.float32)


def mark_times(samples, rate, marks):
    """Where the tone near each of `marks` is centred."""
    times = np.arange(len(samples)) / rate
    weights = [samples.astype(float) ** 4 * (np.abs(times - mark) < MARK_SECONDS) for mark in marks]
    assert all(weight.max() > 0.1**4 for weight in weights), "a tone is missing"
    return np.array([np.average(times, weights=weight) for weight in weights])


def encode(kind, mono, rate=16_000, channels=1, retime=None):
    """A file's bytes. `retime` changes each packet's time in seconds, or drops the packet by giving None."""
    buffer, samples = io.BytesIO(), np.repeat(mono[:, None], channels, axis=1)
    if kind.container.isupper():
        with soundfile.SoundFile(buffer, "w", rate, channels, kind.codec, format=kind.container) as file:
            for start in range(0, len(samples), 2**14):
                file.write(samples[start : start + 2**14])
        return buffer.getvalue()
    with av.open(buffer, "w", kind.container, container_options={"fflags": "bitexact", **dict(kind.options)}) as file:
        layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1(wide)"}[channels]
        sound = file.add_stream(kind.codec, rate, layout=layout)
        if kind.codec == "wmav2":
            sound.codec_context.bit_rate = 64_000
        if kind.video:
            _add_pictures(file, kind.video, len(mono) / rate)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        for packet in [*sound.encode(frame), *sound.encode(None)]:
            if retime:
                if (time := retime(packet.pts * float(packet.time_base))) is None:
                    continue
                packet.pts = packet.dts = round(time / float(packet.time_base))
            file.mux(packet)
    return buffer.getvalue()


def silent_video():
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as file:
        _add_pictures(file, "mpeg4", 1)
    return buffer.getvalue()


def _add_pictures(file, codec, seconds):
    stream = file.add_stream(codec, 25, width=32, height=32, pix_fmt="yuv420p")
    for index in range(int(25 * seconds)):
        frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), index % 256, np.uint8), "rgb24")
        frame.pts = index
        file.mux(stream.encode(frame))
    file.mux(stream.encode(None))


def id3v2(picture=b""):
    """A tag with cover art."""
    content = b"\0image/jpeg\0\x03\0" + picture
    frame = b"APIC" + struct.pack(">IH", len(content), 0) + content
    return b"ID3\x03\0\0" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame


def ape_tag(header=True):
    item = struct.pack("<II", 300, 0) + b"Title\0" + b"x" * 300
    ends = [b"APETAGEX" + struct.pack("<4I8x", 2000, len(item) + 32, 1, header << 31 | top << 29) for top in (1, 0)]
    return ends[0] * header + item + ends[1]


ID3V1 = b"TAG" + b"t\xeftle".ljust(125, b"\0")
