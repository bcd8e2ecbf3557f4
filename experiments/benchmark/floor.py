"""The least that a command on JAX can do with a file: start up, decode, mix down and resample.

python -m experiments.benchmark.floor AUDIO SAMPLE_RATE
"""

import gc
import os
import sys

BLOCK = 2**16


def main(path: str, sample_rate: str) -> None:
    gc.disable()  # As the commands do while they import.
    import jax
    import numpy as np
    import soundfile
    import soxr

    jax.devices()
    with soundfile.SoundFile(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, int(sample_rate), 1)
        shares = np.full(file.channels, 1 / file.channels, np.float32)
        while len(block := file.read(BLOCK, "float32", always_2d=True)):
            resampler.resample_chunk(block @ shares)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)
