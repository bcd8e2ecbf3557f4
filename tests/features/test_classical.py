"""The front ends of the systems that the papers compare with. Each is given a batch whose padding is rubbish."""

import functools

import jax
import numpy as np
import pytest
from scipy.fft import idct
from scipy.signal import correlate2d, resample_poly, savgol_filter
from scipy.stats import norm

import tfjax
from tests.helpers import noise, tone
from tests.reference import etsi
from tfjax.recipes.classical.spd import hellinger
from tfjax.signal.pursuit import gabor_dictionary


def padded(function, clips, **options):
    size = max(map(len, clips)) + 100
    batch = np.stack([np.concatenate([c, np.full((size - len(c), *c.shape[1:]), np.nan)]) for c in clips])
    return function(batch.astype(np.float32), lengths=np.array([len(clip) for clip in clips]), **options)


def burst(sound, start, size):
    return np.pad(sound, (start, size - start - len(sound)))


def test_etsi_afe_is_the_standards_steps_taken_a_block_at_a_time():
    sound = 0.003 * noise(9600) + burst(0.2 * tone(440, 1500, 8000) * np.exp(-np.arange(1500) / 500), 2000, 9600)
    ours = np.array(padded(tfjax.etsi_afe, [sound, sound[:2400], np.zeros(7)], sample_rate=8000))
    np.testing.assert_allclose(ours[0, :121], etsi.features(32768.0 * sound), atol=0.01)
    np.testing.assert_allclose(ours[1, :31], etsi.features(32768.0 * sound[:2400]), atol=0.01)
    assert np.isfinite(ours).all() and not ours[1, 31:].any()


def test_etsi_afe_at_16_khz_removes_noise_and_hears_the_upper_band_the_right_way_up():
    tones = [0.003 * noise(8000) + burst(0.2 * tone(hertz, 1600), 4800, 8000) for hertz in (1000, 4500, 6000)]
    *values, sudden = np.array(padded(tfjax.etsi_afe, [*tones, tones[0] * np.where(np.arange(8000) < 2000, 0.01, 1)]))
    values = np.array(values)
    assert values[0, 15:25, -1].mean() < sudden[15:25, -1].mean() - 3  # Noise from the start is 13 dB weaker.
    assert values[0, 35, -1] == pytest.approx(etsi.features(resample_poly(32768.0 * tones[0], 1, 2))[35, -1], abs=0.1)
    rises = idct(values[:, 35, :13] - values[:, 20, :13], n=26).argmax(1)
    assert rises[0] in (9, 10) and 22 <= rises[1] < rises[2]  # 1 kHz lies midway between those two bands.
    with pytest.raises(tfjax.InputError, match="choose from 8000, 16000"):
        tfjax.etsi_afe(tones[0], sample_rate=44100)


def test_mpeg7_descriptors_of_a_tone_of_noise_and_of_harmonics_below_noise():
    hiss = np.fft.irfft(np.fft.rfft(noise(4000)) * (np.arange(2001) > 550))  # Above 2.2 kHz.
    voiced = sum(tone(16000 / 81 * k, 4000) for k in range(1, 11)) + 0.3 * hiss
    values = np.array(padded(tfjax.mpeg7_descriptors, [tone(2200, 3200), noise(4000), voiced, np.zeros(7)]))
    assert values.shape == (4, 26, 57) and np.isfinite(values).all() and not values[0, 21:].any()
    limits = values[2, 7:18, 5]  # By chance, the comb filter may cancel the top bins too.
    pure, white, voiced = np.median(values[:3, 7:18], axis=1)
    np.testing.assert_allclose(pure[[0, 1, 2, 4, 7]], [-1, 1, np.log2(2.2), 1, 0.5], atol=0.01)
    assert pure[3] < 0.05 and pure[8:37].argmax() == 1 + int(4 * np.log2(2200 / 62.5))
    assert pure[8:37].sum() == pytest.approx(0.5, rel=1e-3) and pure[37 + int(4 * np.log2(2200 / 250))] < 0.01
    assert white[2] == pytest.approx(3 - 1 / np.log(2), abs=0.1) and white[3] == pytest.approx(1 / np.log(2), abs=0.15)
    assert white[4] < 0.25 and white[5] == -5 and white[37:].min() > 0.55 and white[-4:].min() > 0.85
    assert voiced[6] == pytest.approx(16000 / 81) and voiced[4] > 0.95 and limits.min() == pytest.approx(1, abs=0.1)


def test_gabor_features_are_two_dimensional_correlations_that_ignore_a_constant():
    image = noise(50, 23)
    ours, level = np.array(padded(tfjax.gabor_features, [image, np.ones((9, 23))]))
    assert ours.shape == (150, 311) and not ours[50:].any()
    np.testing.assert_allclose(level[:9], np.eye(311)[[0] * 9], atol=1e-5)
    # The last filter has 0.25 cycles a step both ways, so it spans 7 by 7. It is read at every band.
    time, band = np.mgrid[-3:4, -3:4]
    envelope = (1 + np.cos(2 * np.pi * time / 7)) * (1 + np.cos(2 * np.pi * band / 7))
    wave = np.cos(np.pi / 2 * (time + band))
    kernel = envelope * (wave - np.average(wave, weights=envelope)) / envelope.sum()
    expected = correlate2d(np.pad(image, [(3, 3), (0, 0)], "edge"), kernel, "valid")
    np.testing.assert_allclose(ours[:50, -20:-3], expected, atol=1e-5)


def test_matching_pursuit_takes_the_atoms_that_explain_most_of_each_residual():
    atoms, sound = gabor_dictionary(), noise(1000)
    time = np.arange(256) - 128
    atom = np.exp(-np.pi * (time / 2**6) ** 2) * np.cos(np.pi * (20 / 35) ** 2.6 * time)
    np.testing.assert_allclose(atoms.reshape(8, 35, 4, 256)[5, 19, 2], atom / np.linalg.norm(atom), atol=1e-9)
    ours = np.array(padded(tfjax.matching_pursuit, [1e-3 * sound, np.zeros(7)]))
    assert np.isfinite(ours).all() and not ours[0, 8:].any()
    for frame in range(8):
        residual, taken = np.pad(sound, 128)[128 * frame :][:256], []
        for _ in range(5):
            best = np.argmax(np.abs(atoms @ residual) >= 0.9999 * np.abs(atoms @ residual).max())
            residual = residual - atoms[best] * (atoms[best] @ residual)
            taken.append([best // 4 % 35 + 1, best // 140 + 1])
        np.testing.assert_allclose(ours[0, frame], np.r_[np.mean(taken, 0), np.std(taken, 0)], atol=1e-4)


def test_the_subband_power_distribution_is_a_histogram_of_each_band():
    image = np.random.default_rng(0).random((30, 4))
    expected = [np.histogram(band, 10, (0, 1))[0] / 30 for band in image.T]
    np.testing.assert_allclose(padded(tfjax.subband_power_distribution, [image], bins=10)[0], expected, atol=1e-6)


def test_spd_if_masks_the_blocks_that_noise_changes():
    sound = burst(tone(2000, 3000) * np.exp(-np.arange(3000) / 1500), 2000, 6000)
    clips = [sound, sound + 0.2 * noise(6000), 1e-3 * sound, np.zeros(7)]
    means, variances, reliable = map(np.array, padded(tfjax.spd_if, clips, bands=20))
    assert np.isfinite(variances).all() and reliable[0].all() and 0.3 < reliable[1].mean() < 0.9
    change = np.abs(means[1] - means[0])
    assert change[reliable[1]].mean() < change[~reliable[1]].mean() / 5
    np.testing.assert_allclose(means[2], means[0], atol=1e-4)
    band = np.abs(tfjax.cochleogram_frequencies(bands=20, fmin=100) - 2000).argmin()
    assert means[0, 0, :, -1].argmax() == band // 2  # Red, at the top level.


def test_the_hellinger_distance_is_its_integral():
    x = np.linspace(-20, 20, 4001)
    overlap = np.trapezoid(np.sqrt(norm.pdf(x, 0.3, 0.5) * norm.pdf(x, 1, 2)), x)
    assert hellinger(0.3, 0.25, 1.0, 4.0) == pytest.approx(np.sqrt(1 - overlap), rel=1e-5)


def test_dynamics_are_the_derivatives_of_fitted_curves():
    image = noise(12, 2)
    arguments = np.pad(image, [(0, 3), (0, 0)], constant_values=np.nan), np.array(12)
    htk, server = (jax.jit(kind().add_dynamics)(*arguments)[:12] for kind in (tfjax.MfccFrames, tfjax.EtsiFrames))
    fitted = functools.partial(savgol_filter, polyorder=2, axis=0, mode="nearest")
    slope = fitted(image, 5, deriv=1)
    np.testing.assert_allclose(htk, np.hstack([image, slope, fitted(slope, 5, deriv=1)]), atol=1e-5)
    expected = [image, 15 * fitted(image, 9, deriv=1), 16.5 * fitted(image, 9, deriv=2)]  # The outer taps are ±1.
    np.testing.assert_allclose(server, np.hstack(expected), atol=1e-5)
