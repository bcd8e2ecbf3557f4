"""Pooling, denoising, regions and windows against their twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfjax
from tests.helpers import noise
from tests.reference import front_end as twins

seeds, lengths = st.integers(0, 999), st.integers(1, 60)


def padded_image(seed, length, bins=8):
    image = noise(60, bins, seed=seed) ** 4 * np.exp(2 * noise(60, 1, seed=seed))
    return image[:length], np.where(np.arange(60)[:, None] < length, image, np.float32(1e9))


@pytest.mark.parametrize(("inputs", "bins"), [(511, 52), (128, 52), (104, 52), (5, 8)])
def test_average_pool(inputs, bins):
    image = noise(4, inputs)
    np.testing.assert_allclose(tfjax.average_pool(image, bins=bins), twins.average_pool(image, bins), atol=1e-6)


@given(seeds, lengths, st.sampled_from([{}, dict(skip=0, edge=1)]))
def test_denoise(seed, length, options):
    image, padded = padded_image(seed, length)
    result = tfjax.denoise(padded, lengths=length, **options)
    np.testing.assert_allclose(result[:length], twins.denoise(image, **options), atol=1e-6 * image.max())
    assert not np.asarray(result)[length:].any()


def test_denoise_needs_six_frames_inside_the_margins():
    result = tfjax.denoise(np.ones((2, 22, 1)), lengths=[22, 21])
    assert result.sum((1, 2)).tolist() == [0, 21]


@given(
    seeds,
    lengths,
    st.sampled_from([{}, dict(holdoff=1, threshold=0.01, max_regions=4), dict(local_maxima=True)]),
)
def test_select_rois(seed, length, options):
    image, padded = padded_image(seed, length)
    positions, valid = map(np.asarray, tfjax.select_rois(padded, lengths=length, **options))
    assert positions[valid].tolist() == twins.select_rois(image, **options)


def test_silence_has_one_region():
    assert tfjax.select_rois(np.zeros((30, 4)))[1].tolist() == [True] + [False] * 8


@given(seeds, lengths)
def test_windows(seed, length):
    image, padded = padded_image(seed, length, bins=70)
    positions = np.array([0, length // 2, length - 1])
    for function, twin in ((tfjax.cut_windows, twins.window), (tfjax.crop_windows, twins.crop)):
        np.testing.assert_array_equal(function(padded, positions, lengths=length), [twin(image, p) for p in positions])
