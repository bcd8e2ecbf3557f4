import jax
import numpy as np
import pytest
import scipy.signal

import tfjax
from tests.helpers import noise, relative_error, tone
from tfjax.augment import random_noises

pytestmark = pytest.mark.usefixtures("unoptimised")

KEY = jax.random.key(0)


def peaks(sounds, sample_rate):
    return abs(np.fft.rfft(sounds)).argmax(-1) * sample_rate / sounds.shape[-1]


def test_added_noise_has_its_snr_over_each_clip_and_is_a_clips_own(monkeypatch):
    monkeypatch.setattr(random_noises, "LONGEST_NOISE", 20)  # So it is a chain of two.
    audio, lengths = noise(1, 2000).repeat(40, 0), np.tile([2000, 900], 20)
    clean = audio * (np.arange(2000) < lengths[:, None])
    added = tfjax.add_noise(KEY, audio, lengths=lengths, sample_rate=8000, snr_db=(-5, 5), share=0.7) - clean
    added, changed = np.asarray(added), np.any(added, 1)
    snrs = 10 * np.log10((clean[changed] ** 2).sum(1) / (added[changed] ** 2).sum(1))
    assert -5.01 < snrs.min() < -3 and 3 < snrs.max() < 5.01 and 20 < changed.sum() < 36
    assert not added[1::2, 900:].any() and np.median(abs(np.corrcoef(added[changed]))) < 0.1


def test_pink_noise_falls_by_three_decibels_an_octave():
    sound = np.asarray(tfjax.coloured_noise(KEY, 100_000, sample_rate=44100, slope_db=-3))
    hertz, density = (x[10:-1] for x in scipy.signal.welch(sound, 44100, nperseg=512))
    assert np.polyfit(np.log2(hertz), 10 * np.log10(density), 1)[0] == pytest.approx(-3, abs=0.1)
    assert np.mean(sound**2) == pytest.approx(1, rel=1e-4)


def test_tones_and_hums_have_their_pitches():
    tones = np.asarray(tfjax.random_tone(KEY, (2, 8, 3000), sample_rate=3000, pitch_hz=(400, 500), waver=0))
    assert 400 <= peaks(tones, 3000).min() < 430 and 470 < peaks(tones, 3000).max() <= 500
    assert set(peaks(np.asarray(tfjax.mains_hum(KEY, (8, 7500), sample_rate=3000, roll_off=6)), 3000)) == {50, 60}


def test_speed_moves_a_tone_cleanly_however_long_it_lasts():
    played = np.asarray(tfjax.random_speed(KEY, tone(200, 2_000_000), lengths=1_900_000, speed=1.03))
    end, speed = int(1_900_000 / 1.03), float(np.float32(1.03))
    assert relative_error(played[: end - 1], tone(200 * speed, end - 1)) < 1e-3 and not played[end + 2 :].any()


def test_the_filters_do_what_they_say_to_an_impulse():
    impulses = np.zeros((32, 4000), np.float32)
    impulses[:, 2040] = 1  # Beside a joint between blocks.
    low = abs(np.fft.rfft(tfjax.random_low_pass(KEY, impulses, sample_rate=4000, cutoff_hz=500)))
    assert abs(low[:, :495] - 1).max() < 0.01 and low[:, 525:].max() < 0.01
    stopped = abs(np.fft.rfft(tfjax.random_band_stop(KEY, impulses, width=0.1))) < 0.5
    assert np.median(stopped.mean(1)) == pytest.approx(0.1, abs=0.005) and np.ptp(stopped.argmax(1)) > 1400
    gains = 20 * np.log10(abs(np.fft.rfft(tfjax.random_equaliser(KEY, impulses, deviation_db=3))))
    assert gains[:, [0, -1]].std() == pytest.approx(3, rel=0.2) and abs(np.diff(gains)).max() < 1


def test_masks_hide_their_share_of_a_clips_own_frames_whatever_its_padding():
    image, lengths = np.ones((64, 100, 20), np.float32), np.full(64, 50)
    masked = np.asarray(tfjax.time_mask(KEY, image, lengths=lengths, width=0.2, fill=-1))
    hidden = (masked == -1).all(2).sum(1)
    assert np.median(hidden) == hidden.max() == 10 and hidden.min() >= 5 and not masked[:, 50:].any()
    alone = tfjax.time_mask(jax.random.split(KEY, 64)[3], image[3, :50], width=0.2, fill=-1)
    np.testing.assert_array_equal(alone, masked[3, :50])
    kept = np.asarray(jax.jit(jax.grad(lambda x: tfjax.frequency_mask(KEY, x, width=0.1, count=3).sum()))(image))
    assert (kept == kept[:, :1]).all() and (kept[:, 0] == 0).sum(1).max() == 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: tfjax.add_noise(x, KEY), "first argument must be a key"),
        (lambda x: tfjax.add_noise(jax.random.split(KEY, 3), x), "one for each clip"),
        (lambda x: tfjax.add_noise(KEY, x.astype(np.int16)), "scale it"),
        (lambda x: tfjax.add_noise(KEY, x, snr_db=(5, 0)), "from low to high"),
        (lambda x: tfjax.random_speed(KEY, x, speed=0), "above 0"),
        (lambda x: tfjax.time_mask(KEY, x, width=10), "at most 1"),
        (lambda x: tfjax.time_mask(KEY, x, share=(0, 1)), "must be one number"),
        (lambda _: tfjax.random_noise(KEY, (2, 1.5)), "shape=1.5"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(tfjax.InputError, match=message):
        call(noise(2, 50))
