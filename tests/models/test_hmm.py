import jax
import numpy as np
import pytest

from experiments.benchmark.hmm import hmmlearn_step, hmmlearn_twin
from tests.helpers import noise
from tfjax.models.baum_welch import fit_hmm, pack, reestimate
from tfjax.models.hmm import log_likelihoods

LENGTHS, TARGETS = [60, 1, 25, 33, 2, 18, 47, 30], np.array([0, 0, 0, 0, 1, 1, 1, 1])
CLIPS = [noise(n, 3, seed=n) + np.linspace(0, 2, n, dtype=np.float32)[:, None] for n in LENGTHS]


@pytest.fixture(scope="module")
def hmm():
    return fit_hmm(pack(CLIPS, TARGETS), classes=2, states=3, mixtures=2, iterations=1, least_variance=1e-3)


def test_likelihoods_are_hmmlearns_whatever_the_padding(hmm):
    clips = [*CLIPS, 30 * CLIPS[0][::-1]]  # The last is far from every state.
    frames = np.stack([np.pad(clip, [(0, 60 - len(clip)), (0, 0)], constant_values=9) for clip in clips])
    expected = [[hmmlearn_twin(hmm, index).score(clip) for index in range(2)] for clip in clips]
    np.testing.assert_allclose(jax.jit(log_likelihoods)(hmm, frames, np.array([*LENGTHS, 60])), expected, rtol=1e-5)


def test_a_step_of_training_is_hmmlearns(hmm):
    lanes = pack(CLIPS, TARGETS)
    assert lanes.frames.shape == (4, 60, 3)
    for ours, theirs, before in zip(reestimate(hmm, lanes, 1e-3), hmmlearn_step(hmm, CLIPS, TARGETS), hmm, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        assert np.abs(ours - before).max() > 1e-3


def test_states_that_no_frame_reaches_stay_usable(hmm):
    lanes = pack(CLIPS, TARGETS)
    lanes = lanes._replace(frames=0 * lanes.frames, progress=np.where(lanes.progress == 0, 0, -1).astype(np.float32))
    trained = reestimate(reestimate(hmm, lanes, 0.5), lanes, 0.5)
    np.testing.assert_array_equal(trained.means[:, :, 1:], hmm.means[:, :, 1:])
    np.testing.assert_allclose(trained.weights.sum(1), 1, rtol=1e-6)
    assert (trained.variances[:, :, 0] == 0.5).all() and (trained.stay == hmm.stay).all()
