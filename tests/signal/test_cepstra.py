import jax
import librosa
import numpy as np
import pytest

import tfjax
from tests.helpers import easy_clips, noise, relative_error
from tests.reference import transforms as twins

LIBROSA_NAMES = dict(sample_rate="sr", hop="hop_length", bands="n_mels", coefficients="n_mfcc")
OTHER = dict(sample_rate=22050, n_fft=400, hop=160, bands=30, fmin=1200, fmax=9000)


def for_librosa(options):
    return {"sr": 16000} | {LIBROSA_NAMES.get(name, name): value for name, value in options.items()}


def padded_beside_a_loud_clip(x):
    return np.stack([np.concatenate([x, 9 + x]), 1e3 * np.concatenate([x, x])]), [len(x), 2 * len(x)]


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (tfjax.mel_spectrogram, librosa.feature.melspectrogram, {}),
        (tfjax.mel_spectrogram, librosa.feature.melspectrogram, OTHER),
        (tfjax.mfcc, librosa.feature.mfcc, {}),
        (tfjax.mfcc, librosa.feature.mfcc, OTHER | dict(coefficients=13)),
    ],
)
def test_mel_functions_are_librosas(ours, theirs, options):
    x = np.r_[noise(5000), np.zeros(4000, np.float32)]
    batch, lengths = padded_beside_a_loud_clip(x)
    expected, actual = theirs(y=x, **for_librosa(options)).T, ours(batch, lengths=lengths, **options)[0]
    assert relative_error(actual[: len(expected)], expected) < 1e-5 and not actual[len(expected) :].any()


def test_mel_frequencies_are_librosas():
    np.testing.assert_allclose(tfjax.mel_frequencies(bands=40), librosa.mel_frequencies(42, fmax=8000)[1:-1])


@pytest.mark.parametrize(
    "options",
    [{}, dict(sample_rate=8000, hop=80, time_constant=0.06, gain=0.8, bias=10, power=0.25, eps=1e-3)],
)
def test_pcen_is_librosas(options):
    image = noise(75, 6) ** 2 * np.float32([1e-6, 1e-3, 1, 1e3, 1e6, 0])
    batch, lengths = padded_beside_a_loud_clip(image)
    actual = tfjax.pcen(batch, lengths=lengths, **options)[0]
    np.testing.assert_allclose(actual[:75], librosa.pcen(image.T, **for_librosa(options)).T, rtol=1e-4)
    assert not actual[75:].any()


@pytest.mark.parametrize(
    "options",
    [{}, dict(sample_rate=8000, coefficients=9, window_length=200, hop=40, bands=24, fmin=50, fmax=3000)],
)
def test_gtcc_matches_the_twin_on_a_tonal_sound(options):
    x = easy_clips()["bell"][0].samples
    assert relative_error(tfjax.gtcc(x, **options), twins.gtcc(x, **options)) < 1e-3


def test_deltas_are_central_differences():
    image = noise(9, 3)
    padded = np.pad(image, [(1, 1), (0, 0)], mode="edge")
    actual = tfjax.deltas(np.r_[image, noise(4, 3)], lengths=9)
    np.testing.assert_allclose(actual, np.r_[np.gradient(padded, axis=0)[1:-1], np.zeros((4, 3))], atol=1e-6)


def test_silence_gives_finite_values_and_gradients():
    def total(x):
        return (
            tfjax.mfcc(x).sum()
            + tfjax.pcen(tfjax.mel_spectrogram(x)).sum()
            + tfjax.centrist_image(x).sum()
            + tfjax.estimate_snr(x).sum()
        )

    value, gradient = jax.jit(jax.value_and_grad(total))(np.stack([np.zeros(5000), np.r_[np.zeros(4900), noise(100)]]))
    assert np.isfinite(value) and np.isfinite(gradient).all()
