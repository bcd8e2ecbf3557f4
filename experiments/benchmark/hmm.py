"""Baum-Welch for every class's hidden Markov model, beside hmmlearn's."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from hmmlearn.hmm import GMMHMM

from experiments.benchmark.timing import Result, compile_timed, race
from tfjax.models.baum_welch import flat_start, pack, reestimate
from tfjax.models.hmm import Hmm

CLASSES, CLIPS, FEATURES, STATES, MIXTURES = 12, 48, 36, 5, 6  # A class is as large as one of RWCP's.
TOLERANCE = 1e-3


def hmmlearn_twin(hmm: Hmm, index: int, implementation: str = "log") -> Any:
    """One class's model in hmmlearn. Its `fit` takes one step."""
    stay, weights, means, variances = (np.array(part[index], float) for part in jax.device_get(hmm))
    twin = GMMHMM(len(stay), len(weights), n_iter=1, params="tmcw", init_params="", implementation=implementation)
    twin._init = lambda *_: None  # It would run k-means, and then discard the result.
    twin.n_features, twin.startprob_ = means.shape[-1], np.eye(len(stay))[0]
    twin.transmat_ = np.diag(stay) + np.diag(1 - stay[:-1], 1)
    twin.weights_, twin.means_, twin.covars_ = weights.T, means.swapaxes(0, 1), variances.swapaxes(0, 1)
    return twin


def hmmlearn_step(
    hmm: Hmm, clips: Sequence[np.ndarray], targets: np.ndarray, implementation: str = "log"
) -> list[np.ndarray]:
    """The fields of `hmm` after one step of hmmlearn's."""
    fields = []
    for index in range(len(hmm.stay)):
        own = [clip for clip, target in zip(clips, targets, strict=True) if target == index]
        twin = hmmlearn_twin(hmm, index, implementation).fit(np.concatenate(own), [len(clip) for clip in own])
        fields.append(
            (np.diag(twin.transmat_), twin.weights_.T, twin.means_.swapaxes(0, 1), twin.covars_.swapaxes(0, 1))
        )
    return [np.stack(field) for field in zip(*fields, strict=True)]


def hmm_jobs() -> Iterator[tuple[str, Result]]:
    """One step on clips of many lengths. Our time includes packing them, which training does only once."""
    rng, targets = np.random.default_rng(0), np.arange(CLASSES * CLIPS) % CLASSES
    lengths = rng.lognormal(np.log(95), 0.5, len(targets)).astype(int)
    clips = [(rng.normal(size=(n, FEATURES)) + np.linspace(-1, 1, n)[:, None]).astype(np.float32) for n in lengths]
    lanes = pack(clips, targets)
    hmm = flat_start(lanes, CLASSES, STATES, MIXTURES, 1e-3)
    step, costs = compile_timed(reestimate, hmm, lanes, 1e-3)
    pairs = zip(step(hmm, lanes, 1e-3), hmmlearn_step(hmm, clips, targets), strict=True)
    error = max(float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)) for ours, theirs in pairs)
    if not error < TOLERANCE:
        raise AssertionError(f"the two models differ by {error:.1e}")
    peers = {
        "hmmlearn": lambda: hmmlearn_step(hmm, clips, targets),
        "hmmlearn, scaling": lambda: hmmlearn_step(hmm, clips, targets, "scaling"),
    }
    result = race(lambda: step(hmm, pack(clips, targets), 1e-3), peers)
    yield "train/hmm", result | costs | {"error": error, "examples": len(clips)}
