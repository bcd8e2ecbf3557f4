"""ETSI ES 202 050 at 8 kHz, a block at a time in float64, on the scale of 16-bit samples."""

import numpy as np
from scipy.signal import lfilter

EPS = np.exp(-10)
FLAT = [-6.618909, 0.198269, -0.740308, 0.055132, -0.227086, 0.144280]  # The standard's table for the equaliser.
FLAT += [-0.112451, -0.146940, -0.327466, 0.134571, 0.027884, -0.114905]


def _window(size, pedestal=0.5):
    return pedestal - (1 - pedestal) * np.cos(2 * np.pi * (np.arange(size) + 0.5) / size)


def _centres(count, fmin, top):
    mels = np.linspace(*(2595 * np.log10(1 + f / 700) for f in (fmin, 4000)), count)
    return np.rint(700 * (10 ** (mels / 2595) - 1) / 4000 * top).astype(int)


def _spectra(x):
    for start in range(0, len(x), 80):
        power = np.abs(np.fft.rfft(np.pad(x, (20, 200))[start : start + 200] * _window(200), 256)) ** 2
        yield np.r_[power[:128].reshape(64, 2).mean(1), power[128]]


def _gain(speech, smooth, noise):
    snr = 0.98 * speech / noise + 0.02 * np.maximum(smooth / noise - 1, 0)
    snr = np.maximum(snr / (1 + snr) * smooth / noise, 0.079432823)
    return snr / (1 + snr)


def _convolve(x, gains):
    bins, centres = np.arange(65), _centres(25, 0, 64)
    windows = np.array([np.interp(bins, centres, np.arange(25) == k) for k in range(25)])
    hertz = np.r_[0, (windows @ bins / windows.sum(1))[1:-1] * 62.5, 4000]
    steps = np.r_[hertz[1], hertz[2:] - hertz[:-2], hertz[-1] - hertz[-2]] / 8000
    blocks = []
    for t, gain in enumerate(gains):
        warped = windows @ gain / windows.sum(1)
        taps = [np.sum(warped * steps * np.cos(2 * np.pi * n * hertz / 8000)) for n in range(-8, 9)]
        blocks.append(np.convolve(x, taps * _window(17), "same")[80 * t : 80 * t + 80])
    return np.concatenate(blocks)


def _first_stage(x):
    noise, speech, earlier, mean, run, hangover = np.full(65, EPS), 0, 0, 0, 0, 0
    for t, power in enumerate(_spectra(x), 1):
        level = 0.5 + 16 * np.log2((64 + np.sum(x[80 * t - 80 : 80 * t] ** 2)) / 64)
        if t < 10 or level - mean < 20:
            mean = max(mean + (1 / t if t < 10 else 0.03 if level < mean else 0.01) * (level - mean), 80)
        if t > 4 and level - mean > 15:
            active, run = True, run + 1
        else:
            hangover, run = 15 if run > 4 else hangover, 0
            active, hangover = hangover > 0, max(hangover - 1, 0)
        smooth, earlier = np.sqrt((power + earlier) / 2), power
        if not active:
            memory = 1 - 1 / t if t < 100 else 0.99
            noise = np.maximum(memory * noise + (1 - memory) * smooth, EPS)
        gain = _gain(speech, smooth, noise)
        speech = gain * np.sqrt(power)
        yield gain, speech.sum()


def _second_stage(x, energies):
    noise, speech, earlier, low, depth = np.full(65, EPS**2), 0, 0, 0, 0.8
    for t, power in enumerate(_spectra(x), 1):
        smooth, earlier = (power + earlier) / 2, power
        if t < 11:
            noise = (1 - 1 / t) * noise + smooth / t
        else:
            noise = noise * (0.9 + 0.1 * smooth / (smooth + noise) * (1 + 1 / (1 + 0.1 * smooth / noise)))
        gain = _gain(speech, np.sqrt(smooth), np.sqrt(noise))
        speech, recent = gain * np.sqrt(power), np.r_[energies, 0, 0][t - 1 : t + 2]
        snr = 20 / 3 * np.log10(max(recent.prod() / np.sqrt(noise).sum() ** 3, 1e-5))
        if t < 10 or snr - low < 10:
            low += (1 / t if t < 10 else 0.05 if snr < low else 0.01) * (snr - low)
        if recent[-1] > 100:
            depth = min(depth + 0.15, 0.8) if snr < low + 3.5 else max(depth - 0.3, 0.1)
        yield depth * gain + 1 - depth


def _weighted(frame):
    around = np.pad(frame, 1, "edge")
    teager = np.convolve(np.pad(np.abs(frame**2 - around[2:] * around[:-2]), 4, "edge"), np.ones(9), "valid")
    peaks, high = [teager.argmax()], np.zeros(200)
    while peaks[-1] + 25 < 200:
        peaks.append(max(range(min(peaks[-1] + 79, 199), peaks[-1] + 24, -1), key=teager.__getitem__))
    while peaks[0] - 25 >= 0:
        peaks.insert(0, max(range(max(peaks[0] - 79, 0), peaks[0] - 24), key=teager.__getitem__))
    for peak, period in zip(peaks, [*np.diff(peaks), peaks[-1] - peaks[-2]], strict=True):
        high[max(peak - 4, 0) : peak - 4 + (80 * period + 99) // 100] = 1
    return frame * (0.8 + 0.2 * (high + np.r_[high[1:], high[-1]])) if np.sum(frame**2) >= 100 else frame


def features(x):
    """`(frames, 14)`. The length must be a multiple of 80."""
    gains, energies = zip(*_first_stage(np.pad(x, (0, 160))), strict=True)
    x = _convolve(x, gains[:-2])
    x = lfilter([1, -1], [1, -1023 / 1024], _convolve(x, _second_stage(x, energies)))
    centres, filters = _centres(25, 64, 128), np.zeros((23, 129))
    for k, (low, centre, high) in enumerate(zip(centres, centres[1:], centres[2:], strict=False)):
        filters[k, low : centre + 1] = np.arange(1, centre - low + 2) / (centre - low + 1)
        filters[k, centre + 1 : high + 1] = 1 - np.arange(1, high - centre + 1) / (high - centre + 1)
    rows, bias = [], np.zeros(12)
    for start in range(0, len(x) + 1, 80):
        before, *frame = np.pad(x, 101)[start : start + 201]
        frame = _weighted(np.array(frame))
        power = np.abs(np.fft.rfft((frame - 0.9 * np.r_[before, frame[:-1]]) * _window(200, 0.54), 256)) ** 2
        bands, energy = np.log(np.maximum(filters @ power, EPS)), np.log(np.sum(frame**2))
        cepstrum = np.array([bands @ np.cos(np.pi * i * (np.arange(23) + 0.5) / 23) for i in range(13)])
        rows.append(np.r_[cepstrum[0], cepstrum[1:] - bias, energy])
        bias = bias + 0.0087890625 * np.clip(energy - 211 / 64, 0, 1) * (rows[-1][1:13] - FLAT)
    return np.array(rows)
