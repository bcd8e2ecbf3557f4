import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfjax
from tests.helpers import noise, relative_error
from tests.reference import front_end as twins


@given(st.integers(1, 500), st.floats(-20, 40), st.floats(-5, 2))
def test_the_measured_snr_is_the_one_asked_for(length, snr, level):
    audio = noise(2, 500) * np.float32([[10**level], [1]])
    mixed = np.asarray(tfjax.mix_at_snr(audio, noise(2, 500, seed=1), np.float32([snr, 0]), lengths=[length, 500]))
    clean = np.float64(audio[0, :length])
    assert 10 * np.log10(np.sum(clean**2) / np.sum((mixed[0, :length] - clean) ** 2)) == pytest.approx(snr, abs=0.01)
    assert not mixed[0, length:].any()


@pytest.mark.parametrize("samples", [70, 900])
def test_a_noise_of_another_length_wraps_or_is_cut(samples):
    audio, other = noise(3, 500), noise(samples, seed=1)
    assert relative_error(tfjax.mix_at_snr(audio, other, 5)[1], twins.mix_at_snr(audio[1], other, 5)) < 1e-6


def test_silence_gives_finite_values_and_gradients():
    audio, other = (
        np.stack([noise(50), np.zeros(50), np.zeros(50)]),
        np.stack([np.zeros(50), noise(50), np.zeros(50)]),
    )
    np.testing.assert_array_equal(tfjax.mix_at_snr(audio, other, 0), audio)
    assert np.isfinite(jax.grad(lambda a, n: tfjax.mix_at_snr(a, n, 0).sum(), (0, 1))(audio, other)).all()
