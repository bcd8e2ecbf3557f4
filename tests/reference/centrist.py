"""The CENTRIST paper's steps for one clip, in float64, straight from their definitions."""

import functools

import numpy as np

from tests.reference import transforms

TRAPEZOIDS = np.array([[3, 5, 7, 9], [1, 3, 5, 7], [-1, 1, 3, 5]]) / 8


@functools.cache
def _responses(sample_rate, n_fft, bands, fmin):
    taps = np.array([transforms.gammatone(fc, sample_rate) for fc in transforms.erb_centres(sample_rate, bands, fmin)])
    return np.abs(taps @ np.exp(-2j * np.pi * np.outer(np.arange(taps.shape[1]), np.arange(n_fft // 2 + 1)) / n_fft))


def gammatone_spectrogram(x, sample_rate=48000, n_fft=1200, hop=480, bands=50, fmin=100):
    return (
        transforms.spectrogram(x, n_fft=n_fft, hop=hop, window="hann") @ _responses(sample_rate, n_fft, bands, fmin).T
    )


def jet(image):
    return np.array([np.interp(image, corners, [0, 1, 1, 0]) for corners in TRAPEZOIDS])


def census(image):
    padded, codes = np.pad(image, 1, mode="edge"), np.zeros(image.shape, int)
    offsets = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)]
    for bit, (row, column) in enumerate(offsets):
        codes += (128 >> bit) * (image >= padded[row : row + image.shape[0], column : column + image.shape[1]])
    return codes


def patch_histograms(codes, patches=5):
    return np.array([np.bincount(patch.ravel(), minlength=256) for patch in np.split(codes, patches, axis=1)])


def centrist_image(x, depth=9):
    image = gammatone_spectrogram(x)
    return (np.maximum(np.log(image / image.max()), -depth) + depth) / depth


def centrist(x, depth=9, **options):
    return centrist_of_image(centrist_image(x, depth), **options)


def centrist_of_image(image, colour=True, square_root=False):
    counts = np.concatenate([patch_histograms(census(c))[:, 1:255] for c in (jet(image) if colour else [image])])
    counts = np.sqrt(counts) if square_root else counts
    centred = counts - counts.mean(1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-30)


def estimate_snr(x, sample_rate=16000, method="quietest"):
    power, size = np.float64(x) ** 2, round(0.06 * sample_rate)
    starts = range(0, len(x) - size + 1, size // 6)
    noise = min([power[s : s + size].mean() for s in (starts if method == "quietest" else starts[:1])] + [power.mean()])
    return 10 * np.log10(np.clip((power.mean() - noise) / max(noise, 1e-300), 1e-2, 1e8))
