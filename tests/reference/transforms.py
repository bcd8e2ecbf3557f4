"""The three transforms of one clip, in float64, straight from their definitions."""

import numpy as np
from scipy.fft import dct
from scipy.signal import fftconvolve, get_window


def centres_of(x, hop):
    return np.arange(1 + len(x) // hop) * hop


def stretch(x, start, size):
    """`x[start : start + size]`, with zeros outside `x`."""
    n = np.arange(start, start + size)
    return np.where((n >= 0) & (n < len(x)), np.append(x, 0)[np.clip(n, 0, len(x))], 0.0)


def stft(x, n_fft=1024, hop=64, window="hamming"):
    frames = np.array([stretch(x, centre - n_fft // 2, n_fft) for centre in centres_of(x, hop)], float)
    dft = np.exp(-2j * np.pi * np.outer(np.arange(n_fft), np.arange(n_fft // 2 + 1)) / n_fft)
    return frames * get_window(window, n_fft) @ dft


def spectrogram(x, **options):
    return np.abs(stft(x, **options))


def erb_centres(sample_rate=16000, bands=128, fmin=10, fmax=None):
    low, high = np.log(1 + 0.00437 * fmin), np.log(1 + 0.00437 * (fmax or sample_rate / 2))
    return [(np.exp(low + (high - low) * k / bands) - 1) / 0.00437 for k in range(bands)]


def gammatone(fc, sample_rate):
    t = np.arange(int(0.25 * sample_rate)) / sample_rate
    taps = t**3 * np.cos(2 * np.pi * fc * t) * np.exp(-2 * np.pi * 1.019 * 24.7 * (0.00437 * fc + 1) * t)
    return taps / abs(np.sum(taps * np.exp(2j * np.pi * fc * t)))


def ringing_outputs(x, sample_rate=16000, **scale):
    return [fftconvolve(np.asarray(x, float), gammatone(fc, sample_rate)) for fc in erb_centres(sample_rate, **scale)]


def gammatone_bank(x, **options):
    return np.transpose(ringing_outputs(x, **options))[: len(x)]


def cochleogram(x, window_length=400, hop=80, **options):
    power = np.pad(np.square(ringing_outputs(x, **options)), [(0, 0), (window_length // 2, window_length)])
    return np.array([power[:, start : start + window_length].mean(1) for start in centres_of(x, hop)])


def cqt_atoms(sample_rate=16000, bins_per_octave=48, fmin=20, fmax=None):
    k = 0
    while (f := fmin * 2 ** (k / bins_per_octave)) < (fmax or sample_rate / 2):
        length = sample_rate / f / (2 ** (1 / bins_per_octave) - 1)
        n = np.arange(-int(length / 2), int(length / 2) + 1)
        yield (0.5 + 0.5 * np.cos(2 * np.pi * n / length)) * np.exp(2j * np.pi * f * n / sample_rate) / length
        k += 1


def cqt(x, hop=64, **options):
    x = np.append(np.asarray(x, float), 0)
    columns = [fftconvolve(x, atom[::-1].conj())[len(atom) // 2 :][: len(x) : hop] for atom in cqt_atoms(**options)]
    return np.abs(columns).T


def gtcc(x, coefficients=20, **options):
    decibels = 10 * np.log10(np.maximum(cochleogram(x, **options), 1e-10))
    return dct(np.maximum(decibels, decibels.max() - 80), norm="ortho")[:, :coefficients]
