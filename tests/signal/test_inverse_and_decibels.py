import librosa
import numpy as np
import pytest

import tfjax
from tests.helpers import noise


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (1, {}),
        (4801, {}),
        (999, dict(n_fft=401, hop=160, window="hann")),
        (640, dict(n_fft=64, hop=32, window="boxcar")),
    ],
)
def test_istft_inverts_stft(samples, options):
    x = noise(2, samples)
    np.testing.assert_allclose(tfjax.istft(tfjax.stft(x, **options), length=samples, **options), x, atol=1e-4)


def test_istft_of_changed_spectra_is_librosas():
    spectra = np.asarray(tfjax.stft(noise(1280))) * (noise(21, 513, seed=1) > 0)
    np.testing.assert_allclose(
        tfjax.istft(spectra), librosa.istft(spectra.T, hop_length=64, window="hamming"), atol=1e-5
    )


def test_istft_gives_each_clip_of_a_padded_batch():
    x, lengths = noise(2, 4801), np.array([4801, 700])
    spectra = tfjax.stft(x, lengths=lengths).at[1, 11:].set(np.nan)
    audio = tfjax.istft(spectra, lengths=tfjax.frame_count(lengths, 64), length=4801)
    np.testing.assert_allclose(audio, x * (np.arange(4801) < lengths[:, None]), atol=1e-4)


@pytest.mark.parametrize(
    ("spectra", "options", "message"),
    [
        (np.ones((3, 9)), {}, "must be complex"),
        (np.ones((3, 9), complex), dict(n_fft=32), "have 9 bins .* gives 17"),
        (np.ones((3, 9), complex), dict(hop=16, window="hann"), "hop=16 leaves gaps"),
    ],
)
def test_istft_refuses_what_has_no_inverse(spectra, options, message):
    with pytest.raises(tfjax.InputError, match=message):
        tfjax.istft(spectra, **options)


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize("range_db", [None, 30.0])
def test_decibels_are_librosas_for_each_clip(name, range_db):
    images = noise(2, 20, 6) ** 8 * np.float32([1e4, 1e-4])[:, None, None]
    images[1, 12:] = np.nan
    levels = getattr(tfjax, name)(images, lengths=[20, 12], reference=2.0, range_db=range_db)
    for level, image in ((levels[0], images[0]), (levels[1, :12], images[1, :12])):
        np.testing.assert_allclose(level, getattr(librosa, name)(image, ref=2.0, top_db=range_db), atol=1e-4)
    assert not levels[1, 12:].any()
