"""The jobs for the pure functions."""

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import librosa
import numpy as np

import tfjax
from experiments.benchmark import peers
from experiments.benchmark.peers import Peer
from experiments.benchmark.timing import Result, compile_timed, race
from tests.reference import centrist as texture_twins
from tests.reference import front_end as step_twins
from tests.reference import transforms as twins
from tfjax.signal.pooling import pooling_matrix

TOLERANCE = 1e-3
CHECKED_SECONDS = 2  # Of a long clip. The twin hears 2 s more, which is past the reach of the longest atom.

# The clips' lengths in seconds. A ragged batch is padded for tfjax, and given to a peer clip by clip.
SIZES = {"": [1.0] * 32, "short": [0.3], "ragged": np.linspace(0.2, 3, 16).tolist(), "long": [600.0]}


@dataclasses.dataclass(frozen=True)
class Job:
    """A function of audio, its peers, and its float64 twin for one clip."""

    peers: Callable[..., Mapping[str, Peer]]
    twin: Callable[..., np.ndarray]
    other: Mapping[str, Any] | None = None  # Settings that nobody tuned for.
    sample_rate: int = 16000
    long: bool = True
    local: bool = True  # Whether a frame depends only on the sound near it.


def _librosa_twin(function: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    def twin(
        x: np.ndarray, sample_rate: int = 16000, n_fft: int = 2048, hop: int = 512, bands: int = 128
    ) -> np.ndarray:
        return function(y=x.astype(float), sr=sample_rate, n_fft=n_fft, hop_length=hop, n_mels=bands).T

    return twin


def _by_numpy(twin: Callable[..., Any]) -> Callable[[], dict[str, Peer]]:
    """For a function that no library has, the peer is its plain NumPy twin."""
    return lambda: {"numpy twin": lambda clips: [twin(clip) for clip in clips]}


def _centrist_twin(x: np.ndarray) -> np.ndarray:
    """The census jumps where two pixels nearly tie, so it is checked from the same float32 image."""
    return texture_twins.centrist_of_image(np.asarray(tfjax.centrist_image(x), float))


def _windows_twin(x: np.ndarray) -> np.ndarray:
    return step_twins.fused_windows(x, ("sif", "cif"))[0]


SPEECH = dict(n_fft=400, hop=160, bands=40)
TRANSFORMS = {
    "spectrogram": Job(peers.spectrogram, twins.spectrogram, dict(n_fft=2048, hop=441)),
    "cochleogram": Job(
        peers.cochleogram, twins.cochleogram, dict(sample_rate=44100, bands=64, window_length=1323, hop=441)
    ),
    "cqt": Job(peers.cqt, twins.cqt, dict(sample_rate=44100, bins_per_octave=12, fmin=32.7, hop=512)),
}
FEATURES = {
    "stft": Job(peers.stft, twins.stft, dict(n_fft=400, hop=160)),
    "gammatone_bank": Job(peers.gammatone_bank, twins.gammatone_bank, dict(bands=32, fmin=100), long=False),
    "sif": Job(peers.pooled(peers.spectrogram), functools.partial(step_twins.image, "sif")),
    "cif": Job(peers.pooled(peers.cochleogram), functools.partial(step_twins.image, "cif"), long=False),
    "cqt_image": Job(peers.pooled(peers.cqt), functools.partial(step_twins.image, "cqt"), long=False),
    "mel_spectrogram": Job(peers.mel_spectrogram, _librosa_twin(librosa.feature.melspectrogram), SPEECH),
    "mfcc": Job(peers.mfcc, _librosa_twin(librosa.feature.mfcc), SPEECH, local=False),
    "gtcc": Job(peers.gtcc, twins.gtcc),
    "gammatone_spectrogram": Job(peers.gammatone_spectrogram, texture_twins.gammatone_spectrogram, sample_rate=48000),
    "centrist": Job(_by_numpy(texture_twins.centrist), _centrist_twin, None, 48000, long=False, local=False),
    "centrist_image": Job(
        _by_numpy(texture_twins.centrist_image), texture_twins.centrist_image, None, 48000, long=False, local=False
    ),
    "fused_windows": Job(_by_numpy(_windows_twin), _windows_twin, long=False, local=False),
    "estimate_snr": Job(_by_numpy(texture_twins.estimate_snr), texture_twins.estimate_snr, local=False),
}


def _clips(seconds: list[float], sample_rate: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    sizes = [round(length * sample_rate) for length in seconds]
    return [rng.standard_normal(size, np.float32) * np.linspace(0.3, 0.1, size, dtype=np.float32) for size in sizes]


def _measure(
    name: str,
    arrays: list[np.ndarray],
    options: Mapping[str, Any],
    rivals: Mapping[str, Peer],
    expected: np.ndarray,
    extra: Any = (),
) -> Result:
    """Times `tfjax.<name>`, called bare, on clips or images, and checks the start of the first one's result.

    `extra` holds further arguments, each for one clip.
    """
    function, longest = getattr(tfjax, name), max(map(len, arrays))
    batch = np.stack([np.pad(a, [(0, longest - len(a))] + [(0, 0)] * (a.ndim - 1)) for a in arrays])
    ragged = min(map(len, arrays)) < longest
    lengths = {"lengths": jax.device_put(np.array([len(a) for a in arrays]))} if ragged else {}
    lengths = lengths if "lengths" in inspect.signature(function).parameters else {}
    inputs = jax.device_put([batch, *(np.stack([x] * len(arrays)) for x in extra)])
    ours = functools.partial(function, **options)
    _, costs = compile_timed(jax.jit(ours), *inputs, **lengths)
    actual = np.asarray(jax.tree.leaves(ours(*inputs, **lengths))[0][0])
    error = np.linalg.norm((actual[: len(expected)] if np.ndim(expected) else actual) - expected) / np.linalg.norm(
        expected
    )
    if not error < TOLERANCE:
        raise AssertionError(f"{name}({options}) is {error:.1e} from its reference")
    groups = [a[None] for a in arrays] if ragged else [batch]
    calls = {key: lambda peer=peer: [peer(group) for group in groups] for key, peer in rivals.items()}
    with warnings.catch_warnings(action="ignore"):  # librosa warns of clips shorter than its FFT.
        return race(lambda: ours(*inputs, **lengths), calls) | costs | {"error": float(error)}


def audio_jobs(jobs: Mapping[str, Job]) -> Iterator[tuple[str, Result]]:
    for name, job in jobs.items():
        cases: dict[str, tuple[list[float], Mapping[str, Any]]] = {size: (SIZES[size], {}) for size in SIZES}
        if not job.long:
            cases["long"] = [30.0], {}
        if job.other:
            cases["other"] = [2.3] * 5, job.other
        for size, (seconds, options) in cases.items():
            rate = options.get("sample_rate", job.sample_rate)
            clips = _clips(seconds, rate)
            heard = clips[0][: (CHECKED_SECONDS + 2) * rate] if job.local else clips[0]
            expected = job.twin(heard, **options)
            if len(heard) < len(clips[0]):
                expected = expected[: len(expected) * CHECKED_SECONDS // (CHECKED_SECONDS + 2)]
            result = _measure(name, clips, options, job.peers(**options), expected)
            yield f"{name}/{size}".rstrip("/"), result | {"audio_seconds": sum(seconds)}


def image_jobs() -> Iterator[tuple[str, Result]]:
    """The steps around a transform. Images have 250 frames a second."""

    def pcen(image: np.ndarray) -> np.ndarray:
        return librosa.pcen(image, sr=16000, axis=-2)

    def deltas(image: np.ndarray) -> np.ndarray:
        return librosa.feature.delta(image, width=3, axis=-2, mode="nearest")

    def pooling(images: np.ndarray) -> np.ndarray:
        return images @ pooling_matrix(images.shape[-1], 52).astype(np.float32)

    def at_regions(twin: Callable[..., np.ndarray]) -> Callable[[np.ndarray], list[np.ndarray]]:
        return lambda image: [twin(image, position) for position in positions]

    rng = np.random.default_rng(0)
    positions, noise = np.arange(9) * 5, rng.standard_normal(9999, np.float32)
    steps: dict[str, tuple[Callable[..., Any], Mapping[str, Peer] | None, Any]] = {
        "pcen": (pcen, {"librosa": pcen}, ()),
        "average_pool": (step_twins.average_pool, {"numpy": pooling}, ()),
        "deltas": (deltas, {"librosa": deltas}, ()),
        "denoise": (step_twins.denoise, None, ()),
        "select_rois": (step_twins.select_rois, None, ()),
        "cut_windows": (at_regions(step_twins.window), None, [positions]),
        "crop_windows": (at_regions(step_twins.crop), None, [positions]),
        "jet": (texture_twins.jet, None, ()),
        "census": (texture_twins.census, None, ()),
        "patch_histograms": (texture_twins.patch_histograms, None, ()),
        "mix_at_snr": (lambda clip: step_twins.mix_at_snr(clip, noise, 0), None, [noise, np.float32(0)]),
    }
    for name, (twin, rivals, extra) in steps.items():
        for size, seconds in SIZES.items():
            arrays = [rng.random((int(250 * length), 130), np.float32) for length in seconds]
            if name == "patch_histograms":
                arrays = [(256 * image).astype(np.uint8) for image in arrays]  # type: ignore[misc]
            elif name == "mix_at_snr":
                arrays = _clips(seconds, 16000)
            # Jet puts its colours ahead of the frames, so it is checked on a clip that has no padding.
            arrays = arrays[::-1] if name == "jet" else arrays
            result = _measure(name, arrays, {}, rivals or _by_numpy(twin)(), np.asarray(twin(arrays[0]), float), extra)
            yield f"{name}/{size}".rstrip("/"), result | {"audio_seconds": sum(seconds)}


def _each(function: Callable[..., Any], inputs: list[Any]) -> list[Any]:
    return [function(x) for x in inputs]


def scaling_jobs() -> Iterator[tuple[str, Result]]:
    """An hour of audio against six minutes."""
    hour = jax.random.normal(jax.random.key(0), (3600 * 16000,))
    tenths = list(hour.reshape(10, -1))
    for name in TRANSFORMS:
        function = getattr(tfjax, name)
        compiled, costs = compile_timed(jax.jit(function), hour)
        # Ten different tenths, so that neither side is served from the cache.
        result = race(functools.partial(compiled, hour), {"tenths": functools.partial(_each, function, tenths)})
        figures = {"seconds": result["seconds"], "audio_seconds": 3600, "times_a_tenth": 10 / result["speedup"]}
        yield f"{name}/hour", figures | costs
