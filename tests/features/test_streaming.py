import numpy as np
import pytest

import tfjax
from tests.helpers import noise, relative_error
from tfjax.features.streaming import KERNELS

OPTIONS = {
    "stft": dict(n_fft=64, hop=200),
    "gammatone_bank": dict(bands=2, fmin=900),
    "cochleogram": dict(bands=2, fmin=300),
    "cqt": dict(fmin=2000),
    "cif": dict(sample_rate=2000),
    "cqt_image": dict(sample_rate=1000),
}


@pytest.mark.parametrize("transform", KERNELS, ids=lambda transform: transform.__name__)
def test_a_stream_gives_what_the_whole_signal_gives(transform):
    x, options = noise(2, 2000), OPTIONS.get(transform.__name__, {})
    chunks = np.split(x, [0, 1000], axis=1)
    frames = np.concatenate(list(tfjax.transform_stream(transform, chunks, **options)), axis=1)
    assert relative_error(frames, transform(x, **options)) < 1e-4


@pytest.mark.parametrize("options", [dict(n_fft=32, hop=5), dict(n_fft=8, hop=50)])
@pytest.mark.parametrize("seed", range(5))
def test_a_frame_comes_with_its_last_sample_wherever_the_chunks_end(options, seed):
    x, ends = noise(300), np.sort(np.random.default_rng(seed).integers(300, size=30))
    parts = list(tfjax.transform_stream(tfjax.spectrogram, np.split(x, ends), **options))
    assert relative_error(np.concatenate(parts), tfjax.spectrogram(x, **options)) < 1e-5
    last_samples = np.arange(300) * options["hop"] + options["n_fft"] // 2 - 1
    assert np.cumsum([len(part) for part in parts[:30]]).tolist() == [np.sum(last_samples < end) for end in ends]


@pytest.mark.parametrize(
    ("transform", "chunks", "options", "message"),
    [
        (tfjax.mfcc, [], {}, "mfcc has no stream"),
        (tfjax.stft, [], dict(lengths=3), "lengths is no option"),
        (tfjax.stft, [np.zeros(5, np.int16)], {}, "int16"),
        (tfjax.stft, [noise(2, 5), noise(5)], {}, "same batch axes"),
    ],
)
def test_bad_streams_are_named(transform, chunks, options, message):
    with pytest.raises(tfjax.InputError, match=message):
        list(tfjax.transform_stream(transform, chunks, **options))
