import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfjax
from tests.helpers import noise, relative_error, tone
from tests.reference import centrist as twins


@pytest.mark.parametrize("options", [{}, dict(sample_rate=16000, n_fft=401, hop=100, bands=20, fmin=300)])
def test_gammatone_spectrogram(options):
    x = noise(5000)
    assert relative_error(tfjax.gammatone_spectrogram(x, **options), twins.gammatone_spectrogram(x, **options)) < 1e-3


def test_jet():
    image = np.linspace(0, 1, 60, dtype=np.float32).reshape(6, 10)
    np.testing.assert_allclose(tfjax.jet(image), twins.jet(image), atol=1e-6)


@given(st.integers(0, 999), st.integers(1, 12))
def test_census_and_histograms(seed, length):
    image = noise(12, 10, seed=seed).round()  # With ties.
    codes, expected = tfjax.census(image, lengths=length), twins.census(image[:length])
    np.testing.assert_array_equal(codes, np.pad(expected, [(0, 12 - length), (0, 0)]))
    np.testing.assert_array_equal(tfjax.patch_histograms(codes, lengths=length), twins.patch_histograms(expected))


@pytest.mark.parametrize("options", [{}, dict(colour=False, depth=6, square_root=True)])
def test_centrist_matches_the_twin_whatever_the_gain_and_padding(options):
    x = noise(12000) * np.exp(-np.arange(12000, dtype=np.float32) / 1100)
    batch = np.stack([np.r_[gain * x, noise(6000)] for gain in (1, 2**-10, 0, 1)])
    features = tfjax.centrist(batch, lengths=[12000, 12000, 12000, 1], **options)
    assert relative_error(features[0], twins.centrist(x, **options)) < 1e-3
    np.testing.assert_allclose(features[1], features[0], atol=1e-6)
    assert not features[2].any() and np.isfinite(features).all()


@given(st.integers(1, 4000), st.sampled_from(["quietest", "lead-in"]))
def test_estimate_snr_matches_the_twin(length, method):
    x = noise(4000) * np.repeat(np.float32([0.3, 1, 0.01, 0.1]), 1000)
    assert float(tfjax.estimate_snr(x, lengths=length, method=method)) == pytest.approx(
        twins.estimate_snr(x[:length], method=method), abs=0.01
    )


@pytest.mark.parametrize("snr", [0, 10, 20])
def test_only_the_default_estimate_needs_no_silent_lead_in(snr):
    late = np.pad(tone(900, 24000, 48000), (9600, 0))
    mixed = tfjax.mix_at_snr(np.stack([late, late[::-1]]), noise(2, len(late)), snr)
    np.testing.assert_allclose(tfjax.estimate_snr(mixed, sample_rate=48000), snr, atol=0.8)
    right, wrong = tfjax.estimate_snr(mixed, sample_rate=48000, method="lead-in").tolist()
    assert right == pytest.approx(snr, abs=0.8) and wrong == pytest.approx(-20)
