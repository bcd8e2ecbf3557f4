"""Options that can be learnt, and those that cannot."""

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest

import tfjax
from tests.helpers import noise, tone

IMAGE, AUDIO = np.float64(noise(2, 12, 4) ** 2), np.float64(tone(900, 2000) + 0.01 * noise(2, 2000))
RAMP = np.linspace(0.8, 1.2, 4)
CASES = {
    "pcen": (IMAGE, {}, dict(time_constant=0.4 * RAMP, gain=0.9 * RAMP, bias=2 * RAMP, power=0.5 * RAMP, eps=0.1)),
    "power_to_db": (IMAGE, {}, dict(reference=RAMP, floor=0.3 * RAMP)),
    "amplitude_to_db": (IMAGE, {}, dict(range_db=12.0)),
    "mfcc": (AUDIO, dict(bands=4, coefficients=3), dict(range_db=15 * RAMP)),
    "centrist_image": (AUDIO, dict(bands=4), dict(depth=5 * RAMP)),
    "mix_at_snr": (AUDIO, dict(noise=np.float64(noise(2000, seed=1))), dict(snr_db=np.array([3.0, -4.0]))),
}


@pytest.mark.parametrize("name", CASES)
def test_gradients_agree_with_finite_differences(name):
    subject, fixed, learnt = CASES[name]

    @jax.jit
    def loss(options):
        return jnp.sin(getattr(tfjax, name)(subject, **fixed, **options)).sum()

    with jax.enable_x64():
        gradients = jax.grad(loss)(learnt)
        for option, value in learnt.items():
            step = 1e-6 * np.float64(noise(np.size(value))).reshape(np.shape(value))
            change = loss(learnt | {option: value + step}) - loss(learnt | {option: value - step})
            assert abs(change) > 1e-9
            assert float(np.sum(gradients[option] * step)) == pytest.approx(float(change) / 2, rel=1e-4)


def test_each_band_gets_its_own_value():
    options = CASES["pcen"][2] | {"eps": 0.1 * RAMP}
    image = tfjax.pcen(IMAGE[0], **options)
    for band in range(4):
        own = {name: values[band] for name, values in options.items()}
        np.testing.assert_allclose(image[:, band], librosa.pcen(IMAGE[0, :, band], sr=16000, **own), rtol=1e-4)


def test_gradients_are_finite_on_silence():
    gradients = jax.grad(lambda options: tfjax.pcen(np.zeros((5, 4)), **options).sum())(CASES["pcen"][2])
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())


def test_a_threshold_can_be_mapped_over():
    image = np.float32([[9], [0], [4], [0], [1]])
    count = jax.vmap(lambda threshold: tfjax.select_rois(image, holdoff=2, threshold=threshold)[1].sum())
    assert count(np.float32([0.05, 0.3, 0.9])).tolist() == [3, 2, 1]


def test_a_static_option_may_be_an_array_of_one_known_value():
    assert tfjax.spectrogram(AUDIO, hop=jnp.array(500), n_fft=np.int64(16)).shape == (2, 5, 9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jax.jit(tfjax.spectrogram)(AUDIO, hop=32), "hop is static, since it sets a shape"),
        (lambda: jax.grad(lambda f: tfjax.cqt(AUDIO, fmin=f).sum())(50.0), "fmin is static"),
        (lambda: tfjax.pcen(IMAGE, gain=np.ones(12)), r"gain has shape \(12,\).* each of 4 bins"),
        (lambda: tfjax.pcen(IMAGE, bias=[1, 1, 0, 1]), "bias=.* above 0"),
        (lambda: tfjax.pcen(IMAGE, gain=np.nan), "gain=nan must be a finite number"),
        (lambda: tfjax.pcen(IMAGE, power="half"), "power=half must be a finite number"),
    ],
)
def test_a_bad_option_is_named(call, message):
    with pytest.raises(tfjax.InputError, match=message):
        call()
