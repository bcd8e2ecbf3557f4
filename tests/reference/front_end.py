"""Pooling, denoising, regions, windows, fusion and mixing for one clip, in float64 and plain loops."""

import math

import numpy as np

from tests.reference import transforms

HOPS = {"sif": 64, "cif": 80, "cqt": 64}


def average_pool(image, bins=52):
    return np.repeat(np.float64(image), bins, axis=1).reshape(len(image), bins, -1).mean(2)


def image(name, x, pooled=True):
    whole = {"sif": transforms.spectrogram, "cif": transforms.cochleogram, "cqt": transforms.cqt}[name](x)
    whole = whole[:, 1:512] if name == "sif" else whole
    return average_pool(whole) if pooled else whole


def denoise(image, skip=8, edge=3):
    inner = np.float64(image[skip : max(len(image) - skip, 0)])
    if len(inner) < 2 * edge:
        return image
    return np.maximum(image - np.concatenate([inner[:edge], inner[-edge:]]).mean(0), 0)


def select_rois(image, holdoff=3, threshold=0.1, max_regions=9, local_maxima=False):
    energy, taken = np.float64(image).sum(1), []
    for m in np.argsort(-energy, kind="stable"):
        if taken and (len(taken) == max_regions or energy[m] < threshold * energy[taken[0]] or energy[m] == 0):
            break
        peak = energy[m] == energy[max(m - 1, 0) : m + 2].max()
        if all(abs(m - other) >= holdoff for other in taken) and (peak or not local_maxima):
            taken.append(int(m))
    return taken


def window(image, position, size=40):
    rows = range(position - size // 2, position - size // 2 + size)
    return np.array([image[m] if 0 <= m < len(image) else 0 * image[0] for m in rows], float)


def crop(image, position):
    return window(window(image, position).T, int(image[position].argmax()), 52).T


def subband_windows(image, positions, bins=52):
    """The 18 strongest crops at fixed sub-bands, scaled, and their weights."""
    starts = np.linspace(0, image.shape[1] - bins, math.ceil(image.shape[1] / bins)).round().astype(int)
    crops = [window(image, position)[:, start : start + bins] for position in positions for start in starts]
    crops = sorted(crops, key=lambda crop: -np.linalg.norm(crop[20]))[:18]
    crops = [crop for crop in crops if np.linalg.norm(crop[20]) >= 0.1 * np.linalg.norm(crops[0][20])]
    levels = np.array([np.linalg.norm(crop[20]) for crop in crops])
    return np.array([crop / crop.max() for crop in crops]), levels / levels.sum()


def fused_windows(x, features, denoised=True, cropped=False, **selection):
    images = {name: image(name, x, pooled=not cropped) for name in features}
    if denoised:
        images = {name: denoise(images[name], math.ceil(512 / HOPS[name])) for name in features}
    positions = select_rois(images[features[0]], **selection)
    windows = []
    for position in positions:
        channels = []
        for name in features:
            frame = min(math.floor(position * HOPS[features[0]] / HOPS[name] + 0.5), len(images[name]) - 1)
            channel = (crop if cropped else window)(images[name], frame)
            channels.append(channel / channel.max())
        windows.append(np.stack(channels, -1))
    energy = images[features[0]].sum(1)[positions]
    return np.array(windows), energy / energy.sum()


def mix_at_snr(x, noise, snr_db):
    noise = np.resize(np.float64(noise), len(x))
    return x + noise * math.sqrt(np.mean(np.float64(x) ** 2) / np.mean(noise**2) / 10 ** (snr_db / 10))
