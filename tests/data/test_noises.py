import numpy as np
import pytest

from tests.helpers import noise, write_audio
from tfjax import InputError
from tfjax.augment.mixing import mix_clips
from tfjax.data.noises import draw_stretches, load_noises, share_noises
from tfjax.data.sources import read_noises
from tfjax.runtime import batching
from tfjax.runtime.devices import Devices


def test_a_short_noise_wraps_around():
    [stretch] = draw_stretches([noise(30)], [0], [100], [0])
    np.testing.assert_array_equal(stretch[30:], stretch[:-30])
    assert set(stretch) == set(noise(30))


@pytest.mark.parametrize("offset", [0, 0.01])
def test_a_silent_stretch_is_never_drawn(offset):
    mostly_silent = np.pad(noise(40), 50_000) + np.float32(offset)
    assert all(np.ptp(stretch) > 0.01 for stretch in draw_stretches([mostly_silent], [0] * 30, [500] * 30, [0]))


def test_a_silent_recording_is_refused(tmp_path):
    write_audio(tmp_path / "quiet.wav", np.zeros(999))
    with pytest.raises(InputError, match=r"quiet\.wav: the noise is silent"):
        load_noises(read_noises(tmp_path), 16000)


def test_each_noise_gets_an_equal_share_of_each_class():
    targets = np.tile(np.arange(5), 12)
    assert set(np.bincount(targets * 4 + share_noises(targets, 4, [0]))) == {3}


def test_the_mixture_depends_on_the_seed_and_not_on_the_batch_size(monkeypatch):
    clips = [noise(n, seed=n) for n in (7, 500, 9000, 3000)]

    def mixtures(seed):
        stretches = draw_stretches([noise(20000)], [0] * 4, [len(clip) for clip in clips], [seed])
        return np.concatenate(mix_clips(clips, stretches, 0, Devices()))

    first = mixtures(0)
    monkeypatch.setattr(batching, "BATCH_SAMPLES", 1)
    np.testing.assert_allclose(mixtures(0), first, atol=1e-5)
    assert not np.allclose(mixtures(1), first, atol=0.1)
