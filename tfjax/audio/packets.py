"""Decoding compressed packets with FFmpeg."""

import av
import numpy as np

from tfjax.audio.limits import require_format
from tfjax.audio.pieces import Block

# These codecs' checksums can be relied on. Some MP3 encoders write wrong ones.
_CHECKSUMMED = {"flac", "wavpack", "tta", "ac3", "eac3"}


def new_decoder(codec: str, setup: bytes | None = None) -> av.AudioCodecContext:
    """A decoder for bare packets. `setup` is the codec's own header."""
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.extradata = setup
    return strict(decoder)


def strict(decoder: av.AudioCodecContext) -> av.AudioCodecContext:
    """Makes a decoder refuse a packet whose checksum is wrong, and not play it as noise."""
    checks = {"err_detect": "crccheck+explode"} if decoder.name in _CHECKSUMMED else {}
    decoder.options = {"request_sample_fmt": "flt", **checks} if decoder.name == "libopus" else {**checks}
    decoder.thread_count = 1  # With threads, an error would be raised some packets late.
    return decoder


def decode_packet(decoder: av.AudioCodecContext, content: bytes) -> list[Block] | None:
    """A packet's samples, or None if it is damaged."""
    packet = av.Packet(len(content))  # FFmpeg reads past a packet's end, so it must allocate the memory itself.
    packet.update(content)
    try:
        return [as_block(frame) for frame in decoder.decode(packet)]
    except av.FFmpegError:
        return None


def as_block(frame: av.AudioFrame) -> Block:
    channels = frame.layout.nb_channels
    require_format(frame.sample_rate, channels)
    values = frame.to_ndarray()
    samples = values.T if frame.format.is_planar else values.reshape(-1, channels)
    if samples.dtype.kind != "f":
        full_scale = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples.astype(np.float32) / full_scale - (samples.dtype.kind == "u")
    return Block(samples, frame.sample_rate)
