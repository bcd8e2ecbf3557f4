import jax
import librosa
import numpy as np
from scipy.stats import moment

from tests.helpers import noise, relative_error
from tests.reference import centrist, transforms
from tfjax.features.statistics import block_moments, cepstral_statistics


def test_block_moments_are_scipys():
    x = noise(17 * 128) * np.linspace(1, 0.1, 17 * 128, dtype=np.float32)
    image = transforms.spectrogram(x, n_fft=256, hop=128)
    blocks = np.repeat(centrist.jet(image / image.max()), 9, axis=2).reshape(3, 9, 2, 9, 129)
    second, third = (moment(blocks, order, axis=(2, 4)) for order in (2, 3))
    actual = jax.jit(block_moments, static_argnums=2)(np.r_[x, noise(999)], len(x), 16000).reshape(3, 9, 9, 2)
    assert relative_error(actual[..., 0] ** 2, second) < 1e-4 and relative_error(actual[..., 1] ** 3, third) < 1e-4


def test_cepstral_statistics_ignore_gain_and_padding():
    x = noise(3000)
    tracks = [
        librosa.feature.mfcc(y=x / np.sqrt(np.mean(x**2)), sr=16000, n_mfcc=13, n_fft=400, hop_length=160, n_mels=40)
    ]
    for _ in range(2):
        tracks.append(librosa.feature.delta(tracks[-1], width=3, mode="nearest"))
    expected = np.r_[np.vstack(tracks).mean(1), np.vstack(tracks).var(1)]
    actual = jax.jit(cepstral_statistics, static_argnums=(2, 3))(np.r_[x / 100, noise(999)], len(x), "mfcc", 16000)
    assert relative_error(actual, expected) < 1e-4
