import jax
import numpy as np
import pytest

import tfjax
from tests.helpers import easy_clips, noise, relative_error, tone
from tests.reference import front_end as twins
from tfjax.features.images import Feature
from tfjax.features.transforms import as_transform


@pytest.mark.parametrize(("name", "function"), [("sif", tfjax.sif), ("cif", tfjax.cif), ("cqt", tfjax.cqt_image)])
def test_images_match_the_twin(name, function):
    x = noise(3000)
    assert relative_error(function(x), twins.image(name, x)) < 1e-3


@pytest.mark.parametrize(("name", "function"), [("sif", tfjax.sif), ("cif", tfjax.cif), ("cqt", tfjax.cqt_image)])
def test_images_keep_their_timing_and_frequencies_at_another_rate(name, function):
    image = function(tone(1000, 4000, 8000), sample_rate=8000, bins=None)
    assert len(image) == 1 + 8000 // twins.HOPS[name]
    assert Feature(as_transform(name), 8000, None).frequencies()[image[50].argmax()] == pytest.approx(1000, rel=0.015)


@pytest.mark.parametrize(
    "fusion",
    [
        tfjax.Fusion(),
        tfjax.Fusion(("cif", "sif"), denoise=False, holdoff=10, local_maxima=True),
        tfjax.Fusion(("cqt", "cif"), window="crop"),
    ],
)
def test_padded_clips_match_the_twin_at_any_gain(fusion):
    clip = easy_clips()["shaker"][0].samples
    batch = np.stack([np.r_[gain * clip, noise(len(clip))] for gain in (1, 1e-4)])
    result = jax.device_get(tfjax.fused_windows(batch, lengths=[len(clip)] * 2, fusion=fusion))
    options = dict(holdoff=fusion.settled().holdoff, local_maxima=fusion.local_maxima)
    windows, weights = twins.fused_windows(clip, fusion.features, fusion.denoise, fusion.window == "crop", **options)
    for images, shares in zip(result.images, result.weights, strict=True):
        assert relative_error(images[shares > 0], windows) < 1e-3
        np.testing.assert_allclose(shares[shares > 0], weights, rtol=1e-3)


def test_crops_at_subbands_match_the_twin_in_a_padded_batch():
    clip = easy_clips()["shaker"][0].samples
    fusion = tfjax.Fusion(("sif",), window="crop", crop_at="subbands", holdoff=3, contrast=1)
    batch = np.stack([np.r_[clip, noise(999)], np.zeros(len(clip) + 999)])
    images, shares, _ = jax.device_get(tfjax.fused_windows(batch, lengths=[len(clip)] * 2, fusion=fusion))
    image = twins.denoise(twins.image("sif", clip, pooled=False))
    windows, weights = twins.subband_windows(image, twins.select_rois(image))
    assert relative_error(images[0, shares[0] > 0, ..., 0], windows) < 1e-3
    np.testing.assert_allclose(shares[0, shares[0] > 0], weights, rtol=1e-3)
    assert not images[1].any() and shares[1].tolist() == [1] + [0] * 17


def test_the_default_holdoff_is_the_first_features():
    assert [tfjax.Fusion(f).settled().holdoff for f in (("sif", "cqt"), ("cqt", "sif"))] == [3, 1]


def test_silence_and_tiny_clips_give_finite_values_and_gradients():
    batch = np.stack([np.zeros(2000), np.r_[np.zeros(1900), noise(100)], noise(2000), noise(2000), 1e-9 * noise(2000)])

    def total(audio):
        windows = tfjax.fused_windows(audio, lengths=[2000, 2000, 7, 1, 2000])
        return (windows.images.sum((2, 3, 4)) * windows.weights).sum(), windows

    gradient, windows = jax.jit(jax.grad(total, has_aux=True))(batch)
    assert np.isfinite(gradient).all() and np.isfinite(windows.images).all()
    np.testing.assert_allclose(windows.weights.sum(1), 1, rtol=1e-6)


def test_a_contrast_below_one_has_a_finite_gradient():
    fusion = tfjax.Fusion(("sif",), contrast=0.85)
    gradient = jax.jit(jax.grad(lambda audio: tfjax.fused_windows(audio, fusion=fusion).images.sum()))(noise(4000))
    assert np.isfinite(gradient).all() and gradient.any()
