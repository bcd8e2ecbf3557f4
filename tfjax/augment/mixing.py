"""Adds noise to a list of clips, on the devices."""

from collections.abc import Sequence

import numpy as np
from jax import Array

from tfjax.runtime.batching import Batch, pad_clips
from tfjax.runtime.devices import Devices
from tfjax.signal.mixing import mix_at_snr


def mix_clips(
    clips: Sequence[np.ndarray], stretches: Sequence[np.ndarray], snr_db: float | None, devices: Devices
) -> list[np.ndarray]:
    """Each clip with its stretch of noise at `snr_db`. None leaves the clips clean."""
    if snr_db is None:
        return list(clips)

    def mix(batch: Batch) -> np.ndarray:
        (audio, lengths), (noise, _) = pad_clips(clips, batch), pad_clips(stretches, batch)
        return devices.map_rows(_mix, None, audio, noise, np.full(batch.rows, snr_db, np.float32), lengths)

    return [mixed[: len(clip)] for mixed, clip in zip(devices.map_batches(mix, clips), clips, strict=True)]


def _mix(_: None, audio: Array, noise: Array, snr_db: Array, lengths: Array) -> Array:
    return mix_at_snr(audio, noise, snr_db, lengths=lengths)
