import jax
import numpy as np
import pytest
import scipy.signal

import tfjax
from tests.helpers import noise, relative_error
from tests.reference import transforms

pytestmark = pytest.mark.usefixtures("unoptimised")

SCALE = {"sample_rate": 22050, "bands": 6, "fmin": 0}
BANK, PCEN = tfjax.TrainableGammatone(**SCALE, window_length=101, hop=42), tfjax.TrainablePCEN(gain=(0.98, 0.5, 1.0))
AUDIO, LENGTHS = noise(2, 1500), np.array([1500, 700])
IMAGE, FRAMES = noise(2, 30, 3) ** 2, np.array([30, 11])


def variables(module, scale):
    """The first parameters, moved at random."""
    first = jax.eval_shape(module.init, jax.random.key(0), AUDIO if module is BANK else IMAGE)["params"]
    return {"params": {name: scale * noise(*x.shape, seed=len(name)) for name, x in first.items()}}


def test_the_bank_starts_as_the_fixed_one_and_ignores_padding():
    first = jax.jit(BANK.init)(jax.random.key(0), AUDIO)
    image, waves = np.asarray(BANK.apply(first, AUDIO, LENGTHS)), BANK.apply(first, AUDIO, LENGTHS, method="waveforms")
    expected = transforms.cochleogram(AUDIO[1, :700], window_length=101, hop=42, **SCALE)
    np.testing.assert_allclose(image[1, :17], expected, rtol=1e-3)
    outputs = np.stack(transforms.ringing_outputs(AUDIO[1, :700], **SCALE), 1)[:700]
    assert relative_error(np.asarray(waves)[1], np.pad(outputs, [(0, 800), (0, 0)])) < 1e-4
    assert image.shape == (2, 36, 6) and not image[1, 17:].any()


def test_a_moved_bank_has_the_filters_that_it_reports():
    moved = variables(BANK, 1)
    learnt, t = jax.device_get(jax.jit(BANK.learnt)(moved["params"])), np.arange(40000)[:, None] / 22050
    taps = t**3 * np.cos(2 * np.pi * learnt["centres"] * t) * np.exp(-2 * np.pi * learnt["bandwidths"] * t)
    taps /= abs((taps * np.exp(2j * np.pi * learnt["centres"] * t)).sum(0))
    expected = scipy.signal.fftconvolve(AUDIO[0, :, None], taps, axes=0)[:1500]
    assert relative_error(np.asarray(BANK.apply(moved, AUDIO, LENGTHS, method="waveforms"))[0], expected) < 1e-4


def test_pcen_starts_as_the_fixed_one_and_ignores_padding():
    image, _ = jax.device_get(jax.jit(PCEN.init_with_output)(jax.random.key(0), IMAGE, FRAMES))
    expected = tfjax.pcen(IMAGE[1, :11], gain=PCEN.gain)
    np.testing.assert_allclose(image[1], np.pad(expected, [(0, 19), (0, 0)]), rtol=1e-5)


@pytest.mark.parametrize(
    ("module", "inputs"), [(BANK, (AUDIO, LENGTHS)), (PCEN, (IMAGE, FRAMES))], ids=["bank", "pcen"]
)
def test_gradients_agree_with_finite_differences_and_no_parameter_is_invalid(module, inputs):
    total = jax.jit(jax.value_and_grad(lambda p: jax.numpy.log(1e-3 + module.apply({"params": p}, *inputs)).mean()))
    params = variables(module, 0.3)["params"]
    for name, gradient in total(params)[1].items():
        steps = 3e-3 * np.eye(len(gradient), dtype=np.float32)
        up, down = (np.array([total(params | {name: params[name] + s})[0] for s in x]) for x in (steps, -steps))
        assert relative_error(gradient, (up - down) / 6e-3) < 0.02
    for extreme in (variables(module, 1e6)["params"], variables(module, -1e6)["params"]):
        assert all(np.isfinite(x).all() for x in jax.tree.leaves(total(extreme)))
        learnt = jax.device_get(jax.jit(module.learnt)(extreme))
        assert all(x.min() >= 0 and x.max() < 11026 for x in learnt.values())


@pytest.mark.parametrize(
    ("module", "given", "message"),
    [
        (tfjax.TrainablePCEN(gain=2), IMAGE, "gain=2 must start above 0 and below 1.5"),
        (tfjax.TrainablePCEN(bias=(1, 2)), IMAGE, "one for each of 3 bins"),
        (tfjax.TrainableGammatone(fmax=9000), AUDIO, "fmax=9000"),
        (tfjax.TrainableGammatone(hop=0), AUDIO, "hop=0"),
    ],
)
def test_bad_settings_are_named(module, given, message):
    with pytest.raises(tfjax.InputError, match=message):
        jax.eval_shape(module.init, jax.random.key(0), given)
