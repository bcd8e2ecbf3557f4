"""The three transforms against their twins, against librosa, and against physical facts."""

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from scipy.signal import fftconvolve

import tfjax
from tests.helpers import noise, relative_error, tone
from tests.reference import transforms as twins
from tfjax.signal import tiling

HOPS = {"spectrogram": 64, "cochleogram": 80, "cqt": 64}
each_transform = pytest.mark.parametrize("name", HOPS)


def awkward_signals(samples):
    n = np.arange(samples)
    rows = [
        noise(samples),
        np.cumsum(noise(samples)),
        np.sin(0.3 * n + 1),
        n == samples // 3,
        n >= 0,
        (-1.0) ** n,
    ]
    return np.array(rows, np.float32)


@each_transform
@pytest.mark.parametrize("samples", [1, 7, 4801])
def test_defaults_match_the_twin(name, samples):
    signals = awkward_signals(samples)
    for signal, image in zip(signals, getattr(tfjax, name)(signals), strict=True):
        assert len(image) == 1 + samples // HOPS[name]
        assert relative_error(image, getattr(twins, name)(signal)) < 1e-3


@each_transform
def test_a_clip_of_several_tiles_matches_the_twin(name):
    signal = noise(190_001)
    assert relative_error(getattr(tfjax, name)(signal), getattr(twins, name)(signal)) < 1e-3


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stft", {}),
        ("spectrogram", dict(n_fft=401, hop=7, window="hann")),
        ("spectrogram", dict(n_fft=64, hop=200, window="blackman")),
        ("spectrogram", dict(n_fft=300, hop=128, window="boxcar")),
        ("gammatone_bank", dict(sample_rate=8000, bands=12, fmin=50, fmax=3000)),
        ("gammatone_bank", dict(bands=2, fmin=50, fmax=200)),
        ("cochleogram", dict(sample_rate=44100, bands=64, hop=441, window_length=1102)),
        ("cochleogram", dict(bands=5, fmin=300, fmax=2000, hop=100, window_length=37)),
        ("cochleogram", dict(bands=1, fmin=100, hop=331, window_length=700)),
        ("cqt", dict(sample_rate=22050, bins_per_octave=12, fmin=32.7, hop=512)),
        ("cqt", dict(fmax=70, hop=16)),
        ("cqt", dict(sample_rate=48000, bins_per_octave=2, fmin=100, hop=3)),
    ],
)
def test_other_settings_match_the_twin(name, options):
    signals = awkward_signals(3000)
    for signal, image in zip(signals, getattr(tfjax, name)(signals, **options), strict=True):
        assert relative_error(image, getattr(twins, name)(signal, **options)) < 1e-3


def test_spectrogram_is_librosas():
    x = noise(4801)
    expected = np.abs(librosa.stft(x, n_fft=1024, hop_length=64, window="hamming", pad_mode="constant")).T
    assert relative_error(tfjax.spectrogram(x), expected) < 1e-5


def test_cqt_is_near_librosas():
    x = noise(16000)
    centres, alpha = tfjax.cqt_frequencies(fmin=250)[:192], 2 ** (1 / 48) - 1
    # librosa defines its relative bandwidth symmetrically, and does not divide by the atom's length.
    scale = (2 ** (2 / 48) - 1) / (2 ** (2 / 48) + 1) / alpha
    options = dict(sr=16000, hop_length=64, fmin=250, n_bins=192, bins_per_octave=48, filter_scale=scale, scale=False)
    expected = np.abs(librosa.cqt(x, **options)).T / (2 * 16000 / centres / alpha)
    assert relative_error(tfjax.cqt(x, fmin=250)[:, :192], expected) < 0.03


def test_designs_match_the_twins():
    for atom, twin in zip(tfjax.cqt_atoms(fmin=500), twins.cqt_atoms(fmin=500), strict=True):
        np.testing.assert_allclose(atom, twin, atol=1e-12)
    for taps, centre in zip(tfjax.gammatone_filters(), twins.erb_centres(), strict=True):
        assert relative_error(np.pad(taps, (0, 4000 - len(taps))), twins.gammatone(centre, 16000)) < 1e-4


def test_an_impulse_peaks_in_its_frame():
    impulse = (np.arange(16000) == 8000).astype(np.float32)
    assert set(tfjax.cqt(impulse).argmax(0).tolist()) == set(tfjax.spectrogram(impulse).argmax(0).tolist()) == {125}
    # A short response lies whole in several frames, so it is the centre of the energy that is compared.
    energy = np.asarray(tfjax.cochleogram(impulse))
    responses = np.square([twins.gammatone(centre, 16000) for centre in twins.erb_centres()])
    delay = responses @ np.arange(4000) / 16000 / responses.sum(1)
    np.testing.assert_allclose(np.arange(201) * 0.005 @ energy / energy.sum(0), 0.5 + delay, atol=0.0025)


def test_a_unit_sine_has_the_same_level_in_every_bin():
    bins, bands = [0, 100, 250, 410], [10, 40, 90, 124]
    image = tfjax.cqt(np.stack([tone(f, 64000) for f in tfjax.cqt_frequencies()[bins]]))
    np.testing.assert_allclose(image[np.arange(4), 500, bins], 0.25, rtol=2e-3)
    image = tfjax.cochleogram(np.stack([tone(f, 64000) for f in tfjax.cochleogram_frequencies()[bands]]))
    np.testing.assert_allclose(image[:, 100:700].mean(1)[np.arange(4), bands], 0.5, rtol=5e-3)


def test_a_30_hz_tone_has_its_full_level():
    image = tfjax.cochleogram(tone(30, 32000), fmin=30)
    assert float(image[100:300, 0].mean()) == pytest.approx(0.5, rel=2e-3)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_centre_frequencies_follow_the_sample_rate(rate):
    np.testing.assert_allclose(tfjax.cochleogram_frequencies(sample_rate=rate), twins.erb_centres(rate))
    np.testing.assert_allclose(
        tfjax.spectrogram_frequencies(sample_rate=rate), librosa.fft_frequencies(sr=rate, n_fft=1024)
    )
    centres = tfjax.cqt_frequencies(sample_rate=rate)
    np.testing.assert_allclose(centres, librosa.cqt_frequencies(len(centres), fmin=20, bins_per_octave=48))
    assert centres[-1] < rate / 2 <= centres[-1] * 2 ** (1 / 48)


@each_transform
def test_a_ragged_batch_gives_each_clip_as_it_is_alone(name):
    lengths, gains = (
        np.array([[4801, 7, 0], [2400, 1, 4000]]),
        np.array([[1, 1e-4, 1], [1e3, 1, 1e-5]], np.float32),
    )
    batch = np.where(np.arange(4801) < lengths[..., None], noise(2, 3, 4801) * gains[..., None], np.nan)
    images = np.asarray(getattr(tfjax, name)(batch, lengths=lengths))
    assert not images[0, 2].any()
    for index in zip(*lengths.nonzero(), strict=True):
        alone = getattr(twins, name)(batch[index][: lengths[index]])
        assert relative_error(images[index][: len(alone)], alone) < 1e-3
        assert not images[index][len(alone) :].any()


@pytest.mark.parametrize(("clips", "samples"), [(7, 300), (2, 5003), (0, 10)])
def test_tiles_join_up(monkeypatch, clips, samples):
    monkeypatch.setattr(tiling, "CPU_TILE", 40_000)
    x, lengths = noise(clips, samples), np.linspace(samples, samples // 3, clips).astype(int)
    images = tfjax.spectrogram(x, lengths=lengths, n_fft=48, hop=20)
    assert images.shape == (clips, 1 + samples // 20, 25)
    for clip, length, image in zip(x, lengths, images, strict=True):
        assert relative_error(image[: 1 + length // 20], twins.spectrogram(clip[:length], n_fft=48, hop=20)) < 1e-5


def test_the_gammatone_bank_is_the_convolution_with_its_filters():
    x = noise(2, 30000)
    outputs = tfjax.gammatone_bank(x, lengths=[30000, 900])
    assert relative_error(outputs[0], fftconvolve(x[:1], tfjax.gammatone_filters())[:, :30000].T) < 1e-5
    assert not outputs[1, 900:].any()


@each_transform
def test_vmap_and_grad(name):
    transform, twin = getattr(tfjax, name), getattr(twins, name)
    x = np.stack([noise(700), np.zeros(700), np.r_[noise(100), np.zeros(600)]]).astype(np.float32)
    lengths, direction = jnp.array([600, 700, 700]), noise(600, seed=1)
    total = jax.value_and_grad(lambda clip, length: transform(clip, lengths=length).sum())
    values, gradients = jax.jit(jax.vmap(total))(x, lengths)
    assert float(values[0]) == pytest.approx(twin(x[0, :600]).sum(), rel=1e-3)
    assert np.isfinite(gradients).all() and not gradients[0, 600:].any()
    step = 1e-6 * np.float64(direction)
    slope = (twin(x[0, :600] + step).sum() - twin(x[0, :600] - step).sum()) / 2e-6
    assert float(gradients[0, :600] @ direction) == pytest.approx(slope, rel=1e-2)


def test_the_gradient_crosses_tiles(monkeypatch):
    monkeypatch.setattr(tiling, "CPU_TILE", 40_000)
    x = noise(3, 4001)
    # By Parseval, frames that tile the signal under a flat window hold its energy n_fft times over.
    weights = np.r_[1, np.full(15, 2), 1]
    energy = jax.grad(lambda x: (tfjax.spectrogram(x, n_fft=32, hop=32, window="boxcar") ** 2 * weights).sum())
    assert relative_error(energy(x), 2 * 32 * x) < 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tfjax.spectrogram(np.zeros(9, np.int16)), "int16; scale it to real floating point"),
        (lambda: tfjax.cqt(noise(9), fmax=9000), "fmax=9000 .* Nyquist, 8000 Hz"),
        (lambda: tfjax.cochleogram(noise(9), fmin=8000), "fmin=8000 .* below fmax"),
        (lambda: tfjax.cochleogram(noise(9), hop=0), "hop=0 must be a whole number of at least 1"),
        (lambda: tfjax.spectrogram(noise(9), hop=0), "hop=0"),
        (lambda: tfjax.cqt(noise(9), hop=-1), "hop=-1"),
        (lambda: tfjax.cqt(noise(9), fmin=1e-3), "fmin is too low"),
        (
            lambda: tfjax.spectrogram(noise(9), window="kaiser"),
            "window='kaiser' is unknown; choose from hamming",
        ),
        (lambda: tfjax.Fusion(("sif", "mel")), "feature='mel' is unknown; choose from sif, cif, cqt"),
        (lambda: tfjax.spectrogram(noise(2, 9), lengths=[9]), r"integers of shape \(2,\)"),
        (lambda: tfjax.spectrogram(noise(2, 9), lengths=[9, 10]), "allowed are 0 to 9"),
        (lambda: tfjax.denoise(noise(9)), "frames, bins"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(tfjax.InputError, match=message):
        call()
